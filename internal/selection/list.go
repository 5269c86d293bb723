// Package selection decides which devices a guest sees, in what order, and
// which one its default selector picks. It follows DPC++'s rules.
package selection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
)

// Filters narrow the list of devices. A blank one is not set.
type Filters struct {
	// Device is --device, in the grammar of ONEAPI_DEVICE_SELECTOR. It overrides both variables.
	Device               string
	OneAPIDeviceSelector string
	SYCLDeviceFilter     string
}

// Platform is a platform with at least one device that the guest sees.
type Platform struct {
	// Backend is an index among the descriptions given to [List].
	Backend int
	Info    *plugins.Platform
	Devices []Device
}

// Device is a device that the guest sees.
type Device struct {
	ID plugins.DeviceID
	// Number is what filters call it: its place among all devices of the same
	// native API, hidden ones included.
	Number int
	Info   *plugins.Device
}

// List returns the platforms and devices that pass the filters, in the order
// that the guest sees them.
func List(backends []plugins.Description, filters Filters, reverted []string) (platforms []Platform, warnings []string, err error) {
	filter, err := filters.parse()
	if err != nil {
		return nil, nil, err
	}
	platforms = number(backends)
	warnings = filter.warnings(platforms)
	for i := range platforms {
		api := platforms[i].Info.Backend
		platforms[i].Devices = slices.DeleteFunc(platforms[i].Devices, func(d Device) bool { return !filter.passes(api, d) })
	}
	platforms = slices.DeleteFunc(platforms, func(p Platform) bool { return len(p.Devices) == 0 })
	if !slices.Contains(reverted, fix.SelectByImage) {
		slices.SortStableFunc(platforms, func(a, b Platform) int { return rank(a) - rank(b) })
	}
	return platforms, warnings, nil
}

// Check reports a filter that [List] would refuse, with no need for a backend.
func (f Filters) Check() error {
	_, err := f.parse()
	return err
}

// rank puts OpenCL last, so that a card's native platform precedes its twin.
func rank(p Platform) int {
	if p.Info.Backend == abi.BackendOpenCL {
		return 1
	}
	return 0
}

func number(backends []plugins.Description) []Platform {
	var platforms []Platform
	counts := map[abi.Backend]int{}
	for b := range backends {
		var id plugins.DeviceID
		for p := range backends[b].Platforms {
			info := &backends[b].Platforms[p]
			platform := Platform{Backend: b, Info: info}
			for d := range info.Devices {
				platform.Devices = append(platform.Devices, Device{ID: id, Number: counts[info.Backend], Info: &info.Devices[d]})
				id++
				counts[info.Backend]++
			}
			platforms = append(platforms, platform)
		}
	}
	return platforms
}

func (f Filters) parse() (filter, error) {
	set := func(value string) bool { return strings.TrimSpace(value) != "" }
	switch {
	case set(f.Device):
		return parseFilter("--device", f.Device, parseSelector)
	case set(f.OneAPIDeviceSelector) && set(f.SYCLDeviceFilter):
		return filter{}, abi.Errorf(abi.ErrInvalidValue, "ONEAPI_DEVICE_SELECTOR and SYCL_DEVICE_FILTER are both set: unset one, or use --device")
	case set(f.OneAPIDeviceSelector):
		return parseFilter("ONEAPI_DEVICE_SELECTOR", f.OneAPIDeviceSelector, parseSelector)
	case set(f.SYCLDeviceFilter):
		return parseFilter("SYCL_DEVICE_FILTER", f.SYCLDeviceFilter, parseDeviceFilter)
	}
	return filter{}, nil
}

// filter is either grammar, parsed. With no rule that accepts, it accepts
// whatever it does not discard.
type filter struct {
	source          string
	accept, discard []rule
}

func parseFilter(source, value string, parse func(string) (filter, error)) (filter, error) {
	f, err := parse(strings.ToLower(value))
	if err != nil {
		return filter{}, abi.Errorf(abi.ErrInvalidValue, "%s %q: %v", source, value, err)
	}
	f.source = source
	return f, nil
}

func (f filter) passes(api abi.Backend, d Device) bool {
	matches := func(r rule) bool { return r.matches(api, d) }
	return (len(f.accept) == 0 || slices.ContainsFunc(f.accept, matches)) && !slices.ContainsFunc(f.discard, matches)
}

// warnings names each rule that asks for a device and finds none.
func (f filter) warnings(all []Platform) []string {
	var warnings []string
	for _, r := range f.accept {
		found := slices.ContainsFunc(all, func(p Platform) bool {
			return slices.ContainsFunc(p.Devices, func(d Device) bool { return r.matches(p.Info.Backend, d) })
		})
		switch {
		case r.subDevice:
			warnings = append(warnings, fmt.Sprintf("%s: %q matches no device: pihost has no sub-devices", f.source, r.text))
		case !found && !r.namesHost():
			warnings = append(warnings, fmt.Sprintf("%s: %q matches no device", f.source, r.text))
		}
	}
	return warnings
}
