package wire

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// failures decides which commands depend on a failed one. It remembers a
// failure until the guest has been told of it: from then on the runner dooms
// the commands that name it, and its queue goes on.
type failures struct {
	byID map[plugins.CommandID]failure
	// reported is in the order of the messages to the runner.
	reported     []plugins.CommandID
	acknowledged uint32
	queues       map[plugins.ObjectID]*queueFailures
}

type failure struct {
	queue *queueFailures
	// blocking says that every later command of the queue depends on it.
	blocking bool
	root     plugins.Origin
}

type queueFailures struct {
	inOrder       bool
	all, blocking int
	root          plugins.Origin // of the first that is remembered
}

func newFailures() failures {
	return failures{byID: map[plugins.CommandID]failure{}, queues: map[plugins.ObjectID]*queueFailures{}}
}

func (f *failures) addQueue(q plugins.Queue) { f.queues[q.ID] = &queueFailures{inOrder: q.InOrder()} }

func (f *failures) removeQueue(id plugins.ObjectID) { delete(f.queues, id) }

// add remembers that a command fails, because of the call root.
func (f *failures) add(m *plugins.Command, root plugins.Origin) {
	if _, known := f.byID[m.ID]; known {
		return
	}
	q := f.queues[m.Queue]
	entry := failure{queue: q, blocking: q.inOrder || m.Op == plugins.OpBarrier, root: root}
	f.byID[m.ID] = entry
	if q.all++; q.all == 1 {
		q.root = root
	}
	if entry.blocking {
		q.blocking++
	}
}

func (f *failures) acknowledge(count uint32) {
	for ; f.acknowledged != count && len(f.reported) > 0; f.acknowledged++ {
		entry := f.byID[f.reported[0]]
		delete(f.byID, f.reported[0])
		f.reported = f.reported[1:]
		entry.queue.all--
		if entry.blocking {
			entry.queue.blocking--
		}
	}
}

// doom returns the error of a command that depends on a failed one, and otherwise nil.
func (f *failures) doom(m *Command) error {
	if len(f.byID) == 0 && !m.Doomed {
		return nil
	}
	q := f.queues[m.Queue]
	var root plugins.Origin
	if i := slices.IndexFunc(m.Wait, f.has); i >= 0 {
		root = f.byID[m.Wait[i]].root
	} else if q.blocking > 0 || m.Joins && q.all > 0 {
		root = q.root
	} else if !m.Doomed {
		return nil
	}
	f.add(&m.Command, root)
	if root.Call == "" {
		return abi.Errorf(abi.ErrExecStatusErrorForEventsInWaitList, "an event that it depends on failed")
	}
	return abi.Errorf(abi.ErrExecStatusErrorForEventsInWaitList, "it depends on %v, which failed", root)
}

func (f *failures) has(id plugins.CommandID) bool {
	_, failed := f.byID[id]
	return failed
}
