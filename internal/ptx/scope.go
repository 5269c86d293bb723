package ptx

import (
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

type bindingKind uint8

const (
	boundRegister bindingKind = iota
	boundFamily
	boundVector
	boundFrame // a local variable, or a parameter of a call
	boundKernelParam
	boundSymbol
	boundTargets
)

// binding is what a name means inside a function.
type binding struct {
	kind     bindingKind
	depth    int
	hides    *binding
	variable *syntax.Var
	register operand
	members  map[int]operand // of a family, once used
	parts    []syntax.Operand
	extent   extent
	symbol   *symbol
}

// scope is one pair of braces.
type scope struct {
	names    []string
	labels   map[string]int32
	pending  []labelUse
	paramTop uint64
}

// labelUse is a branch whose label is not known yet.
type labelUse struct {
	label string
	instr int
	index int // into extra.targets
}

// maxVectorFamily bounds name<N> for vector and 128-bit registers, which are all made at once.
const maxVectorFamily = 4096

// familyMark starts the key of a family of registers, which no name can.
const familyMark = "<"

// table gives the map that holds a key, and the name in it.
func (l *lowering) table(key string) (map[string]*binding, string) {
	if prefix, ok := strings.CutPrefix(key, familyMark); ok {
		return l.families, prefix
	}
	return l.names, key
}

func (l *lowering) bind(key string, b *binding) {
	table, name := l.table(key)
	b.depth, b.hides = len(l.scopes), table[name]
	if b.hides != nil && b.hides.depth == b.depth && name != "_" {
		l.refuse(Malformed, "%.80s is already declared", name)
	}
	top := &l.scopes[len(l.scopes)-1]
	table[name], top.names = b, append(top.names, key)
}

func (l *lowering) closeScope() {
	closed := l.scopes[len(l.scopes)-1]
	l.scopes = l.scopes[:len(l.scopes)-1]
	for _, key := range closed.names {
		table, name := l.table(key)
		table[name] = table[name].hides
	}
	l.paramTop = closed.paramTop
	if n := len(l.fn.locals); n > 0 {
		l.paramTop = max(l.paramTop, l.fn.locals[n-1].end()+redZone)
	}
	for _, use := range closed.pending {
		in := &l.code[use.instr]
		switch target, found := closed.labels[use.label]; {
		case found && in.control == branchList:
			in.extra.targets[use.index] = target
		case found:
			in.target = target
		case len(l.scopes) == 0:
			l.fn.unit.refuse(Malformed, int(l.sites[in.site].line), "the label %.80s is not defined", use.label)
		default:
			l.useLabel(use)
		}
	}
}

func (l *lowering) useLabel(use labelUse) {
	top := &l.scopes[len(l.scopes)-1]
	top.pending = append(top.pending, use)
}

func (l *lowering) declare(v *syntax.Var) {
	b := &binding{variable: v}
	switch {
	case v.Space == syntax.Reg && v.Family > 0 && v.Vector > 1:
		member := *v
		if v.Family > maxVectorFamily {
			l.refuse(TooLarge, "%.80s has more than the limit of %d vector registers", v.Name, maxVectorFamily)
		}
		for n := range v.Family {
			member.Name, member.Family = v.Name+strconv.Itoa(n), 0
			l.declare(&member)
		}
		return
	case v.Space == syntax.Reg && v.Family > 0:
		b.kind, b.members = boundFamily, map[int]operand{}
		l.bind(familyMark+v.Name, b)
		return
	case v.Space == syntax.Reg && v.Vector > 1:
		b.kind = boundVector
		for i := range v.Vector {
			l.countStep()
			part := l.newRegister(widthOf(v.Type), false)
			l.bind(v.Name+"."+"xyzw"[i:i+1], &binding{register: part})
			l.bind(v.Name+"."+"rgba"[i:i+1], &binding{register: part})
			b.parts = append(b.parts, syntax.Operand{Name: v.Name + "." + "xyzw"[i:i+1]})
		}
	case v.Space == syntax.Reg:
		b.register = l.newRegister(widthOf(v.Type), false)
	case v.Space == syntax.Local:
		b.kind, b.extent = boundFrame, l.fn.addLocal(v)
		l.paramTop = l.fn.localBytes
		l.fn.info.LocalBytes += int(v.Size)
	case v.Space == syntax.Param:
		b.kind, b.extent = boundFrame, l.reserveParam(v)
	case v.Linkage == syntax.Extern:
		l.declareVariable(l.symbolFor(l.fn.unit, v.Name, v.Linkage), l.fn.unit, v)
		return
	default:
		b.kind, b.symbol = boundSymbol, &symbol{name: v.Name}
		l.declareVariable(b.symbol, l.fn.unit, v)
		l.relocate(b.symbol, l.symbolNamed)
	}
	l.bind(v.Name, b)
}

// reserveParam gives a parameter of a call room until its scope closes.
func (l *lowering) reserveParam(v *syntax.Var) extent {
	at := l.fn.reserve(l.paramTop, v)
	l.paramTop = at.end()
	return at
}

func (l *lowering) newRegister(w width, temporary bool) operand {
	if len(l.registers) >= syntax.MaxOperands {
		l.refuse(TooLarge, "the function has more than the limit of %d registers", syntax.MaxOperands)
	}
	l.registers = append(l.registers, register{w, temporary})
	return rowAt(frameBank, w, uint32(len(l.registers)-1)*rowAlign)
}

func (l *lowering) temporary(w width) operand { return l.newRegister(w, true) }

// lookUp finds a name of the function: a register, or else a binding.
func (l *lowering) lookUp(name string) (register operand, other *binding, found bool) {
	b := l.names[name]
	digits := len(name)
	for digits > 0 && name[digits-1]-'0' < 10 {
		digits--
	}
	if family := l.families[name[:digits]]; family != nil {
		n, err := strconv.Atoi(name[digits:])
		for family != nil && n >= family.variable.Family {
			family = family.hides
		}
		if err == nil && family != nil && (b == nil || b.depth < family.depth) {
			member, used := family.members[n]
			if !used {
				member = l.newRegister(widthOf(family.variable.Type), false)
				family.members[n] = member
			}
			return member, nil, true
		}
	}
	if b != nil && b.kind == boundRegister {
		return b.register, nil, true
	}
	return 0, b, b != nil
}

func (l *lowering) symbolNamed(name string) *symbol {
	if b := l.names[name]; b != nil && b.kind == boundSymbol {
		return b.symbol
	}
	return l.fn.unit.resolve(name, int(l.statement.Line))
}
