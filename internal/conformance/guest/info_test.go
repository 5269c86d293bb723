//go:build wasip1

package guest

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

// answer says whether the bytes of an answer are right, their size included.
type answer func([]byte) bool

func where[T any](right func(T) bool) answer {
	return func(data []byte) bool {
		var value T
		n, err := binary.Decode(data, binary.LittleEndian, &value)
		return err == nil && n == len(data) && right(value)
	}
}

func exactly[T comparable](want T) answer { return where(func(got T) bool { return got == want }) }

func between[T uint32 | uint64](low, high T) answer {
	return where(func(got T) bool { return low <= got && got <= high })
}

func text(pattern string) answer {
	return func(data []byte) bool {
		return bytes.IndexByte(data, 0) == len(data)-1 && regexp.MustCompile(pattern).Match(data[:len(data)-1])
	}
}

func within[T ~uint64](all T) answer { return where(func(got T) bool { return got&^all == 0 }) }

func including[T ~uint64](some T) answer { return where(func(got T) bool { return got&some == some }) }

// describes tries every key that the ABI gives a call, with good and bad buffers.
func describes[Key ~uint32](call string, object pi.Describer[Key], answers map[Key]answer) {
	id, _ := spec.Lookup(call)
	params := spec.Calls[id].Params
	for _, member := range params[spec.Calls[id].Param("key")].Type.Enum.Values {
		sub(member.Name, func() {
			key, size := Key(member.Number), new(uint64)
			check(pi.Check(object.Query(key, 0, nil, size)))
			buffer := repeat[byte](int(*size)+8, 0xEE)
			for _, short := range []uint64{0, *size - 1} {
				refused(pi.Check(object.Query(key, short, &buffer[0], nil)), tooSmall(call, short), call)
			}
			refused(pi.Check(object.Query(key, *size, nil, nil)), abi.ErrInvalidValue, call)
			equal(buffer, repeat[byte](len(buffer), 0xEE))

			check(pi.Check(object.Query(key, uint64(len(buffer)), &buffer[0], size)))
			equal(buffer[*size:], repeat[byte](8, 0xEE))
			holds(answers[key] != nil && answers[key](buffer[:*size]), "the answer is % x, or %[1]q", buffer[:*size])
		})
	}
	refused(failure(pi.Info[uint64](object, Key(0x7FFF0))), abi.ErrInvalidValue, call, "key")
}

func tooSmall(call string, size uint64) abi.Result {
	if call == "piEventGetProfilingInfo" && size == 0 {
		return abi.ErrInvalidValue
	}
	return abi.ErrInvalidBufferSize
}

func TestPlatformInfo(test *testing.T) {
	begin(test)
	describes("piPlatformGetInfo", platform(), map[abi.PlatformInfo]answer{
		abi.PlatformInfoProfile:    text(`PROFILE$`),
		abi.PlatformInfoVersion:    text(`^CUDA \d+\.\d+$`),
		abi.PlatformInfoName:       text(`^NVIDIA CUDA`),
		abi.PlatformInfoVendor:     text(`^NVIDIA Corporation$`),
		abi.PlatformInfoExtensions: text(`^[\w ]*$`),
		abi.PlatformInfoBackend:    exactly(abi.BackendCUDA),
	})
}

func TestDeviceInfo(test *testing.T) {
	begin(test)
	memory := info[uint64](device, abi.DeviceInfoGlobalMemSize)
	native := func(key abi.DeviceInfo) abi.USMCapabilities { return info[abi.USMCapabilities](device, key) }
	const allKinds = abi.AspectUSMDeviceAllocations | abi.AspectUSMHostAllocations | abi.AspectUSMSharedAllocations
	version := must(pi.InfoString(device, abi.DeviceInfoVersion))
	describes("piDeviceGetInfo", device, map[abi.DeviceInfo]answer{
		abi.DeviceInfoType:                         exactly(abi.DeviceTypeGPU),
		abi.DeviceInfoVendorID:                     exactly[uint32](4318),
		abi.DeviceInfoMaxComputeUnits:              between[uint32](1, 1000),
		abi.DeviceInfoMaxWorkItemDimensions:        exactly[uint32](3),
		abi.DeviceInfoMaxWorkGroupSize:             exactly[uint64](1024),
		abi.DeviceInfoMaxWorkItemSizes:             exactly([3]uint64{1024, 1024, 64}),
		abi.DeviceInfoMaxMemAllocSize:              between(memory/4, memory),
		abi.DeviceInfoMaxParameterSize:             between[uint64](4000, 32<<10),
		abi.DeviceInfoMemBaseAddrAlign:             between[uint32](8*128, 8*512),
		abi.DeviceInfoGlobalMemSize:                between[uint64](1<<30, 1<<40),
		abi.DeviceInfoLocalMemSize:                 between[uint64](48<<10, 1<<20),
		abi.DeviceInfoProfilingTimerResolution:     between[uint64](1, 1000),
		abi.DeviceInfoAvailable:                    exactly(abi.True),
		abi.DeviceInfoQueueProperties:              including(outOfOrder | abi.QueueProfilingEnable),
		abi.DeviceInfoName:                         text(`\w`),
		abi.DeviceInfoVendor:                       text(`^NVIDIA Corporation$`),
		abi.DeviceInfoDriverVersion:                text(`^CUDA \d+\.\d+$`),
		abi.DeviceInfoVersion:                      text(`^\d+\.\d$`),
		abi.DeviceInfoExtensions:                   text(`^[\w ]*$`),
		abi.DeviceInfoPlatform:                     exactly(must(pi.Platforms())[0]),
		abi.DeviceInfoHostUnifiedMemory:            between[uint32](0, 1),
		abi.DeviceInfoReferenceCount:               exactly[uint32](1),
		abi.DeviceInfoUUID:                         where(func(id [16]byte) bool { return id != [16]byte{} }),
		abi.DeviceInfoUSMHostSupport:               within(native(abi.DeviceInfoNativeUSMHostSupport)),
		abi.DeviceInfoUSMDeviceSupport:             including(abi.USMAccess | abi.USMAtomicAccess),
		abi.DeviceInfoUSMSingleSharedSupport:       including(abi.USMAccess),
		abi.DeviceInfoUSMCrossSharedSupport:        within(native(abi.DeviceInfoNativeUSMCrossSharedSupport)),
		abi.DeviceInfoUSMSystemSharedSupport:       exactly[abi.USMCapabilities](0),
		abi.DeviceInfoPCIAddress:                   text(`^[[:xdigit:]]+:[[:xdigit:]]{2}:[[:xdigit:]]{2}\.\d$`),
		abi.DeviceInfoFreeMemory:                   between(1, memory),
		abi.DeviceInfoAtomic64:                     between[uint32](0, 1),
		abi.DeviceInfoBackendVersion:               text(`\d\.\d`),
		abi.DeviceInfoTimestampRecordingSupport:    exactly(abi.True),
		abi.DeviceInfoNativeUSMHostSupport:         within(abi.USMAccess | abi.USMAtomicAccess | abi.USMConcurrentAccess),
		abi.DeviceInfoNativeUSMDeviceSupport:       exactly[abi.USMCapabilities](0xF),
		abi.DeviceInfoNativeUSMSingleSharedSupport: including(abi.USMAccess | abi.USMAtomicAccess),
		abi.DeviceInfoNativeUSMCrossSharedSupport:  including(abi.USMAccess),
		abi.DeviceInfoNativeUSMSystemSharedSupport: where(func(can uint64) bool { return can == 0 || can == 5 || can == 0xF }),
		abi.DeviceInfoAspects:                      exactly(allKinds),
		abi.DeviceInfoNativeAspects:                including(allKinds),
		abi.DeviceInfoTableAspects:                 including(allKinds),
		abi.DeviceInfoArchitecture:                 text(`^nvidia_gpu_sm_` + strings.ReplaceAll(version, ".", "") + `$`),
		abi.DeviceInfoImageTargets:                 text(`^nvptx64$`),
		abi.DeviceInfoSimulated:                    where(func(is abi.Bool) bool { return (is == abi.False) == *onHardware }),
	})
}

func TestAloneTwoGPUsPeerInfo(test *testing.T) {
	begin(test)
	_, devices, _ := twoGPUs()
	describes("piextPeerAccessGetInfo", pi.PeerLink{Device: devices[1], Peer: devices[0]}, map[abi.PeerInfo]answer{
		abi.PeerInfoAccessSupported:  exactly[uint32](1),
		abi.PeerInfoAtomicsSupported: between[uint32](0, 1),
	})
}

// retained gives an object a second reference for the length of the test.
func retained[T interface {
	Retain() error
	Close() error
}](object T) T {
	return own(object, object.Retain())
}

func TestContextInfo(test *testing.T) {
	begin(test)
	describes("piContextGetInfo", retained(own(pi.NewContext(device))), map[abi.ContextInfo]answer{
		abi.ContextInfoReferenceCount:     exactly[uint32](2),
		abi.ContextInfoDevices:            exactly(device),
		abi.ContextInfoNumDevices:         exactly[uint32](1),
		abi.ContextInfoPlatform:           exactly(platform()),
		abi.ContextInfoUSMFill2DSupport:   exactly(abi.True),
		abi.ContextInfoUSMMemset2DSupport: exactly(abi.True),
		abi.ContextInfoUSMMemcpy2DSupport: exactly(abi.True),
	})
}

func TestQueueInfo(test *testing.T) {
	begin(test)
	describes("piQueueGetInfo", retained(newQueue(outOfOrder)), map[abi.QueueInfo]answer{
		abi.QueueInfoContext:        exactly(context),
		abi.QueueInfoDevice:         exactly(device),
		abi.QueueInfoReferenceCount: exactly[uint32](2),
		abi.QueueInfoProperties:     exactly(outOfOrder),
		abi.QueueInfoSize:           exactly[uint32](0),
		abi.QueueInfoDeviceDefault:  exactly[abi.Queue](0),
		abi.QueueInfoEmpty:          exactly(abi.True),
	})
}

func TestProgramInfo(test *testing.T) {
	begin(test)
	image := ptx(".visible .entry one() { ret; }\n.visible .entry two() { ret; }\n")
	p := retained(own(context.NewProgram(image)))
	check(p.Build("-O3"))
	describes("piProgramGetInfo", p, map[abi.ProgramInfo]answer{
		abi.ProgramInfoReferenceCount: exactly[uint32](2),
		abi.ProgramInfoContext:        exactly(context),
		abi.ProgramInfoNumDevices:     exactly[uint32](1),
		abi.ProgramInfoDevices:        exactly(device),
		abi.ProgramInfoBinarySizes:    exactly(uint64(len(image.Code))),
		abi.ProgramInfoNumKernels:     exactly[uint64](2),
		abi.ProgramInfoKernelNames:    text(`^(one;two|two;one)$`),
	})
	describes("piProgramGetBuildInfo", p.On(device), map[abi.BuildInfo]answer{
		abi.BuildInfoStatus:  exactly(abi.BuildStatusSuccess),
		abi.BuildInfoOptions: text(`^-O3$`),
		abi.BuildInfoLog:     text(`^[[:print:]\s]*$`),
	})
}

func TestKernelInfo(test *testing.T) {
	begin(test)
	k := retained(kernel("reverse"))
	describes("piKernelGetInfo", k, map[abi.KernelInfo]answer{
		abi.KernelInfoFunctionName:   text(`^reverse$`),
		abi.KernelInfoNumArgs:        exactly[uint32](1),
		abi.KernelInfoReferenceCount: exactly[uint32](2),
		abi.KernelInfoContext:        exactly(context),
		abi.KernelInfoProgram:        exactly(program),
		abi.KernelInfoAttributes:     text(`^$`),
	})
	describes("piKernelGetGroupInfo", k.On(device), map[abi.GroupInfo]answer{
		abi.GroupInfoWorkGroupSize:                  exactly[uint64](1024),
		abi.GroupInfoCompileWorkGroupSize:           exactly([3]uint64{}),
		abi.GroupInfoLocalMemSize:                   exactly[uint64](256),
		abi.GroupInfoPreferredWorkGroupSizeMultiple: exactly[uint64](32),
		abi.GroupInfoPrivateMemSize:                 exactly[uint64](0),
		abi.GroupInfoGlobalWorkSize:                 where(func(most [3]uint64) bool { return slices.Min(most[:]) >= 65535 }),
		abi.GroupInfoNumRegs:                        between[uint32](1, 255),
	})
	for key, value := range map[abi.ExecInfo][]byte{abi.ExecInfoUSMIndirectAccess: {1, 0, 0, 0}, abi.ExecInfoUSMPtrs: make([]byte, 8)} {
		check(pi.Check(raw.KernelSetExecInfo(abi.Kernel(k), key, uint64(len(value)), &value[0])))
		refused(pi.Check(raw.KernelSetExecInfo(abi.Kernel(k), key, uint64(len(value)), nil)), abi.ErrInvalidValue, "piKernelSetExecInfo")
	}
}

func TestEventInfo(test *testing.T) {
	begin(test)
	q := newQueue(abi.QueueProfilingEnable)
	event := retained(own(pi.Fill(q, alloc[uint32](inDevice, 1), 1)))
	queued, start, end := times(event)
	describes("piEventGetInfo", event, map[abi.EventInfo]answer{
		abi.EventInfoCommandQueue:           exactly(q.Handle),
		abi.EventInfoCommandType:            exactly(abi.CommandMemBufferFill),
		abi.EventInfoReferenceCount:         exactly[uint32](2),
		abi.EventInfoCommandExecutionStatus: exactly(abi.EventComplete),
		abi.EventInfoContext:                exactly(context),
	})
	describes("piEventGetProfilingInfo", profiled(event), map[abi.ProfilingInfo]answer{
		abi.ProfilingInfoCommandQueued: exactly(queued),
		abi.ProfilingInfoCommandSubmit: exactly(queued),
		abi.ProfilingInfoCommandStart:  exactly(start),
		abi.ProfilingInfoCommandEnd:    exactly(end),
	})
}

type profiled abi.Event

func (e profiled) Query(key abi.ProfilingInfo, size uint64, value *byte, sizeRet *uint64) abi.Result {
	return raw.EventGetProfilingInfo(abi.Event(e), key, size, value, sizeRet)
}

func TestAllocationInfo(test *testing.T) {
	begin(test)
	s := alloc[byte](inShared, 77)
	describes("piextUSMGetMemAllocInfo", context.Allocation(s.At(5)), map[abi.AllocInfo]answer{
		abi.AllocInfoType:    exactly(abi.MemShared),
		abi.AllocInfoBasePtr: exactly(s.Ptr()),
		abi.AllocInfoSize:    exactly[uint64](77),
		abi.AllocInfoDevice:  exactly(device),
	})
}
