package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

var (
	predType = syntax.Type{Class: syntax.Predicate, Bits: 1}
	b32Type  = syntax.Type{Class: syntax.Bits, Bits: 32}
	b64Type  = syntax.Type{Class: syntax.Bits, Bits: 64}
	f32Type  = syntax.Type{Class: syntax.Float, Bits: 32}
)

// The types that instructions take.
var (
	integerTypes = []string{"u16", "u32", "u64", "s16", "s32", "s64"}
	wordTypes    = []string{"u32", "u64", "s32", "s64"}
	int32Types   = []string{"u32", "s32"}
	bitTypes     = []string{"b16", "b32", "b64"}
	floatTypes   = []string{"f32", "f64", "f16", "f16x2", "bf16", "bf16x2"}
	scalarTypes  = []string{"u16", "u32", "u64", "s16", "s32", "s64", "b16", "b32", "b64", "f32", "f64"}
	memoryTypes  = []string{"u16", "u32", "u64", "s16", "s32", "s64", "b16", "b32", "b64", "f32", "f64", "u8", "s8", "b8"}
)

func (l *lowering) refuse(kind CompileErrorKind, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if l.statement.Name != "" {
		message = fmt.Sprintf("%.100s: %s", l.statement.Name, message)
	}
	l.fn.unit.refuse(kind, int(l.statement.Line), "%s", message)
}

// instruction lowers one instruction. A modifier that its lowering leaves untaken refuses it, so
// none is ever ignored by accident.
func (l *lowering) instruction(s *syntax.Statement) {
	l.begin(s)
	l.modifiers = slices.AppendSeq(l.modifiers[:0], strings.SplitSeq(s.Name, "."))
	l.modifiers = slices.Delete(l.modifiers, 0, 1)
	if s.Guard != "" {
		l.guard = l.source(syntax.Operand{Name: s.Guard}, predType)
		l.guarded, l.flip = true, -mask(truth(s.GuardNegated))
	}
	lower := loweringFor(l.opcode())
	if lower == nil {
		l.refuse(Unsupported, "this instruction is not supported")
	}
	lower(l)
	l.refuseLeftovers()
}

func (l *lowering) refuseLeftovers() {
	if len(l.modifiers) > 0 {
		l.refuse(Unsupported, "the modifier .%.40s is not supported here", l.modifiers[0])
	}
}

func (l *lowering) opcode() string {
	opcode, _, _ := strings.Cut(l.statement.Name, ".")
	return opcode
}

// needs refuses an instruction that is newer than the source's target, as ptxas does.
func (l *lowering) needs(target int) {
	if l.fn.unit.target < target {
		l.refuse(Malformed, "this needs .target sm_%d or newer", target)
	}
}

// oneOf takes the first modifier that is among the choices; "" if there is none.
func (l *lowering) oneOf(choices ...string) string {
	for i, modifier := range l.modifiers {
		if slices.Contains(choices, modifier) {
			l.modifiers = slices.Delete(l.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

func (l *lowering) has(modifier string) bool { return l.oneOf(modifier) != "" }

func (l *lowering) mustHave(choices ...string) string {
	modifier := l.oneOf(choices...)
	if modifier == "" {
		l.refuse(Unsupported, "only the forms with .%s are supported", strings.Join(choices, ", ."))
	}
	return modifier
}

// typeIn takes the first modifier that is one of some types.
func (l *lowering) typeIn(names ...string) syntax.Type {
	t, _ := syntax.TypeNamed(l.mustHave(names...))
	return t
}

// isFloat reports whether the instruction's last modifier is a floating-point type.
func (l *lowering) isFloat() bool {
	return len(l.modifiers) > 0 && slices.Contains(floatTypes, l.modifiers[len(l.modifiers)-1])
}

// operands requires a number of operands. Call it once all modifiers are taken.
func (l *lowering) operands(n int) []syntax.Operand {
	l.refuseLeftovers()
	if got := len(l.statement.Operands); got != n {
		l.refuse(Malformed, "expected %d operands, found %d", n, got)
	}
	return l.statement.Operands
}

// signature requires a destination and sources of some types, and resolves them.
func (l *lowering) signature(result syntax.Type, sources ...syntax.Type) (operand, []operand) {
	given := l.operands(1 + len(sources))
	srcs := make([]operand, len(sources))
	for i, t := range sources {
		srcs[i] = l.source(given[1+i], t)
	}
	return l.destination(given[0], widthOf(result)), srcs
}

// items gives the n elements of a vector operand.
func (l *lowering) items(o syntax.Operand, n int) []syntax.Operand {
	items := l.vectorItems(o)
	if items == nil {
		items = []syntax.Operand{o}
	}
	if len(items) != n {
		l.refuse(Malformed, "expected a vector of %d, found %d", n, len(items))
	}
	return items
}

func (l *lowering) vectorItems(o syntax.Operand) []syntax.Operand {
	if b := l.names[o.Name]; o.Kind == syntax.Name && b != nil && b.kind == boundVector {
		return b.parts
	}
	if o.Kind == syntax.Vector {
		return o.Items
	}
	return nil
}

func (l *lowering) requireWidth(o syntax.Operand, got, want width) {
	if got == want {
		return
	}
	names := [...]string{"8 bits", "16 bits", "32 bits", "64 bits", "a predicate"}
	l.refuse(Malformed, "%.80s holds %s, where %s must go", o.Name, names[got], names[want])
}

// anyDestination resolves a register to write, of any width; the sink _ has the one given.
func (l *lowering) anyDestination(o syntax.Operand, sink width) operand {
	if o.Kind == syntax.Name && o.Name == "_" {
		return l.temporary(sink)
	}
	register, other, found := l.lookUp(o.Name)
	if o.Kind != syntax.Name || !found || other != nil || o.Negated || o.Value != 0 {
		l.refuse(Malformed, "the destination %.80s is not a declared register", o.Name)
	}
	if l.guarded && register == l.guard { // later instrs of this statement need the old value
		l.guarded = false
		l.guard = l.move(l.temporary(widthPredicate), register)
		l.guarded = true
	}
	return register
}

func (l *lowering) destination(o syntax.Operand, w width) operand {
	register := l.anyDestination(o, w)
	l.requireWidth(o, register.width(), w)
	return register
}

// pair resolves d or d|p. Without a p, the second result is a sink.
func (l *lowering) pair(o syntax.Operand, w width) (first, second operand, paired bool) {
	if o.Kind == syntax.Pair {
		return l.destination(o.Items[0], w), l.destination(o.Items[1], widthPredicate), true
	}
	return l.destination(o, w), l.temporary(widthPredicate), false
}

// source resolves a value of exactly a type's width.
func (l *lowering) source(o syntax.Operand, t syntax.Type) operand {
	value := l.anySource(o, t)
	l.requireWidth(o, value.width(), widthOf(t))
	return value
}

// narrowedSource resolves a value that may lie in a register wider than its type.
func (l *lowering) narrowedSource(o syntax.Operand, t syntax.Type) operand {
	value, w := l.anySource(o, t), widthOf(t)
	if value.width() > w && value.width() != widthPredicate {
		return l.resize(l.temporary(w), value, false)
	}
	l.requireWidth(o, value.width(), w)
	return value
}

// widenedDestination resolves a register that may be wider than the type written to it. The
// caller writes to the first result, then calls widen with both.
func (l *lowering) widenedDestination(o syntax.Operand, w width) (exact, register operand) {
	register = l.anyDestination(o, w)
	if register.width() > w && register.width() != widthPredicate {
		return l.temporary(w), register
	}
	l.requireWidth(o, register.width(), w)
	return register, register
}

func (l *lowering) widen(exact, register operand, t syntax.Type) {
	if exact != register {
		l.resize(register, exact, t.Class == syntax.Signed)
	}
}

// anySource resolves a register of any width, or a literal or an address as type t.
func (l *lowering) anySource(o syntax.Operand, t syntax.Type) operand {
	w := widthOf(t)
	switch o.Kind {
	case syntax.Integer, syntax.Single, syntax.Double:
		value, ok := o.As(t)
		if !ok {
			l.refuse(Malformed, "a literal does not suit the instruction's type")
		}
		return l.literal(w, value)
	case syntax.Name:
	default:
		l.refuse(Malformed, "expected a register or a number")
	}
	register, other, found := l.lookUp(o.Name)
	switch {
	case o.Negated:
		l.requireWidth(o, register.width(), widthPredicate)
		return l.emitTo(l.temporary(widthPredicate), predicateNot, register)
	case found && other == nil && o.Value == 0:
		return register
	case found && other == nil:
		l.requireWidth(o, min(register.width(), width64), register.width())
		return l.emitTo(l.temporary(register.width()), addLoops.unsigned[register.width()], register, l.literal(register.width(), o.Value))
	case !found && l.fn.unit.symbols[o.Name] == nil && o.Value == 0:
		return l.special(o.Name, w)
	}
	return l.addressOf(o, other, w)
}

// addressOf gives the address of a variable in its own space, or that of a function.
func (l *lowering) addressOf(o syntax.Operand, b *binding, w width) operand {
	if w != width32 && w != width64 {
		l.refuse(Malformed, "the address of %.80s needs 32 or 64 bits", o.Name)
	}
	switch {
	case b == nil || b.kind == boundSymbol:
	case b.kind == boundKernelParam:
		return l.literal(w, b.extent.start+o.Value)
	case b.kind == boundFrame:
		offset := b.extent.start + o.Value
		return l.emitTo(l.temporary(w), func(w *warp, in *instr, m mask) { w.broadcast(in.dst[0], m, w.frame.localStart+offset) })
	default:
		l.refuse(Malformed, "%.80s is not a single value", o.Name)
	}
	s := l.symbolNamed(o.Name)
	isShared := s.function == nil && s.variable.Space == syntax.Shared
	switch {
	case isShared:
		l.fn.shared = append(l.fn.shared, s)
	case w != width64:
		l.refuse(Unsupported, "the address of %.80s needs 64 bits", o.Name)
	case s.function != nil:
		l.takeAddress(s.function)
	}
	return l.constant(w, o.Value, s)
}

func (l *lowering) literal(w width, value uint64) operand { return l.constant(w, value, nil) }

func (l *lowering) constant(w width, value uint64, s *symbol) operand {
	key := constant{operand(w), value, s}
	row, known := l.literals[key]
	if !known {
		row = rowAt(constantBank, w, l.fn.constantBytes)
		l.literals[key] = row
		l.fn.constants = append(l.fn.constants, constant{row, value, s})
		l.fn.constantBytes += w.rowBytes()
	}
	return row
}

func (l *lowering) countStep() {
	if l.instrs++; l.instrs > maxInstrs {
		l.refuse(TooLarge, "the program needs more than the limit of %d steps", maxInstrs)
	}
}

// emit adds an instr under the statement's guard. The result is good until the next one.
func (l *lowering) emit(run runFunc, dsts []operand, srcs ...operand) *instr {
	l.countStep()
	l.code = append(l.code, instr{run: run, guarded: l.guarded, guard: l.guard, flip: l.flip, site: int32(len(l.sites) - 1)})
	in := l.last()
	in.dsts, in.srcs = uint8(copy(in.dst[:], dsts)), uint8(copy(in.src[:], srcs))
	return in
}

func (l *lowering) last() *instr { return &l.code[len(l.code)-1] }

// emitTo adds an instr with one destination, and returns that.
func (l *lowering) emitTo(dst operand, run runFunc, srcs ...operand) operand {
	l.emit(run, []operand{dst}, srcs...)
	return dst
}

// operation is the work of an instruction for one lane. Its arguments are widened with zeros, and
// its result is cut to the destination's width.
type operation func(a, b, c, d uint64) uint64

// computing makes the loop that applies an operation to each lane. The most common instructions
// have loops of their own instead, in lanes.go.
//
// Go does not inline within a function literal that it has copied, so the maker of a loop must not
// itself be inlined.
//
//go:noinline
func computing(op operation) runFunc {
	return func(w *warp, in *instr, m mask) {
		s := &w.scratch
		for i, src := range in.src[:in.srcs] {
			w.read(src, m, &s[i])
		}
		each(m, func(i int) { s[0][i] = op(s[0][i], s[1][i], s[2][i], s[3][i]) })
		w.write(in.dst[0], m, &s[0])
	}
}

// compute adds an instr that applies an operation to each lane.
func (l *lowering) compute(dst operand, op operation, srcs ...operand) operand {
	return l.emitTo(dst, computing(op), srcs...)
}

// apply lowers a whole instruction to one operation.
func (l *lowering) apply(op operation, result syntax.Type, sources ...syntax.Type) {
	dst, srcs := l.signature(result, sources...)
	l.compute(dst, op, srcs...)
}

// direct lowers a whole instruction to one loop.
func (l *lowering) direct(run runFunc, result syntax.Type, sources ...syntax.Type) {
	dst, srcs := l.signature(result, sources...)
	l.emitTo(dst, run, srcs...)
}

func (l *lowering) move(dst, src operand) operand { return l.resize(dst, src, false) }

// resize copies an integer between rows of any widths.
func (l *lowering) resize(dst, src operand, signed bool) operand {
	l.emitTo(dst, resizing(dst.width(), src.width(), signed), src)
	l.last().isCopy, l.last().taint = dst.width() == src.width(), movesFirst
	return dst
}
