package session

import (
	"container/list"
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
	// idle is its place among the unused slabs, if users is zero.
	idle *list.Element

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
	if l.users++; l.idle != nil {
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

// idleSlabs holds unused slabs, the longest unused first.
type idleSlabs struct {
	slabs        list.List
	bytes, limit uint64
}

func (p *idleSlabs) add(l *slab) {
	l.idle = p.slabs.PushBack(l)
	p.bytes += l.size
	p.trim(p.limit)
}

func (p *idleSlabs) remove(l *slab) {
	p.slabs.Remove(l.idle)
	l.idle = nil
	p.bytes -= l.size
}

func (p *idleSlabs) trim(limit uint64) {
	for p.bytes > limit {
		p.release(p.slabs.Front().Value.(*slab))
	}
}

func (p *idleSlabs) releaseAll(c *context) {
	for next := p.slabs.Front(); next != nil; {
		l := next.Value.(*slab)
		if next = next.Next(); l.context == c {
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

type classKey struct {
	device          *device
	slot, alignment uint64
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
	key := classKey{a.device, slotSize(a.size, alignment), alignment}
	class := c.classes[key]
	if class == nil {
		class = new(sizeClass)
		c.classes[key] = class
	}
	if len(class.open) == 0 {
		request := plugins.Allocation{Kind: abi.MemDevice, Size: slabSize(key.slot), Alignment: alignment, Slab: true}
		placement, err := s.askForMemory(c, a.device, &request)
		if err != nil {
			return err
		}
		l := &slab{id: request.ID, context: c, size: request.Size, class: class}
		for i := request.Size / key.slot; i > 0; i-- {
			l.free = append(l.free, placement.Address+abi.USMPtr((i-1)*key.slot))
		}
		class.open = append(class.open, l)
	}
	l := class.open[len(class.open)-1]
	l.enter()
	a.address, l.free = l.free[len(l.free)-1], l.free[:len(l.free)-1]
	if len(l.free) == 0 {
		class.open = class.open[:len(class.open)-1]
	}
	a.slabs = []*slab{l}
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
