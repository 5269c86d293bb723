package libcuda

// #include "shim.h"
import "C"

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// MemGetInfo implements [driver.Memory].
func (d *Driver) MemGetInfo(ctx driver.Context) (free, total uint64, err error) {
	d.enter(ctx)
	var unused, all C.size_t
	err = check("cuMemGetInfo", C.call_cuMemGetInfo_v2(&unused, &all))
	return uint64(unused), uint64(all), err
}

// MemAlloc implements [driver.Memory].
func (d *Driver) MemAlloc(ctx driver.Context, size uint64) (driver.Ptr, error) {
	d.enter(ctx)
	var ptr C.CUdeviceptr
	err := check("cuMemAlloc", C.call_cuMemAlloc_v2(&ptr, C.size_t(size)))
	return driver.Ptr(ptr), err
}

// MemAllocManaged implements [driver.Memory].
func (d *Driver) MemAllocManaged(ctx driver.Context, size uint64) (driver.Ptr, error) {
	d.enter(ctx)
	var ptr C.CUdeviceptr
	err := check("cuMemAllocManaged", C.call_cuMemAllocManaged(&ptr, C.size_t(size), C.CU_MEM_ATTACH_GLOBAL))
	return driver.Ptr(ptr), err
}

// MemFree implements [driver.Memory].
func (d *Driver) MemFree(ctx driver.Context, ptr driver.Ptr) error {
	d.enter(ctx)
	return check("cuMemFree", C.call_cuMemFree_v2(C.CUdeviceptr(ptr)))
}

// MemHostAlloc implements [driver.Memory].
func (d *Driver) MemHostAlloc(ctx driver.Context, size uint64) ([]byte, driver.Ptr, error) {
	d.enter(ctx)
	var host unsafe.Pointer
	const flags = C.CU_MEMHOSTALLOC_PORTABLE | C.CU_MEMHOSTALLOC_DEVICEMAP
	if err := check("cuMemHostAlloc", C.call_cuMemHostAlloc(&host, C.size_t(size), flags)); err != nil {
		return nil, 0, err
	}
	ptr, err := devicePointer(host)
	return unsafe.Slice((*byte)(host), size), ptr, err
}

func devicePointer(host unsafe.Pointer) (driver.Ptr, error) {
	var ptr C.CUdeviceptr
	err := check("cuMemHostGetDevicePointer", C.call_cuMemHostGetDevicePointer_v2(&ptr, host, 0))
	return driver.Ptr(ptr), err
}

// MemHostRegister implements [driver.Memory].
func (d *Driver) MemHostRegister(ctx driver.Context, pages []byte) (driver.Ptr, error) {
	d.enter(ctx)
	defer populate(pages)()
	host := unsafe.Pointer(unsafe.SliceData(pages))
	const flags = C.CU_MEMHOSTREGISTER_PORTABLE | C.CU_MEMHOSTREGISTER_DEVICEMAP
	if err := check("cuMemHostRegister", C.call_cuMemHostRegister_v2(host, C.size_t(len(pages)), flags)); err != nil {
		return 0, err
	}
	return devicePointer(host)
}

// MemHostUnregister implements [driver.Memory].
func (d *Driver) MemHostUnregister(ctx driver.Context, pages []byte) error {
	d.enter(ctx)
	return check("cuMemHostUnregister", C.call_cuMemHostUnregister(unsafe.Pointer(unsafe.SliceData(pages))))
}

// MemMapDevice implements [driver.Memory].
func (d *Driver) MemMapDevice(ctx driver.Context, at driver.Ptr, size uint64) error {
	d.enter(ctx)
	err := reserve(at, reservedSize(size))
	if err != nil {
		return err
	}
	if err = back(C.CUdeviceptr(at), C.size_t(size)); err != nil {
		C.call_cuMemAddressFree(C.CUdeviceptr(at), reservedSize(size))
	}
	return err
}

// reserve takes addresses. The driver may answer with room in a range that it
// already has, so such answers are kept until it has none left.
func reserve(at driver.Ptr, size C.size_t) error {
	const attempts = 64
	var got C.CUdeviceptr
	for range attempts {
		err := check("cuMemAddressReserve", C.call_cuMemAddressReserve(&got, size, driver.ReserveGranularity, C.CUdeviceptr(at), 0))
		if err != nil || driver.Ptr(got) == at {
			return err
		}
		defer C.call_cuMemAddressFree(got, size)
	}
	return notAt("cuMemAddressReserve", driver.Ptr(got), at)
}

func reservedSize(size uint64) C.size_t {
	return C.size_t((size + driver.ReserveGranularity - 1) &^ (driver.ReserveGranularity - 1))
}

func notAt(call string, got, want driver.Ptr) error {
	return &driver.Error{Call: call, Result: driver.ErrNotSupported, Detail: fmt.Sprintf("the driver chose address %#x, not %#x", got, want)}
}

// back puts memory of the current device behind a reserved range.
func back(at C.CUdeviceptr, size C.size_t) error {
	location := C.CUmemLocation{_type: C.CU_MEM_LOCATION_TYPE_DEVICE}
	if err := check("cuCtxGetDevice", C.call_cuCtxGetDevice(&location.id)); err != nil {
		return err
	}
	var memory C.CUmemGenericAllocationHandle
	properties := C.CUmemAllocationProp{_type: C.CU_MEM_ALLOCATION_TYPE_PINNED, location: location}
	if err := check("cuMemCreate", C.call_cuMemCreate(&memory, size, &properties, 0)); err != nil {
		return err
	}
	// The mapping keeps the memory alive.
	defer C.call_cuMemRelease(memory)
	if err := check("cuMemMap", C.call_cuMemMap(at, size, 0, memory, 0)); err != nil {
		return err
	}
	access := C.CUmemAccessDesc{location: location, flags: C.CU_MEM_ACCESS_FLAGS_PROT_READWRITE}
	err := check("cuMemSetAccess", C.call_cuMemSetAccess(at, size, &access, 1))
	if err != nil {
		C.call_cuMemUnmap(at, size)
	}
	return err
}

// MemUnmapDevice implements [driver.Memory].
func (d *Driver) MemUnmapDevice(ctx driver.Context, at driver.Ptr, size uint64) error {
	d.enter(ctx)
	if err := check("cuMemUnmap", C.call_cuMemUnmap(C.CUdeviceptr(at), C.size_t(size))); err != nil {
		return err
	}
	return check("cuMemAddressFree", C.call_cuMemAddressFree(C.CUdeviceptr(at), reservedSize(size)))
}

// MemMapHost implements [driver.Memory].
func (d *Driver) MemMapHost(ctx driver.Context, at driver.Ptr, pages []byte) error {
	var alias unsafe.Pointer
	size := C.size_t(len(pages))
	if errno := C.shim_alias(&alias, C.uintptr_t(at), unsafe.Pointer(unsafe.SliceData(pages)), size); errno != 0 {
		return &driver.Error{Call: "mremap", Result: driver.ErrOperatingSystem, Detail: unix.Errno(errno).Error()}
	}
	ptr, err := d.MemHostRegister(ctx, unsafe.Slice((*byte)(alias), len(pages)))
	if err == nil && ptr != at {
		err = notAt("cuMemHostRegister", ptr, at)
	}
	if err != nil {
		C.shim_unalias(C.uintptr_t(at), size)
	}
	return err
}

// MemUnmapHost implements [driver.Memory].
func (d *Driver) MemUnmapHost(ctx driver.Context, at driver.Ptr, size uint64) error {
	d.enter(ctx)
	return check("cuMemHostUnregister", C.shim_unalias(C.uintptr_t(at), C.size_t(size)))
}

// PointerIsManaged implements [driver.Memory].
func (d *Driver) PointerIsManaged(ctx driver.Context, ptr driver.Ptr) (bool, error) {
	d.enter(ctx)
	var managed C.uint
	err := check("cuPointerGetAttribute",
		C.call_cuPointerGetAttribute(unsafe.Pointer(&managed), C.CU_POINTER_ATTRIBUTE_IS_MANAGED, C.CUdeviceptr(ptr)))
	return managed != 0, err
}

// MemAdvise implements [driver.Memory].
func (d *Driver) MemAdvise(ctx driver.Context, ptr driver.Ptr, size uint64, advice driver.Advice, device driver.Device) error {
	d.enter(ctx)
	location := C.CUmemLocation{_type: C.CU_MEM_LOCATION_TYPE_DEVICE, id: C.int(device)}
	if device == driver.CPU {
		location = C.CUmemLocation{_type: C.CU_MEM_LOCATION_TYPE_HOST}
	}
	return check("cuMemAdvise", C.call_cuMemAdvise_v2(C.CUdeviceptr(ptr), C.size_t(size), C.CUmem_advise(advice), location))
}
