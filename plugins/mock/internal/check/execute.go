package check

import (
	"iter"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

// execute runs a command whose turn has come. It ends, is parked, or stays as a suspect.
func (k *Checker) execute(c *command) {
	order := c.task.order
	if order == nil {
		k.finish(c, nil)
		return
	}
	k.host.Begin(order)
	c.task.begun = true
	k.clock += callNanos
	order.Times.Start = k.clock
	k.compareGuest(c)

	var err error
	switch order.Op {
	case plugins.OpCopy, plugins.OpFill:
		k.transfer(c)
		return
	case plugins.OpLaunch:
		if k.ruined {
			_, err = k.relay.capture(order, nil)
		}
		if err == nil {
			k.startKernel(c)
			return
		}
	default:
		if k.ruined {
			err = k.deliver(order)
		}
	}
	k.finish(c, err)
}

func (k *Checker) finish(c *command, err error) {
	k.unwatchGuest(c)
	if order := c.task.order; order != nil {
		order.Times.End = k.clock
		k.host.Complete(order, err)
	}
	k.retire(c)
	k.graph.ended(c, k.pendingCount == 0)
	if k.history.crowded() {
		k.history.sweep(k.oldestPending())
	}
}

// conclude ends a command that has touched memory.
func (k *Checker) conclude(c *command, touches iter.Seq[touch], err error) {
	shown := false
	for t := range touches {
		if t.allocation.visible && t.access != ptx.Read {
			k.twin.accept(t.allocation.inGuest(t.span))
			shown = true
		}
	}
	k.finish(c, err)
	if shown && k.unasked {
		k.graph.see([]*command{c}) // the guest may be waiting for just these bytes
	}
}
