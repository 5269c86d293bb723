package check

import (
	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
)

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
