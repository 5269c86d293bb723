package ptx

import (
	"fmt"
	"math"
	"unsafe"
)

// A warp's turn lasts for a budget of backward branches. An instruction that may be polling for
// another thread's work uses it up faster.
const (
	fullBudget = 4096
	pollCost   = fullBudget / 8
)

// group is lanes of one warp that are at the same place.
type group struct {
	frame *frame
	pc    int32
	lanes mask
}

func (g *group) instr() *instr { return &g.frame.function.code[g.pc] }

// runsBefore orders groups: newer calls first, then earlier code.
func (g *group) runsBefore(other *group) bool {
	if g.frame != other.frame {
		return g.frame.serial > other.frame.serial
	}
	return g.pc < other.pc
}

// warp is 32 threads. Each lane is in one group, or has exited.
type warp struct {
	banks [4]unsafe.Pointer // of the running group
	frame *frame
	*worker
	block  *block
	index  int
	live   mask
	budget int

	ready   []group // the next to run is last
	paused  []group // ready again on the next turn
	waiting []group // at a barrier or a collective
	root    frame

	local       []byte // lane after lane
	localStride uint64

	atBarrier    [barriers]mask // lanes there, until the whole warp is
	passing      mask           // those of them that only arrive, and do not wait
	inCollective mask
	named        [warpSize]mask // the members that each lane gave its collective
	exchange     lanes          // the value that it brought
	shuffledFrom [warpSize]uint8

	specials *[threadSpecials][warpSize]uint32 // apart from the rest, to be aligned
	warpChecks
}

func (w *warp) siteOf(site int32, lane int) Site { return w.block.siteOf(site, w.index*warpSize+lane) }

// fault starts a fault of a lane that is in the call that the warp last entered.
func (w *warp) fault(kind FaultKind, in *instr, lane int, format string, args ...any) *Fault {
	at, outer := w.siteOf(in.site, lane), in.site
	for f := w.frame; f != nil && f.caller != nil; f = f.caller {
		outer = f.caller.function.code[f.callPC].site
	}
	at.Position = w.kernel.module.program.position(in.site, outer)
	return &Fault{Kind: kind, Kernel: w.kernel.Name, Site: at, Detail: fmt.Sprintf(format, args...)}
}

// schedule makes a group ready, and joins it to one that is at the same place.
func (w *warp) schedule(g group) {
	if g.lanes == 0 {
		return
	}
	at := len(w.ready)
	for at > 0 && w.ready[at-1].runsBefore(&g) {
		at--
	}
	if at > 0 && w.ready[at-1].frame == g.frame && w.ready[at-1].pc == g.pc {
		w.ready[at-1].lanes |= g.lanes
		return
	}
	w.ready = append(w.ready, g)
	for i := len(w.ready) - 1; i > at; i-- {
		w.ready[i], w.ready[i-1] = w.ready[i-1], g
	}
}

// takeTurn runs the warp until each lane has exited, waits, or has used up a budget.
func (w *warp) takeTurn() {
	for _, g := range w.paused {
		w.schedule(g)
	}
	w.paused = w.paused[:0]
	for len(w.ready) > 0 {
		g := w.ready[len(w.ready)-1]
		w.ready = w.ready[:len(w.ready)-1]
		w.execute(g)
	}
}

func (w *warp) enter(f *frame) {
	if w.frame != f {
		w.frame, w.banks[frameBank], w.banks[constantBank] = f, f.registers.base(), f.constants.base()
	}
}

// meetingPoint is where the running lanes must stop to let other lanes of their call catch up.
func (w *warp) meetingPoint() int32 {
	if n := len(w.ready); n > 0 && w.ready[n-1].frame == w.frame {
		return w.ready[n-1].pc
	}
	return math.MaxInt32
}

// execute runs a group until it stops, or another should go first.
func (w *warp) execute(g group) {
	w.enter(g.frame)
	b, code, pc, m, meet := w.block, g.frame.function.code, g.pc, g.lanes, w.meetingPoint()
	for pc < meet {
		if code[pc].vector != 0 && !b.tainted {
			stoppedAt, done := runVectors(w, &code[0], pc, meet, m)
			if pc, b.ticks = int32(stoppedAt), b.ticks+done; pc >= meet {
				break
			}
		}
		in, on := &code[pc], m
		if b.ticks++; in.guarded {
			on &= *w.predicate(in.guard) ^ in.flip
		}
		if b.tainted {
			w.trackTaint(in, m, on)
		}
		switch {
		case on == 0:
		case in.control == proceed:
			in.run(w, in, on)
		case in.control == branch && on == m:
			if in.target <= pc && w.spend(group{g.frame, in.target, m}) {
				return
			}
			pc = in.target
			continue
		case in.control == branch && in.target > pc:
			w.schedule(group{g.frame, in.target, on})
			m, meet = m&^on, min(meet, in.target)
		case in.control == collective && w.meetAtOnce(in, on):
		default:
			w.schedule(group{g.frame, pc + 1, m &^ on})
			w.transfer(in, group{g.frame, pc, on})
			return
		}
		pc++
	}
	w.schedule(group{g.frame, pc, m})
}

// spend pays for a backward branch. Once the budget is gone it pauses the group, so that lanes
// and warps that it may be waiting for get to run.
func (w *warp) spend(g group) (paused bool) {
	if w.budget--; w.budget > 0 {
		return false
	}
	w.budget, w.paused, w.block.paused = w.turnBudget(), append(w.paused, g), true
	return true
}

func (w *warp) jump(from group, target int32) {
	if to := (group{from.frame, target, from.lanes}); target > from.pc || !w.spend(to) {
		w.schedule(to)
	}
}

// transfer runs an instr that takes its lanes elsewhere.
func (w *warp) transfer(in *instr, g group) {
	switch in.control {
	case branch:
		w.jump(g, in.target)
	case branchList:
		w.split(g, in.src[0], func(part group, index uint64) {
			if index >= uint64(len(in.extra.targets)) {
				panic(w.fault(IllegalInstruction, in, part.lanes.first(), "branch target %d is not in the list", index))
			}
			w.jump(part, in.extra.targets[index])
		})
	case call:
		if in.extra.callee != nil {
			w.call(in, g, in.extra.callee)
		} else {
			w.split(g, in.src[0], func(part group, address uint64) { w.call(in, part, w.calleeAt(in, part, address)) })
		}
	case leave:
		w.leave(g)
	case exit:
		w.exit(g)
	case barrier:
		if id := in.src[0]; id.bank() == constantBank {
			w.arrive(in, g, uint64(row[uint32](w, id)[0]))
			return
		}
		w.split(g, in.src[0], func(part group, id uint64) { w.arrive(in, part, id) })
	default:
		w.waiting, w.inCollective = append(w.waiting, g), w.inCollective|g.lanes
		w.completeCollectives()
	}
}

// split calls f for each part of a group that has one value in a row.
func (w *warp) split(g group, o operand, f func(part group, value uint64)) {
	var values lanes
	w.read(o, g.lanes, &values)
	for rest := g.lanes; rest != 0; rest &^= g.lanes {
		value := values[rest.first()]
		g.lanes = 0
		each(rest, func(i int) { g.lanes |= mask(truth(values[i] == value)) << i })
		w.enter(g.frame)
		f(g, value)
	}
}

func (w *warp) exit(g group) {
	if w.checks {
		w.noteExit(g.lanes)
	}
	for f := g.frame; f != nil; {
		f = w.depart(f, g.lanes)
	}
	if w.live &^= g.lanes; w.live == 0 {
		w.block.liveWarps &^= 1 << w.index
	}
	if w.inCollective != 0 {
		w.completeCollectives()
	}
	w.block.recountBarriers(w)
}

// meetAtOnce records what some lanes bring to a collective, and runs it if they need no others.
func (w *warp) meetAtOnce(in *instr, m mask) bool {
	named := row[mask](w, in.src[0])
	var needed, outsiders mask
	each(m, func(i int) {
		w.named[i] = named[i]
		needed, outsiders = needed|named[i], outsiders|1<<i&^named[i]
	})
	if outsiders != 0 && w.checks {
		lane := outsiders.first()
		panic(w.fault(DivergentBarrier, in, lane, "lane %d is not in its own member mask %#08x", lane, named[lane]))
	}
	if in.srcs > 1 {
		w.read(in.src[1], m, &w.exchange)
	}
	if needed&w.live&^m != 0 {
		return false
	}
	w.runCollective(in, m)
	return true
}

func (w *warp) runCollective(in *instr, m mask) {
	in.run(w, in, m)
	if w.checks {
		w.checkCollective(in, m)
	}
}

// completeCollectives wakes each team whose members are now all waiting with the same mask.
func (w *warp) completeCollectives() {
	var complete mask
	w.eachTeam(w.inCollective, func(part, team mask) {
		if part == team {
			complete |= part
		}
	})
	w.inCollective &^= complete
	w.wake(complete, w.runCollective)
}

// wake finishes the instr that some lanes wait at, and makes them ready.
func (w *warp) wake(m mask, finish func(*instr, mask)) {
	kept := w.waiting[:0]
	for _, g := range w.waiting {
		if woken := g.lanes & m; woken != 0 {
			w.enter(g.frame)
			finish(g.instr(), woken)
			w.schedule(group{g.frame, g.pc + 1, woken})
		}
		if g.lanes &^= m; g.lanes != 0 {
			kept = append(kept, g)
		}
	}
	w.waiting = kept
}
