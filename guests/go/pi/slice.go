//go:build wasip1

package pi

import (
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// span is a Slice without its type.
type span struct {
	context Context
	ptr     abi.USMPtr
	size    uint64
	view    unsafe.Pointer // nil for device memory
}

func (s span) inGuest() bool { return s.ptr < abi.FirstUSMPtr }

// Slice is a run of T in unified shared memory or, from [Guest], in ordinary Go
// memory. T must not hold Go pointers: link structures with abi.USMPtr.
type Slice[T any] struct{ span }

// escaped is only ever nil, but the compiler cannot know that.
var escaped *unsafe.Pointer

// Guest names ordinary Go memory as one end of a copy. A kernel cannot take it.
func Guest[T any](values []T) Slice[T] {
	data := unsafe.Pointer(unsafe.SliceData(values))
	if escaped != nil {
		*escaped = data // stacks move, so an address is good only on the heap
	}
	return Slice[T]{span{ptr: abi.USMPtr(addressOf(data)), size: uint64(len(values)) * sizeOf[T](), view: data}}
}

// Len returns the number of elements.
func (s Slice[T]) Len() int { return int(s.size / max(sizeOf[T](), 1)) }

// Ptr returns the address of the first element, as a kernel sees it.
func (s Slice[T]) Ptr() abi.USMPtr { return s.ptr }

// At returns the address of element i. It panics if there is none.
func (s Slice[T]) At(i int) abi.USMPtr { return s.Slice(i, i+1).ptr }

// Slice returns the elements from low up to high. It panics if they are out of range.
func (s Slice[T]) Slice(low, high int) Slice[T] {
	// This is kept small enough to inline, since calls are slow in Go's wasm.
	element := uint64(unsafe.Sizeof(*(*T)(nil)))
	s.size = element * uint64(len(indexes[: 0 : s.size/max(element, 1)][low:high]))
	s.ptr += abi.USMPtr(uint64(low) * element)
	if s.view != nil && s.size != 0 { // a pointer past the end would be into another object
		s.view = unsafe.Add(s.view, uint64(low)*element)
	}
	return s
}

// indexes takes no memory. Slicing it checks bounds as Go does.
var indexes [math.MaxInt]struct{}

// View returns host or shared memory as a Go slice, with no copy, and nil for
// device memory. It is good until Close.
func (s Slice[T]) View() []T {
	if s.view == nil {
		return nil
	}
	return unsafe.Slice((*T)(s.view), s.Len())
}

// Close frees the allocation that starts where the slice does. It returns at
// once: commands that are already enqueued can still use the memory.
func (s Slice[T]) Close() error {
	err := Check(raw.USMFree(abi.Context(s.context), s.ptr))
	if storage.reclaimable > 0 {
		storage.freed()
	}
	return err
}

// ViewAt follows a pointer that is stored in USM. It returns nil unless ptr is
// in host or shared memory, which must have room for a T there.
func ViewAt[T any](c Context, ptr abi.USMPtr) *T { return (*T)(c.view(ptr)) }

func (c Context) view(ptr abi.USMPtr) unsafe.Pointer {
	var view abi.GuestPtr
	// The compiler takes the result of unsafe.Add never to be nil.
	if raw.USMGetView(abi.Context(c), ptr, &view) != abi.Success || view == 0 {
		return nil
	}
	return unsafe.Add(nil, view)
}

// PtrOf is the inverse of [ViewAt]: 0 for a pointer outside every view.
func PtrOf[T any](c Context, view *T) abi.USMPtr {
	var ptr abi.USMPtr
	_ = raw.USMFromView(abi.Context(c), addressOf(unsafe.Pointer(view)), &ptr) // a failure leaves 0
	return ptr
}

// byteCount is the size of n elements, or one that the host is sure to refuse.
func byteCount[T any](n int) uint64 {
	high, size := bits.Mul64(uint64(n), sizeOf[T]())
	if high != 0 {
		return math.MaxUint64
	}
	return size
}

// plainData refuses a type whose bytes mean nothing to a device, and which
// would crash the collector if a device wrote them.
func plainData[T any]() error {
	if sizeOf[T]() < sizeOf[uintptr]() {
		return nil
	}
	return plainType(reflect.TypeFor[T]())
}

// lastPlain spares a loop that sets one struct argument the walk over its fields.
var lastPlain reflect.Type

func plainType(t reflect.Type) error {
	if t != lastPlain && holdsPointers(t) {
		return abi.Errorf(abi.ErrInvalidValue, "pi: a device cannot use %v, which holds Go pointers", t)
	}
	lastPlain = t
	return nil
}

func holdsPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128
	}
}
