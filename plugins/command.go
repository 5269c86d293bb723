package plugins

import "github.com/pihost/pihost/abi"

// CommandID names a command. IDs rise in the order of submission, with gaps.
type CommandID uint64

// Op is the kind of a command.
type Op uint8

// The kinds of command. Each starts after its wait list, after the command
// before it on an in-order queue, and after the last barrier on an
// out-of-order one.
const (
	// OpMarker does nothing. The host sends it for work of size zero.
	OpMarker Op = iota
	// OpBarrier is a marker that every later command of its queue waits for.
	OpBarrier
	// OpLaunch runs Kernel over Grid groups of Group items, with Data as its parameters.
	OpLaunch
	// OpCopy copies Height rows of Width bytes from Src to Dst, which do not overlap.
	OpCopy
	// OpFill repeats Data through Height rows of Width bytes at Dst, carrying on
	// from row to row. Dst need not be aligned to the pattern.
	OpFill
	// OpPrefetch hints that the queue's device will use Width bytes at Dst. A
	// hint that cannot be taken succeeds, with a [Host.Warn].
	OpPrefetch
	// OpAdvise gives Advice on Width bytes at Dst, likewise.
	OpAdvise
)

// Command is one piece of work on a queue.
type Command struct {
	ID    CommandID
	Op    Op
	Queue ObjectID
	// Wait lists commands of any queue or context of this backend, as the guest
	// wrote them. Some may be complete: see [Host.Pending].
	Wait []CommandID
	// Joins says that a marker or barrier also waits for every earlier command of
	// its queue. An empty Wait does not mean that: the guest's may have held user events.
	Joins bool
	// Watched says that this command may be waited for by itself, by the guest
	// or by a later command. Otherwise only its queue as a whole is.
	Watched bool
	// Timed asks the backend to fill in Times before it completes the command.
	Timed  bool
	Origin Origin

	Kernel      ObjectID
	Grid, Group [3]uint32
	// Offset is the global offset, in work items. See [KernelInfo.TakesOffset].
	Offset [3]uint32
	// LocalBytes is the dynamic local memory of each group. The offsets of
	// local-memory arguments within it are already in Data.
	LocalBytes uint32

	Dst, Src Region
	// Width and Height are above zero. Height is 1 unless the command is 2D.
	Width, Height uint64
	Advice        abi.Advice

	Data []byte

	Times Times
}

// Region is one end of a copy, or the target of a fill or hint.
type Region struct {
	// Address is the device's own, or an offset in [Host.GuestMemory].
	Address abi.USMPtr
	// Pitch is the distance between rows, at least the command's Width.
	Pitch uint64
	// Kind is abi.MemUnknown for ordinary guest memory, which is never the
	// target of a fill. A program's global variables count as abi.MemDevice.
	Kind abi.MemType
}

// InGuest reports whether the region is ordinary guest memory. The command
// reads or writes it when it runs, in order, like any other memory.
func (r Region) InGuest() bool { return r.Address < abi.FirstUSMPtr }

// Times are nanoseconds on the clock of [DeviceStatus.DeviceTime], with
// 0 < Queued <= Start <= End.
type Times struct{ Queued, Start, End uint64 }
