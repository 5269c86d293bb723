package sim

import (
	"sync"

	"github.com/tidwall/btree/v2"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Each driver of a run has a range of addresses, the first at FirstAddress. It
// starts with the guest's memory, and the driver allocates from the rest.
const (
	FirstAddress driver.Ptr = 0x5000_0000_0000
	rangeSize               = 2 << 40
	guestSize               = 4 << 30

	// minAlignment is also the least gap between allocations, so that a small overrun faults.
	minAlignment = 512
)

type memoryKind uint8

const (
	deviceMemory   memoryKind = iota // from MemAlloc
	managedMemory                    // from MemAllocManaged or MemAdoptManaged
	variableMemory                   // a module's
	pinnedMemory                     // from MemHostAlloc
	registeredMemory
	mappedDeviceMemory
	mappedHostMemory
)

// mapping is a range of the unified address space.
type mapping struct {
	base  driver.Ptr
	bytes []byte
	kind  memoryKind
	owner *context
	name  Variable
	// onDevice says that only the owner's kernels and its peers' may touch it.
	onDevice bool
	// charged is what it takes of the owner's memory.
	charged uint64
	// lazy says that bytes came from mmap.
	lazy bool
}

func (m *mapping) end() driver.Ptr { return m.base + driver.Ptr(len(m.bytes)) }

func (m *mapping) holds(address driver.Ptr) bool {
	return m != nil && uint64(address-m.base) < uint64(len(m.bytes))
}

// addressSpace holds every mapping. Only the driver's caller changes it, so that needs no lock to read.
type addressSpace struct {
	mu       sync.RWMutex
	mappings btree.Map[driver.Ptr, *mapping] // by base
	// The driver allocates from low up to high, and tries next first.
	low, high, next driver.Ptr
	// recent spares the caller most searches.
	recent [4]*mapping
	evict  uint
	// retired is storage that a faulty kernel, still running, might touch.
	retired [][]byte
}

// below returns the last mapping that starts at or before an address.
func (s *addressSpace) below(address driver.Ptr) *mapping {
	_, found, _ := s.mappings.SeekPrev(address + 1)
	return found
}

// find returns the mapping that holds an address, or nil. It is for the driver's caller.
func (s *addressSpace) find(address driver.Ptr) *mapping {
	for _, m := range &s.recent {
		if m.holds(address) {
			return m
		}
	}
	m := s.below(address)
	if !m.holds(address) {
		return nil
	}
	s.evict++
	s.recent[s.evict%uint(len(s.recent))] = m
	return m
}

// overlap returns a mapping that has some of size bytes at base, or nil.
func (s *addressSpace) overlap(base driver.Ptr, size uint64) *mapping {
	if m := s.below(base + driver.Ptr(size) - 1); m != nil && m.end() > base {
		return m
	}
	return nil
}

// choose finds room. It comes back to an address only after it has tried all the others.
func (s *addressSpace) choose(size, alignment uint64) (driver.Ptr, bool) {
	mask := driver.Ptr(max(alignment, minAlignment) - 1)
	for wrapped := false; ; {
		base := (s.next + mask) &^ mask
		if base >= s.high || size+minAlignment > uint64(s.high-base) {
			if wrapped {
				return 0, false
			}
			s.next, wrapped = s.low, true
		} else if m := s.overlap(base, size+minAlignment); m != nil {
			s.next = m.end() + minAlignment
		} else {
			s.next = base + driver.Ptr(size) + minAlignment
			return base, true
		}
	}
}

func (s *addressSpace) insert(m *mapping) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings.Set(m.base, m)
}

func (s *addressSpace) remove(m *mapping) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings.Delete(m.base)
	clear(s.recent[:])
}

// Resolve implements [ptx.Memory] with what the context's kernels can reach.
func (c *context) Resolve(address uint64) (ptx.Region, bool) {
	c.space.mu.RLock()
	defer c.space.mu.RUnlock()
	m := c.space.below(driver.Ptr(address))
	if !m.holds(driver.Ptr(address)) || m.onDevice && m.owner != c && !c.peers[m.owner.ordinal].Load() {
		return ptx.Region{}, false
	}
	region := ptx.Region{Base: uint64(m.base), Bytes: m.bytes}
	if m.kind == variableMemory {
		region.Owner = m.name
	}
	return region, true
}
