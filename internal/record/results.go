package record

import (
	"math"
	"slices"

	"github.com/pihost/pihost/internal/pitext"
)

// Nothing says which bytes a kernel wrote, so all that it could reach must be
// compared. That is paid for, in bytes, from a credit which allocations and calls
// earn. A result that cannot be afforded is expected later.
const (
	firstCredit = 64 << 20
	callWage    = 1 << 10
	// A result of up to alwaysAfforded bytes is never put off.
	alwaysAfforded = 16 << 10
	unlimited      = math.MaxInt64 / 2
)

// noteWritten has noteResults look at a region, of which a command may have written a part.
func (m *memories) noteWritten(g *region, part span) {
	if !part.empty() {
		g.stale = g.stale.hull(part)
	}
	if !g.isChanged {
		g.isChanged, m.changed = true, append(m.changed, g)
	}
}

// noteResults takes in what commands have written, and expects what the guest can now rely on.
func (r *Recorder) noteResults() {
	if r.launchFinished || r.launchSeen {
		r.escaped = dropFreed(r.escaped)
		for _, g := range r.escaped {
			if r.noteWritten(g, span{}); r.launchFinished && g.isCaptured {
				g.stale = g.whole()
			}
		}
		r.launchFinished, r.launchSeen = false, false
	}
	if r.ended || r.call.Waits {
		// A mirror shows results when the guest looks, not when they are made.
		r.mirrored = dropFreed(r.mirrored)
		for _, g := range r.mirrored {
			r.noteWritten(g, g.whole())
		}
	}
	for budget := r.credit; len(r.postponed) > 0 && budget >= int64(r.postponed[0].stale.size()); r.postponed = r.postponed[1:] {
		g := r.postponed[0]
		budget -= int64(g.stale.size())
		g.isQueued = false
		r.noteWritten(g, span{})
	}
	for i := 0; i < len(r.changed); i++ { // fetching can add to it
		g := r.changed[i]
		g.isChanged = false
		switch cost := int64(g.stale.size()); {
		case g.freed, !r.inFlux(g).empty():
			continue
		case g.paged:
			r.fetchResults(g)
			continue
		case g.watched && cost > max(r.credit, alwaysAfforded):
			if g.isPostponed = true; !g.isQueued {
				g.isQueued, r.postponed = true, append(r.postponed, g)
			}
			continue
		}
		if r.absorb(g); !r.hasUnseenWriter(g) {
			r.expect(g)
		}
	}
	r.changed = r.changed[:0]
}

func (r *Recorder) absorb(g *region) {
	if g.watched {
		r.credit -= int64(g.stale.size())
	}
	g.results = append(g.results, r.update(g, g.stale, g.gap())...)
	g.stale, g.isPostponed = span{}, false
}

func (r *Recorder) expect(g *region) {
	results := g.results
	g.results = g.results[:0]
	if r.isAwaited(g) {
		return // another copy is on its way to these bytes
	}
	slices.SortFunc(results, byStart)
	for len(results) > 0 {
		run := results[0]
		for results = results[1:]; len(results) > 0 && results[0].start <= run.end+g.gap(); results = results[1:] {
			run.end = max(run.end, results[0].end)
		}
		r.state(pitext.Expect, g, run, r.note)
	}
}
