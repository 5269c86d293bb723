package ptx

import (
	"math"
	"sync"

	"github.com/pihost/pihost/internal/ptx/fp"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

// lowerHalfArithmetic lowers plain add, sub, mul and fma on halves and their pairs, each as an fma.
func lowerHalfArithmetic(l *lowering, t syntax.Type) {
	const one, minusOne, minusZero = 0x3c00, 0xbc00, 0x8000
	loop, both := fusedHalf, func(half uint64) operand { return l.literal(widthOf(t), half<<16|half) }
	if t.Packed {
		loop = fusedHalfPair
	}
	if opcode := l.opcode(); opcode == "fma" || opcode == "mad" {
		l.direct(loop, t, t, t, t)
		return
	}
	switch dst, srcs := l.signature(t, t, t); l.opcode() {
	case "add":
		l.emitTo(dst, loop, srcs[1], both(one), srcs[0])
	case "sub":
		l.emitTo(dst, loop, srcs[1], both(minusOne), srcs[0])
	default:
		l.emitTo(dst, loop, srcs[0], srcs[1], both(minusZero))
	}
}

// halfTable holds the value of every half.
type halfTable [1 << 16]float32

var halves = sync.OnceValue(func() *halfTable {
	table := new(halfTable)
	for bits := range table {
		table[bits] = float32(fp.Half.Value(uint64(bits)))
	}
	return table
})

// fused is a*b+c. A double holds that exactly, unless the product is too small to matter.
func (values *halfTable) fused(a, b, c uint16) uint16 {
	const dropped, rebias, leastNormal, infinity = 42, (1023 - 15) << 52, 0x0400, 0x7c00
	sum := float64(values[a])*float64(values[b]) + float64(values[c])
	bits := math.Float64bits(sum)
	if rounded := (bits&math.MaxInt64 - rebias + 1<<(dropped-1) - 1 + bits>>dropped&1) >> dropped; rounded > leastNormal && rounded < infinity {
		return uint16(bits>>63<<15 | rounded)
	}
	return uint16(fp.Half.Round(sum, fp.NearestEven))
}

func fusedHalf(w *warp, in *instr, m mask) {
	d, a, b := rows2[uint16, uint16](w, in)
	c, values := row[uint16](w, in.src[2]), halves()
	each(m, func(i int) { d[i] = values.fused(a[i], b[i], c[i]) })
}

func fusedHalfPair(w *warp, in *instr, m mask) {
	d, a, b := rows2[[2]uint16, [2]uint16](w, in)
	c, values := row[[2]uint16](w, in.src[2]), halves()
	each(m, func(i int) {
		d[i] = [2]uint16{values.fused(a[i][0], b[i][0], c[i][0]), values.fused(a[i][1], b[i][1], c[i][1])}
	})
}
