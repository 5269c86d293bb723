//go:build wasip1

package pi

import (
	"errors"

	"github.com/pihost/pihost/abi"
)

// Session is all that a guest with one device and one program needs.
type Session struct {
	Device  Device
	Context Context
	Queue   Queue
	Program Program
}

// Open picks the default device for the images, makes a context and a queue
// with the given flags, and builds the image that suits it, if any were given.
func Open(flags abi.QueueFlags, images ...Image) (*Session, error) {
	s := new(Session)
	var err error
	if s.Device, err = DefaultDevice(images...); err != nil {
		return nil, err
	}
	if s.Context, err = NewContext(s.Device); err != nil {
		return nil, err
	}
	if s.Queue, err = s.Context.NewQueue(s.Device, flags); err == nil && len(images) > 0 {
		s.Program, err = s.Context.Build(images...)
	}
	if err != nil {
		_ = s.Close() // the first error is the one to explain
		return nil, err
	}
	return s, nil
}

// Close closes what Open made.
func (s *Session) Close() error {
	var queueErr, programErr error
	if s.Queue.Handle != 0 {
		queueErr = s.Queue.Close()
	}
	if s.Program != 0 {
		programErr = s.Program.Close()
	}
	return errors.Join(queueErr, programErr, s.Context.Close())
}
