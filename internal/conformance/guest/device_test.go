//go:build wasip1

package guest

import (
	"fmt"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

var spirv = pi.Image{Target: "spir64", Code: []byte{3, 2, 0x23, 7}}

func platform() pi.Platform { return info[pi.Platform](device, abi.DeviceInfoPlatform) }

func TestListing(test *testing.T) {
	begin(test)
	is(must(pi.Platforms())[0], platform())
	for _, types := range []abi.DeviceType{abi.DeviceTypeGPU, abi.DeviceTypeAll, abi.DeviceTypeDefault, abi.DeviceTypeGPU | abi.DeviceTypeCPU} {
		is(must(platform().Devices(types))[0], device)
	}
	is(len(must(platform().Devices(abi.DeviceTypeCPU))), 0)

	p, found := abi.Platform(platform()), abi.Device(0)
	refused(pi.Check(raw.DevicesGet(p, abi.DeviceTypeCPU, 1, &found, nil)), abi.ErrDeviceNotFound, "piDevicesGet")
	refused(pi.Check(raw.DevicesGet(p, 1<<40, 1, &found, nil)), abi.ErrInvalidDeviceType, "piDevicesGet")
	refused(pi.Check(raw.DevicesGet(p, abi.DeviceTypeGPU, 0, &found, nil)), abi.ErrInvalidValue, "piDevicesGet")
	refused(pi.Check(raw.PlatformsGet(0, nil, nil)), abi.ErrInvalidValue, "piPlatformsGet")
}

func TestSelection(test *testing.T) {
	begin(test)
	is(must(pi.DefaultDevice()), device)
	is(must(pi.SelectDevice(abi.DeviceTypeGPU, spirv, tinyPTX)), device)
	refused(failure(pi.SelectDevice(abi.DeviceTypeAcc)), abi.ErrDeviceNotFound, "pihostDeviceSelect")

	equal(must(device.SelectImage(spirv, tinyPTX, pi.PTX(kernelsPTX))).Code, tinyPTX.Code)
	_, err := device.SelectImage(spirv)
	refused(err, abi.ErrInvalidBinary, "piextDeviceSelectBinary", "nvptx64")
}

func TestBadContexts(test *testing.T) {
	begin(test)
	refused(failure(pi.NewContext()), abi.ErrInvalidValue, "piContextCreate")
	var c abi.Context
	unknownKey := []int32{0x7777, 1, 0}
	refused(pi.Check(raw.ContextCreate(&unknownKey[0], 1, (*abi.Device)(&device), 0, 0, &c)), abi.ErrInvalidValue, "piContextCreate", "propert")
}

// TestAloneListDevices prints what a selector leaves.
func TestAloneListDevices(test *testing.T) {
	begin(test)
	for _, p := range must(pi.Platforms()) {
		for _, d := range must(p.Devices(abi.DeviceTypeAll)) {
			fmt.Printf("device: %v %x\n", info[abi.Backend](p, abi.PlatformInfoBackend), info[[16]byte](d, abi.DeviceInfoUUID))
		}
	}
}

// twoGPUs makes a context over two devices, with a queue on each.
func twoGPUs() (pi.Context, []pi.Device, []pi.Queue) {
	devices := must(platform().Devices(abi.DeviceTypeGPU))
	if len(devices) != 2 {
		t.Fatalf("the machine has %d GPUs, want 2", len(devices))
	}
	c := own(pi.NewContext(devices...))
	return c, devices, []pi.Queue{own(c.NewQueue(devices[0], 0)), own(c.NewQueue(devices[1], 0))}
}

// compute-runtime 916.
func TestAloneTwoGPUsAllocate(test *testing.T) {
	begin(test)
	c, devices, _ := twoGPUs()
	equal(must(c.Devices()), devices)
	for _, d := range devices {
		for _, k := range []abi.MemType{abi.MemDevice, abi.MemShared} {
			s := own(pi.Alloc[byte](c, d, k, 2<<20, pi.Aligned(512)))
			is(s.Ptr()%512, 0)
			is(info[pi.Device](c.Allocation(s.Ptr()), abi.AllocInfoDevice), d)
		}
	}
}

func TestAloneTwoGPUsShareWork(test *testing.T) {
	begin(test)
	c, devices, queues := twoGPUs()
	p := own(c.Build(pi.PTX(kernelsPTX)))
	iota, affine := own(p.Kernel("iota")), own(p.Kernel("affine"))
	first, second := own(pi.Alloc[uint32](c, devices[0], abi.MemDevice, 64)), own(pi.Alloc[uint32](c, devices[1], abi.MemDevice, 64))
	check(iota.SetArgs(first, uint32(1)))
	copied := own(pi.Copy(queues[1], second, first, launch(queues[0], iota, 64)))
	check(affine.SetArgs(second, uint32(2), uint32(0)))
	got := make([]uint32, 64)
	check(pi.Read(queues[0], got, second, launch(queues[1], affine, 64, copied)))
	equal(got, ramp[uint32](64, 2, 2))

	kinds := []abi.MemType{abi.MemHost}
	if info[abi.USMCapabilities](devices[1], abi.DeviceInfoUSMCrossSharedSupport)&abi.USMAccess != 0 {
		kinds = append(kinds, abi.MemShared)
	}
	for _, k := range kinds {
		for _, n := range []int{64, 1 << 20} {
			both := own(pi.Alloc[uint32](c, devices[0], k, n))
			check(iota.SetArgs(both, uint32(1)))
			check(affine.SetArgs(both, uint32(3), uint32(0)))
			check(launch(queues[1], affine, 64, launch(queues[0], iota, 64)).Wait())
			equal(both.View()[:64], ramp[uint32](64, 3, 3))
		}
	}
}

func TestAloneTwoGPUsPeers(test *testing.T) {
	begin(test)
	c, devices, queues := twoGPUs()
	link := pi.PeerLink{Device: devices[0], Peer: devices[1]}
	is(info[uint32](link, abi.PeerInfoAccessSupported), 1)
	refused(link.Disable(), abi.ErrInvalidOperation, "piextDisablePeerAccess")
	check(link.Enable())
	refused(link.Enable(), abi.ErrInvalidOperation, "piextEnablePeerAccess")

	theirs, iota := own(pi.Alloc[uint32](c, devices[1], abi.MemDevice, 8)), own(own(c.Build(pi.PTX(kernelsPTX))).Kernel("iota"))
	check(iota.SetArgs(theirs, uint32(4)))
	got := make([]uint32, 8)
	check(pi.Read(queues[1], got, theirs, launch(queues[0], iota, 8)))
	equal(got, ramp[uint32](8, 4, 1))
	check(link.Disable())

	self := pi.PeerLink{Device: devices[0], Peer: devices[0]}
	refused(self.Enable(), abi.ErrInvalidDevice, "piextEnablePeerAccess")
}

func TestAloneTwoGPUsOutsideTheContext(test *testing.T) {
	begin(test)
	both, devices, queues := twoGPUs()
	outside := devices[1]
	is(devices[0], device)
	refused(failure(context.NewQueue(outside, 0)), abi.ErrInvalidDevice, "piQueueCreate", "context")
	refused(failure(context.NewCommandBuffer(outside)), abi.ErrInvalidDevice, "piextCommandBufferCreate", "context")
	for _, k := range []abi.MemType{abi.MemDevice, abi.MemShared} {
		refused(failure(pi.Alloc[byte](context, outside, k, 1)), abi.ErrInvalidDevice, "Alloc", "context")
	}
	refused(failure(pi.AllocGrid[byte](context, outside, 1, 1)), abi.ErrInvalidDevice, "piextUSMPitchedAlloc", "context")
	refused(failure(pi.Info[uint64](kernel("iota").On(outside), abi.GroupInfoWorkGroupSize)), abi.ErrInvalidDevice, "piKernelGetGroupInfo")

	p := own(both.NewProgram(tinyPTX))
	check(pi.Check(raw.ProgramBuild(abi.Program(p), 1, (*abi.Device)(&devices[0]), nil, 0, 0)))
	k := own(p.Kernel("nothing"))
	await(queues[0].Launch(k, pi.Items(1)))
	refused(failure(queues[1].Launch(k, pi.Items(1))), abi.ErrInvalidKernel, "piEnqueueKernelLaunch")
}

func TestAloneTwinIsListedLastAndNotPicked(test *testing.T) {
	begin(test)
	var backends []abi.Backend
	for _, p := range must(pi.Platforms()) {
		backends = append(backends, info[abi.Backend](p, abi.PlatformInfoBackend))
	}
	equal(backends, []abi.Backend{abi.BackendCUDA, abi.BackendOpenCL})
	is(info[abi.Backend](platform(), abi.PlatformInfoBackend), abi.BackendCUDA)
}

func TestAloneTwoBackends(test *testing.T) {
	begin(test)
	platforms := must(pi.Platforms())
	if len(platforms) != 2 {
		t.Fatalf("there are %d platforms, want one for each of two backends", len(platforms))
	}
	var devices []pi.Device
	var queues []pi.Queue
	var memory []pi.Slice[uint32]
	var events []pi.Event
	for i, p := range platforms {
		d := must(p.Devices(abi.DeviceTypeGPU))[0]
		c := own(pi.NewContext(d))
		q, s := own(c.NewQueue(d, 0)), own(pi.Alloc[uint32](c, d, abi.MemShared, 8))
		k := own(own(c.Build(pi.PTX(kernelsPTX))).Kernel("iota"))
		check(k.SetArgs(s, uint32(100*i)))
		devices, queues, memory, events = append(devices, d), append(queues, q), append(memory, s), append(events, launch(q, k, 8))
	}
	check(pi.Wait(events...))
	equal(memory[0].View(), ramp[uint32](8, 0, 1))
	equal(memory[1].View(), ramp[uint32](8, 100, 1))

	refused(failure(pi.NewContext(devices...)), abi.ErrInvalidDevice, "piContextCreate", "platform")
	refused(failure(pi.Copy(queues[0], memory[0], memory[1])), abi.ErrInvalidContext, "piextUSMEnqueueMemcpy")

	// An event of one backend holds back a command of the other.
	between := make([]uint32, 8)
	fetched := own(pi.Copy(queues[1], pi.Guest(between), memory[1]))
	await(pi.Copy(queues[0], memory[0], pi.Guest(between), fetched))
	equal(memory[0].View(), ramp[uint32](8, 100, 1))
}
