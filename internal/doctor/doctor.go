// Package doctor finds out what works on this machine, and why the rest does not.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/confine"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/toolchain"
	"github.com/pihost/pihost/plugins"
)

// State is how one thing stands.
type State string

// The states. Only Broken is a fault of the installation.
const (
	Works  State = "ok"
	Absent State = "absent"
	Broken State = "broken"
)

// Check is one thing that was tried. Its detail may have several lines, and hold a backend's text.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
}

// Report is all the checks.
type Report struct {
	Backends  []Check `json:"backends"`
	System    []Check `json:"system"`
	Compilers []Check `json:"compilers"`
}

// Healthy reports whether no backend is broken.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Backends, func(c Check) bool { return c.State == Broken })
}

// shipped are the backends that come with pihost as programs of their own.
var shipped = []string{host.CUDA, "ur"}

// Examine tries the given backends, each of which must work, or else all that are installed.
func Examine(ctx context.Context, backends []string) Report {
	required, installed := len(backends) > 0, host.Installed()
	if !required {
		backends = slices.Compact(slices.Sorted(slices.Values(slices.Concat(shipped, installed))))
	}
	report := Report{Backends: make([]Check, len(backends)), System: system(), Compilers: make([]Check, len(compilers))}
	var checks sync.WaitGroup
	for i, name := range backends {
		checks.Go(func() {
			c := Check{name, Absent, "pihost-backend-" + name + " is not installed: put it beside pihost, from a release archive or go install ./cmd/..."}
			if required || slices.Contains(installed, name) {
				c = tryBackend(ctx, name)
			}
			if required && c.State == Absent {
				c.State = Broken
			}
			report.Backends[i] = c
		})
	}
	for i, c := range compilers {
		checks.Go(func() {
			if found, err := c.find(ctx); err != nil {
				report.Compilers[i] = Check{c.name, Absent, err.Error()}
			} else {
				report.Compilers[i] = Check{c.name, Works, found.Path + ", " + found.Version(ctx)}
			}
		})
	}
	checks.Wait()
	return report
}

var compilers = []struct {
	name string
	find func(context.Context) (toolchain.Compiler, error)
}{{"Go", toolchain.FindGo}, {"C", toolchain.FindC}, {"C++", toolchain.FindCXX}, {"Rust", toolchain.FindRust}, {"CUDA", toolchain.FindCUDA}}

// trial takes a backend through confinement, a build, a launch and a read.
const trial = `pi 1
queue = piQueueCreate()
p = piextUSMDeviceAlloc(400)
piextUSMEnqueueFill(p, u32(1), 400)
piEnqueueKernelLaunch(add, 100, args=[p, 2])
piQueueFinish()
expect(p, u32(3)*100)
`

// trialWithoutKernel is for a backend whose devices run none.
const trialWithoutKernel = `pi 1
queue = piQueueCreate()
p = piextUSMDeviceAlloc(400)
piextUSMEnqueueFill(p, u32(1), 400)
piQueueFinish()
expect(p, u32(1)*100)
`

// patience is for a driver to start and to compile one small kernel.
const patience = time.Minute

func tryBackend(ctx context.Context, name string) Check {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var output strings.Builder
	config := host.Config{Backends: []string{name}, Args: []string{"doctor.pi"}, CacheDir: host.NoCache, Stderr: &output}
	descriptions, err := host.Describe(ctx, config)
	if err != nil {
		state := Broken
		if errors.Is(err, plugins.ErrNoDriver) {
			state = Absent
		}
		return Check{name, state, strings.TrimPrefix(err.Error(), "backend "+name+": ")}
	}
	var devices []string
	program, task := trialWithoutKernel, "fill memory"
	for _, platform := range descriptions[0].Platforms {
		for _, device := range platform.Devices {
			devices = append(devices, device.Name)
			if len(device.Targets) > 0 {
				program, task = trial, "run a kernel"
			}
		}
	}
	if len(devices) == 0 {
		return Check{name, Absent, "its driver finds no device"}
	}
	detail := strings.Join(devices, ", ")
	if descriptions[0].Simulated {
		detail += " (simulated)"
	}
	if result, _ := host.Run(ctx, []byte(program), config); result.Status() != 0 {
		return Check{name, Broken, fmt.Sprintf("it finds %s, but cannot %s:\n%s", detail, task, strings.TrimSpace(output.String()+result.Message))}
	}
	return Check{name, Works, detail}
}

func system() []Check {
	confinement := Check{"confinement", Works, "Landlock and seccomp"}
	if err := confine.Check(); err != nil {
		confinement.State, confinement.Detail = Absent, fmt.Sprintf("%v\nReal backends and --dir need --unconfined, which is only for guests that you trust.", err)
	}
	paging := Check{"paging", Works, "userfaultfd"}
	if err := mirror.CheckPaging(); err != nil {
		paging.State, paging.Detail = Absent, fmt.Sprintf("%v\nLarge shared allocations work, but slowly. Paging needs Linux 5.19, and a seccomp profile that allows userfaultfd, which Docker's default does not.", err)
	}
	return []Check{confinement, paging}
}
