// Package libcuda is the real CUDA driver, which it loads at run time. It
// builds with no toolkit.
package libcuda

/*
#cgo CFLAGS: -O2 -Wall
#cgo LDFLAGS: -ldl
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Driver is libcuda. It follows the current context of the thread that opened
// it, so use it only from one goroutine that is locked to that thread.
type Driver struct {
	current driver.Context
}

var _ driver.Driver = (*Driver)(nil)

// Open loads and initialises the driver. On a machine with none, the error wraps [plugins.ErrNoDriver].
func Open() (*Driver, error) {
	var problem *C.char
	switch C.shim_load(&problem) {
	case 1:
		return nil, fmt.Errorf("%w: %s", plugins.ErrNoDriver, C.GoString(problem))
	case 2:
		return nil, fmt.Errorf("the CUDA driver lacks %s: pihost needs one for CUDA 12.4 or later", C.GoString(problem))
	}
	if err := check("cuInit", C.call_cuInit(0)); err != nil {
		return nil, fmt.Errorf("the CUDA driver does not start: %w", err)
	}
	return &Driver{}, nil
}

func check(call string, result C.CUresult) error {
	if result == 0 {
		return nil
	}
	return &driver.Error{Call: call, Result: driver.Result(result)}
}

// enter makes ctx current. If it cannot, the thread is left with no context, which the next call reports.
func (d *Driver) enter(ctx driver.Context) {
	if ctx == d.current {
		return
	}
	d.current = ctx
	if C.call_cuCtxSetCurrent(C.CUcontext(ctx)) != 0 {
		d.current = 0
		C.call_cuCtxSetCurrent(0)
	}
}

// DriverGetVersion implements [driver.Devices].
func (d *Driver) DriverGetVersion() (int, error) {
	var version C.int
	err := check("cuDriverGetVersion", C.call_cuDriverGetVersion(&version))
	return int(version), err
}

// DeviceGetCount implements [driver.Devices].
func (d *Driver) DeviceGetCount() (int, error) {
	var count C.int
	err := check("cuDeviceGetCount", C.call_cuDeviceGetCount(&count))
	return int(count), err
}

// DeviceGetName implements [driver.Devices].
func (d *Driver) DeviceGetName(device driver.Device) (string, error) {
	var name [256]C.char
	err := check("cuDeviceGetName", C.call_cuDeviceGetName(&name[0], C.int(len(name)-1), C.CUdevice(device)))
	return C.GoString(&name[0]), err
}

// DeviceGetUUID implements [driver.Devices].
func (d *Driver) DeviceGetUUID(device driver.Device) ([16]byte, error) {
	var uuid [16]byte
	err := check("cuDeviceGetUuid", C.call_cuDeviceGetUuid_v2((*C.CUuuid)(unsafe.Pointer(&uuid)), C.CUdevice(device)))
	return uuid, err
}

// DeviceTotalMem implements [driver.Devices].
func (d *Driver) DeviceTotalMem(device driver.Device) (uint64, error) {
	var size C.size_t
	err := check("cuDeviceTotalMem", C.call_cuDeviceTotalMem_v2(&size, C.CUdevice(device)))
	return uint64(size), err
}

// DeviceGetAttribute implements [driver.Devices].
func (d *Driver) DeviceGetAttribute(attribute driver.Attribute, device driver.Device) (int, error) {
	var value C.int
	err := check("cuDeviceGetAttribute", C.call_cuDeviceGetAttribute(&value, C.CUdevice_attribute(attribute), C.CUdevice(device)))
	return int(value), err
}

// DeviceGetP2PAttribute implements [driver.Devices].
func (d *Driver) DeviceGetP2PAttribute(attribute driver.P2PAttribute, device, peer driver.Device) (int, error) {
	var value C.int
	err := check("cuDeviceGetP2PAttribute",
		C.call_cuDeviceGetP2PAttribute(&value, C.CUdevice_P2PAttribute(attribute), C.CUdevice(device), C.CUdevice(peer)))
	return int(value), err
}

// DevicePrimaryCtxRetain implements [driver.Devices].
func (d *Driver) DevicePrimaryCtxRetain(device driver.Device) (driver.Context, error) {
	var ctx C.CUcontext
	err := check("cuDevicePrimaryCtxRetain", C.call_cuDevicePrimaryCtxRetain(&ctx, C.CUdevice(device)))
	return driver.Context(ctx), err
}

// CtxEnablePeerAccess implements [driver.Devices].
func (d *Driver) CtxEnablePeerAccess(ctx, peer driver.Context) error {
	d.enter(ctx)
	return check("cuCtxEnablePeerAccess", C.call_cuCtxEnablePeerAccess(C.CUcontext(peer), 0))
}

// CtxDisablePeerAccess implements [driver.Devices].
func (d *Driver) CtxDisablePeerAccess(ctx, peer driver.Context) error {
	d.enter(ctx)
	return check("cuCtxDisablePeerAccess", C.call_cuCtxDisablePeerAccess(C.CUcontext(peer)))
}

// CtxGetStreamPriorityRange implements [driver.Devices].
func (d *Driver) CtxGetStreamPriorityRange(ctx driver.Context) (least, greatest int, err error) {
	d.enter(ctx)
	var low, high C.int
	err = check("cuCtxGetStreamPriorityRange", C.call_cuCtxGetStreamPriorityRange(&low, &high))
	return int(low), int(high), err
}

// Now implements [driver.Devices].
func (d *Driver) Now() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // this clock always exists
	return uint64(now.Nano())
}
