package syntax

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// declarations reads a statement that declares one or more variables.
func (p *parser) declarations(linkage Linkage, declare func(*Var)) {
	shared := p.specifiers()
	shared.Linkage = linkage
	for more := true; more; more = p.accept(",") {
		declare(p.declarator(shared))
	}
	p.expect(";")
}

// specifiers reads all that comes before a variable's name.
func (p *parser) specifiers() Var {
	v := Var{Vector: 1}
	if p.kind != tokenDirective {
		p.expected("a declaration")
	}
	var ok bool
	if v.Space, ok = SpaceNamed(p.text[1:]); !ok {
		p.refuse(Unsupported, "the directive %.40s is not supported here", p.text)
	}
	p.next()
	pointee := false // what follows .ptr describes the memory pointed to
	for p.kind == tokenDirective {
		name := p.text[1:]
		t, isType := TypeNamed(name)
		_, isSpace := SpaceNamed(name)
		known := isType || isSpace && pointee || slices.Contains([]string{"align", "attribute", "ptr", "v2", "v4"}, name)
		if !known {
			p.refuse(Unsupported, "the type or attribute %.40s is not supported", p.text)
		}
		switch p.next(); {
		case isType:
			v.Type = t
		case name == "ptr":
			pointee = true
		case name == "v2" || name == "v4":
			v.Vector = int(name[1] - '0')
		case name == "attribute":
			p.expect("(")
			p.expect(".managed")
			p.expect(")")
			v.Managed = true
		case name == "align":
			align := p.number("an alignment", 1<<16)
			if bits.OnesCount64(align) != 1 {
				p.refuse(Malformed, "the alignment %d is not a power of two", align)
			}
			if !pointee {
				v.Align = align
			}
		}
	}
	if v.Type.Class == 0 {
		p.expected("a type")
	}
	if v.Type.Class == Predicate && v.Space != Reg {
		p.refuse(Malformed, "only a register can be a .pred")
	}
	if v.Type.Bits == 128 && v.Vector == 1 { // it serves as two halves
		v.Type.Bits, v.Vector = 64, 2
	} else if v.Type.Bits == 128 {
		p.refuse(Malformed, "a vector cannot have elements of 128 bits")
	}
	v.Size = uint64(v.Type.Size() * v.Vector)
	v.Align = max(v.Align, v.Size, 1)
	return v
}

// declarator reads a variable's name, dimensions and initialiser.
func (p *parser) declarator(v Var) *Var {
	p.count(&p.statements, MaxStatements, "statements")
	v.Line = p.line
	v.Name = p.take(tokenWord, "a name")
	if v.Space == Reg {
		if p.accept("<") {
			v.Family = int(p.number("a count of registers", math.MaxInt32))
			p.expect(">")
		}
		return &v
	}
	var counts []uint64 // of each dimension; 0 where unstated
	for ; p.accept("["); p.expect("]") {
		count := uint64(0)
		if p.text != "]" || len(counts) > 0 {
			count = p.integer(p.expression())
		}
		if counts = append(counts, count); len(counts) > MaxDepth {
			p.refuse(TooLarge, "%.80s has more than the limit of %d dimensions", v.Name, MaxDepth)
		}
	}
	if v.Vector > 1 {
		counts = append(counts, uint64(v.Vector))
	}
	sizes := make([]uint64, len(counts)+1) // of the whole, then of each level's elements
	sizes[len(counts)] = uint64(v.Type.Size())
	for i := len(counts) - 1; i >= 0; i-- {
		over, size := bits.Mul64(sizes[i+1], counts[i])
		if sizes[i] = size; over != 0 || size > MaxVariable {
			p.refuse(TooLarge, "%.80s is larger than the limit of %d bytes", v.Name, uint64(MaxVariable))
		}
	}
	v.Size = sizes[0]
	if p.accept("=") {
		if v.Space != Global && v.Space != Const {
			p.refuse(Malformed, "only .global and .const variables take an initialiser")
		}
		unsized := v.Size == 0 && counts[0] == 0
		if unsized {
			sizes[0] = MaxVariable
		}
		if end := p.initialiser(&v, 0, sizes); unsized {
			v.Size = end
		}
	}
	return &v
}

// initialiser reads the value of the sizes[0] bytes at offset, and returns where the values end.
func (p *parser) initialiser(v *Var, offset uint64, sizes []uint64) uint64 {
	if len(sizes) == 1 {
		p.element(v, offset)
		return offset + sizes[0]
	}
	p.expect("{")
	at := offset
	for more := p.text != "}"; more; more = p.accept(",") {
		inner := sizes[1:]
		if p.text != "{" { // a flat list may fill several dimensions
			inner = sizes[len(sizes)-1:]
		}
		if at+inner[0] > offset+sizes[0] {
			p.refuse(Malformed, "%.80s has more initial values than elements", v.Name)
		}
		p.initialiser(v, at, inner)
		at += inner[0]
	}
	p.expect("}")
	return at
}

func (p *parser) element(v *Var, offset uint64) {
	size := v.Type.Size()
	if p.isName() {
		p.relocation(v, Reloc{Offset: offset, Size: size})
		return
	}
	c := p.expression()
	if p.accept("(") { // 0xFF00(x) picks one byte of x
		shift := bits.TrailingZeros64(p.integer(c))
		if p.kind == tokenWord {
			p.relocation(v, Reloc{Offset: offset, Size: 1, Shift: shift})
			c.bits = 0
		} else {
			c.bits = p.integer(p.expression()) >> shift & 0xff
		}
		p.expect(")")
	}
	value, ok := c.operand().As(v.Type)
	if !ok {
		p.refuse(Malformed, "an initial value of %.80s does not suit its type", v.Name)
	}
	gap := offset - uint64(len(v.Init))
	if p.initialised += gap + uint64(size); p.initialised > MaxInitialised {
		p.refuse(TooLarge, "initialisers span more than the limit of %d MiB", MaxInitialised>>20)
	}
	v.Init = append(v.Init, make([]byte, gap)...)
	v.Init = binary.LittleEndian.AppendUint64(v.Init, value)[:offset+uint64(size)]
}

func (p *parser) relocation(v *Var, r Reloc) {
	p.count(&p.operands, MaxOperands, "operands")
	if r.Symbol = p.next(); r.Symbol == "generic" && p.accept("(") {
		r.Symbol = p.take(tokenWord, "a variable")
		p.expect(")")
	}
	r.Addend = p.displacement()
	v.Relocs = append(v.Relocs, r)
}

// displacement reads the +N or -N after a name, if there is one.
func (p *parser) displacement() uint64 {
	if p.text != "+" && p.text != "-" {
		return 0
	}
	return p.integer(p.expression())
}
