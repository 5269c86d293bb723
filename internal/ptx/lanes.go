package ptx

import (
	"math"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/fp"
)

// This file has the loops of the instructions that kernels spend their time in.

type (
	unsigned interface {
		uint8 | uint16 | uint32 | uint64
	}
	integer interface {
		unsigned | int8 | int16 | int32 | int64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

func rows2[D, S any](w *warp, in *instr) (d *[warpSize]D, a, b *[warpSize]S) {
	return row[D](w, in.dst[0]), row[S](w, in.src[0]), row[S](w, in.src[1])
}

func add[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = a[i] + b[i] })
}

func subtract[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = a[i] - b[i] })
}

// multiply gives the low half of a product, or all of it if D is twice as wide as S.
func multiply[D, S integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[D, S](w, in)
	each(m, func(i int) { d[i] = D(a[i]) * D(b[i]) })
}

func multiplyAdd[D, S integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[D, S](w, in)
	c := row[D](w, in.src[2])
	each(m, func(i int) { d[i] = D(a[i])*D(b[i]) + c[i] })
}

// multiplyHigh gives the high half of a product of 32-bit values, which W holds whole.
func multiplyHigh[W, S integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[S, S](w, in)
	each(m, func(i int) { d[i] = S(uint64(W(a[i])*W(b[i])) >> 32) })
}

// divide gives all ones for a divisor of zero, as the hardware does. So does remainder.
func divide[T integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) {
		if b[i] == 0 {
			d[i] = ^T(0)
		} else {
			d[i] = a[i] / b[i]
		}
	})
}

func remainder[T integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) {
		if b[i] == 0 {
			d[i] = ^T(0)
		} else {
			d[i] = a[i] % b[i]
		}
	})
}

func minimum[T integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = min(a[i], b[i]) })
}

func maximum[T integer](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = max(a[i], b[i]) })
}

func and[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = a[i] & b[i] })
}

func or[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = a[i] | b[i] })
}

func xor[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = a[i] ^ b[i] })
}

func shiftLeft[T unsigned](w *warp, in *instr, m mask) {
	d, a, by := row[T](w, in.dst[0]), row[T](w, in.src[0]), row[uint32](w, in.src[1])
	each(m, func(i int) { d[i] = a[i] << by[i] })
}

func shiftRight[T integer](w *warp, in *instr, m mask) {
	d, a, by := row[T](w, in.dst[0]), row[T](w, in.src[0]), row[uint32](w, in.src[1])
	each(m, func(i int) { d[i] = a[i] >> by[i] })
}

func choose[T unsigned](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	p := *w.predicate(in.src[2])
	each(m, func(i int) { d[i] = b[i] ^ (a[i]^b[i])&-T(p>>(i&31)&1) })
}

// convert is Go's conversion, which is PTX's between integers and, to the nearest, into floats.
func convert[D, S number](w *warp, in *instr, m mask) {
	d, a := row[D](w, in.dst[0]), row[S](w, in.src[0])
	each(m, func(i int) { d[i] = D(a[i]) })
}

func packWords(w *warp, in *instr, m mask) {
	d, low, high := rows2[uint64, uint32](w, in)
	each(m, func(i int) { d[i] = uint64(high[i])<<32 | uint64(low[i]) })
}

// truncate converts to a 32-bit integer, toward zero and with saturation.
func truncate[D int32 | uint32](w *warp, in *instr, m mask) {
	d, a := row[D](w, in.dst[0]), row[float32](w, in.src[0])
	least, greatest := int64(0), int64(math.MaxUint32)
	if ^D(0) < 0 {
		least, greatest = math.MinInt32, math.MaxInt32
	}
	each(m, func(i int) {
		switch x := a[i]; {
		case x >= 1<<32:
			d[i] = D(greatest)
		case x > -1<<32:
			d[i] = D(min(max(int64(x), least), greatest))
		case x < 0:
			d[i] = D(least)
		default:
			d[i] = 0
		}
	})
}

func predicateCopy(w *warp, in *instr, m mask) { w.setPredicate(in.dst[0], m, *w.predicate(in.src[0])) }
func predicateNot(w *warp, in *instr, m mask)  { w.setPredicate(in.dst[0], m, ^*w.predicate(in.src[0])) }

func predicateAnd(w *warp, in *instr, m mask) {
	w.setPredicate(in.dst[0], m, *w.predicate(in.src[0])&*w.predicate(in.src[1]))
}

func predicateOr(w *warp, in *instr, m mask) {
	w.setPredicate(in.dst[0], m, *w.predicate(in.src[0])|*w.predicate(in.src[1]))
}

func predicateXor(w *warp, in *instr, m mask) {
	w.setPredicate(in.dst[0], m, *w.predicate(in.src[0])^*w.predicate(in.src[1]))
}

// where is the lanes, active or not, for which f is 1.
func where(f func(lane int) uint64) (m mask) {
	for lane := warpSize - 1; lane >= 0; lane-- {
		m = m*2 + mask(f(lane))
	}
	return m
}

// A comparison is xored with the predicate src[2].
func (w *warp) setComparison(in *instr, m, holds mask) {
	w.setPredicate(in.dst[0], m, holds^*w.predicate(in.src[2]))
}

func isLess[T number](w *warp, in *instr, m mask) {
	a, b := row[T](w, in.src[0]), row[T](w, in.src[1])
	w.setComparison(in, m, where(func(i int) uint64 { return truth(a[i] < b[i]) }))
}

func isAtMost[T float](w *warp, in *instr, m mask) {
	a, b := row[T](w, in.src[0]), row[T](w, in.src[1])
	w.setComparison(in, m, where(func(i int) uint64 { return truth(a[i] <= b[i]) }))
}

func isEqual[T number](w *warp, in *instr, m mask) {
	a, b := row[T](w, in.src[0]), row[T](w, in.src[1])
	w.setComparison(in, m, where(func(i int) uint64 { return truth(a[i] == b[i]) }))
}

// canonical turns any single-precision NaN into the GPU's.
func canonical[T float](x T) T {
	if unsafe.Sizeof(x) == 4 && x != x {
		return T(math.Float32frombits(0x7fffffff))
	}
	return x
}

func floatAdd[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(a[i] + b[i]) })
}

func floatSubtract[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(a[i] - b[i]) })
}

func floatMultiply[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(a[i] * b[i]) })
}

func floatDivide[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(a[i] / b[i]) })
}

func floatMinimum[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(floatExtreme(a[i], b[i], true, false)) })
}

func floatMaximum[T float](w *warp, in *instr, m mask) {
	d, a, b := rows2[T, T](w, in)
	each(m, func(i int) { d[i] = canonical(floatExtreme(a[i], b[i], false, false)) })
}

// mapping gives the loops that apply a function, and round its result to the nearest.
func mapping(f func(float64) float64) *loopSet {
	return &loopSet{float: byWidth{width32: mappingOf[float32](f), width64: mappingOf[float64](f)}}
}

// mappingOf is not inlined, for the same reason as computing.
//
//go:noinline
func mappingOf[T float](f func(float64) float64) runFunc {
	return func(w *warp, in *instr, m mask) {
		d, a := row[T](w, in.dst[0]), row[T](w, in.src[0])
		each(m, func(i int) { d[i] = canonical(T(f(float64(a[i])))) })
	}
}

// flushSingle turns subnormal numbers into zeros.
func flushSingle(w *warp, in *instr, m mask) {
	d, a := row[uint32](w, in.dst[0]), row[uint32](w, in.src[0])
	each(m, func(i int) { d[i] = a[i] &^ (uint32(truth(a[i]&0x7f800000 == 0)) * 0x007fffff) })
}

// anyTiny reports whether some lanes of a row have a single that is subnormal, or may have been
// rounded up from that.
func anyTiny(singles *[warpSize]uint32, m mask) bool {
	const leastNormal, both = 1 << 23, 1<<32 + 1
	var found uint64
	if m != allLanes {
		each(m, func(i int) { found |= truth(singles[i]&math.MaxInt32-1 < leastNormal) })
		return found != 0
	}
	for _, pair := range (*[warpSize / 2]uint64)(unsafe.Pointer(singles)) {
		// Each sum carries into a sign bit: the first unless the number is zero, the second if it is larger.
		magnitudes := pair & (math.MaxInt32 * both)
		found |= (magnitudes + math.MaxInt32*both) &^ (magnitudes + (math.MaxInt32-leastNormal)*both)
	}
	return found&(1<<31*both) != 0
}

func fusedDouble(w *warp, in *instr, m mask) {
	d, a, b := rows2[float64, float64](w, in)
	c := row[float64](w, in.src[2])
	each(m, func(i int) { d[i] = math.FMA(a[i], b[i], c[i]) })
}

// fusedSingle rounds twice, to double and to single. That is right unless the double lies halfway
// between two singles, or the result is subnormal; those lanes, and NaNs, are done with care.
func fusedSingle(w *warp, in *instr, m mask) {
	d, a, b := rows2[float32, float32](w, in)
	c := row[float32](w, in.src[2])
	var delicate mask
	each(m, func(i int) {
		sum := float64(a[i])*float64(b[i]) + float64(c[i])
		const leastNormal, infinity = (1023 - 126) << 53, 2047 << 53 // without the sign
		if bits := math.Float64bits(sum); bits<<35 != 1<<63 && bits<<1-leastNormal < infinity-leastNormal || bits<<1 == 0 {
			d[i] = float32(sum)
		} else {
			delicate |= 1 << i
		}
	})
	each(delicate, func(i int) {
		d[i] = math.Float32frombits(uint32(fp.Single.FMA(float64(a[i]), float64(b[i]), float64(c[i]), fp.NearestEven)))
	})
}
