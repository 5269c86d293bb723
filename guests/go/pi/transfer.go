//go:build wasip1

package pi

import (
	"runtime"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Copy enqueues a copy between slices of the same length, which must not overlap.
func Copy[T any](q Queue, dst, src Slice[T], after ...Event) (Event, error) {
	if dst.size != src.size {
		return 0, lengthsDiffer(dst, src)
	}
	waiting.event = 0
	result := raw.USMEnqueueMemcpy(q.Handle, abi.False, dst.ptr, src.ptr, src.size, uint32(len(after)), first[abi.Event](after), q.wanted(&waiting.event))
	if result == abi.Success && !dst.inGuest() && !src.inGuest() {
		return Event(waiting.event), nil
	}
	return q.settleCopy(dst.span, src.span, result)
}

// Read copies src into Go memory and waits for the copy.
func Read[T any](q Queue, dst []T, src Slice[T], after ...Event) error {
	return copyNow(q, Guest(dst), src, after)
}

// Write copies Go memory into dst and waits for the copy.
func Write[T any](q Queue, dst Slice[T], src []T, after ...Event) error {
	return copyNow(q, dst, Guest(src), after)
}

func copyNow[T any](q Queue, dst, src Slice[T], after []Event) error {
	if dst.size != src.size {
		return lengthsDiffer(dst, src)
	}
	err := Check(raw.USMEnqueueMemcpy(q.Handle, abi.True, dst.ptr, src.ptr, src.size, uint32(len(after)), first[abi.Event](after), nil))
	if err != nil { // it may be the wait that failed, with the copy still to come
		q.keep(dst.span)
		q.keep(src.span)
	}
	runtime.KeepAlive(dst.view)
	runtime.KeepAlive(src.view)
	return err
}

func lengthsDiffer[T any](dst, src Slice[T]) error {
	return abi.Errorf(abi.ErrInvalidBufferSize, "pi: cannot copy %d elements into %d", src.Len(), dst.Len())
}

// settleCopy ends a call that enqueued a copy between two spans.
func (q Queue) settleCopy(a, b span, result abi.Result) (event Event, err error) {
	if err := Check(result); err != nil {
		return 0, err
	}
	if !q.withoutEvents {
		event = Event(waiting.event)
	}
	q.keep(a)
	q.keep(b)
	return event, nil
}

// Fill enqueues setting every element to value.
func Fill[T any](q Queue, dst Slice[T], value T, after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueueFill(q.Handle, dst.ptr, bytesOf(&value), sizeOf[T](), dst.size, uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Memset enqueues setting every byte to value.
func Memset[T any](q Queue, dst Slice[T], value byte, after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueueMemset(q.Handle, dst.ptr, int32(value), dst.size, uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Prefetch hints that the queue's device will soon use the slice.
func Prefetch[T any](q Queue, s Slice[T], after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueuePrefetch(q.Handle, s.ptr, s.size, 0, uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Advise hints how the slice will be used.
func Advise[T any](q Queue, s Slice[T], advice abi.Advice) (Event, error) {
	var event abi.Event
	err := Check(raw.USMEnqueueMemAdvise(q.Handle, s.ptr, s.size, advice, q.wanted(&event)))
	return Event(event), err
}
