package ptxscan

import "math"

// interval is the integers from lo to hi: what a register may hold in any
// thread. A predicate is 0 or 1.
type interval struct{ lo, hi int64 }

// far bounds the values that are followed, so that no sum of two overflows.
const far = 1 << 61

var (
	unknown = interval{-far, far}
	either  = interval{0, 1}
)

func exactly(value int64) interval { return interval{value, value} }

func (x interval) isExact() bool { return x.lo == x.hi }
func (x interval) isFar() bool   { return x.lo <= -far || x.hi >= far }

func (x interval) join(y interval) interval { return interval{min(x.lo, y.lo), max(x.hi, y.hi)} }

// kind is an integer type. A predicate has one bit.
type kind struct {
	bits   uint8
	signed bool
}

var kinds = map[string]kind{
	"pred": {bits: 1},
	"b16":  {bits: 16}, "u16": {bits: 16}, "s16": {16, true},
	"b32": {bits: 32}, "u32": {bits: 32}, "s32": {32, true},
	"b64": {bits: 64}, "u64": {bits: 64}, "s64": {64, true},
}

// wrap gives the values that x's low bits have as this type. A register keeps
// any integers with the right low bits, and they are wrapped when read.
func (k kind) wrap(x interval) interval {
	if k.bits == 64 {
		if x.isFar() || !k.signed && x.lo < 0 {
			return unknown
		}
		return x
	}
	size := int64(1) << k.bits
	all := interval{0, size - 1}
	if k.signed {
		all = interval{-size / 2, size/2 - 1}
	}
	lo := (x.lo-all.lo)&(size-1) + all.lo
	if x.isFar() || lo+x.hi-x.lo > all.hi {
		return all
	}
	return interval{lo, lo + x.hi - x.lo}
}

func add(x, y interval) interval {
	if sum := (interval{x.lo + y.lo, x.hi + y.hi}); !x.isFar() && !y.isFar() && !sum.isFar() {
		return sum
	}
	return unknown
}

func negate(x interval) interval { return interval{-x.hi, -x.lo} }

func multiply(x, y interval) interval {
	size := func(x interval) float64 { return math.Max(-float64(x.lo), float64(x.hi)) }
	if x.isFar() || y.isFar() || size(x)*size(y) >= far/2 {
		return unknown
	}
	a, b, c, d := x.lo*y.lo, x.lo*y.hi, x.hi*y.lo, x.hi*y.hi
	return interval{min(a, b, c, d), max(a, b, c, d)}
}

// operation is an instruction's effect on operands that are wrapped to its type.
type operation func(k kind, x, y, z interval) interval

// bitwise is exact for exact operands. Otherwise it is what rest says.
func bitwise(exact func(x, y int64) int64, rest func(x, y interval) interval) operation {
	return func(k kind, x, y, _ interval) interval {
		switch {
		case x.isExact() && y.isExact():
			return exactly(exact(x.lo, y.lo))
		case k.bits == 1:
			return exactly(exact(x.lo, y.lo)).join(exactly(exact(x.hi, y.hi))).join(exactly(exact(x.lo, y.hi))).join(exactly(exact(x.hi, y.lo)))
		case x.lo < 0 || y.lo < 0:
			return unknown
		}
		return rest(x, y)
	}
}

// ofNaturals serves an operation that is followed only for x >= 0 and an exact y in a range.
func ofNaturals(least, most int64, f func(x interval, y int64) interval) operation {
	return func(_ kind, x, y, _ interval) interval {
		if x.lo < 0 || !y.isExact() || y.lo < least || y.lo > most {
			return unknown
		}
		return f(x, y.lo)
	}
}

func orBound(x, y interval) interval { return interval{0, add(x, y).hi} }

// operations is keyed by the opcode without its types.
var operations = map[string]operation{
	"mov":      func(_ kind, x, _, _ interval) interval { return x },
	"cvt":      func(_ kind, x, _, _ interval) interval { return x },
	"selp":     func(_ kind, x, y, _ interval) interval { return x.join(y) },
	"neg":      func(_ kind, x, _, _ interval) interval { return negate(x) },
	"not":      func(_ kind, x, _, _ interval) interval { return add(negate(x), exactly(-1)) },
	"add":      func(_ kind, x, y, _ interval) interval { return add(x, y) },
	"sub":      func(_ kind, x, y, _ interval) interval { return add(x, negate(y)) },
	"mul.lo":   func(_ kind, x, y, _ interval) interval { return multiply(x, y) },
	"mul.wide": func(_ kind, x, y, _ interval) interval { return multiply(x, y) },
	"mad.lo":   func(_ kind, x, y, z interval) interval { return add(multiply(x, y), z) },
	"min":      func(_ kind, x, y, _ interval) interval { return interval{min(x.lo, y.lo), min(x.hi, y.hi)} },
	"max":      func(_ kind, x, y, _ interval) interval { return interval{max(x.lo, y.lo), max(x.hi, y.hi)} },
	"and":      bitwise(func(x, y int64) int64 { return x & y }, func(x, y interval) interval { return interval{0, min(x.hi, y.hi)} }),
	"or":       bitwise(func(x, y int64) int64 { return x | y }, orBound),
	"xor":      bitwise(func(x, y int64) int64 { return x ^ y }, orBound),
	"shl":      ofNaturals(0, 60, func(x interval, y int64) interval { return multiply(x, exactly(1<<y)) }),
	"shr":      ofNaturals(0, 60, func(x interval, y int64) interval { return interval{x.lo >> y, x.hi >> y} }),
	"div":      ofNaturals(1, far, func(x interval, y int64) interval { return interval{x.lo / y, x.hi / y} }),
	"rem": ofNaturals(1, far, func(x interval, y int64) interval {
		if x.lo/y == x.hi/y {
			return interval{x.lo % y, x.hi % y}
		}
		return interval{0, y - 1}
	}),
}

// relation is a comparison, as the orders of its operands that make it true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

var relations = map[string]relation{
	"setp.eq": equal, "setp.ne": less | greater,
	"setp.lt": less, "setp.le": less | equal, "setp.gt": greater, "setp.ge": greater | equal,
	"setp.lo": less, "setp.ls": less | equal, "setp.hi": greater, "setp.hs": greater | equal,
}

// narrow gives the part of x that can stand in the relation to y. It is empty if lo > hi.
func (r relation) narrow(x, y interval) interval {
	if x.isFar() || y.isFar() {
		return x
	}
	strict := int64(1)
	if r&equal != 0 {
		strict = 0
	}
	if r&greater == 0 {
		x.hi = min(x.hi, y.hi-strict)
	}
	if r&less == 0 {
		x.lo = max(x.lo, y.lo+strict)
	}
	if r == less|greater && y.isExact() {
		if x.lo == y.lo {
			x.lo++
		}
		if x.hi == y.lo {
			x.hi--
		}
	}
	return x
}

// test gives the comparison as a predicate.
func (r relation) test(x, y interval) interval {
	result := either
	if holds := r.narrow(x, y); holds.lo > holds.hi {
		result.hi = 0
	}
	if fails := (r ^ anyOrder).narrow(x, y); fails.lo > fails.hi {
		result.lo = 1
	}
	return result
}
