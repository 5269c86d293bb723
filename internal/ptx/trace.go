package ptx

import (
	"cmp"
	"slices"
)

// The lists of a Footprint.
const (
	readList = iota
	writeList
	atomicList
	atomicReadList
	lists
)

func (a *access) list() int {
	switch {
	case a.strong && a.kind == loads:
		return atomicReadList
	case a.strong:
		return atomicList
	case a.kind == loads:
		return readList
	}
	return writeList
}

// examplesPerPage is how many accesses a page keeps as examples, for each list.
const examplesPerPage = 3

// example is the first access to a page by one instruction.
type example struct {
	block          uint64
	site           int32
	thread, offset uint16
}

// touches is the bytes of a page that belong in one list.
type touches struct {
	bytes    pageBits
	examples [examplesPerPage]example
	count    int
}

func (t *touches) wants(site int32) bool {
	return t.count < examplesPerPage && !slices.ContainsFunc(t.examples[:t.count], func(e example) bool { return e.site == site })
}

// absorb adds what another worker touched. The examples are those that one worker would have kept.
func (t *touches) absorb(other *touches) {
	t.bytes.add(&other.bytes)
	all := append(append(make([]example, 0, 2*examplesPerPage), t.examples[:t.count]...), other.examples[:other.count]...)
	slices.SortStableFunc(all, func(a, b example) int { return cmp.Compare(a.block, b.block) })
	t.count = 0
	for _, e := range all {
		if t.wants(e.site) {
			t.examples[t.count] = e
			t.count++
		}
	}
}

type pageKey struct{ base, index uint64 } // of the region, and of the page in it

// page is what a worker did to one page of a region.
type page struct {
	pageKey
	region  *Region
	lists   [lists]*touches
	written *touches // what holds a value, this worker's stores included; nil if all of it does
	saved   bool     // in the undo log
}

// trace is the global memory that a checked worker has touched.
type trace struct {
	pages  map[pageKey]*page
	order  []*page
	recent [64]*page // by a hash of the key

	sparePages   []*page
	spareTouches []*touches
}

// maxSpare bounds what a trace keeps for the next launch.
const maxSpare = 1 << 14

func reuse[T any](spare *[]*T) *T {
	n := len(*spare)
	if n == 0 {
		return new(T)
	}
	var zero T
	last := (*spare)[n-1]
	*last, *spare = zero, (*spare)[:n-1]
	return last
}

func (t *trace) page(r *Region, index uint64) *page {
	key := pageKey{r.Base, index}
	slot := &t.recent[(r.Base+index)*0x9e3779b97f4a7c15>>58]
	if p := *slot; p != nil && p.pageKey == key {
		return p
	}
	if *slot = t.pages[key]; *slot != nil {
		return *slot
	}
	p := reuse(&t.sparePages)
	if p.pageKey, p.region = key, r; r.Written != nil && r.Written.wholeUntil(index) == index {
		p.written = reuse(&t.spareTouches)
		p.refresh()
	}
	if t.pages == nil {
		t.pages = map[pageKey]*page{}
	}
	t.pages[key], t.order, *slot = p, append(t.order, p), p
	return p
}

// refresh adds what the region's shadow says is written, which can grow while a launch waits.
func (p *page) refresh() {
	if shadow := p.region.Written; shadow.wholeUntil(p.index) > p.index {
		p.written.bytes.set(0, pageSize)
	} else if part := shadow.partial[p.index]; part != nil {
		p.written.bytes.add(part)
	}
}

func (t *trace) touches(p *page, list int) *touches {
	if p.lists[list] == nil {
		p.lists[list] = reuse(&t.spareTouches)
	}
	return p.lists[list]
}

func (t *trace) reset() {
	for _, p := range t.order[:min(len(t.order), max(maxSpare-len(t.sparePages), 0))] {
		for _, used := range [...]*touches{p.lists[readList], p.lists[writeList], p.lists[atomicList], p.lists[atomicReadList], p.written} {
			if used != nil {
				t.spareTouches = append(t.spareTouches, used)
			}
		}
		t.sparePages = append(t.sparePages, p)
	}
	if clear(t.pages); len(t.order) > 64 { // clearing a large map would slow each later launch
		t.pages = nil
	}
	clear(t.order)
	t.order, t.recent = t.order[:0], [len(t.recent)]*page{}
}

// traceAccess records an access to a region at w.offsets, and gives the lanes that read unwritten
// bytes. w.unwritten says which.
func (w *warp) traceAccess(in *instr, r *Region, m mask) (unwritten mask) {
	size, offsets := uint64(in.access.size), &w.offsets
	for m != 0 { // lanes with neighbouring addresses are recorded as one
		first, rest := m.first(), m&(m-1)
		start, end := offsets[first], offsets[first]+size
		if m == allLanes && inOrder(offsets, size) {
			rest, end = 0, start+warpSize*size
		}
		for ; rest != 0 && offsets[rest.first()]-start <= end-start; rest &= rest - 1 {
			end = max(end, offsets[rest.first()]+size)
		}
		for at := start; at < end; at = at | (pageSize - 1) + 1 {
			unwritten |= w.tracePage(in, w.trace.page(r, at>>pageShift), at, min(end, at|(pageSize-1)+1), m&^rest, unwritten)
		}
		m = rest
	}
	return unwritten
}

func inOrder(offsets *lanes, size uint64) bool {
	next, differing := offsets[0], uint64(0)
	for _, offset := range offsets {
		next, differing = next+size, differing|(offset^next)
	}
	return differing == 0
}

// tracePage is traceAccess for the stretch of one page that some lanes touch. already is the lanes
// for which w.unwritten holds bits.
func (w *warp) tracePage(in *instr, p *page, start, end uint64, m, already mask) (unwritten mask) {
	a, base := &in.access, p.index<<pageShift
	from, to := start-base, end-base
	t := w.trace.touches(p, a.list())
	if t.wants(in.site) {
		lane := m.first()
		for w.offsets[lane]+uint64(a.size) <= start {
			m &= m - 1
			lane = m.first()
		}
		t.examples[t.count] = example{w.block.number, in.site, uint16(w.index*warpSize + lane), uint16(from)}
		t.count++
	}
	t.bytes.set(from, to)
	if a.kind != loads && !p.saved && w.grid.undo != nil {
		w.grid.undo.save(p)
	}
	if p.written == nil {
		return 0
	}
	if a.kind != stores && !p.written.bytes.all(from, to) {
		p.refresh()
		// An atomic on 8 or 16 bits is a loop that loads and swaps the whole word around them.
		wordAround := a.size == 4 && (a.compares || a.list() == atomicReadList)
		each(m, func(lane int) {
			if at := w.offsets[lane] - base; wordAround && at <= pageSize-4 && p.written.bytes.any(at, at+4) {
				return
			}
			if !already.has(lane) {
				w.unwritten[lane] = 0
			}
			for i := range uint64(a.size) {
				if at := w.offsets[lane] + i - base; at < pageSize && !p.written.bytes.any(at, at+1) {
					w.unwritten[lane] |= 1 << i
					unwritten |= 1 << lane
				}
			}
		})
	}
	if a.kind != loads {
		p.written.bytes.set(from, to)
	}
	return unwritten
}

// markWritten brings the regions' shadows up to date with the trace.
func (t *trace) markWritten() {
	for _, p := range t.order {
		if p.written != nil && (p.lists[writeList] != nil || p.lists[atomicList] != nil) {
			for start, end := range p.written.bytes.runs() {
				p.region.Written.Mark(p.index<<pageShift+start, end-start)
			}
		}
	}
}

// absorb adds another trace's lists to this one's.
func (t *trace) absorb(other *trace) {
	for _, theirs := range other.order {
		p := t.page(theirs.region, theirs.index)
		for list, from := range theirs.lists {
			if from != nil {
				t.touches(p, list).absorb(from)
			}
		}
	}
}

// footprints lists what the trace touched.
func (t *trace) footprints(g *grid) (all []Footprint) {
	slices.SortFunc(t.order, func(a, b *page) int { return cmp.Or(cmp.Compare(a.base, b.base), cmp.Compare(a.index, b.index)) })
	for i, p := range t.order {
		if i == 0 || p.base != t.order[i-1].base {
			all = append(all, Footprint{Region: *p.region})
		}
		f := &all[len(all)-1]
		for list, ranges := range [...]*[]Range{&f.Reads, &f.Writes, &f.Atomics, &f.AtomicReads} {
			if p.lists[list] != nil {
				*ranges = p.lists[list].appendTo(*ranges, p.index<<pageShift, g)
			}
		}
	}
	return all
}

func (t *touches) appendTo(ranges []Range, base uint64, g *grid) []Range {
	for start, end := range t.bytes.runs() {
		if n := len(ranges); n == 0 || ranges[n-1].End != base+start {
			ranges = append(ranges, Range{Start: base + start})
		}
		r := &ranges[len(ranges)-1]
		r.End = base + end
		for _, e := range t.examples[:t.count] {
			if r.Example == nil && start <= uint64(e.offset) && uint64(e.offset) < end {
				r.Example = &Site{g.launch.Grid.index(e.block), g.launch.Block.index(uint64(e.thread)), g.kernel.module.program.position(e.site, e.site)}
			}
		}
	}
	return ranges
}
