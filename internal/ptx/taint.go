package ptx

import (
	"math"
	"math/bits"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// A load of unwritten bytes is no fault in itself: it may be padding, or a value that is never
// used. From the first such load in a block, its bits are followed through registers, local and
// shared memory. It is a fault when they decide a branch or an address, or when something computed
// from them reaches global memory, and a warning when they arrive there unchanged.

// taint is the bits of a value that came from unwritten memory.
type taint struct {
	bits     uint64
	computed bool
	origin   *origin
}

// origin is a load of unwritten memory.
type origin struct {
	address uint64
	size    uint8
	site    int32
	thread  int
}

// with adds the bits of another taint, moved up by shift.
func (t taint) with(other taint, shift int) taint {
	if other.bits == 0 {
		return t
	}
	if t.bits == 0 {
		t = taint{origin: other.origin}
	}
	return taint{t.bits | other.bits<<shift, t.computed || other.computed, t.origin}
}

// taintRule says which bits of an instr's result depend on which of its sources.
type taintRule uint8

const (
	mixes taintRule = iota // any bit may depend on any
	// The result is bits of the first one, two or all sources, moved as the others say.
	movesFirst
	movesTwo
	movesAll
	bitwiseAnd
	bitwiseOr
	bitwiseXor
	shuffles
)

// taintKey is a byte of shared memory, or of one thread's local memory.
type taintKey struct {
	address uint64
	thread  int
}

func (w *warp) taintOf(o operand, lane int) taint {
	if row := w.frame.taints[o]; row != nil {
		return row[lane]
	}
	return taint{}
}

func (w *warp) setTaint(o operand, lane int, t taint) {
	if o.width() == widthPredicate {
		t.bits &= 1
	} else {
		t.bits &= 1<<(8*o.width().bytes()) - 1
	}
	row := w.frame.taints[o]
	if row == nil {
		if t.bits == 0 {
			return
		}
		if w.frame.taints == nil {
			w.frame.taints = map[operand]*[warpSize]taint{}
		}
		row = new([warpSize]taint)
		w.frame.taints[o] = row
	}
	row[lane] = t
}

func (w *warp) clearTaint(dsts []operand, m mask) {
	for _, dst := range dsts {
		if row := w.frame.taints[dst]; row != nil {
			each(m, func(i int) { row[i] = taint{} })
		}
	}
}

// taintedLanes is the lanes of m in which any of some rows has taint.
func (w *warp) taintedLanes(operands []operand, m mask) (found mask) {
	for _, o := range operands {
		if row := w.frame.taints[o]; row != nil {
			each(m, func(i int) { found |= mask(truth(row[i].bits != 0)) << i })
		}
	}
	return found
}

func (w *warp) unwrittenFault(kind FaultKind, in *instr, lane int, t taint, how string) *Fault {
	f := w.fault(kind, in, lane, "nothing wrote those bytes, and %s", how)
	f.Space, f.Access, f.Address, f.Size = GlobalSpace, Read, t.origin.address, int(t.origin.size)
	f.Other = new(w.block.siteOf(t.origin.site, t.origin.thread))
	return f
}

func (w *warp) use(in *instr, lane int, t taint, how string) {
	if t.bits != 0 {
		panic(w.unwrittenFault(UnwrittenUse, in, lane, t, how))
	}
}

func (w *warp) useRows(in *instr, operands []operand, m mask, how string) {
	if found := w.taintedLanes(operands, m); found != 0 {
		for _, o := range operands {
			w.use(in, found.first(), w.taintOf(o, found.first()), how)
		}
	}
}

// trackTaint runs before an instr, for the lanes m, of which on pass its guard.
func (w *warp) trackTaint(in *instr, m, on mask) {
	if in.guarded {
		w.useRows(in, []operand{in.guard}, m, "the value decides a branch")
	}
	switch srcs, dsts := in.src[:in.srcs], in.dst[:in.dsts]; {
	case in.access.kind != noAccess:
		w.useRows(in, srcs[:1], on, "the value is used as an address")
	case in.control == collective:
		w.useRows(in, srcs[:1], on, "the value is used as a member mask")
		each(on, func(i int) { w.exchanged[i] = w.taintOf(srcs[min(1, len(srcs)-1)], i) })
	case in.control != proceed || len(dsts) == 0:
		w.useRows(in, srcs, on, "the value decides what the thread does next")
		w.clearTaint(dsts, on)
	default:
		tainted := w.taintedLanes(srcs, on)
		if w.clearTaint(dsts, on&^tainted); tainted != 0 {
			w.propagate(in, tainted)
		}
	}
}

func (w *warp) propagate(in *instr, m mask) {
	srcs := in.src[:in.srcs]
	moved := min(len(srcs), [...]int{mixes: 0, movesFirst: 1, movesTwo: 2, movesAll: len(in.src), shuffles: 0}[in.taint])
	var result lanes
	if moved > 0 {
		w.runOnTaint(in, m, moved, &result)
	}
	mixed := w.taintedLanes(srcs[moved:], m)
	for ; m != 0; m &= m - 1 {
		i := m.first()
		var all taint
		for _, src := range srcs {
			all = all.with(w.taintOf(src, i), 0)
		}
		switch {
		case in.taint == bitwiseAnd || in.taint == bitwiseOr: // a known 0, or a known 1, settles a bit
			settling := -truth(in.taint == bitwiseOr)
			for _, src := range srcs {
				all.bits &= w.lane(src, i) ^ settling | w.taintOf(src, i).bits
			}
		case in.taint == bitwiseXor:
			all.computed = true
		case mixed.has(i):
			all.bits, all.computed = math.MaxUint64, true
		default:
			all.bits = result[i]
		}
		w.setTaint(in.dst[0], i, all)
	}
}

// runOnTaint runs an instr that only moves bits, with its first sources replaced by their taint.
func (w *warp) runOnTaint(in *instr, m mask, moved int, result *lanes) {
	const rowBytes = warpSize * 8
	trial, registers := *in, makeRows(uint32(len(in.src)+1)*rowBytes)
	var values [len(in.src)]lanes
	for n, src := range in.src[:in.srcs] {
		if w.read(src, m, &values[n]); n < moved {
			each(m, func(i int) { values[n][i] = w.taintOf(src, i).bits })
		}
	}
	w.banks[frameBank] = registers.base()
	for n, src := range in.src[:in.srcs] {
		trial.src[n] = rowAt(frameBank, src.width(), uint32(n+1)*rowBytes)
		w.write(trial.src[n], m, &values[n])
	}
	trial.dst[0] = rowAt(frameBank, in.dst[0].width(), 0)
	trial.run(w, &trial, m)
	w.read(trial.dst[0], m, result)
	w.banks[frameBank] = w.frame.registers.base()
}

func (w *warp) taintCollective(in *instr, m mask) {
	if in.dsts == 0 {
		return
	}
	w.clearTaint(in.dst[:in.dsts], m)
	w.eachTeam(m, func(part, team mask) {
		var all taint
		each(team, func(i int) { all = all.with(w.exchanged[i], 0) })
		all.bits, all.computed = -truth(all.bits != 0), true
		each(part, func(i int) {
			if in.taint == shuffles {
				all = w.exchanged[w.shuffledFrom[i]%warpSize]
			}
			w.setTaint(in.dst[0], i, all)
		})
	})
}

func (w *warp) taintKey(space syntax.Space, lane int, address uint64) taintKey {
	if space == syntax.Local {
		return taintKey{address, w.index*warpSize + lane}
	}
	return taintKey{address: address}
}

// memoryTaint is the taint of size bytes that lie skip bytes into a lane's access.
func (w *warp) memoryTaint(in *instr, s *span, lane int, skip uint64, size uint8, unwritten bool) (t taint) {
	address := w.addressIn(s, lane) + skip
	if s.space != syntax.Global {
		for i := range int(size) {
			t = t.with(w.block.taints[w.taintKey(s.space, lane, address+uint64(i))], 8*i)
		}
		return t
	}
	if !unwritten {
		return t
	}
	for i := range int(size) {
		t.bits |= truth(w.unwritten[lane]>>(skip+uint64(i))&1 != 0) * 0xff << (8 * i)
	}
	first := bits.TrailingZeros64(t.bits) / 8
	t.origin = &origin{address + uint64(first), uint8(bits.Len64(t.bits)/8 - first), in.site, w.index*warpSize + lane}
	return t
}

func (b *block) setTaint(key taintKey, t taint) {
	if t.bits &= 0xff; t.bits != 0 {
		b.taints[key] = t
	} else {
		delete(b.taints, key)
	}
}

// taintAccess runs before some lanes access one span, of which some read unwritten bytes.
func (w *warp) taintAccess(in *instr, s *span, m, unwritten mask) {
	b, a, dsts, values := w.block, &in.access, in.dst[:in.dsts], in.src[1:in.srcs]
	if !b.tainted {
		b.tainted, b.taints = true, map[taintKey]taint{}
		for _, other := range b.warps {
			clear(other.exchanged[:])
		}
	}
	if a.kind == updates {
		w.useRows(in, values, m, "the value is the operand of an atomic")
	}
	tainted := unwritten | w.taintedLanes(values, m)
	if w.clearTaint(dsts, m); s.space == syntax.Global || len(b.taints) == 0 {
		m = tainted
	}
	for ; m != 0; m &= m - 1 {
		lane := m.first()
		if a.kind == updates && !a.replaces {
			w.use(in, lane, w.memoryTaint(in, s, lane, 0, a.size, unwritten.has(lane)), "an atomic operates on them")
		}
		for n, dst := range dsts {
			size := dst.width().bytes()
			w.setTaint(dst, lane, w.memoryTaint(in, s, lane, uint64(n*size), uint8(size), unwritten.has(lane)))
		}
		for n, src := range values {
			w.storeTaint(in, s, lane, n, src)
		}
	}
}

// storeTaint follows the nth element of a lane's store into memory.
func (w *warp) storeTaint(in *instr, s *span, lane, n int, src operand) {
	switch t, size := w.taintOf(src, lane), src.width().bytes(); {
	case s.space != syntax.Global:
		for i := range min(size, int(in.access.size)-n*size) {
			w.block.setTaint(w.taintKey(s.space, lane, w.addressIn(s, lane)+uint64(n*size+i)), taint{t.bits >> (8 * i), t.computed, t.origin})
		}
	case t.bits == 0:
	case t.computed:
		w.use(in, lane, t, "a value computed from them is stored")
	case !w.warned[in.site]:
		if w.warned == nil {
			w.warned = map[int32]bool{}
		}
		w.warned[in.site] = true
		w.warnings = append(w.warnings, w.unwrittenFault(UnwrittenCopy, in, lane, t, "they are copied to global memory; they may be padding"))
	}
}

func (w *warp) copyLocalTaint(m mask, target, origin, size uint64) {
	if b := w.block; len(b.taints) > 0 {
		each(m, func(lane int) {
			for i := range size {
				b.setTaint(w.taintKey(syntax.Local, lane, localWindow+target+i), b.taints[w.taintKey(syntax.Local, lane, localWindow+origin+i)])
			}
		})
	}
}
