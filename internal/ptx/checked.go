package ptx

import (
	"errors"
	"runtime"
	"slices"
	"sync"
)

// waveThreads is how many threads of a checked launch run between two comparisons of what the
// workers touched. It bounds the work that is lost, and in practice the undo log.
const waveThreads = 1 << 20

// runChecked gives the outcome of running the blocks one after another. A long launch still uses
// every core, in waves. If a wave's blocks touch each other's bytes, or have anything to report,
// it is undone, and the rest of the launch really does run in order.
func (g *grid) runChecked(first *worker) []Footprint {
	sideBySide := g.kernel.entry.traits&(communicates|prints) == 0 && runtime.GOMAXPROCS(0) > 1
	first.work(sideBySide && g.blocks > 2)
	first.trace.markWritten()
	for sideBySide && !g.stopped.Load() && g.next.Load() < g.blocks && len(first.warnings) == 0 {
		sideBySide = g.runWave(first)
		first.poll(false)
	}
	if !g.stopped.Load() && g.next.Load() < g.blocks {
		first.work(false)
		first.trace.markWritten()
	}
	defer first.trace.reset()
	return first.trace.footprints(g)
}

// runWave runs some blocks on every core, and reports whether their work could be kept.
func (g *grid) runWave(first *worker) (kept bool) {
	start := g.next.Load()
	wave := &grid{kernel: g.kernel, launch: g.launch, processors: g.processors, undo: &undoLog{pages: map[pageKey]*[pageSize]byte{}},
		end: min(g.blocks, start+max(waveThreads/g.launch.Block.Count(), 1))}
	wave.next.Store(start)
	lead := g.kernel.takeWorker()
	lead.join(wave)
	workers := append(wave.spread(lead), lead)

	_, faulted := errors.AsType[*Fault](wave.err)
	kept = !faulted && !slices.ContainsFunc(workers, func(w *worker) bool { return len(w.warnings) > 0 }) && !overlap(workers)
	for _, w := range workers {
		if kept {
			w.trace.markWritten()
			first.trace.absorb(&w.trace)
		} else {
			wave.undo.restore(&w.trace)
		}
		w.trace.reset()
		g.kernel.giveBack(w)
	}
	if wave.undo.release(); kept {
		g.next.Store(wave.end)
		g.ticks, g.longestTick = g.ticks+wave.ticks, max(g.longestTick, wave.longestTick)
	}
	if !faulted {
		g.stop(wave.err)
	}
	return kept
}

// overlap reports whether one worker wrote a byte that another touched.
func overlap(workers []*worker) bool {
	for _, writer := range workers {
		for _, p := range writer.trace.order {
			if p.lists[writeList] == nil {
				continue
			}
			for _, other := range workers {
				theirs := other.trace.pages[p.pageKey]
				if other != writer && theirs != nil && slices.ContainsFunc(theirs.lists[:], p.lists[writeList].meets) {
					return true
				}
			}
		}
	}
	return false
}

func (t *touches) meets(other *touches) bool {
	if other != nil {
		for i, word := range other.bytes {
			if t.bytes[i]&word != 0 {
				return true
			}
		}
	}
	return false
}

// undoLog holds each page that a wave writes, as it was before.
type undoLog struct {
	mu    sync.Mutex
	pages map[pageKey]*[pageSize]byte
}

var undoPages = sync.Pool{New: func() any { return new([pageSize]byte) }}

func (p *page) bytes() []byte {
	rest := p.region.Bytes[p.index<<pageShift:]
	return rest[:min(len(rest), pageSize)]
}

// save runs before a worker first writes to a page.
func (u *undoLog) save(p *page) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if p.saved = true; u.pages[p.pageKey] == nil {
		before := undoPages.Get().(*[pageSize]byte)
		copy(before[:], p.bytes())
		u.pages[p.pageKey] = before
	}
}

// restore puts back the bytes that a trace wrote and no others, which may be the guest's by now.
func (u *undoLog) restore(t *trace) {
	for _, p := range t.order {
		if written := p.lists[writeList]; written != nil {
			for start, end := range written.bytes.runs() {
				copy(p.bytes()[start:end], u.pages[p.pageKey][start:end])
			}
		}
	}
}

func (u *undoLog) release() {
	for _, before := range u.pages {
		undoPages.Put(before)
	}
}
