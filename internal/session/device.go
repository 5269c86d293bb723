package session

import (
	"fmt"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

type device struct {
	object
	id       plugins.DeviceID
	info     *plugins.Device
	platform *platform
	// peers are those that it has been given access to.
	peers map[*device]bool
}

func (d *device) String() string { return fmt.Sprintf("device %d (%s)", d.handle, d.info.Name) }

func (s *Session) deviceRetain(*device) error  { return nil }
func (s *Session) deviceRelease(*device) error { return nil }

func (s *Session) getDeviceAndHostTimer(d *device, deviceTime, hostTime *uint64) error {
	status, err := wire.Status.Call(d.backend.Client, d.id)
	if err == nil {
		set(deviceTime, status.DeviceTime)
		set(hostTime, status.HostTime)
	}
	return err
}

func (s *Session) deviceGetInfo(d *device, key abi.DeviceInfo, value []byte, sizeRet *uint64) error {
	q, info := query{value, sizeRet}, d.info
	switch key {
	case abi.DeviceInfoType:
		return answer(q, info.Type)
	case abi.DeviceInfoVendorID:
		return answer(q, info.VendorID)
	case abi.DeviceInfoMaxComputeUnits:
		return answer(q, info.ComputeUnits)
	case abi.DeviceInfoMaxWorkItemDimensions:
		return answer(q, uint32(len(info.MaxGroup)))
	case abi.DeviceInfoMaxWorkGroupSize:
		return answer(q, uint64(info.MaxGroupSize))
	case abi.DeviceInfoMaxWorkItemSizes:
		return answerSizes(q, info.MaxGroup)
	case abi.DeviceInfoMaxMemAllocSize:
		return answer(q, info.MaxAllocation)
	case abi.DeviceInfoMaxParameterSize:
		return answer(q, info.MaxParameterSize)
	case abi.DeviceInfoMemBaseAddrAlign:
		return answer(q, uint32(8*leastAlignment))
	case abi.DeviceInfoGlobalMemSize:
		return answer(q, info.GlobalMemory)
	case abi.DeviceInfoLocalMemSize:
		return answer(q, info.LocalMemory)
	case abi.DeviceInfoProfilingTimerResolution:
		return answer(q, info.TimerResolution)
	case abi.DeviceInfoAvailable, abi.DeviceInfoTimestampRecordingSupport:
		return answerBool(q, true)
	case abi.DeviceInfoQueueProperties:
		return answer(q, abi.QueueOutOfOrderExecModeEnable|abi.QueueProfilingEnable)
	case abi.DeviceInfoName:
		return answerText(q, info.Name)
	case abi.DeviceInfoVendor:
		return answerText(q, info.Vendor)
	case abi.DeviceInfoDriverVersion:
		return answerText(q, info.DriverVersion)
	case abi.DeviceInfoVersion:
		return answerText(q, info.Version)
	case abi.DeviceInfoExtensions:
		return answerText(q, info.Extensions)
	case abi.DeviceInfoPlatform:
		return answer(q, d.platform.handle)
	case abi.DeviceInfoHostUnifiedMemory:
		return answerBool(q, info.Integrated)
	case abi.DeviceInfoReferenceCount:
		return answer(q, d.refs)
	case abi.DeviceInfoUUID:
		return answer(q, info.UUID)
	case abi.DeviceInfoUSMHostSupport, abi.DeviceInfoUSMDeviceSupport, abi.DeviceInfoUSMSingleSharedSupport,
		abi.DeviceInfoUSMCrossSharedSupport, abi.DeviceInfoUSMSystemSharedSupport:
		return answer(q, inKeyOrder(info.USM)[key-abi.DeviceInfoUSMHostSupport])
	case abi.DeviceInfoNativeUSMHostSupport, abi.DeviceInfoNativeUSMDeviceSupport, abi.DeviceInfoNativeUSMSingleSharedSupport,
		abi.DeviceInfoNativeUSMCrossSharedSupport, abi.DeviceInfoNativeUSMSystemSharedSupport:
		return answer(q, inKeyOrder(info.NativeUSM)[key-abi.DeviceInfoNativeUSMHostSupport])
	case abi.DeviceInfoPCIAddress:
		return answerText(q, info.PCIAddress)
	case abi.DeviceInfoFreeMemory:
		d.backend.idleDevice.trim(0) // what only the pool holds is free
		status, err := wire.Status.Call(d.backend.Client, d.id)
		if err != nil {
			return err
		}
		return answer(q, status.FreeMemory)
	case abi.DeviceInfoAtomic64:
		return answerBool(q, info.Atomic64)
	case abi.DeviceInfoBackendVersion:
		return answerText(q, info.BackendVersion)
	case abi.DeviceInfoAspects:
		return answer(q, aspects.Of(info.USM))
	case abi.DeviceInfoNativeAspects:
		return answer(q, aspects.Of(info.NativeUSM))
	case abi.DeviceInfoTableAspects:
		table, err := s.config.Aspects()
		if err != nil {
			return err
		}
		return answer(q, table.Claims(info.Architecture))
	case abi.DeviceInfoArchitecture:
		return answerText(q, info.Architecture)
	case abi.DeviceInfoImageTargets:
		return answerText(q, strings.Join(info.Targets, " "))
	case abi.DeviceInfoSimulated:
		return answerBool(q, d.backend.Description.Simulated)
	}
	return unknownKey(key)
}

func inKeyOrder(u plugins.USMSupport) [5]abi.USMCapabilities {
	return [...]abi.USMCapabilities{u.Host, u.Device, u.SingleShared, u.CrossShared, u.System}
}
