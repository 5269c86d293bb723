package check

import (
	"slices"

	"github.com/tidwall/btree/v2"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

const (
	// rememberedSegments bounds the stretches of memory whose last users are kept.
	rememberedSegments = 1 << 18
	// rememberedSharers bounds the readers and atomic users of one stretch.
	rememberedSharers = 8
)

// use is one command's way of touching some bytes.
type use struct {
	by     *command
	access ptx.Access
	site   *ptx.Site // for a kernel, one thread that did it
}

// clashes reports whether two uses of the same bytes need an order.
func (u use) clashes(other use) bool {
	return u.by != other.by && (u.access == ptx.Write || u.access != other.access)
}

// segment is a stretch of bytes with the same past.
type segment struct {
	span
	writer use // by is nil if there is none
	// sharers have read the bytes, or updated them atomically, since. Segments share the slice.
	sharers []use
}

// span is the bytes from start up to end.
type span struct{ start, end uint64 }

func (s span) size() uint64 { return s.end - s.start }

// clip returns the part of s that lies in other. If there is none, it ends no later than it starts.
func (s span) clip(other span) span { return span{max(s.start, other.start), min(s.end, other.end)} }

// history holds the last users of each byte of every allocation.
type history struct {
	// segments has each allocation's own, apart from each other and keyed by their ends.
	segments map[*allocation]*btree.Map[uint64, *segment]
	count    int
	sweepAt  int
	found    []*segment
}

// overlapping returns the segments that overlap s, in order. The slice is reused.
func (h *history) overlapping(a *allocation, s span) []*segment {
	h.found = h.found[:0]
	if tree := h.segments[a]; tree != nil {
		if last, _, _ := tree.Back(); last <= s.start { // as for most of a command with more parts than are kept
			return nil
		}
		for _, seg := range tree.Ascend(s.start + 1) {
			if seg.start >= s.end {
				break
			}
			h.found = append(h.found, seg)
		}
	}
	return h.found
}

// race returns an earlier use of some bytes of s that clashes with u and is not ordered before it.
func (h *history) race(a *allocation, s span, u use, ordered func(earlier *command) bool) (use, span, bool) {
	for _, seg := range h.overlapping(a, s) {
		if seg.writer.by != nil && u.clashes(seg.writer) && !ordered(seg.writer.by) {
			return seg.writer, seg.clip(s), true
		}
		for _, sharer := range seg.sharers {
			if u.clashes(sharer) && !ordered(sharer.by) {
				return sharer, seg.clip(s), true
			}
		}
	}
	return use{}, span{}, false
}

// record adds a use of s.
func (h *history) record(a *allocation, s span, u use) {
	tree := h.segments[a]
	if tree == nil {
		tree = new(btree.Map[uint64, *segment])
		h.segments[a] = tree
	}
	h.count -= tree.Len()
	at := s.start
	var alone []use
	if u.access != ptx.Write {
		alone = []use{u}
	}
	inside := h.overlapping(a, s)
	for i, seg := range inside {
		if seg.start < s.start {
			split(tree, seg, s.start)
		}
		if seg.end > s.end {
			seg = split(tree, seg, s.end)
		}
		switch {
		case u.access != ptx.Write:
			if at < seg.start {
				tree.Set(seg.start, &segment{span: span{at, seg.start}, sharers: alone})
			}
			seg.sharers, at = withSharer(seg.sharers, alone), seg.end
		case i == len(inside)-1 && seg.end == s.end:
			*seg, at = segment{span: s, writer: u}, s.end
		default:
			tree.Delete(seg.end)
		}
	}
	if at < s.end {
		rest := &segment{span: span{at, s.end}, sharers: alone}
		if u.access == ptx.Write {
			rest.writer = u
		}
		tree.Set(s.end, rest)
	}
	h.count += tree.Len()
}

// split cuts a segment in two, and returns the lower part.
func split(tree *btree.Map[uint64, *segment], seg *segment, at uint64) *segment {
	lower := *seg
	lower.end, seg.start = at, at
	tree.Set(at, &lower)
	return &lower
}

// withSharer adds the one use in newcomer, and leaves out those that it stands for.
func withSharer(sharers, newcomer []use) []use {
	u := newcomer[0]
	kept := make([]use, 0, rememberedSharers)
	for _, s := range sharers {
		if s.access != u.access || u.by.reachInto(s.by.queue).through < s.by.id {
			kept = append(kept, s)
		}
	}
	if len(kept) == 0 {
		return newcomer
	}
	return slices.Concat(kept[max(0, len(kept)+1-rememberedSharers):], newcomer)
}

func (h *history) forget(a *allocation) {
	if tree := h.segments[a]; tree != nil {
		h.count -= tree.Len()
		delete(h.segments, a)
	}
}

// crowded reports whether it is time to sweep.
func (h *history) crowded() bool { return h.count > max(h.sweepAt, 4096) }

// sweep drops what comes before every command from next on. If too much is
// left, it drops the older half too.
func (h *history) sweep(next plugins.CommandID) {
	newest := func(seg *segment) (id plugins.CommandID) {
		note := func(c *command) {
			if c != nil && (c.seen() == 0 || c.seen() > next) {
				id = max(id, c.id)
			}
		}
		note(seg.writer.by)
		for _, sharer := range seg.sharers {
			note(sharer.by)
		}
		return id
	}
	var cutoff plugins.CommandID
	if h.count > rememberedSegments {
		ages := make([]plugins.CommandID, 0, h.count)
		for _, tree := range h.segments {
			for _, seg := range tree.All() {
				ages = append(ages, newest(seg))
			}
		}
		slices.Sort(ages)
		cutoff = ages[len(ages)-rememberedSegments/2]
	}
	h.count = 0
	for a, tree := range h.segments {
		kept := new(btree.Map[uint64, *segment])
		for end, seg := range tree.All() {
			if newest(seg) > cutoff {
				kept.PushBack(end, seg)
			}
		}
		h.count += kept.Len()
		if h.segments[a] = kept; kept.Len() == 0 {
			delete(h.segments, a)
		}
	}
	h.sweepAt = min(2*h.count, rememberedSegments)
}
