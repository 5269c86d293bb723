package wire

import (
	"errors"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// The methods here are the supervisor's requests. They arrive on other
// goroutines, and run on the one that serves the backend.

// ErrStopped is what Serve returns if Stop finds it waiting for the runner to read.
var ErrStopped = errors.New("stopped")

func (s *Server) do(task func()) {
	done := make(chan struct{})
	s.tasks <- func() {
		task()
		close(done)
	}
	s.end.Wake()
	<-done
}

// Stop makes Serve return.
func (s *Server) Stop() { s.do(func() { s.stopped = true }) }

// LoadView refreshes part of a mirrored view, for a page fault.
func (s *Server) LoadView(t plugins.Transfer) (err error) {
	s.do(func() { _, err = s.load(t) })
	return err
}

func (s *Server) load(t plugins.Transfer) (None, error) {
	mirror, ok := s.backend.(plugins.Mirror)
	if !ok {
		return None{}, abi.Errorf(abi.ErrInvalidOperation, "this backend does not support mirrored memory")
	}
	return None{}, mirror.Load(t)
}
