package ptx

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// space takes a state space, if one is named. Each block is a cluster of its own.
func (l *lowering) space() syntax.Space {
	name := l.oneOf("global", "shared", "local", "param", "const", "shared::cta", "shared::cluster", "param::entry", "param::func")
	space, _ := syntax.SpaceNamed(strings.TrimSuffix(name, "::cluster"))
	return space
}

// vectorType takes a type and any count of elements. A b128 is two elements.
func (l *lowering) vectorType(names ...string) (count int, t syntax.Type) {
	if l.has("b128") {
		return 2, b64Type
	}
	if name := l.oneOf("v2", "v4", "v8"); name != "" {
		return int(name[1] - '0'), l.typeIn(names...)
	}
	return 1, l.typeIn(names...)
}

// cacheHints takes the modifiers that only steer caches, and gives how many operands they add.
func (l *lowering) cacheHints() int {
	policies := int(truth(l.has("L2::cache_hint")))
	l.oneOf("ca", "cg", "cs", "lu", "wb", "wt")
	l.modifiers = slices.DeleteFunc(l.modifiers, func(m string) bool {
		return strings.HasPrefix(m, "L1::") || strings.HasPrefix(m, "L2::")
	})
	return policies
}

// ordering takes the modifiers of the memory model. Every scope gets the widest one's order.
func (l *lowering) ordering(a *access) {
	order := l.oneOf("weak", "volatile", "cv", "relaxed", "acquire", "release", "acq_rel")
	l.oneOf("cta", "cluster", "gpu", "sys")
	l.has("mmio")
	a.strong = a.kind == updates || order != "" && order != "weak"
	a.releases = order == "release" || order == "acq_rel"
}

// address resolves [name+offset] into a's space and offset, and gives the row to add.
func (l *lowering) address(o syntax.Operand, a *access) operand {
	if o.Kind != syntax.Address {
		l.refuse(Malformed, "expected an address in brackets")
	}
	a.offset = o.Value
	base, declared := l.literal(width64, 0), a.space
	switch register, b, found := l.lookUp(o.Name); {
	case o.Name == "":
	case found && b == nil:
		base = register
	case found && b.kind == boundFrame && o.Value < b.extent.size && o.Value+uint64(a.size) <= b.extent.size:
		a.inFrame, a.offset, declared = true, b.extent.start+o.Value, b.variable.Space
	default:
		base, declared = l.addressOf(syntax.Operand{Name: o.Name}, b, width64), l.spaceOfName(o.Name)
	}
	if a.space != syntax.Generic && a.space != declared && (a.space != syntax.Local || declared != syntax.Param) {
		l.refuse(Malformed, "%.80s is in another state space", o.Name)
	}
	switch b := l.names[o.Name]; {
	case declared == syntax.Const:
		a.space = syntax.Global
	case declared == syntax.Param && (!l.fn.isEntry || b != nil && b.kind == boundFrame):
		a.space = syntax.Local
	default:
		a.space = declared
	}
	if base.width() != width32 || windowOf(a.space) == 0 {
		l.requireWidth(syntax.Operand{Name: o.Name}, base.width(), width64)
	}
	a.strong = a.strong && a.space != syntax.Param
	if a.size < 4 && (a.space == syntax.Shared || a.space == syntax.Generic) {
		l.fn.traits |= narrowShared
	}
	if a.strong && windowOf(a.space) == 0 {
		l.fn.traits |= communicates
	}
	return base
}

func (l *lowering) spaceOfName(name string) syntax.Space {
	if b := l.names[name]; b != nil && b.variable != nil {
		return b.variable.Space
	}
	s := l.symbolNamed(name)
	if s.function != nil {
		l.refuse(Malformed, "%.80s is a function", name)
	}
	return s.variable.Space
}

// emitTransfer adds a load into dsts or a store of values.
func (l *lowering) emitTransfer(a access, base operand, dsts, values []operand) {
	in := l.emit(nil, dsts, append([]operand{base}, values...)...)
	in.access = a
	pick := [...]func(*instr) runFunc{movingElements[uint8], movingElements[uint16], movingElements[uint32], movingElements[uint64]}
	if len(dsts) > 0 {
		in.run = pick[dsts[0].width()](in)
	} else {
		in.run = pick[values[0].width()](in)
	}
}

// transfer takes the modifiers that loads and stores share.
func (l *lowering) transfer(kind accessKind) (a access, t syntax.Type, count int, given []syntax.Operand) {
	a = access{kind: kind, space: l.space()}
	count, t = l.vectorType(memoryTypes...)
	if count > 4 || count*t.Size() > 16 {
		l.refuse(Unsupported, "a vector has at most 4 elements and 16 bytes")
	}
	a.size = uint8(count * t.Size())
	if len(l.modifiers) == 0 {
		return a, t, count, l.operands(2)
	}
	l.ordering(&a)
	a.indivisible = count > 1 && (a.strong || l.has("cg"))
	return a, t, count, l.operands(2 + l.cacheHints())
}

func lowerLoad(l *lowering) {
	l.has("nc")
	a, t, count, given := l.transfer(loads)
	var exact, registers [4]operand
	for i, item := range l.items(given[0], count) {
		exact[i], registers[i] = l.widenedDestination(item, widthOf(t))
	}
	from := given[1]
	if b := l.names[from.Name]; a.space == syntax.Param && from.Kind == syntax.Address && b != nil && b.kind == boundKernelParam &&
		from.Value < b.extent.size && from.Value+uint64(a.size) <= b.extent.size && (b.extent.start+from.Value)%uint64(a.size) == 0 {
		for i := range count {
			l.move(exact[i], l.paramRow(widthOf(t), int(b.extent.start+from.Value)+i*t.Size()))
		}
	} else {
		base := l.address(from, &a)
		l.emitTransfer(a, base, exact[:count], nil)
	}
	for i := range count {
		l.widen(exact[i], registers[i], t)
	}
}

// paramRow gives a row that holds part of the kernel's parameters.
func (l *lowering) paramRow(w width, offset int) operand {
	key := constant{row: rowAt(blockBank, w, 0), value: uint64(offset)}
	row, known := l.literals[key]
	if !known {
		row = rowAt(blockBank, w, l.fn.blockBytes)
		l.literals[key], l.fn.paramRows = row, append(l.fn.paramRows, paramRow{row, offset})
		l.fn.blockBytes += w.rowBytes()
	}
	return row
}

func lowerStore(l *lowering) {
	a, t, count, given := l.transfer(stores)
	if a.space == syntax.Const {
		l.refuse(Malformed, "constant memory is read-only")
	}
	var values []operand
	for _, item := range l.items(given[1], count) {
		values = append(values, l.narrowedSource(item, t))
	}
	base := l.address(given[0], &a)
	l.emitTransfer(a, base, nil, values)
}

func (l *lowering) frameAccess(kind accessKind, value operand, at extent) access {
	if value.width() == widthPredicate || uint64(value.width().bytes()) > at.size {
		l.refuse(Unsupported, "a parameter is a predicate, or too small for its value")
	}
	return access{kind: kind, space: syntax.Local, size: uint8(value.width().bytes()), inFrame: true, offset: at.start}
}

func (l *lowering) loadFrame(dst operand, from extent) operand {
	l.emitTransfer(l.frameAccess(loads, dst, from), l.literal(width64, 0), []operand{dst}, nil)
	return dst
}

func (l *lowering) storeFrame(to extent, value operand) {
	l.emitTransfer(l.frameAccess(stores, value, to), l.literal(width64, 0), nil, []operand{value})
}

func lowerConvertAddress(l *lowering) {
	toSpace, space, t := l.has("to"), l.space(), l.typeIn("u64")
	if space == syntax.Generic {
		l.refuse(Malformed, "a state space is needed")
	}
	dst, srcs := l.signature(t, t)
	if b := l.names[l.statement.Operands[1].Name]; b != nil && b.kind == boundFrame {
		space = syntax.Local
	}
	switch window := windowOf(space); {
	case window == 0:
		l.move(dst, srcs[0])
	case toSpace:
		l.emitTo(dst, subtractLoops.of(t), srcs[0], l.literal(width64, window))
	default:
		l.emitTo(dst, addLoops.of(t), srcs[0], l.literal(width64, window))
	}
}

func lowerIsSpace(l *lowering) {
	space := l.space()
	dst, srcs := l.signature(predType, b64Type)
	l.emitTo(dst, func(w *warp, in *instr, m mask) {
		addresses := row[uint64](w, in.src[0])
		var holds mask
		each(m, func(i int) { holds |= mask(truth(w.kernel.module.isIn(space, addresses[i]))) << i })
		w.setPredicate(in.dst[0], m, holds)
	}, srcs...)
}

func (m *Module) isIn(space syntax.Space, address uint64) bool {
	if space != syntax.Const {
		return spaceOf(address) == space
	}
	return slices.ContainsFunc(m.globals, func(g Global) bool { return g.Constant && address-g.Address < g.Size })
}

func lowerFence(l *lowering) {
	if l.has("proxy") {
		l.mustHave("alias", "async")
		l.space()
	} else {
		l.has("mbarrier_init")
		l.oneOf("sc", "acq_rel", "acquire", "release")
		l.mustHave("cta", "gl", "gpu", "sys", "cluster")
	}
	l.operands(0)
	l.emit(func(w *warp, _ *instr, _ mask) { w.fence() }, nil)
}

// lowerSignal checks a signal to the profiler or to the next launch, neither of which listens here.
func lowerSignal(l *lowering) {
	if l.opcode() == "pmevent" {
		l.has("mask")
		l.source(l.operands(1)[0], b32Type)
		return
	}
	l.mustHave("launch_dependents", "wait")
	l.operands(0)
}

// lowerCacheHint checks an instruction that only steers caches, and so has no work to do here.
func lowerCacheHint(l *lowering) {
	l.cacheHints()
	given := l.statement.Operands
	if len(given) == 0 {
		l.refuse(Malformed, "expected operands")
	}
	if l.opcode() == "createpolicy" {
		l.mustHave("fractional", "range")
		l.space()
		l.move(l.destination(given[0], widthOf(l.typeIn("b64"))), l.literal(width64, 0))
		return
	}
	l.oneOf("L1", "L2")
	l.address(given[0], &access{space: l.space(), size: 4})
}

func lowerStack(l *lowering) {
	t := l.typeIn("u32", "u64")
	switch given := l.statement.Operands; l.opcode() {
	case "stacksave":
		l.emitTo(l.destination(l.operands(1)[0], widthOf(t)), func(w *warp, in *instr, m mask) { w.broadcast(in.dst[0], m, w.frame.localEnd) })
	case "stackrestore":
		l.emit(restoreStack, nil, l.source(l.operands(1)[0], t))
	default:
		l.has("local")
		given = l.operands(min(max(len(given), 2), 3))
		align := uint64(16)
		if len(given) == 3 {
			align = max(align, given[2].Value)
		}
		if align&(align-1) != 0 || align > 1<<16 {
			l.refuse(Malformed, "the alignment must be a power of two, at most 65536")
		}
		l.emitTo(l.destination(given[0], widthOf(t)), func(w *warp, in *instr, m mask) {
			// The lanes of a call share its layout, so each gets the most that any asks for.
			at := extent{start: alignUp(w.frame.localEnd, align)}
			each(m, func(i int) { at.size = max(at.size, min(w.lane(in.src[0], i), maxStackBytes)) })
			w.frame.allocated = append(w.frame.allocated, at)
			w.growStack(w.frame, at.end()+redZone, in, m)
			w.broadcast(in.dst[0], m, at.start)
		}, l.source(given[1], t))
	}
}

func restoreStack(w *warp, in *instr, m mask) {
	f := w.frame
	if m != f.lanes { // other lanes may still need the memory
		return
	}
	var end uint64
	each(m, func(i int) { end = max(end, w.lane(in.src[0], i)) })
	for n := len(f.allocated); n > 0 && f.allocated[n-1].start >= end; n-- {
		f.localEnd, f.allocated = f.allocated[n-1].start, f.allocated[:n-1]
	}
}

// peek reads up to 8 bytes at a generic address for one lane, as printf and assert do.
func (w *warp) peek(in *instr, lane int, address uint64, size uint8) (value uint64) {
	load := instr{site: in.site, access: access{kind: loads, size: size}}
	s, addresses := &w.span, &w.scratch[0]
	addresses[lane] = address
	locate(w, &load, addresses, 1<<lane, s)
	if w.checks {
		w.checkPeek(&load, s, lane)
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&value)), size), s.bytes(w.offsets[lane], size))
	return value
}

func (s *span) bytes(offset uint64, size uint8) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(s.data, offset)), size)
}
