package ptx

import (
	"encoding/binary"
	"unsafe"
)

const barriers = 16

// warpSet is a set of the warps of a block.
type warpSet = mask

// block is one thread block while it runs. A worker uses it again for later blocks.
type block struct {
	worker    *worker
	launchID  uint64 // of the launch that it is set up for
	size      Dim3
	id        Dim3
	number    uint64
	warps     []*warp
	liveWarps warpSet
	bank      rows
	shared    []byte
	ticks     uint64
	paused    bool // a group used up its budget

	barriers     [barriers]barrierState
	busyBarriers mask // those that the block has used
	tally        tally

	blockChecks
}

// barrierState is one named barrier. As on the hardware, it counts whole warps.
type barrierState struct {
	arrivals int
	arrived  warpSet
	sleepers warpSet // those that wait for it to complete
	expected uint64  // threads; 0 for all that have not exited
	tally    tally
	barrierChecks
}

// tally counts the predicates that threads bring to bar.red.
type tally struct{ yes, no int }

func (t tally) result(reduction string) uint64 {
	switch reduction {
	case "and":
		return truth(t.no == 0)
	case "or":
		return truth(t.yes > 0)
	}
	return uint64(t.yes)
}

func (b *block) siteOf(site int32, thread int) Site {
	return Site{b.id, b.size.index(uint64(thread)), b.worker.kernel.module.program.position(site, site)}
}

// configure sets what is the same for all blocks of a launch.
func (b *block) configure() {
	k := b.worker
	launch, f := k.launch, k.kernel.entry.function
	if b.launchID = k.launchID; b.size != launch.Block {
		b.size = launch.Block
		count := int(b.size.Count()+warpSize-1) / warpSize
		for b.warps = b.warps[:min(count, len(b.warps))]; len(b.warps) < count; {
			w := &warp{worker: k, block: b, index: len(b.warps), root: k.newFrame(f), specials: new([threadSpecials][warpSize]uint32)}
			w.banks[threadBank], w.banks[blockBank] = unsafe.Pointer(w.specials), b.bank.base()
			b.warps = append(b.warps, w)
		}
		for _, w := range b.warps {
			w.fillThreadBank(b.size)
		}
		b.bank.fillDimensions(rowBlockSize, b.size)
	}
	b.bank.fillDimensions(rowGridSize, launch.Grid)
	for i, value := range [...]uint64{k.grid.processors, uint64(launch.DynamicShared), uint64(k.kernel.SharedBytes + launch.DynamicShared),
		launch.GridWorkspace >> 32, launch.GridWorkspace} {
		b.bank.fill(specialRow(blockBank, rowProcessors+i), value)
	}
	for _, param := range f.paramRows {
		var value [8]byte
		copy(value[:], launch.Params[param.offset:])
		b.bank.fill(param.row, binary.LittleEndian.Uint64(value[:]))
	}
	size := k.kernel.entry.dynamicStart + uint64(launch.DynamicShared)
	if uint64(cap(b.shared)) < size {
		b.shared = makeBytes(size)
	}
	b.shared = b.shared[:size]
}

// start puts every thread of the grid's nth block at the kernel's first instruction.
func (b *block) start(number uint64) {
	k := b.worker
	if b.launchID != k.launchID {
		b.configure()
	}
	id := k.launch.Grid.index(number)
	if id.Y == b.id.Y && id.Z == b.id.Z {
		b.bank.fill(specialRow(blockBank, rowBlockID), uint64(id.X))
	} else {
		b.bank.fillDimensions(rowBlockID, id)
	}
	b.number, b.id, b.ticks, b.tainted = number, id, 0, false
	b.bank.fill(specialRow(blockBank, rowProcessor), number%k.grid.processors)
	b.liveWarps = allLanes >> (warpSize - len(b.warps))
	each(b.busyBarriers, func(id int) { b.barriers[id%barriers] = barrierState{} })
	threads := int(b.size.Count())
	for _, w := range b.warps {
		w.live, w.budget = allLanes>>max(warpSize*(w.index+1)-threads, 0), k.turnBudget()
		if b.busyBarriers != 0 {
			w.atBarrier, w.passing, w.inCollective = [barriers]mask{}, 0, 0
		}
		w.begin(&w.root, w.live, 0, &w.root.function.code[0])
		w.ready = append(w.ready, group{&w.root, 0, w.live})
	}
	if b.busyBarriers = 0; k.checks {
		b.startChecks()
	}
}

// run gives the warps turns until all have exited, or one has used up a budget.
func (b *block) run() (finished bool) {
	if k := b.worker; !k.checks {
		k.windows[0] = wordWindow{words: uint64(len(b.shared)) / 4, data: bytesAt(b.shared)}
	}
	for b.paused = false; b.liveWarps != 0 && !b.paused; {
		idle := true
		for _, w := range b.warps {
			if len(w.ready)+len(w.paused) > 0 {
				idle = false
				w.takeTurn()
			}
		}
		if idle {
			panic(b.deadlock())
		}
	}
	return b.liveWarps == 0
}

// deadlock describes a block in which every thread waits.
func (b *block) deadlock() *Fault {
	var f *Fault
	var first int32 // f's site
	for _, w := range b.warps {
		for _, g := range w.waiting {
			lane, in := g.lanes.first(), g.instr()
			switch w.enter(g.frame); {
			case f == nil && in.control == barrier:
				first, f = in.site, w.fault(Deadlock, in, lane, "it waits at barrier %d for threads that will never arrive", w.lane(in.src[0], lane))
			case f == nil:
				first, f = in.site, w.fault(Deadlock, in, lane, "it waits for the lanes %#08x of its warp, which will never all arrive", w.named[lane])
			case f.Other == nil && in.site != first:
				f.Other = new(w.siteOf(in.site, lane))
				f.Detail += "; another thread waits elsewhere"
			}
		}
	}
	return f
}

// arrive brings some lanes to a barrier.
func (w *warp) arrive(in *instr, g group, id uint64) {
	b, expected := w.block, uint64(row[uint32](w, in.src[1])[g.lanes.first()])
	if id >= barriers || expected%warpSize != 0 || in.extra.counted && expected == 0 {
		panic(w.fault(IllegalInstruction, in, g.lanes.first(), "barrier %d for %d threads: the number must be below 16, and a count a multiple of 32", id, expected))
	}
	state := &b.barriers[id]
	if w.checks {
		w.checkArrival(in, g, int(id))
	}
	yes := (*w.predicate(in.src[2]) & g.lanes).count()
	state.expected, state.tally = expected, tally{state.tally.yes + yes, state.tally.no + g.lanes.count() - yes}
	if w.atBarrier[id] |= g.lanes; in.extra.arrives {
		w.passing |= g.lanes
	}
	w.waiting, b.busyBarriers = append(w.waiting, g), b.busyBarriers|1<<id
	b.recount(w, int(id))
}

// recountBarriers looks again at each barrier after some lanes of a warp exited.
func (b *block) recountBarriers(w *warp) {
	for busy := b.busyBarriers; busy != 0; busy &= busy - 1 {
		b.recount(w, busy.first())
	}
}

// recount counts a warp in if all its lanes are at a barrier, and completes that if it can.
func (b *block) recount(w *warp, id int) {
	state := &b.barriers[id]
	if w.live != 0 && w.atBarrier[id] == w.live {
		if w.atBarrier[id] = 0; w.checks && state.expected != 0 {
			w.publish(&state.known)
		}
		state.arrivals++
		state.arrived |= 1 << w.index
		if w.passing != w.live {
			state.sleepers |= 1 << w.index
		}
		if w.passing != 0 {
			w.wake(w.passing, func(*instr, mask) {})
			w.passing = 0
		}
	}
	// Threads that have exited hold no barrier up.
	everyone := b.liveWarps&^state.sleepers == 0
	exited := len(b.warps) - (b.liveWarps | state.arrived).count()
	counted := state.expected != 0 && uint64(state.arrivals)*warpSize >= state.expected
	if state.arrivals == 0 || !counted && (!everyone || uint64(state.arrivals+exited)*warpSize < state.expected) {
		return
	}
	if w.checks {
		b.checkCompletion(state, everyone)
	}
	b.tally = state.tally
	for sleepers := state.sleepers; sleepers != 0; sleepers &= sleepers - 1 {
		sleeper := b.warps[sleepers.first()]
		sleeper.wake(sleeper.live, func(in *instr, m mask) {
			if in.run != nil {
				in.run(sleeper, in, m)
			}
		})
	}
	state.arrivals, state.arrived, state.sleepers, state.tally = 0, 0, 0, tally{}
}
