package ptx

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/fp"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

// updating makes the mover of an atomic instr. op gets the old value, src[1], src[2], and whether
// the memory is global; dst[0], if there is one, gets the old value.
func updating(op operation) mover {
	return func(w *warp, in *instr, s *span, m mask) {
		v, global := &w.scratch, truth(s.space == syntax.Global)
		for i := uint8(1); i < in.srcs; i++ {
			w.read(in.src[i], m, &v[i])
		}
		for rest := m; rest != 0; rest &= rest - 1 {
			i := rest.first()
			for p := unsafe.Add(s.data, w.offsets[i]); ; {
				old := loadSized(p, in.access.size)
				updated := op(old, v[1][i], v[2][i], global) & (1<<(8*in.access.size) - 1)
				if v[0][i] = old; updated == old {
					break
				}
				if swapSized(p, in.access.size, old, updated, global != 0) {
					w.progressed = true
					break
				}
			}
		}
		if in.dsts > 0 {
			w.write(in.dst[0], m, &v[0])
		}
	}
}

func loadSized(p unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 4:
		return uint64(atomic.LoadUint32((*uint32)(p)))
	case 8:
		return atomic.LoadUint64((*uint64)(p))
	}
	word, shift := wordAround(p)
	return uint64(uint16(atomic.LoadUint32(word) >> shift))
}

// wordAround finds the aligned word that holds 16 bits, which Go cannot swap alone.
func wordAround(p unsafe.Pointer) (word *uint32, shift uintptr) {
	return (*uint32)(unsafe.Add(p, -int(uintptr(p)&2))), uintptr(p) & 2 * 8
}

// swapSized replaces old. Only contended memory needs the processor's own compare-and-swap.
func swapSized(p unsafe.Pointer, size uint8, old, updated uint64, contended bool) bool {
	switch {
	case size == 4 && !contended:
		*(*uint32)(p) = uint32(updated)
		return true
	case size == 4:
		return atomic.CompareAndSwapUint32((*uint32)(p), uint32(old), uint32(updated))
	case size == 8:
		return atomic.CompareAndSwapUint64((*uint64)(p), old, updated)
	}
	word, shift := wordAround(p)
	others := atomic.LoadUint32(word) &^ (0xffff << shift)
	return atomic.CompareAndSwapUint32(word, others|uint32(old)<<shift, others|uint32(updated)<<shift)
}

// combining is an operation that atom, red and redux share.
func combining(name string, t syntax.Type) operation {
	switch name {
	case "add":
		return func(a, b, _, _ uint64) uint64 { return a + b }
	case "and":
		return func(a, b, _, _ uint64) uint64 { return a & b }
	case "or":
		return func(a, b, _, _ uint64) uint64 { return a | b }
	case "xor":
		return func(a, b, _, _ uint64) uint64 { return a ^ b }
	}
	return extreme(t, name == "min")
}

func (l *lowering) atomicOperation(name string, t syntax.Type) operation {
	switch f := formatOf(t); {
	case t.IsFloat() && name == "add":
		return perElement(t, func(a, b, _, global uint64) uint64 {
			if global != 0 && f == fp.Single {
				return f.Flush(f.Add(f.Value(f.Flush(a)), f.Value(f.Flush(b)), fp.NearestEven))
			}
			return f.Add(f.Value(a), f.Value(b), fp.NearestEven)
		})
	case t.IsFloat() && t.Bits == 16 && (name == "min" || name == "max"):
		return perElement(t, func(a, b, _, _ uint64) uint64 {
			return f.Round(floatExtreme(f.Value(a), f.Value(b), name == "min", false), fp.NearestEven)
		})
	case t.IsFloat():
		l.refuse(Malformed, ".%s does not take this type", name)
	case name == "exch":
		return func(_, b, _, _ uint64) uint64 { return b }
	case name == "cas":
		return func(a, b, c, _ uint64) uint64 { return a ^ (a^c)*truth(a == b) }
	case name == "inc":
		return func(a, b, _, _ uint64) uint64 { return (a + 1) * truth(a < b) }
	case name == "dec":
		return func(a, b, _, _ uint64) uint64 { return min(a-1, b) }
	}
	return combining(name, t)
}

func lowerAtomic(l *lowering) {
	a := access{kind: updates, space: l.space()}
	l.ordering(&a)
	name := l.mustHave("add", "and", "or", "xor", "min", "max", "exch", "cas", "inc", "dec")
	wide := (name == "cas" || name == "exch") && l.opcode() == "atom" && slices.Contains(l.modifiers, "b128")
	count, t := l.vectorType("b16", "b32", "b64", "u32", "u64", "s32", "s64", "f16", "f16x2", "bf16", "bf16x2", "f32", "f64")
	l.has("noftz")
	results, values := int(truth(l.opcode() == "atom")), 1+int(truth(name == "cas"))
	given := l.operands(results + 1 + values + l.cacheHints())
	a.size, a.replaces, a.compares = uint8(t.Size()), name == "exch", name == "cas"
	if wide {
		l.emitWideAtomic(a, given[0], given[1], given[2:][:values])
		return
	}
	base, run := l.address(given[results], &a), accessing(updating(l.atomicOperation(name, t)))

	olds := make([]operand, count*results)
	for i := range count {
		srcs := []operand{base}
		for _, value := range given[results+1:][:values] {
			srcs = append(srcs, l.source(l.items(value, count)[i], t))
		}
		if results > 0 {
			olds[i] = l.temporary(widthOf(t))
		}
		l.emit(run, olds[i*results:][:results], srcs...).access = a
		a.offset += uint64(a.size)
	}
	for i, old := range olds {
		l.move(l.destination(l.items(given[0], count)[i], widthOf(t)), old)
	}
}

// emitWideAtomic lowers a 128-bit exch, which has one value, or cas, which has two.
func (l *lowering) emitWideAtomic(a access, result, at syntax.Operand, values []syntax.Operand) {
	l.needs(90)
	a.size, a.indivisible = 16, true
	srcs := []operand{l.address(at, &a)}
	for _, value := range values {
		for _, half := range l.items(value, 2) {
			srcs = append(srcs, l.source(half, b64Type))
		}
	}
	halves := l.items(result, 2)
	l.emit(accessing(func(w *warp, in *instr, s *span, m mask) {
		for ; m != 0; m &= m - 1 {
			i := m.first()
			value := func(n uint8) [2]uint64 { return [2]uint64{w.lane(in.src[n], i), w.lane(in.src[n+1], i)} }
			p := (*[2]uint64)(unsafe.Add(s.data, w.offsets[i]))
			old := *p
			if in.access.replaces || old == value(1) {
				*p = value(in.srcs - 2)
				w.progressed = w.progressed || *p != old
			}
			row[uint64](w, in.dst[0])[i], row[uint64](w, in.dst[1])[i] = old[0], old[1]
		}
	}), []operand{l.destination(halves[0], width64), l.destination(halves[1], width64)}, srcs...).access = a
}
