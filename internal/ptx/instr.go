package ptx

import (
	"math/bits"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// One dispatch runs an instruction for a whole warp. So a register is a row of 32 values, one for
// each lane, and a predicate is a mask.
const warpSize = 32

// mask is a set of lanes.
type mask uint32

const allLanes = ^mask(0)

func (m mask) first() int        { return bits.TrailingZeros32(uint32(m)) & 31 }
func (m mask) count() int        { return bits.OnesCount32(uint32(m)) }
func (m mask) has(lane int) bool { return m>>(lane&31)&1 != 0 }

// each calls f for the lanes of m, lowest first. It must stay small enough to be inlined, with f.
func each(m mask, f func(lane int)) {
	if m == allLanes {
		for lane := range warpSize {
			f(lane)
		}
		return
	}
	for ; m != 0; m &= m - 1 {
		f(bits.TrailingZeros32(uint32(m)) & 31)
	}
}

// width is the size of a register.
type width uint8

const (
	width8 width = iota
	width16
	width32
	width64
	widthPredicate
)

func widthOf(t syntax.Type) width {
	if t.Class == syntax.Predicate {
		return widthPredicate
	}
	return width(bits.TrailingZeros(uint(t.Size())))
}

func (w width) bytes() int { return 1 << w }

// rowBytes is the room that a row takes.
func (w width) rowBytes() uint32 {
	if w == widthPredicate || w == width8 {
		return cacheLine
	}
	return warpSize << w
}

// bank is one of the arrays of rows that an instruction can reach. Only frameBank is written to.
type bank uint8

const (
	frameBank    bank = iota // the registers of the running call
	constantBank             // the literals and symbol addresses of the running function
	threadBank               // special registers that differ between threads
	blockBank                // the other special registers, then the kernel's parameters
)

const rowAlign, cacheLine = 32, 64

// operand names a row: its bank, its width and its byte offset, packed. Until registers are
// allocated, the offset of one in frameBank is its number times rowAlign.
type operand uint32

func rowAt(b bank, w width, offset uint32) operand { return operand(offset | uint32(w)<<2 | uint32(b)) }

func (o operand) bank() bank     { return bank(o & 3) }
func (o operand) width() width   { return width(o >> 2 & 7) }
func (o operand) offset() uint32 { return uint32(o) &^ (rowAlign - 1) }
func (o operand) number() int    { return int(o / rowAlign) }

// control says how an instruction changes where its lanes go next.
type control uint8

const (
	proceed    control = iota
	branch             // to target
	branchList         // to targets[src[0]]
	call
	leave // ret
	exit
	barrier    // wait for the block
	collective // wait for the lanes in src[0], then run with their src[1] in warp.exchange
)

// runFunc executes an instruction for some lanes. It writes to no other lane.
type runFunc func(w *warp, in *instr, m mask)

// instr is one step of a function. A PTX instruction lowers to one or a few.
type instr struct {
	run     runFunc
	vector  uintptr // its handler in assembly, or 0
	window  uint8   // which of worker.windows the handler of a load or a store uses
	control control
	guarded bool
	dsts    uint8
	srcs    uint8
	guard   operand
	flip    mask // xored with the guard
	target  int32
	dst     [4]operand
	src     [5]operand
	site    int32 // index into Program.sites
	pc      int32 // its own index

	isSum  bool    // dst[0] = src[0] + src[1], in integers
	fused  runFunc // of a product: the loop that also adds src[2]
	isCopy bool    // dst[0] = src[0]
	taint  taintRule
	access access
	extra  *extra
}

// extra holds what few instructions need.
type extra struct {
	targets []int32

	callee        *function // nil if src[0] holds its address
	args, results []extent  // in the caller's frame

	aligned, counted, arrives bool // of a barrier
}

// extent is a stretch of shared, local or parameter memory.
type extent struct{ start, size uint64 }

func (e extent) end() uint64 { return e.start + e.size }

// visit calls f for each operand, sources first.
func (in *instr) visit(f func(o *operand, written bool)) {
	if in.guarded {
		f(&in.guard, false)
	}
	for i := range in.srcs {
		f(&in.src[i], false)
	}
	for i := range in.dsts {
		f(&in.dst[i], true)
	}
}

// lanes is a value for each lane, widened to 64 bits.
type lanes = [warpSize]uint64

func row[T any](w *warp, o operand) *[warpSize]T {
	return (*[warpSize]T)(unsafe.Add(w.banks[o&3], o&^(rowAlign-1)))
}

func (w *warp) predicate(o operand) *mask {
	return (*mask)(unsafe.Add(w.banks[o&3], o&^(rowAlign-1)))
}

func (w *warp) setPredicate(o operand, m, value mask) {
	p := w.predicate(o)
	*p = *p&^m | value&m
}

func convertRow[D, S integer](to *[warpSize]D, from *[warpSize]S, m mask) {
	each(m, func(i int) { to[i] = D(from[i]) })
}

func copyRow[T integer](to, from *[warpSize]T, m mask) {
	if m == allLanes {
		*to = *from
	} else {
		convertRow(to, from, m)
	}
}

// read widens some lanes of a row with zeros.
func (w *warp) read(o operand, m mask, to *lanes) {
	switch o.width() {
	case width8:
		convertRow(to, row[uint8](w, o), m)
	case width16:
		convertRow(to, row[uint16](w, o), m)
	case width32:
		convertRow(to, row[uint32](w, o), m)
	case width64:
		convertRow(to, row[uint64](w, o), m)
	default:
		p := *w.predicate(o)
		each(m, func(i int) { to[i] = uint64(p >> i & 1) })
	}
}

// write cuts values to the width of a row and stores them in some of its lanes.
func (w *warp) write(o operand, m mask, from *lanes) {
	switch o.width() {
	case width8:
		convertRow(row[uint8](w, o), from, m)
	case width16:
		convertRow(row[uint16](w, o), from, m)
	case width32:
		convertRow(row[uint32](w, o), from, m)
	case width64:
		convertRow(row[uint64](w, o), from, m)
	default:
		var p mask
		each(m, func(i int) { p |= mask(from[i]&1) << i })
		w.setPredicate(o, m, p)
	}
}

// lane reads one lane of a row.
func (w *warp) lane(o operand, lane int) uint64 {
	switch o.width() {
	case width8:
		return uint64(row[uint8](w, o)[lane])
	case width16:
		return uint64(row[uint16](w, o)[lane])
	case width32:
		return uint64(row[uint32](w, o)[lane])
	case width64:
		return row[uint64](w, o)[lane]
	}
	return uint64(*w.predicate(o) >> lane & 1)
}

// broadcast stores one value in some lanes of a row.
func (w *warp) broadcast(o operand, m mask, value uint64) {
	values := &w.scratch[0]
	each(m, func(i int) { values[i] = value })
	w.write(o, m, values)
}

// rows is storage for a bank.
type rows []uint64

func makeRows(bytes uint32) rows { return make(rows, max(bytes, rowAlign)/8) }

func (r rows) base() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(r)) }

// fill gives every lane of a row the same value.
func (r rows) fill(o operand, value uint64) {
	switch o.width() {
	case width8:
		value = value & 0xff * 0x0101010101010101
	case width16:
		value = value & 0xffff * 0x0001000100010001
	case width32:
		value = value & 0xffffffff * 0x0000000100000001
	case widthPredicate:
		value = -truth(value != 0)
	}
	for words := r[o.offset()/8:][:o.width().rowBytes()/8]; len(words) >= 4; words = words[4:] {
		words[0], words[1], words[2], words[3] = value, value, value, value
	}
}

func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }
