package ptx

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"
)

// moment is a block's logical time. It moves on at each barrier, fence and collective.
type moment = uint32

// lastMoment is where time starts again, well before it would overflow a stamp.
const lastMoment = 1 << 30

// clocks holds a moment for each warp of a block.
type clocks [maxBlockThreads / warpSize]moment

func (c *clocks) join(other *clocks) {
	for i := range c {
		c[i] = max(c[i], other[i])
	}
}

// stamp is one access to shared memory: its moment, its thread and its site, packed.
type stamp uint64

func (s stamp) moment() moment { return moment(s >> 32) }
func (s stamp) thread() int    { return int(s >> 22 & 1023) }
func (s stamp) site() int32    { return int32(s & (1<<21 - 1)) }
func (s stamp) isStrong() bool { return s>>21&1 != 0 }

// cell remembers the accesses to a word of shared memory, or to a byte if the kernel has narrower
// ones. Two readers are enough for any writer to differ from one of them.
type cell struct {
	write, strongWrite stamp
	reads              [2]stamp // by different threads, the latest first
}

func (c *cell) addRead(own stamp) {
	if c.reads[0].thread() != own.thread() {
		c.reads[1] = c.reads[0]
	}
	c.reads[0] = own
}

// deferredRead is a warp's load that the cells do not know of yet. Most stretches between two
// barriers only read, and then they never need to.
type deferredRead struct {
	first   stamp // of lane 0
	lanes   mask
	start   uint32
	size    uint8
	offsets lanes
}

const maxDeferred = 2048

// raceState finds accesses to shared memory by two threads, one writing, with no order between
// them. Where it cannot tell, it assumes order, so that it never accuses a right program.
type raceState struct {
	cells     []cell
	cellShift uint8
	now       moment
	settled   moment // accesses before it precede all that come
	released  clocks // what fences have published, for the next atomic or volatile load

	// Since settled:
	touchedShared, wroteShared bool
	deferred                   []deferredRead
}

func (b *block) startRaceCheck() {
	if b.cellShift = 2; b.worker.kernel.entry.traits&narrowShared != 0 {
		b.cellShift = 0
	}
	if count := len(b.shared)>>b.cellShift + 1; len(b.cells) < count {
		b.cells = make([]cell, count)
	}
	b.orderBlock()
}

func (b *block) checkBytes() uint64 {
	return uint64(len(b.cells))*uint64(unsafe.Sizeof(cell{})) + uint64(cap(b.deferred))*uint64(unsafe.Sizeof(deferredRead{}))
}

// tick starts a new moment.
func (b *block) tick() moment {
	if b.now++; b.now == lastMoment { // forget everything, which can only hide a race
		clear(b.cells)
		b.now, b.settled, b.released, b.deferred = 1, 1, clocks{}, nil
		for _, w := range b.warps {
			w.known, w.laneKnown = clocks{}, nil
		}
		for i := range b.barriers {
			b.barriers[i].known = clocks{}
		}
	}
	return b.now
}

// orderBlock puts all accesses so far before all that come.
func (b *block) orderBlock() {
	b.settled, b.touchedShared, b.wroteShared, b.deferred = b.tick(), false, false, b.deferred[:0]
}

// publish adds to some clocks what a warp has done, and what it knows to be done.
func (w *warp) publish(to *clocks) {
	to.join(&w.known)
	to[w.index] = w.block.tick()
}

// orderLanes puts what some lanes of a warp have done before what any of them does next.
func (w *warp) orderLanes(team mask) {
	now := w.block.tick()
	if team == w.live {
		w.known[w.index] = now
		return
	}
	if w.laneKnown == nil {
		w.laneKnown = new([warpSize][warpSize]moment)
	}
	var joined clocks
	each(team, func(i int) { joined.join((*clocks)(&w.laneKnown[i])) })
	each(team, func(i int) { joined[i] = now })
	each(team, func(i int) { w.laneKnown[i] = joined })
}

// precedes reports whether an access since the last barrier is ordered before a lane's next.
func (w *warp) precedes(earlier stamp, lane int) bool {
	warp, other := earlier.thread()/warpSize, earlier.thread()%warpSize
	if earlier.moment() < w.known[warp] {
		return true
	}
	return warp == w.index && (other == lane || w.laneKnown != nil && earlier.moment() < w.laneKnown[lane][other])
}

func (w *warp) checkRaces(in *instr, s *span, m mask) {
	b, a := w.block, &in.access
	first := stamp(b.now)<<32 | stamp(w.index*warpSize)<<22 | stamp(truth(a.strong))<<21 | stamp(in.site)
	start, shift, settled := uint32(s.start), b.cellShift&7, stamp(b.settled)<<32
	if b.touchedShared = true; a.kind == loads && !b.wroteShared && len(b.deferred) < maxDeferred {
		b.deferred = slices.Grow(b.deferred, 1)[:len(b.deferred)+1]
		read := &b.deferred[len(b.deferred)-1]
		read.first, read.lanes, read.start, read.size = first, m, start, a.size
		read.offsets = w.offsets
		return
	}
	b.recordDeferred()
	b.wroteShared = b.wroteShared || a.kind != loads
	for rest := m; rest != 0; rest &= rest - 1 {
		lane := rest.first()
		own := first + stamp(lane)<<22
		touched := b.cells[(start+uint32(w.offsets[lane]))>>shift:][:a.size>>shift]
		for i := range touched {
			c := &touched[i]
			if max(c.write, c.strongWrite) >= settled || a.kind != loads && c.reads[0] >= settled {
				w.checkCell(in, s, m, c, own)
			}
			switch {
			case a.kind == loads:
				c.addRead(own)
			case a.strong:
				c.strongWrite = own
			default:
				c.write = own
			}
		}
	}
}

func (b *block) recordDeferred() {
	for n := range b.deferred {
		read := &b.deferred[n]
		each(read.lanes, func(lane int) {
			touched := b.cells[(read.start+uint32(read.offsets[lane]))>>b.cellShift:][:read.size>>b.cellShift]
			for i := range touched {
				touched[i].addRead(read.first + stamp(lane)<<22)
			}
		})
	}
	b.deferred = b.deferred[:0]
}

// checkCell faults if a new access races with one that a cell remembers.
func (w *warp) checkCell(in *instr, s *span, m mask, c *cell, own stamp) {
	lane, kind := own.thread()%warpSize, in.access.kind
	for i, earlier := range [...]stamp{c.write, c.strongWrite, c.reads[0], c.reads[1]} {
		wrote := i < 2
		if earlier.moment() < w.block.settled || !wrote && kind == loads || own.isStrong() && earlier.isStrong() || w.precedes(earlier, lane) {
			continue
		}
		if wrote && kind == stores && w.storesSameValue(in, s, m, lane) {
			continue
		}
		f := w.accessFault(SharedRace, in, lane, w.addressIn(s, lane))
		if f.Detail = "another thread read it, with no barrier between"; wrote {
			f.Detail = "another thread wrote it, with no barrier between"
		}
		f.Other = new(w.block.siteOf(earlier.site(), earlier.thread()))
		panic(f)
	}
}

// storesSameValue reports whether a lane's store leaves memory as the store before it does. Many
// threads may set one flag.
func (w *warp) storesSameValue(in *instr, s *span, m mask, lane int) bool {
	value := func(lane int) []byte {
		var all []byte
		for _, src := range in.src[1:in.srcs] {
			all = binary.LittleEndian.AppendUint64(all, w.lane(src, lane))[:len(all)+src.width().bytes()]
		}
		return all
	}
	for other := lane - 1; other >= 0; other-- {
		if m.has(other) && w.offsets[other] == w.offsets[lane] {
			return bytes.Equal(value(lane), value(other))
		}
	}
	return bytes.Equal(value(lane), s.bytes(w.offsets[lane], in.access.size))
}

// fence orders the warp's accesses, for other cores and for the race check.
func (w *warp) fence() {
	if w.fences.Add(1); w.checks {
		w.publish(&w.block.released)
	}
}
