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

// elementsAround prepares the short way for a plain access of one element of 1<<shift bytes, in an
// unchecked launch. A lane's address register plus bias, rotated right by shift, is an index into
// data; it is below count only if the access is aligned and in bounds.
func (w *warp) elementsAround(in *instr, address uint64, shift int) (data unsafe.Pointer, bias, count uint64) {
	a := &in.access
	if w.checks {
		return nil, 0, 0
	}
	if a.space == syntax.Shared || a.space == syntax.Generic && spaceOf(address) == syntax.Shared {
		bias = a.offset + windowOf(a.space) - sharedWindow
		return bytesAt(w.block.shared), bias, uint64(len(w.block.shared)) >> shift
	}
	r := w.regionAt(address + a.offset)
	if r == nil || r.Base&(1<<shift-1) != 0 {
		return nil, 0, 0
	}
	w.sawGlobal, w.sawOutside = true, w.sawOutside || !r.Private
	if window := &w.windows[in.window]; shift == 2 && window.start != r.Base {
		*window = wordWindow{r.Base, uint64(len(r.Bytes)) / 4, bytesAt(r.Bytes)}
	}
	return bytesAt(r.Bytes), a.offset - r.Base, uint64(len(r.Bytes)) >> shift
}

func shiftOf[T unsigned]() int { return bits.TrailingZeros(uint(unsafe.Sizeof(T(0)))) }

func loadOne[A, T unsigned](w *warp, in *instr, m mask) {
	d, address := row[T](w, in.dst[0]), row[A](w, in.src[0])
	data, bias, count := w.elementsAround(in, uint64(address[m.first()]), shiftOf[T]())
	rest := m
	if count > 0 {
		rest = 0
		each(m, func(i int) {
			if offset := uint64(address[i] + A(bias)); bits.RotateLeft64(offset, -shiftOf[T]()) < count {
				d[i] = *(*T)(unsafe.Add(data, offset))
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
	data, bias, count := w.elementsAround(in, uint64(address[m.first()]), shiftOf[T]())
	rest := m
	if count > 0 {
		rest, w.progressed = 0, true
		each(m, func(i int) {
			if offset := uint64(address[i] + A(bias)); bits.RotateLeft64(offset, -shiftOf[T]()) < count {
				*(*T)(unsafe.Add(data, offset)) = v[i]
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
	short := !a.strong && int(a.size) == 1<<shiftOf[T]() && a.space != syntax.Local && a.space != syntax.Param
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
