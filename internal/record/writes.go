package record

import (
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// Comparing the buffers of pending copies again is paid for, in bytes, from a credit of its own.
const bufferWage, bufferVisit = 16 << 10, 1 << 10

// captureWrites writes out what the guest has changed since its last call.
func (r *Recorder) captureWrites(c *call) {
	r.credit, r.bufferCredit = r.credit+callWage, r.bufferCredit+bufferWage
	if r.views.Len() > 0 {
		r.captureViews(c)
	}
	// A buffer is taken when a copy is enqueued. Only a user event lets the guest change it after that, or a race.
	if len(r.active) == 0 || !c.Waits && c.id != spec.QueueRelease || c.id != spec.EventSetStatus && r.bufferCredit < 0 {
		return
	}
	if c.Param("blocking") >= 0 && c.arg("blocking") == 0 {
		return
	}
	r.active = slices.DeleteFunc(r.active, func(g *region) bool {
		g.isActive = g.users > 0
		return !g.isActive
	})
	for _, g := range r.active {
		r.captureBuffer(g)
		r.bufferCredit -= int64(len(g.twin)) + bufferVisit
	}
}

func (r *Recorder) captureViews(c *call) {
	if r.config.Watcher != nil {
		for _, written := range r.config.Watcher.written(r.config.Views.TakeSystemWrite()) {
			r.capturePages(written)
		}
	}
	anyNewPaged := r.captureUnwatched(c)
	if r.pagedViews > 0 {
		r.capturePaged(c, anyNewPaged)
	}
}

func (r *Recorder) captureUnwatched(c *call) (anyNewPaged bool) {
	if c.id == spec.USMHostAlloc || c.id == spec.USMSharedAlloc || c.id == spec.USMDeviceAlloc || c.id == spec.USMReclaim {
		return false // comparing all views for each new one would take quadratic time
	}
	if c.id == spec.USMFree {
		if a, _ := r.allocationAt(c.arg("ptr")); a != nil && a.view != nil {
			r.captureLast(a.view)
		}
		return false
	}
	r.unwatched = dropFreed(r.unwatched)
	for _, g := range r.unwatched {
		r.captureView(g)
	}
	// Only a command can use a view, and until one does the guest may be filling it.
	if len(r.fresh) > 0 && (len(r.nodes) > 0 || c.enqueues) {
		for _, g := range dropFreed(r.fresh) {
			if !g.isCaptured {
				r.captureFirst(g)
				anyNewPaged = anyNewPaged || g.paged
			}
		}
		r.fresh = r.fresh[:0]
	}
	return anyNewPaged
}

// captureLast takes a view that is about to be freed.
func (r *Recorder) captureLast(g *region) {
	switch {
	case g.isPostponed && !r.hasUnseenWriter(g):
		r.absorb(g)
		r.expect(g)
	case !g.watched && !g.paged && g.isCaptured:
		r.captureView(g)
	}
}

func (r *Recorder) captureView(g *region) {
	flux := r.inFlux(g)
	if !flux.empty() {
		r.doubt(g)
	}
	r.capture(g, span{0, flux.start})
	r.capture(g, span{flux.end, g.whole().end})
}

// captureFirst writes out all of a new view, since a replay's starts with other bytes.
func (r *Recorder) captureFirst(g *region) {
	if g.isCaptured = true; g.watched {
		g.watched = r.config.Watcher.watch(g.pages())
	}
	if !g.watched && !g.paged {
		r.unwatched = append(r.unwatched, g)
	}
	if g.mirrored && !g.paged {
		r.mirrored = append(r.mirrored, g)
	}
	live, done := r.live(g), uint64(0)
	zerosUpTo := func(end uint64) {
		if done < end {
			r.emit(access(pitext.Write, g, done, zeros(end-done), ""))
		}
	}
	for part := range r.populated(g, g.whole()) {
		zerosUpTo(part.start)
		copy(g.twin[part.start:part.end], live[part.start:])
		r.state(pitext.Write, g, part, "")
		done = part.end
	}
	zerosUpTo(g.whole().end)
}

// capturePages takes pages to which the guest has written.
func (r *Recorder) capturePages(pages span) {
	for !pages.empty() {
		a := below(&r.views, pages.end-1)
		if a == nil {
			return
		}
		g := a.view
		part := span{max(pages.start, g.at) - g.at, pages.end - g.at}.clip(g.whole())
		pages.end = g.at
		if part.empty() || !g.isCaptured || g.paged {
			continue
		}
		if r.hasUnseenWriter(g) {
			g.isContested, r.outwaitLaunches = true, r.outwaitLaunches || g.escaped
		}
		outOfDate := g.isPostponed && !part.clip(g.stale).empty()
		if outOfDate && r.hasUnseenWriter(g) || !part.clip(r.inFlux(g)).empty() {
			r.doubt(g)
		}
		if outOfDate {
			// A byte that matches the twin may still be the guest's.
			copy(g.twin[part.start:part.end], r.live(g)[part.start:])
			r.state(pitext.Write, g, part, "")
		} else {
			r.capture(g, part)
		}
	}
}

func (r *Recorder) capture(g *region, part span) {
	// Bytes between two changes save a line, but a pending command's must not be written over.
	gap := uint64(0)
	if !r.isAwaited(g) && (!g.paged || !r.isUnsettled(g)) {
		gap = g.gap()
	}
	for _, run := range r.update(g, part, gap) {
		r.state(pitext.Write, g, run, "")
	}
}
