package record

import (
	"encoding/binary"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/plugins"
)

// graph follows what the guest has made sure of. A command that merely happens
// to have ended may not have in a replay, so its bytes cannot be expected yet.
type graph struct {
	// nodes has the commands from the serial first on. All earlier ones are done with.
	nodes  []node
	first  uint64
	queues map[plugins.ObjectID]*queueOrder
	stack  []uint64
	// lastUses lets a run of like commands share one list.
	lastUses, uses []use
}

type node struct {
	// gate and after are the commands that it follows.
	gate  uint64
	after []uint64
	uses  []use
	// indirect says that it may follow stored pointers.
	indirect       bool
	finished, seen bool
}

// use is a part of a region that a command reads or may write.
type use struct {
	*region
	part span
	// whole says that it writes every byte of the part.
	writes, whole bool
}

type queueOrder struct {
	// gate is the command that all later ones follow, and unjoined has those that no other of the queue does.
	gate     uint64
	unjoined []uint64
}

func (g *graph) node(serial uint64) *node {
	if serial < g.first || serial-g.first >= uint64(len(g.nodes)) {
		return nil
	}
	return &g.nodes[serial-g.first]
}

// Submitted implements [observe.Observer].
func (r *Recorder) Submitted(c *observe.Command) {
	if r.config.Log.Full() {
		return
	}
	q := r.queues[c.Queue]
	if q == nil {
		q = &queueOrder{}
		r.queues[c.Queue] = q
	}
	n := node{gate: q.gate, after: slices.Clone(c.After), uses: r.usesOf(c), indirect: c.Op == plugins.OpLaunch}
	if !c.InOrder && c.Joins {
		n.after, q.unjoined = append(n.after, q.unjoined...), nil
	}
	if c.InOrder {
		q.unjoined = q.unjoined[:0]
	}
	if q.unjoined = append(q.unjoined, c.Serial); c.InOrder || c.Op == plugins.OpBarrier {
		q.gate = c.Serial
	}
	for _, u := range n.uses {
		r.begin(u, c.Serial)
		r.mustOutwait = r.mustOutwait || r.needsOutwaiting(u.region)
	}
	if n.indirect {
		r.mustOutwait = r.mustOutwait || r.outwaitLaunches || len(r.escaped) > 0 && r.outwaited < firstOutwaited
		r.launches.add(c.Serial)
	}
	r.nodes = append(r.nodes, n)
}

func (r *Recorder) usesOf(c *observe.Command) []use {
	r.uses = r.uses[:0]
	end := func(end plugins.Region, writes bool) {
		address, size := uint64(end.Address), end.Pitch*(c.Height-1)+c.Width
		if end.InGuest() {
			r.uses = append(r.uses, use{r.bufferAt(address, size), span{0, size}, writes, writes && size == c.Width*c.Height})
		} else if a, offset := r.pointee(address); a != nil && a.view != nil && writes {
			r.uses = append(r.uses, use{region: a.view, part: span{offset, offset + size}, writes: true})
		}
	}
	switch c.Op {
	case plugins.OpCopy:
		end(c.Src, false)
		end(c.Dst, true)
	case plugins.OpFill:
		end(c.Dst, true)
	case plugins.OpLaunch:
		for data := c.Data; len(data) >= 8 && r.views.Len() > 0; data = data[8:] {
			if a, _ := r.pointee(binary.LittleEndian.Uint64(data)); a != nil && a.view != nil {
				r.uses = append(r.uses, use{region: a.view, part: a.view.whole(), writes: true})
			}
		}
	}
	if !slices.Equal(r.uses, r.lastUses) {
		r.lastUses = slices.Clone(r.uses)
	}
	return r.lastUses
}

// Finished implements [observe.Observer].
func (r *Recorder) Finished(serial uint64, status abi.EventStatus, _ plugins.Times) {
	n := r.node(serial)
	if n == nil || n.finished {
		return
	}
	if n.finished = true; serial <= r.atRest {
		r.atRest = 0 // it may have held others back
	}
	for _, u := range n.uses {
		if u.writes {
			u.writers.unfinished--
			if r.noteWritten(u.region, u.part); u.whole && status == abi.EventComplete {
				u.results = append(u.results, u.part)
			}
		}
	}
	if n.indirect {
		r.launches.unfinished--
		r.launchFinished = true
	}
}

// Seen implements [observe.Observer].
func (r *Recorder) Seen(serial uint64, queue plugins.ObjectID) {
	r.ended = true
	r.stack = append(r.stack[:0], serial)
	if q := r.queues[queue]; q != nil {
		r.stack, q.unjoined = append(r.stack, q.unjoined...), q.unjoined[:0]
	}
	for len(r.stack) > 0 {
		serial, r.stack = r.stack[len(r.stack)-1], r.stack[:len(r.stack)-1]
		n := r.node(serial)
		if n == nil || n.seen {
			continue
		}
		// A backend may report a command after one that followed it.
		r.Finished(serial, abi.EventComplete, plugins.Times{})
		for _, u := range n.uses {
			r.end(u)
		}
		if n.indirect {
			r.launches.unseen--
			r.launchSeen = true
		}
		r.stack = append(append(r.stack, n.gate), n.after...)
		*n = node{finished: true, seen: true}
	}
	done := 0
	for done < len(r.nodes) && r.nodes[done].seen {
		done++
	}
	if r.first += uint64(done); done == len(r.nodes) {
		r.nodes = r.nodes[:0] // the next round reuses the room
	} else {
		r.nodes = r.nodes[done:]
	}
}

// begin notes a new command's use of a region.
func (r *Recorder) begin(u use, serial uint64) {
	g := u.region
	if !g.isView {
		r.captureBuffer(g)
		if g.users++; !g.isActive {
			g.isActive, r.active = true, append(r.active, g)
		}
		if u.writes && g.writers.unseen == 0 {
			for block := range g.blocks {
				r.targets[block] = append(r.targets[block], g)
			}
		}
	}
	if u.writes {
		if g.writers.unfinished == 0 {
			g.target = span{}
		}
		g.writers.add(serial)
		g.target = g.target.hull(u.part)
	}
}

// end notes that the guest has seen a command end.
func (r *Recorder) end(u use) {
	g := u.region
	if u.writes {
		g.writers.unseen--
		r.noteWritten(g, span{})
	}
	if g.isView {
		return
	}
	if g.users--; u.writes && g.writers.unseen == 0 {
		for block := range g.blocks {
			if r.targets[block] = slices.DeleteFunc(r.targets[block], func(other *region) bool { return other == g }); len(r.targets[block]) == 0 {
				delete(r.targets, block)
			}
		}
	}
}
