package session

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
)

// The host never calls into the guest. A waiting call returns a ticket
// instead, and the SDK runs the callbacks that are due and resumes the call.

type callback struct {
	event            *event
	status           abi.EventStatus
	notify, userData abi.GuestPtr
}

// suspension is a call that has returned a ticket.
type suspension struct {
	ticket int32
	caller wire.Caller
	resume func() error
	// lent are the events whose callbacks were taken under this ticket.
	lent []*event
}

func (s *Session) eventSetCallback(e *event, status abi.EventStatus, notify, userData abi.GuestPtr) error {
	switch {
	case notify == 0:
		return abi.Errorf(abi.ErrInvalidValue, "notify is null")
	case status < abi.EventComplete || status > abi.EventSubmitted:
		return abi.Errorf(abi.ErrInvalidValue, "status is %v, not PI_EVENT_COMPLETE, PI_EVENT_RUNNING or PI_EVENT_SUBMITTED", status)
	}
	e.callbacksOwed++
	s.usesCallbacks = true
	if c := (callback{e, status, notify, userData}); c.isDue() {
		s.due = append(s.due, c)
	} else {
		e.extras().callbacks = append(e.extras().callbacks, c)
	}
	return nil
}

func (c callback) isDue() bool { return c.event.status <= c.status }

// queueCallbacks moves those of e that have become due.
func (s *Session) queueCallbacks(e *event) {
	e.rare.callbacks = slices.DeleteFunc(e.rare.callbacks, func(c callback) bool {
		if c.isDue() {
			s.due = append(s.due, c)
		}
		return c.isDue()
	})
}

// settle returns the result of a call that is over, by way of a ticket if
// callbacks are due. Inside a callback they are left to the outer call, so that
// many callbacks do not nest.
func (s *Session) settle(result error) error {
	if len(s.due) == 0 || len(s.suspended) > 0 {
		return result
	}
	return s.suspend(func() error { return s.settle(result) })
}

func (s *Session) suspend(resume func() error) error {
	const lastTicket = 1<<31 - 1
	s.tickets = s.tickets%lastTicket + 1
	s.suspended = append(s.suspended, suspension{ticket: s.tickets, caller: s.caller, resume: resume})
	return plainResult(s.tickets)
}

func (s *Session) takeCallback(out *abi.Callback) error {
	*out = abi.Callback{}
	if len(s.due) == 0 || len(s.suspended) == 0 {
		return nil
	}
	c := s.due[0]
	// The callback tells the guest how far its event has come.
	if c.status == abi.EventComplete {
		if err := s.poll(goal{events: []*event{c.event}}); err != nil {
			return err
		}
	}
	s.due[0] = callback{}
	s.due = s.due[1:]
	if c.event.failed() {
		c.status = c.event.status
		if c.event == s.unnoticed {
			s.unnoticed = nil
		}
	}
	c.event.lent++
	top := &s.suspended[len(s.suspended)-1]
	top.lent = append(top.lent, c.event)
	*out = abi.Callback{Event: abi.Event(c.event.handle), Status: c.status, Notify: c.notify, UserData: c.userData}
	return nil
}

func (s *Session) resumeWait(ticket int32) error {
	i := slices.IndexFunc(s.suspended, func(call suspension) bool { return call.ticket == ticket })
	if i < 0 {
		return abi.Errorf(abi.ErrInvalidValue, "no call is waiting with ticket %d", ticket)
	}
	call := s.suspended[i]
	s.suspended = slices.Delete(s.suspended, i, i+1)
	for _, e := range call.lent {
		e.lent--
		e.callbacksOwed--
		s.forget(e)
	}
	s.caller = call.caller
	err := call.resume()
	if s.config.Trace != nil {
		s.traceResumed(err)
	}
	return err
}
