//go:build wasip1

package guest

import (
	"encoding/binary"
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

var reclaimFlag [4]byte

// uses has a right use of each call, for TestEveryCall.
func uses() map[string]func() use {
	q, devices := staging.Handle, []pi.Device{device}
	done := own(context.NewEvent())
	src, dst := holding(inShared, make([]uint32, 16)), holding(inDevice, make([]uint32, 16))
	plain := alloc[uint32](inGuest, 16)
	k, one, pattern := kernel("iota", dst, uint32(0)), []uint64{1}, []byte{1, 2, 3, 4}
	target := []uint32{uint32(addressOf([]byte("nvptx64\x00")))}
	descriptor := []uint32{uint32(addressOf(binary.LittleEndian.AppendUint32(make([]byte, abi.DeviceBinaryTargetOffset), target[0])))}
	room := storageSize(64)

	fixed := func(function any, args ...any) func() use { return func() use { return use{function, args} } }
	query := func(function any, args ...any) func() use { return fixed(function, append(args, 64, out, out)...) }
	enqueue := func(function any, args ...any) func() use {
		return fixed(function, slices.Concat([]any{q}, args, []any{1, []pi.Event{done}, out})...)
	}
	record := func(function any, args ...any) func() use {
		return func() use {
			b := newRecording()
			return use{function, slices.Concat([]any{b.Handle}, args, []any{1, []abi.SyncPoint{must(pi.RecordFill(b, dst, 0))}, out})}
		}
	}
	// A retain leaves a reference for the test's end to drop, and a release drops one that was added for it.
	retain := func(function, handle any, object interface{ Close() error }) func() use {
		return func() use { own(object, nil); return with(function, handle) }
	}
	release := func(function, handle any, object interface{ Retain() error }) func() use {
		return func() use { check(object.Retain()); return with(function, handle) }
	}
	storage := func() uint64 { return addressOf(make([]byte, room)) }
	unbuilt := func() pi.Program { return own(context.NewProgram(tinyPTX)) }
	finalized := newRecording()
	check(finalized.Finalize())

	return map[string]func() use{
		"piPlatformsGet":          fixed(raw.PlatformsGet, 1, out, out),
		"piPlatformGetInfo":       query(raw.PlatformGetInfo, platform(), abi.PlatformInfoBackend),
		"piDevicesGet":            fixed(raw.DevicesGet, platform(), abi.DeviceTypeGPU, 1, out, out),
		"piDeviceGetInfo":         query(raw.DeviceGetInfo, device, abi.DeviceInfoType),
		"piDeviceRetain":          fixed(raw.DeviceRetain, device),
		"piDeviceRelease":         fixed(raw.DeviceRelease, device),
		"piextDeviceSelectBinary": fixed(raw.DeviceSelectBinary, device, descriptor, 1, out),
		"pihostDeviceSelect":      fixed(raw.DeviceSelect, abi.DeviceTypeAll, 1, target, out),
		"piGetDeviceAndHostTimer": fixed(raw.GetDeviceAndHostTimer, device, out, out),
		"piContextCreate":         fixed(raw.ContextCreate, nil, 1, devices, 0, 0, out),
		"piContextGetInfo":        query(raw.ContextGetInfo, context, abi.ContextInfoNumDevices),
		"piContextRetain":         retain(raw.ContextRetain, context, context),
		"piContextRelease":        release(raw.ContextRelease, context, context),

		"piQueueCreate":                  fixed(raw.QueueCreate, context, device, 0, out),
		"piextQueueCreate":               fixed(raw.QueueCreateWithProperties, context, device, nil, out),
		"piQueueGetInfo":                 query(raw.QueueGetInfo, q, abi.QueueInfoDevice),
		"piQueueFinish":                  fixed(raw.QueueFinish, q),
		"piQueueFlush":                   fixed(raw.QueueFlush, q),
		"piQueueRetain":                  retain(raw.QueueRetain, q, staging),
		"piQueueRelease":                 release(raw.QueueRelease, q, staging),
		"piEnqueueKernelLaunch":          enqueue(raw.EnqueueKernelLaunch, k, 1, []uint64{0}, one, one),
		"piEnqueueEventsWait":            enqueue(raw.EnqueueEventsWait),
		"piEnqueueEventsWaitWithBarrier": enqueue(raw.EnqueueEventsWaitWithBarrier),
		"piEnqueueTimestampRecordingExp": enqueue(raw.EnqueueTimestampRecordingExp, abi.False),

		"piProgramCreate": fixed(raw.ProgramCreate, context, tinyPTX.Code, len(tinyPTX.Code), out),
		"piProgramCreateWithBinary": fixed(raw.ProgramCreateWithBinary, context, 1, devices,
			[]uint64{uint64(len(tinyPTX.Code))}, []uint32{uint32(addressOf(tinyPTX.Code))}, 0, 0, out, out),
		"piProgramBuild":   func() use { return with(raw.ProgramBuild, unbuilt(), 1, devices, "", 0, 0) },
		"piProgramCompile": func() use { return with(raw.ProgramCompile, unbuilt(), 1, devices, "", 0, nil, 0, 0, 0) },
		"piProgramLink": func() use {
			p := unbuilt()
			check(p.Compile(""))
			return with(raw.ProgramLink, context, 1, devices, "", 1, []pi.Program{p}, 0, 0, out)
		},
		"piProgramGetInfo":                      query(raw.ProgramGetInfo, program, abi.ProgramInfoContext),
		"piProgramGetBuildInfo":                 query(raw.ProgramGetBuildInfo, program, device, abi.BuildInfoStatus),
		"piProgramRetain":                       retain(raw.ProgramRetain, program, program),
		"piProgramRelease":                      release(raw.ProgramRelease, program, program),
		"piextEnqueueDeviceGlobalVariableWrite": enqueue(raw.EnqueueDeviceGlobalVariableWrite, program, "table", abi.True, 4, 4, holding(inHost, []uint32{11}).Ptr()),
		"piextEnqueueDeviceGlobalVariableRead":  enqueue(raw.EnqueueDeviceGlobalVariableRead, program, "table", abi.True, 4, 4, dst.Ptr()),
		"piKernelCreate":                        fixed(raw.KernelCreate, program, "iota", out),
		"piKernelSetArg":                        fixed(raw.KernelSetArg, k, 1, 4, pattern),
		"piextKernelSetArgPointer":              fixed(raw.KernelSetArgPointer, k, 0, 8, []abi.USMPtr{dst.Ptr()}),
		"piKernelSetExecInfo":                   fixed(raw.KernelSetExecInfo, k, abi.ExecInfoUSMIndirectAccess, 4, []abi.Bool{abi.True}),
		"piKernelGetInfo":                       query(raw.KernelGetInfo, k, abi.KernelInfoNumArgs),
		"piKernelGetGroupInfo":                  query(raw.KernelGetGroupInfo, k, device, abi.GroupInfoWorkGroupSize),
		"piKernelRetain":                        retain(raw.KernelRetain, k, k),
		"piKernelRelease":                       release(raw.KernelRelease, k, k),

		"piEventCreate":         fixed(raw.EventCreate, context, out),
		"pihostUserEventCreate": fixed(raw.UserEventCreate, context, out),
		"piEventSetStatus":      func() use { return with(raw.EventSetStatus, gate(), abi.EventComplete) },
		"piEventsWait":          fixed(raw.EventsWait, 1, []pi.Event{done}),
		"piEventGetInfo":        query(raw.EventGetInfo, done, abi.EventInfoContext),
		"piEventGetProfilingInfo": func() use {
			return with(raw.EventGetProfilingInfo, own(staging.Timestamp()), abi.ProfilingInfoCommandEnd, 64, out, out)
		},
		"piEventSetCallback": fixed(raw.EventSetCallback, done, abi.EventComplete, 1<<31, 0),
		"piEventRetain":      retain(raw.EventRetain, done, done),
		"piEventRelease":     release(raw.EventRelease, done, done),

		"piextUSMHostAlloc":       fixed(raw.USMHostAlloc, out, context, nil, 64, 0, storage(), room),
		"piextUSMSharedAlloc":     fixed(raw.USMSharedAlloc, out, context, device, nil, 64, 0, storage(), room),
		"piextUSMDeviceAlloc":     fixed(raw.USMDeviceAlloc, out, context, device, nil, 64, 0),
		"piextUSMPitchedAlloc":    fixed(raw.USMPitchedAlloc, out, out, context, device, nil, 64, 2, 4),
		"piextUSMFree":            func() use { return with(raw.USMFree, context, must(tryAlloc[byte](inDevice, 1)).Ptr()) },
		"piextUSMGetMemAllocInfo": query(raw.USMGetMemAllocInfo, context, dst.Ptr(), abi.AllocInfoType),
		"piextUSMImport": func() use {
			t.Cleanup(func() { check(pi.Check(raw.USMRelease(plain.Ptr(), abi.Context(context)))) })
			return with(raw.USMImport, plain.Ptr(), 64, context)
		},
		"piextUSMRelease": func() use {
			check(pi.Check(raw.USMImport(plain.Ptr(), 64, abi.Context(context))))
			return with(raw.USMRelease, plain.Ptr(), context)
		},
		"piextUSMEnqueueMemcpy":    enqueue(raw.USMEnqueueMemcpy, abi.False, dst.Ptr(), src.Ptr(), 64),
		"piextUSMEnqueueMemset":    enqueue(raw.USMEnqueueMemset, dst.Ptr(), 1, 64),
		"piextUSMEnqueueFill":      enqueue(raw.USMEnqueueFill, dst.Ptr(), pattern, 4, 64),
		"piextUSMEnqueueMemcpy2D":  enqueue(raw.USMEnqueueMemcpy2D, abi.False, dst.Ptr(), 16, src.Ptr(), 8, 4, 4),
		"piextUSMEnqueueMemset2D":  enqueue(raw.USMEnqueueMemset2D, dst.Ptr(), 16, 1, 4, 4),
		"piextUSMEnqueueFill2D":    enqueue(raw.USMEnqueueFill2D, dst.Ptr(), 16, 4, pattern, 4, 4),
		"piextUSMEnqueuePrefetch":  enqueue(raw.USMEnqueuePrefetch, src.Ptr(), 64, 0),
		"piextUSMEnqueueMemAdvise": fixed(raw.USMEnqueueMemAdvise, q, src.Ptr(), 64, abi.AdviceReset, out),

		"piextCommandBufferCreate":        fixed(raw.CommandBufferCreate, context, device, make([]uint32, 3), out),
		"piextCommandBufferRetain":        retain(raw.CommandBufferRetain, finalized.Handle, finalized),
		"piextCommandBufferRelease":       release(raw.CommandBufferRelease, finalized.Handle, finalized),
		"piextCommandBufferNDRangeKernel": record(raw.CommandBufferNDRangeKernel, k, 1, []uint64{0}, one, one),
		"piextCommandBufferMemcpyUSM":     record(raw.CommandBufferMemcpyUSM, dst.Ptr(), src.Ptr(), 64),
		"piextCommandBufferFillUSM":       record(raw.CommandBufferFillUSM, dst.Ptr(), pattern, 4, 64),
		"piextCommandBufferPrefetchUSM":   record(raw.CommandBufferPrefetchUSM, src.Ptr(), 64, 0),
		"piextCommandBufferAdviseUSM":     record(raw.CommandBufferAdviseUSM, src.Ptr(), 64, abi.AdviceReset),
		"piextCommandBufferFinalize":      func() use { return with(raw.CommandBufferFinalize, newRecording().Handle) },
		"piextEnqueueCommandBuffer":       fixed(raw.EnqueueCommandBuffer, finalized.Handle, q, 1, []pi.Event{done}, out),

		"pihostUSMStorageSize":  fixed(raw.USMStorageSize, 64, 0, out),
		"pihostUSMReclaim":      fixed(raw.USMReclaim, abi.False, out),
		"pihostUSMWatchReclaim": fixed(raw.USMWatchReclaim, addressOf(reclaimFlag[:])),
		"pihostUSMGetView":      fixed(raw.USMGetView, context, src.Ptr(), out),
		"pihostUSMFromView":     fixed(raw.USMFromView, context, pi.Guest(src.View()).Ptr(), out),
		"pihostTakeCallback":    fixed(raw.TakeCallback, out),
	}
}
