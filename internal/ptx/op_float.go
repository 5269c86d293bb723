package ptx

import (
	"math"

	"github.com/pihost/pihost/internal/ptx/fp"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

func formatOf(t syntax.Type) fp.Format {
	switch {
	case t.Class == syntax.BFloat:
		return fp.BFloat
	case t.Bits == 16:
		return fp.Half
	case t.Bits == 32:
		return fp.Single
	}
	return fp.Double
}

// floatMode is a floating-point type, with the modifiers that act on inputs and results.
type floatMode struct {
	fp.Format
	t                        syntax.Type
	flushes, saturates, relu bool
}

func (l *lowering) floatMode(types ...string) floatMode {
	t := l.typeIn(types...)
	if t.Class == syntax.BFloat {
		l.needs(80)
	}
	return floatMode{Format: formatOf(t), t: t, flushes: l.has("ftz")}
}

// isNative reports whether the processor's own arithmetic does the work.
func (f *floatMode) isNative() bool { return f.t.Bits > 16 && !f.flushes && !f.saturates }

func (f *floatMode) input(bits uint64) float64 {
	if f.flushes {
		bits = f.Flush(bits)
	}
	return f.Value(bits)
}

func (f *floatMode) output(bits uint64) uint64 {
	if f.flushes {
		bits = f.Flush(bits)
	}
	if !f.saturates && !f.relu {
		return bits
	}
	switch value := f.Value(bits); {
	case value <= 0, f.saturates && value != value:
		return 0
	case f.saturates && value > 1:
		return f.Round(1, fp.NearestEven)
	}
	return bits
}

// applyFloat lowers an instruction whose result and n sources have one floating-point type. If
// there are loops, they must do what op does to singles and doubles.
func (l *lowering) applyFloat(f *floatMode, n int, loops *loopSet, op func(a, b, c float64) uint64) {
	element := func(a, _, _, _ uint64) uint64 { return f.output(op(f.input(a), 0, 0)) }
	if n > 1 {
		element = func(a, b, c, _ uint64) uint64 { return f.output(op(f.input(a), f.input(b), f.input(c))) }
	}
	dst, srcs := l.signature(f.t, []syntax.Type{f.t, f.t, f.t}[:n]...)
	switch {
	case loops != nil && f.isNative():
		l.emitTo(dst, loops.of(f.t), srcs...)
	case loops != nil && f.t == f32Type && !f.saturates:
		l.emitFlushing(dst, loops.of(f.t), element, srcs...)
	default:
		l.compute(dst, perElement(f.t, element), srcs...)
	}
}

// emitFlushing adds a .ftz instruction on singles, as fast math has throughout. Flushing seldom
// changes anything, so a loop that ignores it runs first, and op only if it met a tiny number.
func (l *lowering) emitFlushing(dst operand, unflushed runFunc, op operation, srcs ...operand) {
	exact := computing(op)
	l.emitTo(dst, func(w *warp, in *instr, m mask) {
		for _, o := range in.src[:in.srcs] {
			if anyTiny(row[uint32](w, o), m) {
				exact(w, in, m)
				return
			}
		}
		copyRow(row[uint32](w, in.dst[0]), row[uint32](w, in.src[in.srcs-1]), m)
	}, append(srcs, l.emitTo(l.temporary(width32), unflushed, srcs...))...)
}

func (l *lowering) flushed(single operand) operand {
	return l.emitTo(l.temporary(width32), flushSingle, single)
}

// ifNearest gives loops that round to the nearest, or nil if an instruction does not.
func ifNearest(rounding fp.Rounding, loops *loopSet) *loopSet {
	if rounding&^fp.Flushing != fp.NearestEven {
		return nil
	}
	return loops
}

func roundingNamed(name string) fp.Rounding {
	switch name {
	case "rz", "rzi":
		return fp.TowardZero
	case "rm", "rmi":
		return fp.Down
	case "rp", "rpi":
		return fp.Up
	case "rna":
		return fp.NearestAway
	}
	return fp.NearestEven
}

// rounding is the direction that a modifier names, with the mode's flushing.
func (f *floatMode) rounding(name string) fp.Rounding {
	if f.flushes && f.Format != fp.Double {
		return roundingNamed(name) | fp.Flushing
	}
	return roundingNamed(name)
}

func lowerFloatArithmetic(l *lowering) {
	f, directions := l.floatMode(floatTypes...), []string{"rn", "rz", "rm", "rp"}
	if f.t.Bits == 16 {
		directions = directions[:1]
	}
	rounding := f.rounding(l.oneOf(directions...))
	f.saturates, f.relu = l.has("sat"), f.t.Bits == 16 && l.has("relu")
	if f.Format == fp.Half && !f.flushes && !f.saturates && !f.relu {
		lowerHalfArithmetic(l, f.t)
		return
	}
	var op func(a, b, c float64) uint64
	n, loops := 2, &addLoops
	switch l.opcode() {
	case "add":
		op = func(a, b, _ float64) uint64 { return f.Add(a, b, rounding) }
	case "sub":
		loops = &subtractLoops
		op = func(a, b, _ float64) uint64 { return f.Add(a, -b, rounding) }
	case "mul":
		loops = &multiplyLoops
		op = func(a, b, _ float64) uint64 { return f.Mul(a, b, rounding) }
	default:
		n, loops = 3, &multiplyAddLoops
		op = func(a, b, c float64) uint64 { return f.FMA(a, b, c, rounding) }
	}
	l.applyFloat(&f, n, ifNearest(rounding, loops), op)
}

func lowerFloatDivide(l *lowering) {
	f, mode := l.floatMode("f32", "f64"), l.mustHave("rn", "rz", "rm", "rp", "approx", "full")
	rounding, loops := f.rounding(mode), &divideLoops
	if mode == "approx" {
		loops = nil
	}
	l.applyFloat(&f, 2, ifNearest(rounding, loops), func(a, b, _ float64) uint64 {
		if mode == "approx" && math.Abs(b) > 0x1p126 { // it multiplies by a reciprocal, which is then zero
			return f.Mul(a, math.Copysign(0, b), rounding)
		}
		return f.Div(a, b, rounding)
	})
}

func lowerRoot(l *lowering) {
	f, mode := l.floatMode("f32", "f64"), l.mustHave("rn", "rz", "rm", "rp", "approx")
	f.flushes = f.flushes && (f.t.Bits == 32 || mode == "approx") // as on the hardware
	rounding := f.rounding(mode)
	op, nearest := func(a, _, _ float64) uint64 { return f.Sqrt(a, rounding) }, math.Sqrt
	switch l.opcode() {
	case "rcp":
		op = func(a, _, _ float64) uint64 { return f.Div(1, a, rounding) }
		nearest = func(a float64) float64 { return 1 / a }
	case "rsqrt":
		op = func(a, _, _ float64) uint64 { return f.Div(1, math.Sqrt(a), rounding) }
		nearest = func(a float64) float64 { return 1 / math.Sqrt(a) }
	}
	if f.t.Bits < 64 || !f.flushes {
		l.applyFloat(&f, 1, ifNearest(rounding, mapping(nearest)), op)
		return
	}
	// The .approx.ftz.f64 forms see and give only the upper 32 bits.
	const upper = ^uint64(math.MaxUint32)
	l.apply(func(a, _, _, _ uint64) uint64 {
		result := f.output(op(f.input(a&upper), 0, 0))
		if math.IsNaN(f.Value(result)) {
			return f.NaN() & upper
		}
		return (result + 1<<31) & upper
	}, f.t, f.t)
}

// lowerTranscendental gives the nearest result, which is within the error that PTX allows.
func lowerTranscendental(l *lowering) {
	l.mustHave("approx")
	types, exact := []string{"f32"}, math.Log2
	switch l.opcode() {
	case "sin":
		exact = math.Sin
	case "cos":
		exact = math.Cos
	case "ex2":
		types, exact = []string{"f32", "f16", "f16x2", "bf16", "bf16x2"}, math.Exp2
	case "tanh":
		types, exact = []string{"f32", "f16", "f16x2", "bf16", "bf16x2"}, math.Tanh
	}
	f := l.floatMode(types...)
	l.applyFunction(&f, exact)
}

func (l *lowering) applyFunction(f *floatMode, exact func(float64) float64) {
	l.applyFloat(f, 1, mapping(exact), func(a, _, _ float64) uint64 { return f.Round(exact(a), fp.NearestEven) })
}

func lowerFloatSign(l *lowering) {
	f, negates := l.floatMode(floatTypes...), l.opcode() == "neg"
	switch {
	case !f.isNative() && negates:
		l.applyFunction(&f, func(a float64) float64 { return -a })
	case !f.isNative():
		l.applyFunction(&f, math.Abs)
	case negates:
		dst, srcs := l.signature(f.t, f.t)
		l.logic("xor", dst, srcs[0], l.literal(dst.width(), f.Sign()))
	default:
		dst, srcs := l.signature(f.t, f.t)
		l.logic("and", dst, srcs[0], l.literal(dst.width(), f.Sign()-1))
	}
}

// floatExtreme is the lesser or the greater of two numbers. A NaN loses, unless keepsNaN.
func floatExtreme[T float](a, b T, least, keepsNaN bool) T {
	switch {
	case a != a && !keepsNaN:
		return b
	case b != b && !keepsNaN:
		return a
	case least:
		return min(a, b)
	}
	return max(a, b)
}

func lowerFloatMinMax(l *lowering) {
	f, least, keepsNaN := l.floatMode(floatTypes...), l.opcode() == "min", l.has("NaN")
	xorsSigns := l.has("xorsign") && l.mustHave("abs") != ""
	loops := &maximumLoops
	if xorsSigns || keepsNaN {
		loops = nil
	} else if least {
		loops = &minimumLoops
	}
	l.applyFloat(&f, 2, loops, func(a, b, _ float64) uint64 {
		if xorsSigns {
			sign := math.Copysign(1, a) * math.Copysign(1, b)
			return f.Round(sign*floatExtreme(math.Abs(a), math.Abs(b), least, keepsNaN), fp.NearestEven)
		}
		return f.Round(floatExtreme(a, b, least, keepsNaN), fp.NearestEven)
	})
}

func lowerCopySign(l *lowering) {
	t := l.typeIn("f32", "f64")
	sign := formatOf(t).Sign()
	l.apply(func(a, b, _, _ uint64) uint64 { return a&sign | b&^sign }, t, t, t)
}

func lowerClassify(l *lowering) {
	class, t := l.mustHave("finite", "infinite", "number", "notanumber", "normal", "subnormal"), l.typeIn("f32", "f64")
	f := formatOf(t)
	l.apply(func(a, _, _, _ uint64) uint64 {
		value := f.Value(a)
		switch finite := math.Abs(value) <= math.MaxFloat64; class {
		case "finite":
			return truth(finite)
		case "infinite":
			return truth(math.IsInf(value, 0))
		case "number":
			return truth(!math.IsNaN(value))
		case "notanumber":
			return truth(math.IsNaN(value))
		case "normal": // PTX counts zero as normal
			return truth(finite && !f.IsSubnormal(a))
		}
		return truth(f.IsSubnormal(a))
	}, predType, t)
}
