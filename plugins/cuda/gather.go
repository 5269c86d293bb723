package cuda

import (
	"encoding/binary"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// maxGatherUnits is how many loads or stores one block should make. More take
// longer than a copy engine would.
const maxGatherUnits = 4 * helperBlock

// fitsGather reports whether a copy or fill is one for the gather kernel.
func fitsGather(e *entry) bool {
	cmd := e.cmd
	bits := uint64(e.dst|e.src) | cmd.Width
	unit := uint64(1)
	switch {
	case cmd.Height > 1:
		return false
	case cmd.Op == plugins.OpFill:
		if 8%len(shortestPattern(cmd.Data)) != 0 {
			return false
		}
		// A store does not wait for its answer.
		unit = 16
	case bits%16 == 0:
		unit = 16
	case bits%4 == 0:
		unit = 4
	}
	return cmd.Width <= unit*maxGatherUnits
}

// span is the device addresses from start up to end.
type span struct{ start, end driver.Ptr }

func (x span) overlaps(y span) bool { return x.start < y.end && y.start < x.end }

// spanSet is some spans, with bounds that answer most questions at once.
type spanSet struct {
	spans  []span
	bounds span
}

func (set *spanSet) add(x span) {
	if len(set.spans) == 0 {
		set.bounds = x
	}
	set.spans = append(set.spans, x)
	set.bounds = span{min(set.bounds.start, x.start), max(set.bounds.end, x.end)}
}

func (set *spanSet) overlaps(x span) bool {
	if !set.bounds.overlaps(x) {
		return false
	}
	for _, y := range set.spans {
		if x.overlaps(y) {
			return true
		}
	}
	return false
}

// gather is small copies and fills that one kernel can do in any order.
type gather struct {
	// items is the kernel's parameter: a Transfer of kernels.cu for each.
	items         []byte
	reads, writes spanSet
}

func spansOf(e *entry) (written, read span) {
	size := driver.Ptr(e.cmd.Width)
	if e.src != 0 {
		read = span{e.src, e.src + size}
	}
	return span{e.dst, e.dst + size}, read
}

// accepts reports whether there are transfers that e can join.
func (g *gather) accepts(e *entry) bool {
	count := len(g.writes.spans)
	written, read := spansOf(e)
	return count > 0 && count < gatherMany && !g.writes.overlaps(written) && !g.writes.overlaps(read) && !g.reads.overlaps(written)
}

func (g *gather) add(e *entry) {
	written, read := spansOf(e)
	g.writes.add(written)
	source, isFill := uint64(e.src), uint64(0)
	if e.src == 0 {
		source, isFill = patternWord(shortestPattern(e.cmd.Data)), 1
	} else {
		g.reads.add(read)
	}
	for _, word := range [...]uint64{uint64(e.dst), source, e.cmd.Width | isFill<<32} {
		g.items = binary.LittleEndian.AppendUint64(g.items, word)
	}
}

// encode adds the launch to a batch, unless there is nothing to do, and starts afresh.
func (g *gather) encode(batch *driver.Batch, kernels *helpers) {
	count := len(g.writes.spans)
	if count == 0 {
		return
	}
	function, room := kernels.gatherMany, gatherMany
	if count <= gatherFew {
		function, room = kernels.gatherFew, gatherFew
	}
	launchHelper(batch, function, uint32(count), 0, 0) // no mark yet
	copy(addArray(batch, room*gatherItemSize), g.items)
	g.items, g.reads.spans, g.writes.spans = g.items[:0], g.reads.spans[:0], g.writes.spans[:0]
}
