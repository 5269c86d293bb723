//go:build wasip1

package pi

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Grid is rows of elements within a [Slice].
type Grid[T any] struct {
	all                  Slice[T]
	width, height, pitch int
}

// Grid sees the slice as height rows of width elements, which start pitch
// elements apart. It panics if they do not fit.
func (s Slice[T]) Grid(width, height, pitch int) Grid[T] {
	fits := width >= 0 && height >= 0 && pitch >= width &&
		(width == 0 || height == 0 || width <= s.Len() && height-1 <= (s.Len()-width)/pitch)
	if !fits {
		panic(fmt.Sprintf("pi: %d rows of %d elements at a pitch of %d do not fit in %d", height, width, pitch, s.Len()))
	}
	return Grid[T]{s, width, height, pitch}
}

// All returns the slice that holds the rows and the gaps between them.
func (g Grid[T]) All() Slice[T] { return g.all }

// Pitch returns the distance between rows, in elements.
func (g Grid[T]) Pitch() int { return g.pitch }

// Ptr returns the address of the first element, as a kernel sees it.
func (g Grid[T]) Ptr() abi.USMPtr { return g.all.ptr }

// Close frees the allocation that starts where the grid does.
func (g Grid[T]) Close() error { return g.all.Close() }

// Copy2D enqueues a copy between grids of the same width and height.
func Copy2D[T any](q Queue, dst, src Grid[T], after ...Event) (Event, error) {
	if dst.width != src.width || dst.height != src.height {
		return 0, abi.Errorf(abi.ErrInvalidBufferSize, "pi: cannot copy %d rows of %d elements into %d rows of %d", src.height, src.width, dst.height, dst.width)
	}
	return q.settleCopy(dst.all.span, src.all.span,
		raw.USMEnqueueMemcpy2D(q.Handle, abi.False, dst.all.ptr, byteCount[T](dst.pitch), src.all.ptr, byteCount[T](src.pitch), byteCount[T](src.width), uint64(src.height),
			uint32(len(after)), first[abi.Event](after), q.wanted(&waiting.event)))
}

// Fill2D enqueues setting every element of the rows to value.
func Fill2D[T any](q Queue, dst Grid[T], value T, after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueueFill2D(q.Handle, dst.all.ptr, byteCount[T](dst.pitch), sizeOf[T](), bytesOf(&value), byteCount[T](dst.width), uint64(dst.height),
		uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Memset2D enqueues setting every byte of the rows to value.
func Memset2D[T any](q Queue, dst Grid[T], value byte, after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueueMemset2D(q.Handle, dst.all.ptr, byteCount[T](dst.pitch), int32(value), byteCount[T](dst.width), uint64(dst.height),
		uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}
