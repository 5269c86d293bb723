package cuda

import (
	"fmt"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	vendorName = "NVIDIA Corporation"
	vendorID   = 4318
	// maxParameterSize is upstream's limit, which leaves room for a global offset within CUDA's 4096.
	maxParameterSize = 4000
	// timerResolution is what upstream reports, in nanoseconds.
	timerResolution = 1000

	usmAtomic = abi.USMAccess | abi.USMAtomicAccess
	usmAll    = usmAtomic | abi.USMConcurrentAccess | abi.USMConcurrentAtomicAccess
)

// describe finds the devices, and makes no context.
func (b *Backend) describe() error {
	var q firstError
	number := q.number(b.driver.DriverGetVersion())
	version := fmt.Sprintf("CUDA %d.%d", number/1000, number%1000/10)
	platform := plugins.Platform{
		Name: "NVIDIA CUDA BACKEND", Vendor: vendorName, Version: version,
		Profile: "FULL PROFILE", Backend: abi.BackendCUDA,
	}
	count := driver.Device(q.number(b.driver.DeviceGetCount()))
	// Host slabs need one distance between a view and its device address.
	linearPins := true
	for ordinal := range count {
		d := &device{driver: b.driver, ordinal: ordinal}
		info := b.describeDevice(d, &q)
		info.DriverVersion = version
		for peer := range count {
			if peer != ordinal && q.number(b.driver.DeviceGetP2PAttribute(driver.P2PAccessSupported, ordinal, peer)) != 0 {
				atomics := q.number(b.driver.DeviceGetP2PAttribute(driver.P2PNativeAtomicSupported, ordinal, peer))
				info.Peers = append(info.Peers, plugins.Peer{Device: plugins.DeviceID(peer), Atomics: atomics != 0})
			}
		}
		linearPins = linearPins && q.number(b.driver.DeviceGetAttribute(driver.AttrCanUseHostPointerForRegisteredMem, ordinal)) != 0
		b.devices = append(b.devices, d)
		platform.Devices = append(platform.Devices, info)
	}
	b.description = plugins.Description{Name: "cuda", Simulated: b.config.Simulated, Platforms: []plugins.Platform{platform}}
	if b.batching {
		b.description.Pools = plugins.Pools{Device: true, Host: linearPins}
		if linearPins && !b.managed {
			b.description.Pools.SharedBelow = mirrorFrom
		}
	}
	return q.err
}

// describeDevice also fills in what d must remember.
func (b *Backend) describeDevice(d *device, q *firstError) plugins.Device {
	get := func(attribute driver.Attribute) uint32 {
		return uint32(q.number(b.driver.DeviceGetAttribute(attribute, d.ordinal)))
	}
	name, err := b.driver.DeviceGetName(d.ordinal)
	q.note(err)
	uuid, err := b.driver.DeviceGetUUID(d.ordinal)
	q.note(err)
	d.totalMemory, err = b.driver.DeviceTotalMem(d.ordinal)
	q.note(err)

	d.major = get(driver.AttrComputeCapabilityMajor)
	minor := get(driver.AttrComputeCapabilityMinor)
	d.multiprocessors = get(driver.AttrMultiprocessorCount)
	d.maxPitch = uint64(get(driver.AttrMaxPitch))
	d.defaultLocal = get(driver.AttrMaxSharedMemoryPerBlock)
	d.maxLocal = max(d.defaultLocal, get(driver.AttrMaxSharedMemoryPerBlockOptin))
	d.concurrentManaged = get(driver.AttrConcurrentManagedAccess) != 0
	d.integrated = get(driver.AttrIntegrated) != 0

	capability := fmt.Sprintf("%d.%d", d.major, minor)
	native := nativeUSM(get)
	return plugins.Device{
		Type: abi.DeviceTypeGPU, Name: name, Vendor: vendorName, VendorID: vendorID, UUID: uuid,
		Version: capability, BackendVersion: capability, Extensions: "cl_khr_fp64",
		PCIAddress:   fmt.Sprintf("%04x:%02x:%02x.0", get(driver.AttrPCIDomainID), get(driver.AttrPCIBusID), get(driver.AttrPCIDeviceID)),
		Architecture: fmt.Sprintf("nvidia_gpu_sm_%d%d", d.major, minor),
		Targets:      []string{"nvptx64"},

		ComputeUnits: d.multiprocessors,
		SubGroupSize: get(driver.AttrWarpSize),
		MaxGroupSize: get(driver.AttrMaxThreadsPerBlock),
		MaxGroup:     [3]uint32{get(driver.AttrMaxBlockDimX), get(driver.AttrMaxBlockDimY), get(driver.AttrMaxBlockDimZ)},
		MaxGrid:      [3]uint32{get(driver.AttrMaxGridDimX), get(driver.AttrMaxGridDimY), get(driver.AttrMaxGridDimZ)},

		GlobalMemory: d.totalMemory, MaxAllocation: d.totalMemory,
		LocalMemory: uint64(d.maxLocal), MaxParameterSize: maxParameterSize,
		TimerResolution: timerResolution, Integrated: d.integrated, Atomic64: d.major >= 6,
		USM: b.servedUSM(native), NativeUSM: native,
	}
}

// nativeUSM derives the capabilities from a device's attributes as upstream's adapter does.
func nativeUSM(get func(driver.Attribute) uint32) plugins.USMSupport {
	support := plugins.USMSupport{Device: usmAll}
	// Before compute capability 6, atomics reach only the device's own memory.
	plain, concurrent := abi.USMAccess, abi.USMConcurrentAccess
	if get(driver.AttrComputeCapabilityMajor) >= 6 {
		plain |= abi.USMAtomicAccess
		concurrent |= abi.USMConcurrentAtomicAccess
	}
	if get(driver.AttrUnifiedAddressing) != 0 {
		support.Host = plain | abi.USMConcurrentAccess
	}
	if get(driver.AttrManagedMemory) != 0 {
		support.SingleShared, support.CrossShared = usmAtomic, plain
	}
	if get(driver.AttrConcurrentManagedAccess) != 0 {
		support.SingleShared |= concurrent
		support.CrossShared |= concurrent
	}
	if get(driver.AttrPageableMemoryAccess) != 0 {
		support.System = abi.USMAccess | abi.USMConcurrentAccess
		if get(driver.AttrHostNativeAtomicSupported) != 0 {
			support.System = usmAll
		}
	}
	return support
}

// servedUSM is the part of a device's capabilities that works through pihost.
func (b *Backend) servedUSM(native plugins.USMSupport) plugins.USMSupport {
	served := native
	served.System = 0
	_, adopts := b.driver.(driver.Adopter)
	switch {
	case !b.managed: // either host pages or a mirror, so only what both can do
		served.SingleShared = native.Host & usmAtomic
		served.CrossShared = native.Host & abi.USMAccess
	case !adopts: // a mirror
		served.SingleShared &= usmAtomic
		served.CrossShared &= usmAtomic
	default: // a guest has no atomic instructions
		served.SingleShared &^= abi.USMConcurrentAtomicAccess
		served.CrossShared &^= abi.USMConcurrentAtomicAccess
	}
	return served
}
