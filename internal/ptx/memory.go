package ptx

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// Generic addresses of the spaces other than global lie in windows above every region. Only the
// low 32 bits count within one, so an address may stray below its start and come back.
const (
	windowShift  = 40
	firstWindow  = 1 << 62
	sharedWindow = firstWindow + 1<<(windowShift-1)
	localWindow  = sharedWindow + 1<<windowShift
	paramWindow  = localWindow + 1<<windowShift
	codeWindow   = paramWindow + 1<<windowShift
	codeStride   = 16
)

// windowOf is the generic address of a space's first byte.
func windowOf(space syntax.Space) uint64 {
	return [syntax.Reg]uint64{syntax.Shared: sharedWindow, syntax.Local: localWindow, syntax.Param: paramWindow}[space]
}

// spaceOf is the space that a generic address lies in.
func spaceOf(address uint64) syntax.Space {
	switch address >> windowShift {
	case sharedWindow >> windowShift:
		return syntax.Shared
	case localWindow >> windowShift:
		return syntax.Local
	case paramWindow >> windowShift:
		return syntax.Param
	}
	return syntax.Global
}

type accessKind uint8

const (
	noAccess accessKind = iota
	loads
	stores
	updates
)

// access describes how an instr touches memory. The address is src[0] plus offset.
type access struct {
	kind        accessKind
	space       syntax.Space // never Const, which is Global
	size        uint8        // of all elements together
	inFrame     bool         // offset is from the start of the call's local memory, and in bounds
	strong      bool         // atomic, volatile or ordered: other threads may rightly be using the same bytes
	releases    bool
	indivisible bool // several elements that other threads must see change together
	replaces    bool // an update whose result does not depend on what was there
	compares    bool // a compare-and-swap
	offset      uint64
}

// span is memory that an access may touch: lane's copy of generic address start+n is at
// data+lane*stride+n.
type span struct {
	space       syntax.Space
	start, size uint64
	data        unsafe.Pointer
	stride      uint64
	region      *Region
}

func bytesAt(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

// extentAt finds the last of some sorted extents that starts at or below an offset.
func extentAt(extents []extent, offset uint64) extent {
	for len(extents) > 1 {
		if half := len(extents) / 2; extents[half].start > offset {
			extents = extents[:half]
		} else {
			extents = extents[half:]
		}
	}
	if len(extents) == 0 || extents[0].start > offset {
		return extent{}
	}
	return extents[0]
}

// findSpan finds the memory around a generic address. In a checked launch that is one variable.
func (w *warp) findSpan(a *access, address uint64, s *span) {
	*s = span{space: spaceOf(address)}
	offset := address & math.MaxUint32
	var bounds extent
	switch s.space {
	case syntax.Global:
		if s.region = w.regionAt(address); s.region != nil {
			s.start, s.size, s.data = s.region.Base, uint64(len(s.region.Bytes)), bytesAt(s.region.Bytes)
			w.sawGlobal = true
		}
		return
	case syntax.Shared:
		s.data, bounds = bytesAt(w.block.shared), extent{0, uint64(len(w.block.shared))}
		if start := w.kernel.entry.dynamicStart; w.checks && offset >= start {
			bounds = extent{start, bounds.size - start}
		} else if w.checks {
			bounds = extentAt(w.kernel.entry.shared, offset)
		}
	case syntax.Local:
		s.data, s.stride, bounds = bytesAt(w.local), w.localStride, w.localBounds(a, offset)
	default:
		s.data, bounds = bytesAt(w.launch.Params), extent{0, uint64(w.kernel.ParamBytes)}
		if w.checks {
			bounds = extentAt(w.kernel.entry.function.params, offset)
		}
	}
	if s.start = windowOf(s.space) + bounds.start; bounds.size > 0 {
		s.size, s.data = bounds.size, unsafe.Add(s.data, bounds.start)
	}
}

// localBounds is the local memory that an access at an offset must stay in.
func (w *warp) localBounds(a *access, offset uint64) extent {
	if w.checks && !a.inFrame {
		return w.frame.variableAt(offset)
	}
	return extent{0, w.frame.localEnd}
}

// genericAddress is the address of a lane's access, from the value of its register. Of that value,
// only the bits in counted matter to a lane that is to lie in the same space.
func (w *warp) genericAddress(a *access, register uint64) (address, counted uint64) {
	if address = register + a.offset; a.inFrame {
		address += w.frame.localStart
	}
	if window := windowOf(a.space); window != 0 {
		return window | address&math.MaxUint32, math.MaxUint32
	}
	if window := windowOf(spaceOf(address)); window != 0 && a.space == syntax.Generic {
		return window | address&math.MaxUint32, ^uint64(1<<windowShift - 1<<32)
	}
	return address, math.MaxUint64
}

// locate finds the span of the first lane of m, and the lanes whose access lies in it too, with
// their distances from its data in w.offsets. It faults if the first lane's access is not allowed.
func locate[A unsigned](w *warp, in *instr, registers *[warpSize]A, m mask, s *span) (found mask) {
	a, offsets, first := &in.access, &w.offsets, uint64(registers[m.first()])
	address, counted := w.genericAddress(a, first)
	w.findSpan(a, address, s)
	size, bias := uint64(a.size), address-s.start-first
	allowed := (s.space == a.space || a.space == syntax.Generic) && (s.space != syntax.Param || a.kind == loads)
	if !allowed || s.size < size || address-s.start > s.size-size || address&(size-1) != 0 {
		panic(w.addressFault(in, m.first(), address, s))
	}
	last, differing, furthest := s.size-size, uint64(0), uint64(0)
	each(m, func(i int) {
		offset := (uint64(registers[i]) + bias) & counted
		offsets[i], differing, furthest = offset, differing|(uint64(registers[i])^first), max(furthest, offset)
	})
	if found = m; furthest > last || differing&(size-1) != 0 {
		each(m, func(i int) { found ^= mask(truth(offsets[i] > last || (s.start+offsets[i])&(size-1) != 0)) << i })
	}
	if stride := s.stride; stride != 0 {
		each(m, func(i int) { offsets[i] += uint64(i) * stride })
	}
	return found
}

// addressIn is the generic address of a lane's access, once it is located.
func (w *warp) addressIn(s *span, lane int) uint64 {
	return s.start + w.offsets[lane] - uint64(lane)*s.stride
}

// accessFault starts a fault about a lane's access at a generic address.
func (w *warp) accessFault(kind FaultKind, in *instr, lane int, address uint64) *Fault {
	f, space := w.fault(kind, in, lane, ""), spaceOf(address)
	if in.access.space == syntax.Global {
		space = syntax.Global
	}
	f.Space = [...]Space{syntax.Global: GlobalSpace, syntax.Shared: SharedSpace, syntax.Local: LocalSpace, syntax.Param: ParamSpace}[space]
	f.Access = [...]Access{loads: Read, stores: Write, updates: Atomic}[in.access.kind]
	f.Address, f.Size = address-windowOf(space), int(in.access.size)
	return f
}

func (w *warp) addressFault(in *instr, lane int, address uint64, s *span) *Fault {
	f := w.accessFault(IllegalAddress, in, lane, address)
	switch offset := address - s.start; {
	case s.space != syntax.Global && in.access.space == syntax.Global:
		f.Detail = "this is a generic address of another space"
	case s.space == syntax.Param && in.access.kind != loads:
		f.Detail = "a kernel's parameters are read-only"
	case s.size == 0 && s.space == syntax.Global:
		f.Detail = "no allocation holds it"
	case offset < s.size && address%uint64(f.Size) != 0:
		f.Kind = Misaligned
	case s.space == syntax.Global:
		f.Detail = fmt.Sprintf("it is at offset %d of an allocation of %d bytes", offset, s.size)
	default:
		f.Detail = fmt.Sprintf("it is past the %d bytes at %#x", s.size, s.start-windowOf(s.space))
	}
	return f
}

// indivisibly is held for a vector that passes between blocks, such as a flag with its value.
var indivisibly sync.Mutex

// mover does an instr's access for the lanes that lie in one span.
type mover func(w *warp, in *instr, s *span, m mask)

// accessing makes an instr's work from its mover.
func accessing(move mover) runFunc {
	return func(w *warp, in *instr, m mask) { w.access(in, m, move) }
}

func (w *warp) access(in *instr, m mask, move mover) {
	a := &in.access
	if a.releases {
		w.fence()
	}
	for s := &w.span; m != 0; {
		var found mask
		if address := in.src[0]; address.width() == width32 {
			found = locate(w, in, row[uint32](w, address), m, s)
		} else {
			found = locate(w, in, row[uint64](w, address), m, s)
		}
		if w.checks {
			w.checkAccess(in, s, found)
		}
		if a.strong && a.kind != stores && s.space == syntax.Global {
			w.lastPoll = poll{w, w.frame, in, found.first(), w.addressIn(s, found.first())}
		}
		if a.indivisible && s.space == syntax.Global {
			indivisibly.Lock()
			move(w, in, s, found)
			indivisibly.Unlock()
		} else {
			move(w, in, s, found)
		}
		m &^= found
		w.progressed = w.progressed || a.kind == stores && s.space != syntax.Local
	}
	if a.strong && in.dsts > 0 {
		w.budget -= pollCost
	}
}

func loadElements[T unsigned](w *warp, in *instr, s *span, m mask) {
	offsets := &w.offsets
	for n, dst := range in.dst[:in.dsts] {
		d, data := row[T](w, dst), unsafe.Add(s.data, uintptr(n)*unsafe.Sizeof(T(0)))
		if in.access.strong {
			each(m, func(i int) { d[i] = loadStrong((*T)(unsafe.Add(data, offsets[i]))) })
		} else {
			each(m, func(i int) { d[i] = *(*T)(unsafe.Add(data, offsets[i])) })
		}
	}
}

func storeElements[T unsigned](w *warp, in *instr, s *span, m mask) {
	offsets := &w.offsets
	for n, src := range in.src[1:in.srcs] {
		v, data := row[T](w, src), unsafe.Add(s.data, uintptr(n)*unsafe.Sizeof(T(0)))
		if in.access.strong && s.space == syntax.Global {
			each(m, func(i int) { storeStrong((*T)(unsafe.Add(data, offsets[i])), v[i]) })
		} else {
			each(m, func(i int) { *(*T)(unsafe.Add(data, offsets[i])) = v[i] })
		}
	}
}

func loadStrong[T unsigned](p *T) T {
	switch unsafe.Sizeof(*p) {
	case 4:
		return T(atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	case 8:
		return T(atomic.LoadUint64((*uint64)(unsafe.Pointer(p))))
	}
	return *p
}

func storeStrong[T unsigned](p *T, value T) {
	switch unsafe.Sizeof(*p) {
	case 4:
		atomic.StoreUint32((*uint32)(unsafe.Pointer(p)), uint32(value))
	case 8:
		atomic.StoreUint64((*uint64)(unsafe.Pointer(p)), uint64(value))
	default:
		*p = value
	}
}
