package selection

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
)

func platform(api abi.Backend, target string, kinds ...abi.DeviceType) plugins.Platform {
	p := plugins.Platform{Backend: api}
	for _, kind := range kinds {
		p.Devices = append(p.Devices, plugins.Device{Type: kind, Targets: []string{target}})
	}
	return p
}

// machine has two cards with an OpenCL twin of the first, and a second backend.
func machine() []plugins.Description {
	return []plugins.Description{
		{Platforms: []plugins.Platform{
			platform(abi.BackendOpenCL, "spir64", abi.DeviceTypeGPU),
			platform(abi.BackendCUDA, "nvptx64", abi.DeviceTypeGPU, abi.DeviceTypeGPU),
		}},
		{Platforms: []plugins.Platform{platform(abi.BackendOpenCL, "spir64_x86_64", abi.DeviceTypeAcc, abi.DeviceTypeCPU)}},
	}
}

func label(p Platform, d Device) string {
	return fmt.Sprintf("%s:%d", BackendName(p.Info.Backend), d.Number)
}

func labels(platforms []Platform) string {
	var all []string
	for _, p := range platforms {
		for _, d := range p.Devices {
			all = append(all, label(p, d))
		}
	}
	return strings.Join(all, " ")
}

func selector(value string) Filters     { return Filters{OneAPIDeviceSelector: value} }
func deviceFilter(value string) Filters { return Filters{SYCLDeviceFilter: value} }

func TestFilters(t *testing.T) {
	const all = "cuda:0 cuda:1 opencl:0 opencl:1 opencl:2"
	for _, c := range []struct {
		filters       Filters
		want, warning string
	}{
		{Filters{}, all, ""},
		{selector(" "), all, ""},
		{selector("*:*"), all, ""},
		{selector("cuda:*"), "cuda:0 cuda:1", ""},
		{selector("CUDA:GPU"), "cuda:0 cuda:1", ""},
		{selector("cuda:gpu,0,*;*:gpu"), "cuda:0 cuda:1 opencl:0", ""},
		{selector(" opencl : fpga, 2 ; cuda:1;\r"), "cuda:1 opencl:1 opencl:2", ""},
		{selector("*:gpu;!cuda:0"), "cuda:1 opencl:0", ""},
		{selector("!opencl:*"), "cuda:0 cuda:1", ""},
		{selector("!cuda:0.*"), all, ""},
		{selector("level_zero:*;cuda:0"), "cuda:0", `"level_zero:*" matches no device`},
		{selector("cuda:0.1"), "", "no sub-devices"},
		{deviceFilter("cuda:gpu,host"), "cuda:0 cuda:1", ""},
		{deviceFilter("CUDA:GPU"), "cuda:0 cuda:1", ""},
		{deviceFilter("ext_oneapi_cuda:gpu:1"), "cuda:1", ""},
		{deviceFilter("cpu,acc"), "opencl:1 opencl:2", ""},
		{deviceFilter("1"), "cuda:1 opencl:1", ""},
		{deviceFilter("opencl::2"), "opencl:2", ""},
		{deviceFilter("*:*:0"), "cuda:0 opencl:0", ""},
		{deviceFilter("hip"), "", `SYCL_DEVICE_FILTER: "hip" matches no device`},
		{Filters{Device: "cuda:1", OneAPIDeviceSelector: "opencl:*", SYCLDeviceFilter: "bad"}, "cuda:1", ""},
	} {
		platforms, warnings, err := List(machine(), c.filters, nil)
		warning := strings.Join(warnings, "\n")
		if got := labels(platforms); err != nil || got != c.want || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%+v: got %q, %q, %v; want %q, %q", c.filters, got, warning, err, c.want, c.warning)
		}
	}
}

func TestBadFilters(t *testing.T) {
	for filters, want := range map[Filters]string{
		selector("cuda"):                                     `ONEAPI_DEVICE_SELECTOR "cuda": "cuda" is incomplete`,
		selector("cuda:"):                                    "is incomplete",
		selector(";"):                                        "holds no rule",
		selector("gpu"):                                      `unknown backend "gpu"`,
		selector("cuda:acc"):                                 `unknown device "acc"`,
		selector("cuda:-1"):                                  `unknown device "-1"`,
		selector("cuda:99999999999"):                         "unknown device",
		selector("cuda:gpu:0"):                               "second colon",
		selector("cuda:*,opencl:*"):                          `";" separates rules`,
		selector("cuda:*.1"):                                 "a number after a *",
		selector("cuda:0.0.0.0"):                             "deeper than",
		selector("!cuda:0;cuda:*"):                           "must come last",
		deviceFilter("cuda:fast"):                            `cannot place "fast"`,
		deviceFilter("gpu:cuda"):                             `cannot place "cuda"`,
		deviceFilter("cuda:gpu:0:1"):                         `cannot place "1"`,
		{Device: "vulkan:*"}:                                 `--device "vulkan:*": unknown backend`,
		{OneAPIDeviceSelector: "*:*", SYCLDeviceFilter: "*"}: "both set",
	} {
		_, _, err := List(machine(), filters, nil)
		if !errors.Is(err, abi.ErrInvalidValue) || !strings.Contains(err.Error(), want) || filters.Check() == nil {
			t.Errorf("%+v: got %v, want %q", filters, err, want)
		}
	}
}

func TestDevicesKeepTheirBackendsIDs(t *testing.T) {
	backends := machine()
	platforms, _, err := List(backends, selector("cuda:1;opencl:cpu"), nil)
	if err != nil {
		t.Fatal(err)
	}
	card, cpu := platforms[0].Devices[0], platforms[1].Devices[0]
	if platforms[0].Backend != 0 || card.ID != 2 || card.Info != &backends[0].Platforms[1].Devices[1] {
		t.Errorf("the card is %+v of backend %d", card, platforms[0].Backend)
	}
	if platforms[1].Backend != 1 || cpu.ID != 1 {
		t.Errorf("the CPU is %+v of backend %d", cpu, platforms[1].Backend)
	}
}

func TestChoose(t *testing.T) {
	reverted := []string{fix.SelectByImage}
	for _, c := range []struct {
		types    abi.DeviceType
		target   string
		reverted []string
		want     string
		score    int
	}{
		{abi.DeviceTypeAll, "", nil, "cuda:0", 500},
		{abi.DeviceTypeDefault, "nvptx64", nil, "cuda:0", 1500},
		{abi.DeviceTypeAll, "spir64", nil, "opencl:0", 1500},
		{abi.DeviceTypeAll, "spir64_x86_64", nil, "opencl:2", 1300},
		{abi.DeviceTypeGPU, "spir64_x86_64", nil, "cuda:0", 1000},
		{abi.DeviceTypeGPU, "nvptx64", nil, "cuda:0", 2000},
		{abi.DeviceTypeGPU, "nvptx64", reverted, "opencl:0", 1000},
		{abi.DeviceTypeAcc | abi.DeviceTypeCPU, "", nil, "opencl:2", 300},
		{abi.DeviceTypeCustom, "", nil, "", 0},
	} {
		platforms, _, _ := List(machine(), Filters{}, c.reverted)
		targets := strings.Fields(c.target)
		got, score := "", 0
		if p, d, ok := Choose(platforms, c.types, targets, c.reverted); ok {
			got = label(platforms[p], platforms[p].Devices[d])
			score = Rate(platforms[p], platforms[p].Devices[d], c.types, targets, c.reverted).Total()
		}
		if got != c.want || score != c.score {
			t.Errorf("%+v: got %q with %d", c, got, score)
		}
	}
}

func TestLevelZeroAndTheEmulator(t *testing.T) {
	platforms, _, _ := List([]plugins.Description{{Platforms: []plugins.Platform{
		platform(abi.BackendESIMD, "spir64", abi.DeviceTypeGPU),
		platform(abi.BackendHIP, "spir64", abi.DeviceTypeGPU),
		platform(abi.BackendLevelZero, "spir64", abi.DeviceTypeGPU),
	}}}, Filters{}, nil)
	var scores []int
	for _, p := range platforms {
		scores = append(scores, Rate(p, p.Devices[0], abi.DeviceTypeAll, []string{"spir64"}, nil).Total())
	}
	if want := []int{0, 1500, 1550}; !slices.Equal(scores, want) {
		t.Errorf("got %v, want %v", scores, want)
	}
}
