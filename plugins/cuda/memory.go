package cuda

import (
	"errors"
	"os"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// mirrorFrom is the size from which a shared allocation is worth a mirror.
	mirrorFrom = 1 << 20
	// Memory that may be relocated takes its addresses from a range that nothing else
	// maps. It ends where package serve puts guest memory.
	mappedStart driver.Ptr = 0x1000_0000_0000
	// mappedSize is each backend's share of it.
	mappedSize driver.Ptr = 1 << 40
)

// backing is what lies behind an allocation.
type backing uint8

const (
	pinnedPages  backing = iota // the guest's pages at their usual device address
	allocated                   // memory that MemFree ends
	mappedDevice                // device memory in the mapped range
	mappedPages                 // the guest's pages in the mapped range
)

type allocation struct {
	plugins.Allocation
	plugins.Placement
	device  *device
	backing backing
	// base is where the driver's memory begins, at or below Address.
	base driver.Ptr
}

// memory is the backend's allocations.
type memory struct {
	allocations map[plugins.ObjectID]*allocation
	// mirrors has the plain shared allocations that began mirrored.
	mirrors []*allocation
	// The backend's part of the mapped range begins at first, and is taken up to next.
	first, next driver.Ptr
	// garbage is the frees that wait for the devices to be idle, of garbageSize bytes in all.
	garbage     []func() error
	garbageSize uint64
	// staging is pinned memory for twins, at stagingAt on the device.
	staging   []byte
	stagingAt driver.Ptr
}

func alignUp[T ~uint64](value T, alignment uint64) T {
	return (value + T(alignment) - 1) &^ (T(alignment) - 1)
}

// Allocate implements [plugins.Backend].
func (b *Backend) Allocate(request plugins.Allocation) (plugins.Placement, error) {
	a := &allocation{Allocation: request, device: b.devices[request.Device]}
	var err error
	switch {
	case request.Kind == abi.MemDevice:
		err = b.allocateWith(a, b.driver.MemAlloc)
	case request.Kind == abi.MemShared && b.managed:
		err = b.allocateManaged(a)
	case b.wantsMirror(a) && b.allocateMirror(a) == nil:
	default:
		err = b.allocateInPlace(a)
	}
	if err != nil {
		return plugins.Placement{}, coded(err)
	}
	b.memory.allocations[request.ID] = a
	return a.Placement, nil
}

// wantsMirror leaves out contexts of several devices, where only host pages are in reach of all.
func (b *Backend) wantsMirror(a *allocation) bool {
	return a.Kind == abi.MemShared && a.Paged && a.Size >= mirrorFrom && len(b.contexts[a.Context]) == 1 && !a.device.integrated
}

// allocateWith asks for the exact size first, so that a checking driver knows the bounds.
func (b *Backend) allocateWith(a *allocation, alloc func(driver.Context, uint64) (driver.Ptr, error)) error {
	take := func(size uint64) error {
		return b.withRoom(func() (err error) {
			a.base, err = alloc(a.device.ctx, size)
			return err
		})
	}
	if err := take(a.Size); err != nil {
		return err
	}
	if misaligned := a.base; uint64(misaligned)%a.Alignment != 0 {
		err := take(a.Size + a.Alignment)
		b.discard(a.device, a.Size, func() error { return b.driver.MemFree(a.device.ctx, misaligned) })
		if err != nil {
			return err
		}
	}
	a.backing, a.Address = allocated, abi.USMPtr(alignUp(a.base, a.Alignment))
	return nil
}

func (b *Backend) allocateManaged(a *allocation) (err error) {
	adopter, adopts := b.driver.(driver.Adopter)
	if !adopts {
		a.Mirrored = true
		return b.allocateWith(a, b.driver.MemAllocManaged)
	}
	a.base, err = adopter.MemAdoptManaged(a.device.ctx, b.pins.guest[a.View:][:a.Size:a.Size], a.Alignment)
	a.backing, a.Address = allocated, abi.USMPtr(a.base)
	return err
}

// allocateMirror takes device memory at an address that can later show the guest's pages instead.
func (b *Backend) allocateMirror(a *allocation) error {
	m := &b.memory
	if m.next+driver.Ptr(a.Size+a.Alignment) >= m.first+mappedSize {
		m.next = m.first
	}
	a.base = alignUp(m.next, max(a.Alignment, driver.ReserveGranularity))
	a.backing, a.Address = mappedDevice, abi.USMPtr(a.base)+abi.USMPtr(uint64(a.View)%uint64(os.Getpagesize()))
	m.next = a.base + driver.Ptr(a.deviceSize())
	err := b.withRoom(func() error { return b.mapAs(a, mappedDevice) })
	if err != nil && !errors.Is(err, driver.ErrOutOfMemory) {
		b.host.Logger().Debug("a shared allocation will not follow advice on its location", "error", err)
		err = b.allocateWith(a, b.driver.MemAlloc)
	}
	if err == nil {
		a.Mirrored = true
		m.mirrors = append(m.mirrors, a)
	}
	return err
}

func (b *Backend) allocateInPlace(a *allocation) error {
	address, err := b.pin(a.device, uint64(a.View), a.Size, 0)
	if errors.Is(err, errScattered) || err == nil && uint64(address)%a.Alignment != 0 {
		// Only a driver that chooses its own addresses for host pages comes here.
		a.Mirrored = true
		return b.allocateWith(a, b.driver.MemAlloc)
	}
	if err != nil {
		return err
	}
	b.pins.hold(uint64(a.View), a.Size, 1)
	a.backing, a.Address = pinnedPages, abi.USMPtr(address)
	return nil
}

// span is the bytes from base to the allocation's end, in whole units.
func (a *allocation) span(unit uint64) uint64 {
	return alignUp(uint64(a.Address)-uint64(a.base)+a.Size, unit)
}

func (a *allocation) deviceSize() uint64 { return a.span(driver.MapGranularity) }
func (a *allocation) pagesSize() uint64  { return a.span(uint64(os.Getpagesize())) }

func (b *Backend) mapAs(a *allocation, kind backing) error {
	if kind == mappedDevice {
		return b.driver.MemMapDevice(a.device.ctx, a.base, a.deviceSize())
	}
	first := uint64(a.View) - (uint64(a.Address) - uint64(a.base))
	return b.driver.MemMapHost(a.device.ctx, a.base, b.pins.guest[first:][:a.pagesSize()])
}

// free gives the driver's memory back.
func (b *Backend) free(a *allocation) error {
	switch a.backing {
	case mappedDevice:
		return b.driver.MemUnmapDevice(a.device.ctx, a.base, a.deviceSize())
	case mappedPages:
		return b.driver.MemUnmapHost(a.device.ctx, a.base, a.pagesSize())
	default:
		return b.driver.MemFree(a.device.ctx, a.base)
	}
}

func (b *Backend) releaseAllocation(a *allocation) {
	m := &b.memory
	delete(m.allocations, a.ID)
	m.mirrors = without(m.mirrors, a)
	if a.backing == pinnedPages {
		b.pins.hold(uint64(a.View), a.Size, -1)
		return
	}
	b.discard(a.device, a.Size, func() error { return b.free(a) })
}

// discard runs a call that frees something. Such a call waits for all running
// kernels, and would keep the backend from its other work, so it is put off
// until the devices are idle or much memory is at stake.
func (b *Backend) discard(d *device, size uint64, free func() error) {
	m := &b.memory
	m.garbage = append(m.garbage, free)
	m.garbageSize += max(size, driver.MapGranularity)
	if len(b.active) == 0 || b.config.Simulated || m.garbageSize > d.totalMemory/8 {
		b.collect()
	}
}

func (b *Backend) collect() {
	m := &b.memory
	for _, free := range m.garbage {
		if err := free(); err != nil && b.lost == nil {
			b.host.Logger().Warn("could not free a driver object", "error", err)
		}
	}
	m.garbage, m.garbageSize = nil, 0
}

// withRoom makes a call again, after the frees that were put off, if memory ran out.
func (b *Backend) withRoom(call func() error) error {
	err := call()
	if errors.Is(err, driver.ErrOutOfMemory) && len(b.memory.garbage) > 0 {
		b.collect()
		return call()
	}
	return err
}
