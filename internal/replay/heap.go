package replay

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/pihost/pihost/internal/pitext"
)

const (
	// A wasm memory has up to 65535 pages.
	wasmPage   = 64 << 10
	memorySize = 65535 * wasmPage

	heapAlignment = 16
	// scratchSize holds the arguments of most statements, and answerSize any message.
	scratchSize = 2 << 20
	answerSize  = 4 << 10
)

// heap hands out guest memory, around the buffers whose place the file fixes.
type heap struct {
	memory []byte
	// size is how much of it grow has been told of.
	size uint64
	grow func(uint64)
	// top is the start of what has never been used, and fixed the buffers above it, lowest first.
	top   uint64
	fixed []extent
	// free has the blocks that were given back, by their size; taken has the size of the others.
	free  map[uint64][]uint64
	taken map[uint64]uint64

	// answer is for the outputs of the machine's own calls.
	answer uint64
	// scratch, less its first used bytes, and borrowed last until the statement ends.
	scratch, used uint64
	borrowed      []uint64
}

type extent struct{ start, end uint64 }

func newHeap(memory []byte, grow func(uint64), statements []pitext.Statement) *heap {
	h := &heap{memory: memory, grow: grow, top: heapAlignment, free: map[uint64][]uint64{}, taken: map[uint64]uint64{}}
	for i := range statements {
		if s := &statements[i]; s.Verb == pitext.Buffer {
			if at, size := placeOf(s); at != 0 && size <= memorySize {
				h.fixed = append(h.fixed, extent{at, at + size})
			}
		}
	}
	slices.SortFunc(h.fixed, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	// If the buffers leave no room, this is null, and the first call is refused.
	h.answer = h.fresh(answerSize + scratchSize)
	h.scratch = h.answer + answerSize
	return h
}

func placeOf(buffer *pitext.Statement) (at, size uint64) {
	fixed, _ := buffer.Arg("at").(pitext.Number)
	return uint64(fixed), uint64(buffer.Arg("size").(pitext.Number))
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) &^ (alignment - 1) }

// fresh returns zeroed memory for good, or null.
func (h *heap) fresh(size uint64) uint64 {
	if size > memorySize {
		return 0
	}
	at, fixed := h.top, h.fixed
	for ; len(fixed) > 0 && fixed[0].start < at+size; fixed = fixed[1:] {
		at = max(at, alignUp(fixed[0].end, heapAlignment))
	}
	if at+size > memorySize {
		return 0
	}
	h.top, h.fixed = alignUp(at+max(size, 1), heapAlignment), fixed
	h.reach(h.top)
	return at
}

func (h *heap) reach(end uint64) {
	if end > h.size {
		h.size = min(alignUp(end, wasmPage), memorySize)
		h.grow(h.size)
	}
}

// take returns a block that can be given back, or null. Sizes are rounded up by at most a sixteenth, so that blocks are reused.
func (h *heap) take(size uint64) (at uint64) {
	size = alignUp(size, 1<<max(bits.Len64(size)-5, 4))
	if free := h.free[size]; len(free) > 0 {
		at, h.free[size] = free[len(free)-1], free[:len(free)-1]
	} else {
		at = h.fresh(size)
	}
	h.taken[at] = size
	return at
}

func (h *heap) giveBack(at uint64) {
	if at != 0 {
		h.free[h.taken[at]] = append(h.free[h.taken[at]], at)
	}
}

// borrow returns memory that lasts until the statement ends.
func (h *heap) borrow(size uint64) (uint64, error) {
	if size <= scratchSize-h.used {
		at := h.scratch + h.used
		h.used += alignUp(size, heapAlignment)
		return at, nil
	}
	at := h.take(min(size, 2*memorySize))
	if at == 0 {
		return 0, errNoRoom(size)
	}
	h.borrowed = append(h.borrowed, at)
	return at, nil
}

func errNoRoom(size uint64) error {
	return fmt.Errorf("the guest's memory, 4 GiB at most, has no room for %d bytes", size)
}

func (h *heap) endStatement() {
	for _, at := range h.borrowed {
		h.giveBack(at)
	}
	h.used, h.borrowed = 0, h.borrowed[:0]
}

func (h *heap) bytes(at, size uint64) []byte { return h.memory[at : at+size] }

func (h *heap) load(at uint64, width int) uint64 { return pitext.Word(h.bytes(at, uint64(width))) }

func (h *heap) store(at uint64, width int, value uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], value)
	copy(h.bytes(at, uint64(width)), word[:])
}
