package record

import (
	"time"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// A change to a region is either the guest's, and becomes a write, or a
// command's, and becomes an expect. The guest's are taken before each call, and
// the commands' after it. Hardware also writes between calls, and the sure way to
// tell the two apart is to let it finish first: see outwait. Where that would cost
// too much, a change in a command's reach is the command's, unless the watcher
// saw the guest write to that page.

// pending counts commands.
type pending struct {
	unfinished, unseen int
	// latest is the serial of the last to be submitted.
	latest uint64
}

func (p *pending) add(serial uint64) {
	p.unfinished++
	p.unseen++
	p.latest = serial
}

// hasUnseenWriter reports whether a command that the guest has not seen end may write through a region.
func (r *Recorder) hasUnseenWriter(g *region) bool {
	return g.writers.unseen > 0 || g.escaped && r.launches.unseen > 0
}

func (r *Recorder) mayBeRunning(p pending) bool { return p.unfinished > 0 && p.latest > r.atRest }

// inFlux is the part of a region that a command may be changing right now.
func (r *Recorder) inFlux(g *region) span {
	switch {
	case r.config.Steps || g.mirrored:
		return span{}
	case g.escaped && r.mayBeRunning(r.launches):
		return g.whole()
	case r.mayBeRunning(g.writers):
		return g.target.hull(g.stale)
	}
	return span{}
}

const doubtMark = "in doubt"

// doubt tells the user, once for each view, that the lines for it may be wrong.
func (r *Recorder) doubt(g *region) {
	if !g.isDoubted {
		g.isDoubted = true
		r.config.Log.Doubt()
		r.add(pitext.Comment(doubtMark + ": the guest and a running command may both be writing to " + g.name))
	}
}

const (
	// firstOutwaited commands show how a guest treats its views, and cost little.
	firstOutwaited = 256
	// A kernel may be waiting for the guest, so patience is limited, and shrinks each time that it runs out.
	mostPatience, leastPatience = time.Second, time.Millisecond
)

// needsOutwaiting reports whether the guest may write to a view, unseen or on the same page, while a command does.
func (r *Recorder) needsOutwaiting(g *region) bool {
	return g.isView && !g.mirrored && !g.freed && (!g.watched || g.isContested || r.outwaited < firstOutwaited)
}

// outwait keeps the guest until the commands that it has just started have ended, if need be.
func (r *Recorder) outwait() {
	if r.call.id == spec.EventSetStatus {
		r.mustOutwait, r.atRest = r.views.Len() > 0, 0
	}
	if r.mustOutwait && !r.config.Steps {
		if r.outwaited++; r.config.Guest.Drain(r.patience) {
			r.atRest = r.first + uint64(len(r.nodes)) - 1
		} else {
			r.patience = max(r.patience/4, leastPatience)
		}
	}
	r.mustOutwait = false
}

// isAwaited reports whether a command that the guest has not seen end may write to a region.
func (r *Recorder) isAwaited(g *region) bool {
	return r.hasUnseenWriter(g) || !g.isView && len(r.busyParts(g, func(*region) bool { return true })) > 0
}
