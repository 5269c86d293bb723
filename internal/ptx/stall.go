package ptx

import (
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"
)

const (
	// patience is how many sweeps in a row a worker lets pass before it takes polls for a wait.
	patience = 64
	// firstCompared is the sweep without progress from which it looks for a state that repeats.
	firstCompared = 4
	// maxResidentBytes bounds the blocks that one worker keeps started while they wait on others.
	maxResidentBytes = 1 << 30
)

// stallState tells a worker's blocks that wait, or loop for ever, from those that only take long.
type stallState struct {
	// What the current sweep did.
	progressed bool // it changed memory that other threads see, or finished a block
	sawClock   bool
	lastPoll   poll

	spins uint64 // sweeps in a row without a finished block

	// Since the last progress:
	stalls       uint64 // sweeps
	polled       cycle  // of the address that each polled last
	stalledState uint64 // the hash that later sweeps are compared with; 0 if there is none
	sawGlobal    bool   // since that was taken
	circling     bool   // its registers have come back to earlier values
	waited       bool   // a checked launch has told its caller that it waits
}

// poll is an atomic or volatile read of global memory.
type poll struct {
	warp    *warp
	frame   *frame
	in      *instr
	lane    int
	address uint64
}

// cycle finds out whether a sequence repeats, by comparing it with its item at each power of two.
type cycle struct {
	mark, count uint64
	found       bool
}

func (c *cycle) add(item uint64) (repeats bool) {
	c.found = c.found || item == c.mark
	if c.count++; c.count&(c.count-1) == 0 {
		c.mark = item
	}
	return c.found
}

// turnBudget is the budget of a warp's next turn. Warps that go in circles get short ones.
func (s *stallState) turnBudget() int {
	if s.circling {
		return fullBudget / 64
	}
	return fullBudget
}

// isWaiting judges the sweep that has just ended. Blocks that may be waiting for later ones get
// those started, and blocks that nothing can ever free are a fault.
func (k *worker) isWaiting() bool {
	polls := k.lastPoll.in != nil
	if polls || k.progressed || k.sawClock {
		k.stalledState = 0
	}
	switch {
	case k.progressed:
		k.stalls, k.polled, k.circling, k.waited = 0, cycle{}, false, false
	case polls && !k.polled.add(k.lastPoll.address): // it is reading its way through memory
		k.stalls = 0
	default:
		k.stalls++
	}
	switch {
	case polls && (k.stalls >= 2 || k.spins >= patience*patience) && k.admitMore(), polls && k.stalls < patience:
		return false
	case polls:
		if runtime.Gosched(); k.stalls > patience*patience && k.stalls%patience == 0 {
			time.Sleep(50 * time.Microsecond)
		}
		return true
	case !k.repeatsState():
		return false
	case !k.circling:
		k.circling, k.stalls = true, firstCompared-1
		return false
	case !k.sawGlobal || k.grid.undo != nil: // a wave cannot wait; its blocks run again in order
		panic(k.loopFault("it loops for ever: no thread that can run changes what it reads"))
	}
	k.stalls = firstCompared - 1 // so that the next sweeps are compared too
	return !k.admitMore()
}

// admitMore starts up to as many blocks again as are resident, within what a GPU could hold.
func (k *worker) admitMore() (admitted bool) {
	b := k.resident[0]
	w, warps := b.warps[0], uint64(len(b.warps))
	bytes := warps*(uint64(unsafe.Sizeof(*w))+uint64(8*len(w.root.registers)+len(w.local))) + uint64(len(b.shared)+8*len(b.bank)) + b.checkBytes()
	limit := min(k.grid.processors*min(32, 64/warps), maxResidentBytes/bytes)
	for target := min(2*uint64(len(k.resident)), limit); uint64(len(k.resident)) < target && k.admit(true); {
		admitted = true
	}
	return admitted
}

var stateSeed = sync.OnceValue(maphash.MakeSeed)

// repeatsState reports whether the blocks have come back to an earlier state. To cost little, it
// compares a few sweeps after each power of two, and local memory only once registers have repeated.
func (k *worker) repeatsState() bool {
	if k.sawClock || k.stalls < firstCompared {
		return false
	}
	since := k.stalls - 1<<(bits.Len64(k.stalls)-1)
	if since >= patience || since > 0 && k.stalledState == 0 {
		return false
	}
	var h maphash.Hash
	h.SetSeed(stateSeed())
	for _, b := range k.resident {
		for _, w := range b.warps {
			if k.circling {
				h.Write(w.local)
			}
			for _, g := range slices.Concat(w.ready, w.paused, w.waiting) {
				for f := g.frame; f != nil; f = f.caller {
					maphash.WriteComparable(&h, [...]int32{g.pc, int32(g.lanes), f.callPC, int32(f.function.index)})
					h.Write(unsafe.Slice((*byte)(f.registers.base()), 8*len(f.registers)))
				}
			}
		}
	}
	if since == 0 {
		k.stalledState, k.sawGlobal = h.Sum64(), false
	}
	return since > 0 && k.stalledState == h.Sum64()
}

// loopFault names a thread that is in a loop. A block that a sweep leaves unfinished has one.
func (k *worker) loopFault(detail string) *Fault {
	warps := k.resident[0].warps
	w := warps[slices.IndexFunc(warps, func(w *warp) bool { return len(w.paused) > 0 })]
	g := w.paused[0]
	w.enter(g.frame)
	return w.fault(Deadlock, g.instr(), g.lanes.first(), "%s", detail)
}

// spinFault names a thread that waits, and if it polls, the bytes.
func (k *worker) spinFault() *Fault {
	p := k.lastPoll
	if p.in == nil {
		return k.loopFault("it spins, waiting for global memory to change")
	}
	p.warp.enter(p.frame)
	f := p.warp.accessFault(Deadlock, p.in, p.lane, p.address)
	f.Detail = "it spins, waiting for these bytes to change"
	return f
}
