//go:build wasip1

package pi

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// CommandBuffer is a recording of commands that can run many times. Each
// command waits for the sync points that are passed to it as after.
type CommandBuffer struct {
	Handle abi.CommandBuffer
	guest  []span // the Go memory of its copies
}

// NewCommandBuffer starts a recording.
func (c Context) NewCommandBuffer(d Device) (*CommandBuffer, error) {
	b := new(CommandBuffer)
	if err := Check(raw.CommandBufferCreate(abi.Context(c), abi.Device(d), nil, &b.Handle)); err != nil {
		return nil, err
	}
	return b, nil
}

// Launch records a launch with the arguments that the kernel holds now.
func (b *CommandBuffer) Launch(k Kernel, r Range, after ...abi.SyncPoint) (point abi.SyncPoint, err error) {
	if !r.consistent() {
		return 0, r.inconsistency()
	}
	err = Check(raw.CommandBufferNDRangeKernel(b.Handle, abi.Kernel(k), uint32(len(r.Global)), first[uint64](r.Offset), first[uint64](r.Global), first[uint64](r.Local),
		uint32(len(after)), first[abi.SyncPoint](after), &point))
	return point, err
}

// RecordCopy records a [Copy].
func RecordCopy[T any](b *CommandBuffer, dst, src Slice[T], after ...abi.SyncPoint) (point abi.SyncPoint, err error) {
	if dst.size != src.size {
		return 0, lengthsDiffer(dst, src)
	}
	err = Check(raw.CommandBufferMemcpyUSM(b.Handle, dst.ptr, src.ptr, src.size, uint32(len(after)), first[abi.SyncPoint](after), &point))
	for _, s := range []span{dst.span, src.span} {
		if err == nil && s.inGuest() {
			b.guest = append(b.guest, s)
		}
	}
	return point, err
}

// RecordFill records a [Fill].
func RecordFill[T any](b *CommandBuffer, dst Slice[T], value T, after ...abi.SyncPoint) (point abi.SyncPoint, err error) {
	err = Check(raw.CommandBufferFillUSM(b.Handle, dst.ptr, bytesOf(&value), sizeOf[T](), dst.size, uint32(len(after)), first[abi.SyncPoint](after), &point))
	return point, err
}

// RecordPrefetch records a [Prefetch].
func RecordPrefetch[T any](b *CommandBuffer, s Slice[T], after ...abi.SyncPoint) (point abi.SyncPoint, err error) {
	err = Check(raw.CommandBufferPrefetchUSM(b.Handle, s.ptr, s.size, 0, uint32(len(after)), first[abi.SyncPoint](after), &point))
	return point, err
}

// RecordAdvise records an [Advise].
func RecordAdvise[T any](b *CommandBuffer, s Slice[T], advice abi.Advice, after ...abi.SyncPoint) (point abi.SyncPoint, err error) {
	err = Check(raw.CommandBufferAdviseUSM(b.Handle, s.ptr, s.size, advice, uint32(len(after)), first[abi.SyncPoint](after), &point))
	return point, err
}

// Finalize ends the recording.
func (b *CommandBuffer) Finalize() error { return Check(raw.CommandBufferFinalize(b.Handle)) }

// Run enqueues a finalized buffer that is not running already.
func (q Queue) Run(b *CommandBuffer, after ...Event) (Event, error) {
	var event abi.Event
	if err := Check(raw.EnqueueCommandBuffer(b.Handle, q.Handle, uint32(len(after)), first[abi.Event](after), q.wanted(&event))); err != nil {
		return 0, err
	}
	for _, s := range b.guest {
		q.keep(s)
	}
	return Event(event), nil
}

// Retain adds a reference, which needs a Close of its own.
func (b *CommandBuffer) Retain() error { return Check(raw.CommandBufferRetain(b.Handle)) }

// Close drops a reference.
func (b *CommandBuffer) Close() error { return Check(raw.CommandBufferRelease(b.Handle)) }
