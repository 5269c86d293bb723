package ur

// #include "shim.h"
import "C"

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

type device struct {
	*adapter
	handle C.ur_device_handle_t
	// stamps says that it has urEnqueueTimestampRecordingExp.
	stamps bool
	isCPU  bool
}

// answer is the value of an info key, which is empty if the adapter has none.
type answer []byte

// ask makes a query twice: for the size, and for the value.
func ask(query func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t) answer {
	var size C.size_t
	if query(0, nil, &size) != 0 || size == 0 {
		return nil
	}
	value := make(answer, size)
	if query(size, unsafe.Pointer(&value[0]), nil) != 0 {
		return nil
	}
	return value
}

func (a answer) text() string {
	text, _, _ := bytes.Cut(a, []byte{0})
	return string(text)
}

// number reads one of any width.
func (a answer) number() uint64 {
	var word [8]byte
	copy(word[:], a)
	return binary.LittleEndian.Uint64(word[:])
}

func (a answer) small() uint32 { return uint32(min(a.number(), math.MaxUint32)) }

func (a answer) sizes(otherwise uint32) (sizes [3]uint32) {
	for i := range sizes {
		sizes[i] = cmp.Or(a[min(8*i, len(a)):].small(), otherwise)
	}
	return sizes
}

// list makes a listing call twice: for the count, and for the handles.
func list[H any](a *adapter, get func(entries C.uint32_t, handles *H, count *C.uint32_t) C.ur_result_t) ([]H, error) {
	var count C.uint32_t
	if err := a.check(get(0, nil, &count)); err != nil || count == 0 {
		return nil, err
	}
	handles := make([]H, count)
	return handles, a.check(get(count, &handles[0], nil))
}

// discover starts the loader, and lists the devices of its adapters.
func (b *backend) discover(l *library) error {
	loader := &adapter{library: l}
	if err := loader.check(C.call_urLoaderInit(0, nil)); err != nil {
		return err
	}
	handles, err := list(loader, func(entries C.uint32_t, handles *C.ur_adapter_handle_t, count *C.uint32_t) C.ur_result_t {
		return C.call_urAdapterGet(entries, handles, count)
	})
	for _, handle := range handles {
		a := &adapter{library: l, handle: handle}
		platforms, failure := list(a, func(entries C.uint32_t, handles *C.ur_platform_handle_t, count *C.uint32_t) C.ur_result_t {
			return C.shim_platforms(a.handle, entries, handles, count)
		})
		// An adapter with no driver fails here, and must not take the others with it.
		if err = cmp.Or(err, failure); failure == nil {
			for _, platform := range platforms {
				err = cmp.Or(err, b.addPlatform(a, platform))
			}
		}
	}
	if len(b.devices) > 0 {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("its %d adapters find no device", len(handles)))
}

func (b *backend) addPlatform(a *adapter, handle C.ur_platform_handle_t) error {
	get := func(key C.ur_platform_info_t) answer {
		return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
			return C.call_urPlatformGetInfo(handle, key, size, value, needed)
		})
	}
	platform := plugins.Platform{
		Name: get(C.UR_PLATFORM_INFO_NAME).text(), Vendor: get(C.UR_PLATFORM_INFO_VENDOR_NAME).text(),
		Version: get(C.UR_PLATFORM_INFO_VERSION).text(), Profile: get(C.UR_PLATFORM_INFO_PROFILE).text(),
		Extensions: get(C.UR_PLATFORM_INFO_EXTENSIONS).text(),
		Backend: map[uint64]abi.Backend{
			1: abi.BackendLevelZero, 2: abi.BackendOpenCL, 3: abi.BackendCUDA, 4: abi.BackendHIP, 5: abi.BackendNativeCPU,
		}[get(C.UR_PLATFORM_INFO_BACKEND).number()],
	}
	handles, err := list(a, func(entries C.uint32_t, handles *C.ur_device_handle_t, count *C.uint32_t) C.ur_result_t {
		return C.call_urDeviceGet(handle, C.UR_DEVICE_TYPE_ALL, entries, handles, count)
	})
	if err != nil {
		return err
	}
	first := len(b.devices)
	for _, handle := range handles {
		d := &device{adapter: a, handle: handle}
		d.stamps = d.get(C.UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP).number() != 0
		info := d.describe(platform.Backend)
		d.isCPU = info.Type == abi.DeviceTypeCPU
		for i, peer := range handles {
			const access, atomics = 0, 1 // the two releases spell these keys differently
			if peer != handle && d.peerHas(peer, access) {
				info.Peers = append(info.Peers, plugins.Peer{Device: plugins.DeviceID(first + i), Atomics: d.peerHas(peer, atomics)})
			}
		}
		b.devices, platform.Devices = append(b.devices, d), append(platform.Devices, info)
	}
	b.platforms = append(b.platforms, platform)
	return nil
}

func (d *device) get(key C.ur_device_info_t) answer {
	return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
		return C.call_urDeviceGetInfo(d.handle, key, size, value, needed)
	})
}

func (d *device) peerHas(peer C.ur_device_handle_t, key C.ur_exp_peer_info_t) bool {
	return ask(func(size C.size_t, value unsafe.Pointer, needed *C.size_t) C.ur_result_t {
		return C.call_urUsmP2PPeerAccessGetInfoExp(d.handle, peer, key, size, value, needed)
	}).number() != 0
}

func (d *device) describe(api abi.Backend) plugins.Device {
	usm := func(key C.ur_device_info_t) abi.USMCapabilities { return abi.USMCapabilities(d.get(key).number()) }
	subGroups := d.get(C.UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL)
	info := plugins.Device{
		Type: cmp.Or(map[uint64]abi.DeviceType{
			C.UR_DEVICE_TYPE_GPU: abi.DeviceTypeGPU, C.UR_DEVICE_TYPE_CPU: abi.DeviceTypeCPU,
		}[d.get(C.UR_DEVICE_INFO_TYPE).number()], abi.DeviceTypeAcc),
		Name: d.get(C.UR_DEVICE_INFO_NAME).text(), Vendor: d.get(C.UR_DEVICE_INFO_VENDOR).text(),
		Version: d.get(C.UR_DEVICE_INFO_VERSION).text(), DriverVersion: d.get(C.UR_DEVICE_INFO_DRIVER_VERSION).text(),
		BackendVersion: d.get(C.UR_DEVICE_INFO_BACKEND_RUNTIME_VERSION).text(), Extensions: d.get(C.UR_DEVICE_INFO_EXTENSIONS).text(),
		PCIAddress: d.get(C.UR_DEVICE_INFO_PCI_ADDRESS).text(), VendorID: d.get(C.UR_DEVICE_INFO_VENDOR_ID).small(),

		ComputeUnits: d.get(C.UR_DEVICE_INFO_MAX_COMPUTE_UNITS).small(),
		SubGroupSize: max(1, subGroups[:min(4, len(subGroups))].small()),
		MaxGroupSize: d.get(C.UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE).small(),
		MaxGroup:     d.get(C.UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES).sizes(1),
		MaxGrid:      d.get(C.UR_DEVICE_INFO_MAX_WORK_GROUPS_3D).sizes(math.MaxUint32),

		GlobalMemory: d.get(C.UR_DEVICE_INFO_GLOBAL_MEM_SIZE).number(), MaxAllocation: d.get(C.UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE).number(),
		LocalMemory: d.get(C.UR_DEVICE_INFO_LOCAL_MEM_SIZE).number(), MaxParameterSize: d.get(C.UR_DEVICE_INFO_MAX_PARAMETER_SIZE).number(),
		TimerResolution: d.get(C.UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION).number(),
		Integrated:      d.get(C.UR_DEVICE_INFO_HOST_UNIFIED_MEMORY).number() != 0,
		Atomic64:        d.get(C.UR_DEVICE_INFO_ATOMIC_64).number() != 0,
		NativeUSM: plugins.USMSupport{
			Host: usm(C.UR_DEVICE_INFO_USM_HOST_SUPPORT), Device: usm(C.UR_DEVICE_INFO_USM_DEVICE_SUPPORT),
			SingleShared: usm(C.UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT), CrossShared: usm(C.UR_DEVICE_INFO_USM_CROSS_SHARED_SUPPORT),
			System: usm(C.UR_DEVICE_INFO_USM_SYSTEM_SHARED_SUPPORT),
		},
	}
	copy(info.UUID[:], d.get(C.UR_DEVICE_INFO_UUID))
	// The guest sees host and shared memory through a mirror, so never while a kernel uses it.
	const mirrored = abi.USMAccess | abi.USMAtomicAccess
	native := info.NativeUSM
	info.USM = plugins.USMSupport{
		Device: native.Device, Host: native.Host & mirrored, SingleShared: native.SingleShared & mirrored, CrossShared: native.CrossShared & mirrored,
	}
	switch {
	case api == abi.BackendCUDA:
		info.Targets, info.Architecture = []string{"nvptx64"}, "nvidia_gpu_sm_"+strings.ReplaceAll(info.BackendVersion, ".", "")
	case api == abi.BackendHIP:
		info.Targets = []string{"amdgcn"}
	case api == abi.BackendNativeCPU:
		info.Targets = []string{"native_cpu"}
	case d.get(C.UR_DEVICE_INFO_IL_VERSION).text() == "":
	case info.Type == abi.DeviceTypeCPU:
		info.Targets, info.Architecture = []string{"spir64", "spir64_x86_64"}, "x86_64"
	default:
		info.Targets = []string{"spir64", "spir64_gen"}
	}
	return info
}

// clock reads the device's, which its events' times are on.
func (d *device) clock() (uint64, error) {
	var now, hostNow C.uint64_t
	err := d.check(C.call_urDeviceGetGlobalTimestamps(d.handle, &now, &hostNow))
	return uint64(now), err
}

// Status implements [plugins.StatusReader].
func (b *backend) Status(id plugins.DeviceID) (status plugins.DeviceStatus, err error) {
	d := b.devices[id]
	if status.FreeMemory = d.get(C.UR_DEVICE_INFO_GLOBAL_MEM_FREE).number(); status.FreeMemory == 0 {
		// Not every adapter can say.
		status.FreeMemory = d.get(C.UR_DEVICE_INFO_GLOBAL_MEM_SIZE).number()
		for _, a := range b.allocations {
			if a.device == d {
				status.FreeMemory -= min(a.size, status.FreeMemory)
			}
		}
	}
	status.DeviceTime, err = d.clock()
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // this clock always exists
	status.HostTime = uint64(now.Nano())
	return status, err
}

// SetPeerAccess implements [plugins.PeerLinker].
func (b *backend) SetPeerAccess(id, peer plugins.DeviceID, enabled bool) error {
	d := b.devices[id]
	if enabled {
		return d.check(C.call_urUsmP2PEnablePeerAccessExp(d.handle, b.devices[peer].handle))
	}
	return d.check(C.call_urUsmP2PDisablePeerAccessExp(d.handle, b.devices[peer].handle))
}
