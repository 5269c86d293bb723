package ptx

import (
	"hash/maphash"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	// pollTicks is the work between two calls of Launch.Poll.
	pollTicks = 1 << 16
	// maxResidentBytes bounds the blocks that one worker keeps started while they wait on others.
	maxResidentBytes = 1 << 30
	// patience is how many sweeps in a row a worker lets pass before it suspects a wait.
	patience = 64
)

// worker runs blocks on one goroutine. It usually has one at a time, and starts more when those
// that it has seem to wait for others. A sweep gives each of them one run.
type worker struct {
	// What an instr uses while it runs.
	scratch   [4]lanes
	span      span
	offsets   lanes
	unwritten [warpSize]uint16 // a bit for each byte of an access

	kernel      *Kernel
	grid        *grid
	own         grid // the grid of a launch that this worker began
	launch      *Launch
	launchID    uint64
	checks      bool
	accompanied bool // other workers are running the launch
	serial      uint64

	windows      [wordWindows]wordWindow
	regions      regions
	spareRegions []Region
	resident     []*block
	spareBlocks  []*block
	spareFrames  map[*function][]*frame
	next, end    uint64 // blocks that it has taken and not started
	ticks        uint64
	longestTick  uint64

	// What the current sweep did.
	progressed bool // it changed memory that other threads see, or finished a block
	sawGlobal  bool
	sawOutside bool // it read something that may change by itself

	stalls, spins uint64 // sweeps in a row without progress, and without a finished block
	stalledState  uint64
	lastPoll      poll
	polled        cycle // of the addresses that sweeps without progress polled last

	trace    trace
	warnings []*Fault
	warned   map[int32]bool // by site
	fences   atomic.Uint32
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

func (k *Kernel) takeWorker() *worker {
	if w, ok := k.workers.Get().(*worker); ok {
		return w
	}
	return &worker{kernel: k, spareFrames: map[*function][]*frame{}}
}

func (k *Kernel) giveBack(w *worker) {
	w.regions.clear()
	clear(w.windows[:])
	w.warned, w.warnings, w.grid, w.launch, w.own.launch = nil, nil, nil, nil, Launch{}
	k.workers.Put(w)
}

func (k *worker) join(g *grid) {
	k.grid, k.launch, k.checks = g, &g.launch, g.launch.Check
	k.accompanied, k.polled = false, cycle{}
	k.launchID++
}

// work runs blocks until none is left or the launch stops. If it is on trial, it also returns once
// the launch has proved long enough for more cores.
func (k *worker) work(onTrial bool) {
	g := k.grid
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Fault:
			g.stop(fault)
		default:
			panic(fault)
		}
		if g.stopped.Load() { // blocks that stopped halfway are not fit to use again
			k.resident, k.next, k.end = nil, 0, 0
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.ticks, g.longestTick = g.ticks+k.ticks, max(g.longestTick, k.longestTick)
		k.ticks, k.longestTick = 0, 0
	}()
	for polled := uint64(0); !g.stopped.Load() && (len(k.resident) > 0 || k.admit(onTrial)); {
		waiting := k.sweep()
		if waiting || k.ticks-polled >= pollTicks {
			polled = k.ticks
			k.poll(waiting)
		}
		if onTrial && k.ticks >= soloTicks && (!k.checks || len(k.resident) == 0) {
			return
		}
	}
}

func (k *worker) poll(waiting bool) {
	g := k.grid
	if g.launch.Poll == nil {
		return
	}
	if waiting && k.checks && k.stalls == patience { // the caller may look at what it has written
		k.trace.markWritten()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err != nil {
		return
	}
	if g.stopLocked(g.launch.Poll(waiting)); g.err != nil && waiting {
		p := k.lastPoll
		p.warp.enter(p.frame)
		g.wait = p.warp.accessFault(Deadlock, p.in, p.lane, p.address)
		g.wait.Detail = "it spins, waiting for these bytes to change"
	}
}

// admit starts the next block, if there is one.
func (k *worker) admit(singly bool) bool {
	if g := k.grid; k.next == k.end {
		// Neighbouring blocks touch neighbouring memory, so take several, but few near the end.
		count := min(max((g.end-min(g.next.Load(), g.end))/64, 1), 64)
		if singly {
			count = 1
		}
		end := g.next.Add(count)
		if k.next, k.end = min(end-count, g.end), min(end, g.end); k.next == k.end {
			return false
		}
	}
	var b *block
	if n := len(k.spareBlocks); n > 0 {
		b, k.spareBlocks = k.spareBlocks[n-1], k.spareBlocks[:n-1]
	} else {
		b = &block{worker: k, bank: makeRows(k.kernel.entry.function.blockBytes)}
	}
	b.start(k.next)
	k.next, k.resident, k.stalls, k.spins = k.next+1, append(k.resident, b), 0, 0
	return true
}

// sweep runs each resident block once, and reports whether all that is left is waiting.
func (k *worker) sweep() (waiting bool) {
	k.progressed, k.sawGlobal, k.sawOutside, k.lastPoll.in = false, false, false, nil
	if k.spins++; k.stalls > 0 { // so that each read is seen again
		clear(k.windows[:])
	}
	k.resident = slices.DeleteFunc(k.resident, func(b *block) bool {
		before := b.ticks
		finished := b.run()
		if k.ticks += b.ticks - before; finished {
			k.longestTick, k.spareBlocks = max(k.longestTick, b.ticks), append(k.spareBlocks, b)
			k.progressed, k.spins = true, 0
		}
		return finished
	})
	mayWait := k.lastPoll.in != nil
	switch {
	case k.progressed:
		k.stalls, k.polled = 0, cycle{}
	case mayWait && !k.polled.add(k.lastPoll.address): // it is reading its way through memory
		k.stalls = 0
	default:
		k.stalls++
	}
	if mayWait && (k.stalls >= 2 || k.spins >= patience*patience) && k.admitMore() {
		return false
	}
	if k.stalls < patience {
		return false
	}
	k.detectCycle()
	if mayWait && (k.accompanied || k.sawOutside) {
		if runtime.Gosched(); k.stalls > patience*patience && k.stalls%patience == 0 {
			time.Sleep(50 * time.Microsecond)
		}
	}
	return mayWait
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

// detectCycle faults if the blocks have come back to an earlier state with nothing able to change
// what they read. It compares a few sweeps after each power of two, so that it costs little.
func (k *worker) detectCycle() {
	if k.sawOutside || k.sawGlobal && k.accompanied {
		k.stalledState = 0
		return
	}
	since := k.stalls - 1<<(bits.Len64(k.stalls)-1)
	if since >= patience || since > 0 && k.stalledState == 0 {
		return
	}
	var h maphash.Hash
	h.SetSeed(stateSeed())
	var fault func() *Fault
	for _, b := range k.resident {
		for _, w := range b.warps {
			h.Write(w.local)
			for _, g := range slices.Concat(w.ready, w.paused, w.waiting) {
				for f := g.frame; f != nil; f = f.caller {
					maphash.WriteComparable(&h, [...]int32{g.pc, int32(g.lanes), f.callPC, int32(f.function.index)})
					h.Write(unsafe.Slice((*byte)(f.registers.base()), 8*len(f.registers)))
				}
			}
			if fault == nil && len(w.paused) > 0 {
				fault = func() *Fault {
					w.enter(w.paused[0].frame)
					return w.fault(Deadlock, w.paused[0].instr(), w.paused[0].lanes.first(), "it loops for ever: no thread that can run changes what it reads")
				}
			}
		}
	}
	if state := h.Sum64(); since == 0 {
		k.stalledState = state
	} else if state == k.stalledState && fault != nil {
		panic(fault())
	}
}

// fence orders the warp's accesses, for other cores and for the race check.
func (w *warp) fence() {
	if w.fences.Add(1); w.checks {
		w.publish(&w.block.released)
	}
}
