package wire

import (
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/plugins"
)

// Begin implements [plugins.Host].
func (s *Server) Begin(command *plugins.Command) {
	m := s.slots[command.ID%Window]
	if m.Acknowledged > s.failures.acknowledged {
		s.failures.acknowledge(m.Acknowledged)
	}
	if m.doom != nil {
		return
	}
	if m.doom = s.failures.doom(&m.Command); m.doom != nil && command.Op > plugins.OpBarrier {
		command.Op = plugins.OpMarker
	}
}

// Complete implements [plugins.Host].
func (s *Server) Complete(command *plugins.Command, err error) {
	m := s.slots[command.ID%Window]
	if m == nil || m.ID != command.ID {
		panic(fmt.Sprintf("the backend completed command %d, which is not pending", command.ID))
	}
	if m.doom != nil {
		err = m.doom
	}
	switch {
	case err != nil:
		s.failures.add(command, command.Origin)
		s.failures.reported = append(s.failures.reported, m.ID)
		s.send(kindFailed, func(c *codec) {
			field(c, &m.ID)
			outcome(c, &err)
		})
	case m.Timed:
		s.send(kindTimes, func(c *codec) {
			field(c, &m.ID)
			field(c, &command.Times)
		})
	case s.run.Count > 0 && s.run.First+plugins.CommandID(s.run.Count) == m.ID:
		s.run.Count++
	default:
		s.encodeRun()
		s.run = Completion{First: m.ID, Count: 1}
	}
	s.slots[m.ID%Window] = nil
	s.spare = append(s.spare, m)
	s.pending--
}

// Pending implements [plugins.Host].
func (s *Server) Pending(id plugins.CommandID) *plugins.Command {
	if m := s.slots[id%Window]; m != nil && m.ID == id {
		return &m.Command.Command
	}
	return nil
}

// Awaited implements [plugins.Host].
func (s *Server) Awaited() plugins.CommandID { return plugins.CommandID(s.end.Awaited()) }

// Warn implements [plugins.Host].
func (s *Server) Warn(message string) {
	if !s.warned[message] {
		s.warned[message] = true
		s.Report(plugins.Finding{Kind: "backend", Warning: true, Message: message})
	}
}

// Report implements [plugins.Host].
func (s *Server) Report(f plugins.Finding) {
	s.send(kindFinding, func(c *codec) { finding(c, &f) })
}

// GuestMemory implements [plugins.Host].
func (s *Server) GuestMemory() []byte { return s.guest }

// Stdout implements [plugins.Host].
func (s *Server) Stdout() *os.File { return s.stdout }

// Logger implements [plugins.Host].
func (s *Server) Logger() hclog.Logger { return s.logger }
