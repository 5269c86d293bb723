package ptx

import (
	"errors"
	"fmt"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

const (
	newestVersion  = 95       // CUDA 13.5's
	maxStaticBytes = 48 << 10 // of shared memory
	maxConstBytes  = 64 << 10 // in one source
	maxParamBytes  = 32764
	maxLocalBytes  = 512 << 10 // for each thread
	maxFrameBytes  = 1 << 20   // of register rows for one call by one warp
	maxInstrs      = 2 << 20
	maxLinkSteps   = 1 << 24 // calls and variables followed, over all kernels

	// redZone is the gap after each shared and local variable, where an overrun lands.
	redZone = 32
)

// Program is linked, checked code that belongs to no device yet. It is safe for concurrent use.
type Program struct {
	functions []*function
	entries   []*entry
	byName    map[string]*entry
	variables []*symbol   // .global and .const
	addressed []*function // those that an indirect call may reach
	sites     []site
}

// unit is one source.
type unit struct {
	name    string
	target  int
	files   map[int]string
	symbols map[string]*symbol

	constBytes uint64
}

// symbol is a function, or a variable outside local memory.
type symbol struct {
	name     string
	unit     *unit
	line     int
	linkage  syntax.Linkage
	defined  bool
	variable *syntax.Var
	function *function
	index    int       // into Program.variables
	relocs   []*symbol // the target of each of variable.Relocs
}

// site is a PTX instruction.
type site struct {
	function *function
	line     int32
	loc      syntax.Loc
}

// position describes a site, reached by way of the call at outer. That is the site itself if no call is known.
func (p *Program) position(index, outer int32) Position {
	s, call := p.sites[index], p.sites[outer]
	at := Position{Source: s.function.unit.name, Line: int(s.line), Origin: s.function.unit.sourceLine(s.loc.Place)}
	if caller := call.function.unit.sourceLine(call.loc.Outer); caller != at.Origin {
		at.Caller = caller
	}
	return at
}

func (u *unit) sourceLine(place syntax.Place) SourceLine {
	if place.Line == 0 {
		return SourceLine{}
	}
	return SourceLine{u.files[int(place.File)], int(place.Line)}
}

type compiler struct {
	*Program
	capability int
	exported   map[string]*symbol
	reserved   *symbol // the shared memory that the system reserves, once some code uses it

	instrs, linkSteps, branchTargets int // counted against the limits
}

func (u *unit) refuse(kind CompileErrorKind, line int, format string, args ...any) {
	panic(&CompileError{kind, u.name, line, fmt.Sprintf(format, args...)})
}

// Compile parses and links sources: an .extern of one resolves to a definition in another. Every
// instruction is checked here. The error is a *[CompileError].
func Compile(options Options, sources ...Source) (program *Program, err error) {
	defer func() {
		switch refusal := recover().(type) {
		case nil:
		case *CompileError:
			err = refusal
		default:
			panic(refusal)
		}
	}()
	c := compiler{Program: &Program{byName: map[string]*entry{}}, capability: options.Capability, exported: map[string]*symbol{}}
	if c.capability == 0 {
		c.capability = 90
	}
	for _, source := range sources {
		c.declare(source)
	}
	var lowering lowering
	for _, f := range c.functions {
		lowering.function(&c, f)
	}
	for _, v := range c.variables {
		if v.relocs == nil {
			c.relocate(v, func(name string) *symbol { return v.unit.resolve(name, v.line) })
		}
	}
	for _, f := range c.functions {
		if f.isEntry {
			c.addEntry(f)
		}
	}
	return c.Program, nil
}

func (c *compiler) parse(source Source) (*unit, *syntax.Module) {
	u := &unit{name: source.Name, symbols: map[string]*symbol{}}
	m, err := syntax.Parse(source.Text)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		kinds := [...]CompileErrorKind{syntax.Malformed: Malformed, syntax.Unsupported: Unsupported, syntax.TooLarge: TooLarge}
		u.refuse(kinds[bad.Cause], bad.Line, "%s", bad.Message)
	}
	switch {
	case m.Version > newestVersion:
		u.refuse(BadVersion, m.VersionLine, ".version %d.%d is newer than %d.%d, the newest supported",
			m.Version/10, m.Version%10, newestVersion/10, newestVersion%10)
	case m.Target > c.capability:
		u.refuse(BadTarget, m.TargetLine, ".target sm_%d is newer than the device, which is sm_%d", m.Target, c.capability)
	case m.TargetExact && m.Target != c.capability:
		u.refuse(BadTarget, m.TargetLine, ".target sm_%da runs on that architecture alone, and the device is sm_%d", m.Target, c.capability)
	}
	u.target, u.files = m.Target, m.Files
	return u, m
}

// declare enters the names of one source, so that any function can then be lowered.
func (c *compiler) declare(source Source) {
	u, m := c.parse(source)
	for _, v := range m.Vars {
		if v.Space != syntax.Global && v.Space != syntax.Const && v.Space != syntax.Shared {
			u.refuse(Unsupported, v.Line, "%.80s must be .global, .const or .shared outside a function", v.Name)
		}
		c.declareVariable(c.symbolFor(u, v.Name, v.Linkage), u, v)
	}
	for _, tree := range m.Funcs {
		s := c.symbolFor(u, tree.Name, tree.Linkage)
		if !tree.Defined || !s.define(u, tree.Line, tree.Linkage) {
			continue
		}
		if s.variable != nil {
			u.refuse(Unresolved, tree.Line, "%.80s is both a function and a variable", s.name)
		}
		if s.function == nil {
			s.function = &function{name: tree.Name, index: len(c.functions)}
			c.functions = append(c.functions, s.function)
		}
		s.function.declare(u, tree)
	}
	for _, alias := range m.Aliases {
		target := u.resolve(alias.Target, alias.Line)
		s := c.symbolFor(u, alias.Name, syntax.Private)
		if target.function == nil || s.variable != nil {
			u.refuse(Malformed, alias.Line, ".alias takes functions")
		}
		if s.define(u, alias.Line, syntax.Visible) {
			s.function = target.function
		}
	}
}

// symbolFor finds or makes the symbol behind a name at the top level of a source.
func (c *compiler) symbolFor(u *unit, name string, linkage syntax.Linkage) *symbol {
	s := u.symbols[name]
	if s == nil && linkage != syntax.Private {
		s = c.exported[name]
	}
	if s == nil {
		s = &symbol{name: name}
	}
	if u.symbols[name] = s; linkage != syntax.Private && c.exported[name] == nil {
		c.exported[name] = s
	}
	return s
}

// define reports whether a definition is the one to keep.
func (s *symbol) define(u *unit, line int, linkage syntax.Linkage) bool {
	switch {
	case s.defined && linkage == syntax.Weak:
		return false
	case s.defined && s.linkage != syntax.Weak:
		u.refuse(Unresolved, line, "%.80s is already defined at %s", s.name, Position{Source: s.unit.name, Line: s.line})
	}
	s.defined, s.unit, s.line, s.linkage = true, u, line, linkage
	return true
}

func (c *compiler) declareVariable(s *symbol, u *unit, v *syntax.Var) {
	if s.function != nil || s.variable != nil && s.variable.Space != v.Space {
		u.refuse(Unresolved, v.Line, "%.80s is declared as two different things", v.Name)
	}
	if v.Linkage == syntax.Extern {
		if s.variable == nil {
			s.variable = v
		}
		return
	}
	if v.Space == syntax.Const {
		if u.constBytes += v.Size; u.constBytes > maxConstBytes {
			u.refuse(TooLarge, v.Line, "with %.80s, the source has more than the limit of %d bytes of constant memory", v.Name, maxConstBytes)
		}
	}
	first := !s.defined
	if s.define(u, v.Line, v.Linkage) {
		s.variable = v
	}
	if first && v.Space != syntax.Shared {
		s.index = len(c.variables)
		c.variables = append(c.variables, s)
	}
}

// isDynamic reports whether the symbol names the launch's dynamic shared memory.
func (s *symbol) isDynamic() bool {
	return !s.defined && s.variable != nil && s.variable.Space == syntax.Shared
}

func (u *unit) resolve(name string, line int) *symbol {
	s := u.symbols[name]
	switch {
	case s == nil:
		u.refuse(Malformed, line, "%.80s is not declared", name)
	case !s.defined && !s.isDynamic():
		u.refuse(Unresolved, line, "%.200s is declared, but no source defines it", name)
	}
	return s
}

// relocate finds the symbols that a variable's initialiser names.
func (c *compiler) relocate(v *symbol, resolve func(name string) *symbol) {
	for _, reloc := range v.variable.Relocs {
		target := resolve(reloc.Symbol)
		if target.function != nil {
			c.takeAddress(target.function)
		} else if target.variable.Space == syntax.Shared {
			v.unit.refuse(Malformed, v.line, "an initialiser cannot hold the address of %.80s, which is .shared", target.name)
		}
		v.relocs = append(v.relocs, target)
	}
}

func (c *compiler) takeAddress(f *function) {
	if !f.addressed {
		f.addressed = true
		c.addressed = append(c.addressed, f)
	}
}
