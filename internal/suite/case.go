// Package suite runs tests over a matrix of backends and profiles, and reports
// the results. docs/testing.md describes it for users.
package suite

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/plugins"
)

// Ending is how a run ended, in the words of a description's expect key.
type Ending string

// The endings.
const (
	Passed      Ending = "pass"
	Failed      Ending = "fail"
	Trapped     Ending = "trap"
	Faulted     Ending = "fault"
	TimedOut    Ending = "timeout"
	BackendDied Ending = "backend-died"
)

// Case is one way to run a guest, with what must come of it: a row of the grid.
type Case struct {
	Name   string
	Expect Ending

	guest, stdin file
	args, env    []string
	reverted     []string
	inject       []string
	sync         *bool
	asks         textOptions
	// shared and timeout are zero where the command line decides.
	shared  plugins.SharedMode
	timeout time.Duration
	// output lists texts that the run must print.
	output []string

	// With neither profiles nor backends, the case is for every target.
	profiles []Target
	backends []string

	architectures            []string
	requires, requiresNative abi.Aspects
}

// isFor reports whether the case has a cell in a target's column.
func (c *Case) isFor(t *Target) bool {
	if slices.ContainsFunc(c.profiles, t.same) {
		return true
	}
	if len(c.profiles)+len(c.backends) > 0 {
		return !t.private && containsFold(c.backends, t.Backend)
	}
	if c.asks.profile != nil && t.implied {
		return t.same(*c.asks.profile)
	}
	return !t.private
}

// configure adds the case's settings to the command line's.
func (c *Case) configure(config host.Config) host.Config {
	either := func(described, asked []string) []string {
		if described != nil {
			return described
		}
		return asked
	}
	config.Reverted = slices.Concat(config.Reverted, either(c.reverted, c.asks.reverted))
	config.Inject = slices.Concat(config.Inject, either(c.inject, c.asks.inject))
	config.Sync = config.Sync || *cmp.Or(c.sync, &c.asks.sync)
	config.Check = config.Check && !c.asks.unchecked
	config.Shared = cmp.Or(c.shared, config.Shared, c.asks.shared)
	config.Filters.Device = cmp.Or(config.Filters.Device, c.asks.device)
	config.Args, config.Env = append([]string{filepath.Base(c.guest.name)}, c.args...), c.env
	config.Folder = c.guest.realFolder()
	return config
}

// obstacle says why the case cannot run on a device, or is empty.
func (c *Case) obstacle(device *plugins.Device) string {
	if device == nil {
		return "needs a device, and there is none that the filters allow"
	}
	if len(c.architectures) > 0 && !containsFold(c.architectures, device.Architecture) {
		return "needs " + strings.Join(c.architectures, " or ")
	}
	if lacks := c.requires &^ aspects.Of(device.USM); lacks != 0 {
		return "needs " + strings.Join(aspects.Names(lacks), ", ")
	}
	if lacks := c.requiresNative &^ aspects.Of(device.NativeUSM); lacks != 0 {
		return "needs native " + strings.Join(aspects.Names(lacks), ", ")
	}
	return ""
}

func containsFold(list []string, name string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), name) })
}
