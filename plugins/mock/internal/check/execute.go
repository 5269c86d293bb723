package check

import (
	"iter"
	"slices"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

// touch is a command's use of a part of an allocation.
type touch struct {
	allocation *allocation
	span
	access ptx.Access
	site   *ptx.Site
	// listens marks an atomic or volatile load, by which a kernel may wait for a signal.
	listens bool
}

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

// end is one end of a transfer.
type end struct {
	allocation    *allocation
	offset, pitch uint64
}

func (k *Checker) endOf(region plugins.Region) end {
	a := k.memory.guest
	if !region.InGuest() {
		a = k.locate(uint64(region.Address))
	}
	return end{a, uint64(region.Address) - a.base, region.Pitch}
}

// shape gives a transfer's rows, as one if no end has gaps between them.
func shape(order *plugins.Command) (width, height uint64) {
	if order.Dst.Pitch == order.Width && (order.Op == plugins.OpFill || order.Src.Pitch == order.Width) {
		return order.Width * order.Height, 1
	}
	return order.Width, order.Height
}

func (e end) row(row, width uint64) span {
	start := e.offset + row*e.pitch
	return span{start, start + width}
}

// transfer checks and runs a copy or a fill.
func (k *Checker) transfer(c *command) {
	order := c.task.order
	width, height := shape(order)
	dst, src := k.endOf(order.Dst), end{}
	if order.Op == plugins.OpCopy {
		src = k.endOf(order.Src)
	}
	touches := func(yield func(touch) bool) {
		for row := range height {
			if src.allocation != nil && !yield(touch{allocation: src.allocation, span: src.row(row, width), access: ptx.Read}) ||
				!yield(touch{allocation: dst.allocation, span: dst.row(row, width), access: ptx.Write}) {
				return
			}
		}
	}
	if !k.audit(c, touches, false) {
		return
	}
	if src.allocation != nil && dst.allocation.visible && !k.checkCopyOut(c, src, width, height) {
		return
	}
	err := k.deliver(order)
	if written := dst.allocation.written; written != nil {
		for row := range height {
			if start := dst.row(row, width).start; src.allocation == nil {
				written.Mark(start, width)
			} else {
				written.Copy(start, src.allocation.written, src.row(row, width).start, width)
			}
		}
	}
	k.clock += width * height / bytesPerNano
	k.conclude(c, touches, err)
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

// audit checks a command's touches against other commands and the guest, and
// remembers them. It reports whether all is well.
func (k *Checker) audit(c *command, touches iter.Seq[touch], waited bool) bool {
	signals := k.signalsTo(c, touches)
	ordered := func(earlier *command) bool {
		if earlier.precedes == c.id {
			return true
		}
		found := k.graph.ordered(earlier, c)
		for i := 0; !found && i < len(signals); i++ {
			found = earlier == signals[i] || k.graph.ordered(earlier, signals[i])
		}
		if found {
			earlier.precedes = c.id
		}
		return found
	}
	needed := !k.alone(c) // by later audits
	room := rememberedSegments / 4
	for t := range touches {
		if t.listens {
			continue
		}
		u := use{by: c, access: t.access, site: t.site}
		if other, bytes, found := k.history.race(t.allocation, t.span, u, ordered); found {
			k.halt(raceFinding(t.allocation, bytes, u, other))
			return false
		}
		if needed && room > 0 {
			k.history.record(t.allocation, t.span, u)
			room--
		}
	}
	return k.checkGuest(c, touches, waited)
}

// signalsTo returns the commands whose writes a kernel took in with atomic
// loads. What came before those comes before the kernel too.
func (k *Checker) signalsTo(c *command, touches iter.Seq[touch]) (signals []*command) {
	if c.op != plugins.OpLaunch {
		return nil
	}
	const most = 16
	note := func(u use) {
		if u.by != nil && u.access != ptx.Read && len(signals) < most && !slices.Contains(signals, u.by) && !k.graph.ordered(u.by, c) {
			signals = append(signals, u.by)
		}
	}
	for t := range touches {
		if t.listens {
			for _, seg := range k.history.overlapping(t.allocation, t.span) {
				note(seg.writer)
				for _, sharer := range seg.sharers {
					note(sharer)
				}
			}
		}
	}
	return signals
}

// longestPadding is the largest lone gap that a struct's padding can explain.
const longestPadding = 63

// checkCopyOut looks for unwritten device memory in a copy that the guest can read.
func (k *Checker) checkCopyOut(c *command, src end, width, height uint64) bool {
	if src.allocation.written == nil {
		return true
	}
	var first, longest span
	var unwritten, longGaps uint64
	for row := range height {
		for start, end := range src.allocation.written.Unwritten(src.row(row, width).start, width) {
			gap := span{start, end}
			if unwritten == 0 {
				first = gap
			}
			unwritten += gap.size()
			if gap.size() > longest.size() {
				longest, longGaps = gap, 0
			}
			if gap.size() == longest.size() {
				longGaps++
			}
		}
	}
	if unwritten == 0 {
		return true
	}
	// Gaps of one size that recur between written bytes may be the ends of pitched rows.
	recurs := longGaps > 1 && (height == 1 || longest.size() < width)
	if unwritten < width*height && (longest.size() <= longestPadding || recurs) {
		k.warn(c, 0, copyOutFinding(c, src.allocation, first, unwritten, true))
		return true
	}
	k.suspect(copyOutFinding(c, src.allocation, longest, unwritten, false))
	return false
}
