package ur

// #include "shim.h"
import "C"

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// Most polls of an out-of-order queue stop after a few unfinished commands, since it may hold thousands.
const (
	usualMisses    = 4
	fullPollPeriod = 64
)

// epoch makes times plain monotonic readings, which are the cheapest.
var epoch = time.Now()

// flushDelay leaves time for another command, or an Await. A CPU runtime runs commands on the thread
// that waits for them, which is many times faster than waking one of its own.
const flushDelay = 20 * time.Microsecond

func (q *queue) flushIsDue() bool {
	if !q.device.isCPU {
		return true
	}
	now := time.Since(epoch)
	q.flushAt = cmp.Or(q.flushAt, now+flushDelay)
	return now >= q.flushAt
}

func (q *queue) flush() {
	if q.unflushed > 0 {
		q.unflushed = 0
		C.call_urQueueFlush(q.handle) // a failure shows on the events
	}
}

// Await implements [plugins.Verbatim]. Failures are left for Poll to find.
func (b *backend) Await(look plugins.Look) {
	// A wait flushes only its own queue, and its commands may depend on another's.
	if len(b.busy) > 1 {
		for _, q := range b.busy {
			q.flush()
		}
	}
	if q := b.queues[look.Queue]; q != nil && q.device.isCPU && len(q.sent) > 0 {
		q.unflushed = 0
		C.call_urQueueFinish(q.handle)
	}
	for _, id := range look.Commands {
		if r, q := b.find(id); q != nil && q.device.isCPU {
			q.unflushed = 0
			C.shim_wait(r.event)
		}
	}
}

func (b *backend) Poll() {
	patience := usualMisses
	if b.polls++; b.polls%fullPollPeriod == 0 {
		patience = math.MaxInt
	}
	for _, q := range b.busy {
		if q.unflushed > 0 && !q.flushIsDue() {
			continue
		}
		q.flush()
		b.reap(q, patience)
		for len(q.unsent) > 0 && b.send(q, q.unsent[0]) {
			q.unsent = q.unsent[1:]
		}
	}
	b.busy = slices.DeleteFunc(b.busy, func(q *queue) bool { return len(q.sent)+len(q.unsent) == 0 })
}

// reap completes the commands that have ended, each after those that it depends on.
// It gives up once patience of them have not.
func (b *backend) reap(q *queue, patience int) {
	misses, seen := 0, 0
	for seen < len(q.sent) && misses < patience {
		m := q.sent[seen]
		seen++
		if (!m.Joins || misses == 0) && !slices.ContainsFunc(m.Wait, b.isPending) && b.finish(q, m) {
			continue
		}
		q.sent[misses] = m
		if misses++; q.InOrder() || m.Op == plugins.OpBarrier {
			break
		}
	}
	if seen-misses == len(q.sent) {
		q.sent = q.sent[:0] // keeps the storage
		return
	}
	// Moving the few that stay is cheaper than moving the many behind them.
	copy(q.sent[seen-misses:], q.sent[:misses])
	q.sent = q.sent[seen-misses:]
}

func (b *backend) isPending(id plugins.CommandID) bool { return b.host.Pending(id) != nil }

// finish completes a command if it has ended.
func (b *backend) finish(q *queue, r running) bool {
	var ending, err error
	switch status := C.shim_event_status(r.event, C.bool(!r.Timed)); {
	case status > 0:
		return false
	case status < 0:
		// A status has no cause, and a wait does.
		err = cmp.Or(q.device.check(C.shim_wait(r.event)), abi.Errorf(abi.ErrCommandExecutionFailure, "the adapter says that its event has failed"))
		C.shim_release_event(r.event)
		if r.covers > 0 {
			err = fmt.Errorf("%w; %d commands shared that event, and --sync tells which it was", err, r.covers+1)
		}
		ending = err
	case r.Timed:
		r.Times, err = r.times(q.device)
		C.shim_release_event(r.event)
	}
	for _, earlier := range q.released[:r.covers] {
		b.host.Complete(earlier, ending)
	}
	q.released = q.released[r.covers:]
	b.host.Complete(r.Command, err)
	return true
}

func (r running) times(d *device) (plugins.Times, error) {
	if !r.profiled { // a timestamp on an adapter that has none
		now, err := d.clock()
		return plugins.Times{Queued: now, Start: now, End: now}, err
	}
	var times [3]C.uint64_t
	for i, key := range []C.ur_profiling_info_t{C.UR_PROFILING_INFO_COMMAND_QUEUED, C.UR_PROFILING_INFO_COMMAND_START, C.UR_PROFILING_INFO_COMMAND_END} {
		if err := d.check(C.shim_event_time(r.event, key, &times[i])); err != nil {
			return plugins.Times{}, err
		}
	}
	return plugins.Times{Queued: uint64(times[0]), Start: uint64(times[1]), End: uint64(times[2])}, nil
}
