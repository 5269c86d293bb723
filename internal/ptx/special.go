package ptx

import (
	"strconv"
	"strings"

	"github.com/pihost/pihost/internal/ptx/syntax"
)

const specialRowBytes = warpSize * 4

// The rows of threadBank. A dimension takes three.
const (
	rowThreadID = 0
	rowWarpID   = iota + 2
	rowLaneID
	rowLanesEqual
	rowLanesBelow
	rowLanesUpTo
	rowLanesAbove
	rowLanesFrom
	threadSpecials
)

// The rows at the start of blockBank.
const (
	rowBlockID   = 0
	rowBlockSize = 3
	rowGridSize  = 6
	rowProcessor = iota + 6
	rowProcessors
	rowDynamicShared
	rowTotalShared
	rowWorkspaceHigh
	rowWorkspaceLow
	blockSpecials

	blockSpecialBytes = blockSpecials * specialRowBytes
)

func specialRow(b bank, index int) operand { return rowAt(b, width32, uint32(index)*specialRowBytes) }

// special resolves a special register. Old code may read one as 16 bits.
func (l *lowering) special(name string, w width) operand {
	value := l.specialValue(name)
	if w == width16 && value.width() == width32 {
		return l.resize(l.temporary(w), value, false)
	}
	return value
}

func (l *lowering) specialValue(name string) operand {
	if vector, component, _ := strings.Cut(name, "."); component == "x" || component == "y" || component == "z" {
		// Each block is a cluster of its own.
		switch axis := int(component[0] - 'x'); vector {
		case "%tid":
			return specialRow(threadBank, rowThreadID+axis)
		case "%ntid":
			return specialRow(blockBank, rowBlockSize+axis)
		case "%ctaid", "%clusterid":
			return specialRow(blockBank, rowBlockID+axis)
		case "%nctaid", "%nclusterid":
			return specialRow(blockBank, rowGridSize+axis)
		case "%cluster_ctaid":
			return l.literal(width32, 0)
		case "%cluster_nctaid":
			return l.literal(width32, 1)
		}
	}
	switch name {
	case "%laneid":
		return specialRow(threadBank, rowLaneID)
	case "%warpid":
		return specialRow(threadBank, rowWarpID)
	case "%lanemask_eq":
		return specialRow(threadBank, rowLanesEqual)
	case "%lanemask_lt":
		return specialRow(threadBank, rowLanesBelow)
	case "%lanemask_le":
		return specialRow(threadBank, rowLanesUpTo)
	case "%lanemask_gt":
		return specialRow(threadBank, rowLanesAbove)
	case "%lanemask_ge":
		return specialRow(threadBank, rowLanesFrom)
	case "%smid":
		return specialRow(blockBank, rowProcessor)
	case "%nsmid":
		return specialRow(blockBank, rowProcessors)
	case "%dynamic_smem_size":
		return specialRow(blockBank, rowDynamicShared)
	case "%total_smem_size":
		return specialRow(blockBank, rowTotalShared)
	case "%envreg1":
		return specialRow(blockBank, rowWorkspaceHigh)
	case "%envreg2":
		return specialRow(blockBank, rowWorkspaceLow)
	case "%reserved_smem_offset_begin", "%reserved_smem_offset_0", "%reserved_smem_offset_1":
		return l.reservedShared(0)
	case "%reserved_smem_offset_end", "%reserved_smem_offset_cap":
		return l.reservedShared(reservedSharedBytes)
	case "%nwarpid":
		return l.literal(width32, 64)
	case "%cluster_ctarank":
		return l.literal(width32, 0)
	case "%cluster_nctarank":
		return l.literal(width32, 1)
	case "%is_explicit_cluster":
		return l.literal(widthPredicate, 0)
	case "%gridid":
		return l.literal(width64, 1)
	case "%clock", "%globaltimer_lo":
		return l.readClock(width32, 0)
	case "%clock_hi", "%globaltimer_hi":
		return l.readClock(width32, 32)
	case "%clock64", "%globaltimer":
		return l.readClock(width64, 0)
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "%envreg")); err == nil && n < 32 {
		return l.literal(width32, 0)
	}
	l.refuse(Malformed, "%.80s is neither declared nor a supported special register", name)
	return 0
}

// reservedSharedBytes is the shared memory that a block has besides its own, from sm_80 on.
// Cooperative groups keep their tiles of several warps there.
const reservedSharedBytes = 1024

func (l *lowering) reservedShared(offset uint64) operand {
	l.needs(80)
	if l.reserved == nil {
		l.reserved = &symbol{defined: true, variable: &syntax.Var{Space: syntax.Shared, Size: reservedSharedBytes, Align: 16}}
	}
	l.fn.shared = append(l.fn.shared, l.reserved)
	return l.constant(width32, offset, l.reserved)
}

func (l *lowering) readClock(w width, shift int) operand {
	return l.emitTo(l.temporary(w), func(w *warp, in *instr, m mask) {
		// Each reading moves time on, by more as it passes, so that a timed wait is soon over.
		w.block.ticks += min(32+w.block.ticks/1024, 1<<16)
		w.sawClock = true
		w.broadcast(in.dst[0], m, (w.launch.Clock+w.block.ticks)>>shift)
	})
}

// fillThreadBank sets the special registers of a warp for a shape of block.
func (w *warp) fillThreadBank(size Dim3) {
	for lane := range warpSize {
		id, bit := size.index(uint64(w.index*warpSize+lane)), uint32(1)<<lane
		values := [threadSpecials]uint32{id.X, id.Y, id.Z, rowWarpID: uint32(w.index), rowLaneID: uint32(lane),
			rowLanesEqual: bit, rowLanesBelow: bit - 1, rowLanesUpTo: bit | (bit - 1), rowLanesAbove: ^(bit | (bit - 1)), rowLanesFrom: -bit}
		for index, value := range values {
			w.specials[index][lane] = value
		}
	}
}

func (r rows) fillDimensions(first int, d Dim3) {
	r.fill(specialRow(blockBank, first), uint64(d.X))
	r.fill(specialRow(blockBank, first+1), uint64(d.Y))
	r.fill(specialRow(blockBank, first+2), uint64(d.Z))
}
