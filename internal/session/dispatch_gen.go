// Code generated from abi/spec by go generate ./abi. DO NOT EDIT.

package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
)

var handlers = [...]func(*Session, []uint64) error{
	spec.PlatformsGet: func(s *Session, a []uint64) error {
		numEntriesArg := i32(&a[0])
		platformsArg := listArg[abi.Platform](s, "platforms", i32(&a[1]), uint64(i32(&a[0])), optional)
		numPlatformsArg := pointerArg[uint32](s, "num_platforms", i32(&a[2]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.platformsGet(numEntriesArg, platformsArg, numPlatformsArg)
	},
	spec.PlatformGetInfo: func(s *Session, a []uint64) error {
		platformArg := objectArg[*platform](s, "platform", i32(&a[0]))
		keyArg := abi.PlatformInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.platformGetInfo(platformArg, keyArg, valueArg, sizeRetArg)
	},
	spec.DevicesGet: func(s *Session, a []uint64) error {
		platformArg := objectArg[*platform](s, "platform", i32(&a[0]))
		deviceTypeArg := abi.DeviceType(a[1])
		numEntriesArg := i32(&a[2])
		devicesArg := listArg[abi.Device](s, "devices", i32(&a[3]), uint64(i32(&a[2])), optional)
		numDevicesArg := pointerArg[uint32](s, "num_devices", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.devicesGet(platformArg, deviceTypeArg, numEntriesArg, devicesArg, numDevicesArg)
	},
	spec.DeviceGetInfo: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		keyArg := abi.DeviceInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.deviceGetInfo(deviceArg, keyArg, valueArg, sizeRetArg)
	},
	spec.DeviceRetain: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.deviceRetain(deviceArg)
	},
	spec.DeviceRelease: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.deviceRelease(deviceArg)
	},
	spec.DeviceSelectBinary: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		binariesArg := listArg[abi.GuestPtr](s, "binaries", i32(&a[1]), uint64(i32(&a[2])), required)
		indexArg := pointerArg[uint32](s, "index", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.deviceSelectBinary(deviceArg, binariesArg, indexArg)
	},
	spec.DeviceSelect: func(s *Session, a []uint64) error {
		deviceTypeArg := abi.DeviceType(a[0])
		targetsArg := listArg[abi.GuestPtr](s, "targets", i32(&a[2]), uint64(i32(&a[1])), required)
		deviceArg := pointerArg[abi.Device](s, "device", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.deviceSelect(deviceTypeArg, targetsArg, deviceArg)
	},
	spec.GetDeviceAndHostTimer: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		deviceTimeArg := pointerArg[uint64](s, "device_time", i32(&a[1]), optional)
		hostTimeArg := pointerArg[uint64](s, "host_time", i32(&a[2]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.getDeviceAndHostTimer(deviceArg, deviceTimeArg, hostTimeArg)
	},
	spec.EnablePeerAccess: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		peerArg := objectArg[*device](s, "peer", i32(&a[1]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enablePeerAccess(deviceArg, peerArg)
	},
	spec.DisablePeerAccess: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		peerArg := objectArg[*device](s, "peer", i32(&a[1]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.disablePeerAccess(deviceArg, peerArg)
	},
	spec.PeerAccessGetInfo: func(s *Session, a []uint64) error {
		deviceArg := objectArg[*device](s, "device", i32(&a[0]))
		peerArg := objectArg[*device](s, "peer", i32(&a[1]))
		keyArg := abi.PeerInfo(i32(&a[2]))
		valueArg := listArg[byte](s, "value", i32(&a[4]), a[3], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[5]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.peerAccessGetInfo(deviceArg, peerArg, keyArg, valueArg, sizeRetArg)
	},
	spec.ContextCreate: func(s *Session, a []uint64) error {
		propertiesArg := propertiesArg[int32](s, "properties", i32(&a[0]))
		devicesArg := objectsArg[*device](s, "devices", i32(&a[2]), uint64(i32(&a[1])))
		notifyArg := abi.GuestPtr(i32(&a[3]))
		userDataArg := abi.GuestPtr(i32(&a[4]))
		contextArg := pointerArg[abi.Context](s, "context", i32(&a[5]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.contextCreate(propertiesArg, devicesArg, notifyArg, userDataArg, contextArg)
	},
	spec.ContextGetInfo: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		keyArg := abi.ContextInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.contextGetInfo(contextArg, keyArg, valueArg, sizeRetArg)
	},
	spec.ContextRetain: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.contextRetain(contextArg)
	},
	spec.ContextRelease: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.contextRelease(contextArg)
	},
	spec.QueueCreate: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		deviceArg := objectArg[*device](s, "device", i32(&a[1]))
		flagsArg := abi.QueueFlags(a[2])
		queueArg := pointerArg[abi.Queue](s, "queue", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueCreate(contextArg, deviceArg, flagsArg, queueArg)
	},
	spec.QueueCreateWithProperties: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		deviceArg := objectArg[*device](s, "device", i32(&a[1]))
		propertiesArg := propertiesArg[uint64](s, "properties", i32(&a[2]))
		queueArg := pointerArg[abi.Queue](s, "queue", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueCreateWithProperties(contextArg, deviceArg, propertiesArg, queueArg)
	},
	spec.QueueGetInfo: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		keyArg := abi.QueueInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueGetInfo(queueArg, keyArg, valueArg, sizeRetArg)
	},
	spec.QueueFinish: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueFinish(queueArg)
	},
	spec.QueueFlush: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueFlush(queueArg)
	},
	spec.QueueRetain: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueRetain(queueArg)
	},
	spec.QueueRelease: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.queueRelease(queueArg)
	},
	spec.EnqueueKernelLaunch: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[1]))
		s.dimensionsArg(i32(&a[2]))
		globalOffsetArg := listArg[uint64](s, "global_offset", i32(&a[3]), uint64(i32(&a[2])), optional)
		globalSizeArg := listArg[uint64](s, "global_size", i32(&a[4]), uint64(i32(&a[2])), required)
		localSizeArg := listArg[uint64](s, "local_size", i32(&a[5]), uint64(i32(&a[2])), optional)
		waitListArg := s.waitListArg(i32(&a[7]), uint64(i32(&a[6])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[8]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueKernelLaunch(queueArg, kernelArg, globalOffsetArg, globalSizeArg, localSizeArg, waitListArg, eventArg)
	},
	spec.EnqueueEventsWait: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		waitListArg := s.waitListArg(i32(&a[2]), uint64(i32(&a[1])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[3]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueEventsWait(queueArg, waitListArg, eventArg)
	},
	spec.EnqueueEventsWaitWithBarrier: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		waitListArg := s.waitListArg(i32(&a[2]), uint64(i32(&a[1])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[3]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueEventsWaitWithBarrier(queueArg, waitListArg, eventArg)
	},
	spec.EnqueueTimestampRecordingExp: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		blockingArg := i32(&a[1]) != 0
		waitListArg := s.waitListArg(i32(&a[3]), uint64(i32(&a[2])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueTimestampRecordingExp(queueArg, blockingArg, waitListArg, eventArg)
	},
	spec.ProgramCreate: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		ilArg := listArg[byte](s, "il", i32(&a[1]), a[2], required)
		programArg := pointerArg[abi.Program](s, "program", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programCreate(contextArg, ilArg, programArg)
	},
	spec.ProgramCreateWithBinary: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		devicesArg := objectsArg[*device](s, "devices", i32(&a[2]), uint64(i32(&a[1])))
		lengthsArg := listArg[uint64](s, "lengths", i32(&a[3]), uint64(i32(&a[1])), required)
		binariesArg := listArg[abi.GuestPtr](s, "binaries", i32(&a[4]), uint64(i32(&a[1])), required)
		numMetadataArg := a[5]
		metadataArg := abi.GuestPtr(i32(&a[6]))
		statusesArg := listArg[int32](s, "statuses", i32(&a[7]), uint64(i32(&a[1])), optional)
		programArg := pointerArg[abi.Program](s, "program", i32(&a[8]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programCreateWithBinary(contextArg, devicesArg, lengthsArg, binariesArg, numMetadataArg, metadataArg, statusesArg, programArg)
	},
	spec.ProgramBuild: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		devicesArg := objectsArg[*device](s, "devices", i32(&a[2]), uint64(i32(&a[1])))
		optionsArg := s.textArg("options", i32(&a[3]), optional)
		notifyArg := abi.GuestPtr(i32(&a[4]))
		userDataArg := abi.GuestPtr(i32(&a[5]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programBuild(programArg, devicesArg, optionsArg, notifyArg, userDataArg)
	},
	spec.ProgramCompile: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		devicesArg := objectsArg[*device](s, "devices", i32(&a[2]), uint64(i32(&a[1])))
		optionsArg := s.textArg("options", i32(&a[3]), optional)
		headersArg := objectsArg[*program](s, "headers", i32(&a[5]), uint64(i32(&a[4])))
		headerNamesArg := abi.GuestPtr(i32(&a[6]))
		notifyArg := abi.GuestPtr(i32(&a[7]))
		userDataArg := abi.GuestPtr(i32(&a[8]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programCompile(programArg, devicesArg, optionsArg, headersArg, headerNamesArg, notifyArg, userDataArg)
	},
	spec.ProgramLink: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		devicesArg := objectsArg[*device](s, "devices", i32(&a[2]), uint64(i32(&a[1])))
		optionsArg := s.textArg("options", i32(&a[3]), optional)
		inputsArg := objectsArg[*program](s, "inputs", i32(&a[5]), uint64(i32(&a[4])))
		notifyArg := abi.GuestPtr(i32(&a[6]))
		userDataArg := abi.GuestPtr(i32(&a[7]))
		programArg := pointerArg[abi.Program](s, "program", i32(&a[8]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programLink(contextArg, devicesArg, optionsArg, inputsArg, notifyArg, userDataArg, programArg)
	},
	spec.ProgramGetInfo: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		keyArg := abi.ProgramInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programGetInfo(programArg, keyArg, valueArg, sizeRetArg)
	},
	spec.ProgramGetBuildInfo: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		deviceArg := objectArg[*device](s, "device", i32(&a[1]))
		keyArg := abi.BuildInfo(i32(&a[2]))
		valueArg := listArg[byte](s, "value", i32(&a[4]), a[3], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[5]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programGetBuildInfo(programArg, deviceArg, keyArg, valueArg, sizeRetArg)
	},
	spec.ProgramRetain: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programRetain(programArg)
	},
	spec.ProgramRelease: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.programRelease(programArg)
	},
	spec.EnqueueDeviceGlobalVariableWrite: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		programArg := objectArg[*program](s, "program", i32(&a[1]))
		nameArg := s.textArg("name", i32(&a[2]), required)
		blockingArg := i32(&a[3]) != 0
		sizeArg := a[4]
		offsetArg := a[5]
		srcArg := abi.USMPtr(a[6])
		waitListArg := s.waitListArg(i32(&a[8]), uint64(i32(&a[7])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[9]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueDeviceGlobalVariableWrite(queueArg, programArg, nameArg, blockingArg, sizeArg, offsetArg, srcArg, waitListArg, eventArg)
	},
	spec.EnqueueDeviceGlobalVariableRead: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		programArg := objectArg[*program](s, "program", i32(&a[1]))
		nameArg := s.textArg("name", i32(&a[2]), required)
		blockingArg := i32(&a[3]) != 0
		sizeArg := a[4]
		offsetArg := a[5]
		dstArg := abi.USMPtr(a[6])
		waitListArg := s.waitListArg(i32(&a[8]), uint64(i32(&a[7])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[9]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueDeviceGlobalVariableRead(queueArg, programArg, nameArg, blockingArg, sizeArg, offsetArg, dstArg, waitListArg, eventArg)
	},
	spec.KernelCreate: func(s *Session, a []uint64) error {
		programArg := objectArg[*program](s, "program", i32(&a[0]))
		nameArg := s.textArg("name", i32(&a[1]), required)
		kernelArg := pointerArg[abi.Kernel](s, "kernel", i32(&a[2]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelCreate(programArg, nameArg, kernelArg)
	},
	spec.KernelSetArg: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		indexArg := i32(&a[1])
		sizeArg := a[2]
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelSetArg(kernelArg, indexArg, sizeArg, valueArg)
	},
	spec.KernelSetArgPointer: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		indexArg := i32(&a[1])
		sizeArg := a[2]
		valueArg := pointerArg[abi.USMPtr](s, "value", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelSetArgPointer(kernelArg, indexArg, sizeArg, valueArg)
	},
	spec.KernelSetExecInfo: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		keyArg := abi.ExecInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelSetExecInfo(kernelArg, keyArg, valueArg)
	},
	spec.KernelGetInfo: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		keyArg := abi.KernelInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelGetInfo(kernelArg, keyArg, valueArg, sizeRetArg)
	},
	spec.KernelGetGroupInfo: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		deviceArg := objectArg[*device](s, "device", i32(&a[1]))
		keyArg := abi.GroupInfo(i32(&a[2]))
		valueArg := listArg[byte](s, "value", i32(&a[4]), a[3], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[5]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelGetGroupInfo(kernelArg, deviceArg, keyArg, valueArg, sizeRetArg)
	},
	spec.KernelRetain: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelRetain(kernelArg)
	},
	spec.KernelRelease: func(s *Session, a []uint64) error {
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.kernelRelease(kernelArg)
	},
	spec.EventCreate: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[1]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventCreate(contextArg, eventArg)
	},
	spec.UserEventCreate: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[1]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.userEventCreate(contextArg, eventArg)
	},
	spec.EventSetStatus: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		statusArg := abi.EventStatus(i32(&a[1]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventSetStatus(eventArg, statusArg)
	},
	spec.EventsWait: func(s *Session, a []uint64) error {
		eventsArg := objectsArg[*event](s, "events", i32(&a[1]), uint64(i32(&a[0])))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventsWait(eventsArg)
	},
	spec.EventGetInfo: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		keyArg := abi.EventInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventGetInfo(eventArg, keyArg, valueArg, sizeRetArg)
	},
	spec.EventGetProfilingInfo: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		keyArg := abi.ProfilingInfo(i32(&a[1]))
		valueArg := listArg[byte](s, "value", i32(&a[3]), a[2], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventGetProfilingInfo(eventArg, keyArg, valueArg, sizeRetArg)
	},
	spec.EventSetCallback: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		statusArg := abi.EventStatus(i32(&a[1]))
		notifyArg := abi.GuestPtr(i32(&a[2]))
		userDataArg := abi.GuestPtr(i32(&a[3]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventSetCallback(eventArg, statusArg, notifyArg, userDataArg)
	},
	spec.EventRetain: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventRetain(eventArg)
	},
	spec.EventRelease: func(s *Session, a []uint64) error {
		eventArg := objectArg[*event](s, "event", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.eventRelease(eventArg)
	},
	spec.USMHostAlloc: func(s *Session, a []uint64) error {
		resultArg := clearedArg[abi.USMPtr](s, "result", i32(&a[0]))
		contextArg := objectArg[*context](s, "context", i32(&a[1]))
		propertiesArg := propertiesArg[uint64](s, "properties", i32(&a[2]))
		sizeArg := a[3]
		alignmentArg := i32(&a[4])
		storageArg := abi.GuestPtr(i32(&a[5]))
		storageSizeArg := a[6]
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmHostAlloc(resultArg, contextArg, propertiesArg, sizeArg, alignmentArg, storageArg, storageSizeArg)
	},
	spec.USMSharedAlloc: func(s *Session, a []uint64) error {
		resultArg := clearedArg[abi.USMPtr](s, "result", i32(&a[0]))
		contextArg := objectArg[*context](s, "context", i32(&a[1]))
		deviceArg := objectArg[*device](s, "device", i32(&a[2]))
		propertiesArg := propertiesArg[uint64](s, "properties", i32(&a[3]))
		sizeArg := a[4]
		alignmentArg := i32(&a[5])
		storageArg := abi.GuestPtr(i32(&a[6]))
		storageSizeArg := a[7]
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmSharedAlloc(resultArg, contextArg, deviceArg, propertiesArg, sizeArg, alignmentArg, storageArg, storageSizeArg)
	},
	spec.USMDeviceAlloc: func(s *Session, a []uint64) error {
		resultArg := clearedArg[abi.USMPtr](s, "result", i32(&a[0]))
		contextArg := objectArg[*context](s, "context", i32(&a[1]))
		deviceArg := objectArg[*device](s, "device", i32(&a[2]))
		propertiesArg := propertiesArg[uint64](s, "properties", i32(&a[3]))
		sizeArg := a[4]
		alignmentArg := i32(&a[5])
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmDeviceAlloc(resultArg, contextArg, deviceArg, propertiesArg, sizeArg, alignmentArg)
	},
	spec.USMPitchedAlloc: func(s *Session, a []uint64) error {
		resultArg := clearedArg[abi.USMPtr](s, "result", i32(&a[0]))
		pitchArg := pointerArg[uint64](s, "pitch", i32(&a[1]), required)
		contextArg := objectArg[*context](s, "context", i32(&a[2]))
		deviceArg := objectArg[*device](s, "device", i32(&a[3]))
		propertiesArg := propertiesArg[uint64](s, "properties", i32(&a[4]))
		widthArg := a[5]
		heightArg := a[6]
		elementSizeArg := i32(&a[7])
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmPitchedAlloc(resultArg, pitchArg, contextArg, deviceArg, propertiesArg, widthArg, heightArg, elementSizeArg)
	},
	spec.USMFree: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmFree(contextArg, ptrArg)
	},
	spec.USMGetMemAllocInfo: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		keyArg := abi.AllocInfo(i32(&a[2]))
		valueArg := listArg[byte](s, "value", i32(&a[4]), a[3], optional)
		sizeRetArg := pointerArg[uint64](s, "size_ret", i32(&a[5]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmGetMemAllocInfo(contextArg, ptrArg, keyArg, valueArg, sizeRetArg)
	},
	spec.USMImport: func(s *Session, a []uint64) error {
		ptrArg := abi.USMPtr(a[0])
		sizeArg := a[1]
		contextArg := objectArg[*context](s, "context", i32(&a[2]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmImport(ptrArg, sizeArg, contextArg)
	},
	spec.USMRelease: func(s *Session, a []uint64) error {
		ptrArg := abi.USMPtr(a[0])
		contextArg := objectArg[*context](s, "context", i32(&a[1]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmRelease(ptrArg, contextArg)
	},
	spec.USMEnqueueMemcpy: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		blockingArg := i32(&a[1]) != 0
		dstArg := abi.USMPtr(a[2])
		srcArg := abi.USMPtr(a[3])
		sizeArg := a[4]
		waitListArg := s.waitListArg(i32(&a[6]), uint64(i32(&a[5])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[7]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueMemcpy(queueArg, blockingArg, dstArg, srcArg, sizeArg, waitListArg, eventArg)
	},
	spec.USMEnqueueMemset: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		valueArg := int32(i32(&a[2]))
		sizeArg := a[3]
		waitListArg := s.waitListArg(i32(&a[5]), uint64(i32(&a[4])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[6]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueMemset(queueArg, ptrArg, valueArg, sizeArg, waitListArg, eventArg)
	},
	spec.USMEnqueueFill: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		patternArg := listArg[byte](s, "pattern", i32(&a[2]), a[3], required)
		sizeArg := a[4]
		waitListArg := s.waitListArg(i32(&a[6]), uint64(i32(&a[5])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[7]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueFill(queueArg, ptrArg, patternArg, sizeArg, waitListArg, eventArg)
	},
	spec.USMEnqueueMemcpy2D: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		blockingArg := i32(&a[1]) != 0
		dstArg := abi.USMPtr(a[2])
		dstPitchArg := a[3]
		srcArg := abi.USMPtr(a[4])
		srcPitchArg := a[5]
		widthArg := a[6]
		heightArg := a[7]
		waitListArg := s.waitListArg(i32(&a[9]), uint64(i32(&a[8])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[10]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueMemcpy2D(queueArg, blockingArg, dstArg, dstPitchArg, srcArg, srcPitchArg, widthArg, heightArg, waitListArg, eventArg)
	},
	spec.USMEnqueueMemset2D: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		pitchArg := a[2]
		valueArg := int32(i32(&a[3]))
		widthArg := a[4]
		heightArg := a[5]
		waitListArg := s.waitListArg(i32(&a[7]), uint64(i32(&a[6])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[8]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueMemset2D(queueArg, ptrArg, pitchArg, valueArg, widthArg, heightArg, waitListArg, eventArg)
	},
	spec.USMEnqueueFill2D: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		pitchArg := a[2]
		patternArg := listArg[byte](s, "pattern", i32(&a[4]), a[3], required)
		widthArg := a[5]
		heightArg := a[6]
		waitListArg := s.waitListArg(i32(&a[8]), uint64(i32(&a[7])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[9]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueFill2D(queueArg, ptrArg, pitchArg, patternArg, widthArg, heightArg, waitListArg, eventArg)
	},
	spec.USMEnqueuePrefetch: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		sizeArg := a[2]
		flagsArg := abi.MigrationFlags(a[3])
		waitListArg := s.waitListArg(i32(&a[5]), uint64(i32(&a[4])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[6]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueuePrefetch(queueArg, ptrArg, sizeArg, flagsArg, waitListArg, eventArg)
	},
	spec.USMEnqueueMemAdvise: func(s *Session, a []uint64) error {
		queueArg := objectArg[*queue](s, "queue", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		sizeArg := a[2]
		adviceArg := abi.Advice(i32(&a[3]))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmEnqueueMemAdvise(queueArg, ptrArg, sizeArg, adviceArg, eventArg)
	},
	spec.CommandBufferCreate: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		deviceArg := objectArg[*device](s, "device", i32(&a[1]))
		descArg := pointerArg[abi.CommandBufferDesc](s, "desc", i32(&a[2]), optional)
		commandBufferArg := pointerArg[abi.CommandBuffer](s, "command_buffer", i32(&a[3]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferCreate(contextArg, deviceArg, descArg, commandBufferArg)
	},
	spec.CommandBufferRetain: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferRetain(commandBufferArg)
	},
	spec.CommandBufferRelease: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferRelease(commandBufferArg)
	},
	spec.CommandBufferNDRangeKernel: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		kernelArg := objectArg[*kernel](s, "kernel", i32(&a[1]))
		s.dimensionsArg(i32(&a[2]))
		globalOffsetArg := listArg[uint64](s, "global_offset", i32(&a[3]), uint64(i32(&a[2])), optional)
		globalSizeArg := listArg[uint64](s, "global_size", i32(&a[4]), uint64(i32(&a[2])), required)
		localSizeArg := listArg[uint64](s, "local_size", i32(&a[5]), uint64(i32(&a[2])), optional)
		syncPointsArg := s.syncListArg(i32(&a[7]), uint64(i32(&a[6])))
		syncPointArg := pointerArg[abi.SyncPoint](s, "sync_point", i32(&a[8]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferNDRangeKernel(commandBufferArg, kernelArg, globalOffsetArg, globalSizeArg, localSizeArg, syncPointsArg, syncPointArg)
	},
	spec.CommandBufferMemcpyUSM: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		dstArg := abi.USMPtr(a[1])
		srcArg := abi.USMPtr(a[2])
		sizeArg := a[3]
		syncPointsArg := s.syncListArg(i32(&a[5]), uint64(i32(&a[4])))
		syncPointArg := pointerArg[abi.SyncPoint](s, "sync_point", i32(&a[6]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferMemcpyUSM(commandBufferArg, dstArg, srcArg, sizeArg, syncPointsArg, syncPointArg)
	},
	spec.CommandBufferFillUSM: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		patternArg := listArg[byte](s, "pattern", i32(&a[2]), a[3], required)
		sizeArg := a[4]
		syncPointsArg := s.syncListArg(i32(&a[6]), uint64(i32(&a[5])))
		syncPointArg := pointerArg[abi.SyncPoint](s, "sync_point", i32(&a[7]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferFillUSM(commandBufferArg, ptrArg, patternArg, sizeArg, syncPointsArg, syncPointArg)
	},
	spec.CommandBufferPrefetchUSM: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		sizeArg := a[2]
		flagsArg := abi.MigrationFlags(a[3])
		syncPointsArg := s.syncListArg(i32(&a[5]), uint64(i32(&a[4])))
		syncPointArg := pointerArg[abi.SyncPoint](s, "sync_point", i32(&a[6]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferPrefetchUSM(commandBufferArg, ptrArg, sizeArg, flagsArg, syncPointsArg, syncPointArg)
	},
	spec.CommandBufferAdviseUSM: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		sizeArg := a[2]
		adviceArg := abi.Advice(i32(&a[3]))
		syncPointsArg := s.syncListArg(i32(&a[5]), uint64(i32(&a[4])))
		syncPointArg := pointerArg[abi.SyncPoint](s, "sync_point", i32(&a[6]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferAdviseUSM(commandBufferArg, ptrArg, sizeArg, adviceArg, syncPointsArg, syncPointArg)
	},
	spec.CommandBufferFinalize: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.commandBufferFinalize(commandBufferArg)
	},
	spec.EnqueueCommandBuffer: func(s *Session, a []uint64) error {
		commandBufferArg := objectArg[*commandBuffer](s, "command_buffer", i32(&a[0]))
		queueArg := objectArg[*queue](s, "queue", i32(&a[1]))
		waitListArg := s.waitListArg(i32(&a[3]), uint64(i32(&a[2])))
		eventArg := pointerArg[abi.Event](s, "event", i32(&a[4]), optional)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.enqueueCommandBuffer(commandBufferArg, queueArg, waitListArg, eventArg)
	},
	spec.PluginGetLastError: func(s *Session, a []uint64) error {
		messageArg := listArg[byte](s, "message", i32(&a[0]), a[1], required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.pluginGetLastError(messageArg)
	},
	spec.USMStorageSize: func(s *Session, a []uint64) error {
		sizeArg := a[0]
		alignmentArg := i32(&a[1])
		storageSizeArg := pointerArg[uint64](s, "storage_size", i32(&a[2]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmStorageSize(sizeArg, alignmentArg, storageSizeArg)
	},
	spec.USMReclaim: func(s *Session, a []uint64) error {
		waitArg := i32(&a[0]) != 0
		storageArg := pointerArg[abi.GuestPtr](s, "storage", i32(&a[1]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmReclaim(waitArg, storageArg)
	},
	spec.USMWatchReclaim: func(s *Session, a []uint64) error {
		flagArg := abi.GuestPtr(i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmWatchReclaim(flagArg)
	},
	spec.USMGetView: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		ptrArg := abi.USMPtr(a[1])
		viewArg := clearedArg[abi.GuestPtr](s, "view", i32(&a[2]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmGetView(contextArg, ptrArg, viewArg)
	},
	spec.USMFromView: func(s *Session, a []uint64) error {
		contextArg := objectArg[*context](s, "context", i32(&a[0]))
		viewArg := abi.GuestPtr(i32(&a[1]))
		resultArg := clearedArg[abi.USMPtr](s, "result", i32(&a[2]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.usmFromView(contextArg, viewArg, resultArg)
	},
	spec.TakeCallback: func(s *Session, a []uint64) error {
		callbackArg := pointerArg[abi.Callback](s, "callback", i32(&a[0]), required)
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.takeCallback(callbackArg)
	},
	spec.ResumeWait: func(s *Session, a []uint64) error {
		ticketArg := int32(i32(&a[0]))
		if s.badArgument != nil {
			return s.badArgument
		}
		return s.resumeWait(ticketArg)
	},
}
