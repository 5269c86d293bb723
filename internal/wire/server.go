package wire

import (
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
)

// Server is the backend's end of a link, and the [plugins.Host] that it sees.
type Server struct {
	framer
	backend      plugins.Backend
	journal      *Journal
	guest, twins []byte
	stdout       *os.File
	logger       hclog.Logger

	slots   [Window]*slot
	spare   []*slot
	pending int
	batch   []*plugins.Command
	// run is the latest completions, not yet encoded.
	run      Completion
	failures failures
	warned   map[string]bool

	intake intake

	tasks   chan func()
	stopped bool
	// unseen says that messages may have been read while blocked, and not yet served.
	unseen bool
}

type slot struct {
	Command
	// doom is the error that the command will end with, set by Begin.
	doom error
}

// NewServer returns the end of link for a backend. memory is the guest's memory file.
func NewServer(link, memory []byte, stdout *os.File, logger hclog.Logger) *Server {
	expecting, _ := ring.Paces()
	return &Server{
		framer: framer{end: ring.Open(link, ring.Server), limit: maxToBackend, pace: expecting},
		guest:  memory[:shm.GuestSize:shm.GuestSize], twins: memory[shm.GuestSize:],
		journal: JournalOf(link), stdout: stdout, logger: logger,
		failures: newFailures(), warned: map[string]bool{}, tasks: make(chan func(), 1),
	}
}

// Serve drives backend on the calling goroutine until Stop.
func (s *Server) Serve(backend plugins.Backend) error {
	s.backend = backend
	expecting, idle := ring.Paces()
	var wait ring.Wait
	for !s.stopped {
		s.journal.Pulse++
		// Part of a message is no reason to stay busy: its rest may need this very core.
		active := s.unseen || s.intake.due(s.end)
		if active {
			s.unseen = false
			if err := s.receive(); err != nil {
				return err
			}
		}
		if s.runTask() {
			active = true
		}
		if s.pending > 0 {
			backend.Poll()
		}
		if s.encodeRun(); s.encoder.at > 0 {
			active = true
			if err := s.flush(s.whileBlocked); err != nil {
				return err
			}
		}
		if active {
			wait = ring.Wait{}
			continue
		}
		if wait.Pace, wait.Polling = idle, s.pending > 0; wait.Polling {
			wait.Pace = expecting
		}
		s.end.Pause(&wait)
	}
	return nil
}

// whileBlocked keeps page faults served while the runner is not reading.
func (s *Server) whileBlocked() error {
	s.journal.Pulse++
	if s.runTask(); s.stopped {
		return ErrStopped
	}
	s.unseen = true
	return s.fill()
}

func (s *Server) runTask() bool {
	if len(s.tasks) == 0 {
		return false
	}
	(<-s.tasks)()
	return true
}

// receive serves what has arrived. Commands go to the backend in batches, but
// never out of order with requests.
func (s *Server) receive() error {
	if err := s.fill(); err != nil {
		return err
	}
	for {
		k, c, err := s.next()
		if err != nil || c == nil {
			s.submit()
			return err
		}
		if k == kindCommand {
			err = s.accept(c)
		} else if k == kindUnwatch {
			err = s.unwatch(c)
		} else if index := int(k) - int(kindMethod); index >= 0 && index < len(methods) {
			s.submit()
			err = methods[index](s, c)
		} else {
			err = errMalformed
		}
		if err != nil {
			return err
		}
	}
}

func (s *Server) accept(c *codec) error {
	var m *slot
	if last := len(s.spare) - 1; last >= 0 {
		m, s.spare = s.spare[last], s.spare[:last]
		*m = slot{Command: Command{Command: plugins.Command{Wait: m.Wait[:0], Data: m.Data[:0]}}}
	} else {
		m = new(slot)
	}
	command(c, &m.Command)
	if err := c.finished(); err != nil {
		return err
	}
	if s.slots[m.ID%Window] != nil {
		return fmt.Errorf("the slot of command %d is taken", m.ID)
	}
	event := m.Origin.Event
	m.Origin = m.Caller.Origin()
	m.Origin.Event = event
	s.slots[m.ID%Window] = m
	s.pending++
	s.intake.streak++
	s.batch = append(s.batch, &m.Command.Command)
	return nil
}

// unwatch changes only a command that the backend has yet to see.
func (s *Server) unwatch(c *codec) error {
	var id plugins.CommandID
	if field(c, &id); len(s.batch) > 0 && id >= s.batch[0].ID {
		if m := s.Pending(id); m != nil {
			m.Watched = false
		}
	}
	return c.finished()
}

func (s *Server) submit() {
	if len(s.batch) > 0 {
		s.backend.Submit(s.batch)
		s.batch = s.batch[:0]
	}
}

// send queues a message behind the completions so far.
func (s *Server) send(k kind, fields func(*codec)) {
	s.encodeRun()
	c, start := s.begin(k)
	fields(c)
	s.seal(start)
}

func (s *Server) reply(fields func(*codec)) { s.send(kindReply, fields) }

func (s *Server) encodeRun() {
	if s.run.Count > 0 {
		c, start := s.begin(kindCompleted)
		field(c, &s.run.First)
		field(c, &s.run.Count)
		s.seal(start)
		s.run.Count = 0
	}
}
