package sim

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// lazyFrom is the size from which storage costs only the pages that are touched.
	lazyFrom = 64 << 10
	// hugeUpTo is the size up to which storage may use huge pages. They spare a
	// dense buffer most of its faults, but a sparse one would pay 2 MiB a touch.
	hugeUpTo = 64 << 20
)

// back gives a mapping zeroed storage.
func (m *mapping) back(size uint64) (err error) {
	if size < lazyFrom {
		m.bytes = make([]byte, size, size+16) // Go may misalign what is smaller than 16 bytes
		return nil
	}
	m.bytes, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if m.lazy = err == nil; m.lazy {
		advice := unix.MADV_HUGEPAGE
		if size > hugeUpTo {
			advice = unix.MADV_NOHUGEPAGE
		}
		_ = unix.Madvise(m.bytes, advice) // a kernel without huge pages refuses both
	}
	return err
}

// allocate completes a mapping and enters it. It chooses the base and supplies the bytes, unless they are set.
func (d *Driver) allocate(call string, m *mapping, size, alignment uint64) (driver.Ptr, error) {
	c := m.owner
	if size == 0 {
		return 0, refuse(call, driver.ErrInvalidValue, "the size is 0")
	}
	// Managed memory can exceed the device's only where it is paged on demand.
	if m.onDevice || m.kind == managedMemory && !c.has(driver.AttrConcurrentManagedAccess) {
		if m.charged = size; size > c.Memory-c.used {
			return 0, refuse(call, driver.ErrOutOfMemory, "%d bytes asked for, %d free", size, c.Memory-c.used)
		}
	}
	if m.base == 0 {
		var found bool
		if m.base, found = d.space.choose(min(size, rangeSize), alignment); !found {
			return 0, refuse(call, driver.ErrOutOfMemory, "no addresses for %d bytes", size)
		}
	} else if d.space.overlap(m.base, size) != nil {
		return 0, refuse(call, driver.ErrInvalidValue, "address %#x is in use", m.base)
	}
	if m.bytes == nil {
		if err := m.back(size); err != nil {
			return 0, refuse(call, driver.ErrOutOfMemory, "simulating %d bytes: %v", size, err)
		}
	}
	c.used += m.charged
	d.space.insert(m)
	return m.base, nil
}

func (d *Driver) release(m *mapping) {
	s := &d.space
	s.remove(m)
	m.owner.used -= m.charged
	if m.lazy {
		s.retired = append(s.retired, m.bytes)
	}
	// Neither call can fail on a range that mmap gave.
	if d.busyStreams.Load() == 0 {
		for _, storage := range s.retired {
			_ = unix.Munmap(storage)
		}
		s.retired = nil
	} else if m.lazy {
		_ = unix.Madvise(m.bytes, unix.MADV_DONTNEED)
	}
}

// releaseAt frees the mapping at base, if it is one that the call may free.
func (d *Driver) releaseAt(call string, ctx driver.Context, base driver.Ptr, mayFree func(*mapping) bool) error {
	if _, err := d.enter(call, ctx); err != nil {
		return err
	}
	m := d.space.find(base)
	if m == nil || m.base != base || !mayFree(m) {
		return refuse(call, driver.ErrInvalidValue, "no such allocation starts at %#x", base)
	}
	d.release(m)
	return nil
}

// MemGetInfo implements [driver.Memory].
func (d *Driver) MemGetInfo(ctx driver.Context) (free, total uint64, err error) {
	c, err := d.enter("cuMemGetInfo", ctx)
	if err != nil {
		return 0, 0, err
	}
	return c.Memory - c.used, c.Memory, nil
}

// MemAlloc implements [driver.Memory].
func (d *Driver) MemAlloc(ctx driver.Context, size uint64) (driver.Ptr, error) {
	const call = "cuMemAlloc"
	c, err := d.enter(call, ctx)
	if err != nil {
		return 0, err
	}
	return d.allocate(call, &mapping{kind: deviceMemory, owner: c, onDevice: true}, size, naturalAlignment(size))
}

// naturalAlignment gives large allocations their own pages, as the driver does.
func naturalAlignment(size uint64) uint64 {
	if size > driver.MapGranularity/2 {
		return driver.MapGranularity
	}
	return minAlignment
}

// MemAllocManaged implements [driver.Memory].
func (d *Driver) MemAllocManaged(ctx driver.Context, size uint64) (driver.Ptr, error) {
	return d.allocateManaged(ctx, nil, size, naturalAlignment(size))
}

// MemAdoptManaged implements [driver.Adopter].
func (d *Driver) MemAdoptManaged(ctx driver.Context, view []byte, alignment uint64) (driver.Ptr, error) {
	return d.allocateManaged(ctx, view, uint64(len(view)), alignment)
}

func (d *Driver) allocateManaged(ctx driver.Context, storage []byte, size, alignment uint64) (driver.Ptr, error) {
	const call = "cuMemAllocManaged"
	c, err := d.enterWith(call, ctx, driver.AttrManagedMemory, "managed memory")
	if err != nil {
		return 0, err
	}
	return d.allocate(call, &mapping{kind: managedMemory, owner: c, bytes: storage}, size, alignment)
}

// enterWith is enter for a call that needs a feature.
func (d *Driver) enterWith(call string, ctx driver.Context, attribute driver.Attribute, feature string) (*context, error) {
	c, err := d.enter(call, ctx)
	if err == nil && !c.has(attribute) {
		err = refuse(call, driver.ErrNotSupported, "the device lacks %s", feature)
	}
	return c, err
}

// MemFree implements [driver.Memory].
func (d *Driver) MemFree(ctx driver.Context, ptr driver.Ptr) error {
	const call = "cuMemFree"
	if ptr == 0 {
		_, err := d.enter(call, ctx)
		return err
	}
	return d.releaseAt(call, ctx, ptr, func(m *mapping) bool { return m.kind == deviceMemory || m.kind == managedMemory })
}

// MemHostAlloc implements [driver.Memory].
func (d *Driver) MemHostAlloc(ctx driver.Context, size uint64) ([]byte, driver.Ptr, error) {
	const call = "cuMemHostAlloc"
	c, err := d.enter(call, ctx)
	if err != nil {
		return nil, 0, err
	}
	m := &mapping{kind: pinnedMemory, owner: c}
	ptr, err := d.allocate(call, m, size, uint64(unix.Getpagesize()))
	return m.bytes, ptr, err
}

func hostAddress(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// registeredAddress is the device address that pages get when they are registered.
func (d *Driver) registeredAddress(pages []byte) driver.Ptr {
	if offset := hostAddress(pages) - hostAddress(d.config.Guest); offset < uintptr(len(d.config.Guest)) {
		return d.guestAddress + driver.Ptr(offset)
	}
	return driver.Ptr(hostAddress(pages))
}

// MemHostRegister implements [driver.Memory].
func (d *Driver) MemHostRegister(ctx driver.Context, pages []byte) (driver.Ptr, error) {
	const call = "cuMemHostRegister"
	c, err := d.enterWith(call, ctx, driver.AttrHostRegisterSupported, "host registration")
	if err != nil {
		return 0, err
	}
	base, size := d.registeredAddress(pages), uint64(len(pages))
	if size > 0 && d.space.overlap(base, size) != nil {
		return 0, &driver.Error{Call: call, Result: driver.ErrHostMemoryAlreadyRegistered}
	}
	return d.allocate(call, &mapping{kind: registeredMemory, owner: c, base: base, bytes: pages}, size, 0)
}

// MemHostUnregister implements [driver.Memory].
func (d *Driver) MemHostUnregister(ctx driver.Context, pages []byte) error {
	const call = "cuMemHostUnregister"
	base := d.registeredAddress(pages)
	if _, err := d.enter(call, ctx); err == nil && d.space.find(base) == nil {
		return &driver.Error{Call: call, Result: driver.ErrHostMemoryNotRegistered}
	}
	return d.releaseAt(call, ctx, base, func(m *mapping) bool { return m.kind == registeredMemory })
}

// MemMapDevice implements [driver.Memory].
func (d *Driver) MemMapDevice(ctx driver.Context, at driver.Ptr, size uint64) error {
	const call = "cuMemMap"
	c, err := d.enterWith(call, ctx, driver.AttrVirtualMemoryManagementSupported, "virtual memory management")
	if err != nil {
		return err
	}
	if size%driver.MapGranularity != 0 {
		return refuse(call, driver.ErrInvalidValue, "%d bytes are not whole 2 MiB pages", size)
	}
	if at%driver.ReserveGranularity != 0 {
		return refuse("cuMemAddressReserve", driver.ErrInvalidValue, "address %#x is not aligned as asked", at)
	}
	if at == 0 {
		return refuse("cuMemAddressReserve", driver.ErrNotSupported, "the driver would choose the address itself")
	}
	_, err = d.allocate(call, &mapping{kind: mappedDeviceMemory, owner: c, onDevice: true, base: at}, size, 0)
	return err
}

// MemUnmapDevice implements [driver.Memory].
func (d *Driver) MemUnmapDevice(ctx driver.Context, at driver.Ptr, size uint64) error {
	return d.releaseAt("cuMemUnmap", ctx, at, isWhole(mappedDeviceMemory, size))
}

func isWhole(kind memoryKind, size uint64) func(*mapping) bool {
	return func(m *mapping) bool { return m.kind == kind && uint64(len(m.bytes)) == size }
}

// MemMapHost implements [driver.Memory].
func (d *Driver) MemMapHost(ctx driver.Context, at driver.Ptr, pages []byte) error {
	const call = "cuMemHostRegister"
	c, err := d.enterWith(call, ctx, driver.AttrHostRegisterSupported, "host registration")
	if err == nil {
		_, err = d.allocate(call, &mapping{kind: mappedHostMemory, owner: c, base: at, bytes: pages}, uint64(len(pages)), 0)
	}
	return err
}

// MemUnmapHost implements [driver.Memory].
func (d *Driver) MemUnmapHost(ctx driver.Context, at driver.Ptr, size uint64) error {
	return d.releaseAt("cuMemHostUnregister", ctx, at, isWhole(mappedHostMemory, size))
}

// Allocation describes one of the driver's allocations.
type Allocation struct {
	Base    driver.Ptr
	Bytes   []byte
	Managed bool
	// Variable is empty unless it is a module's variable.
	Variable Variable
}

// Variable is the name of a module's variable. It is the Owner of its [ptx.Region].
type Variable string

// AllocationBelow finds the last allocation that starts at or before an address, or the zero value.
func (d *Driver) AllocationBelow(address driver.Ptr) Allocation {
	m := d.space.below(address)
	if m == nil {
		return Allocation{}
	}
	return Allocation{Base: m.base, Bytes: m.bytes, Managed: m.kind == managedMemory, Variable: m.name}
}
