package record

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// A change to a region is either the guest's, and becomes a write, or a
// command's, and becomes an expect. The guest's are taken before each call, and
// the commands' after it. Hardware also writes between calls, and the sure way to
// tell the two apart is to let it finish first: see outwait. Where that would cost
// too much, a change in a command's reach is the command's, unless the watcher
// saw the guest write to that page.

// Nothing says which bytes a kernel wrote, so all that it could reach must be
// compared. That is paid for, in bytes, from a credit which allocations and calls
// earn. A result that cannot be afforded is expected later.
const (
	firstCredit = 64 << 20
	callWage    = 16 << 10
	unlimited   = math.MaxInt64 / 2
)

func (r *Recorder) writersOf(g *region) pending {
	if g.escaped {
		return pending{g.writers.unfinished + r.launches.unfinished, g.writers.unseen + r.launches.unseen}
	}
	return g.writers
}

// inFlux is the part of a region that a command may be changing right now.
func (r *Recorder) inFlux(g *region) span {
	switch {
	case r.config.Steps || g.mirrored:
		return span{}
	case g.escaped && r.launches.unfinished > 0:
		return g.whole()
	case g.writers.unfinished > 0:
		return g.target.hull(g.stale)
	}
	return span{}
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
		r.mustOutwait = r.views.Len() > 0
	}
	if r.mustOutwait && !r.config.Steps {
		if r.outwaited++; !r.config.Guest.Drain(r.patience) {
			r.patience = max(r.patience/4, leastPatience)
		}
	}
	r.mustOutwait = false
}

func (r *Recorder) live(g *region) []byte { return r.config.Guest.Memory()[g.at:][:len(g.twin)] }

// captureWrites writes out what the guest has changed since its last call.
func (r *Recorder) captureWrites(c *call) {
	r.credit += callWage
	if r.views.Len() > 0 {
		r.captureViews(c)
	}
	// A buffer is taken when a copy is enqueued. Only a user event lets the guest change it after that, or a race.
	about := &spec.Calls[c.id]
	if len(r.active) == 0 || !about.Waits && c.id != spec.QueueRelease || c.id != spec.EventSetStatus && r.credit < 0 {
		return
	}
	if about.Param("blocking") >= 0 && c.arg("blocking") == 0 {
		return
	}
	r.active = slices.DeleteFunc(r.active, func(g *region) bool {
		g.isActive = g.users > 0
		return !g.isActive
	})
	for _, g := range r.active {
		r.captureBuffer(g)
		r.credit -= int64(len(g.twin)) + callWage/16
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
	if len(r.fresh) > 0 && (len(r.nodes) > 0 || isEnqueue(c.id)) {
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
	case g.isPostponed && r.writersOf(g).unseen == 0:
		r.absorb(g)
		r.expect(g)
	case !g.watched && !g.paged && g.isCaptured:
		r.captureView(g)
	}
}

func (r *Recorder) captureView(g *region) {
	flux := r.inFlux(g)
	r.capture(g, span{0, flux.start}, "")
	r.capture(g, span{flux.end, g.whole().end}, "")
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
	zeros := func(end uint64) {
		if done < end {
			r.emit(access(pitext.Write, g, done, pitext.Data{{Form: pitext.U8, Bytes: []byte{0}, Repeat: end - done}}, ""))
		}
	}
	for part := range r.populated(g, g.whole()) {
		zeros(part.start)
		copy(g.twin[part.start:part.end], live[part.start:])
		r.state(pitext.Write, g, part, "")
		done = part.end
	}
	zeros(g.whole().end)
}

// populated yields the parts that have pages. The rest is zero, and reading it would give it pages.
func (r *Recorder) populated(g *region, part span) func(func(span) bool) {
	const worthAsking = 1 << 20
	return func(yield func(span) bool) {
		for file := int(r.config.MemoryFile.Fd()); part.size() >= worthAsking; {
			start, err := unix.Seek(file, int64(g.at+part.start), unix.SEEK_DATA)
			if errors.Is(err, unix.ENXIO) || err == nil && uint64(start) >= g.at+part.end {
				return
			}
			end, holeErr := unix.Seek(file, start, unix.SEEK_HOLE)
			if err != nil || holeErr != nil {
				break
			}
			found := span{uint64(start) - g.at, uint64(end) - g.at}.clip(part)
			if part.start = found.end; !yield(found) {
				return
			}
		}
		if !part.empty() {
			yield(part)
		}
	}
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
		if r.writersOf(g).unseen > 0 {
			g.isContested, r.outwaitLaunches = true, r.outwaitLaunches || g.escaped
		}
		switch comment := ""; {
		case g.isPostponed && !part.clip(g.stale).empty():
			// The twin is out of date, so a byte that matches it may still be the guest's.
			copy(g.twin[part.start:part.end], r.live(g)[part.start:])
			r.state(pitext.Write, g, part, "")
		case !part.clip(r.inFlux(g)).empty():
			comment = "a command may have been writing here too"
			fallthrough
		default:
			r.capture(g, part, comment)
		}
	}
}

// captureBuffer takes the parts of a buffer that no command is changing, through it or another.
func (r *Recorder) captureBuffer(g *region) {
	done := uint64(0)
	for _, busy := range r.busyParts(g, func(other *region) bool { return !other.stale.empty() || !r.inFlux(other).empty() }) {
		r.capture(g, span{done, busy.start}, "")
		done = max(done, busy.end)
	}
	r.capture(g, span{done, g.whole().end}, "")
}

// busyParts lists, in order, where a buffer overlaps the targets of copies that the test picks.
func (r *Recorder) busyParts(g *region, test func(*region) bool) (parts []span) {
	if len(r.targets) == 0 {
		return nil
	}
	for block := range g.blocks {
		for _, other := range r.targets[block] {
			shared := span{other.at, other.at + other.whole().end}.clip(span{g.at, g.at + g.whole().end})
			if part := (span{shared.start - g.at, shared.end - g.at}); !shared.empty() && test(other) && (len(parts) == 0 || parts[len(parts)-1] != part) {
				parts = append(parts, part)
			}
		}
	}
	slices.SortFunc(parts, byStart)
	return parts
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

// isAwaited reports whether a command that the guest has not seen end may write to a region.
func (r *Recorder) isAwaited(g *region) bool {
	return r.writersOf(g).unseen > 0 || !g.isView && len(r.busyParts(g, func(*region) bool { return true })) > 0
}

func (r *Recorder) capture(g *region, part span, comment string) {
	// Bytes between two changes save a line, but a pending command's must not be written over.
	gap := uint64(0)
	if !r.isAwaited(g) && (!g.paged || !r.isUnsettled(g)) {
		gap = g.gap()
	}
	for _, run := range r.update(g, part, gap) {
		r.state(pitext.Write, g, run, comment)
	}
}

// gap is how many unchanged bytes cost less than another line.
func (g *region) gap() uint64 { return min(max(g.whole().end/1024, 64), 4096) }

// update brings a part of a twin up to date, and returns the runs that changed: whole 32-bit words or, with no gap, exact bytes.
func (r *Recorder) update(g *region, part span, gap uint64) []span {
	return r.updateFrom(r.config.Guest.Memory(), g, part, gap)
}

func (r *Recorder) updateFrom(memory []byte, g *region, part span, gap uint64) (runs []span) {
	const block = 256
	word := min(max(gap, 1), 4)
	live, twin := memory[g.at:], g.twin
	if part.empty() || part.size() <= block*block && bytes.Equal(live[part.start:part.end], twin[part.start:part.end]) {
		return nil
	}
	note := func(run span) {
		copy(twin[run.start:run.end], live[run.start:])
		if last := len(runs) - 1; last >= 0 && run.start <= runs[last].end+gap {
			runs[last].end = run.end
		} else {
			runs = append(runs, run)
		}
	}
	differs := func(s span) bool { return !bytes.Equal(live[s.start:s.end], twin[s.start:s.end]) }
	for filled := range r.populated(g, part) {
		for at := filled.start / block * block; at < filled.end; at += block {
			rest := span{at, at + block}.clip(filled)
			if !differs(rest) {
				continue
			}
			if last := len(runs) - 1; gap >= block && last >= 0 && runs[last].end == rest.start {
				note(rest) // in a long run, a few words more do not matter
				continue
			}
			for at := rest.start / word * word; at < rest.end; at += word {
				if one := (span{at, at + word}).clip(rest); differs(one) {
					note(one)
				}
			}
		}
	}
	return runs
}

// state adds a line that writes or expects a part of a twin.
func (r *Recorder) state(verb pitext.Verb, g *region, part span, comment string) {
	// A pointer must be whole, and aligned within the data, to be found.
	isPointer := func(at uint64) bool {
		if at+8 > g.whole().end {
			return false
		}
		a, _ := r.pointee(pitext.Word(g.twin[at : at+8]))
		return a != nil
	}
	if isPointer(part.start &^ 7) {
		part.start &^= 7
	}
	if part.end%8 != 0 && isPointer(part.end&^7) {
		part.end = part.end&^7 + 8
	}
	aligned := min((part.start+7)&^7, part.end)
	data := r.encode(g.twin[aligned:part.end], func(target *allocation, offset uint64) {
		r.escape(target)
		at := aligned + offset
		r.stored.Set(storedPointer{pitext.Word(g.twin[at : at+8]), g.at + at, g})
	})
	if head := g.twin[part.start:aligned]; len(data) == 1 && data[0].Form == pitext.U32 && data[0].Repeat == 0 && len(head) == 4 {
		data[0].Bytes = g.twin[part.start:part.end]
	} else if len(head) > 0 {
		data = append(pitext.Data{pitext.Numbers(head)}, data...)
	}
	r.emit(access(verb, g, part.start, data, comment))
}

func access(verb pitext.Verb, g *region, offset uint64, data pitext.Data, comment string) pitext.Statement {
	ptr := pitext.Ref{Name: g.name, Offset: int64(offset)}
	return pitext.Statement{Verb: verb, Args: []pitext.Arg{{Name: "ptr", Value: ptr}, {Name: "data", Value: data}}, Comment: comment}
}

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
	if r.ended || spec.Calls[r.call.id].Waits {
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
		case g.watched && cost > max(r.credit, callWage):
			if g.isPostponed = true; !g.isQueued {
				g.isQueued, r.postponed = true, append(r.postponed, g)
			}
			continue
		}
		if r.absorb(g); r.writersOf(g).unseen == 0 {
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
