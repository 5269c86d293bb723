// Package cuda is the CUDA backend: plain Go over [driver.Driver].
package cuda

import (
	"errors"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Config holds the choices of the program that supplies the driver.
type Config struct {
	// Simulated says that the driver is not hardware.
	Simulated bool
	// Exact asks for every allocation and command to reach the driver alone, as
	// [plugins.Options.Sync] does, and for streams to impose no order beyond PI's.
	Exact bool
	// CheapCalls says that a driver call costs less than a kernel, so that
	// nothing is gained by graphs or by gathering copies into one kernel.
	CheapCalls bool
	// Capture writes the profile that [plugins.Options.CaptureProfile] asks for.
	Capture func(driver.Driver) (string, error)
}

// Backend is the CUDA backend.
type Backend struct {
	plugins.Backend
	plugins.StatusReader
	plugins.GlobalFinder
	plugins.PeerLinker
	plugins.Mirror
	plugins.Relocator
}

// New opens the backend on a driver.
func New(drv driver.Driver, host plugins.Host, options plugins.Options, config Config) (*Backend, error) {
	return nil, errors.New("the CUDA backend is not written yet")
}
