// Package fp is IEEE 754 arithmetic with a choice of rounding, on the formats that PTX has.
// Operands are float64 values, which hold every format exactly; results are a format's bits.
package fp

import (
	"math"
	"math/big"
)

// Rounding is a rounding direction.
type Rounding uint8

// The directions.
const (
	NearestEven Rounding = iota
	TowardZero
	Down
	Up
	NearestAway

	// Flushing, added to a direction, gives zero for a result that is below the normal numbers
	// even when rounded to full precision. It is for formats narrower than Double.
	Flushing Rounding = 8
)

// Format is a binary floating-point format.
type Format struct {
	Exponent, Fraction uint8 // widths in bits
}

// The formats. E4M3 has no infinities: its top exponent holds numbers, and one NaN.
var (
	Double = Format{11, 52}
	Single = Format{8, 23}
	TF32   = Format{8, 10}
	BFloat = Format{8, 7}
	Half   = Format{5, 10}
	E5M2   = Format{5, 2}
	E4M3   = Format{4, 3}
)

// Sign is the sign bit.
func (f Format) Sign() uint64 { return 1 << (f.Exponent + f.Fraction) }

// NaN is the NaN that the GPU's arithmetic gives in every format but Double.
func (f Format) NaN() uint64 { return f.Sign() - 1 }

// overflow is the first magnitude past the finite ones.
func (f Format) overflow() uint64 {
	if f == E4M3 {
		return f.NaN()
	}
	return f.Sign() - 1<<f.Fraction
}

func (f Format) bias() int { return 1<<(f.Exponent-1) - 1 }

// IsSubnormal reports whether bits is a subnormal number.
func (f Format) IsSubnormal(bits uint64) bool { return bits&(f.Sign()-1)-1 < 1<<f.Fraction-1 }

// Flush turns a subnormal number into a zero of the same sign.
func (f Format) Flush(bits uint64) uint64 {
	if f.IsSubnormal(bits) {
		return bits & f.Sign()
	}
	return bits
}

// Finite turns an infinity into the largest finite number of the same sign.
func (f Format) Finite(bits uint64) uint64 {
	if bits&^f.Sign() == f.overflow() {
		return bits - 1
	}
	return bits
}

// Value is the number that bits stands for.
func (f Format) Value(bits uint64) float64 {
	switch f {
	case Double:
		return math.Float64frombits(bits)
	case Single:
		return float64(math.Float32frombits(uint32(bits)))
	}
	magnitude, sign := bits&(f.Sign()-1), bits&f.Sign()<<(63-f.Exponent-f.Fraction)
	aligned := math.Float64frombits(sign | magnitude<<(52-f.Fraction))
	if magnitude >= f.overflow() {
		return math.Float64frombits(math.Float64bits(aligned) | Double.overflow())
	}
	return aligned * math.Float64frombits(uint64(2*1023-f.bias())<<52)
}

// Round gives the bits of x, rounded once.
func (f Format) Round(x float64, rounding Rounding) uint64 {
	bits := math.Float64bits(x)
	switch {
	case f == Double:
		return bits
	case x != x:
		return f.NaN()
	case f == Single && rounding == NearestEven:
		return uint64(math.Float32bits(float32(x)))
	}
	negative := bits>>63 != 0
	sign := bits >> 63 * f.Sign()
	switch {
	case x == 0:
		return sign
	case math.IsInf(x, 0):
		return sign | f.overflow()
	}
	exponent := int(bits>>52&0x7ff) - 1023 + f.bias()
	significand := bits&(1<<52-1) | 1<<52
	if rounding&Flushing != 0 {
		if rounding &^= Flushing; exponent < 1 && f.Round(2*x, rounding)&^sign < 2<<f.Fraction {
			return sign
		}
	}
	dropped := min(52-int(f.Fraction)+max(1-exponent, 0), 60)
	magnitude := uint64(max(exponent-1, 0))<<f.Fraction + significand>>dropped
	rest, half := significand&(1<<dropped-1), uint64(1)<<(dropped-1)

	outward := rounding == Up && !negative || rounding == Down && negative
	nearest := rounding == NearestEven || rounding == NearestAway
	if outward && rest != 0 || nearest && (rest > half || rest == half && (rounding == NearestAway || magnitude&1 != 0)) {
		magnitude++
	}
	if outward || nearest {
		return sign | min(magnitude, f.overflow())
	}
	return sign | min(magnitude, f.overflow()-1)
}

// Integral rounds x to a whole number.
func Integral(x float64, rounding Rounding) float64 {
	switch rounding {
	case TowardZero:
		return math.Trunc(x)
	case Down:
		return math.Floor(x)
	case Up:
		return math.Ceil(x)
	}
	return math.RoundToEven(x)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Add is a+b.
func (f Format) Add(a, b float64, rounding Rounding) uint64 {
	sum := a + b
	switch {
	case sum == 0 && rounding&^Flushing == Down:
		return f.Round(-(-a - b), rounding) // an exact zero is then negative, unless both are +0
	case !isFinite(a) || !isFinite(b) || f == Double && rounding == NearestEven:
		return f.Round(sum, rounding)
	}
	if math.Abs(a) < math.Abs(b) {
		a, b = b, a
	}
	lost := b - (sum - a)
	if f == Double {
		return direct(sum, lost, rounding)
	}
	// Rounding to odd keeps enough of what was lost for a second rounding to be right.
	if lost != 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return f.Round(sum, rounding)
}

// Mul is a*b.
func (f Format) Mul(a, b float64, rounding Rounding) uint64 {
	product := float64(a * b)
	if f != Double || rounding == NearestEven || !isFinite(a) || !isFinite(b) {
		return f.Round(product, rounding)
	}
	return direct(product, excess(a, b, 0, product), rounding)
}

// FMA is a*b+c.
func (f Format) FMA(a, b, c float64, rounding Rounding) uint64 {
	if f != Double {
		return f.Add(float64(a*b), c, rounding) // the product is exact
	}
	nearest := math.FMA(a, b, c)
	if rounding == NearestEven || !isFinite(a) || !isFinite(b) || !isFinite(c) {
		return math.Float64bits(nearest)
	}
	lost := excess(a, b, c, nearest)
	if nearest == 0 && lost == 0 {
		return f.Add(float64(a*b), c, rounding)
	}
	return direct(nearest, lost, rounding)
}

// Div is a/b. In the narrow formats, a float64 quotient or root is never so close to a boundary
// that rounding it again goes wrong.
func (f Format) Div(a, b float64, rounding Rounding) uint64 {
	quotient := a / b
	if f != Double || rounding == NearestEven || !isFinite(a) || !isFinite(b) || b == 0 {
		return f.Round(quotient, rounding)
	}
	if !isFinite(quotient) {
		return direct(quotient, -quotient, rounding)
	}
	return direct(quotient, excess(-quotient, b, a, 0)*math.Copysign(1, b), rounding)
}

// Sqrt is the square root of a.
func (f Format) Sqrt(a float64, rounding Rounding) uint64 {
	root := math.Sqrt(a)
	if f != Double || rounding == NearestEven || !isFinite(root) {
		return f.Round(root, rounding)
	}
	return direct(root, excess(-root, root, a, 0), rounding)
}

// FromInteger converts an integer, given as its magnitude and sign.
func (f Format) FromInteger(magnitude uint64, negative bool, rounding Rounding) uint64 {
	high, low := float64(magnitude&^math.MaxUint32), float64(magnitude&math.MaxUint32)
	if negative {
		high, low = -high, -low
	}
	return f.Add(high, low, rounding)
}

// excess has the sign of the exact a*b+c-d, of which only d may be infinite.
func excess(a, b, c, d float64) float64 {
	const precision = 4400 // spans every product and sum of doubles
	var exact big.Float
	exact.SetPrec(precision).Mul(big.NewFloat(a), big.NewFloat(b))
	return float64(exact.Add(&exact, big.NewFloat(c)).Cmp(big.NewFloat(d)))
}

// direct moves the nearest double to its neighbour if the rounding asks for it. lost has the sign
// of the exact result less the nearest.
func direct(nearest, lost float64, rounding Rounding) uint64 {
	switch {
	case lost < 0 && (rounding == Down || rounding == TowardZero && nearest > 0):
		nearest = math.Nextafter(nearest, math.Inf(-1))
	case lost > 0 && (rounding == Up || rounding == TowardZero && nearest < 0):
		nearest = math.Nextafter(nearest, math.Inf(1))
	}
	return math.Float64bits(nearest)
}
