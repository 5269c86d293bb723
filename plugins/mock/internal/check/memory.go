package check

import (
	"fmt"

	"github.com/tidwall/btree/v2"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/sim"
)

const (
	// No address is used twice. Each checker of a run starts in a range of its own
	// below the driver's, where a program's variables lie, and goes on in one above it.
	lowRanges, lowRangeSize   = 0x3000_0000_0000, 2 << 40
	highRanges, highRangeSize = 1 << 47, 1 << 57
	// redZone is the least distance between allocations.
	redZone = 16 << 20
	// quarantineSize is how many freed allocations a report can still describe.
	quarantineSize = 1 << 16
)

// allocation is one of the guest's, a program's variable, or all of ordinary guest memory.
type allocation struct {
	name       string // as in "device allocation"
	base, size uint64
	origin     plugins.Origin

	onDriver uint64
	bytes    []byte
	written  *ptx.Shadow // nil unless it is device memory

	// visible says that the guest reads and writes it, at view in its own memory.
	visible, managed bool
	view             uint64

	// Only commands up to freedAfter may use a freed allocation.
	freed, released bool
	freedAfter      plugins.CommandID
	freedBy         plugins.Origin
}

func (a *allocation) usableBy(c *command) bool {
	return !a.released && (!a.freed || c.id <= a.freedAfter)
}

// inGuest gives the guest addresses of a part of a visible allocation.
func (a *allocation) inGuest(s span) span { return span{a.view + s.start, a.view + s.end} }

// faulted gives the bytes of a kernel's fault. An offset before the start wraps around.
func (a *allocation) faulted(fault *ptx.Fault) span {
	return span{fault.Address - a.base, fault.Address - a.base + uint64(fault.Size)}
}

// blank reports whether it is device memory of which not one byte has been written.
func (a *allocation) blank() bool {
	if a.written != nil {
		for start, end := range a.written.Unwritten(0, a.size) {
			return end-start == a.size
		}
	}
	return false
}

func (a *allocation) whole() span { return span{0, a.size} }

// memory is the address space that the guest and its kernels see.
type memory struct {
	guest      *allocation
	byID       map[plugins.ObjectID]*allocation
	byBase     btree.Map[uint64, *allocation] // with those in quarantine
	quarantine []*allocation
	variables  map[uint64]*allocation
	// next is the first free address. If it would pass limit, it jumps to overflow.
	next, limit, overflow uint64

	// views holds the host and shared allocations that are not freed, by base.
	views     btree.Map[uint64, *allocation]
	viewPages int
}

func newMemory(guest []byte, index uint64) memory {
	return memory{
		guest: &allocation{name: "guest memory", size: uint64(len(guest)), visible: true},
		byID:  map[plugins.ObjectID]*allocation{}, variables: map[uint64]*allocation{},
		next: lowRanges + index*lowRangeSize, limit: lowRanges + (index+1)*lowRangeSize, overflow: highRanges + index*highRangeSize,
	}
}

func isDriverAddress(address uint64) bool {
	return address >= uint64(sim.FirstAddress) && address < highRanges
}

// place picks an address with a red zone on each side.
func (m *memory) place(size, alignment uint64) uint64 {
	if m.next <= m.limit && m.next+3*alignment+size+redZone > m.limit {
		m.next = m.overflow + redZone
	}
	// A seemingly round address would hide code that assumes more alignment than it asked for.
	base := (m.next+2*alignment-1)&^(2*alignment-1) + alignment
	m.next = base + size + redZone
	return base
}

// near returns the guest's allocation whose bytes or red zones hold an address, or nil.
func (m *memory) near(address uint64) *allocation {
	if _, a, found := m.byBase.SeekPrev(address + redZone/2 + 1); found && address < a.base+a.size+redZone/2 {
		return a
	}
	return nil
}

// driverAddress translates an address that the host has checked.
func (m *memory) driverAddress(address abi.USMPtr) abi.USMPtr {
	if address >= abi.FirstUSMPtr {
		if a := m.near(uint64(address)); a != nil {
			return abi.USMPtr(a.onDriver + uint64(address) - a.base)
		}
	}
	return address
}

// locate returns the allocation of an address, in it or just outside, or nil.
func (k *Checker) locate(address uint64) *allocation {
	if !isDriverAddress(address) {
		return k.memory.near(address)
	}
	found := k.driver.AllocationBelow(driver.Ptr(address))
	if found.Variable == "" || address-uint64(found.Base) > uint64(len(found.Bytes))+redZone {
		return nil
	}
	base := uint64(found.Base)
	if k.memory.variables[base] == nil {
		k.memory.variables[base] = &allocation{name: fmt.Sprintf("variable %s", found.Variable), base: base, size: uint64(len(found.Bytes))}
	}
	return k.memory.variables[base]
}

// Allocate implements [plugins.Backend].
func (k *Checker) Allocate(request plugins.Allocation) (plugins.Placement, error) {
	request.Paged = false // a mirror would hide the guest's stores
	placement, err := k.Backend.Allocate(request)
	if err != nil {
		return placement, err
	}
	m := &k.memory
	backing := k.driver.AllocationBelow(driver.Ptr(placement.Address))
	a := &allocation{
		base: m.place(request.Size, request.Alignment), size: request.Size, origin: request.Origin,
		onDriver: uint64(placement.Address), managed: backing.Managed,
	}
	if request.Kind == abi.MemDevice {
		a.name, a.written = "device allocation", new(ptx.Shadow)
		a.bytes = backing.Bytes[a.onDriver-uint64(backing.Base):][:a.size]
	} else {
		a.name, a.visible, a.view = "shared allocation", true, uint64(request.View)
		if request.Kind == abi.MemHost {
			a.name = "host allocation"
		}
		a.bytes = k.twin.guest[a.view:][:a.size]
		m.views.Set(a.base, a)
		m.viewPages += pageCount(a.inGuest(a.whole()))
	}
	m.byID[request.ID] = a
	m.byBase.Set(a.base, a)
	return plugins.Placement{Address: abi.USMPtr(a.base)}, nil
}

// Freed implements [plugins.FreeWatcher].
func (k *Checker) Freed(id plugins.ObjectID, by plugins.Origin) {
	a := k.memory.byID[id]
	if a == nil || a.freed {
		return
	}
	a.freed, a.freedAfter, a.freedBy = true, k.graph.lastID, by
	if a.visible {
		k.memory.views.Delete(a.base)
		k.memory.viewPages -= pageCount(a.inGuest(a.whole()))
	}
}

func (k *Checker) releaseAllocation(id plugins.ObjectID) {
	m := &k.memory
	a := m.byID[id]
	if a == nil {
		return
	}
	k.Freed(id, plugins.Origin{})
	a.released, a.bytes, a.written = true, nil, nil
	delete(m.byID, id)
	k.history.forget(a)
	if m.quarantine = append(m.quarantine, a); len(m.quarantine) > quarantineSize {
		m.byBase.Delete(m.quarantine[0].base)
		m.quarantine[0], m.quarantine = nil, m.quarantine[1:]
	}
}

// kernelMemory is what one launch can reach.
type kernelMemory struct {
	memory  *memory
	command *command
	// device is the driver's view, which knows whose memory the device may touch.
	device ptx.Memory
}

func (m *kernelMemory) Resolve(address uint64) (ptx.Region, bool) {
	if isDriverAddress(address) {
		region, found := m.device.Resolve(address)
		_, variable := region.Owner.(sim.Variable)
		return region, found && variable
	}
	a := m.memory.near(address)
	if a == nil || address-a.base >= a.size || !a.usableBy(m.command) {
		return ptx.Region{}, false
	}
	_, reachable := m.device.Resolve(a.onDriver)
	return ptx.Region{Base: a.base, Bytes: a.bytes, Written: a.written, Owner: a}, reachable
}
