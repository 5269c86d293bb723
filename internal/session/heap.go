package session

import (
	"math/bits"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

const (
	// From ownSlabFrom an allocation has a slab to itself, so that no small one can keep a large slab alive.
	ownSlabFrom = 16 << 20
	largestSlab = 64 << 20
	// binSteps is how many bins there are for each doubling of size.
	binSteps = 8
	binCount = 160
)

// heap carves one device's slabs into blocks, in constant time: free blocks
// are merged with their neighbours, and kept in bins by size.
type heap struct {
	bins [binCount]chain[block]
	// filled has a bit for each bin that holds a block.
	filled [(binCount + 63) / 64]uint64
	// size is that of its shared slabs together.
	size  uint64
	spare spares[block]
}

type block struct {
	address, size uint64
	slab          *slab
	// below and above are its neighbours in the slab.
	below, above *block
	// bin is set while it is free.
	bin link[block]
}

// binOf is the bin of a block, whose size is a multiple of leastAlignment.
func binOf(size uint64) int {
	units := size / leastAlignment
	shift := max(bits.Len64(units)-bits.Len(binSteps), 0)
	return shift*binSteps + int(units>>shift)
}

func (h *heap) addFree(b *block) {
	bin := binOf(b.size)
	h.bins[bin].push(&b.bin, b)
	h.filled[bin/64] |= 1 << (bin % 64)
}

func (h *heap) removeFree(b *block) {
	bin := binOf(b.size)
	if h.bins[bin].remove(&b.bin); h.bins[bin].oldest == nil {
		h.filled[bin/64] &^= 1 << (bin % 64)
	}
}

// take returns a block of exactly size bytes, or nil.
func (h *heap) take(size, alignment uint64) *block {
	room := size + alignment - leastAlignment
	// A block in the same bin may be too small, and any in a later one is large enough.
	bin := binOf(room)
	at := h.bins[bin].newest
	for word := (bin + 1) / 64; (at == nil || at.owner.size < room) && word < len(h.filled); word++ {
		later := h.filled[word]
		if word == (bin+1)/64 {
			later &= ^uint64(0) << ((bin + 1) % 64)
		}
		if later != 0 {
			at = h.bins[word*64+bits.TrailingZeros64(later)].newest
		}
	}
	if at == nil || at.owner.size < room {
		return nil
	}
	b := at.owner
	h.removeFree(b)
	if gap := alignUp(b.address, alignment) - b.address; gap > 0 {
		aligned := h.split(b, gap)
		h.addFree(b)
		b = aligned
	}
	if b.size > size {
		h.addFree(h.split(b, size))
	}
	return b
}

// split leaves b its first size bytes, and returns the rest.
func (h *heap) split(b *block, size uint64) *block {
	rest := h.spare.get()
	*rest = block{address: b.address + size, size: b.size - size, slab: b.slab, below: b, above: b.above}
	if b.above != nil {
		b.above.below = rest
	}
	b.size, b.above = size, rest
	return rest
}

func (h *heap) give(b *block) {
	if below := b.below; below != nil && below.bin.owner != nil {
		h.removeFree(below)
		h.absorbNext(below)
		b = below
	}
	if above := b.above; above != nil && above.bin.owner != nil {
		h.removeFree(above)
		h.absorbNext(b)
	}
	h.addFree(b)
}

func (h *heap) absorbNext(b *block) {
	next := b.above
	if b.size, b.above = b.size+next.size, next.above; b.above != nil {
		b.above.below = b
	}
	h.spare.put(next)
}

// carve places a device allocation in a slab.
func (s *Session) carve(a *allocation, alignment uint64) error {
	size := alignUp(a.size, leastAlignment)
	if size+alignment >= ownSlabFrom {
		return s.ownSlab(a, alignUp(size, slabUnit), alignment)
	}
	h := a.context.heapFor(a.device)
	if a.block = h.take(size, alignment); a.block == nil {
		// Slabs grow with the heap, so that it needs few. Under pressure the least will do.
		least := alignUp(size+alignment-leastAlignment, slabUnit)
		wanted := max(least, min(h.size, largestSlab))
		l, err := s.newDeviceSlab(a, wanted, leastAlignment)
		if err != nil && wanted > least {
			l, err = s.newDeviceSlab(a, least, leastAlignment)
		}
		if err != nil {
			return err
		}
		l.heap, l.whole = h, &block{address: uint64(l.address), size: l.size, slab: l}
		h.size += l.size
		h.addFree(l.whole)
		a.block = h.take(size, alignment)
	}
	a.address, a.slabs = abi.USMPtr(a.block.address), append(a.slabs, a.block.slab)
	a.block.slab.enter()
	return nil
}

// ownSlab reuses an idle slab that wastes at most a quarter.
func (s *Session) ownSlab(a *allocation, size, alignment uint64) (err error) {
	var l *slab
	for at := a.context.backend.idleDevice.slabs.newest; at != nil; at = at.older {
		idle := at.owner
		fits := idle.size >= size && idle.size-size <= size/4 && uint64(idle.address)%alignment == 0
		if fits && idle.heap == nil && idle.context == a.context && idle.device == a.device && (l == nil || idle.size < l.size) {
			l = idle
		}
	}
	if l == nil {
		if l, err = s.newDeviceSlab(a, size, alignment); err != nil {
			return err
		}
	}
	l.enter()
	a.address, a.slabs = l.address, append(a.slabs, l)
	return nil
}

func (s *Session) newDeviceSlab(a *allocation, size, alignment uint64) (*slab, error) {
	request := plugins.Allocation{Kind: abi.MemDevice, Size: size, Alignment: alignment, Slab: true}
	placement, err := s.askForMemory(a.context, a.device, &request)
	return &slab{id: request.ID, context: a.context, size: size, device: a.device, address: placement.Address}, err
}

func (c *context) heapFor(d *device) *heap {
	i := slices.Index(c.devices, d)
	if c.heaps[i] == nil {
		c.heaps[i] = new(heap)
	}
	return c.heaps[i]
}
