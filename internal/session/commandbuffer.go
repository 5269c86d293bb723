package session

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// commandBuffer is replayed into a queue command by command, so every backend
// has it, and one that batches makes its graph from the run as from any other.
type commandBuffer struct {
	object
	context   *context
	device    *device
	nodes     []node
	finalized bool
	lastRun   *event
}

// node is a recorded command. Its sync point is its index.
type node struct {
	work  *work
	after []abi.SyncPoint
}

func (s *Session) commandBufferCreate(c *context, d *device, desc *abi.CommandBufferDesc, out *abi.CommandBuffer) error {
	if err := first(c.has(d), s.handles.room()); err != nil {
		return err
	}
	if desc != nil && desc.Type != 0 {
		return abi.Errorf(abi.ErrInvalidValue, "the descriptor's stype is not 0")
	}
	c.hold()
	*out = abi.CommandBuffer(s.handles.add(&commandBuffer{context: c, device: d}, c.backend))
	return nil
}

func (s *Session) commandBufferRetain(b *commandBuffer) error { return b.retain() }

func (s *Session) commandBufferRelease(b *commandBuffer) error {
	return s.release(&b.object, func() {
		for _, n := range b.nodes {
			if n.work.code != nil {
				n.work.code.drop()
			}
		}
		b.context.drop()
	})
}

// record adds work, unless making it failed with err.
func (b *commandBuffer) record(w *work, err error, points []abi.SyncPoint, out *abi.SyncPoint) error {
	if err := first(b.open(), err); err != nil {
		return err
	}
	if len(b.nodes) == maxList {
		return abi.Errorf(abi.ErrOutOfResources, "a command buffer holds at most %d commands", maxList)
	}
	after := slices.Clone(points)
	for _, point := range after {
		if uint64(point) >= uint64(len(b.nodes)) {
			return abi.Errorf(abi.ErrInvalidSyncPointWaitListKHR, "%d is not a sync point of command buffer %d", point, b.handle)
		}
	}
	if w.code != nil {
		w.code.hold()
	}
	set(out, abi.SyncPoint(len(b.nodes)))
	b.nodes = append(b.nodes, node{w.clone(), after})
	return nil
}

func (b *commandBuffer) open() error {
	if b.finalized {
		return abi.Errorf(abi.ErrInvalidOperation, "command buffer %d is already finalized", b.handle)
	}
	return nil
}

func (s *Session) commandBufferNDRangeKernel(b *commandBuffer, k *kernel, offset, global, local []uint64, points []abi.SyncPoint, out *abi.SyncPoint) error {
	w, err := s.launchWork(b.context, b.device, k, offset, global, local)
	return b.record(w, err, points, out)
}

func (s *Session) commandBufferMemcpyUSM(b *commandBuffer, dst, src abi.USMPtr, size uint64, points []abi.SyncPoint, out *abi.SyncPoint) error {
	w, err := s.memcpyWork(b.context, dst, src, size)
	return b.record(w, err, points, out)
}

func (s *Session) commandBufferFillUSM(b *commandBuffer, ptr abi.USMPtr, pattern []byte, size uint64, points []abi.SyncPoint, out *abi.SyncPoint) error {
	w, err := s.fillWork(b.context, ptr, size, pattern, size, 1)
	return b.record(w, err, points, out)
}

func (s *Session) commandBufferPrefetchUSM(b *commandBuffer, ptr abi.USMPtr, size uint64, flags abi.MigrationFlags, points []abi.SyncPoint, out *abi.SyncPoint) error {
	w, err := s.prefetchWork(b.context, ptr, size, flags)
	return b.record(w, err, points, out)
}

func (s *Session) commandBufferAdviseUSM(b *commandBuffer, ptr abi.USMPtr, size uint64, advice abi.Advice, points []abi.SyncPoint, out *abi.SyncPoint) error {
	w, err := s.adviseWork(b.context, ptr, size, advice)
	return b.record(w, err, points, out)
}

func (s *Session) commandBufferFinalize(b *commandBuffer) error {
	err := b.open()
	b.finalized = true
	return err
}

func (s *Session) checkRunnable(b *commandBuffer, q *queue, waits []*event) error {
	if !b.finalized {
		return abi.Errorf(abi.ErrInvalidOperation, "command buffer %d has not been finalized", b.handle)
	}
	if q.context != b.context || q.device != b.device {
		return abi.Errorf(abi.ErrIncompatibleCommandQueueKHR, "command buffer %d is for %v in %v, and the queue for %v in %v", b.handle, b.device, b.context, q.device, q.context)
	}
	// The rule rests on what the guest has made sure of, so that it does not depend on timing.
	if last := b.lastRun; last != nil && !s.seenToEnd(last) && (last.queue != q || !q.inOrder()) && !slices.Contains(waits, last) {
		return abi.Errorf(abi.ErrInvalidOperation, "command buffer %d may still be running, from %v", b.handle, last.origin())
	}
	for i, n := range b.nodes {
		for _, a := range n.work.ends {
			if a != nil && a.freed {
				return abi.Errorf(abi.ErrInvalidValue, "command %d of the buffer uses %v, which %v has freed", i, a, a.freedBy.Origin())
			}
		}
	}
	return nil
}

func (s *Session) enqueueCommandBuffer(b *commandBuffer, q *queue, waits []*event, out *abi.Event) error {
	if err := s.checkRunnable(b, q, waits); err != nil {
		return err
	}
	end, err := s.newEvent(q, out != nil)
	if err != nil {
		return err
	}
	marker := func() *work {
		w := s.newWork(plugins.OpMarker, abi.CommandExtCommandBuffer)
		w.Watched = true
		return w
	}
	begin, _ := s.newEvent(q, false)
	begin.kept, end.kept, end.extras().startedBy, b.lastRun = true, true, begin, end
	opening := marker()
	opening.more = true
	s.submit(begin, opening, waits)
	last := s.submitNodes(b, q, begin)
	s.submit(end, marker(), last)
	if err := s.driverAnswer(end); err != nil {
		s.withdraw(end)
		return err
	}
	set(out, abi.Event(end.handle))
	return nil
}

// replayBatch is how many of a buffer's commands cross to the backend together. Fixed
// batches let it reuse its graphs, and small ones start the device early.
const replayBatch = 16

// submitNodes submits a buffer's commands, and gives those that its end must wait for.
func (s *Session) submitNodes(b *commandBuffer, q *queue, begin *event) []*event {
	submit := func(i int, after []*event) *event {
		e, _ := s.newEvent(q, false)
		e.kept = !q.inOrder()
		s.work = *b.nodes[i].work
		s.work.Watched, s.work.more = e.kept, (i+1)%replayBatch != 0
		s.submit(e, &s.work, after)
		return e
	}
	last := []*event{begin}
	if q.inOrder() { // the order is implied, which lets the backend batch freely
		for i := range b.nodes {
			submit(i, nil)
		}
		return last
	}
	events, followed := make([]*event, len(b.nodes)), make([]bool, len(b.nodes))
	var after []*event
	for i, n := range b.nodes {
		after = after[:0]
		for _, point := range n.after {
			after, followed[point] = append(after, events[point]), true
		}
		if len(after) == 0 {
			after = append(after, begin)
		}
		events[i] = submit(i, after)
	}
	for i, e := range events {
		if !followed[i] {
			last = append(last, e)
		}
	}
	return last
}
