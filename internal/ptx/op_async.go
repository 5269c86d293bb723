package ptx

import (
	"math"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

// lowerAsyncCopy copies at once, which is one of the orders that cp.async allows.
func lowerAsyncCopy(l *lowering) {
	if l.mustHave("async"); l.has("bulk") {
		lowerBulkCopy(l)
		return
	}
	switch l.oneOf("commit_group", "wait_all", "wait_group", "mbarrier") {
	case "commit_group", "wait_all":
		l.operands(0)
		return
	case "wait_group":
		l.source(l.operands(1)[0], b32Type)
		return
	case "mbarrier":
		lowerAsyncArrive(l)
		return
	}
	policies, to, from := l.cacheHints(), access{kind: stores, space: l.space()}, access{kind: loads, space: l.space()}
	given := l.operands(min(max(len(l.statement.Operands)-policies, 3), 4) + policies)
	size := given[2].Value
	if given[2].Kind != syntax.Integer || size != 4 && size != 8 && size != 16 {
		l.refuse(Malformed, "the size must be 4, 8 or 16")
	}
	to.size, from.size = uint8(size), uint8(size)
	target, origin := l.address(given[0], &to), l.address(given[1], &from)
	words := make([]operand, size/4)
	for i := range words {
		words[i] = l.temporary(width32)
	}
	if len(given)-policies == 3 {
		l.emitTransfer(from, origin, words, nil)
	} else {
		l.loadPrefix(from, origin, words, l.anySource(given[3], b32Type))
	}
	l.emitTransfer(to, target, nil, words)
}

// loadPrefix fills words with as many bytes as limit says, and zeros. A predicate as the limit
// means none if it holds, and else all.
func (l *lowering) loadPrefix(from access, origin operand, words []operand, limit operand) {
	guarded, guard, flip := l.guarded, l.guard, l.flip
	active := l.literal(widthPredicate, 1)
	if guarded {
		active = guard
	}
	for i := range uint64(from.size) {
		l.guarded = false
		value := l.move(l.temporary(width8), l.literal(width8, 0))
		l.guard = l.compute(l.temporary(widthPredicate), func(n, on, _, _ uint64) uint64 {
			if limit.width() == widthPredicate {
				n = (1 - n) * math.MaxUint8
			}
			return truth(i < n && (on != 0) != (guarded && flip != 0))
		}, limit, active)
		l.guarded, l.flip = true, 0
		l.emitTransfer(access{kind: loads, space: from.space, size: 1, offset: from.offset + i}, origin, []operand{value}, nil)
		l.guarded = false
		l.compute(words[i/4], func(value, word, _, _ uint64) uint64 { return word>>8 | value<<24 }, value, words[i/4])
		l.last().taint = movesAll
	}
	l.guarded, l.guard, l.flip = guarded, guard, flip
}

// lowerBulkCopy lowers the forms of cp.async.bulk that have no tensor, to a loop.
func lowerBulkCopy(l *lowering) {
	l.needs(90)
	if l.has("commit_group") {
		l.operands(0)
		return
	}
	if l.has("wait_group") {
		l.has("read")
		l.source(l.operands(1)[0], b32Type)
		return
	}
	signals := l.mustHave("mbarrier::complete_tx::bytes", "bulk_group") != "bulk_group"
	to, from := access{kind: stores, space: l.space(), size: 16}, access{kind: loads, space: l.space(), size: 16}
	given := l.operands(3 + int(truth(signals)) + l.cacheHints())
	variable := func(value operand) operand { return l.move(l.newRegister(value.width(), false), value) }
	target, origin, size := variable(l.address(given[0], &to)), variable(l.address(given[1], &from)), l.source(given[2], b32Type)
	left, start := variable(size), int32(len(l.code))

	// Each round is guarded by whether the lane has any of the copy left.
	guarded, guard, flip := l.guarded, l.guard, l.flip
	l.guarded = false
	more := l.compare(l.newRegister(widthPredicate, false), less, b32Type, l.literal(width32, 15), left)
	if guarded {
		l.compute(more, func(more, on, _, _ uint64) uint64 { return more & (on ^ uint64(flip)) }, more, guard)
	}
	l.guarded, l.guard, l.flip = true, more, 0
	halves := []operand{l.temporary(width64), l.temporary(width64)}
	l.emitTransfer(from, origin, halves, nil)
	l.emitTransfer(to, target, nil, halves)
	for _, address := range []operand{target, origin} {
		l.emitTo(address, addLoops.unsigned[address.width()], address, l.literal(address.width(), 16))
	}
	l.emitTo(left, subtractLoops.of(b32Type), left, l.literal(width32, 16))
	l.emitControl(branch).target = start
	if l.guarded, l.guard, l.flip = guarded, guard, flip; signals {
		object := access{kind: updates, space: syntax.Shared, size: 8, strong: true, releases: true}
		l.emitUpdate(object, given[3], completeBytes, nil, l.source(given[2], b32Type))
	}
}

// An mbarrier object holds, from the top: its phase, the bytes that it awaits, and the counts of
// expected and of pending arrivals.
const (
	phaseShift    = 63
	bytesShift    = 40
	expectedShift = 20
	arrivalsMask  = 1<<20 - 1
)

// advance changes an mbarrier object, and starts the next phase if it then awaits nothing.
func advance(state, arrivals, dropped, bytes uint64) uint64 {
	phase, awaited := state>>phaseShift, (state>>bytesShift+bytes)&(1<<(phaseShift-bytesShift)-1)
	expected, pending := (state>>expectedShift-dropped)&arrivalsMask, (state-arrivals)&arrivalsMask
	if pending == 0 && awaited == 0 {
		phase, pending = phase^1, expected
	}
	return phase<<phaseShift | awaited<<bytesShift | expected<<expectedShift | pending
}

func arriveAt(state, count, dropped, _ uint64) uint64 { return advance(state, count, dropped, 0) }
func expectBytes(state, bytes, _, _ uint64) uint64    { return advance(state, 0, 0, bytes) }
func completeBytes(state, bytes, _, _ uint64) uint64  { return advance(state, 0, 0, -bytes) }

// barrierObject takes the modifiers that every use of an mbarrier has.
func (l *lowering) barrierObject() access {
	l.needs(80)
	a := access{kind: updates, space: l.space(), size: 8}
	l.ordering(&a)
	l.typeIn("b64")
	return a
}

func (l *lowering) emitUpdate(a access, at syntax.Operand, op operation, dsts []operand, values ...operand) {
	base := l.address(at, &a)
	l.emit(accessing(updating(op)), dsts, append([]operand{base}, values...)...).access = a
}

func lowerMemoryBarrier(l *lowering) {
	name := l.mustHave("init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count", "expect_tx")
	a, given := l.barrierObject(), l.statement.Operands
	switch name {
	case "init":
		l.emitUpdate(a, l.operands(2)[0], func(_, n, _, _ uint64) uint64 { return n<<expectedShift | n }, nil, l.source(given[1], b32Type))
	case "inval":
		l.emitUpdate(a, l.operands(1)[0], func(_, _, _, _ uint64) uint64 { return 0 }, nil)
	case "expect_tx":
		l.emitUpdate(a, l.operands(2)[0], expectBytes, nil, l.source(given[1], b32Type))
	case "pending_count":
		l.apply(func(state, _, _, _ uint64) uint64 { return state & arrivalsMask }, b32Type, b64Type)
	case "arrive", "arrive_drop":
		l.has("noComplete")
		count, dropped := l.literal(width32, 1), l.literal(width32, 0)
		if l.has("expect_tx") {
			l.emitUpdate(a, l.operands(3)[1], expectBytes, nil, l.source(given[2], b32Type))
		} else if len(l.operands(min(max(len(given), 2), 3))) == 3 {
			count = l.source(given[2], b32Type)
		}
		if a.releases = true; name == "arrive_drop" {
			dropped = count
		}
		l.emitUpdate(a, given[1], arriveAt, []operand{l.destination(given[0], width64)}, count, dropped)
	default:
		t, state := b64Type, l.temporary(width64)
		if l.has("parity") {
			t = b32Type
		}
		l.operands(min(max(len(given), 3), 4)) // the fourth is a time limit, and it never blocks
		l.emitUpdate(a, given[1], func(old, _, _, _ uint64) uint64 { return old }, []operand{state})
		l.compute(l.destination(given[0], widthPredicate), func(now, awaited, _, _ uint64) uint64 {
			if t == b64Type {
				awaited >>= phaseShift
			}
			return now>>phaseShift ^ awaited&1
		}, state, l.source(given[2], t))
	}
}

// lowerAsyncArrive lowers cp.async.mbarrier.arrive. The copies that it waits for are done already.
func lowerAsyncArrive(l *lowering) {
	l.mustHave("arrive")
	count, a := truth(l.has("noinc")), l.barrierObject()
	a.releases = true
	l.emitUpdate(a, l.operands(1)[0], arriveAt, nil, l.literal(width32, count), l.literal(width32, 0))
}
