package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// advance sets an event's status, and wakes what waited for that.
func (s *Session) advance(e *event, status abi.EventStatus) {
	if e.status = status; e.rare == nil {
		return
	}
	s.unblock(&e.rare.dependents)
	if e.finished() {
		s.unblock(&e.rare.awaiters)
	}
	s.queueCallbacks(e)
}

// collect takes in what the backends have finished, and sends what that frees.
func (s *Session) collect() {
	s.takeCompletions()
	s.sendReady()
}

func (s *Session) takeCompletions() {
	for _, b := range s.backends {
		if !b.Gather() {
			continue
		}
		// Finishing a command can send a request, and so gather more.
		for i := 0; i < len(b.Findings); i++ {
			s.report(b.Findings[i])
		}
		b.Findings = b.Findings[:0]
		for i := 0; i < len(b.Completions); i++ {
			done := b.Completions[i]
			for n := range plugins.CommandID(done.Count) {
				s.finish(b, done.First+n, &done)
			}
		}
		b.Completions = b.Completions[:0]
	}
}

func (s *Session) finish(b *backend, id plugins.CommandID, done *wire.Completion) {
	e := b.inFlight[id%wire.Window]
	if e == nil || e.id != id {
		distrust("it completed command %d, which is not pending", id)
	}
	b.inFlight[id%wire.Window] = nil
	b.pending--
	e.finishedAt = s.looks
	if e.usesMirrors {
		s.mirrorUsers--
		s.viewsStale = true
	}
	if e.rare != nil {
		e.rare.times = done.Times
	}
	status := abi.EventComplete
	if done.Err != nil {
		e.extras().err = first(e.extras().err, done.Err)
		status = abi.EventStatus(abi.CodeOf(e.rare.err))
		s.noteFailure(e)
	}
	s.advance(e, status)
	s.tellFinished(e, done.Times)

	c := e.context
	if c.unfinished.remove(&e.place); len(c.retiring) > 0 {
		s.retire(c)
	}
	if e.code != nil {
		e.code.drop()
	}
	e.queue.unfinished--
	e.queue.drop()
	s.recycle(e)
}
