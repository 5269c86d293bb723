package suite

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/selection"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

// startLimit is how long a backend may take to describe itself.
const startLimit = 2 * time.Minute

// Target is a backend, or the mock with one profile: a column of the grid.
type Target struct {
	// Name is the backend or the profile as a command line gives it.
	Name string `json:"name"`
	// Backend is the backend's own name for itself.
	Backend   string `json:"backend"`
	Simulated bool   `json:"simulated"`
	// Device names the default device.
	Device string `json:"device"`

	backend string
	profile []byte
	// private marks a profile file that is there only for the cases that name it.
	private bool
	// inline marks one that a .pi file holds, and implied a profile that the command line does not name.
	inline, implied bool
	// device is nil if the filters leave none.
	device *plugins.Device
}

func profileTarget(nameOrPath string) (Target, error) {
	text, err := profile.Read(nameOrPath)
	name := filepath.Clean(nameOrPath)
	if lower := strings.ToLower(nameOrPath); slices.Contains(profile.Names(), lower) {
		name = lower
	} else if slices.Contains(profile.Names(), strings.ToLower(name)) {
		name = nameOrPath // "./" keeps the file apart from a built-in profile
	}
	return Target{Name: name, backend: host.Mock, profile: text}, err
}

// targetsOf returns the columns. With no profile, the mock stands for all of them.
func targetsOf(backends, profiles []string, cases []Case) ([]*Target, error) {
	var targets []*Target
	add := func(t Target) {
		if !slices.ContainsFunc(targets, func(other *Target) bool { return other.Name == t.Name && other.backend == t.backend }) {
			targets = append(targets, &t)
		}
	}
	for _, backend := range backends {
		if backend != host.Mock {
			add(Target{Name: backend, backend: backend})
		}
	}
	everyProfile := len(profiles) == 0 && (len(backends) == 0 || slices.Contains(backends, host.Mock))
	if everyProfile {
		profiles = profile.Names()
	}
	for _, name := range profiles {
		target, err := profileTarget(name)
		if err != nil {
			return nil, err
		}
		target.implied = everyProfile
		add(target)
	}
	addNamed := func(named Target) {
		if everyProfile && !slices.ContainsFunc(targets, func(t *Target) bool { return t.same(named) }) {
			named.implied = true
			add(named)
		}
	}
	for i := range cases {
		for _, named := range cases[i].profiles {
			addNamed(named)
		}
		if own := cases[i].asks.profile; own != nil {
			addNamed(*own)
		}
	}
	return targets, nil
}

func (t *Target) same(other Target) bool {
	return t.backend == other.backend && t.inline == other.inline && bytes.Equal(t.profile, other.profile)
}

func (t *Target) kind() string {
	if t.Simulated {
		return "simulated"
	}
	return "hardware"
}

// configure aims a configuration at the target.
func (t *Target) configure(config host.Config) host.Config {
	config.Backends, config.Fallback, config.Profile, config.Report = []string{t.backend}, "", t.profile, nil
	// The variables describe the user's own machine, not the ones that the mock imitates.
	if t.backend == host.Mock && config.Filters.Device == "" && config.Filters != (host.Filters{}) {
		config.Filters = host.Filters{Device: "*:*"}
	}
	return config
}

// describe starts the backend once, to learn which cases its default device can run.
func (t *Target) describe(ctx context.Context, base host.Config) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	config := t.configure(base)
	backends, err := host.Describe(ctx, config)
	if err != nil {
		return fmt.Errorf("cannot test on %s: %w", t.Name, err)
	}
	t.Backend, t.Simulated = backends[0].Name, backends[0].Simulated
	platforms, _, err := selection.List(backends, config.Filters, nil)
	if p, d, ok := selection.Choose(platforms, abi.DeviceTypeAll, nil, nil); ok {
		t.device = platforms[p].Devices[d].Info
		t.Device = t.device.Name
	}
	return err
}
