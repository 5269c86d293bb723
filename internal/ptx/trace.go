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
	count    int
	examples [examplesPerPage]example
	bytes    pageBits
}

func (t *touches) wants(site int32) bool {
	for i := range t.count {
		if t.examples[i].site == site {
			return false
		}
	}
	return t.count < examplesPerPage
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

func (k pageKey) slot() uint64 { return (k.base*0x9e3779b97f4a7c15>>52 + k.index) % recentPages }

// page is what a worker did to one page of a region.
type page struct {
	pageKey
	region  *Region
	lists   [lists]*touches
	written *touches // what holds a value, this worker's stores included; nil if all of it does
	saved   bool     // in the undo log
}

// recentPages is how many pages in a row a trace finds without its map.
const recentPages = 4096

// trace is the global memory that a checked worker has touched.
type trace struct {
	pages  map[pageKey]*page
	order  []*page
	recent *[recentPages]*page // by slot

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
	if t.recent == nil {
		t.recent = new([recentPages]*page)
	}
	slot := &t.recent[key.slot()]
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
	for _, p := range t.order {
		t.recent[p.slot()] = nil
	}
	clear(t.order)
	t.order = t.order[:0]
}

// traceAccess records an access to a region at w.offsets, and gives the lanes that read unwritten
// bytes. w.unwritten says which.
func (w *warp) traceAccess(in *instr, r *Region, m mask) (unwritten mask) {
	size, offsets := uint64(in.access.size), &w.offsets
	consecutive := m == allLanes && inOrder(offsets, size)
	if !consecutive {
		m = w.traceRoutine(in, r, m)
	}
	for m != 0 { // lanes with neighbouring addresses are recorded as one
		first, rest := m.first(), m&(m-1)
		start, end := offsets[first], offsets[first]+size
		if consecutive {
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

// traceRoutine records the lanes that have only to set their bits, as most do in a gather or a
// scatter, and gives the others.
func (w *warp) traceRoutine(in *instr, r *Region, m mask) (others mask) {
	a, recent := &in.access, w.trace.recent
	if recent == nil {
		return m
	}
	list, size, mustSave := a.list(), uint64(a.size), a.kind != loads && w.grid.undo != nil
	for ; m != 0; m &= m - 1 {
		offset := w.offsets[m.first()]
		key, word, touched := pageKey{r.Base, offset >> pageShift}, offset%pageSize/64, (uint64(1)<<size-1)<<(offset%64)
		p := recent[key.slot()]
		if p == nil || p.pageKey != key || p.lists[list] == nil || p.lists[list].wants(in.site) || mustSave && !p.saved || offset%64+size > 64 ||
			p.written != nil && a.kind != stores && touched&^p.written.bytes[word] != 0 {
			others |= m & -m
			continue
		}
		if p.lists[list].bytes[word] |= touched; p.written != nil {
			p.written.bytes[word] |= touched
		}
	}
	return others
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
			p.region.Written.markBits(p.index, &p.written.bytes)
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
	for rest := t.order; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].base == rest[0].base {
			n++
		}
		pages := rest[:n]
		all, rest = append(all, Footprint{*pages[0].region,
			g.ranges(pages, readList), g.ranges(pages, writeList), g.ranges(pages, atomicList), g.ranges(pages, atomicReadList)}), rest[n:]
	}
	return all
}

// ranges gives one list of a region's pages. A strided kernel has millions, so they are counted first.
func (g *grid) ranges(pages []*page, list int) (ranges []Range) {
	count := 0
	for _, p := range pages {
		if t := p.lists[list]; t != nil {
			count += t.bytes.runCount()
		}
	}
	ranges = slices.Grow(ranges, count)
	for _, p := range pages {
		if t := p.lists[list]; t != nil {
			ranges = t.appendTo(ranges, p.index<<pageShift, g)
		}
	}
	return ranges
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
