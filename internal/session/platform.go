package session

import (
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/plugins"
)

type platform struct {
	object
	info    *plugins.Platform
	devices []*device
}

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
