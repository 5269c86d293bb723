// Package mock is a backend that needs no GPU: the CUDA backend over a
// simulated driver, with a checker around it unless that is turned off.
package mock

import (
	"fmt"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda"
	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/internal/check"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

type unchecked struct {
	*machine
	plugins.Mirror
	plugins.Relocator
	driver *sim.Driver
}

func (u unchecked) Poll() {
	u.driver.MakeWay()
	u.machine.Poll()
}

type checking struct {
	*machine
	plugins.Stepper
	plugins.FreeWatcher
}

// New is the mock's [plugins.Factory].
func New(host plugins.Host, options plugins.Options) (plugins.Backend, error) {
	if len(options.Profile) == 0 {
		var err error
		if options.Profile, err = profile.Read(profile.Default); err != nil {
			return nil, err
		}
	}
	imitated, err := profile.Parse(options.Profile)
	if err != nil {
		return nil, fmt.Errorf("profile: %w", err)
	}
	drv := sim.New(imitated, sim.Config{Guest: host.GuestMemory(), Index: options.Index, Stdout: host.Stdout(), Inline: options.Check})
	// A capture of the simulation would pass its values off as measured.
	given := func(driver.Driver) (string, error) { return string(options.Profile), nil }
	config := cuda.Config{Simulated: true, CheapCalls: true, Capture: given}
	if !options.Check {
		backend, err := cuda.New(drv, host, options, config)
		if err != nil {
			return nil, err
		}
		return unchecked{newMachine(backend, imitated), backend, backend, drv}, nil
	}
	checker, err := check.New(host, drv, options, func(relay plugins.Host) (check.Backend, error) {
		options.Sync = true
		return cuda.New(drv, relay, options, config)
	})
	if err != nil {
		return nil, err
	}
	return checking{newMachine(checker, imitated), checker, checker}, nil
}
