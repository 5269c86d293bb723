package ptx

import "github.com/pihost/pihost/internal/ptx/syntax"

// emitCollective adds an instr that runs once the lanes in srcs[0] have all reached one like it.
func (l *lowering) emitCollective(run runFunc, dsts []operand, srcs ...operand) {
	l.emit(run, dsts, srcs...).control = collective
}

// members takes .sync and the last of n+1 operands. Old code has neither, and means the active lanes.
func (l *lowering) members(n int) (operand, []syntax.Operand) {
	if l.has("sync") {
		given := l.operands(n + 1)
		return l.source(given[n], b32Type), given
	}
	return l.emitTo(l.temporary(width32), activeMask), l.operands(n)
}

func activeMask(w *warp, in *instr, m mask) { w.broadcast(in.dst[0], m, uint64(m)) }

func lowerActiveMask(l *lowering) { l.direct(activeMask, l.typeIn("b32")) }

// eachTeam calls f for each set of lanes of m that named the same members, with those members.
func (w *warp) eachTeam(m mask, f func(part, team mask)) {
	for m != 0 {
		named, part := w.named[m.first()], mask(0)
		each(m, func(i int) { part |= mask(truth(w.named[i] == named)) << i })
		f(part, named&w.live|part)
		m &^= part
	}
}

func lowerShuffle(l *lowering) {
	mode, t := l.mustHave("up", "down", "bfly", "idx")[0], l.typeIn("b32")
	members, given := l.members(4)
	value, inRange, _ := l.pair(given[0], width32)
	l.emitCollective(func(w *warp, in *instr, m mask) {
		d, b, c := row[uint32](w, in.dst[0]), row[int32](w, in.src[2]), row[int32](w, in.src[3])
		var valid mask
		each(m, func(i int) {
			lane, step, segment := int32(i), b[i]&31, c[i]>>8&31
			from, bound := lane-step, lane&segment|c[i]&31&^segment
			switch mode {
			case 'd':
				from = lane + step
			case 'b':
				from = lane ^ step
			case 'i':
				from = lane&segment | step&^segment
			}
			if mode == 'u' && from >= bound || mode != 'u' && from <= bound {
				valid |= 1 << i
				lane = from
			}
			d[i], w.shuffledFrom[i] = uint32(w.exchange[lane&31]), uint8(lane)
		})
		w.setPredicate(in.dst[1], m, valid)
	}, []operand{value, inRange}, members, l.source(given[1], t), l.source(given[2], t), l.source(given[3], t))
	l.last().taint = shuffles
}

// holding is the lanes of a team that brought a value.
func (w *warp) holding(team mask, value uint64) (found mask) {
	each(team, func(i int) { found |= mask(truth(w.exchange[i] == value)) << i })
	return found
}

func lowerVote(l *lowering) {
	mode, t := l.mustHave("all", "any", "uni", "ballot"), l.typeIn("pred", "b32")
	members, given := l.members(2)
	l.emitCollective(func(w *warp, in *instr, m mask) {
		w.eachTeam(m, func(part, team mask) {
			yes := w.holding(team, 1)
			result := uint64(yes)
			switch mode {
			case "all":
				result = truth(yes == team)
			case "any":
				result = truth(yes != 0)
			case "uni":
				result = truth(yes == 0 || yes == team)
			}
			w.broadcast(in.dst[0], part, result)
		})
	}, []operand{l.destination(given[0], widthOf(t))}, members, l.source(given[1], predType))
}

func lowerMatch(l *lowering) {
	all, t := l.mustHave("any", "all") == "all", l.typeIn("b32", "b64")
	members, given := l.members(2)
	first := given[0]
	if first.Kind == syntax.Pair {
		first = first.Items[0]
	}
	result, agreed, _ := l.pair(given[0], max(width32, min(l.anyDestination(first, width32).width(), width64)))
	l.emitCollective(func(w *warp, in *instr, m mask) {
		w.eachTeam(m, func(part, team mask) {
			for part != 0 {
				same := w.holding(team, w.exchange[part.first()])
				w.broadcast(in.dst[0], same&part, uint64(same)*truth(!all || same == team))
				w.setPredicate(in.dst[1], same&part, -mask(truth(same == team)))
				part &^= same
			}
		})
	}, []operand{result, agreed}, members, l.source(given[1], t))
}

func lowerReduce(l *lowering) {
	l.needs(80)
	name, t := l.mustHave("add", "min", "max", "and", "or", "xor"), l.typeIn("u32", "s32", "b32")
	members, given := l.members(2)
	op := combining(name, t)
	l.emitCollective(func(w *warp, in *instr, m mask) {
		w.eachTeam(m, func(part, team mask) {
			result := w.exchange[team.first()]
			each(team&(team-1), func(i int) { result = op(result, w.exchange[i], 0, 0) })
			w.broadcast(in.dst[0], part, result)
		})
	}, []operand{l.destination(given[0], width32)}, members, l.source(given[1], t))
}

func lowerElect(l *lowering) {
	l.needs(90)
	members, given := l.members(1)
	leader, elected, _ := l.pair(given[0], width32)
	l.emitCollective(func(w *warp, in *instr, m mask) {
		w.eachTeam(m, func(part, team mask) {
			w.broadcast(in.dst[0], part, uint64(team.first()))
			w.setPredicate(in.dst[1], part, 1<<team.first())
		})
	}, []operand{leader, elected}, members)
}
