// Package conformance holds the cases of `pihost conformance`: a folder for each area, and a .pi file for each case.
package conformance

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

var (
	//go:embed */*.pi
	files embed.FS
	//go:embed kernels.ptx
	kernelsPTX string
	//go:embed kernels.spv
	kernelsSPIRV string
)

// ownKernels is how a case asks for kernels.ptx, or for the same in the device's language.
const ownKernels = `file("kernels.ptx")`

// Case is one file, ready for a device.
type Case struct {
	// Name is AREA/CASE.
	Name string
	// Text needs no other file.
	Text string
	// Obstacle says why the device cannot run it, or is empty.
	Obstacle string
	// Known is set if the case fails because of a runtime under the backend.
	Known *KnownFailure
}

func all() []Case {
	cases := []Case{{Name: "order/usm_matrix", Text: usmMatrix()}}
	paths, _ := fs.Glob(files, "*/*.pi")
	for _, path := range paths {
		content, _ := files.ReadFile(path) // it was just listed
		cases = append(cases, Case{Name: strings.TrimSuffix(path, ".pi"), Text: string(content)})
	}
	slices.SortFunc(cases, func(a, b Case) int { return strings.Compare(a.Name, b.Name) })
	return cases
}

// For returns the cases, in the order of their names, for a device of a backend.
func For(backend *plugins.Description, api abi.Backend, device *plugins.Device) []Case {
	image := ""
	if slices.Contains(device.Targets, "nvptx64") {
		image = kernelsPTX
	} else if slices.Contains(device.Targets, "spir64") {
		image = kernelsSPIRV
	}
	cases := all()
	for i := range cases {
		c, text := &cases[i], cases[i].Text
		c.Text = strings.Replace(text, ownKernels, fmt.Sprintf("%+q", image), 1)
		for _, need := range []struct {
			call, what string
			met        bool
		}{
			{"DeviceAlloc", "device allocations", device.USM.Device&abi.USMAccess != 0},
			{"HostAlloc", "host allocations", device.USM.Host&abi.USMAccess != 0},
			{"SharedAlloc", "shared allocations", device.USM.SingleShared&abi.USMAccess != 0},
			{"Kernel", "kernels in PTX or SPIR-V", image != ""},
		} {
			if !need.met && strings.Contains(text, need.call) {
				c.Obstacle = need.what
			}
		}
		if known := slices.IndexFunc(KnownFailures, func(k KnownFailure) bool {
			return k.Case == c.Name && k.Backend == backend.Name && k.API == api && (k.Release == "" || k.Release == backend.Release)
		}); known >= 0 {
			c.Known = &KnownFailures[known]
		}
	}
	return cases
}
