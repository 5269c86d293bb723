package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/shm"
)

// viewLayout is how a view of the given size is aligned and padded.
func viewLayout(size uint64, alignment uint32) (viewAlignment, viewSize uint64) {
	page := mirror.StorageAlignment(size)
	return max(uint64(alignment), leastAlignment, page), alignUp(size, page)
}

func (s *Session) usmStorageSize(size uint64, alignment uint32, out *uint64) error {
	viewAlignment, viewSize := viewLayout(size, alignment)
	// A whole alignment more, so that a gap follows the view wherever the block lies.
	if *out = viewSize + viewAlignment; size == 0 || size >= shm.GuestSize || alignment&(alignment-1) != 0 || viewSize+viewAlignment >= shm.GuestSize {
		*out = 0
	}
	return nil
}

// placeView finds room for a's view in the guest's storage.
func (s *Session) placeView(a *allocation, alignment uint32, storageSize uint64) error {
	if a.storage == 0 {
		return abi.Errorf(abi.ErrOutOfHostMemory, "the guest's memory, 4 GiB at most, has no room for %d bytes", a.size)
	}
	if _, err := guestList[byte](s, "storage", uint32(a.storage), storageSize); err != nil {
		return err
	}
	viewAlignment, viewSize := viewLayout(a.size, alignment)
	view := alignUp(uint64(a.storage), viewAlignment)
	if a.size > storageSize || view+viewSize > uint64(a.storage)+storageSize {
		return abi.Errorf(abi.ErrInvalidValue, "%d bytes of storage are too few: ask pihostUSMStorageSize", storageSize)
	}
	if other, taken := s.views.overlap(view, viewSize); taken {
		return abi.Errorf(abi.ErrInvalidValue, "storage overlaps the view of %v", other)
	}
	a.view, a.viewSize = abi.GuestPtr(view), viewSize
	return nil
}

func (s *Session) usmGetView(c *context, ptr abi.USMPtr, out *abi.GuestPtr) error {
	if a, offset := s.liveAllocation(c, ptr); a != nil && a.kind != abi.MemDevice && ptr >= abi.FirstUSMPtr {
		*out = a.view + abi.GuestPtr(offset)
	}
	return nil
}

func (s *Session) usmFromView(c *context, view abi.GuestPtr, out *abi.USMPtr) error {
	if a, offset := s.liveAllocation(c, abi.USMPtr(view)); a != nil {
		*out = a.address + abi.USMPtr(offset)
	}
	return nil
}
