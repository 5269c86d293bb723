package record

import (
	"slices"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/pitext"
)

// A paged view needs no watching. The device has its own copy, so what differs
// in a chunk as it is loaded is a command's, and what changes after that is the guest's.

// Results at which the guest has not looked must be fetched. That is paid for, in
// bytes, from a credit of its own, and what cannot be afforded is not expected.
const (
	firstFetchCredit = 64 << 20
	fetchWage        = 256
)

// capturePaged takes the guest's writes before a call can change which commands are pending.
// They are stored at once, so that no later call has to compare them again.
func (r *Recorder) capturePaged(c *call, isAnyNew bool) {
	r.fetchCredit += fetchWage
	switch views := r.config.Views; {
	case r.closing, c.id == spec.USMFree && r.isPaged(c.arg("ptr")):
		views.TellWrites()
	case isAnyNew, len(r.nodes) > 0 && c.Waits, c.enqueues:
		views.TellLoads()
		_ = views.Flush() // the next command reports it
	default:
		views.TellLoads()
	}
}

func (r *Recorder) isPaged(address uint64) bool {
	a, _ := r.allocationAt(address)
	return a != nil && a.view != nil && a.view.paged
}

// pagedAt returns the view that has a range of guest memory, unless it is freed or the log is full.
func (r *Recorder) pagedAt(at, size uint64) (*region, span) {
	if a, offset := r.allocationAt(at); a != nil && !r.config.Log.Full() {
		return a.view, span{offset, offset + size}
	}
	return nil, span{}
}

// isUnsettled reports whether a command may be changing a paged view, at the place where a line would go.
// The line of a wait that has just ended is not yet in the log.
func (r *Recorder) isUnsettled(g *region) bool {
	return r.hasUnseenWriter(g) || r.ended && !r.concluded
}

// Loaded implements [mirror.Follower].
func (r *Recorder) Loaded(memory []byte, at, size uint64) {
	g, part := r.pagedAt(at, size)
	if g == nil {
		return
	}
	g.results = append(g.results, r.updateFrom(memory, g, part, g.gap())...)
	if r.isUnsettled(g) {
		r.noteWritten(g, span{})
	} else if !g.isFetching {
		r.expect(g)
	}
}

// Written implements [mirror.Follower].
func (r *Recorder) Written(at, size uint64) {
	switch g, part := r.pagedAt(at, size); {
	case g == nil:
	case g.isCaptured:
		r.capture(g, part)
	default:
		r.captureFirst(g)
	}
}

// fetchResults expects what commands have left in a paged view, once the guest has seen them all end.
func (r *Recorder) fetchResults(g *region) {
	if r.hasUnseenWriter(g) {
		return
	}
	// What was loaded while they ran may have changed again.
	parts := slices.Clone(g.results)
	if cost := int64(g.stale.size()); !g.stale.empty() && cost <= r.fetchCredit {
		r.fetchCredit -= cost
		parts = append(parts, g.stale.clip(g.whole()))
	}
	slices.SortFunc(parts, byStart)
	g.stale, g.isFetching = span{}, true
	done, chunk := uint64(0), mirror.StorageAlignment(g.whole().end)
	for _, part := range parts {
		if part.start = max(part.start, done); part.empty() {
			continue
		}
		if r.config.Views.Peek(g.at+part.start, part.size()) != nil {
			g.results = nil // they are lost with the device
			break
		}
		done = (part.end + chunk - 1) / chunk * chunk
	}
	g.isFetching = false
	r.expect(g)
}

// holds reports whether a word of a view is still what a twin says. A paged one's may be out of date.
func (r *Recorder) holds(g *region, word span, value uint64) bool {
	if g.paged && r.config.Views.Peek(g.at+word.start, word.size()) != nil {
		return false
	}
	return pitext.Word(g.twin[word.start:word.end]) == value
}
