package ptx

import (
	"math"

	"github.com/pihost/pihost/internal/ptx/fp"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

// relation is a set of the ways in which two values can compare.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]relation{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": unordered | equal, "neu": unordered | less | greater, "ltu": unordered | less, "leu": unordered | less | equal,
	"gtu": unordered | greater, "geu": unordered | greater | equal, "num": less | equal | greater, "nan": unordered,
}

func relate[T int64 | float64](a, b T) relation {
	switch {
	case a < b:
		return less
	case a > b:
		return greater
	case a == b:
		return equal
	}
	return unordered
}

// compare sets a predicate to whether two integers, singles or doubles are in a relation.
func (l *lowering) compare(dst operand, holds relation, t syntax.Type, a, b operand) operand {
	inverted := false
	if t.IsFloat() && holds&unordered != 0 {
		holds, inverted = holds^(less|equal|greater|unordered), true
	} else if !t.IsFloat() && holds&(holds-1) != 0 {
		holds, inverted = holds^(less|equal|greater), true
	}
	if holds&(less|greater) == greater {
		holds, a, b = holds^(less|greater), b, a
	}
	var loops *loopSet
	switch holds {
	case less:
		loops = &lessLoops
	case equal:
		loops = &equalLoops
	case less | equal:
		loops = &atMostLoops
	default:
		f := formatOf(t)
		return l.compute(dst, func(a, b, _, _ uint64) uint64 {
			return truth(relate(f.Value(a), f.Value(b))&holds != 0 != inverted)
		}, a, b)
	}
	return l.emitTo(dst, loops.of(t), a, b, l.literal(widthPredicate, truth(inverted)))
}

// compareElement is compare for any type. It looks at the element that lies shift bits up.
func (l *lowering) compareElement(dst operand, holds relation, f floatMode, shift int, a, b operand) operand {
	if !f.t.IsFloat() || f.isNative() {
		return l.compare(dst, holds, f.t, a, b)
	}
	if f.t == f32Type {
		return l.compare(dst, holds, f.t, l.flushed(a), l.flushed(b))
	}
	element := f.Sign()<<1 - 1
	return l.compute(dst, func(a, b, _, _ uint64) uint64 {
		return truth(relate(f.input(a>>shift&element), f.input(b>>shift&element))&holds != 0)
	}, a, b)
}

func lowerCompare(l *lowering) {
	holds := relations[l.mustHave("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs",
		"equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan")]
	combine, result := l.oneOf("and", "or", "xor"), predType
	if l.opcode() == "set" {
		result = l.typeIn("u16", "u32", "s16", "s32", "f32", "f16", "f16x2", "bf16", "bf16x2")
	}
	f := l.floatMode("u16", "u32", "u64", "s16", "s32", "s64", "b16", "b32", "b64", "f32", "f64", "f16", "f16x2", "bf16", "bf16x2")
	if !f.t.IsFloat() && (holds&unordered != 0 || holds == relations["num"]) {
		l.refuse(Malformed, "integers are never unordered")
	}
	given := l.operands(3 + int(truth(combine != "")))
	a, b := l.source(given[1], f.t), l.source(given[2], f.t)
	if result == predType && combine == "" && given[0].Kind != syntax.Pair {
		l.compareElement(l.destination(given[0], widthPredicate), holds, f, 0, a, b)
		return
	}

	// The second answer is for the upper elements of a packed type, and else the first's opposite.
	first, second := l.compareElement(l.temporary(widthPredicate), holds, f, 0, a, b), l.temporary(widthPredicate)
	if f.t.Packed {
		l.compareElement(second, holds, f, 16, a, b)
	} else {
		l.emitTo(second, predicateNot, first)
	}
	if combine != "" {
		c := l.source(given[3], predType)
		l.logic(combine, first, first, c)
		l.logic(combine, second, second, c)
	}
	if result == predType {
		p, q, _ := l.pair(given[0], widthPredicate)
		l.move(p, first)
		l.move(q, second)
		return
	}
	yes := uint64(math.MaxUint64)
	if result.IsFloat() {
		yes = formatOf(result).Round(1, fp.NearestEven)
	}
	l.compute(l.destination(given[0], widthOf(result)), func(low, high, _, _ uint64) uint64 {
		if f.t.Packed {
			return low*yes&0xffff | high*yes<<16
		}
		return low * yes
	}, first, second)
}

func (l *lowering) choose(dst, a, b, condition operand) {
	l.emit(chooseLoops[dst.width()], []operand{dst}, a, b, condition).taint = movesTwo
}

func lowerSelect(l *lowering) {
	t := l.typeIn(scalarTypes...)
	dst, srcs := l.signature(t, t, t, predType)
	l.choose(dst, srcs[0], srcs[1], srcs[2])
}

func lowerSelectBySign(l *lowering) {
	t, f := l.typeIn(scalarTypes...), l.floatMode("s32", "f32")
	dst, srcs := l.signature(t, t, t, f.t)
	l.choose(dst, srcs[0], srcs[1], l.compareElement(l.temporary(widthPredicate), greater|equal, f, 0, srcs[2], l.literal(width32, 0)))
}
