package session

import (
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
)

// pins says which parts of guest memory a context's devices can reach in place.
type pins struct {
	// base is the device address of the guest's byte 0, once known.
	base  abi.USMPtr
	units *[shm.GuestSize / slabUnit]*slab
}

func (p *pins) set(l, to *slab) {
	for i := range l.size / slabUnit {
		p.units[uint64(l.view)/slabUnit+i] = to
	}
}

// pin fills an empty list with the host slabs that cover a range of guest memory, having entered them.
func (s *Session) pin(slabs []*slab, c *context, view abi.GuestPtr, size uint64) (_ []*slab, err error) {
	p := &c.pins
	if p.units == nil {
		p.units = new([shm.GuestSize / slabUnit]*slab)
	}
	end := alignUp(uint64(view)+size, slabUnit) / slabUnit
	for unit := uint64(view) / slabUnit; unit < end; {
		l := p.units[unit]
		if l == nil {
			gapEnd := unit + 1
			for gapEnd < end && p.units[gapEnd] == nil {
				gapEnd++
			}
			if l, err = s.newHostSlab(c, abi.GuestPtr(unit*slabUnit), (gapEnd-unit)*slabUnit); err != nil {
				leave(slabs)
				return nil, err
			}
		}
		l.enter()
		slabs = append(slabs, l)
		unit = (uint64(l.view) + l.size) / slabUnit
	}
	return slabs, nil
}

func (s *Session) newHostSlab(c *context, view abi.GuestPtr, size uint64) (*slab, error) {
	request := plugins.Allocation{Kind: abi.MemHost, Size: size, Alignment: slabUnit, View: view, Slab: true}
	placement, err := s.askForMemory(c, c.devices[0], &request)
	if err != nil {
		return nil, err
	}
	base := placement.Address - abi.USMPtr(view)
	if placement.Mirrored || c.pins.base != 0 && c.pins.base != base {
		distrust("it offers a pool of host memory, and placed a slab elsewhere than the others")
	}
	if !c.backend.Description.Simulated {
		// Pinning has made the pages, and one call maps them far sooner than a fault for each.
		// It stops at a view that is paged, which only leaves the rest to faults.
		_ = unix.Madvise(s.config.Memory[view:][:size], unix.MADV_POPULATE_READ)
	}
	l := &slab{id: request.ID, context: c, size: size, view: view}
	c.pins.base = base
	c.pins.set(l, l)
	return l, nil
}

func (s *Session) usmImport(ptr abi.USMPtr, size uint64, c *context) error {
	if size == 0 {
		return abi.Errorf(abi.ErrInvalidValue, "size is 0")
	}
	_, a, err := s.locate(c, "ptr", ptr, size)
	_, imported := c.imports[ptr]
	switch {
	case err != nil:
		return err
	case a != nil:
		return abi.Errorf(abi.ErrInvalidValue, "%#x is in %v, not ordinary guest memory", ptr, a)
	case imported:
		return abi.Errorf(abi.ErrInvalidValue, "%#x is already imported", ptr)
	}
	var slabs []*slab
	if c.backend.Description.Pools.Host {
		if slabs, err = s.pin(nil, c, abi.GuestPtr(ptr), size); err != nil {
			return err
		}
	}
	c.imports[ptr] = slabs
	return nil
}

func (s *Session) usmRelease(ptr abi.USMPtr, c *context) error {
	slabs, imported := c.imports[ptr]
	if !imported {
		return abi.Errorf(abi.ErrInvalidValue, "%#x has not been imported into %v", ptr, c)
	}
	delete(c.imports, ptr)
	leave(slabs)
	return nil
}
