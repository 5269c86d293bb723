package session

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

func (s *Session) hintWork(c *context, op plugins.Op, ptr abi.USMPtr, size uint64) (*work, error) {
	const kind = abi.CommandMigrateMemObjects
	if s.raw(c.backend) {
		return s.rawWork(c, op, kind, rows{"ptr", ptr, size}, rows{}, nil, size, 1)
	}
	if size == 0 {
		return s.newWork(plugins.OpMarker, kind), nil
	}
	region, a, err := s.region(c, rows{"ptr", ptr, size}, size, 1)
	if err != nil {
		return nil, err
	}
	if a == nil {
		s.warn(plugins.Finding{Kind: "hint", Message: fmt.Sprintf("%v is ignored on ordinary guest memory", s.caller.Call)})
		return s.newWork(plugins.OpMarker, kind), nil
	}
	w := s.newWork(op, kind)
	w.Dst, w.Width, w.Height = region, size, 1
	w.touch(a, nil)
	return w, nil
}

func (s *Session) prefetchWork(c *context, ptr abi.USMPtr, size uint64, flags abi.MigrationFlags) (*work, error) {
	if flags != 0 {
		return nil, abi.Errorf(abi.ErrInvalidValue, "flags is %v, and must be 0", flags)
	}
	return s.hintWork(c, plugins.OpPrefetch, ptr, size)
}

func (s *Session) adviseWork(c *context, ptr abi.USMPtr, size uint64, advice abi.Advice) (*work, error) {
	const known = 2*abi.AdviceUnsetCoarseGrained - 1
	if advice&^known != 0 {
		return nil, abi.Errorf(abi.ErrInvalidValue, "%v is not advice", advice&^known)
	}
	w, err := s.hintWork(c, plugins.OpAdvise, ptr, size)
	if err == nil {
		w.Advice = advice
	}
	return w, err
}

func (s *Session) usmEnqueuePrefetch(q *queue, ptr abi.USMPtr, size uint64, flags abi.MigrationFlags, waits []*event, out *abi.Event) error {
	w, err := s.prefetchWork(q.context, ptr, size, flags)
	if err != nil {
		return err
	}
	return s.enqueue(q, w, waits, out)
}

func (s *Session) usmEnqueueMemAdvise(q *queue, ptr abi.USMPtr, size uint64, advice abi.Advice, out *abi.Event) error {
	w, err := s.adviseWork(q.context, ptr, size, advice)
	if err != nil {
		return err
	}
	return s.enqueue(q, w, nil, out)
}
