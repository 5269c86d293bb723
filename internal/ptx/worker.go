package ptx

import (
	"slices"
	"sync/atomic"
)

// pollTicks is the work between two calls of Launch.Poll.
const pollTicks = 1 << 16

// worker runs blocks on one goroutine. It usually has one at a time, and starts more when those
// that it has seem to wait for others. A sweep gives each of them one run.
type worker struct {
	// What an instr uses while it runs.
	scratch   [4]lanes
	span      span
	offsets   lanes
	unwritten [warpSize]uint16 // a bit for each byte of an access

	kernel   *Kernel
	grid     *grid
	own      grid // the grid of a launch that this worker began
	launch   *Launch
	launchID uint64
	checks   bool
	serial   uint64

	windows      [wordWindows]wordWindow
	regions      regions
	spareRegions []Region
	resident     []*block
	spareBlocks  []*block
	spareFrames  map[*function][]*frame
	next, end    uint64 // blocks that it has taken and not started
	ticks        uint64
	longestTick  uint64

	stallState

	trace    trace
	warnings []*Fault
	warned   map[int32]bool // by site
	fences   atomic.Uint32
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
	k.stallState = stallState{}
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
	if waiting && k.checks && !k.waited { // the caller may look at what it has written
		k.waited = true
		k.trace.markWritten()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err != nil {
		return
	}
	if g.stopLocked(g.launch.Poll(waiting)); g.err != nil && waiting {
		g.wait = k.spinFault()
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
	k.progressed, k.sawClock, k.lastPoll.in = false, false, nil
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
	return k.isWaiting()
}
