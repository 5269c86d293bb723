package check

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Nobody knows what a kernel will touch until it runs, so a launch watches whole
// allocations. To keep that from costing more than the program itself, it is paid
// for, in pages, from a credit that launches earn.
const (
	watchReserve = 256 << 20 / pageSize
	watchWage    = 4 // pages for each launch, besides those for the bytes that it touches
	// watchLimit is the most bytes of one allocation that one launch watches.
	watchLimit = 64 << 20
	// watchAllUpTo is the most pages of host and shared memory for which a launch
	// also watches the allocations that its arguments do not point into.
	watchAllUpTo = 4 << 20 / pageSize
)

// A transfer watches at most watchPitch times its own size, and watchSlack bytes more.
const watchPitch, watchSlack = 64, 256 << 10

// watch is a part of an allocation that the guest must be seen to leave alone.
type watch struct {
	allocation *allocation
	guest      span
}

type guestWatch struct {
	credit int
	// excused is the last command that was pending when the guest signalled to a
	// kernel through memory. Such a guest orders its stores by itself.
	excused plugins.CommandID
}

// watchGuest starts to watch the guest's memory that a new command may use.
func (k *Checker) watchGuest(c *command) {
	order := c.task.order
	watchEnd := func(region plugins.Region) bool {
		e := k.endOf(region)
		if e.allocation.visible {
			rows := span{e.offset, e.row(order.Height-1, order.Width).end}
			// Narrow rows far apart would cost much more to watch than to copy.
			rows.end = min(rows.end, rows.start+watchPitch*order.Width*order.Height+watchSlack)
			k.watchPart(c, e.allocation, rows)
		}
		return e.allocation.visible
	}
	switch order.Op {
	case plugins.OpCopy:
		watchEnd(order.Src)
		c.task.shows = watchEnd(order.Dst)
	case plugins.OpFill:
		c.task.shows = watchEnd(order.Dst)
	case plugins.OpLaunch:
		if c.task.shows = k.memory.views.Len() > 0; c.task.shows {
			k.watchForKernel(c)
		}
	}
	if c.task.shows {
		k.showing++
	}
}

func (k *Checker) watchPart(c *command, a *allocation, part span) {
	c.task.watches = append(c.task.watches, watch{a, k.twin.watch(a.inGuest(part))})
}

func (k *Checker) watchForKernel(c *command) {
	k.credit = min(k.credit+watchWage, watchReserve)
	buy := func(a *allocation, from uint64) {
		part := span{from, min(a.size, from+watchLimit)}
		if price := pageCount(a.inGuest(part)); price <= k.credit {
			k.credit -= price
			k.watchPart(c, a, part)
		}
	}
	m := &k.memory
	affordable := m.viewPages <= k.credit-watchReserve/2
	if affordable && (m.viewPages <= watchAllUpTo || k.excludesHost(c)) {
		for a := range m.views.Values() {
			buy(a, 0)
		}
		return
	}
	for data := c.task.order.Data; len(data) >= 8; data = data[8:] {
		pointer := binary.LittleEndian.Uint64(data)
		a := m.near(pointer)
		if a == nil || !a.visible || a.freed || slices.ContainsFunc(c.task.watches, func(w watch) bool { return w.allocation == a }) {
			continue
		}
		if offset := pointer - a.base; a.size > watchLimit && offset < a.size {
			buy(a, offset)
		} else {
			buy(a, 0)
		}
	}
}

// earnWatching pays a kernel for the guest's memory that it touched.
func (k *Checker) earnWatching(touches iter.Seq[touch]) {
	var bytes uint64
	for t := range touches {
		if t.allocation.visible {
			bytes += t.size()
		}
	}
	k.credit = min(k.credit+int(4*bytes/pageSize), watchReserve)
}

// excludesHost reports whether the host must keep off all managed memory while a command may be running.
func (k *Checker) excludesHost(c *command) bool {
	if c.op != plugins.OpLaunch {
		return false
	}
	concurrent, err := k.driver.DeviceGetAttribute(driver.AttrConcurrentManagedAccess, driver.Device(c.queue.Device))
	return err == nil && concurrent == 0
}

// compareGuest finds the guest's stores before a command can overwrite them.
func (k *Checker) compareGuest(c *command) {
	for _, w := range c.task.watches {
		k.twin.compare(w.guest)
	}
}

func (k *Checker) unwatchGuest(c *command) {
	for _, w := range c.task.watches {
		k.twin.unwatch(w.guest)
	}
}

// checkGuest reports whether the guest left a command's bytes alone while it was pending.
func (k *Checker) checkGuest(c *command, touches iter.Seq[touch], waited bool) bool {
	if waited {
		// The twin could not tell the guest's stores from this kernel's while it was parked.
		k.excused = k.graph.lastID
		return true
	}
	var changed map[*allocation][]span
	for _, w := range c.task.watches {
		bytes, found := k.twin.changedSince(c.id, w.guest)
		if !found || w.allocation.released {
			continue
		}
		if w.allocation.managed && k.excludesHost(c) {
			k.halt(managedFinding(c, w.allocation, bytes))
			return false
		}
		if changed == nil {
			changed = map[*allocation][]span{}
		}
		changed[w.allocation] = append(changed[w.allocation], w.guest)
	}
	if changed == nil || c.id <= k.excused {
		return true
	}
	var finding *plugins.Finding
	for t := range touches {
		signal := t.listens || t.access == ptx.Atomic
		if finding != nil && !signal {
			continue
		}
		used := t.allocation.inGuest(t.span)
		for _, watched := range changed[t.allocation] {
			if bytes, found := k.twin.changedSince(c.id, used.clip(watched)); found && signal {
				k.excused = k.graph.lastID
				return true
			} else if found {
				finding = new(guestWriteFinding(c, t, bytes))
			}
		}
	}
	if finding != nil {
		k.halt(*finding)
	}
	return finding == nil
}
