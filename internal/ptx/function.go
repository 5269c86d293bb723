package ptx

import (
	"github.com/pihost/pihost/internal/ptx/syntax"
)

// traits are facts about a function's code that decide how a launch is run and checked.
type traits uint8

const (
	callsIndirectly traits = 1 << iota
	hasBarrier
	narrowShared // it may touch less than 4 bytes of shared memory at a time
	communicates // it has atomic or volatile accesses, through which blocks may rightly meet
	prints
)

// function is a kernel or a device function, lowered.
type function struct {
	name      string
	unit      *unit
	line      int
	index     int
	isEntry   bool
	addressed bool
	reachedBy *entry       // the last kernel found to call it
	tree      *syntax.Func // dropped once lowered
	info      KernelInfo
	traits    traits

	code          []instr
	frameBytes    uint32
	constants     []constant
	constantBytes uint32
	paramRows     []paramRow
	blockBytes    uint32 // the size of blockBank
	callees       []*function
	shared        []*symbol

	// A kernel's params lie in the launch's parameters; a device function's in its local frame.
	params, results        []extent
	locals                 []extent // what a pointer may reach, by address
	localBytes, localAlign uint64
}

// constant is a row of constantBank: value, plus the address of symbol if there is one.
type constant struct {
	row    operand
	value  uint64
	symbol *symbol
}

// paramRow is a row of blockBank that each launch fills from its parameters.
type paramRow struct {
	row    operand
	offset int
}

// declare lays out the parameters, which callers need before the body is lowered.
func (f *function) declare(u *unit, tree *syntax.Func) {
	*f = function{name: f.name, index: f.index, unit: u, line: tree.Line, isEntry: tree.Entry, tree: tree, localAlign: 16}
	if !f.isEntry {
		for _, v := range tree.Results {
			f.results = append(f.results, f.addLocal(v))
		}
		for _, v := range tree.Params {
			f.params = append(f.params, f.addLocal(v))
		}
		return
	}
	f.info = KernelInfo{Name: f.name, Target: u.target,
		MaxThreads: Dim3{tree.MaxNTID[0], tree.MaxNTID[1], tree.MaxNTID[2]},
		ReqThreads: Dim3{tree.ReqNTID[0], tree.ReqNTID[1], tree.ReqNTID[2]}}
	for _, v := range tree.Params {
		at := extent{alignUp(uint64(f.info.ParamBytes), v.Align), v.Size}
		if v.Space != syntax.Param {
			u.refuse(Malformed, v.Line, "a kernel's parameter must be a .param")
		}
		if at.end() > maxParamBytes {
			u.refuse(TooLarge, v.Line, "the parameters of %.80s take more than the limit of %d bytes", f.name, maxParamBytes)
		}
		f.params, f.info.ParamBytes = append(f.params, at), int(at.end())
		f.info.Params = append(f.info.Params, Param{v.Name, int(at.start), int(v.Size), int(v.Align)})
	}
}

// addLocal gives a variable room in the frame for the whole call.
func (f *function) addLocal(v *syntax.Var) extent {
	at := f.reserve(f.localBytes, v)
	f.locals = append(f.locals, at)
	return at
}

func (f *function) reserve(from uint64, v *syntax.Var) extent {
	at := extent{alignUp(from, v.Align), v.Size}
	f.localBytes, f.localAlign = max(f.localBytes, at.end()+redZone), max(f.localAlign, v.Align)
	if at.end() > maxLocalBytes {
		f.unit.refuse(TooLarge, v.Line, "%.80s needs more than the limit of %d bytes of local memory", f.name, maxLocalBytes)
	}
	return at
}

// lowering turns the statements of one function into instrs.
type lowering struct {
	*compiler
	fn        *function
	code      []instr
	registers []register
	names     map[string]*binding
	families  map[string]*binding
	scopes    []scope
	paramTop  uint64 // where the next parameter of a call goes
	literals  map[constant]operand
	carry     operand

	registerResults []*binding // for each result; nil where it is a .param

	statement *syntax.Statement
	modifiers []string // those not yet understood
	guarded   bool
	guard     operand
	flip      mask
}

// register is a virtual register.
type register struct {
	width     width
	temporary bool // it lives within the instrs of one statement
}

func (l *lowering) function(c *compiler, f *function) {
	*l = lowering{compiler: c, fn: f, code: l.code[:0], registers: l.registers[:0], modifiers: l.modifiers,
		names: map[string]*binding{}, families: map[string]*binding{}, literals: map[constant]operand{}, paramTop: f.localBytes}
	f.blockBytes = blockSpecialBytes
	l.scopes = append(l.scopes, scope{})
	l.begin(&syntax.Statement{Line: int32(f.line), Name: f.name})
	l.bindParameters()
	for i := range f.tree.Body {
		l.lower(&f.tree.Body[i])
	}
	l.begin(&syntax.Statement{Line: int32(f.tree.EndLine), Name: "ret"})
	lowerReturn(l)
	l.closeScope()

	f.code = layOut(fuseProducts(dropInvariantCopies(l.code, len(l.registers)), len(l.registers)))
	f.frameBytes, f.info.Registers = allocateRegisters(f.code, l.registers)
	if f.frameBytes > maxFrameBytes {
		f.unit.refuse(TooLarge, f.line, "%.80s keeps more than the limit of %d bytes of registers live in each thread", f.name, maxFrameBytes/warpSize)
	}
	vectorise(f.code)
	f.tree = nil
}

func (l *lowering) bindParameters() {
	f := l.fn
	for i, v := range f.tree.Results {
		l.bindParameter(v, f.results[i])
		if l.registerResults = append(l.registerResults, nil); v.Space == syntax.Reg {
			l.registerResults[i] = l.names[v.Name]
		}
	}
	for i, v := range f.tree.Params {
		if l.bindParameter(v, f.params[i]); v.Space == syntax.Reg {
			l.loadFrame(l.names[v.Name].register, f.params[i])
		}
	}
}

func (l *lowering) bindParameter(v *syntax.Var, at extent) {
	switch {
	case v.Space == syntax.Reg && v.Vector > 1:
		l.refuse(Unsupported, "a vector cannot be a .reg parameter")
	case v.Space == syntax.Reg:
		l.declare(v)
	case l.fn.isEntry:
		l.bind(v.Name, &binding{kind: boundKernelParam, variable: v, extent: at})
	default:
		l.bind(v.Name, &binding{kind: boundFrame, variable: v, extent: at})
	}
}

// begin makes a statement the one that instrs and errors belong to.
func (l *lowering) begin(s *syntax.Statement) {
	l.statement, l.guarded = s, false
	if len(l.sites) >= syntax.MaxStatements {
		l.refuse(TooLarge, "the sources have more than the limit of %d instructions in all", syntax.MaxStatements)
	}
	l.sites = append(l.sites, site{l.fn, s.Line, s.Loc})
}

func (l *lowering) lower(s *syntax.Statement) {
	l.statement = s
	top := &l.scopes[len(l.scopes)-1]
	switch s.Kind {
	case syntax.Open:
		l.scopes = append(l.scopes, scope{paramTop: l.paramTop})
	case syntax.Close:
		l.closeScope()
	case syntax.Declaration:
		l.declare(s.Var)
	case syntax.Targets:
		l.bind(s.Name, &binding{kind: boundTargets, parts: s.Operands})
	case syntax.Label:
		if _, taken := top.labels[s.Name]; taken {
			l.refuse(Malformed, "this label is already defined")
		}
		if top.labels == nil {
			top.labels = map[string]int32{}
		}
		top.labels[s.Name] = int32(len(l.code))
	default:
		l.instruction(s)
	}
}
