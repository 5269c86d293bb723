// Package mock is a backend that needs no GPU: the CUDA backend over a
// simulated driver, with a checker around it unless that is turned off.
package mock

import (
	"fmt"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda"
	"github.com/pihost/pihost/plugins/mock/internal/check"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

type unchecked struct {
	*machine
	plugins.Mirror
	plugins.Relocator
}

type checking struct {
	*machine
	plugins.Stepper
	plugins.FreeWatcher
}

// New is the mock's [plugins.Factory].
func New(host plugins.Host, options plugins.Options) (plugins.Backend, error) {
	imitated, err := readProfile(options.Profile)
	if err != nil {
		return nil, fmt.Errorf("profile: %w", err)
	}
	drv := sim.New(imitated, sim.Config{Guest: host.GuestMemory(), Stdout: host.Stdout(), Inline: options.Check})
	config := cuda.Config{Simulated: true, CheapCalls: true, Capture: profile.Capture}
	if !options.Check {
		backend, err := cuda.New(drv, host, options, config)
		if err != nil {
			return nil, err
		}
		return unchecked{newMachine(backend, imitated), backend, backend}, nil
	}
	checker, err := check.New(host, drv, options.Seed, func(relay plugins.Host) (check.Backend, error) {
		options.Sync = true
		return cuda.New(drv, relay, options, config)
	})
	if err != nil {
		return nil, err
	}
	return checking{newMachine(checker, imitated), checker, checker}, nil
}

func readProfile(text []byte) (*profile.Profile, error) {
	if len(text) == 0 {
		return profile.Load(profile.Default)
	}
	return profile.Parse(text)
}
