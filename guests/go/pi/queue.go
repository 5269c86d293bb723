//go:build wasip1

package pi

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Queue runs commands on one device: in order, unless it was made with
// abi.QueueOutOfOrderExecModeEnable. Each command also waits for the events
// that are passed to it as after.
type Queue struct {
	Handle        abi.Queue
	withoutEvents bool
}

// NewQueue makes a queue.
func (c Context) NewQueue(d Device, flags abi.QueueFlags) (Queue, error) {
	var q Queue
	err := Check(raw.QueueCreate(abi.Context(c), abi.Device(d), flags, &q.Handle))
	return q, err
}

// WithoutEvents returns the same queue, but its commands return the zero
// Event, which costs nothing and needs no Close.
func (q Queue) WithoutEvents() Queue { return Queue{Handle: q.Handle, withoutEvents: true} }

func (q Queue) wanted(event *abi.Event) *abi.Event {
	if q.withoutEvents {
		event = nil
	}
	return event
}

// Marker enqueues a command that only waits: for the events, or with none for
// all earlier commands of the queue.
func (q Queue) Marker(after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.EnqueueEventsWait(q.Handle, uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Barrier is a [Queue.Marker] that all later commands of the queue wait for.
func (q Queue) Barrier(after ...Event) (Event, error) {
	var event abi.Event
	err := Check(raw.EnqueueEventsWaitWithBarrier(q.Handle, uint32(len(after)), first[abi.Event](after), q.wanted(&event)))
	return Event(event), err
}

// Timestamp enqueues a marker whose event has times even if the queue does not
// profile. It always makes an event.
func (q Queue) Timestamp(after ...Event) (Event, error) {
	if err := Check(raw.EnqueueTimestampRecordingExp(q.Handle, abi.False, uint32(len(after)), first[abi.Event](after), &waiting.event)); err != nil {
		return 0, err
	}
	return Event(waiting.event), nil
}

// Finish waits for every command of the queue.
func (q Queue) Finish() error {
	buffers := q.takeBuffers()
	err := Check(raw.QueueFinish(q.Handle))
	q.returnBuffers(buffers, err == nil)
	return err
}

// Retain adds a reference, which needs a Close of its own.
func (q Queue) Retain() error { return Check(raw.QueueRetain(q.Handle)) }

// Close drops a reference. Dropping the last one waits for the queue's
// commands, except those that a user event still holds back.
func (q Queue) Close() error {
	q.retireBuffers()
	return Check(raw.QueueRelease(q.Handle))
}
