package ptx

import (
	"github.com/pihost/pihost/internal/ptx/syntax"
)

// sharedPoison fills a checked block's shared memory, so that a read before any write stands out.
const sharedPoison = 0xa5

// blockChecks is what a checked launch keeps for a block.
type blockChecks struct {
	raceState
	tainted bool // some value in the block came from unwritten memory
	taints  map[taintKey]taint
	leavers []leaver
}

// warpChecks is what a checked launch keeps for a warp.
type warpChecks struct {
	known     clocks                      // accesses of each warp before this time precede this warp's
	laneKnown *[warpSize][warpSize]moment // the same between its own lanes; nil until they part

	stored    mask // lanes that wrote memory since their last barrier
	lastStore [warpSize]callPath
	arrival   callPath // where its first lane reached the barrier that it is gathering at

	exchanged [warpSize]taint // of warp.exchange
}

// barrierChecks is what a checked launch keeps for a barrier.
type barrierChecks struct {
	known  clocks
	whole  bool // every thread must reach the same instruction
	place  callPath
	thread int
}

// leaver is a thread that wrote memory and then exited, with no barrier between.
type leaver struct {
	thread int
	store  callPath
}

func (b *block) startChecks() {
	if len(b.shared) > 0 {
		b.shared[0] = sharedPoison
		for n := 1; n < len(b.shared); n *= 2 {
			copy(b.shared[n:], b.shared[:n])
		}
	}
	b.taints, b.leavers = nil, b.leavers[:0]
	b.startRaceCheck()
	for _, w := range b.warps {
		clear(w.local)
		w.stored, w.exchange = 0, lanes{}
	}
}

// checkAccess runs before some lanes access one span, at w.offsets.
func (w *warp) checkAccess(in *instr, s *span, m mask) {
	a := &in.access
	if a.strong && a.kind != stores {
		w.known.join(&w.block.released)
	}
	var unwritten mask
	switch s.space {
	case syntax.Global:
		unwritten = w.traceAccess(in, s.region, m)
	case syntax.Shared:
		w.checkRaces(in, s, m)
	}
	if unwritten != 0 || w.block.tainted {
		w.taintAccess(in, s, m, unwritten)
	}
	if a.kind != loads && s.space != syntax.Local && w.kernel.entry.traits&hasBarrier != 0 {
		w.stored |= m
		place := callPath{w.frame.path, w.frame.function, in.pc}
		each(m, func(i int) { w.lastStore[i] = place })
	}
}

// checkPeek runs before printf or assert reads memory for one lane.
func (w *warp) checkPeek(in *instr, s *span, lane int) {
	var unwritten mask
	if s.space == syntax.Global {
		unwritten = w.traceAccess(in, s.region, 1<<lane)
	}
	if unwritten != 0 || w.block.tainted {
		w.use(in, lane, w.memoryTaint(in, s, lane, 0, in.access.size, unwritten.has(lane)), "it is printed")
	}
}

// checkCollective runs after some lanes finish a collective.
func (w *warp) checkCollective(in *instr, m mask) {
	if w.block.touchedShared {
		w.eachTeam(m, func(_, team mask) { w.orderLanes(team) })
	}
	if w.block.tainted {
		w.taintCollective(in, m)
	}
}

// checkArrival requires that the threads of an aligned barrier all reach the same instruction: those
// of a warp, and unless it has a count, those of the block.
func (w *warp) checkArrival(in *instr, g group, id int) {
	state, place, lane := &w.block.barriers[id], g.path(), g.lanes.first()
	diverged := func(other *callPath, thread int) {
		if in.extra.aligned && other.function.code[other.pc].extra.aligned && !other.equals(&place) {
			f := w.fault(DivergentBarrier, in, lane, "another thread waits at a different barrier instruction, or reached it by other calls")
			f.Other = new(w.block.siteOf(other.site(), thread))
			panic(f)
		}
	}
	if w.atBarrier[id] != 0 {
		diverged(&w.arrival, w.index*warpSize+w.atBarrier[id].first())
	}
	w.arrival, w.stored = place, w.stored&^g.lanes
	switch {
	case !in.extra.aligned || in.extra.counted:
	case state.whole:
		diverged(&state.place, state.thread)
	default:
		state.whole, state.place, state.thread = true, place, w.index*warpSize+lane
	}
}

func (w *warp) noteExit(m mask) {
	b := w.block
	each(m&w.stored, func(lane int) {
		if n := len(b.leavers); n == 0 || b.leavers[n-1].store != w.lastStore[lane] {
			b.leavers = append(b.leavers, leaver{w.index*warpSize + lane, w.lastStore[lane]})
		}
	})
}

// checkCompletion runs as a barrier opens. A thread may return before a barrier, as CUDA allows,
// but one that went round it and worked on behind it has diverged.
func (b *block) checkCompletion(state *barrierState, everyone bool) {
	for _, gone := range b.leavers {
		if state.whole && state.place.leadsTo(&gone.store) {
			f := &Fault{Kind: DivergentBarrier, Kernel: b.worker.kernel.Name, Site: b.siteOf(state.place.site(), state.thread),
				Detail: "another thread went past this barrier without waiting at it"}
			f.Other = new(b.siteOf(gone.store.site(), gone.thread))
			panic(f)
		}
	}
	if state.whole = false; everyone {
		b.leavers = b.leavers[:0]
		b.orderBlock()
		return
	}
	each(state.sleepers, func(i int) { b.warps[i].known.join(&state.known) })
}

// leadsTo reports whether one place can follow another without going round a loop.
func (p *callPath) leadsTo(q *callPath) bool {
	from, to := p.outermostFirst(), q.outermostFirst()
	for len(from) > 1 && len(to) > 1 && from[0].pc == to[0].pc && from[1].function == to[1].function {
		from, to = from[1:], to[1:]
	}
	start, goal := from[0].pc, to[0].pc
	if goal <= start {
		return false
	}
	reached := make([]bool, goal-start+1)
	reached[0] = true
	for pc := start; pc < goal; pc++ {
		if !reached[pc-start] {
			continue
		}
		in := &from[0].function.code[pc]
		in.visitTargets(func(target *int32) {
			if *target > pc && *target <= goal {
				reached[*target-start] = true
			}
		})
		reached[pc+1-start] = reached[pc+1-start] || in.fallsThrough()
	}
	return reached[goal-start]
}
