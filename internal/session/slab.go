package session

import (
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

	// A host slab has no device, and lies at view in guest memory.
	device  *device
	address abi.USMPtr
	view    abi.GuestPtr
	// heap is nil if a device slab holds just one allocation. Otherwise whole is its first block.
	heap  *heap
	whole *block
}

func (l *slab) pool() *idleSlabs {
	if l.device != nil {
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
	if l.device == nil {
		l.context.pins.set(l, nil)
	} else if l.heap != nil {
		l.heap.removeFree(l.whole)
		l.heap.size -= l.size
	}
	l.context.backend.releaseMemory(l.id)
}
