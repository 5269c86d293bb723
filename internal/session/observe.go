package session

import (
	"slices"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/plugins"
)

// observers is the session's state for those who follow it.
type observers struct {
	observing []observe.Observer
	// submission is scratch space.
	submission observe.Command
}

// Observe adds an observer, before the first call.
func (s *Session) Observe(o observe.Observer) { s.observing = append(s.observing, o) }

// Memory implements [observe.Guest].
func (s *Session) Memory() []byte { return s.memory }

// ViewOf implements [observe.Guest].
func (s *Session) ViewOf(ptr abi.USMPtr) (view abi.GuestPtr, mirrored bool) {
	for _, b := range s.backends {
		if a, ok := b.allocations.find(uint64(ptr)); ok {
			return a.view, a.mirrored
		}
	}
	return 0, false
}

// Drain implements [observe.Guest].
func (s *Session) Drain(patience time.Duration) bool {
	start := time.Now()
	var wait ring.Wait
	// One backend's end can free a command for another that was idle.
	for waitingFor := -1; ; {
		s.collect()
		i := slices.IndexFunc(s.backends, func(b *backend) bool { return b.pending > 0 && !b.Steps })
		if i < 0 || time.Since(start) > patience {
			return i < 0
		}
		if i != waitingFor {
			waitingFor, wait = i, s.backends[i].NewWait()
			wait.Polling = true
		}
		s.backends[i].Pause(&wait)
	}
}

func (s *Session) observed(call spec.CallID, args []uint64) (result abi.Result) {
	for _, o := range s.observing {
		o.Before(call, s.caller.Site, args)
	}
	if s.config.Trace != nil && !spec.Calls[call].Quiet {
		result = s.traced(call, args)
	} else {
		result = s.serve(call, args)
	}
	for _, o := range s.observing {
		o.After(result)
	}
	return result
}

func (s *Session) tellSubmitted(e *event, w *work, waits []*event) {
	c := &s.submission
	*c = observe.Command{Command: &w.Command, Serial: e.serial, After: c.After[:0]}
	c.InOrder, c.KernelName = e.queue.inOrder(), w.kernelName
	w.Queue, w.Origin = e.queue.id, e.origin()
	for _, other := range waits {
		if other.queue != nil {
			c.After = append(c.After, other.serial)
		}
	}
	for _, o := range s.observing {
		o.Submitted(c)
	}
}

func (s *Session) tellFinished(e *event, times plugins.Times) {
	for _, o := range s.observing {
		o.Finished(e.serial, e.status, times)
	}
}

// tellSeen passes on as much of a goal as has been met.
func (s *Session) tellSeen(g goal) {
	for _, o := range s.observing {
		for _, e := range g.events {
			if e.finished() {
				o.Seen(e.serial, 0)
			}
		}
		if g.queue != nil && g.queue.unfinished == 0 {
			o.Seen(0, g.queue.id)
		}
	}
}
