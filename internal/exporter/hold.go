package exporter

import (
	"slices"

	"github.com/pihost/pihost/abi"
)

// gate is what a command can be held behind: an event, or an earlier command. Neither language has user
// events, so the commands that wait for one are written where it is set, which is when pihost submits them.
type gate struct {
	// pending says that the user event is not set yet, or that the command is held.
	pending bool
	waiters []*command
}

// heldInQueue is what a queue's next command may have to be held behind.
type heldInQueue struct {
	count   int
	barrier *gate
	// latest are those since the last one that follows all before it, that one included.
	latest []*gate
}

// gatesOf returns the pending gates that c is behind.
func gatesOf(c *command) (gates []*gate) {
	for _, earlier := range c.after {
		gates = append(gates, &earlier.gate)
	}
	if q := c.queue; q.inOrder || c.afterAll {
		gates = append(gates, q.held.latest...)
	} else if q.held.barrier != nil {
		gates = append(gates, q.held.barrier)
	}
	return slices.DeleteFunc(gates, func(g *gate) bool { return !g.pending })
}

func (e *exporter) submitOrHold(c *command) {
	q, gates := c.queue, gatesOf(c)
	if len(gates) > 0 && e.fails() {
		refuse("it waits for a user event")
	}
	if q.inOrder || c.afterAll {
		q.held.latest = nil
	}
	if len(gates) == 0 {
		e.submit(c)
		return
	}
	for _, g := range gates {
		g.waiters = append(g.waiters, c)
	}
	c.pending, c.behind, c.place = true, len(gates), len(e.everHeld)
	e.everHeld, e.held = append(e.everHeld, c), e.held+1
	q.held.latest, q.held.count = append(q.held.latest, &c.gate), q.held.count+1
	if c.barrier {
		q.held.barrier = &c.gate
	}
}

func (e *exporter) setStatus() {
	if e.fails() {
		return
	}
	if e.number("status") != uint64(abi.EventComplete) {
		refuse("a user event that fails has no counterpart")
	}
	set := object[*event](e, e.statement.Get("event"))
	if !set.user {
		refuse("it is not a user event")
	}
	freed := set.open(nil)
	for i := 0; i < len(freed); i++ {
		c := freed[i]
		if freed = c.open(freed); c.event != nil {
			freed = c.event.open(freed)
		}
	}
	slices.SortFunc(freed, func(a, b *command) int { return a.place - b.place })
	for _, c := range freed {
		e.held--
		c.queue.held.count--
		e.caption = c.caption + ", held back until here"
		e.submit(c)
	}
}

// open appends the commands for which g was the last gate.
func (g *gate) open(freed []*command) []*command {
	for _, c := range g.waiters {
		if c.behind--; c.behind == 0 {
			freed = append(freed, c)
		}
	}
	*g = gate{}
	return freed
}
