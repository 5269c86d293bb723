package session

import (
	"math/bits"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// locate checks a range of size bytes, which is not empty, for use in c. It
// returns the address that a backend knows it by, and its allocation, which is
// nil for ordinary guest memory.
func (s *Session) locate(c *context, name string, ptr abi.USMPtr, size uint64) (abi.USMPtr, *allocation, error) {
	a, offset := s.allocationAt(c.backend, ptr)
	if a == nil && ptr < abi.FirstUSMPtr {
		if _, err := guestList[byte](s, name, uint32(ptr), size); err != nil {
			return 0, nil, err
		}
		if a, straddles := s.views.overlap(uint64(ptr), size); straddles {
			return 0, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%s (%d bytes at %#x) runs from ordinary guest memory into the view of %v", name, size, ptr, a)
		}
		return ptr, nil, nil
	}
	for i := 0; a == nil && i < len(s.backends); i++ {
		a, offset = s.allocationAt(s.backends[i], ptr)
	}
	switch {
	case a == nil:
		return 0, nil, abi.Errorf(abi.ErrInvalidValue, "%s is %#x, which is in no allocation", name, ptr)
	case a.freed:
		return 0, nil, abi.Errorf(abi.ErrInvalidValue, "%s is in %v, which %v has freed", name, a, a.freedBy.Origin())
	case a.context != c:
		return 0, nil, c.owns(a, a.context)
	case offset >= a.size || size > a.size-offset:
		return 0, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%s covers %d bytes from offset %d, which runs past the end of %v", name, size, offset, a)
	}
	return a.address + abi.USMPtr(offset), a, nil
}

// rows is a region as the guest names it.
type rows struct {
	name  string
	ptr   abi.USMPtr
	pitch uint64
}

// region checks height rows of width bytes, neither of which is zero.
func (s *Session) region(c *context, r rows, width, height uint64) (plugins.Region, *allocation, error) {
	if r.pitch < width {
		return plugins.Region{}, nil, abi.Errorf(abi.ErrInvalidBufferSize, "the pitch of %s is %d, which is below the width of %d", r.name, r.pitch, width)
	}
	overflow, lastRow := bits.Mul64(r.pitch, height-1)
	size, carry := bits.Add64(lastRow, width, 0)
	if overflow|carry != 0 {
		return plugins.Region{}, nil, abi.Errorf(abi.ErrInvalidBufferSize, "%d rows of %s, %d bytes apart, overflow a size", height, r.name, r.pitch)
	}
	address, a, err := s.locate(c, r.name, r.ptr, size)
	region := plugins.Region{Address: address, Pitch: r.pitch, Kind: abi.MemUnknown}
	if a != nil {
		region.Kind = a.kind
	}
	return region, a, err
}

// overlaps reports whether two regions of the same shape share a byte.
func overlaps(a, b plugins.Region, width, height uint64) bool {
	if a.Address > b.Address {
		a, b = b, a
	}
	// Each row of b can meet only the row of a that starts at or before it, and the next.
	for row, at := uint64(0), uint64(b.Address-a.Address); row < height && at < (height-1)*a.Pitch+width; row, at = row+1, at+b.Pitch {
		column := at % a.Pitch
		if column < width || column+width > a.Pitch && at/a.Pitch+1 < height {
			return true
		}
		if a.Pitch == b.Pitch {
			break // every row lies as the first does
		}
	}
	return false
}

// liveAllocation returns the allocation of c that holds a USM or view address, and the offset in it.
func (s *Session) liveAllocation(c *context, ptr abi.USMPtr) (*allocation, uint64) {
	a, offset := s.allocationAt(c.backend, ptr)
	if a == nil || a.freed || a.context != c || offset >= a.size {
		return nil, 0
	}
	return a, offset
}

func (s *Session) allocationAt(b *backend, ptr abi.USMPtr) (*allocation, uint64) {
	if ptr < abi.FirstUSMPtr {
		if a, ok := s.views.find(uint64(ptr)); ok {
			return a, uint64(ptr) - uint64(a.view)
		}
	} else if a, ok := b.allocations.find(uint64(ptr)); ok {
		return a, uint64(ptr - a.address)
	}
	return nil, 0
}
