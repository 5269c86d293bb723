package session

import (
	"fmt"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// waits is the session's state for telling the guest what has happened.
type waits struct {
	// looks counts the times that the guest has waited or polled.
	looks uint64
	// viewsStale says that a command has ended which may have written mirrored memory.
	viewsStale bool
	// unreported is the first failed command that no wait has returned, and
	// unnoticed the first whose own fault it is and whose status the guest has not read.
	unreported, unnoticed *event

	usesCallbacks bool

	due       []callback
	suspended []suspension
	tickets   int32
}

// goal is what the guest waits for or asks about.
type goal struct {
	events []*event
	queue  *queue
	// reached counts the events, from the first, that are known to have ended.
	reached int
	// lasting says that events is the goal's own, and so outlives the call.
	lasting bool
}

// outlast readies a goal for calls that the guest makes before its wait goes on.
func (g goal) outlast() goal {
	if !g.lasting {
		g.events, g.lasting = slices.Clone(g.events), true
		keep(g.events)
	}
	return g
}

func (g *goal) met() bool {
	for g.reached < len(g.events) && g.events[g.reached].finished() {
		g.reached++
	}
	return g.reached == len(g.events) && (g.queue == nil || g.queue.unfinished == 0)
}

// want tells backends which commands the guest needs news of. That only makes the news come sooner.
func (s *Session) want(g goal) {
	if g.queue != nil {
		g.queue.backend.Await(g.queue.backend.LastID())
	}
	for _, e := range slices.Backward(g.events) {
		if !e.finished() {
			e.backend.Await(e.id)
		}
	}
}

// look brings the state of a goal up to date. A backend that steps advances only here.
func (s *Session) look(kind plugins.LookKind, g goal) {
	for _, b := range s.backends {
		if !b.Steps {
			continue
		}
		look := plugins.Look{Kind: kind}
		if g.queue != nil && g.queue.backend == b {
			look.Queue = g.queue.id
		}
		// A command that waits here depends on some other, which must advance instead.
		stuck := g.queue != nil && g.queue.held > 0
		for _, e := range g.events {
			if e.id != 0 && e.backend == b {
				look.Commands = append(look.Commands, e.id)
			}
			stuck = stuck || e.id == 0 && !e.finished()
		}
		if look.Queue != 0 || len(look.Commands) > 0 {
			_, _ = wire.Step.Call(b.Client, look)
		}
		if stuck {
			s.hurry(b)
		}
	}
	s.collect()
}

// hurry makes a backend that steps finish what it has.
func (s *Session) hurry(b *backend) {
	if !b.Steps || b.pending == 0 {
		return
	}
	look := plugins.Look{Kind: plugins.LookRoom}
	for _, e := range b.inFlight {
		if e != nil {
			look.Commands = append(look.Commands, e.id)
		}
	}
	slices.Sort(look.Commands)
	_, _ = wire.Step.Call(b.Client, look)
}

// makeRoom waits for some command of b to end, without sending any.
func (s *Session) makeRoom(b *backend) {
	s.hurry(b)
	s.block()
	s.takeCompletions()
}

// block returns once some backend has news. One must have a command.
func (s *Session) block() {
	var busy *backend
	several := false
	for _, b := range s.backends {
		if b.pending > 0 {
			busy, several = b, busy != nil
		}
	}
	wait := busy.NewWait()
	wait.Polling = several
	for !slices.ContainsFunc(s.backends, func(b *backend) bool { return b.Gather() }) {
		busy.Pause(&wait)
	}
}

func (s *Session) idle() bool {
	return !slices.ContainsFunc(s.backends, func(b *backend) bool { return b.pending > 0 })
}

// observe is the moment at which the guest may learn of the completions so far.
func (s *Session) observe(g goal) error {
	s.looks++
	s.tellSeen(g)
	return s.refreshViews()
}

// seenToEnd reports whether the guest can know that a command has ended.
func (s *Session) seenToEnd(e *event) bool { return e.finished() && e.finishedAt < s.looks }

func (s *Session) poll(g goal) error {
	s.want(g)
	s.look(plugins.LookPoll, g)
	return s.observe(g)
}

// await waits for a goal, and calls then, if there is one, unless a command has failed.
func (s *Session) await(g goal, then func() error) error {
	if then == nil {
		return s.awaitOr(g, func(err error) error { return err })
	}
	return s.awaitOr(g, func(err error) error {
		if err != nil {
			return err
		}
		return then()
	})
}

// awaitOr waits for a goal, and returns what conclude makes of the outcome.
func (s *Session) awaitOr(g goal, conclude func(error) error) error {
	s.want(g)
	s.announceWait(g)
	for {
		held := s.held
		s.look(plugins.LookWait, g)
		if g.met() && held == s.held {
			break
		}
		idle := s.idle()
		switch {
		case held != s.held: // the look freed commands, which the next must cover
		case len(s.due) > 0 && (idle || len(s.suspended) == 0):
			rest := g.outlast()
			return s.suspend(func() error { return s.awaitOr(rest, conclude) })
		case idle:
			s.deadlock(g)
		default:
			s.block()
		}
	}
	return s.settle(conclude(first(s.observe(g), s.outcome(g))))
}

// outcome is the failure that a wait returns: one that no wait has, or else one of its own events'.
func (s *Session) outcome(g goal) error {
	if failed := s.takeFailure(); failed != nil {
		return failed.failure()
	}
	for _, e := range g.events {
		if e.failed() {
			return e.failure()
		}
	}
	return nil
}

func (e *event) failure() error { return fmt.Errorf("%v failed: %w", e.origin(), e.rare.err) }

func (s *Session) noteFailure(e *event) {
	e.backend.failures++
	follows := func(e *event) bool { return abi.CodeOf(e.rare.err) == abi.ErrExecStatusErrorForEventsInWaitList }
	if s.unreported == nil || follows(s.unreported) && !follows(e) {
		s.unreported = e
	}
	if s.unnoticed == nil && !follows(e) {
		s.unnoticed = e
	}
}

// takeFailure returns the failure to tell the guest of, if any. That stands for all so far.
func (s *Session) takeFailure() *event {
	failed := s.unreported
	if failed != nil {
		s.unreported, s.unnoticed = nil, nil
		for _, b := range s.backends {
			b.acknowledged = b.failures
		}
	}
	return failed
}
