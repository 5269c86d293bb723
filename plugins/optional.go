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
