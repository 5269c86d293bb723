package ur

// #include "shim.h"
import "C"

import (
	"cmp"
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
func (d *device) flushDelay() time.Duration {
	if d.isCPU {
		return 20 * time.Microsecond
	}
	return 0
}

func (q *queue) flush() {
	if q.flushAt != 0 {
		q.flushAt = 0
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
		q.flushAt = 0
		C.call_urQueueFinish(q.handle)
	}
	for _, id := range look.Commands {
		if r, sent := b.running[id]; sent && r.queue.device.isCPU {
			r.queue.flushAt = 0
			C.shim_wait(r.event)
		}
	}
}

func (b *backend) Poll() {
	b.polls++
	for _, q := range b.busy {
		if q.flushAt != 0 && time.Since(epoch) < q.flushAt {
			continue
		}
		q.flush()
		b.reap(q)
		for len(q.unsent) > 0 && b.send(q, q.unsent[0]) {
			q.unsent = q.unsent[1:]
		}
	}
	b.busy = slices.DeleteFunc(b.busy, func(q *queue) bool { return len(q.sent)+len(q.unsent) == 0 })
}

// reap completes the commands that have ended, each after those that it depends on.
func (b *backend) reap(q *queue) {
	misses, seen := 0, 0
	for seen < len(q.sent) && (misses < usualMisses || b.polls%fullPollPeriod == 0) {
		m := q.sent[seen]
		seen++
		joins := m.Op == plugins.OpJoin || m.Op == plugins.OpBarrier && len(m.Wait) == 0
		if (!joins || misses == 0) && !slices.ContainsFunc(m.Wait, b.isPending) && b.finish(q, m) {
			continue
		}
		q.sent[misses] = m
		if misses++; q.InOrder() || m.Op == plugins.OpBarrier {
			break
		}
	}
	// Moving the few that stay is cheaper than moving the many behind them.
	copy(q.sent[seen-misses:], q.sent[:misses])
	q.sent = q.sent[seen-misses:]
}

func (b *backend) isPending(id plugins.CommandID) bool { return b.host.Pending(id) != nil }

// finish completes a command if it has ended.
func (b *backend) finish(q *queue, m *plugins.Command) bool {
	r := b.running[m.ID]
	var err error
	switch status := C.shim_event_status(r.event); {
	case status > 0:
		return false
	case status < 0:
		// A status has no cause, and a wait does.
		err = cmp.Or(q.device.check(C.shim_wait(r.event)), abi.Errorf(abi.ErrCommandExecutionFailure, "the adapter says that its event has failed"))
	case m.Timed:
		m.Times, err = r.times(q.device)
	}
	C.shim_release_event(r.event)
	delete(b.running, m.ID)
	b.host.Complete(m, err)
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
