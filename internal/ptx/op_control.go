package ptx

import (
	"fmt"

	"github.com/pihost/pihost/internal/ptx/printf"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

func (l *lowering) emitControl(c control, srcs ...operand) *instr {
	in := l.emit(nil, nil, srcs...)
	in.control = c
	return in
}

func (l *lowering) branchTo(label syntax.Operand, index int) {
	if label.Kind != syntax.Name {
		l.refuse(Malformed, "expected a label")
	}
	l.useLabel(labelUse{label.Name, len(l.code) - 1, index})
}

func lowerBranch(l *lowering) {
	l.has("uni")
	l.emitControl(branch)
	l.branchTo(l.operands(1)[0], 0)
}

func lowerBranchList(l *lowering) {
	l.mustHave("idx")
	l.has("uni")
	given := l.operands(2)
	list := l.names[given[1].Name]
	if list == nil || list.kind != boundTargets {
		l.refuse(Malformed, "%.80s is not a list of .branchtargets", given[1].Name)
	}
	if l.branchTargets += len(list.parts); l.branchTargets > syntax.MaxStatements {
		l.refuse(TooLarge, "indirect branches have more than the limit of %d targets in all", syntax.MaxStatements)
	}
	l.emitControl(branchList, l.source(given[0], b32Type)).extra = &extra{targets: make([]int32, len(list.parts))}
	for i, label := range list.parts {
		l.branchTo(label, i)
	}
}

func lowerReturn(l *lowering) {
	l.has("uni")
	if l.operands(0); l.fn.isEntry {
		l.emitControl(exit)
		return
	}
	for i, register := range l.registerResults {
		if register != nil {
			l.storeFrame(l.fn.results[i], register.register)
		}
	}
	l.emitControl(leave)
}

func lowerExit(l *lowering) {
	l.operands(0)
	l.emitControl(exit)
}

func lowerTrap(l *lowering) {
	l.operands(0)
	l.emit(func(w *warp, in *instr, m mask) { panic(w.fault(Trap, in, m.first(), "")) }, nil)
}

func lowerSleep(l *lowering) {
	t := l.typeIn("u32")
	l.emit(func(w *warp, in *instr, m mask) {
		w.block.ticks += min(w.lane(in.src[0], m.first()), 1e6) // PTX's longest sleep
		w.budget -= pollCost
	}, nil, l.source(l.operands(1)[0], t))
}

func lowerCall(l *lowering) {
	l.has("uni")
	l.refuseLeftovers()
	given := l.statement.Operands
	list := func() (items []syntax.Operand) {
		if len(given) > 0 && given[0].Kind == syntax.List {
			items, given = given[0].Items, given[1:]
		}
		return items
	}
	results := list()
	if len(given) == 0 || given[0].Kind != syntax.Name {
		l.refuse(Malformed, "expected a function")
	}
	target := given[0]
	given = given[1:]
	args, site, top := list(), &extra{}, l.paramTop
	for _, arg := range args {
		at, passed := l.callSlot(arg)
		if site.args = append(site.args, at); !passed {
			l.storeFrame(at, l.anySource(arg, literalType(arg)))
		}
	}
	for _, result := range results {
		at, _ := l.callSlot(result)
		site.results = append(site.results, at)
	}
	l.emitCall(target, site)
	for i, result := range results {
		if b := l.names[result.Name]; b == nil || b.kind != boundFrame {
			l.loadFrame(l.anyDestination(result, width8), site.results[i])
		}
	}
	l.paramTop = top
}

func literalType(o syntax.Operand) syntax.Type {
	if o.Kind == syntax.Single {
		return f32Type
	}
	return b64Type
}

// callSlot gives the place of a .param, or makes one for a register or a literal.
func (l *lowering) callSlot(o syntax.Operand) (at extent, isParam bool) {
	if b := l.names[o.Name]; o.Kind == syntax.Name && b != nil && b.kind == boundFrame {
		return b.extent, true
	}
	return l.reserveParam(&syntax.Var{Line: int(l.statement.Line), Size: 8, Align: 8}), false
}

func (l *lowering) emitCall(target syntax.Operand, site *extra) {
	if _, _, isRegister := l.lookUp(target.Name); isRegister {
		l.fn.traits |= callsIndirectly
		l.emitControl(call, l.source(target, b64Type)).extra = site
		return
	}
	if s := l.fn.unit.symbols[target.Name]; s != nil && !s.defined && l.emitSystemCall(target.Name, site) {
		return
	}
	site.callee = l.symbolNamed(target.Name).function
	if problem := site.mismatch(site.callee); problem != "" {
		l.refuse(Malformed, "%.200s %s", target.Name, problem)
	}
	l.fn.callees = append(l.fn.callees, site.callee)
	l.emitControl(call).extra = site
}

// mismatch says why a call cannot go to a function; "" if it can.
func (site *extra) mismatch(callee *function) string {
	switch {
	case callee == nil || callee.isEntry:
		return "is not a device function"
	case len(site.args) != len(callee.params) || len(site.results) > len(callee.results):
		return fmt.Sprintf("takes %d parameters and gives %d results, but the call has %d and %d",
			len(callee.params), len(callee.results), len(site.args), len(site.results))
	}
	return ""
}

// emitSystemCall lowers a call to a function that the driver supplies, if name is one.
func (l *lowering) emitSystemCall(name string, site *extra) bool {
	arguments := func(widths ...width) (values []operand) {
		if len(site.args) != len(widths) {
			l.refuse(Malformed, "%s takes %d parameters", name, len(widths))
		}
		for i, w := range widths {
			values = append(values, l.loadFrame(l.temporary(w), site.args[i]))
		}
		return values
	}
	switch name {
	case "vprintf":
		l.fn.traits |= prints
		count := l.emitTo(l.temporary(width32), printLanes, arguments(width64, width64)...)
		for _, result := range site.results {
			l.storeFrame(result, count)
		}
	case "__assertfail":
		l.emit(failAssertion, nil, arguments(width64, width64, width32, width64, width8)...)
	case "malloc", "free":
		l.refuse(Unsupported, "%s is not supported: a kernel has no heap", name)
	default:
		return false
	}
	return true
}

func (w *warp) peeker(in *instr, lane int) printf.Memory {
	return func(address uint64, size uint8) uint64 { return w.peek(in, lane, address, size) }
}

func printLanes(w *warp, in *instr, m mask) {
	for ; m != 0; m &= m - 1 {
		lane, count := m.first(), -1
		if format := w.lane(in.src[0], lane); format != 0 {
			var text []byte
			text, count = printf.Format(w.peeker(in, lane), format, w.lane(in.src[1], lane))
			w.grid.print(text)
		}
		row[int32](w, in.dst[0])[lane] = int32(count)
	}
	w.progressed = true
}

func failAssertion(w *warp, in *instr, m mask) {
	lane := m.first()
	text := func(i int) string { return w.peeker(in, lane).String(w.lane(in.src[i], lane)) }
	panic(w.fault(Assert, in, lane, "%q in %q at %q line %d", text(0), text(3), text(1), w.lane(in.src[2], lane)))
}

func lowerBarrier(l *lowering) {
	if l.has("warp") {
		l.mustHave("sync")
		l.emitCollective(func(*warp, *instr, mask) {}, nil, l.source(l.operands(1)[0], b32Type))
		return
	}
	l.has("cta")
	kind := l.mustHave("sync", "arrive", "red")
	site := &extra{aligned: l.has("aligned") || l.opcode() == "bar", arrives: kind == "arrive"}
	given, vote := l.statement.Operands, l.literal(widthPredicate, 0)
	var run runFunc
	var dsts []operand
	if kind == "red" {
		reduction, t := l.mustHave("popc", "and", "or"), l.typeIn("u32", "pred")
		given = l.operands(min(max(len(given), 3), 4))
		dsts, vote = []operand{l.destination(given[0], widthOf(t))}, l.source(given[len(given)-1], predType)
		given = given[1 : len(given)-1]
		run = func(w *warp, in *instr, m mask) {
			w.broadcast(in.dst[0], m, w.block.tally.result(reduction))
		}
	} else {
		given = l.operands(min(max(len(given), 1+int(truth(site.arrives))), 2))
	}
	count := l.literal(width32, 0)
	if site.counted = len(given) == 2; site.counted {
		count = l.source(given[1], b32Type)
	}
	l.fn.traits |= hasBarrier
	in := l.emit(run, dsts, l.source(given[0], b32Type), count, vote)
	in.control, in.extra = barrier, site
}
