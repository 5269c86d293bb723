package syntax

import (
	"bytes"
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"
)

type parser struct {
	lexer
	module    Module
	loc       Loc
	inlinedAt map[column]Place // the Outer of each inlined .loc, when it was last given
	inCall    bool             // parentheses hold a list, not an expression

	// Counted against the limits.
	depth, statements, operands int
	initialised                 uint64

	// Operands gather on pending, then move to spare, so that a statement costs no allocation.
	pending, spare []Operand
	body           []Statement
}

// Parse reads one source, up to any NUL byte. The error is an *[Error].
func Parse(text []byte) (module *Module, err error) {
	p := &parser{line: 1, inlinedAt: map[column]Place{}}
	defer func() {
		switch refusal := recover().(type) {
		case nil:
		case *Error:
			err = refusal
		default:
			panic(refusal)
		}
	}()
	text, _, _ = bytes.Cut(text[:min(len(text), MaxBytes+1)], []byte{0})
	if len(text) > MaxBytes {
		p.line = 0
		p.refuse(TooLarge, "the text is longer than the limit of %d MiB", MaxBytes>>20)
	}
	p.source = strings.TrimPrefix(string(text), "\uFEFF")
	p.next()
	p.header()
	for p.kind != tokenEnd {
		p.topLevel()
	}
	return &p.module, nil
}

func (p *parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		p.refuse(TooLarge, "nesting is deeper than the limit of %d", MaxDepth)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) count(counter *int, limit int, what string) {
	if *counter++; *counter > limit {
		p.refuse(TooLarge, "the text has more than the limit of %d %s", limit, what)
	}
}

func (p *parser) header() {
	m := &p.module
	if !p.accept(".version") {
		p.expected("PTX text, which starts with .version")
	}
	m.VersionLine = p.line
	version, err := strconv.ParseFloat(p.text, 64)
	if p.kind != tokenNumber || err != nil || version > 1000 {
		p.expected("a version such as 8.0")
	}
	m.Version = int(math.Round(version * 10))
	p.next()

	m.TargetLine = p.line
	p.expect(".target")
	for more := true; more; more = p.accept(",") {
		switch name := p.take(tokenWord, "a target such as sm_80"); name {
		case "debug", "texmode_unified", "texmode_independent":
		default:
			digits := strings.TrimPrefix(strings.TrimPrefix(name, "sm_"), "compute_")
			m.TargetExact = strings.HasSuffix(digits, "a")
			if m.Target, err = strconv.Atoi(strings.TrimRight(digits, "af")); err != nil {
				p.refuse(Unsupported, "unknown target %.40q", name)
			}
		}
	}
	if m.Target == 0 {
		p.refuse(Malformed, ".target names no architecture")
	}
	if !p.accept(".address_size") || p.text != "64" {
		p.refuse(Unsupported, "only .address_size 64 is supported")
	}
	p.next()
}

func (p *parser) topLevel() {
	p.count(&p.statements, MaxStatements, "statements")
	if p.annotation() {
		return
	}
	if line := p.line; p.accept(".alias") {
		name := p.take(tokenWord, "a name")
		p.expect(",")
		p.module.Aliases = append(p.module.Aliases, Alias{name, p.take(tokenWord, "a function"), line})
		p.expect(";")
		return
	}
	linkage := p.linkage()
	if p.text == ".entry" || p.text == ".func" {
		p.module.Funcs = append(p.module.Funcs, p.function(linkage))
		return
	}
	p.declarations(linkage, func(v *Var) { p.module.Vars = append(p.module.Vars, v) })
}

func (p *parser) linkage() Linkage {
	switch {
	case p.accept(".visible"):
		return Visible
	case p.accept(".weak"), p.accept(".common"):
		return Weak
	case p.accept(".extern"):
		return Extern
	}
	return Private
}

// annotation reads a directive that carries debugging data or a hint, if one comes next.
func (p *parser) annotation() bool {
	switch {
	case p.kind != tokenDirective:
		return false
	case p.accept(".loc"):
		p.location()
	case p.accept(".file"):
		p.file()
	case p.accept(".pragma"):
		for more := true; more; more = p.accept(",") {
			p.take(tokenString, "a string")
		}
		p.expect(";")
	case p.accept(".section"):
		p.skipPast("}")
	default:
		return false
	}
	return true
}

// column is a place as .loc gives it.
type column struct {
	Place
	column uint64
}

func (p *parser) column() column {
	return column{Place{int32(p.number("a file number", math.MaxInt32)), int32(p.number("a line", math.MaxInt32))}, p.literal().bits}
}

// location reads a .loc. Its inlined_at names an earlier one, which may be inlined in turn.
func (p *parser) location() {
	at := p.column()
	p.loc = Loc{at.Place, at.Place}
	inlined := false
	for p.accept(",") {
		if p.accept("inlined_at") {
			caller := p.column()
			p.loc.Outer, inlined = cmp.Or(p.inlinedAt[caller], caller.Place), true
		} else {
			p.expect("function_name")
			p.next()
			p.displacement()
		}
	}
	if inlined {
		p.inlinedAt[at] = p.loc.Outer
	} else {
		delete(p.inlinedAt, at)
	}
}

func (p *parser) file() {
	index := int(p.number("a file number", math.MaxInt32))
	name := p.fileName()
	if p.kind == tokenString { // LLVM may give the folder first
		name = path.Join(name, p.fileName())
	}
	for p.accept(",") {
		p.literal()
	}
	if p.module.Files == nil {
		p.module.Files = map[int]string{}
	}
	p.module.Files[index] = path.Clean(name)
}

func (p *parser) fileName() string {
	quoted := p.take(tokenString, "a file name")
	if name, err := strconv.Unquote(quoted); err == nil {
		return name
	}
	return quoted[1 : len(quoted)-1]
}

func (p *parser) skipPast(text string) {
	for !p.accept(text) {
		if p.kind == tokenEnd {
			p.expect(text)
		}
		p.next()
	}
}

func (p *parser) function(linkage Linkage) *Func {
	f := &Func{Line: p.line, Linkage: linkage}
	f.Entry = p.next() == ".entry"
	if p.accept(".attribute") {
		p.refuse(Unsupported, "the directive .attribute is not supported on a function")
	}
	if !f.Entry {
		f.Results = p.parameters()
	}
	f.Name = p.take(tokenWord, "a function's name")
	f.Params = p.parameters()
	for p.tuning(f) {
	}
	if p.accept(";") {
		return f
	}
	p.loc, p.body = Loc{}, p.body[:0]
	f.EndLine = p.block()
	f.Defined, f.Body = true, append([]Statement(nil), p.body...)
	return f
}

func (p *parser) parameters() (params []*Var) {
	if !p.accept("(") || p.accept(")") {
		return nil
	}
	for more := true; more; more = p.accept(",") {
		v := p.declarator(p.specifiers())
		if v.Space != Param && v.Space != Reg || v.Family > 0 {
			p.refuse(Malformed, "the parameter %.80s must be one .param or .reg", v.Name)
		}
		if v.Size == 0 && v.Space == Param {
			p.refuse(Unsupported, "the parameter %.80s has no size", v.Name)
		}
		params = append(params, v)
	}
	p.expect(")")
	return params
}

// tuning reads one directive between a function's parameters and its body.
func (p *parser) tuning(f *Func) bool {
	switch p.text {
	case ".maxntid":
		f.MaxNTID = p.dimensions()
	case ".reqntid":
		f.ReqNTID = p.dimensions()
	case ".minnctapersm", ".maxnctapersm", ".maxnreg", ".maxclusterrank", ".abi_preserve", ".abi_preserve_control":
		p.next()
		p.literal()
	case ".noreturn":
		p.next()
	case ".pragma":
		p.annotation()
	case ".reqnctapercluster", ".explicitcluster", ".blocksareclusters":
		p.refuse(Unsupported, "the directive %s is not supported: clusters are not simulated", p.text)
	default:
		return false
	}
	return true
}

func (p *parser) dimensions() [3]uint32 {
	p.next()
	size := [3]uint32{1, 1, 1}
	for i := 0; i == 0 || i < 3 && p.accept(","); i++ {
		size[i] = uint32(p.number("a block dimension", 1<<20))
	}
	return size
}
