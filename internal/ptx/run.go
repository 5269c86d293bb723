package ptx

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	maxBlockThreads = 1024
	maxDynamicBytes = 1 << 20
	launchNanos     = 1000

	// soloTicks is the work that a launch does alone before it is worth waking other cores.
	soloTicks = 4096
)

// grid is one launch while it runs.
type grid struct {
	kernel     *Kernel
	launch     Launch
	processors uint64
	blocks     uint64

	next    atomic.Uint64 // the first block that no worker has taken
	end     uint64        // where the workers stop
	stopped atomic.Bool
	helpers sync.WaitGroup
	undo    *undoLog // set while checked blocks run side by side

	mu                 sync.Mutex // guards the rest, and calls to Stdout and Poll
	err                error
	wait               *Fault
	ticks, longestTick uint64
}

// Run executes a launch to its end. The error is a *[Fault], wraps [ErrLaunch], or came from
// [Launch.Poll] or [Launch.Stdout]. Several launches may run at once.
func (k *Kernel) Run(launch *Launch) (Result, error) {
	if err := k.validate(launch); err != nil {
		return Result{}, err
	}
	k.bind.Do(k.bindConstants)
	first := k.takeWorker()
	g := &first.own
	*g = grid{kernel: k, launch: *launch, processors: 132, blocks: launch.Grid.Count(), end: launch.Grid.Count()}
	if launch.Multiprocessors > 0 {
		g.processors = uint64(launch.Multiprocessors)
	}
	first.join(g)

	var result Result
	if launch.Check {
		result.Footprints = g.runChecked(first)
		result.Warnings = first.warnings
	} else {
		first.work(g.blocks > 1)
		for _, helper := range g.spread(first) {
			k.giveBack(helper)
		}
	}
	result.Nanos = launchNanos + max(g.longestTick, g.ticks/g.processors)
	result.Wait = g.wait
	err := g.err
	k.giveBack(first)
	return result, err
}

func (k *Kernel) validate(l *Launch) error {
	var problem string
	switch b, most := l.Block, k.MaxThreads.Count(); {
	case l.Grid.X == 0 || l.Grid.Y == 0 || l.Grid.Z == 0 || l.Grid.X >= 1<<31 || max(l.Grid.Y, l.Grid.Z) >= 1<<16:
		problem = fmt.Sprintf("a grid of %s blocks", l.Grid)
	case max(b.X, b.Y, b.Z) > maxBlockThreads || b.Count() == 0 || b.Count() > maxBlockThreads:
		problem = fmt.Sprintf("a block of %s threads; it takes from 1 to %d", b, maxBlockThreads)
	case most != 0 && b.Count() > most:
		problem = fmt.Sprintf("a block of %s threads; its .maxntid allows %d", b, most)
	case k.ReqThreads != Dim3{} && b != k.ReqThreads:
		problem = fmt.Sprintf("a block of %s threads; its .reqntid is %s", b, k.ReqThreads)
	case l.DynamicShared < 0 || l.DynamicShared > maxDynamicBytes:
		problem = fmt.Sprintf("%d bytes of dynamic shared memory", l.DynamicShared)
	case len(l.Params) < k.ParamBytes:
		problem = fmt.Sprintf("%d bytes of parameters; it needs %d", len(l.Params), k.ParamBytes)
	default:
		return nil
	}
	return fmt.Errorf("%w: kernel %s cannot take %s", ErrLaunch, k.Name, problem)
}

// spread runs the remaining blocks on every core, the caller's included. It gives the workers that
// helped, once all have stopped.
func (g *grid) spread(first *worker) []*worker {
	if g.stopped.Load() || g.next.Load() >= g.end && len(first.resident) == 0 {
		return nil
	}
	helpers := make([]*worker, min(uint64(runtime.GOMAXPROCS(0)-1), g.end-min(g.next.Load(), g.end)))
	for i := range helpers {
		helpers[i] = g.kernel.takeWorker()
		helpers[i].join(g)
		g.helpers.Go(func() { helpers[i].work(false) })
	}
	first.work(false)
	g.helpers.Wait()
	return helpers
}

// stop ends the launch, unless something else did first.
func (g *grid) stop(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopLocked(err)
}

func (g *grid) stopLocked(err error) {
	if err != nil && g.err == nil {
		g.err = err
		g.stopped.Store(true)
	}
}

func (g *grid) print(text []byte) {
	if g.launch.Stdout == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, err := g.launch.Stdout.Write(text); err != nil {
		g.stopLocked(fmt.Errorf("writing the output of kernel %s: %w", g.kernel.Name, err))
	}
}
