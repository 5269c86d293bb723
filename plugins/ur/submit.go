package ur

// #include "shim.h"
import "C"

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

type queue struct {
	plugins.Queue
	device *device
	handle C.ur_queue_handle_t
	// sent are the commands that the adapter has, and unsent those that must wait for
	// another context, whose events it cannot take. Both are in order.
	sent   []running
	unsent []*plugins.Command
	// released have left sent with their events, and end with a later command.
	released []*plugins.Command
	// unflushed counts the commands that the adapter may be holding back.
	unflushed int
	// flushAt is when to start them, or zero until Poll has seen the latest.
	flushAt time.Duration
}

// schedule is the state of the commands that are pending.
type schedule struct {
	busy  []*queue
	polls uint

	// Scratch space, which keeps a command free of allocations.
	call   *C.shim_command
	waits  []C.uintptr_t
	launch plugins.Launch
}

type running struct {
	*plugins.Command
	event C.uintptr_t
	// profiled says that the event has times of its own.
	profiled bool
	// covers counts the released commands that its event stands for too.
	covers int
}

// flushEvery lets the device work through a long run of commands while the rest are enqueued.
const flushEvery = 32

func (b *backend) Submit(commands []*plugins.Command) {
	var q *queue
	for _, command := range commands {
		if q == nil || q.ID != command.Queue {
			if q = b.queues[command.Queue]; !slices.Contains(b.busy, q) {
				b.busy = append(b.busy, q)
			}
		}
		if len(q.unsent) > 0 || !b.send(q, command) {
			q.unsent = append(q.unsent, command)
		}
		if q.unflushed >= flushEvery {
			q.flush()
			b.reap(q, usualMisses)
		}
	}
}

// find returns a command that the adapter has, with its queue, or else a nil queue.
func (b *backend) find(id plugins.CommandID) (running, *queue) {
	if m := b.host.Pending(id); m != nil {
		q := b.queues[m.Queue]
		if i, sent := slices.BinarySearchFunc(q.sent, id, func(r running, id plugins.CommandID) int { return cmp.Compare(r.ID, id) }); sent {
			return q.sent[i], q
		}
	}
	return running{}, nil
}

// send gives a command to the adapter, or reports that it cannot go yet.
func (b *backend) send(q *queue, command *plugins.Command) bool {
	b.waits = b.waits[:0]
	for _, id := range command.Wait {
		if other, its := b.find(id); its != nil && its.Context == q.Context {
			b.waits = append(b.waits, other.event)
		} else if b.isPending(id) {
			return false
		}
	}
	b.host.Begin(command)
	if err := b.enqueue(q, command); err != nil {
		b.host.Complete(command, err)
		return true
	}
	profiled := q.Flags&abi.QueueProfilingEnable != 0 || b.call.op == C.SHIM_TIMESTAMP
	covers := b.releaseLast(q)
	q.sent = append(q.sent, running{Command: command, event: b.call.event, profiled: profiled, covers: covers})
	q.unflushed, q.flushAt = q.unflushed+1, 0
	return true
}

// releaseLast lets go of the event of the queue's last command, if the guest has too and
// the next will do instead. The runtime can then free it on a thread of its own. It
// returns how many commands the next event must cover.
func (b *backend) releaseLast(q *queue) int {
	if b.sync || !q.InOrder() || q.unflushed == 0 || len(q.sent) == 0 {
		return 0
	}
	last := q.sent[len(q.sent)-1]
	if last.Watched || last.Timed || len(last.Wait) > 0 {
		return 0
	}
	C.shim_release_event(last.event)
	q.sent, q.released = q.sent[:len(q.sent)-1], append(q.released, last.Command)
	return last.covers + 1
}

var advice = []pair[abi.Advice]{
	{abi.AdviceSetReadMostly, C.UR_USM_ADVICE_FLAG_SET_READ_MOSTLY},
	{abi.AdviceUnsetReadMostly, C.UR_USM_ADVICE_FLAG_CLEAR_READ_MOSTLY},
	{abi.AdviceSetPreferredLocation, C.UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION},
	{abi.AdviceUnsetPreferredLocation, C.UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION},
	{abi.AdviceSetAccessedBy, C.UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_DEVICE},
	{abi.AdviceUnsetAccessedBy, C.UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_DEVICE},
	{abi.AdviceSetPreferredLocationHost, C.UR_USM_ADVICE_FLAG_SET_PREFERRED_LOCATION_HOST},
	{abi.AdviceUnsetPreferredLocationHost, C.UR_USM_ADVICE_FLAG_CLEAR_PREFERRED_LOCATION_HOST},
	{abi.AdviceSetAccessedByHost, C.UR_USM_ADVICE_FLAG_SET_ACCESSED_BY_HOST},
	{abi.AdviceUnsetAccessedByHost, C.UR_USM_ADVICE_FLAG_CLEAR_ACCESSED_BY_HOST},
	{abi.AdviceSetCoarseGrained, C.UR_USM_ADVICE_FLAG_SET_NON_COHERENT_MEMORY},
	{abi.AdviceUnsetCoarseGrained, C.UR_USM_ADVICE_FLAG_CLEAR_NON_COHERENT_MEMORY},
}

// enqueue makes a command's call, which leaves its event in b.call.
func (b *backend) enqueue(q *queue, m *plugins.Command) error {
	c := b.call
	*c = C.shim_command{
		op: C.SHIM_WAIT, queue: C.uintptr_t(uintptr(unsafe.Pointer(q.handle))),
		dst: b.address(m.Dst), dst_pitch: C.uint64_t(m.Dst.Pitch), src: b.address(m.Src), src_pitch: C.uint64_t(m.Src.Pitch),
		width: C.uint64_t(m.Width), height: C.uint64_t(m.Height),
		is_2d: m.Height != 1 || m.Dst.Pitch != m.Width || m.Op == plugins.OpCopy && m.Src.Pitch != m.Width,
	}
	switch m.Op {
	case plugins.OpMarker:
		if m.Timed && q.Flags&abi.QueueProfilingEnable == 0 && (q.device.stamps || b.raw) {
			c.op = C.SHIM_TIMESTAMP
		}
	case plugins.OpBarrier:
		c.op = C.SHIM_BARRIER
	case plugins.OpCopy:
		c.op = C.SHIM_COPY
	case plugins.OpFill:
		c.op = C.SHIM_FILL
	case plugins.OpPrefetch:
		c.op = C.SHIM_PREFETCH
	case plugins.OpAdvise:
		if c.op, c.advice = C.SHIM_ADVISE, translate(m.Advice, advice); m.Advice == abi.AdviceReset {
			c.advice = C.UR_USM_ADVICE_FLAG_DEFAULT
		}
	case plugins.OpLaunch:
		if err := b.prepareLaunch(m); err != nil {
			return err
		}
	}
	err := b.makeCall(q, m)
	if err != nil && !b.raw && (m.Op == plugins.OpPrefetch || m.Op == plugins.OpAdvise) {
		b.host.Warn("a hint is ignored: " + err.Error())
		c.op = C.SHIM_WAIT
		return b.makeCall(q, m)
	}
	return err
}

func (b *backend) makeCall(q *queue, m *plugins.Command) error {
	pattern := unsafe.Pointer(unsafe.SliceData(m.Data))
	return q.device.check(C.shim_enqueue(b.call, pattern, C.size_t(len(m.Data)), unsafe.SliceData(b.waits), C.uint32_t(len(b.waits))))
}

func (b *backend) address(r plugins.Region) C.uint64_t {
	if r.InGuest() && r.Address != 0 {
		return C.uint64_t(uintptr(unsafe.Pointer(&b.host.GuestMemory()[r.Address])))
	}
	return C.uint64_t(r.Address)
}

func (b *backend) prepareLaunch(m *plugins.Command) error {
	k, l, c := b.kernels[m.Kernel], &b.launch, b.call
	l.Decode(m.Data)
	k.forgetPointers(b.memoryChanges)
	for _, argument := range l.Arguments {
		if err := k.set(argument); err != nil {
			return err
		}
	}
	c.op, c.kernel = C.SHIM_LAUNCH, C.uintptr_t(uintptr(unsafe.Pointer(k.handle)))
	c.dimensions, c.has_offset, c.has_local = C.uint32_t(l.Dimensions), C.bool(l.HasOffset), C.bool(l.HasLocal)
	for i := range l.Dimensions {
		c.offset[i], c.global[i], c.local[i] = C.uint64_t(l.Offset[i]), C.uint64_t(l.Global[i]), C.uint64_t(l.Local[i])
	}
	return nil
}
