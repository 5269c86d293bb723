package ptx

import (
	"math"
	"math/bits"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

func (l *lowering) logic(name string, dst, a, b operand) operand {
	loops, rule := &xorLoops, bitwiseXor
	switch name {
	case "and":
		loops, rule = &andLoops, bitwiseAnd
	case "or":
		loops, rule = &orLoops, bitwiseOr
	}
	l.emit(loops[dst.width()], []operand{dst}, a, b).taint = rule
	return dst
}

func lowerLogic(l *lowering) {
	t := l.typeIn("pred", "b16", "b32", "b64")
	if l.opcode() == "not" {
		dst, srcs := l.signature(t, t)
		l.logic("xor", dst, srcs[0], l.literal(dst.width(), math.MaxUint64))
		return
	}
	dst, srcs := l.signature(t, t, t)
	l.logic(l.opcode(), dst, srcs[0], srcs[1])
}

func lowerLogicalNot(l *lowering) {
	t := l.typeIn(bitTypes...)
	l.apply(func(a, _, _, _ uint64) uint64 { return truth(a == 0) }, t, t)
}

func lowerLookupLogic(l *lowering) {
	combine, t := l.oneOf("and", "or"), l.typeIn("b32")
	given := l.operands(5 + int(truth(combine != "")))
	dst, predicate, _ := l.pair(given[0], width32)
	l.compute(dst, func(a, b, c, table uint64) (result uint64) {
		for i := range uint64(8) {
			result |= -(table >> i & 1) & (a ^ (i>>2&1 - 1)) & (b ^ (i>>1&1 - 1)) & (c ^ (i&1 - 1))
		}
		return result
	}, l.source(given[1], t), l.source(given[2], t), l.source(given[3], t), l.source(given[4], t))
	if combine != "" {
		nonzero := l.compare(l.temporary(widthPredicate), less|greater, t, dst, l.literal(width32, 0))
		l.logic(combine, predicate, nonzero, l.source(given[5], predType))
	}
}

func lowerShift(l *lowering) {
	if l.opcode() == "shl" {
		t := l.typeIn(bitTypes...)
		l.direct(shiftLeftLoops.of(t), t, t, b32Type)
	} else {
		t := l.typeIn("u16", "u32", "u64", "s16", "s32", "s64", "b16", "b32", "b64")
		l.direct(shiftRightLoops.of(t), t, t, b32Type)
	}
	l.last().taint = movesFirst
}

// shiftAmount takes .clamp or .wrap, and gives what it does to a count of bits.
func (l *lowering) shiftAmount() func(uint64) uint64 {
	if l.mustHave("clamp", "wrap") == "clamp" {
		return func(n uint64) uint64 { return min(n, 32) }
	}
	return func(n uint64) uint64 { return n & 31 }
}

func lowerFunnelShift(l *lowering) {
	left, amount, t := l.mustHave("l", "r") == "l", l.shiftAmount(), l.typeIn("b32")
	l.apply(func(low, high, n, _ uint64) uint64 {
		if left {
			return (high<<32 | low) << amount(n) >> 32
		}
		return (high<<32 | low) >> amount(n)
	}, t, t, t, t)
	l.last().taint = movesTwo
}

func lowerBitCount(l *lowering) {
	switch t := l.typeIn("b32", "b64"); l.opcode() {
	case "popc":
		l.apply(func(a, _, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }, b32Type, t)
	case "clz":
		l.apply(func(a, _, _, _ uint64) uint64 { return uint64(int(t.Bits) - bits.Len64(a)) }, b32Type, t)
	default:
		l.apply(func(a, _, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - t.Bits) }, t, t)
	}
}

func lowerFindBit(l *lowering) {
	asShift, t := l.has("shiftamt"), l.typeIn(wordTypes...)
	l.apply(func(a, _, _, _ uint64) uint64 {
		if t.Class == syntax.Signed && valueOf(a, t) < 0 {
			a = ^uint64(valueOf(a, t))
		}
		if asShift && a != 0 {
			return uint64(int(t.Bits) - bits.Len64(a))
		}
		return uint64(bits.Len64(a) - 1)
	}, b32Type, t)
}

func lowerFindNthBit(l *lowering) {
	t := l.typeIn("b32")
	l.apply(func(set, base, offset, _ uint64) uint64 {
		n, step := extend(offset, 32, true), uint64(1)
		if n == 0 {
			set, n = set&(1<<base), 1
		} else if n < 0 {
			n, step = -n, math.MaxUint64
		}
		for at := base; at < 32; at += step {
			if n -= int64(set >> at & 1); n == 0 {
				return at
			}
		}
		return math.MaxUint32
	}, t, t, t, t)
}

// fieldBounds is what the hardware makes of a start or a length above 255, which PTX rules out.
func fieldBounds(t syntax.Type, start, length uint64) (uint64, uint64) {
	if t.Bits == 32 {
		return start & 0xff, length & 0xff
	}
	return start, length
}

func lowerExtractField(l *lowering) {
	t := l.typeIn(wordTypes...)
	l.apply(func(a, start, length, _ uint64) uint64 {
		start, length = fieldBounds(t, start, length)
		switch {
		case length == 0:
			return 0
		case t.Class == syntax.Signed:
			a = uint64(valueOf(a, t) >> start)
		default:
			a >>= start
		}
		return uint64(extend(a, uint8(min(length, 64)), t.Class == syntax.Signed))
	}, t, t, b32Type, b32Type)
	l.last().taint = movesFirst
}

func insertField(field, into, start, length uint64) uint64 {
	place := (uint64(1)<<length - 1) << start
	return into&^place | field<<start&place
}

func lowerInsertField(l *lowering) {
	t := l.typeIn("b32", "b64")
	l.apply(func(field, into, start, length uint64) uint64 {
		start, length = fieldBounds(t, start, length)
		return insertField(field, into, start, length)
	}, t, t, t, b32Type, b32Type)
	l.last().taint = movesTwo
}

func lowerBitMask(l *lowering) {
	amount, t := l.shiftAmount(), l.typeIn("b32")
	l.apply(func(start, length, _, _ uint64) uint64 { return (1<<amount(length) - 1) << amount(start) }, t, t, t)
}

func lowerExtend(l *lowering) {
	amount, t := l.shiftAmount(), l.typeIn(int32Types...)
	l.apply(func(a, length, _, _ uint64) uint64 {
		if amount(length) == 0 {
			return 0
		}
		return uint64(extend(a, uint8(amount(length)), t.Class == syntax.Signed))
	}, t, t, b32Type)
	l.last().taint = movesFirst
}

// permuteModes gives the selectors that the low two bits of prmt's control stand for in each mode.
var permuteModes = map[string][4]uint64{
	"f4e":  {0x3210, 0x4321, 0x5432, 0x6543},
	"b4e":  {0x5670, 0x6701, 0x7012, 0x0123},
	"rc8":  {0x0000, 0x1111, 0x2222, 0x3333},
	"ecl":  {0x3210, 0x3211, 0x3222, 0x3333},
	"ecr":  {0x0000, 0x1110, 0x2210, 0x3210},
	"rc16": {0x1010, 0x3232, 0x1010, 0x3232},
}

func lowerPermute(l *lowering) {
	t := l.typeIn("b32")
	selectors, hasMode := permuteModes[l.oneOf("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")]
	l.apply(func(low, high, control, _ uint64) (result uint64) {
		if hasMode {
			control = selectors[control&3]
		}
		for i := range 4 {
			selector := control >> (4 * i)
			picked := (high<<32 | low) >> (selector & 7 * 8) & 0xff
			if selector&8 != 0 {
				picked = picked >> 7 * 0xff
			}
			result |= picked << (8 * i)
		}
		return result
	}, t, t, t, t)
	l.last().taint = movesTwo
}
