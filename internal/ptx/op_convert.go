package ptx

import (
	"math"

	"github.com/pihost/pihost/internal/ptx/fp"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

func lowerMove(l *lowering) {
	count, t := l.vectorType("pred", "u16", "u32", "u64", "s16", "s32", "s64", "b16", "b32", "b64", "f32", "f64")
	given := l.operands(2)
	switch packed, unpacked := l.vectorItems(given[1]), l.vectorItems(given[0]); {
	case count > 1:
		var values []operand
		for _, item := range l.items(given[1], count) {
			values = append(values, l.move(l.temporary(widthOf(t)), l.source(item, t)))
		}
		for i, item := range l.items(given[0], count) {
			l.move(l.destination(item, widthOf(t)), values[i])
		}
	case packed != nil:
		part := l.partOf(t, len(packed))
		var srcs []operand
		for _, item := range packed {
			srcs = append(srcs, l.source(item, part))
		}
		size, used := part.Bits, uint64(math.MaxUint64)>>(64-t.Bits)
		run := computing(func(a, b, c, d uint64) uint64 { return (a | b<<size | c<<(2*size) | d<<(3*size)) & used })
		if size == 32 && len(srcs) == 2 {
			run = packWords
		}
		l.emit(run, []operand{l.destination(given[0], widthOf(t))}, srcs...).taint = movesAll
	case unpacked != nil:
		part, whole := l.partOf(t, len(unpacked)), l.source(given[1], t)
		for i, item := range unpacked {
			rest := whole
			if i > 0 {
				rest = l.temporary(whole.width())
				l.emit(shiftRightLoops.unsigned[rest.width()], []operand{rest}, whole, l.literal(width32, uint64(i)*uint64(part.Bits))).taint = movesFirst
			}
			l.move(l.destination(item, widthOf(part)), rest)
		}
	default:
		l.move(l.destination(given[0], widthOf(t)), l.source(given[1], t))
	}
}

// partOf is the type of each of n registers that together make a t.
func (l *lowering) partOf(t syntax.Type, n int) syntax.Type {
	if n != 1 && n != 2 && n != 4 || int(t.Bits) < 8*n {
		l.refuse(Malformed, "%d registers cannot make up this type", n)
	}
	return syntax.Type{Class: syntax.Bits, Bits: t.Bits / uint8(n)}
}

func lowerConvert(l *lowering) {
	if l.has("pack") {
		lowerPackIntegers(l)
		return
	}
	if l.lowerNarrowFloats() {
		return
	}
	types := []string{"u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16", "bf16", "f32", "f64"}
	to, from := l.typeIn(types...), l.typeIn(types...)
	var run runFunc
	var op operation
	switch {
	case to.IsFloat():
		run, op = l.conversionToFloat(to, from)
	case from.IsFloat():
		run, op = l.floatToInteger(to, from)
	case l.has("sat"):
		op = func(a, _, _, _ uint64) uint64 { return clampInteger(a, to, from) }
	}
	given := l.operands(2)
	src := l.narrowedSource(given[1], from)
	exact, register := l.widenedDestination(given[0], widthOf(to))
	switch {
	case run != nil:
		l.emitTo(exact, run, src)
	case op != nil:
		l.compute(exact, op, src)
	default:
		l.resize(exact, src, from.Class == syntax.Signed)
	}
	l.widen(exact, register, to)
}

// integerRange is the least and the greatest value of an integer type.
func integerRange(t syntax.Type) (least int64, greatest uint64) {
	if t.Class == syntax.Signed {
		return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
	}
	return 0, 1<<t.Bits - 1
}

func clampInteger(a uint64, to, from syntax.Type) uint64 {
	least, greatest := integerRange(to)
	if value := valueOf(a, from); from.Class == syntax.Signed && value < 0 {
		return uint64(max(value, least))
	}
	return min(a, greatest)
}

// floatToInteger gives a loop for the conversions that C has, and an operation for the rest.
func (l *lowering) floatToInteger(to, from syntax.Type) (runFunc, operation) {
	rounding := roundingNamed(l.mustHave("rni", "rzi", "rmi", "rpi"))
	f := floatMode{Format: formatOf(from), flushes: l.has("ftz") && from.Bits == 32}
	l.has("sat") // the result saturates anyway
	if from == f32Type && to.Bits == 32 && rounding == fp.TowardZero {
		return truncateLoops.of(to), nil
	}
	least, greatest := integerRange(to)
	var forNaN uint64
	if from.Bits == 64 || to.Bits == 64 {
		forNaN = 1 << (to.Bits - 1)
	}
	return nil, func(a, _, _, _ uint64) uint64 {
		switch value := fp.Integral(f.input(a), rounding); {
		case value != value:
			return forNaN
		case value >= float64(greatest):
			return greatest
		case value < 0:
			return uint64(int64(max(value, float64(least))))
		default:
			return uint64(value)
		}
	}
}

// conversionToFloat gives a loop for the common conversions, and an operation for the rest.
func (l *lowering) conversionToFloat(to, from syntax.Type) (runFunc, operation) {
	mode, flushes := l.oneOf("rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"), l.has("ftz")
	in := floatMode{Format: formatOf(from), flushes: flushes && from.Bits == 32 && formatOf(to) != fp.Half}
	out := floatMode{Format: formatOf(to), flushes: flushes && to.Bits == 32, saturates: l.has("sat"), relu: l.has("relu")}
	rounding, integral, finite := out.rounding(mode), len(mode) == 3, to.Bits == 16 && l.has("satfinite")
	plain := rounding == fp.NearestEven && !integral && !out.saturates && !out.relu
	switch {
	case !from.IsFloat() && plain && from.Bits == 32 && to.Bits > 16:
		if to.Bits == 32 {
			return toSingleLoops.of(from), nil
		}
		return toDoubleLoops.of(from), nil
	case !from.IsFloat():
		return nil, func(a, _, _, _ uint64) uint64 {
			negative := from.Class == syntax.Signed && valueOf(a, from) < 0
			if negative {
				a = uint64(-valueOf(a, from))
			}
			return out.output(out.FromInteger(a, negative, rounding))
		}
	case plain && !flushes && from.Bits == 32 && to.Bits == 64:
		return convert[float64, float32], nil
	case plain && !flushes && from.Bits == 64 && to.Bits == 32:
		return convert[float32, float64], nil
	case integral && to == from && to.Bits > 16 && !out.saturates && !out.relu:
		direction := roundingNamed(mode)
		return mapping(func(a float64) float64 {
			if in.flushes && math.Abs(a) < 0x1p-126 {
				return math.Copysign(0, a)
			}
			return fp.Integral(a, direction)
		}).of(to), nil
	}
	return nil, func(a, _, _, _ uint64) uint64 {
		value := in.input(a)
		if integral {
			value = fp.Integral(value, roundingNamed(mode))
		}
		result := out.output(out.Round(value, rounding))
		if finite {
			return out.Finite(result)
		}
		return result
	}
}

// lowerNarrowFloats lowers the conversions that involve tf32 or a pair of floats, if this is one.
func (l *lowering) lowerNarrowFloats() bool {
	names := []string{"tf32", "f16x2", "bf16x2", "e4m3x2", "e5m2x2"}
	formats := func(name string) fp.Format {
		return map[string]fp.Format{"tf32": fp.TF32, "f16x2": fp.Half, "bf16x2": fp.BFloat, "e4m3x2": fp.E4M3, "e5m2x2": fp.E5M2, "f32": fp.Single}[name]
	}
	toName := l.oneOf(names...)
	if toName == "" {
		return false
	}
	l.needs(80)
	fromName := l.mustHave("f32", "f16x2", "e4m3x2", "e5m2x2")
	to, from := floatMode{Format: formats(toName), relu: l.has("relu")}, formats(fromName)
	rounding, finite := roundingNamed(l.mustHave("rn", "rz", "rna")), l.has("satfinite")
	element := func(a uint64) uint64 {
		value := from.Value(a)
		if math.IsNaN(value) && rounding == fp.NearestAway { // the hardware only cuts its bits
			return a>>(from.Fraction-to.Fraction) - truth(finite)
		}
		result := to.Round(value, rounding)
		if finite && !math.IsNaN(value) {
			result = to.Finite(result)
		}
		return to.output(result)
	}
	toSize, fromSize := 1+to.Exponent+to.Fraction, 1+from.Exponent+from.Fraction
	result := syntax.Type{Class: syntax.Bits, Bits: 2 * toSize}
	switch {
	case toName == "tf32":
		l.apply(func(a, _, _, _ uint64) uint64 { return element(a) << (32 - toSize) }, b32Type, f32Type)
	case fromName == "f32":
		l.apply(func(high, low, _, _ uint64) uint64 { return element(high)<<toSize | element(low) }, result, f32Type, f32Type)
	default:
		l.apply(func(a, _, _, _ uint64) uint64 { return element(a>>fromSize)<<toSize | element(a&(1<<fromSize-1)) },
			result, syntax.Type{Class: syntax.Bits, Bits: 2 * fromSize})
	}
	return true
}

func lowerPackIntegers(l *lowering) {
	l.mustHave("sat")
	name := l.mustHave("u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2")
	size, sources := name[1]-'0', []syntax.Type{b32Type, b32Type, b32Type}
	if l.mustHave("s32"); len(name) == 3 {
		size, sources = 16, sources[:2]
	} else {
		l.mustHave("b32")
	}
	part := func(a uint64) uint64 { return saturate(extend(a, 32, true), size, name[0] == 's') & (1<<size - 1) }
	l.apply(func(high, low, rest, _ uint64) uint64 { return rest<<(2*size) | part(high)<<size | part(low) }, b32Type, sources...)
}
