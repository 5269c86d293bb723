package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// event is a command, whether or not the guest has a handle to it, or a user event.
type event struct {
	object
	context *context
	queue   *queue // nil for a user event
	caller  wire.Caller
	kind    abi.CommandType
	status  abi.EventStatus
	// id is zero until the backend has the command.
	id plugins.CommandID
	// serial orders the commands of a run, and finishedAt is the number of looks before its end.
	serial, finishedAt uint64
	// place is among the unfinished commands of its context.
	place link[event]
	code  *lifetime
	// callbacksOwed counts its callbacks that have not yet returned.
	callbacksOwed uint32
	// named says that it has been in a wait list, and kept that something may point at it after its end and its release.
	named, kept bool
	usesMirrors bool
	rare        *eventExtras
}

// eventExtras is what most events never need.
type eventExtras struct {
	err   error
	timed bool
	times plugins.Times
	// startedBy is the event whose times stand for the start of this one.
	startedBy *event
	held      *heldCommand
	// dependents are the held commands that wait for this one to be sent, and
	// awaiters those that wait for its end.
	dependents, awaiters []*event
	callbacks            []callback
}

func (e *event) extras() *eventExtras {
	if e.rare == nil {
		e.rare = new(eventExtras)
	}
	return e.rare
}

func (e *event) finished() bool { return e.status <= abi.EventComplete }
func (e *event) failed() bool   { return e.status < abi.EventComplete }
func (e *event) isHeld() bool   { return e.status == abi.EventQueued }

func (e *event) origin() plugins.Origin {
	origin := e.caller.Origin()
	origin.Event = abi.Event(e.handle)
	return origin
}

func (s *Session) newUserEvent(c *context, status abi.EventStatus, out *abi.Event) error {
	if err := s.handles.room(); err != nil {
		return err
	}
	*out = abi.Event(s.handles.add(&event{context: c, caller: s.caller, kind: abi.CommandUser, status: status}, c.backend))
	return nil
}

func (s *Session) eventCreate(c *context, out *abi.Event) error {
	return s.newUserEvent(c, abi.EventComplete, out)
}

func (s *Session) userEventCreate(c *context, out *abi.Event) error {
	return s.newUserEvent(c, abi.EventSubmitted, out)
}

func (s *Session) eventSetStatus(e *event, status abi.EventStatus) error {
	switch {
	case e.queue != nil:
		return abi.Errorf(abi.ErrInvalidEvent, "event %d is of %v, and not a user event", e.handle, e.caller.Origin())
	case status > abi.EventComplete:
		return abi.Errorf(abi.ErrInvalidValue, "status is %v, not PI_EVENT_COMPLETE or a negative error", status)
	case e.finished():
		return abi.Errorf(abi.ErrInvalidOperation, "event %d has already ended", e.handle)
	}
	if status < abi.EventComplete {
		e.extras().err = abi.Errorf(abi.ErrExecStatusErrorForEventsInWaitList, "its status was set to %d", status)
	}
	s.advance(e, status)
	s.sendReady()
	return s.settle(nil)
}

func (s *Session) eventsWait(events []*event) error {
	if len(events) == 0 {
		return abi.Errorf(abi.ErrInvalidValue, "num_events is 0")
	}
	return s.await(goal{events: events}, nil)
}

func (s *Session) eventGetInfo(e *event, key abi.EventInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	switch key {
	case abi.EventInfoCommandQueue:
		if e.queue == nil {
			return answer(q, abi.Queue(0))
		}
		return answer(q, e.queue.handle)
	case abi.EventInfoCommandType:
		return answer(q, e.kind)
	case abi.EventInfoReferenceCount:
		return answer(q, e.refs)
	case abi.EventInfoContext:
		return answer(q, e.context.handle)
	case abi.EventInfoCommandExecutionStatus:
		if err := s.poll(goal{events: []*event{e}}); err != nil {
			return err
		}
		if e == s.unnoticed {
			s.unnoticed = nil
		}
		return s.settle(answer(q, e.status))
	}
	return unknownKey(key)
}

func (s *Session) eventGetProfilingInfo(e *event, key abi.ProfilingInfo, value []byte, sizeRet *uint64) error {
	switch {
	case key < abi.ProfilingInfoCommandQueued || key > abi.ProfilingInfoCommandEnd:
		return unknownKey(key)
	case value != nil && len(value) == 0:
		return abi.Errorf(abi.ErrInvalidValue, "size is 0")
	case e.rare == nil || !e.rare.timed:
		return abi.Errorf(abi.ErrProfilingInfoNotAvailable, "event %d is not from a queue with PI_QUEUE_FLAG_PROFILING_ENABLE", e.handle)
	case e.isHeld():
		return abi.Errorf(abi.ErrProfilingInfoNotAvailable, "event %d is held back by an event that has not ended", e.handle)
	}
	return s.await(goal{events: []*event{e}}, func() error {
		begin := e.rare.times
		if e.rare.startedBy != nil {
			begin = e.rare.startedBy.rare.times
		}
		inKeyOrder := [...]uint64{begin.Queued, begin.Queued, begin.Start, e.rare.times.End}
		return answer(query{value, sizeRet}, inKeyOrder[key-abi.ProfilingInfoCommandQueued])
	})
}

func (s *Session) eventRetain(e *event) error { return e.retain() }

func (s *Session) eventRelease(e *event) error {
	if e.refs == 0 {
		return abi.Errorf(abi.ErrInvalidEvent, "event %d has been released, and is only lent to its callback", e.handle)
	}
	e.refs--
	s.forget(e)
	return nil
}

// forget ends an event's handle once neither the guest nor a callback needs it.
func (s *Session) forget(e *event) {
	if e.refs == 0 && e.callbacksOwed == 0 {
		s.handles.remove(&e.object)
		// A backend may then spare the device a progress marker.
		if e.status == abi.EventRunning && !e.named && e.rare == nil {
			e.backend.Unwatch(e.id)
		}
		s.recycle(e)
	}
}

// recycle is called when an event ends and when its handle does, and acts on the later.
func (s *Session) recycle(e *event) {
	if e.refs == 0 && e.callbacksOwed == 0 && e.finished() && e.rare == nil && !e.kept {
		s.spareEvents.put(e)
	}
}
