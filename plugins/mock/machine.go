package mock

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/internal/check"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// machine presents the CUDA platform as a profile has it. An OpenCL twin comes
// first, so its devices push up the numbers of the others.
type machine struct {
	check.Backend
	profile *profile.Profile
	twins   plugins.DeviceID
}

func newMachine(native check.Backend, imitated *profile.Profile) *machine {
	m := &machine{Backend: native, profile: imitated}
	if imitated.Twin != nil {
		m.twins = plugins.DeviceID(len(imitated.Devices))
	}
	return m
}

// native gives the CUDA backend's number for a device or its twin.
func (m *machine) native(device plugins.DeviceID) plugins.DeviceID {
	if device < m.twins {
		return device
	}
	return device - m.twins
}

func (m *machine) Describe() plugins.Description {
	description := m.Backend.Describe()
	description.Name = "mock"
	platform := description.Platforms[0]
	if name := m.profile.PlatformName; name != "" {
		platform.Name = name
	}
	platform.Devices = slices.Clone(platform.Devices)
	for i := range platform.Devices {
		peers := slices.Clone(platform.Devices[i].Peers)
		for j := range peers {
			peers[j].Device += m.twins
		}
		platform.Devices[i].Peers = peers
	}
	description.Platforms = []plugins.Platform{platform}
	if twin := m.profile.Twin; twin != nil {
		description.Platforms = []plugins.Platform{twinOf(platform, twin), platform}
	}
	return description
}

func twinOf(platform plugins.Platform, twin *profile.Twin) plugins.Platform {
	platform.Name, platform.Version, platform.Backend = twin.Name, twin.Version, abi.BackendOpenCL
	platform.Devices = slices.Clone(platform.Devices)
	for i := range platform.Devices {
		device := &platform.Devices[i]
		device.Version, device.BackendVersion, device.DriverVersion = twin.DeviceVersion, twin.DeviceVersion, twin.DriverVersion
		device.Targets, device.Architecture, device.Peers = twin.Targets, "", nil
		device.USM, device.NativeUSM = plugins.USMSupport{}, plugins.USMSupport{}
	}
	return platform
}

func (m *machine) CreateContext(context plugins.Context) error {
	context.Devices = slices.Clone(context.Devices)
	for i, device := range context.Devices {
		if device < m.twins {
			twin := m.profile.Twin
			return abi.Errorf(abi.Result(twin.ContextError), "the platform %s (%s) refuses to create a context, as its profile says", twin.Name, twin.Version)
		}
		context.Devices[i] = m.native(device)
	}
	return m.Backend.CreateContext(context)
}

func (m *machine) CreateQueue(queue plugins.Queue) error {
	queue.Device = m.native(queue.Device)
	return m.Backend.CreateQueue(queue)
}

func (m *machine) BuildProgram(program plugins.Program) (plugins.ProgramInfo, error) {
	program.Device = m.native(program.Device)
	return m.Backend.BuildProgram(program)
}

func (m *machine) Allocate(allocation plugins.Allocation) (plugins.Placement, error) {
	allocation.Device = m.native(allocation.Device)
	return m.Backend.Allocate(allocation)
}

func (m *machine) Status(device plugins.DeviceID) (plugins.DeviceStatus, error) {
	return m.Backend.Status(m.native(device))
}

func (m *machine) SetPeerAccess(device, peer plugins.DeviceID, enabled bool) error {
	return m.Backend.SetPeerAccess(m.native(device), m.native(peer), enabled)
}
