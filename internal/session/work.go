package session

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// work is a checked command that is not yet in a queue.
type work struct {
	plugins.Command
	kind abi.CommandType
	// code is the kernel or program that must outlive it.
	code *lifetime
	// touches are the allocations that it is known to use, among nils.
	touches    []*allocation
	ends       [2]*allocation
	kernelName string
	// more says that the same call sends another command, which this one may wait for.
	more bool
}

// newWork's result is valid until the next one.
func (s *Session) newWork(op plugins.Op, kind abi.CommandType) *work {
	s.work = work{kind: kind}
	s.work.Op = op
	return &s.work
}

func (w *work) touch(dst, src *allocation) {
	w.ends = [2]*allocation{dst, src}
	w.touches = w.ends[:]
}

// clone shares nothing with the guest's memory or a kernel's arguments.
func (w *work) clone() *work {
	clone := *w
	clone.more = false
	clone.Data, clone.touches = slices.Clone(w.Data), slices.Clone(w.touches)
	for _, a := range w.ends {
		if a != nil {
			a.kept = true
		}
	}
	return &clone
}

func (w *work) usesMirrors() bool {
	// A kernel may follow a stored pointer anywhere.
	return w.Op == plugins.OpLaunch || slices.ContainsFunc(w.touches, func(a *allocation) bool { return a != nil && a.mirrored })
}
