// Package plugins is the kit for backend authors. A backend implements
// [Backend] and hands its [Factory] to package serve.
//
// One backend process serves one guest. The host has checked every argument
// before a backend sees it: objects exist, ranges lie inside their
// allocations, and launches fit the kernel's limits. An error that is or wraps
// an [abi.Result] (see [abi.Errorf]) gives the guest that code.
package plugins

import (
	"errors"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/abi"
)

// Backend runs commands on devices. Every method, and the [Factory], is called
// on one goroutine that is locked to its thread.
type Backend interface {
	Describe() Description

	CreateContext(Context) error
	CreateQueue(Queue) error
	// BuildProgram puts the compiler's log in the error if it fails.
	BuildProgram(Program) (ProgramInfo, error)
	CreateKernel(Kernel) (KernelInfo, error)
	Allocate(Allocation) (Placement, error)
	// Release destroys an object of any kind. Its children are gone by then,
	// and no pending command uses it.
	Release(ObjectID)

	// Submit takes commands in the order of their IDs. It must not wait for
	// them. The slice is reused, but a command is the backend's until it passes
	// it to [Host.Complete]. With [Options.Sync], Submit must give the commands
	// to the driver, and complete those that it refuses, before it returns.
	Submit([]*Command)
	// Poll is called over and over while commands are pending, and less often
	// the longer nothing happens. It must not block.
	Poll()

	// Close is called just before the process exits. Commands may be pending.
	Close()
}

// Host is pihost's side of a backend. Call it only from within the backend's own methods.
type Host interface {
	// Begin must be called just before a command goes to the device. If a
	// command that it depends on has failed, Begin turns it into one that only
	// keeps order (OpMarker or OpBarrier), and Complete will report it failed.
	Begin(*Command)
	// Complete reports that a command has ended, with its writes visible, or
	// has failed. Report a command that succeeded only after those that it
	// depends on.
	Complete(*Command, error)
	// Pending returns a command that is not yet complete, and otherwise nil.
	Pending(CommandID) *Command
	// Awaited is the latest command that the guest has waited for or asked about.
	// News of later ones may come some microseconds late, if that saves work.
	Awaited() CommandID
	// Warn tells the user something, once for each distinct message.
	Warn(message string)
	// Report ends the run with a finding, unless it is a warning.
	Report(Finding)

	// GuestMemory is all 4 GiB that the guest may come to have, at an address
	// that is a multiple of that size. Pages cost nothing until touched.
	GuestMemory() []byte
	// Stdout is the guest's standard output, for what kernels print. It is also
	// the process's descriptor 1.
	Stdout() *os.File
	Logger() hclog.Logger
}

// Factory opens a backend. It runs before the process is confined, and before it has a guest.
type Factory func(Host, Options) (Backend, error)

// ErrNoDriver is what a Factory wraps when the machine has no driver for it,
// as opposed to a driver that fails.
var ErrNoDriver = errors.New("no driver")

// Options are the user's choices that concern a backend.
type Options struct {
	// Sync asks for every allocation and command to reach the driver as the
	// guest wrote it: no pools and no batches.
	Sync bool
	// Raw asks that a [Verbatim] backend get the calls that the host's checks would refuse. It implies Sync.
	Raw bool
	// Check asks a backend that can find faults in the program to do so.
	Check bool
	Seed  uint64
	// Shared says how to serve shared allocations.
	Shared SharedMode
	// Reverted names the fixes to take out.
	Reverted []string
	// Profile is the text of the machine profile that a simulated backend imitates.
	Profile []byte
	// Ahead says that the backend is started ahead of its guest, and has time to
	// do now what would delay the guest later.
	Ahead bool
	// PinnedLimit is the most guest memory to lock for devices, in bytes. The host
	// holds allocations to it; what a backend pins of its own accord must fit too.
	PinnedLimit uint64
	// Index is the backend's place among those of the run, which the host fills
	// in. A backend that chooses its own addresses keeps them apart by it.
	Index int
	// Settings are this backend's own, which the host fills in.
	Settings Settings
	// CaptureProfile asks for [Description.Profile].
	CaptureProfile bool
}

// SharedMode says what kind of memory lies behind a shared allocation.
type SharedMode string

// The values of SharedMode.
const (
	SharedDefault SharedMode = ""        // the backend's choice
	SharedPlain   SharedMode = "plain"   // guest pages in place, or plain device memory with a mirror
	SharedManaged SharedMode = "managed" // the driver's managed memory, with hints passed on
)

// ObjectID names a context, queue, program, kernel or allocation. The host
// chooses it, and never uses one twice.
type ObjectID uint64

// DeviceID is a device's index among all those of the backend's platforms, in order.
type DeviceID uint32

// Context asks for a context over devices of one platform.
type Context struct {
	ID      ObjectID
	Devices []DeviceID
}

// Queue asks for a queue.
type Queue struct {
	ID, Context ObjectID
	Device      DeviceID
	Flags       abi.QueueFlags
}

// InOrder reports whether each command waits for the one before it.
func (q Queue) InOrder() bool { return q.Flags&abi.QueueOutOfOrderExecModeEnable == 0 }

// Program asks for code to be built for one device.
type Program struct {
	ID, Context ObjectID
	Device      DeviceID
	// Images are linked together if there are several.
	Images  [][]byte
	Options string
}

// ProgramInfo describes a built program.
type ProgramInfo struct {
	Kernels []string
	Log     string
}

// Kernel asks for one kernel of a program.
type Kernel struct {
	ID, Program ObjectID
	Name        string
}

// KernelInfo holds what the host needs to check launches and pack their arguments.
type KernelInfo struct {
	Params []Param
	// TakesOffset says whether a launch may have a global offset.
	TakesOffset bool
	// MaxGroupSize is the most work items in a group, given the kernel's use of registers.
	MaxGroupSize uint32
	// RequiredGroup is the one group shape that the kernel allows, or zeros.
	RequiredGroup [3]uint32
	// LocalBytes is the kernel's static local (CUDA: shared) memory.
	LocalBytes   uint32
	PrivateBytes uint32
	Registers    uint32
}

// Param is where a kernel's parameter lies in [Command.Data].
type Param struct{ Offset, Size uint32 }

// Allocation asks for memory.
type Allocation struct {
	ID, Context ObjectID
	// Device is the context's first one for host memory.
	Device DeviceID
	Kind   abi.MemType
	// Size is above zero. Alignment is a power of two, at least 256.
	Size, Alignment uint64
	// View is where host or shared memory lies in [Host.GuestMemory]. It is
	// aligned, and may share its first and last page with other allocations.
	View abi.GuestPtr
	// Slab marks an allocation from which the host will carve the guest's: see [Pools].
	Slab bool
	// Paged says that a mirror of this allocation would cost only the parts
	// that the guest touches. Otherwise it is compared and copied whole.
	Paged  bool
	Origin Origin
}

// Placement says where an allocation lies.
type Placement struct {
	// Address is the device's own, at or above [abi.FirstUSMPtr].
	Address abi.USMPtr
	// Mirrored says that host or shared memory is the backend's own rather than
	// the guest's pages in place. The backend must then be a [Mirror].
	Mirrored bool
}
