package plugins

import "github.com/pihost/pihost/abi"

// The interfaces here are optional. Where a backend lacks one, the calls that
// need it fail with abi.ErrInvalidOperation.

// StatusReader is a backend that can read a device's clock and free memory.
type StatusReader interface {
	Status(DeviceID) (DeviceStatus, error)
}

// DeviceStatus is the part of a device's description that changes.
type DeviceStatus struct {
	FreeMemory uint64
	// DeviceTime and HostTime are nanoseconds, read at the same moment. The
	// host's clock is CLOCK_MONOTONIC, unless the backend is simulated.
	DeviceTime, HostTime uint64
}

// GlobalFinder is a backend whose programs have global variables.
type GlobalFinder interface {
	// FindGlobal fails with abi.ErrInvalidValue for an unknown name.
	FindGlobal(program ObjectID, name string) (Global, error)
}

// Global is where a program's variable lies.
type Global struct {
	Address abi.USMPtr
	Size    uint64
}

// PeerLinker is a backend with devices that list [Device.Peers].
type PeerLinker interface {
	// SetPeerAccess is called only to change the current state.
	SetPeerAccess(device, peer DeviceID, enabled bool) error
}

// Mirror is a backend that may answer an allocation with [Placement.Mirrored].
// The host then keeps the guest's view and the backend's memory in step.
//
// Load and Store finish before they return, and do not wait for pending
// commands, which may be using other bytes of the same allocation.
type Mirror interface {
	// Load copies from the backend's memory into the view.
	Load(Transfer) error
	// Store copies from the view into the backend's memory. If twin is not nil it
	// holds what the view held before the guest wrote to it, and only the bytes
	// that differ may be written.
	Store(t Transfer, twin []byte) error
}

// Transfer is a part of a mirrored allocation.
type Transfer struct {
	Allocation ObjectID
	Address    abi.USMPtr
	View       abi.GuestPtr
	Size       uint64
}

// Relocator is a [Mirror] that can follow advice on where a shared allocation should live.
type Relocator interface {
	// Relocate switches an allocation that began mirrored between the guest's
	// pages in place and the backend's own memory, at the same address. No
	// command is pending, and the view holds the current bytes: after a move to
	// the backend's memory, the host stores them. It reports false, having
	// changed nothing, if this allocation cannot move.
	Relocate(allocation ObjectID, mirrored bool) (bool, error)
}

// Stepper is a backend that advances only when the guest looks, so that a run
// is the same every time. The host calls Step at each look, even at commands
// that are complete.
type Stepper interface {
	Step(Look)
}

// Look is the guest's interest in some commands.
type Look struct {
	Kind     LookKind
	Commands []CommandID
	// Queue, unless zero, adds all the commands submitted to it so far.
	Queue ObjectID
}

// LookKind says why the host wants commands to end.
type LookKind uint8

// The kinds of look. After any but LookPoll, the host waits for the commands.
const (
	// LookWait is the guest waiting.
	LookWait LookKind = iota
	// LookPoll is the guest asking for a status. Polling must end in completion.
	LookPoll
	// LookRoom is the host's own need, such as for memory. The guest learns nothing.
	LookRoom
)

// FreeWatcher is a backend that wants to know when the guest frees an
// allocation, which is before [Backend.Release] if commands are pending.
type FreeWatcher interface {
	Freed(allocation ObjectID, by Origin)
}
