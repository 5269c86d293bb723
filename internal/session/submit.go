package session

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// maxInFlight leaves enough of the window free that an ID is quick to find.
const maxInFlight = wire.Window * 3 / 4

// commands is the session's state for getting commands to backends.
type commands struct {
	serial uint64
	// held counts the commands that are not yet with a backend, and ready lists those that now can be.
	held  int
	ready []*event
	// mirrorUsers counts the commands in flight that may use mirrored memory.
	mirrorUsers int

	spareEvents spares[event]

	// Scratch space, which keeps the fast path free of allocations.
	work       work
	waitList   []*event
	message    wire.Command
	waitIDs    []plugins.CommandID
	memsetByte [1]byte
}

// enqueue puts work in a queue, and gives the guest its event if it asks.
func (s *Session) enqueue(q *queue, w *work, waits []*event, out *abi.Event) error {
	return s.enqueueBlocking(q, w, false, waits, out)
}

func (s *Session) enqueueBlocking(q *queue, w *work, blocking bool, waits []*event, out *abi.Event) error {
	e, err := s.newEvent(q, out != nil)
	if err != nil {
		return err
	}
	w.Watched = out != nil || blocking
	s.submit(e, w, waits)
	if err := s.driverAnswer(e); err != nil {
		s.withdraw(e)
		return err
	}
	if !blocking {
		set(out, abi.Event(e.handle))
		return nil
	}
	return s.awaitOr(goal{events: []*event{e}}, func(err error) error {
		if err != nil {
			s.withdraw(e)
		} else {
			set(out, abi.Event(e.handle))
		}
		return err
	})
}

func (s *Session) newEvent(q *queue, withHandle bool) (*event, error) {
	e := s.spareEvents.get()
	*e = event{context: q.context, queue: q, caller: s.caller, status: abi.EventQueued}
	if e.backend = q.backend; withHandle {
		if err := s.handles.room(); err != nil {
			return nil, err
		}
		s.handles.add(e, q.backend)
	}
	return e, nil
}

// withdraw takes back the handle of a call that has failed.
func (s *Session) withdraw(e *event) {
	if e.refs > 0 {
		e.refs = 0
		s.forget(e)
	}
}

// driverAnswer returns the driver's refusal of a command, if the run waits for that.
func (s *Session) driverAnswer(e *event) error {
	if !s.config.Options.Sync && !e.backend.Steps || e.isHeld() {
		return nil
	}
	s.sync(e.backend)
	if !s.config.Options.Sync || !e.failed() || abi.Result(e.status) == abi.ErrExecStatusErrorForEventsInWaitList {
		return nil
	}
	if failed := s.takeFailure(); failed != nil && failed != e {
		return failed.failure()
	}
	return e.rare.err
}

// sync returns once b has seen all that was sent.
func (s *Session) sync(b *backend) {
	_, _ = wire.Sync.Call(b.Client, wire.None{})
	s.collect()
}

// submit makes e the command for w, and sends it unless it must be held.
func (s *Session) submit(e *event, w *work, waits []*event) {
	q, c := e.queue, e.context
	if s.held > 0 && len(s.backends) > 1 {
		s.collect() // another backend may have freed a held command
	}
	for q.backend.pending >= maxInFlight {
		s.makeRoom(q.backend)
		s.sendReady()
	}

	s.serial++
	s.config.Meter.Commands = s.serial
	e.kind, e.serial, e.code = w.kind, s.serial, w.code
	if w.Timed = w.Timed || w.Watched && q.flags&abi.QueueProfilingEnable != 0; w.Timed {
		e.extras().timed = true
	}
	c.unfinished.push(&e.place, e)
	q.unfinished++
	q.hold()
	if e.code != nil {
		e.code.hold()
	}
	for _, a := range w.touches {
		if a != nil {
			a.lastUse, a.lastUseSerial = e, e.serial
		}
	}
	if s.observing != nil {
		s.tellSubmitted(e, w, waits)
	}
	if !s.holdBack(e, w, waits) {
		s.send(e, w, waits)
	}
}

// send gives a command to its backend, which has room for it.
func (s *Session) send(e *event, w *work, waits []*event) {
	b, m := e.backend, &s.message
	if a := w.ends[0]; w.Op == plugins.OpAdvise && !b.verbatim() && a.mirrored && w.Width == a.size {
		s.followAdvice(a, w.Advice)
	}
	m.Command, m.Caller, m.Doomed, m.Acknowledged = w.Command, e.caller, false, b.acknowledged
	if e.usesMirrors = w.usesMirrors(); e.usesMirrors {
		// A command must not run on bytes that the guest has replaced.
		if err := s.publishViews(); err != nil {
			e.extras().err, m.Doomed = fmt.Errorf("storing the guest's writes to shared memory: %w", err), true
		}
		s.mirrorUsers++
	}
	s.waitIDs = s.waitIDs[:0]
	for _, other := range waits {
		m.Doomed = m.Doomed || other.failed()
		if other.id != 0 && other.backend == b {
			s.waitIDs = append(s.waitIDs, other.id)
		}
	}
	for e.id = b.LastID() + 1; b.inFlight[e.id%wire.Window] != nil; {
		e.id++
	}
	b.inFlight[e.id%wire.Window] = e
	b.pending++
	m.ID, m.Queue, m.Wait, m.Origin.Event = e.id, e.queue.id, s.waitIDs, abi.Event(e.handle)
	b.Submit(m, w.more)
	s.advance(e, abi.EventRunning)
}
