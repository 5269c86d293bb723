//go:build wasip1

package pi

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/pihost/pihost/abi"
)

// The host knows the Go memory of a copy only as a number, so the collector
// needs a pointer to it until the copy ends. An event for each copy would be
// costly. Instead each queue has a batch of buffers, which ends at a Finish or,
// once it is full, at a marker.
const (
	batchBuffers = 4096
	batchBytes   = 32 << 20
	// recentBuffers is how far back a batch looks for a buffer that a loop is using again.
	recentBuffers = 4
)

type batch struct {
	buffers []unsafe.Pointer
	bytes   uint64
}

var pending struct {
	sync.Mutex
	batches map[abi.Queue]*batch
	// last is the batch of lastQueue, which spares a run of copies the map.
	last      *batch
	lastQueue abi.Queue
}

// keep holds the Go memory of a span, if it has any, until the commands that
// are on the queue now have ended.
func (q Queue) keep(s span) {
	if s.inGuest() {
		q.keepBuffer(s.view, s.size)
	}
}

func (q Queue) keepBuffer(buffer unsafe.Pointer, size uint64) {
	pending.Lock()
	b := q.batch()
	full := false
	if !slices.Contains(b.buffers[max(0, len(b.buffers)-recentBuffers):], buffer) {
		// One buffer never fills a batch, so a copy and a Finish cost no marker.
		full = len(b.buffers) >= batchBuffers || b.bytes >= batchBytes
		b.buffers = append(b.buffers, buffer)
		b.bytes += size
	}
	pending.Unlock()
	if full {
		q.retireBuffers()
	}
}

// batch needs pending to be locked.
func (q Queue) batch() *batch {
	if pending.lastQueue == q.Handle && pending.last != nil {
		return pending.last
	}
	b := pending.batches[q.Handle]
	if b == nil {
		if pending.batches == nil {
			pending.batches = map[abi.Queue]*batch{}
		}
		b = new(batch)
		pending.batches[q.Handle] = b
	}
	pending.lastQueue, pending.last = q.Handle, b
	return b
}

// takeBuffers empties the queue's batch, so that what a callback enqueues
// during a wait does not count as waited for.
func (q Queue) takeBuffers() (taken batch) {
	if len(pending.batches) == 0 {
		return taken
	}
	pending.Lock()
	if b := pending.batches[q.Handle]; b != nil {
		taken, *b = *b, batch{}
	}
	pending.Unlock()
	return taken
}

// returnBuffers undoes takeBuffers. If their commands have ended, only the room is kept.
func (q Queue) returnBuffers(taken batch, ended bool) {
	if taken.buffers == nil {
		return
	}
	if ended {
		clear(taken.buffers)
		taken = batch{buffers: taken.buffers[:0]}
	}
	pending.Lock()
	b := q.batch()
	*b = batch{append(taken.buffers, b.buffers...), taken.bytes + b.bytes}
	pending.Unlock()
}

// retireBuffers lets go of the queue's batch, now or when its commands end.
func (q Queue) retireBuffers() {
	pending.Lock()
	b := pending.batches[q.Handle]
	delete(pending.batches, q.Handle)
	pending.last = nil
	pending.Unlock()
	if b == nil || len(b.buffers) == 0 {
		return
	}
	// Asking also runs the callbacks of earlier batches, for a guest that never waits.
	if empty, err := Info[abi.Bool](q, abi.QueueInfoEmpty); err == nil && empty != abi.False {
		clear(b.buffers)
		return
	}
	marker, err := Queue{Handle: q.Handle}.Marker()
	if err == nil {
		err = marker.OnComplete(func(error) { clear(b.buffers) })
		_ = marker.Close() // a live event always closes
	}
	if err != nil {
		q.returnBuffers(*b, false)
	}
}
