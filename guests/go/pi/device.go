//go:build wasip1

package pi

import (
	"encoding/binary"
	"runtime"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/raw"
)

// Platform is a group of devices that can share a context.
type Platform abi.Platform

// Platforms lists the platforms of every backend.
func Platforms() ([]Platform, error) { return list[Platform](raw.PlatformsGet) }

// Devices lists the platform's devices of the given types, which may be none.
func (p Platform) Devices(types abi.DeviceType) ([]Device, error) {
	return list[Device](func(room uint32, devices *abi.Device, count *uint32) abi.Result {
		return raw.DevicesGet(abi.Platform(p), types, room, devices, count)
	})
}

// Device is a device. It lives as long as the run, so it has no Close.
type Device abi.Device

// Image is device code.
type Image struct {
	// Target says what it was built for, such as "nvptx64" or "spir64".
	Target string
	Code   []byte
}

// PTX is an image for NVIDIA GPUs.
func PTX(code []byte) Image { return Image{Target: "nvptx64", Code: code} }

func targetsOf(images []Image) (*pointerList, error) {
	targets := new(pointerList)
	for _, image := range images {
		target, err := cString("target", image.Target)
		if err != nil {
			return nil, err
		}
		targets.add(target)
	}
	return targets, nil
}

// DefaultDevice picks the best device, preferring one that runs one of the images.
func DefaultDevice(images ...Image) (Device, error) {
	return SelectDevice(abi.DeviceTypeAll, images...)
}

// SelectDevice is [DefaultDevice] among devices of the given types.
func SelectDevice(types abi.DeviceType, images ...Image) (Device, error) {
	targets, err := targetsOf(images)
	if err != nil {
		return 0, err
	}
	defer runtime.KeepAlive(targets)
	var device abi.Device
	err = Check(raw.DeviceSelect(types, uint32(len(images)), targets.first(), &device))
	return Device(device), err
}

// SelectImage picks the first image that the device runs.
func (d Device) SelectImage(images ...Image) (Image, error) {
	targets, err := targetsOf(images)
	if err != nil {
		return Image{}, err
	}
	binaries := new(pointerList)
	defer runtime.KeepAlive([]*pointerList{targets, binaries})
	for _, target := range targets.addresses {
		binaries.add(binary.LittleEndian.AppendUint32(make([]byte, abi.DeviceBinaryTargetOffset), uint32(target)))
	}
	var index uint32
	if err := Check(raw.DeviceSelectBinary(abi.Device(d), binaries.first(), uint32(len(images)), &index)); err != nil {
		return Image{}, err
	}
	return images[index], nil
}

// Name returns the device's name.
func (d Device) Name() (string, error) { return InfoString(d, abi.DeviceInfoName) }

// Clocks reads the device's clock, which [Event.Time] uses, and the host's.
func (d Device) Clocks() (device, host time.Duration, err error) {
	var deviceTime, hostTime uint64
	err = Check(raw.GetDeviceAndHostTimer(abi.Device(d), &deviceTime, &hostTime))
	return time.Duration(deviceTime), time.Duration(hostTime), err
}

// PeerLink is one device's access to the device memory of another.
type PeerLink struct{ Device, Peer Device }

// Enable lets kernels on the device reach the peer's memory.
func (l PeerLink) Enable() error {
	return Check(raw.EnablePeerAccess(abi.Device(l.Device), abi.Device(l.Peer)))
}

// Disable undoes Enable.
func (l PeerLink) Disable() error {
	return Check(raw.DisablePeerAccess(abi.Device(l.Device), abi.Device(l.Peer)))
}

// Context owns memory, programs and queues.
type Context abi.Context

// NewContext makes a context over devices of one platform.
func NewContext(devices ...Device) (Context, error) {
	var context abi.Context
	err := Check(raw.ContextCreate(nil, uint32(len(devices)), first[abi.Device](devices), 0, 0, &context))
	return Context(context), err
}

// Devices lists the context's devices.
func (c Context) Devices() ([]Device, error) { return InfoList[Device](c, abi.ContextInfoDevices) }

// Retain adds a reference, which needs a Close of its own.
func (c Context) Retain() error { return Check(raw.ContextRetain(abi.Context(c))) }

// Close drops a reference.
func (c Context) Close() error { return Check(raw.ContextRelease(abi.Context(c))) }
