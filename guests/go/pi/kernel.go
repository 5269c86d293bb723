//go:build wasip1

package pi

import (
	"reflect"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Kernel is an entry point of a program, with the arguments of its next launch.
type Kernel abi.Kernel

// Kernel finds a kernel in a built program.
func (p Program) Kernel(name string) (Kernel, error) {
	text, err := cString("kernel name", name)
	if err != nil {
		return 0, err
	}
	var kernel abi.Kernel
	err = Check(raw.KernelCreate(abi.Program(p), &text[0], &kernel))
	return Kernel(kernel), err
}

// Local is a kernel argument that asks for so many bytes of local memory. The
// kernel receives their offset in the group's dynamic block.
type Local int

// SetArgs sets arguments from the first on. Each is a [Slice], an abi.USMPtr, a
// [Local], or a value without Go pointers that is as large as its parameter.
//
// It allocates. [SetArg], [Kernel.SetPointer] and [Kernel.SetLocal] do not.
func (k Kernel) SetArgs(args ...any) error {
	for i, arg := range args {
		if err := k.setAny(i, arg); err != nil {
			return err
		}
	}
	return nil
}

func (k Kernel) setAny(index int, arg any) error {
	switch arg := arg.(type) {
	case nil:
		return k.SetPointer(index, 0)
	case abi.USMPtr:
		return k.SetPointer(index, arg)
	case interface{ Ptr() abi.USMPtr }:
		return k.SetPointer(index, arg.Ptr())
	case Local:
		return k.SetLocal(index, int(arg))
	}
	t := reflect.TypeOf(arg)
	if err := plainType(t); err != nil {
		return err
	}
	value := reflect.New(t)
	value.Elem().Set(reflect.ValueOf(arg))
	return Check(raw.KernelSetArg(abi.Kernel(k), narrow(index), uint64(t.Size()), (*byte)(value.UnsafePointer())))
}

// SetArg sets a by-value argument.
func SetArg[T any](k Kernel, index int, value T) error {
	// With no generic helper, a value too small to hold a pointer costs only the call.
	if unsafe.Sizeof(value) >= unsafe.Sizeof(&value) {
		if err := plainData[T](); err != nil {
			return err
		}
	}
	return Check(raw.KernelSetArg(abi.Kernel(k), narrow(index), uint64(unsafe.Sizeof(value)), (*byte)(unsafe.Pointer(&value))))
}

// SetPointer sets an argument to a USM pointer.
func (k Kernel) SetPointer(index int, ptr abi.USMPtr) error {
	return Check(raw.KernelSetArgPointer(abi.Kernel(k), narrow(index), sizeOf[abi.USMPtr](), &ptr))
}

// SetLocal sets an argument to size bytes of local memory.
func (k Kernel) SetLocal(index, size int) error {
	return Check(raw.KernelSetArg(abi.Kernel(k), narrow(index), uint64(size), nil))
}

// narrow keeps a number that is out of range so, for the host to refuse.
func narrow(n int) uint32 { return uint32(min(uint64(n), 1<<32-1)) }

// Retain adds a reference, which needs a Close of its own.
func (k Kernel) Retain() error { return Check(raw.KernelRetain(abi.Kernel(k))) }

// Close drops a reference.
func (k Kernel) Close() error { return Check(raw.KernelRelease(abi.Kernel(k))) }

// Range is the work items of a launch, in one to three dimensions.
type Range struct {
	Global []int
	// Local is the size of a group. Without it, pihost chooses one.
	Local []int
	// Offset is the index of the first item. Without it, that is zero.
	Offset []int
}

// Items is a range of n items in one dimension.
func Items(n int) Range { return Range{Global: []int{n}} }

func (r *Range) consistent() bool {
	// Each length is 0 or that of Global.
	return len(r.Local)*(len(r.Local)-len(r.Global))|len(r.Offset)*(len(r.Offset)-len(r.Global)) == 0
}

func (r *Range) inconsistency() error {
	return abi.Errorf(abi.ErrInvalidWorkDimension, "pi: the range has %d global sizes, %d local sizes and %d offsets", len(r.Global), len(r.Local), len(r.Offset))
}

// Launch enqueues a kernel with the arguments that it holds now.
func (q Queue) Launch(k Kernel, r Range, after ...Event) (Event, error) {
	return q.launch(k, &r, after)
}

// launch takes the range by address, so that where Launch is inlined it is not copied.
func (q Queue) launch(k Kernel, r *Range, after []Event) (Event, error) {
	if !r.consistent() {
		return 0, r.inconsistency()
	}
	var event abi.Event
	// An int has 64 bits on wasm, like a pi_size.
	err := Check(raw.EnqueueKernelLaunch(q.Handle, abi.Kernel(k), uint32(len(r.Global)), first[uint64](r.Offset), first[uint64](r.Global), first[uint64](r.Local),
		uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}
