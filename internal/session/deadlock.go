package session

import (
	"fmt"
	"math"
	"time"

	"github.com/pihost/pihost/plugins"
)

// deadlock handles a wait that nothing can end: no backend has work, and only
// the guest, which is waiting, can set a user event.
func (s *Session) deadlock(g goal) {
	f := plugins.Finding{Kind: "deadlock", Warning: !s.config.Options.Check}
	f.Calls = append(f.Calls, plugins.Party{Role: "waiting in", Origin: s.caller.Origin()})
	e := g.firstUnfinished()
	const longestChain = 8
	for ; e.queue != nil; e = e.blocker() {
		if len(f.Calls) < longestChain {
			f.Calls = append(f.Calls, plugins.Party{Role: "for", Origin: e.origin()})
		}
	}
	f.Calls = append(f.Calls, plugins.Party{Role: "for the user event of", Origin: e.origin()})
	f.Message = fmt.Sprintf("%v can never return: it waits for user event %d, which has not been set", s.caller.Call, e.handle)
	s.report(f)
	time.Sleep(math.MaxInt64) // unchecked, the wait is as endless as the guest asked
}

func (g *goal) firstUnfinished() *event {
	if g.reached < len(g.events) {
		return g.events[g.reached]
	}
	at := g.queue.context.unfinished.oldest
	for at.owner.queue != g.queue {
		at = at.newer
	}
	return at.owner
}

// blocker is an unfinished event that a held command waits for, while no backend has work.
func (e *event) blocker() *event {
	for _, other := range e.rare.held.waits {
		if !other.finished() {
			return other
		}
	}
	return (&goal{queue: e.queue}).firstUnfinished()
}
