package session

import (
	"math/bits"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// slabUnit is the GPU's large page. Slabs are multiples of it.
const slabUnit = 2 << 20

// How much each backend keeps for allocations yet to come.
const (
	idleDeviceLimit = 1 << 30
	idleHostLimit   = 1 << 30
)

// slab is memory from the backend that serves many allocations.
type slab struct {
	id      plugins.ObjectID
	context *context
	size    uint64
	users   int
	// idle is its place among the unused slabs, once users is back to zero.
	idle link[slab]

	// A device slab has a class and free slots, and a host slab a place in guest memory.
	class *sizeClass
	free  []abi.USMPtr
	view  abi.GuestPtr
}

func (l *slab) pool() *idleSlabs {
	if l.class != nil {
		return &l.context.backend.idleDevice
	}
	return &l.context.backend.idleHost
}

func (l *slab) enter() {
	if l.users++; l.idle.owner != nil {
		l.pool().remove(l)
	}
}

func leave(slabs []*slab) {
	for _, l := range slabs {
		if l.users--; l.users == 0 {
			l.pool().add(l)
		}
	}
}

// idleSlabs holds unused slabs, in the order that they fell idle.
type idleSlabs struct {
	slabs        chain[slab]
	bytes, limit uint64
}

func (p *idleSlabs) add(l *slab) {
	p.slabs.push(&l.idle, l)
	p.bytes += l.size
	p.trim(p.limit)
}

func (p *idleSlabs) remove(l *slab) {
	p.slabs.remove(&l.idle)
	p.bytes -= l.size
}

func (p *idleSlabs) trim(limit uint64) {
	for p.bytes > limit {
		p.release(p.slabs.oldest.owner)
	}
}

func (p *idleSlabs) releaseAll(c *context) {
	for next := p.slabs.oldest; next != nil; {
		l := next.owner
		if next = next.newer; l.context == c {
			p.release(l)
		}
	}
}

func (p *idleSlabs) release(l *slab) {
	p.remove(l)
	if l.class != nil {
		l.class.open = slices.DeleteFunc(l.class.open, func(other *slab) bool { return other == l })
	} else {
		l.context.pins.set(l, nil)
	}
	l.context.backend.releaseMemory(l.id)
}

// classKey packs a device, a slot size and an alignment, since a map is much faster with one word.
type classKey uint64

func keyOf(d *device, slot, alignment uint64) classKey {
	// The slot is a multiple of leastAlignment, which leaves its low byte free.
	return classKey(uint64(d.id)<<52 | slot | uint64(bits.TrailingZeros64(alignment)))
}

// sizeClass has the device slabs with slots of one size.
type sizeClass struct {
	// open are those with a free slot.
	open []*slab
}

// slotSize rounds a size up by at most an eighth, so that few classes serve all sizes.
func slotSize(size, alignment uint64) uint64 {
	const steps, coarsest = 8, 16 * slabUnit
	step := min(uint64(1)<<(bits.Len64(size)-1)/steps, coarsest)
	return alignUp(size, max(step, alignment))
}

// carve places a device allocation in a slab.
func (s *Session) carve(a *allocation, alignment uint64) error {
	c := a.context
	slot := slotSize(a.size, alignment)
	key := keyOf(a.device, slot, alignment)
	class := c.classes[key]
	if class == nil {
		class = new(sizeClass)
		c.classes[key] = class
	}
	if len(class.open) == 0 {
		request := plugins.Allocation{Kind: abi.MemDevice, Size: slabSize(slot), Alignment: alignment, Slab: true}
		placement, err := s.askForMemory(c, a.device, &request)
		if err != nil {
			return err
		}
		l := &slab{id: request.ID, context: c, size: request.Size, class: class}
		for i := request.Size / slot; i > 0; i-- {
			l.free = append(l.free, placement.Address+abi.USMPtr((i-1)*slot))
		}
		class.open = append(class.open, l)
	}
	l := class.open[len(class.open)-1]
	l.enter()
	a.address, l.free = l.free[len(l.free)-1], l.free[:len(l.free)-1]
	if len(l.free) == 0 {
		class.open = class.open[:len(class.open)-1]
	}
	a.slabs = append(a.slabs, l)
	return nil
}

// slabSize is the fewest units that slots fill to seven eighths.
func slabSize(slot uint64) uint64 {
	size := alignUp(slot, slabUnit)
	for size%slot > size/8 {
		size += slabUnit
	}
	return size
}

func (l *slab) putBack(slot abi.USMPtr) {
	if l.free = append(l.free, slot); len(l.free) == 1 {
		l.class.open = append(l.class.open, l)
	}
	leave([]*slab{l})
}
