package ptx

import (
	"math"
	"math/bits"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// extend widens the low bits of x, with its sign if signed.
func extend(x uint64, size uint8, signed bool) int64 {
	unused := (64 - size) & 63
	if signed {
		return int64(x<<unused) >> unused
	}
	return int64(x << unused >> unused)
}

func valueOf(x uint64, t syntax.Type) int64 { return extend(x, t.Bits, t.Class == syntax.Signed) }

// saturate clamps x to the range of an integer of fewer than 64 bits.
func saturate(x int64, size uint8, signed bool) uint64 {
	if signed {
		return uint64(min(max(x, -1<<(size-1)), 1<<(size-1)-1))
	}
	return uint64(min(max(x, 0), 1<<size-1))
}

// perElement applies op to both halves of a packed type.
func perElement(t syntax.Type, op operation) operation {
	if !t.Packed {
		return op
	}
	return func(a, b, c, _ uint64) uint64 {
		return op(a&0xffff, b&0xffff, c&0xffff, 0)&0xffff | op(a>>16, b>>16, c>>16, 0)<<16
	}
}

// packedIntegerType takes an integer type, or one of the packed ones that came with sm_90.
func (l *lowering) packedIntegerType() syntax.Type {
	t := l.typeIn("u16", "u32", "u64", "s16", "s32", "s64", "u16x2", "s16x2")
	if t.Packed {
		l.needs(90)
	}
	return t
}

func (l *lowering) saturatesS32(t syntax.Type) bool {
	return t == syntax.Type{Class: syntax.Signed, Bits: 32} && l.has("sat")
}

func lowerAdd(l *lowering) {
	opcode, t := l.opcode(), l.packedIntegerType()
	subtracts, carriesIn, carriesOut := opcode[:3] == "sub", len(opcode) == 4, !t.Packed && l.has("cc")
	sign := 1 - 2*int64(truth(subtracts))
	switch {
	case carriesIn || carriesOut:
		dst, srcs := l.signature(t, t, t)
		l.addWithCarry(dst, srcs[0], srcs[1], subtracts, carriesIn, carriesOut)
	case l.saturatesS32(t):
		l.apply(func(a, b, _, _ uint64) uint64 { return saturate(valueOf(a, t)+sign*valueOf(b, t), 32, true) }, t, t, t)
	case t.Packed:
		l.apply(perElement(t, func(a, b, _, _ uint64) uint64 { return a + uint64(sign)*b }), t, t, t)
	case subtracts:
		l.direct(subtractLoops.of(t), t, t, t)
	default:
		l.direct(addLoops.of(t), t, t, t)
		l.last().isSum = true
	}
}

// addWithCarry lowers the extended-precision forms. The carry flag is a hidden predicate. As on the
// hardware, x-y is x+^y+1, so it sets the flag unless it borrows. PTX's manual has that the other
// way round, which shows only where sums and differences share a chain, as in nvcc's own division.
func (l *lowering) addWithCarry(dst, x, y operand, subtracts, carriesIn, carriesOut bool) {
	if l.carry == 0 {
		l.carry = l.newRegister(widthPredicate, false)
	}
	in := l.literal(widthPredicate, truth(subtracts))
	if carriesIn {
		in = l.move(l.temporary(widthPredicate), l.carry)
	}
	size := dst.width().bytes() * 8
	flip := -truth(subtracts) >> (64 - size)
	if carriesOut {
		l.compute(l.carry, func(a, b, carry, _ uint64) uint64 {
			sum, out := bits.Add64(a, b^flip, carry)
			return out | sum>>size&1
		}, x, y, in)
	}
	l.compute(dst, func(a, b, carry, _ uint64) uint64 { return a + (b ^ flip) + carry }, x, y, in)
}

func highProduct(t syntax.Type) operation {
	if t.Bits < 64 {
		return func(a, b, _, _ uint64) uint64 { return uint64(valueOf(a, t)*valueOf(b, t)) >> t.Bits }
	}
	return func(a, b, _, _ uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		if t.Class == syntax.Signed {
			high -= a>>63*b + b>>63*a
		}
		return high
	}
}

func lowerMultiply(l *lowering) {
	opcode, half, t := l.opcode(), l.mustHave("lo", "hi", "wide"), l.typeIn(integerTypes...)
	result, product, fused := t, multiplyLoops.of(t), multiplyAddLoops.of(t)
	if half == "wide" {
		if result.Bits *= 2; t.Bits == 64 {
			l.refuse(Malformed, ".wide takes 16 or 32 bits")
		}
		product, fused = wideLoops.of(t), wideAddLoops.of(t)
	}
	high := highProduct(t)
	carriesIn, carriesOut := opcode == "madc", opcode != "mul" && l.has("cc")
	switch {
	case opcode == "mul" && half == "hi" && t.Bits == 32:
		l.direct(highLoops.of(t), t, t, t)
	case opcode == "mul" && half == "hi":
		l.apply(high, t, t, t)
	case opcode == "mul":
		l.direct(product, result, t, t)
		l.last().fused = fused
	case carriesIn || carriesOut:
		dst, srcs := l.signature(result, t, t, result)
		part := l.temporary(dst.width())
		if half == "hi" {
			l.compute(part, high, srcs[:2]...)
		} else {
			l.emitTo(part, product, srcs[:2]...)
		}
		l.addWithCarry(dst, part, srcs[2], false, carriesIn, carriesOut)
	case half == "hi":
		l.apply(l.thenAdd(high, t), t, t, t, t)
	default:
		l.direct(fused, result, t, t, result)
	}
}

// thenAdd adds a third operand to the high part of a product, with .sat if it is there.
func (l *lowering) thenAdd(part operation, t syntax.Type) operation {
	if l.saturatesS32(t) {
		return func(a, b, c, _ uint64) uint64 { return saturate(valueOf(part(a, b, 0, 0), t)+valueOf(c, t), 32, true) }
	}
	return func(a, b, c, _ uint64) uint64 { return part(a, b, 0, 0) + c }
}

func lowerMultiply24(l *lowering) {
	shift, t := 16*truth(l.mustHave("lo", "hi") == "hi"), l.typeIn(int32Types...)
	signed := t.Class == syntax.Signed
	part := func(a, b, _, _ uint64) uint64 { return uint64(extend(a, 24, signed) * extend(b, 24, signed) >> shift) }
	if l.opcode() == "mul24" {
		l.apply(part, t, t, t)
	} else {
		l.apply(l.thenAdd(part, t), t, t, t, t)
	}
}

func lowerDivide(l *lowering) {
	t := l.typeIn(integerTypes...)
	if l.opcode() == "div" {
		l.direct(divideLoops.of(t), t, t, t)
	} else {
		l.direct(remainderLoops.of(t), t, t, t)
	}
}

func lowerSign(l *lowering) {
	t := l.typeIn("s16", "s32", "s64")
	dst, srcs := l.signature(t, t)
	w, negated := dst.width(), dst
	if l.opcode() == "abs" {
		negated = l.temporary(w)
	}
	l.emitTo(negated, subtractLoops.of(t), l.literal(w, 0), srcs[0])
	if negated != dst {
		l.emitTo(dst, maximumLoops.of(t), negated, srcs[0])
	}
}

// isBelow orders two integers of a type.
func isBelow(a, b uint64, t syntax.Type) bool {
	if t.Class == syntax.Signed {
		return valueOf(a, t) < valueOf(b, t)
	}
	return a < b
}

// extreme is the lesser or the greater of two integers.
func extreme(t syntax.Type, least bool) operation {
	return func(a, b, _, _ uint64) uint64 {
		if isBelow(a, b, t) == least {
			return a
		}
		return b
	}
}

func lowerMinMax(l *lowering) {
	least, t := l.opcode() == "min", l.packedIntegerType()
	switch pick := extreme(t, least); {
	case t.Class == syntax.Signed && l.has("relu"):
		l.needs(90)
		l.apply(perElement(t, func(a, b, _, _ uint64) uint64 { return uint64(max(valueOf(pick(a, b, 0, 0), t), 0)) }), t, t, t)
	case t.Packed:
		l.apply(perElement(t, pick), t, t, t)
	case least:
		l.direct(minimumLoops.of(t), t, t, t)
	default:
		l.direct(maximumLoops.of(t), t, t, t)
	}
}

func lowerAbsoluteDifference(l *lowering) {
	t := l.typeIn(integerTypes...)
	l.apply(func(a, b, c, _ uint64) uint64 {
		if isBelow(a, b, t) {
			return c + b - a
		}
		return c + a - b
	}, t, t, t, t)
}

func lowerDotProduct(l *lowering) {
	terms, skipped := uint8(4), uint8(0)
	if l.opcode() == "dp2a" {
		terms, skipped = 2, 2*uint8(truth(l.mustHave("lo", "hi") == "hi"))
	}
	aSigned, bSigned := l.mustHave(int32Types...) == "s32", l.mustHave(int32Types...) == "s32"
	l.apply(func(a, b, sum, _ uint64) uint64 {
		for i := range terms {
			sum += uint64(extend(a>>(32/terms*i), 32/terms, aSigned) * extend(b>>(8*(skipped+i)), 8, bSigned))
		}
		return sum & math.MaxUint32
	}, b32Type, b32Type, b32Type, b32Type)
}
