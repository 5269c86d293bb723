package aspects

import (
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
)

const (
	basic = abi.AspectUSMDeviceAllocations | abi.AspectUSMHostAllocations | abi.AspectUSMSharedAllocations
	every = basic | abi.AspectUSMSystemAllocations | abi.AspectUSMAtomicHostAllocations | abi.AspectUSMAtomicSharedAllocations
)

func TestOf(t *testing.T) {
	for name, c := range map[string]struct {
		usm  plugins.USMSupport
		want abi.Aspects
	}{
		"nothing": {},
		"Windows": {plugins.USMSupport{Host: 7, Device: 15, SingleShared: 3, CrossShared: 3}, basic},
		"HMM": {
			plugins.USMSupport{Host: 7, Device: 15, SingleShared: 15, CrossShared: 15, System: 5},
			basic | abi.AspectUSMSystemAllocations | abi.AspectUSMAtomicSharedAllocations,
		},
		"concurrent host atomics": {plugins.USMSupport{Host: 15}, abi.AspectUSMHostAllocations | abi.AspectUSMAtomicHostAllocations},
	} {
		if got := Of(c.usm); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	want := []string{"usm_host_allocations", "usm_atomic_shared_allocations"}
	if got := Names(abi.AspectUSMAtomicSharedAllocations | abi.AspectUSMHostAllocations); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClaims(t *testing.T) {
	const own = "format = 1\r\n[[target]]\r\narchitectures = ['NVIDIA_GPU_SM_75']\r\naspects = ['USM_Host_Allocations']"
	reverted := []string{fix.USMAspects}
	for _, c := range []struct {
		text         []byte
		reverted     []string
		architecture string
		want         abi.Aspects
	}{
		{nil, nil, "nvidia_gpu_sm_75", basic},
		{nil, nil, "nvidia_gpu_sm_90", every},
		{nil, nil, "amd_gpu_gfx90a", 0},
		{nil, reverted, "nvidia_gpu_sm_75", every},
		{[]byte(own), reverted, "nvidia_gpu_sm_75", abi.AspectUSMHostAllocations},
	} {
		table, err := LoadTable(c.text, c.reverted)
		if err != nil {
			t.Fatal(err)
		}
		if got := table.Claims(c.architecture); got != c.want || table.Lists(c.architecture) != (c.want != 0) {
			t.Errorf("%s with %v reverted: got %v, want %v", c.architecture, c.reverted, got, c.want)
		}
	}
}

func TestBadTable(t *testing.T) {
	for text, want := range map[string]string{
		"": "line 1: the file must start with format = 1",
		"format = 1\n[[target]]\narchitectures = ['a']\naspects = [\n'fp64']":            `line 5: "fp64" is not one of usm_device_allocations,`,
		"format = 1\n[[target]]\narchitectures = ['a']\n[[target]]\narchitectures=['A']": `line 5: "A" is listed twice`,
		"format = 1\n\n[[target]]\naspects = []":                                         "line 3: the target has no architectures",
	} {
		if _, err := LoadTable([]byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
