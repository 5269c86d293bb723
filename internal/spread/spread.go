// Package spread shares work on a large range of memory among spare cores.
package spread

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Piece is how many bytes one call gets: enough to outlast the waking of a core,
// and to keep two cores off one page table.
const Piece = 2 << 20

// mostWorkers is enough to reach the speed of memory.
const mostWorkers = 8

// Over calls do for each piece of size bytes, and returns when all have ended.
// It never waits for a core that is busy elsewhere.
func Over(size int, do func(from, to int)) {
	pieces := (size + Piece - 1) / Piece
	var taken atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(pieces)
	work := func() {
		for i := int(taken.Add(1)); i <= pieces; i = int(taken.Add(1)) {
			do((i-1)*Piece, min(i*Piece, size))
			unfinished.Done()
		}
	}
	// One core is left to the other process, which may be spinning.
	for range min(pieces, runtime.GOMAXPROCS(0)-1, mostWorkers) - 1 {
		go work()
	}
	work()
	unfinished.Wait()
}
