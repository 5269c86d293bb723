package ptx

import (
	"fmt"
	"math"
	"slices"
	"sort"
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
	kind     accessKind
	space    syntax.Space // never Const, which is Global
	size     uint8        // of all elements together
	inFrame  bool         // offset is from the start of the call's local memory, and in bounds
	strong   bool         // atomic, volatile or ordered: other threads may rightly be using the same bytes
	releases bool
	replaces bool // an update whose result does not depend on what was there
	offset   uint64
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

// regionAt finds the region that holds an address, asking the caller's Memory once for each.
func (k *worker) regionAt(address uint64) *Region {
	low, high := 0, len(k.regions)
	for low < high {
		middle := (low + high) / 2
		switch r := k.regions[middle]; {
		case address < r.Base:
			high = middle
		case address-r.Base < uint64(len(r.Bytes)):
			return r
		default:
			low = middle + 1
		}
	}
	if k.launch.Memory == nil || address >= firstWindow {
		return nil
	}
	found, ok := k.launch.Memory.Resolve(address)
	if !ok || address-found.Base >= uint64(len(found.Bytes)) {
		return nil
	}
	if len(k.spareRegions) == 0 {
		k.spareRegions = make([]Region, 4)
	}
	r := &k.spareRegions[0]
	*r, k.spareRegions = found, k.spareRegions[1:]
	k.regions = slices.Insert(k.regions, low, r)
	return r
}

// extentAt finds the last of some sorted extents that starts at or below an offset.
func extentAt(extents []extent, offset uint64) extent {
	if i := sort.Search(len(extents), func(i int) bool { return extents[i].start > offset }); i > 0 {
		return extents[i-1]
	}
	return extent{}
}

// spanAt finds the memory around a generic address. In a checked launch that is one variable.
func (w *warp) spanAt(a *access, address uint64) span {
	s, offset := span{space: spaceOf(address)}, address&math.MaxUint32
	var bounds extent
	switch s.space {
	case syntax.Global:
		if s.region = w.regionAt(address); s.region != nil {
			s.start, s.size, s.data = s.region.Base, uint64(len(s.region.Bytes)), bytesAt(s.region.Bytes)
			w.sawOutside = w.sawOutside || !s.region.Private
			w.sawGlobal = true
		}
		return s
	case syntax.Shared:
		s.data, bounds = bytesAt(w.block.shared), extent{0, uint64(len(w.block.shared))}
		if start := w.kernel.entry.dynamicStart; w.checks && offset >= start {
			bounds = extent{start, bounds.size - start}
		} else if w.checks {
			bounds = extentAt(w.kernel.entry.shared, offset)
		}
	case syntax.Local:
		s.data, s.stride, bounds = bytesAt(w.local), w.localStride, extent{0, w.frame.localEnd}
		if w.checks && !a.inFrame {
			bounds = w.frame.variableAt(offset)
		}
	default:
		s.data, bounds = bytesAt(w.launch.Params), extent{0, uint64(w.kernel.ParamBytes)}
		if w.checks {
			bounds = extentAt(w.kernel.entry.function.params, offset)
		}
	}
	if s.start = windowOf(s.space) + bounds.start; bounds.size > 0 {
		s.size, s.data = bounds.size, unsafe.Add(s.data, bounds.start)
	}
	return s
}

// findAddresses puts the generic address of each lane's access in w.addresses.
func (w *warp) findAddresses(in *instr, m mask) {
	a, to := &in.access, &w.addresses
	offset, window := a.offset, windowOf(a.space)
	if a.inFrame {
		address := window + w.frame.localStart + offset
		each(m, func(i int) { to[i] = address })
		return
	}
	switch w.read(in.src[0], m, to); {
	case window != 0:
		each(m, func(i int) { to[i] = window | (to[i]+offset)&math.MaxUint32 })
	case a.space == syntax.Generic:
		each(m, func(i int) {
			if to[i] += offset; (to[i]-firstWindow)>>windowShift < (codeWindow-firstWindow)>>windowShift {
				to[i] = to[i]>>windowShift<<windowShift | 1<<(windowShift-1) | to[i]&math.MaxUint32
			}
		})
	case offset != 0:
		each(m, func(i int) { to[i] += offset })
	}
}

// locate finds the span of the first lane of m, and the lanes whose access lies in it too, with
// their distances from its data in w.offsets. It faults if the first lane's access is not allowed.
func (w *warp) locate(in *instr, m mask) (s span, found mask) {
	a, addresses, offsets := &in.access, &w.addresses, &w.offsets
	s = w.spanAt(a, addresses[m.first()])
	size, start, limit := uint64(a.size), s.start, uint64(0)
	if allowed := s.space == a.space || a.space == syntax.Generic; allowed && s.size >= size && (s.space != syntax.Param || a.kind == loads) {
		limit = s.size - size + 1
	}
	var missed mask
	each(m, func(i int) {
		if offsets[i] = addresses[i] - start; offsets[i] >= limit || addresses[i]&(size-1) != 0 {
			missed |= 1 << i
		}
	})
	if missed.has(m.first()) {
		panic(w.addressFault(in, m.first(), &s))
	}
	if stride := s.stride; stride != 0 {
		each(m, func(i int) { offsets[i] += uint64(i) * stride })
	}
	return s, m &^ missed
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

func (w *warp) addressFault(in *instr, lane int, s *span) *Fault {
	address := w.addresses[lane]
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

// mover does an instr's access for the lanes that lie in one span.
type mover func(w *warp, in *instr, s span, m mask)

// accessing makes an instr's work from its mover.
func accessing(move mover) runFunc {
	return func(w *warp, in *instr, m mask) { w.access(in, m, move) }
}

func (w *warp) access(in *instr, m mask, move mover) {
	a := &in.access
	if a.releases {
		w.fence()
	}
	for w.findAddresses(in, m); m != 0; {
		s, found := w.locate(in, m)
		if w.checks {
			w.checkAccess(in, &s, found)
		}
		if a.strong && a.kind != stores && s.space == syntax.Global {
			w.lastPoll = poll{w, in, found.first(), w.addresses[found.first()]}
		}
		move(w, in, s, found)
		m &^= found
		w.progressed = w.progressed || a.kind == stores && s.space != syntax.Local
	}
	if a.strong && in.dsts > 0 {
		w.budget -= pollCost
	}
}

func loadElements[T unsigned](w *warp, in *instr, s span, m mask) {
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

func storeElements[T unsigned](w *warp, in *instr, s span, m mask) {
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
