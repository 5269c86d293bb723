// Code generated from abi/spec by go generate ./abi. DO NOT EDIT.

//go:build wasip1

package raw

import "github.com/pihost/pihost/abi"

// PlatformsGet (piPlatformsGet) lists the platforms.
//
//go:wasmimport pihost_pi_v1 piPlatformsGet
//go:noescape
func PlatformsGet(numEntries uint32, platforms *abi.Platform, numPlatforms *uint32) abi.Result

// PlatformGetInfo (piPlatformGetInfo) describes a platform.
//
//go:wasmimport pihost_pi_v1 piPlatformGetInfo
//go:noescape
func PlatformGetInfo(platform abi.Platform, key abi.PlatformInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// DevicesGet (piDevicesGet) lists a platform's devices of the given types. Finding none is an error unless num_devices is asked for.
//
//go:wasmimport pihost_pi_v1 piDevicesGet
//go:noescape
func DevicesGet(platform abi.Platform, deviceType abi.DeviceType, numEntries uint32, devices *abi.Device, numDevices *uint32) abi.Result

// DeviceGetInfo (piDeviceGetInfo) describes a device.
//
//go:wasmimport pihost_pi_v1 piDeviceGetInfo
//go:noescape
func DeviceGetInfo(device abi.Device, key abi.DeviceInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// DeviceRetain (piDeviceRetain) does nothing: a device lives as long as the run.
//
//go:wasmimport pihost_pi_v1 piDeviceRetain
//go:noescape
func DeviceRetain(device abi.Device) abi.Result

// DeviceRelease (piDeviceRelease) does nothing: a device lives as long as the run.
//
//go:wasmimport pihost_pi_v1 piDeviceRelease
//go:noescape
func DeviceRelease(device abi.Device) abi.Result

// DeviceSelectBinary (piextDeviceSelectBinary) picks the first image whose target the device runs.
//
//go:wasmimport pihost_pi_v1 piextDeviceSelectBinary
//go:noescape
func DeviceSelectBinary(device abi.Device, binaries *abi.GuestPtr, numBinaries uint32, index *uint32) abi.Result

// DeviceSelect (pihostDeviceSelect) picks the best device of the given types, preferring one that runs an image for one of the targets.
//
//go:wasmimport pihost_pi_v1 pihostDeviceSelect
//go:noescape
func DeviceSelect(deviceType abi.DeviceType, numTargets uint32, targets *abi.GuestPtr, device *abi.Device) abi.Result

// GetDeviceAndHostTimer (piGetDeviceAndHostTimer) reads the device's clock and the host's, in nanoseconds.
//
//go:wasmimport pihost_pi_v1 piGetDeviceAndHostTimer
//go:noescape
func GetDeviceAndHostTimer(device abi.Device, deviceTime *uint64, hostTime *uint64) abi.Result

// EnablePeerAccess (piextEnablePeerAccess) lets kernels on device reach peer's device memory.
//
//go:wasmimport pihost_pi_v1 piextEnablePeerAccess
//go:noescape
func EnablePeerAccess(device abi.Device, peer abi.Device) abi.Result

// DisablePeerAccess (piextDisablePeerAccess) undoes piextEnablePeerAccess.
//
//go:wasmimport pihost_pi_v1 piextDisablePeerAccess
//go:noescape
func DisablePeerAccess(device abi.Device, peer abi.Device) abi.Result

// PeerAccessGetInfo (piextPeerAccessGetInfo) says what device can do with peer's memory.
//
//go:wasmimport pihost_pi_v1 piextPeerAccessGetInfo
//go:noescape
func PeerAccessGetInfo(device abi.Device, peer abi.Device, key abi.PeerInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// ContextCreate (piContextCreate) makes a context over devices of one platform. notify is never called.
//
//go:wasmimport pihost_pi_v1 piContextCreate
//go:noescape
func ContextCreate(properties *int32, numDevices uint32, devices *abi.Device, notify abi.GuestPtr, userData abi.GuestPtr, context *abi.Context) abi.Result

// ContextGetInfo (piContextGetInfo) describes a context.
//
//go:wasmimport pihost_pi_v1 piContextGetInfo
//go:noescape
func ContextGetInfo(context abi.Context, key abi.ContextInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// ContextRetain (piContextRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piContextRetain
//go:noescape
func ContextRetain(context abi.Context) abi.Result

// ContextRelease (piContextRelease) drops a reference.
//
//go:wasmimport pihost_pi_v1 piContextRelease
//go:noescape
func ContextRelease(context abi.Context) abi.Result

// QueueCreate (piQueueCreate) makes a queue.
//
//go:wasmimport pihost_pi_v1 piQueueCreate
//go:noescape
func QueueCreate(context abi.Context, device abi.Device, flags abi.QueueFlags, queue *abi.Queue) abi.Result

// QueueCreateWithProperties (piextQueueCreate) makes a queue from a property list.
//
//go:wasmimport pihost_pi_v1 piextQueueCreate
//go:noescape
func QueueCreateWithProperties(context abi.Context, device abi.Device, properties *uint64, queue *abi.Queue) abi.Result

// QueueGetInfo (piQueueGetInfo) describes a queue.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piQueueGetInfo
//go:noescape
func QueueGetInfo(queue abi.Queue, key abi.QueueInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// QueueFinish (piQueueFinish) waits for every command of the queue.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piQueueFinish
//go:noescape
func QueueFinish(queue abi.Queue) abi.Result

// QueueFlush (piQueueFlush) does nothing: no command needs a flush to start.
//
//go:wasmimport pihost_pi_v1 piQueueFlush
//go:noescape
func QueueFlush(queue abi.Queue) abi.Result

// QueueRetain (piQueueRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piQueueRetain
//go:noescape
func QueueRetain(queue abi.Queue) abi.Result

// QueueRelease (piQueueRelease) drops a reference. Dropping the last one waits for the commands that the backend has.
//
//go:wasmimport pihost_pi_v1 piQueueRelease
//go:noescape
func QueueRelease(queue abi.Queue) abi.Result

// EnqueueKernelLaunch (piEnqueueKernelLaunch) runs a kernel with the arguments that it holds now. With no local_size, pihost chooses one that divides global_size.
//
//go:wasmimport pihost_pi_v1 piEnqueueKernelLaunch
//go:noescape
func EnqueueKernelLaunch(queue abi.Queue, kernel abi.Kernel, workDim uint32, globalOffset *uint64, globalSize *uint64, localSize *uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// EnqueueEventsWait (piEnqueueEventsWait) makes an event that completes after the wait list, or after all earlier commands of the queue if the list is empty.
//
//go:wasmimport pihost_pi_v1 piEnqueueEventsWait
//go:noescape
func EnqueueEventsWait(queue abi.Queue, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// EnqueueEventsWaitWithBarrier (piEnqueueEventsWaitWithBarrier) is piEnqueueEventsWait that also holds back all later commands of the queue.
//
//go:wasmimport pihost_pi_v1 piEnqueueEventsWaitWithBarrier
//go:noescape
func EnqueueEventsWaitWithBarrier(queue abi.Queue, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// EnqueueTimestampRecordingExp (piEnqueueTimestampRecordingExp) makes a marker with profiling times, on any queue.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piEnqueueTimestampRecordingExp
//go:noescape
func EnqueueTimestampRecordingExp(queue abi.Queue, blocking abi.Bool, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// ProgramCreate (piProgramCreate) makes a program from an intermediate language, for every device of the context. The bytes are copied.
//
//go:wasmimport pihost_pi_v1 piProgramCreate
//go:noescape
func ProgramCreate(context abi.Context, il *byte, length uint64, program *abi.Program) abi.Result

// ProgramCreateWithBinary (piProgramCreateWithBinary) makes a program from one image for each device. The bytes are copied, and metadata is ignored.
//
//go:wasmimport pihost_pi_v1 piProgramCreateWithBinary
//go:noescape
func ProgramCreateWithBinary(context abi.Context, numDevices uint32, devices *abi.Device, lengths *uint64, binaries *abi.GuestPtr, numMetadata uint64, metadata abi.GuestPtr, statuses *int32, program *abi.Program) abi.Result

// ProgramBuild (piProgramBuild) compiles and links a program. notify must be null.
//
//go:wasmimport pihost_pi_v1 piProgramBuild
//go:noescape
func ProgramBuild(program abi.Program, numDevices uint32, devices *abi.Device, options *byte, notify abi.GuestPtr, userData abi.GuestPtr) abi.Result

// ProgramCompile (piProgramCompile) readies a program for piProgramLink, where its errors appear. There must be no headers, and notify must be null.
//
//go:wasmimport pihost_pi_v1 piProgramCompile
//go:noescape
func ProgramCompile(program abi.Program, numDevices uint32, devices *abi.Device, options *byte, numHeaders uint32, headers *abi.Program, headerNames abi.GuestPtr, notify abi.GuestPtr, userData abi.GuestPtr) abi.Result

// ProgramLink (piProgramLink) links compiled programs into a new, built one. notify must be null.
//
//go:wasmimport pihost_pi_v1 piProgramLink
//go:noescape
func ProgramLink(context abi.Context, numDevices uint32, devices *abi.Device, options *byte, numInputs uint32, inputs *abi.Program, notify abi.GuestPtr, userData abi.GuestPtr, program *abi.Program) abi.Result

// ProgramGetInfo (piProgramGetInfo) describes a program.
//
//go:wasmimport pihost_pi_v1 piProgramGetInfo
//go:noescape
func ProgramGetInfo(program abi.Program, key abi.ProgramInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// ProgramGetBuildInfo (piProgramGetBuildInfo) describes a program's last build.
//
//go:wasmimport pihost_pi_v1 piProgramGetBuildInfo
//go:noescape
func ProgramGetBuildInfo(program abi.Program, device abi.Device, key abi.BuildInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// ProgramRetain (piProgramRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piProgramRetain
//go:noescape
func ProgramRetain(program abi.Program) abi.Result

// ProgramRelease (piProgramRelease) drops a reference.
//
//go:wasmimport pihost_pi_v1 piProgramRelease
//go:noescape
func ProgramRelease(program abi.Program) abi.Result

// EnqueueDeviceGlobalVariableWrite (piextEnqueueDeviceGlobalVariableWrite) copies into a program's global variable.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piextEnqueueDeviceGlobalVariableWrite
//go:noescape
func EnqueueDeviceGlobalVariableWrite(queue abi.Queue, program abi.Program, name *byte, blocking abi.Bool, size uint64, offset uint64, src abi.USMPtr, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// EnqueueDeviceGlobalVariableRead (piextEnqueueDeviceGlobalVariableRead) copies out of a program's global variable.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piextEnqueueDeviceGlobalVariableRead
//go:noescape
func EnqueueDeviceGlobalVariableRead(queue abi.Queue, program abi.Program, name *byte, blocking abi.Bool, size uint64, offset uint64, dst abi.USMPtr, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// KernelCreate (piKernelCreate) finds a kernel in a built program.
//
//go:wasmimport pihost_pi_v1 piKernelCreate
//go:noescape
func KernelCreate(program abi.Program, name *byte, kernel *abi.Kernel) abi.Result

// KernelSetArg (piKernelSetArg) copies a by-value argument. A null value asks for size bytes of local memory, and the kernel gets their offset.
//
//go:wasmimport pihost_pi_v1 piKernelSetArg
//go:noescape
func KernelSetArg(kernel abi.Kernel, index uint32, size uint64, value *byte) abi.Result

// KernelSetArgPointer (piextKernelSetArgPointer) sets an argument to the USM pointer that value points at.
//
//go:wasmimport pihost_pi_v1 piextKernelSetArgPointer
//go:noescape
func KernelSetArgPointer(kernel abi.Kernel, index uint32, size uint64, value *abi.USMPtr) abi.Result

// KernelSetExecInfo (piKernelSetExecInfo) checks its key and has no other effect: every kernel may follow stored pointers.
//
//go:wasmimport pihost_pi_v1 piKernelSetExecInfo
//go:noescape
func KernelSetExecInfo(kernel abi.Kernel, key abi.ExecInfo, size uint64, value *byte) abi.Result

// KernelGetInfo (piKernelGetInfo) describes a kernel.
//
//go:wasmimport pihost_pi_v1 piKernelGetInfo
//go:noescape
func KernelGetInfo(kernel abi.Kernel, key abi.KernelInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// KernelGetGroupInfo (piKernelGetGroupInfo) gives a kernel's limits on one device.
//
//go:wasmimport pihost_pi_v1 piKernelGetGroupInfo
//go:noescape
func KernelGetGroupInfo(kernel abi.Kernel, device abi.Device, key abi.GroupInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// KernelRetain (piKernelRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piKernelRetain
//go:noescape
func KernelRetain(kernel abi.Kernel) abi.Result

// KernelRelease (piKernelRelease) drops a reference.
//
//go:wasmimport pihost_pi_v1 piKernelRelease
//go:noescape
func KernelRelease(kernel abi.Kernel) abi.Result

// EventCreate (piEventCreate) makes an event that is already complete.
//
//go:wasmimport pihost_pi_v1 piEventCreate
//go:noescape
func EventCreate(context abi.Context, event *abi.Event) abi.Result

// UserEventCreate (pihostUserEventCreate) makes a pending event. Commands that wait for it are held until piEventSetStatus.
//
//go:wasmimport pihost_pi_v1 pihostUserEventCreate
//go:noescape
func UserEventCreate(context abi.Context, event *abi.Event) abi.Result

// EventSetStatus (piEventSetStatus) completes a user event, or fails it with a negative status.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piEventSetStatus
//go:noescape
func EventSetStatus(event abi.Event, status abi.EventStatus) abi.Result

// EventsWait (piEventsWait) waits for events, which may be of several contexts.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piEventsWait
//go:noescape
func EventsWait(numEvents uint32, events *abi.Event) abi.Result

// EventGetInfo (piEventGetInfo) describes an event. Polling its status is enough to make it complete.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piEventGetInfo
//go:noescape
func EventGetInfo(event abi.Event, key abi.EventInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// EventGetProfilingInfo (piEventGetProfilingInfo) waits for the event and gives one of its times.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piEventGetProfilingInfo
//go:noescape
func EventGetProfilingInfo(event abi.Event, key abi.ProfilingInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// EventSetCallback (piEventSetCallback) has notify called once, inside a later waiting call, when the event has reached the status or failed.
//
//go:wasmimport pihost_pi_v1 piEventSetCallback
//go:noescape
func EventSetCallback(event abi.Event, status abi.EventStatus, notify abi.GuestPtr, userData abi.GuestPtr) abi.Result

// EventRetain (piEventRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piEventRetain
//go:noescape
func EventRetain(event abi.Event) abi.Result

// EventRelease (piEventRelease) drops a reference.
//
//go:wasmimport pihost_pi_v1 piEventRelease
//go:noescape
func EventRelease(event abi.Event) abi.Result

// USMHostAlloc (piextUSMHostAlloc) allocates host memory in storage from the guest's allocator.
//
//go:wasmimport pihost_pi_v1 piextUSMHostAlloc
//go:noescape
func USMHostAlloc(result *abi.USMPtr, context abi.Context, properties *uint64, size uint64, alignment uint32, storage abi.GuestPtr, storageSize uint64) abi.Result

// USMSharedAlloc (piextUSMSharedAlloc) allocates shared memory, whose view lies in storage from the guest's allocator.
//
//go:wasmimport pihost_pi_v1 piextUSMSharedAlloc
//go:noescape
func USMSharedAlloc(result *abi.USMPtr, context abi.Context, device abi.Device, properties *uint64, size uint64, alignment uint32, storage abi.GuestPtr, storageSize uint64) abi.Result

// USMDeviceAlloc (piextUSMDeviceAlloc) allocates device memory.
//
//go:wasmimport pihost_pi_v1 piextUSMDeviceAlloc
//go:noescape
func USMDeviceAlloc(result *abi.USMPtr, context abi.Context, device abi.Device, properties *uint64, size uint64, alignment uint32) abi.Result

// USMPitchedAlloc (piextUSMPitchedAlloc) allocates device memory for height rows of at least width bytes.
//
//go:wasmimport pihost_pi_v1 piextUSMPitchedAlloc
//go:noescape
func USMPitchedAlloc(result *abi.USMPtr, pitch *uint64, context abi.Context, device abi.Device, properties *uint64, width uint64, height uint64, elementSize uint32) abi.Result

// USMFree (piextUSMFree) returns at once. The memory is reused only after the commands enqueued before it.
//
//go:wasmimport pihost_pi_v1 piextUSMFree
//go:noescape
func USMFree(context abi.Context, ptr abi.USMPtr) abi.Result

// USMGetMemAllocInfo (piextUSMGetMemAllocInfo) describes the allocation that holds ptr.
//
//go:wasmimport pihost_pi_v1 piextUSMGetMemAllocInfo
//go:noescape
func USMGetMemAllocInfo(context abi.Context, ptr abi.USMPtr, key abi.AllocInfo, size uint64, value *byte, sizeRet *uint64) abi.Result

// USMImport (piextUSMImport) readies a range of guest memory for repeated copies.
//
//go:wasmimport pihost_pi_v1 piextUSMImport
//go:noescape
func USMImport(ptr abi.USMPtr, size uint64, context abi.Context) abi.Result

// USMRelease (piextUSMRelease) undoes piextUSMImport.
//
//go:wasmimport pihost_pi_v1 piextUSMRelease
//go:noescape
func USMRelease(ptr abi.USMPtr, context abi.Context) abi.Result

// USMEnqueueMemcpy (piextUSMEnqueueMemcpy) copies between USM or guest memory. The ranges must not overlap.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueMemcpy
//go:noescape
func USMEnqueueMemcpy(queue abi.Queue, blocking abi.Bool, dst abi.USMPtr, src abi.USMPtr, size uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueMemset (piextUSMEnqueueMemset) sets bytes to the low byte of value.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueMemset
//go:noescape
func USMEnqueueMemset(queue abi.Queue, ptr abi.USMPtr, value int32, size uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueFill (piextUSMEnqueueFill) repeats a pattern, whose size must divide size.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueFill
//go:noescape
func USMEnqueueFill(queue abi.Queue, ptr abi.USMPtr, pattern *byte, patternSize uint64, size uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueMemcpy2D (piextUSMEnqueueMemcpy2D) copies height rows of width bytes.
// A positive result is a ticket for [ResumeWait].
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueMemcpy2D
//go:noescape
func USMEnqueueMemcpy2D(queue abi.Queue, blocking abi.Bool, dst abi.USMPtr, dstPitch uint64, src abi.USMPtr, srcPitch uint64, width uint64, height uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueMemset2D (piextUSMEnqueueMemset2D) sets height rows of width bytes.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueMemset2D
//go:noescape
func USMEnqueueMemset2D(queue abi.Queue, ptr abi.USMPtr, pitch uint64, value int32, width uint64, height uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueFill2D (piextUSMEnqueueFill2D) repeats a pattern through height rows of width bytes, carrying on from row to row.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueFill2D
//go:noescape
func USMEnqueueFill2D(queue abi.Queue, ptr abi.USMPtr, pitch uint64, patternSize uint64, pattern *byte, width uint64, height uint64, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueuePrefetch (piextUSMEnqueuePrefetch) hints that the queue's device will soon use a range.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueuePrefetch
//go:noescape
func USMEnqueuePrefetch(queue abi.Queue, ptr abi.USMPtr, size uint64, flags abi.MigrationFlags, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// USMEnqueueMemAdvise (piextUSMEnqueueMemAdvise) hints how a range will be used. Advice 0 resets earlier advice.
//
//go:wasmimport pihost_pi_v1 piextUSMEnqueueMemAdvise
//go:noescape
func USMEnqueueMemAdvise(queue abi.Queue, ptr abi.USMPtr, size uint64, advice abi.Advice, event *abi.Event) abi.Result

// CommandBufferCreate (piextCommandBufferCreate) starts a recording of commands.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferCreate
//go:noescape
func CommandBufferCreate(context abi.Context, device abi.Device, desc *abi.CommandBufferDesc, commandBuffer *abi.CommandBuffer) abi.Result

// CommandBufferRetain (piextCommandBufferRetain) adds a reference.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferRetain
//go:noescape
func CommandBufferRetain(commandBuffer abi.CommandBuffer) abi.Result

// CommandBufferRelease (piextCommandBufferRelease) drops a reference.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferRelease
//go:noescape
func CommandBufferRelease(commandBuffer abi.CommandBuffer) abi.Result

// CommandBufferNDRangeKernel (piextCommandBufferNDRangeKernel) records a launch with the arguments that the kernel holds now.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferNDRangeKernel
//go:noescape
func CommandBufferNDRangeKernel(commandBuffer abi.CommandBuffer, kernel abi.Kernel, workDim uint32, globalOffset *uint64, globalSize *uint64, localSize *uint64, numPoints uint32, syncPoints *abi.SyncPoint, syncPoint *abi.SyncPoint) abi.Result

// CommandBufferMemcpyUSM (piextCommandBufferMemcpyUSM) records a copy.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferMemcpyUSM
//go:noescape
func CommandBufferMemcpyUSM(commandBuffer abi.CommandBuffer, dst abi.USMPtr, src abi.USMPtr, size uint64, numPoints uint32, syncPoints *abi.SyncPoint, syncPoint *abi.SyncPoint) abi.Result

// CommandBufferFillUSM (piextCommandBufferFillUSM) records a fill.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferFillUSM
//go:noescape
func CommandBufferFillUSM(commandBuffer abi.CommandBuffer, ptr abi.USMPtr, pattern *byte, patternSize uint64, size uint64, numPoints uint32, syncPoints *abi.SyncPoint, syncPoint *abi.SyncPoint) abi.Result

// CommandBufferPrefetchUSM (piextCommandBufferPrefetchUSM) records a prefetch.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferPrefetchUSM
//go:noescape
func CommandBufferPrefetchUSM(commandBuffer abi.CommandBuffer, ptr abi.USMPtr, size uint64, flags abi.MigrationFlags, numPoints uint32, syncPoints *abi.SyncPoint, syncPoint *abi.SyncPoint) abi.Result

// CommandBufferAdviseUSM (piextCommandBufferAdviseUSM) records advice.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferAdviseUSM
//go:noescape
func CommandBufferAdviseUSM(commandBuffer abi.CommandBuffer, ptr abi.USMPtr, size uint64, advice abi.Advice, numPoints uint32, syncPoints *abi.SyncPoint, syncPoint *abi.SyncPoint) abi.Result

// CommandBufferFinalize (piextCommandBufferFinalize) ends the recording.
//
//go:wasmimport pihost_pi_v1 piextCommandBufferFinalize
//go:noescape
func CommandBufferFinalize(commandBuffer abi.CommandBuffer) abi.Result

// EnqueueCommandBuffer (piextEnqueueCommandBuffer) runs a finalized buffer that is not running already.
//
//go:wasmimport pihost_pi_v1 piextEnqueueCommandBuffer
//go:noescape
func EnqueueCommandBuffer(commandBuffer abi.CommandBuffer, queue abi.Queue, numEvents uint32, waitList *abi.Event, event *abi.Event) abi.Result

// PluginGetLastError (piPluginGetLastError) copies the message of the last failed call, cut to fit and ended by NUL, and returns that call's result.
//
//go:wasmimport pihost_pi_v1 piPluginGetLastError
//go:noescape
func PluginGetLastError(message *byte, size uint64) abi.Result

// USMStorageSize (pihostUSMStorageSize) says how much storage a host or shared allocation needs: 0 if it is bound to fail.
//
//go:wasmimport pihost_pi_v1 pihostUSMStorageSize
//go:noescape
func USMStorageSize(size uint64, alignment uint32, storageSize *uint64) abi.Result

// USMReclaim (pihostUSMReclaim) hands back the storage of one freed allocation, or null. With wait, it waits for one that is still retiring.
//
//go:wasmimport pihost_pi_v1 pihostUSMReclaim
//go:noescape
func USMReclaim(wait abi.Bool, storage *abi.GuestPtr) abi.Result

// USMWatchReclaim (pihostUSMWatchReclaim) names a lasting 32-bit word, which the host keeps at 0 only while pihostUSMReclaim has nothing ready. A word that was named before is left at 1.
//
//go:wasmimport pihost_pi_v1 pihostUSMWatchReclaim
//go:noescape
func USMWatchReclaim(flag abi.GuestPtr) abi.Result

// USMGetView (pihostUSMGetView) gives the guest pointer for host or shared memory, and null for anything else.
//
//go:wasmimport pihost_pi_v1 pihostUSMGetView
//go:noescape
func USMGetView(context abi.Context, ptr abi.USMPtr, view *abi.GuestPtr) abi.Result

// USMFromView (pihostUSMFromView) is the inverse of pihostUSMGetView.
//
//go:wasmimport pihost_pi_v1 pihostUSMFromView
//go:noescape
func USMFromView(context abi.Context, view abi.GuestPtr, result *abi.USMPtr) abi.Result

// TakeCallback (pihostTakeCallback) takes the next callback that is due. Its notify is null if there is none. Its event stays valid until pihostResumeWait.
//
//go:wasmimport pihost_pi_v1 pihostTakeCallback
//go:noescape
func TakeCallback(callback *abi.Callback) abi.Result

// ResumeWait (pihostResumeWait) goes on with a call that returned a positive ticket so that the SDK could run callbacks. It may return a ticket again.
//
//go:wasmimport pihost_pi_v1 pihostResumeWait
//go:noescape
func ResumeWait(ticket int32) abi.Result
