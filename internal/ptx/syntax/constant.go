package syntax

import (
	"math"
	"strconv"
	"strings"
)

// constant is the value of a constant expression.
type constant struct {
	kind     OperandKind // Integer, Single or Double
	unsigned bool
	bits     uint64
}

func (c constant) operand() Operand { return Operand{Kind: c.kind, Value: c.bits} }

func (c constant) float() float64 {
	switch {
	case c.kind == Single:
		return float64(math.Float32frombits(uint32(c.bits)))
	case c.kind == Double:
		return math.Float64frombits(c.bits)
	case c.unsigned:
		return float64(c.bits)
	}
	return float64(int64(c.bits))
}

// As gives the bits of a literal used as a type, or false if it cannot be one.
func (o Operand) As(t Type) (uint64, bool) {
	c := constant{kind: o.Kind, bits: o.Value}
	holdsFloats := t.Class == Float || t.Class == Bits
	switch {
	case o.Kind == Integer && (!t.IsFloat() || t.Bits == 16):
		return o.Value, true
	case o.Kind == Single && t.Bits >= 32, o.Kind == Double && t.Bits == 64:
		return o.Value, holdsFloats
	case t.Bits == 32:
		return uint64(math.Float32bits(float32(c.float()))), holdsFloats
	}
	return math.Float64bits(c.float()), holdsFloats && t.Bits == 64
}

func truth(holds bool) constant {
	if holds {
		return constant{kind: Integer, bits: 1}
	}
	return constant{kind: Integer}
}

func (p *parser) literal() constant {
	if p.kind != tokenNumber {
		p.expected("a number")
	}
	text, c := p.text, constant{kind: Integer}
	var err error
	switch prefix := strings.ToLower(text[:min(2, len(text))]); {
	case prefix == "0f" && len(text) == 10:
		c.kind = Single
		c.bits, err = strconv.ParseUint(text[2:], 16, 32)
	case prefix == "0d" && len(text) == 18:
		c.kind = Double
		c.bits, err = strconv.ParseUint(text[2:], 16, 64)
	case prefix != "0x" && strings.ContainsAny(text, ".eE"):
		var value float64
		value, err = strconv.ParseFloat(text, 64)
		c = constant{kind: Double, bits: math.Float64bits(value)}
	default:
		text, c.unsigned = strings.CutSuffix(text, "U")
		c.bits, err = strconv.ParseUint(text, 0, 64)
		c.unsigned = c.unsigned || c.bits > math.MaxInt64
	}
	if err != nil {
		p.refuse(Malformed, "%.40q is not a number that fits in 64 bits", p.text)
	}
	p.next()
	return c
}

// number reads a literal integer of at most limit.
func (p *parser) number(what string, limit uint64) uint64 {
	text := p.text
	c := p.literal()
	if c.kind != Integer {
		p.refuse(Malformed, "%s must be an integer, not %.40q", what, text)
	}
	if c.bits > limit {
		p.refuse(TooLarge, "%s is %d; the limit is %d", what, c.bits, limit)
	}
	return c.bits
}

func (p *parser) integer(c constant) uint64 {
	if c.kind != Integer {
		p.refuse(Malformed, "an integer is needed here, not a floating-point number")
	}
	return c.bits
}

func (p *parser) expression() constant {
	p.enter()
	c := p.binary(1)
	if p.accept("?") {
		condition := p.integer(c)
		c = p.expression()
		p.expect(":")
		if otherwise := p.expression(); condition == 0 {
			c = otherwise
		}
	}
	p.leave()
	return c
}

func precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", ">", "<=", ">=":
		return 7
	case "<<", ">>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	}
	return 0
}

func (p *parser) binary(least int) constant {
	left := p.unary()
	for precedence(p.text) >= least {
		operator := p.next()
		right := p.binary(precedence(operator) + 1)
		if left.kind == Integer && right.kind == Integer {
			left = p.applyToIntegers(operator, left, right)
		} else {
			left = p.applyToFloats(operator, left.float(), right.float())
		}
	}
	return left
}

func (p *parser) unary() constant {
	if p.kind == tokenNumber {
		return p.literal()
	}
	if p.accept("WARP_SZ") {
		return constant{kind: Integer, bits: 32}
	}
	p.enter()
	defer p.leave()
	switch {
	case p.accept("+"):
		return p.unary()
	case p.accept("-"):
		return p.unary().negated()
	case p.accept("!"):
		return truth(p.integer(p.unary()) == 0)
	case p.accept("~"):
		return constant{Integer, true, ^p.integer(p.unary())}
	case !p.accept("("):
		p.expected("an operand")
	case p.text == ".s64" || p.text == ".u64":
		unsigned := p.next() == ".u64"
		p.expect(")")
		return constant{Integer, unsigned, p.integer(p.unary())}
	}
	c := p.expression()
	p.expect(")")
	return c
}

func (c constant) negated() constant {
	switch c.kind {
	case Single:
		c.bits ^= 1 << 31
	case Double:
		c.bits ^= 1 << 63
	default:
		c.bits = -c.bits
	}
	return c
}

// applyOrdered applies the operators that integers and floats share. A comparison gives 0 or 1.
func applyOrdered[T int64 | uint64 | float64](operator string, a, b T) (value T, ok bool) {
	holds := false
	switch operator {
	case "+":
		return a + b, true
	case "-":
		return a - b, true
	case "*":
		return a * b, true
	case "/":
		return a / b, true
	case "<":
		holds = a < b
	case ">":
		holds = a > b
	case "<=":
		holds = a <= b
	case ">=":
		holds = a >= b
	case "==":
		holds = a == b
	case "!=":
		holds = a != b
	default:
		return 0, false
	}
	return T(truth(holds).bits), true
}

func (p *parser) applyToFloats(operator string, a, b float64) constant {
	value, ok := applyOrdered(operator, a, b)
	if !ok {
		p.refuse(Malformed, "'%s' takes integers", operator)
	}
	if precedence(operator) < precedence("+") {
		return truth(value != 0)
	}
	return constant{kind: Double, bits: math.Float64bits(value)}
}

func (p *parser) applyToIntegers(operator string, left, right constant) constant {
	a, b := left.bits, right.bits
	if b == 0 && (operator == "/" || operator == "%") {
		p.refuse(Malformed, "a constant expression divides by zero")
	}
	switch operator {
	case "||":
		return truth(a != 0 || b != 0)
	case "&&":
		return truth(a != 0 && b != 0)
	case "|":
		return constant{Integer, true, a | b}
	case "^":
		return constant{Integer, true, a ^ b}
	case "&":
		return constant{Integer, true, a & b}
	case "%":
		return constant{Integer, false, a % b}
	case "<<":
		return constant{Integer, left.unsigned, a << b}
	case ">>":
		if left.unsigned {
			return constant{Integer, true, a >> b}
		}
		return constant{Integer, false, uint64(int64(a) >> b)}
	}
	if left.unsigned || right.unsigned {
		value, _ := applyOrdered(operator, a, b)
		return constant{Integer, precedence(operator) >= precedence("+"), value}
	}
	value, _ := applyOrdered(operator, int64(a), int64(b))
	return constant{Integer, false, uint64(value)}
}
