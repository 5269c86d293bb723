package session

import (
	"math"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

type queue struct {
	object
	lifetime
	id      plugins.ObjectID
	context *context
	device  *device
	flags   abi.QueueFlags

	// unfinished counts its commands, of which held are not yet with the backend.
	unfinished, held int
	// gate is the latest held command that all later ones must follow.
	gate *event
	// ungated has the held commands that no join yet covers, among some that have since been sent.
	ungated []*event
}

func (q *queue) inOrder() bool { return q.flags&abi.QueueOutOfOrderExecModeEnable == 0 }

func checkQueueFlags(flags abi.QueueFlags) error {
	const (
		priorities  = abi.QueuePriorityLow | abi.QueuePriorityHigh
		submissions = abi.QueueSubmissionNoImmediate | abi.QueueSubmissionImmediate
		onDevice    = abi.QueueOnDevice | abi.QueueOnDeviceDefault
		known       = priorities | submissions | onDevice | abi.QueueOutOfOrderExecModeEnable | abi.QueueProfilingEnable | abi.QueueDiscardEvents
	)
	switch {
	case flags&^known != 0:
		return abi.Errorf(abi.ErrInvalidValue, "%v is not a queue flag", flags&^known)
	case flags&priorities == priorities:
		return abi.Errorf(abi.ErrInvalidQueueProperties, "a queue cannot have both priorities")
	case flags&submissions == submissions:
		return abi.Errorf(abi.ErrInvalidQueueProperties, "a queue cannot have both submission modes")
	case flags&onDevice != 0:
		return abi.Errorf(abi.ErrInvalidQueueProperties, "queues on the device are not supported")
	}
	return nil
}

func (s *Session) queueCreate(c *context, d *device, flags abi.QueueFlags, out *abi.Queue) error {
	if err := first(c.has(d), checkQueueFlags(flags), s.handles.room()); err != nil {
		return err
	}
	q := &queue{id: s.newObjectID(), context: c, device: d, flags: flags}
	if _, err := wire.CreateQueue.Call(c.backend.Client, plugins.Queue{ID: q.id, Context: c.id, Device: d.id, Flags: flags}); err != nil {
		return err
	}
	q.lifetime = child(&c.lifetime, c.backend, q.id)
	*out = abi.Queue(s.handles.add(q, c.backend))
	return nil
}

func (s *Session) queueCreateWithProperties(c *context, d *device, properties []property[uint64], out *abi.Queue) error {
	var flags abi.QueueFlags
	for _, p := range properties {
		switch key := int64(p.key); {
		case key == int64(abi.QueuePropertyFlags):
			flags |= abi.QueueFlags(p.value)
		case key != int64(abi.QueuePropertyComputeIndex):
			return abi.Errorf(abi.ErrInvalidValue, "%d is not a queue property", key)
		case p.value != 0 && p.value != math.MaxUint64:
			return abi.Errorf(abi.ErrInvalidValue, "the compute index is %d, and %v has only index 0", p.value, d)
		}
	}
	return s.queueCreate(c, d, flags, out)
}

func (s *Session) queueGetInfo(target *queue, key abi.QueueInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	switch key {
	case abi.QueueInfoContext:
		return answer(q, target.context.handle)
	case abi.QueueInfoDevice:
		return answer(q, target.device.handle)
	case abi.QueueInfoReferenceCount:
		return answer(q, target.refs)
	case abi.QueueInfoProperties:
		return answer(q, target.flags)
	case abi.QueueInfoSize, abi.QueueInfoDeviceDefault:
		return answer(q, uint32(0))
	case abi.QueueInfoEmpty:
		if err := s.poll(goal{queue: target}); err != nil {
			return err
		}
		return s.settle(answerBool(q, target.unfinished == 0))
	}
	return unknownKey(key)
}

func (s *Session) queueFinish(q *queue) error { return s.await(goal{queue: q}, nil) }
func (s *Session) queueFlush(*queue) error    { return nil }
func (s *Session) queueRetain(q *queue) error { return q.retain() }

func (s *Session) queueRelease(q *queue) error {
	if q.refs == 1 {
		s.want(goal{queue: q})
		for s.look(plugins.LookWait, goal{queue: q}); q.unfinished > q.held; s.look(plugins.LookWait, goal{queue: q}) {
			s.block()
		}
		if err := s.observe(goal{queue: q}); err != nil {
			return err
		}
	}
	return s.release(&q.object, q.drop)
}

func (s *Session) enqueueEventsWait(q *queue, waits []*event, out *abi.Event) error {
	w := s.newWork(plugins.OpMarker, abi.CommandMarker)
	w.Joins = len(waits) == 0
	return s.enqueue(q, w, waits, out)
}

func (s *Session) enqueueEventsWaitWithBarrier(q *queue, waits []*event, out *abi.Event) error {
	w := s.newWork(plugins.OpBarrier, abi.CommandBarrier)
	w.Joins = len(waits) == 0
	return s.enqueue(q, w, waits, out)
}

func (s *Session) enqueueTimestampRecordingExp(q *queue, blocking bool, waits []*event, out *abi.Event) error {
	if out == nil {
		return abi.Errorf(abi.ErrInvalidValue, "event is null, so the timestamp could not be read")
	}
	w := s.newWork(plugins.OpMarker, abi.CommandMarker)
	w.Timed = true
	return s.enqueueBlocking(q, w, blocking, waits, out)
}
