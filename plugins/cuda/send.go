package cuda

import (
	"time"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// maxLoad keeps a stream's backlog below the point at which the driver blocks its caller.
	maxLoad = 512
	// A stream with this many commands under way is busy enough for the next ones to wait for a full graph.
	busyBacklog = 64
	// maxUnmarked is few enough that an idle stream never looks busy.
	maxUnmarked = busyBacklog / 2
	// markDelay is how long after a stream's last command its end is marked, if nobody asks.
	markDelay = 20 * time.Microsecond
)

// sendDue sends what should not wait, and makes sure that its end will show.
func (b *Backend) sendDue() {
	for _, s := range b.active {
		upTo := s.placed
		if b.chaining && s.sent-s.done >= busyBacklog {
			upTo -= (s.placed - s.sent) % maxChain
		}
		before := s.sent
		if b.send(s, upTo); s.unmarked() > 0 && !b.markCanWait(s, s.sent > before) {
			b.mark(s)
		}
	}
}

// markCanWait spares a mark while nothing needs it and more commands may follow.
// One costs the sender and the device nearly as much as a launch.
func (b *Backend) markCanWait(s *stream, justSent bool) bool {
	if !b.chaining || len(b.stalled) > 0 || s.sent < s.placed || s.unmarked() >= maxUnmarked {
		return false
	}
	if oldest := s.at(s.sent - s.unmarked() + 1).cmd; oldest == nil || oldest.ID <= b.host.Awaited() {
		return false
	}
	now := time.Since(b.opened)
	if justSent {
		s.markAt = now + markDelay
	}
	return now < s.markAt
}

// send gives a stream's commands up to a number to the driver. It reports false
// if the driver holds too many already, or the device is lost.
func (b *Backend) send(s *stream, upTo uint64) bool {
	for first := s.sent + 1; s.sent < upTo && b.lost == nil; {
		if s.load >= maxLoad && b.chaining {
			return false
		}
		next := s.at(s.sent + 1)
		if last := s.at(s.sent); s.sent >= first && next.cmd.Timed && next.err == nil && last.cmd != nil && last.cmd.Timed {
			s.device.follow(last.bracket, next.bracket)
		}
		if next.form == alone || !b.chaining {
			b.sendAlone(s)
		} else {
			b.sendChain(s, upTo)
		}
		if s.sent-s.marked >= maxChain {
			b.mark(s)
		}
	}
	return b.lost == nil
}

// sendAlone sends the next command by calls of its own.
func (b *Backend) sendAlone(s *stream) {
	e := s.at(s.sent + 1)
	if e.guard && !b.guard(s) {
		return
	}
	b.host.Begin(e.cmd)
	err := b.encode(s.device, e)
	if err == nil {
		for i := range b.batch.Ops {
			b.batch.Ops[i].Command = uint64(e.cmd.ID)
		}
		e.load = int32(len(b.batch.Ops))
		s.load += len(b.batch.Ops)
		err = b.submit(s)
	}
	b.batch.Reset()
	b.advance(s, s.sent+1, err)
}

// advance records that the commands up to a number were sent, or refused.
func (b *Backend) advance(s *stream, upTo uint64, refusal error) {
	if refusal != nil && isSticky(refusal) {
		b.loseDevices(refusal)
		return
	}
	for s.sent < upTo {
		s.sent++
		e := s.at(s.sent)
		if e.long {
			s.sentLong = s.sent
		}
		if refusal != nil && (e.form == alone || !e.idle()) {
			b.host.Complete(e.cmd, coded(refusal))
			e.cmd = nil
		}
	}
}

// encode puts a command's calls in b.batch.
func (b *Backend) encode(d *device, e *entry) (err error) {
	if e.err != nil {
		return e.err
	}
	if e.bracket != nil && e.bracket.start != 0 && !e.bracket.shares {
		b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpEventRecord, Event: e.bracket.start})
	}
	switch e.cmd.Op {
	case plugins.OpLaunch:
		e.function.encode(&b.batch, e.cmd)
	case plugins.OpCopy:
		err = b.encodeCopy(d, e.cmd, e.dst, e.src)
	case plugins.OpFill:
		err = b.encodeFill(d, e.cmd)
	case plugins.OpPrefetch, plugins.OpAdvise:
		err = b.encodeHint(d, e.cmd)
	}
	if e.bracket != nil {
		b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpEventRecord, Event: e.bracket.end})
	}
	return err
}

// submit makes the calls in b.batch on a stream.
func (b *Backend) submit(s *stream) error {
	if len(b.batch.Ops) == 0 {
		return nil
	}
	for i := range b.batch.Ops {
		b.batch.Ops[i].Stream = s.handle
	}
	_, err := b.driver.Submit(s.device.ctx, &b.batch)
	b.batch.Reset()
	return err
}

// submitOrder is submit for calls that keep order or show progress, without which nothing can go on.
func (b *Backend) submitOrder(s *stream) bool {
	if err := b.submit(s); err != nil {
		b.loseDevices(err)
	}
	return b.lost == nil
}

// mark has the word show the end of what was sent.
func (b *Backend) mark(s *stream) {
	if s.unmarked() == 0 || b.lost != nil {
		return
	}
	e := s.at(s.sent)
	op := driver.Op{Kind: driver.OpWriteValue, Dst: s.wordAt, Value: uint32(s.sent)}
	if e.cmd != nil && !b.batching {
		op.Command = uint64(e.cmd.ID)
	}
	b.batch.Ops = append(b.batch.Ops, op)
	s.marked, e.marked = s.sent, true
	e.load++
	s.load++
	b.submitOrder(s)
}

// guard records an event after what was sent, which other streams can wait for
// and Poll can ask about. It costs the sender less than a mark.
func (b *Backend) guard(s *stream) bool {
	if s.sent == s.done || len(s.fences) > 0 && s.fences[len(s.fences)-1].seq == s.sent {
		return true
	}
	event, err := s.device.fences.get()
	if err != nil {
		b.loseDevices(err)
		return false
	}
	s.fences = append(s.fences, fence{event: event, seq: s.sent, lastLong: s.sentLong})
	b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpEventRecord, Event: event})
	return b.submitOrder(s)
}
