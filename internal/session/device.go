package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

type platform struct {
	object
	info    *plugins.Platform
	devices []*device
}

type device struct {
	object
	id       plugins.DeviceID
	info     *plugins.Device
	platform *platform
	// peers are those that it has been given access to.
	peers map[*device]bool
}

func (d *device) String() string { return fmt.Sprintf("device %d (%s)", d.handle, d.info.Name) }

func (s *Session) addPlatforms(listed []selection.Platform) {
	s.listed = listed
	for _, entry := range listed {
		p := &platform{info: entry.Info}
		s.handles.add(p, s.backends[entry.Backend])
		s.platforms = append(s.platforms, p)
		for _, entry := range entry.Devices {
			d := &device{id: entry.ID, info: entry.Info, platform: p, peers: map[*device]bool{}}
			s.handles.add(d, p.backend)
			p.devices = append(p.devices, d)
		}
	}
}

func (s *Session) platformsGet(entries uint32, out []abi.Platform, count *uint32) error {
	if len(s.platforms) == 0 && count == nil && len(out) > 0 {
		return abi.Errorf(abi.ErrDeviceNotFound, "no platform has a device that passes the filters")
	}
	return listHandles(s.platforms, entries, out, count)
}

func (s *Session) platformGetInfo(p *platform, key abi.PlatformInfo, value []byte, sizeRet *uint64) error {
	q := query{value, sizeRet}
	switch key {
	case abi.PlatformInfoProfile:
		return answerText(q, p.info.Profile)
	case abi.PlatformInfoVersion:
		return answerText(q, p.info.Version)
	case abi.PlatformInfoName:
		return answerText(q, p.info.Name)
	case abi.PlatformInfoVendor:
		return answerText(q, p.info.Vendor)
	case abi.PlatformInfoExtensions:
		return answerText(q, p.info.Extensions)
	case abi.PlatformInfoBackend:
		return answer(q, p.info.Backend)
	}
	return unknownKey(key)
}

func checkDeviceType(types abi.DeviceType) error {
	const known = abi.DeviceTypeDefault | abi.DeviceTypeCPU | abi.DeviceTypeGPU | abi.DeviceTypeAcc | abi.DeviceTypeCustom
	if types != abi.DeviceTypeAll && (types == 0 || types&^known != 0) {
		return abi.Errorf(abi.ErrInvalidDeviceType, "%v is not a set of device types", types)
	}
	return nil
}

func (s *Session) devicesGet(p *platform, types abi.DeviceType, entries uint32, out []abi.Device, count *uint32) error {
	if err := checkDeviceType(types); err != nil {
		return err
	}
	var found []*device
	for i, d := range p.devices {
		if types&d.info.Type != 0 || types&abi.DeviceTypeDefault != 0 && i == 0 {
			found = append(found, d)
		}
	}
	if len(found) == 0 && count == nil && len(out) > 0 {
		return abi.Errorf(abi.ErrDeviceNotFound, "the platform %s has no device of type %v", p.info.Name, types)
	}
	return listHandles(found, entries, out, count)
}

func (s *Session) deviceSelect(types abi.DeviceType, targetList []abi.GuestPtr, out *abi.Device) error {
	if err := checkDeviceType(types); err != nil {
		return err
	}
	const maxTargets = 256
	if len(targetList) > maxTargets {
		return abi.Errorf(abi.ErrInvalidValue, "%d targets are over the limit of %d", len(targetList), maxTargets)
	}
	targets := make([]string, len(targetList))
	for i, address := range targetList {
		var err error
		if targets[i], err = s.guestText("a target", address); err != nil {
			return err
		}
	}
	p, d, ok := selection.Choose(s.listed, types, targets, s.config.Options.Reverted)
	if !ok {
		return abi.Errorf(abi.ErrDeviceNotFound, "no device of type %v passes the filters", types)
	}
	*out = abi.Device(s.platforms[p].devices[d].handle)
	return nil
}

func (s *Session) deviceSelectBinary(d *device, binaries []abi.GuestPtr, index *uint32) error {
	if len(binaries) == 0 || len(binaries) > maxList {
		return abi.Errorf(abi.ErrInvalidValue, "num_binaries is %d, not 1 to %d", len(binaries), maxList)
	}
	const targetField = abi.DeviceBinaryTargetOffset / 4
	for i, address := range binaries {
		fields, err := guestList[abi.GuestPtr](s, "an entry of binaries", uint32(address), targetField+1)
		if err != nil {
			return err
		}
		target, err := s.guestText("DeviceTargetSpec", fields[targetField])
		if err != nil {
			return err
		}
		if slices.Contains(d.info.Targets, target) {
			*index = uint32(i)
			return nil
		}
	}
	return abi.Errorf(abi.ErrInvalidBinary, "no image is for a target that %v runs (%s)", d, strings.Join(d.info.Targets, ", "))
}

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
