package session

import (
	"slices"

	"github.com/pihost/pihost/plugins"
)

// A backend knows only its own commands. One that waits for a user event or
// for another backend stays here until that has ended, and so does every
// command that must follow it.

type heldCommand struct {
	work  *work
	waits []*event
	// blockers counts what must happen before it can be sent.
	blockers int
}

// holdBack keeps a command that cannot be sent yet, and reports whether it did.
func (s *Session) holdBack(e *event, w *work, waits []*event) bool {
	q, blockers := e.queue, 0
	follow := func(other *event) {
		if other != nil && other.isHeld() {
			other.rare.dependents = append(other.rare.dependents, e)
			blockers++
		}
	}
	for _, other := range waits {
		if other.named = true; other.queue != nil && other.backend == e.backend {
			follow(other)
		} else if !other.finished() {
			other.extras().awaiters = append(other.extras().awaiters, e)
			blockers++
		}
	}
	if q.held > 0 {
		follow(q.gate)
		if w.Joins {
			for _, other := range q.ungated {
				follow(other)
			}
		}
	}
	if blockers == 0 {
		return false
	}

	keep(waits)
	e.extras().held = &heldCommand{work: w.clone(), waits: slices.Clone(waits), blockers: blockers}
	s.held++
	q.held++
	if q.inOrder() || w.Op == plugins.OpBarrier {
		q.gate = e
	}
	if w.Joins || q.inOrder() {
		q.ungated = nil
	} else if len(q.ungated) > 2*q.held {
		q.ungated = slices.DeleteFunc(q.ungated, func(other *event) bool { return !other.isHeld() })
	}
	q.ungated = append(q.ungated, e)
	return true
}

// unblock takes one blocker from each command of a list, and empties it.
func (s *Session) unblock(list *[]*event) {
	for _, e := range *list {
		if e.rare.held.blockers--; e.rare.held.blockers == 0 {
			s.ready = append(s.ready, e)
		}
	}
	*list = nil
}

// sendReady sends the held commands that nothing blocks any more.
func (s *Session) sendReady() {
	if len(s.ready) == 0 {
		return
	}
	for i := 0; i < len(s.ready); i++ {
		e := s.ready[i]
		for e.backend.pending >= maxInFlight {
			s.makeRoom(e.backend)
		}
		held := e.rare.held
		e.rare.held = nil
		s.held--
		e.queue.held--
		s.send(e, held.work, held.waits)
	}
	s.ready = nil
	s.announceFrees()
	for _, b := range s.backends {
		if b.Steps {
			s.sync(b)
		}
	}
}

func keep(events []*event) {
	for _, e := range events {
		e.kept = true
	}
}
