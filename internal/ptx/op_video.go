package ptx

import (
	"strings"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// videoOperation takes the modifiers that belong to the operation of a video instruction.
func (l *lowering) videoOperation(name string) func(a, b int64) int64 {
	switch name {
	case "vadd":
		return func(a, b int64) int64 { return a + b }
	case "vsub":
		return func(a, b int64) int64 { return a - b }
	case "vavrg":
		return func(a, b int64) int64 { return (a + b + int64(truth(a+b >= 0))) >> 1 }
	case "vabsdiff":
		return func(a, b int64) int64 { return max(a-b, b-a) }
	case "vmin":
		return func(a, b int64) int64 { return min(a, b) }
	case "vmax":
		return func(a, b int64) int64 { return max(a, b) }
	case "vset":
		holds := relations[l.mustHave("eq", "ne", "lt", "le", "gt", "ge")]
		return func(a, b int64) int64 { return int64(truth(holds&relate(a, b) != 0)) }
	}
	amount := l.shiftAmount()
	if name == "vshl" {
		return func(a, b int64) int64 { return extend(uint64(a<<amount(uint64(b))), 34, true) }
	}
	return func(a, b int64) int64 { return a >> amount(uint64(b)) }
}

// videoSigns takes the types of d, a and b, and reports which are signed.
func (l *lowering) videoSigns(name string) (d, a, b bool) {
	d = name != "vset" && l.mustHave(int32Types...) == "s32"
	return d, l.mustHave(int32Types...) == "s32", l.mustHave(int32Types...) == "s32"
}

// selector splits r.b3210 into the register, the size of a part, and the parts, lowest first.
func (l *lowering) selector(o syntax.Operand) (register syntax.Operand, size uint8, parts []uint8) {
	name, suffix, selects := strings.Cut(o.Name, ".")
	if !selects {
		return o, 32, nil
	}
	if len(suffix) < 2 || len(suffix) > 5 || suffix[0] != 'b' && suffix[0] != 'h' || strings.Trim(suffix[1:], "01234567") != "" {
		l.refuse(Malformed, "%.80s has a bad selector", o.Name)
	}
	for i := len(suffix) - 1; i > 0; i-- {
		parts = append(parts, suffix[i]-'0')
	}
	o.Name = name
	return o, 8 + 8*uint8(truth(suffix[0] == 'h')), parts
}

// videoField is the part of a register that a scalar video instruction selects.
type videoField struct{ size, shift uint8 }

func (l *lowering) videoField(o syntax.Operand) (syntax.Operand, videoField) {
	register, size, parts := l.selector(o)
	if parts == nil {
		return register, videoField{size, 0}
	}
	return register, videoField{size, size * parts[0]}
}

func lowerScalarVideo(l *lowering) {
	name := l.opcode()
	dSigned, aSigned, bSigned := l.videoSigns(name)
	op, saturates, second := l.videoOperation(name), l.has("sat"), l.oneOf("add", "min", "max")
	given := l.operands(min(max(len(l.statement.Operands), 3), 4))
	if strings.Contains(given[0].Name, ".") { // the hardware does not do as PTX says
		l.refuse(Unsupported, "merging into part of the destination is not supported")
	}
	a, aField := l.videoField(given[1])
	b, bField := l.videoField(given[2])
	c := l.literal(width32, 0)
	if len(given) == 4 {
		c = l.source(given[3], b32Type)
	}
	l.compute(l.destination(given[0], width32), func(a, b, c, _ uint64) uint64 {
		value := op(extend(a>>aField.shift, aField.size, aSigned), extend(b>>bField.shift, bField.size, bSigned))
		if saturates {
			value = int64(saturate(value, 32, dSigned))
		}
		switch other := extend(c, 32, dSigned); second {
		case "add":
			return uint64(value + other)
		case "min":
			return uint64(min(value, other))
		case "max":
			return uint64(max(value, other))
		}
		return uint64(value)
	}, l.source(a, b32Type), l.source(b, b32Type), c)
}

func lowerPackedVideo(l *lowering) {
	opcode := l.opcode()
	name, count := opcode[:len(opcode)-1], opcode[len(opcode)-1]-'0'
	dSigned, aSigned, bSigned := l.videoSigns(name)
	op, mode, size := l.videoOperation(name), l.oneOf("sat", "add"), 32/count
	given := l.operands(4)
	inOrder := []uint8{0, 1, 2, 3, 4, 5, 6, 7}
	selected := func(o syntax.Operand, standard []uint8, least uint8) (syntax.Operand, []uint8) {
		register, partSize, parts := l.selector(o)
		if parts == nil {
			return register, standard
		}
		if partSize != size || len(parts) < int(least) {
			l.refuse(Malformed, "%.80s has a bad selector", o.Name)
		}
		return register, parts
	}
	d, written := selected(given[0], inOrder[:count], 1)
	a, aParts := selected(given[1], inOrder[:count], count)
	b, bParts := selected(given[2], inOrder[count:], count)
	l.compute(l.destination(d, width32), func(a, b, c, _ uint64) uint64 {
		both := b<<32 | a
		for _, i := range written {
			i %= count
			value := op(extend(both>>(size*aParts[i]), size, aSigned), extend(both>>(size*bParts[i]), size, bSigned))
			switch mode {
			case "add":
				c += uint64(value)
				continue
			case "sat":
				value = int64(saturate(value, size, dSigned))
			}
			c = insertField(uint64(value), c, uint64(size*i), uint64(size))
		}
		return c
	}, l.source(a, b32Type), l.source(b, b32Type), l.source(given[3], b32Type))
}
