package syntax

import "strings"

// block reads statements between braces onto p.body, and returns the line of the closing brace.
func (p *parser) block() int {
	p.enter()
	p.expect("{")
	for p.text != "}" {
		p.statement()
	}
	line := p.line
	p.next()
	p.leave()
	return line
}

func (p *parser) add(s Statement) {
	p.count(&p.statements, MaxStatements, "statements")
	p.body = append(p.body, s)
}

func (p *parser) statement() {
	s := Statement{Line: int32(p.line), Loc: p.loc}
	switch {
	case p.annotation(), p.accept(";"):
	case p.text == "{":
		p.add(Statement{Kind: Open})
		p.block()
		p.add(Statement{Kind: Close})
	case p.kind == tokenDirective:
		p.declarations(p.linkage(), func(v *Var) {
			p.body = append(p.body, Statement{Kind: Declaration, Line: s.Line, Var: v})
		})
	default:
		if p.accept("@") {
			s.GuardNegated = p.accept("!")
			s.Guard = p.take(tokenWord, "a predicate")
		}
		s.Name = p.take(tokenWord, "an instruction")
		if s.Guard == "" && p.accept(":") {
			p.labelled(s)
			return
		}
		p.inCall = strings.HasPrefix(s.Name, "call")
		s.Operands = p.operandsUntil(";")
		p.add(s)
	}
}

func (p *parser) labelled(s Statement) {
	switch {
	case p.accept(".branchtargets"):
		s.Kind, s.Operands = Targets, p.operandsUntil(";")
	case p.accept(".callprototype"), p.accept(".calltargets"):
		// An indirect call is checked against the function that it reaches, not against these.
		p.skipPast(";")
		return
	default:
		s.Kind = Label
	}
	p.add(s)
}

// operandsUntil reads operands apart by commas, and then closer.
func (p *parser) operandsUntil(closer string) []Operand {
	p.enter()
	first := len(p.pending)
	for more := p.text != closer; more; more = p.accept(",") {
		o := p.operand()
		if p.accept("|") {
			o = Operand{Kind: Pair, Items: []Operand{o, p.operand()}}
		}
		p.pending = append(p.pending, o)
	}
	p.expect(closer)
	p.leave()
	read := p.pending[first:]
	p.pending = p.pending[:first]
	if len(read) > len(p.spare) {
		p.spare = make([]Operand, max(len(read), 128))
	}
	kept := p.spare[:copy(p.spare, read):len(read)]
	p.spare = p.spare[len(read):]
	return kept
}

func (p *parser) isName() bool { return p.kind == tokenWord && p.text != "WARP_SZ" }

func (p *parser) operand() Operand {
	p.count(&p.operands, MaxOperands, "operands")
	if p.isName() {
		return p.named()
	}
	start := p.lexer
	switch p.next() {
	case "[":
		items := p.operandsUntil("]")
		if len(items) != 1 || items[0].Kind != Name && items[0].Kind != Integer || items[0].Negated {
			return Operand{Kind: Compound, Items: items}
		}
		return Operand{Kind: Address, Name: items[0].Name, Value: items[0].Value}
	case "{":
		return Operand{Kind: Vector, Items: p.operandsUntil("}")}
	case "!", "-":
		if p.isName() {
			return Operand{Name: p.next(), Negated: true}
		}
	case "(":
		if p.inCall {
			return Operand{Kind: List, Items: p.operandsUntil(")")}
		}
	}
	p.lexer = start
	return p.expression().operand()
}

func (p *parser) named() Operand {
	name := p.next()
	return Operand{Name: name, Value: p.displacement()}
}
