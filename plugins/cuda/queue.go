package cuda

import (
	"cmp"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

type queue struct {
	id       plugins.ObjectID
	device   *device
	priority int
	inOrder  bool

	// gate is what every new command waits for: the latest command of an in-order
	// queue, and the latest barrier of another.
	gate position
	// placed lists, by ID, the commands that another may wait for. Ended ones linger.
	placed []placedCommand
	// joined is the latest command that waits for all those before it.
	joined plugins.CommandID
	// held has the commands that cannot be placed yet, in order.
	held []*plugins.Command
	// turn picks among the queue's streams when it may take no more.
	turn int
}

type placedCommand struct {
	id plugins.CommandID
	position
}

// CreateQueue implements [plugins.Backend].
func (b *Backend) CreateQueue(request plugins.Queue) error {
	d := b.devices[request.Device]
	q := &queue{id: request.ID, device: d, inOrder: request.InOrder()}
	switch {
	case request.Flags&abi.QueuePriorityHigh != 0:
		q.priority = d.greatestPriority
	case request.Flags&abi.QueuePriorityLow != 0:
		q.priority = d.leastPriority
	}
	b.queues[request.ID] = q
	return nil
}

func (b *Backend) queueOf(cmd *plugins.Command) *queue {
	if b.lastQueue == nil || b.lastQueue.id != cmd.Queue {
		b.lastQueue = b.queues[cmd.Queue]
	}
	return b.lastQueue
}

// note records where a command of the queue went.
func (q *queue) note(cmd *plugins.Command, p position) {
	if q.inOrder || cmd.Op == plugins.OpBarrier {
		q.gate = p
	}
	if cmd.Joins {
		q.joined = cmd.ID
	}
	if len(q.placed) == cap(q.placed) {
		q.placed = slices.DeleteFunc(q.placed, func(old placedCommand) bool { return !old.pending() })
		q.placed = slices.Grow(q.placed, len(q.placed)+16)
	}
	q.placed = append(q.placed, placedCommand{cmd.ID, p})
}

// since gives the placed commands from an ID on.
func (q *queue) since(id plugins.CommandID) []placedCommand {
	if last := len(q.placed) - 1; last >= 0 && q.placed[last].id == id {
		return q.placed[last:]
	}
	i, _ := slices.BinarySearchFunc(q.placed, id, func(p placedCommand, id plugins.CommandID) int { return cmp.Compare(p.id, id) })
	return q.placed[i:]
}

// findNeeds sets b.needs to the latest unfinished command on each stream that
// cmd must follow, its queue's gate first. It fails if one is not yet placed.
func (b *Backend) findNeeds(q *queue, cmd *plugins.Command) bool {
	b.needs = b.needs[:0]
	b.need(q.gate)
	if !q.inOrder && cmd.Joins {
		for _, earlier := range q.since(q.joined) {
			b.need(earlier.position)
		}
	}
	for _, id := range cmd.Wait {
		other := b.host.Pending(id)
		if other == nil {
			continue
		}
		found := b.queueOf(other).since(id)
		if len(found) == 0 {
			return false
		}
		b.need(found[0].position)
	}
	return true
}

func (b *Backend) need(p position) {
	if !p.pending() {
		return
	}
	// The index is left over from an earlier command unless it points back.
	if i := p.stream.needIndex; i < len(b.needs) && b.needs[i].stream == p.stream {
		b.needs[i].seq = max(b.needs[i].seq, p.seq)
		return
	}
	p.stream.needIndex = len(b.needs)
	b.needs = append(b.needs, p)
}
