package ptx

import (
	"math/bits"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// wordWindow is memory that the assembly handlers may touch without asking: words of 4 bytes at
// data, whose addresses begin at start. The first of a worker's windows is the running block's
// shared memory; each other is the region that some instrs touched last.
type wordWindow struct {
	start, words uint64
	data         unsafe.Pointer
}

const wordWindows = 16

// elements is memory that a plain access of one element may touch by the short way. A lane's
// address register plus bias, rotated right by the element's shift, is below count only if the
// access is aligned and in bounds. That sum is then an offset into data, plus stride for each lane.
type elements struct {
	data                unsafe.Pointer
	bias, count, stride uint64
}

// elementsAround finds the elements of 1<<shift bytes around one lane's access. There are none if
// the access needs more checks than that of its bounds.
func (w *warp) elementsAround(in *instr, register uint64, shift int) elements {
	a := &in.access
	space, bias := a.space, a.offset
	if space == syntax.Generic {
		space = spaceOf(register)
		bias -= windowOf(space)
	}
	switch {
	case space == syntax.Local && !w.block.tainted:
		if a.inFrame {
			bias += w.frame.localStart
		}
		if at := w.localBounds(a, register+bias); at.start&(1<<shift-1) == 0 && at.size > 0 {
			return elements{unsafe.Pointer(&w.local[at.start]), bias - at.start, at.size >> shift, w.localStride}
		}
	case w.checks:
	case space == syntax.Shared:
		return elements{bytesAt(w.block.shared), bias, uint64(len(w.block.shared)) >> shift, 0}
	case space == syntax.Global:
		window := &w.windows[in.window]
		if shift == 2 && (register+bias-window.start)/4 < window.words {
			return elements{window.data, bias - window.start, window.words, 0}
		}
		if r := w.regionAt(register + bias); r != nil && r.Base&(1<<shift-1) == 0 {
			if w.sawGlobal = true; shift == 2 {
				*window = wordWindow{r.Base, uint64(len(r.Bytes)) / 4, bytesAt(r.Bytes)}
			}
			return elements{bytesAt(r.Bytes), bias - r.Base, uint64(len(r.Bytes)) >> shift, 0}
		}
	}
	return elements{}
}

func shiftOf[T unsigned]() int { return bits.TrailingZeros(uint(unsafe.Sizeof(T(0)))) }

// wholeRow gives the elements that a full warp touches if they are consecutive, and otherwise nil.
func wholeRow[T, A unsigned](e elements, address *[warpSize]A, m mask) *[warpSize]T {
	offset := uint64(address[0] + A(e.bias))
	first := bits.RotateLeft64(offset, -shiftOf[T]())
	if m != allLanes || e.stride != 0 || first >= e.count || e.count-first < warpSize || !inOrder(address, 1<<shiftOf[T]()) {
		return nil
	}
	return (*[warpSize]T)(unsafe.Add(e.data, offset))
}

// inOrder reports whether each lane's value is the one before plus step.
func inOrder[T unsigned](values *[warpSize]T, step T) bool {
	next, differing := values[0], T(0)
	if values[warpSize-1]-next != (warpSize-1)*step {
		return false
	}
	for i := 0; i < warpSize-3; i += 4 {
		differing |= (values[i] - next) | (values[i+1] - step - next) | (values[i+2] - 2*step - next) | (values[i+3] - 3*step - next)
		next += 4 * step
	}
	return differing == 0
}

func loadOne[A, T unsigned](w *warp, in *instr, m mask) {
	d, address := row[T](w, in.dst[0]), row[A](w, in.src[0])
	rest := m
	if e := w.elementsAround(in, uint64(address[m.first()]), shiftOf[T]()); e.count > 0 {
		if whole := wholeRow[T](e, address, m); whole != nil {
			*d = *whole
			return
		}
		rest = 0
		each(m, func(i int) {
			if offset := uint64(address[i] + A(e.bias)); bits.RotateLeft64(offset, -shiftOf[T]()) < e.count {
				d[i] = *(*T)(unsafe.Add(e.data, offset+uint64(i)*e.stride))
			} else {
				rest |= 1 << i
			}
		})
	}
	if rest != 0 {
		w.access(in, rest, loadElements[T])
	}
}

func storeOne[A, T unsigned](w *warp, in *instr, m mask) {
	v, address := row[T](w, in.src[1]), row[A](w, in.src[0])
	rest := m
	if e := w.elementsAround(in, uint64(address[m.first()]), shiftOf[T]()); e.count > 0 {
		w.progressed = w.progressed || e.stride == 0
		if whole := wholeRow[T](e, address, m); whole != nil {
			*whole = *v
			return
		}
		rest = 0
		each(m, func(i int) {
			if offset := uint64(address[i] + A(e.bias)); bits.RotateLeft64(offset, -shiftOf[T]()) < e.count {
				*(*T)(unsafe.Add(e.data, offset+uint64(i)*e.stride)) = v[i]
			} else {
				rest |= 1 << i
			}
		})
	}
	if rest != 0 {
		w.access(in, rest, storeElements[T])
	}
}

// movingElements picks the loop for a load or a store of elements of type T.
func movingElements[T unsigned](in *instr) runFunc {
	a := &in.access
	short := !a.strong && int(a.size) == 1<<shiftOf[T]() && a.space != syntax.Param
	if a.space != syntax.Shared {
		in.window = 1 + uint8(in.site%(wordWindows-1))
	}
	switch address := in.src[0].width(); {
	case short && a.size == 4 && a.kind == loads:
		return loadWordLoops[address]
	case short && a.size == 4:
		return storeWordLoops[address]
	case a.kind == loads && short:
		return byWidth{width32: loadOne[uint32, T], width64: loadOne[uint64, T]}[address]
	case a.kind == loads:
		return accessing(loadElements[T])
	case short:
		return byWidth{width32: storeOne[uint32, T], width64: storeOne[uint64, T]}[address]
	}
	return accessing(storeElements[T])
}
