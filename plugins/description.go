package plugins

import "github.com/pihost/pihost/abi"

// Description is all that a backend says of itself.
type Description struct {
	Name string
	// Release names that of the runtime which it passes calls to, if it can tell.
	Release string
	// Simulated says that results do not come from hardware.
	Simulated bool
	Platforms []Platform
	Pools     Pools
	// Verbatim says that the backend is a [Verbatim].
	Verbatim bool
	// Settings lists the keys that it takes in [Options.Settings].
	Settings []string
	// Profile is a mock profile that imitates this machine. A backend that can
	// write one does so when [Options.CaptureProfile] is set.
	Profile string
}

// Pools says which of the guest's allocations the host may carve from slabs,
// with no call to the backend. The zero value passes each one on as it is.
type Pools struct {
	Device bool
	// Host promises that host slabs are placed in place, that the distance from
	// View to Address is the same for all of a context's, and that commands may
	// span adjacent ones. Slabs of different contexts may overlap.
	Host bool
	// SharedBelow is the size under which shared allocations come from host slabs.
	SharedBelow uint64
}

// Platform is a group of devices that can share a context.
type Platform struct {
	Name, Vendor, Version, Profile, Extensions string

	Backend abi.Backend
	Devices []Device
}

// Device describes one device.
type Device struct {
	Type abi.DeviceType

	Name, Vendor, Version, DriverVersion, BackendVersion, Extensions, PCIAddress string

	// Architecture is DPC++'s name for it, such as nvidia_gpu_sm_90.
	Architecture string
	// Targets are the kinds of image that it runs, such as nvptx64.
	Targets  []string
	VendorID uint32
	UUID     [16]byte

	ComputeUnits uint32
	SubGroupSize uint32
	MaxGroupSize uint32
	// MaxGroup and MaxGrid limit each dimension of a launch.
	MaxGroup, MaxGrid [3]uint32

	// Sizes in bytes. LocalMemory is the most that one group can have.
	GlobalMemory, MaxAllocation, LocalMemory, MaxParameterSize uint64

	// TimerResolution is in nanoseconds.
	TimerResolution uint64
	Integrated      bool
	Atomic64        bool

	// USM is what works through pihost, and NativeUSM what the device could do without it.
	USM, NativeUSM USMSupport
	// Peers lists the devices whose memory this one can reach.
	Peers []Peer
}

// USMSupport holds the capabilities for each kind of memory.
type USMSupport struct {
	Host, Device, SingleShared, CrossShared, System abi.USMCapabilities
}

// Peer is a device that another can access.
type Peer struct {
	Device  DeviceID
	Atomics bool
}
