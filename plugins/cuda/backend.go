// Package cuda is the CUDA backend: plain Go over [driver.Driver], so that the
// real driver and the mock's simulated one run the same logic.
//
// A command passes through three steps: schedule.go places it on a stream,
// send.go and chain.go give it to the driver, and progress.go completes it.
// docs/cuda.md gives the reasons.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Config holds the choices of the program that supplies the driver.
type Config struct {
	// Simulated says that the driver is not hardware.
	Simulated bool
	// CheapCalls says that a driver call costs less than a kernel, so that
	// nothing is gained by graphs or by gathering copies into one kernel.
	CheapCalls bool
	// Capture writes the profile that [plugins.Options.CaptureProfile] asks for.
	Capture func(driver.Driver) (string, error)
}

// Backend is the CUDA backend.
type Backend struct {
	driver      driver.Driver
	host        plugins.Host
	config      Config
	reverted    []string
	description plugins.Description
	// batching lets commands wait for each other on their way to the driver, and
	// chaining also lets them share graphs and kernels.
	batching, chaining bool
	// managed says that shared allocations are the driver's managed memory.
	managed bool

	devices []*device
	// usedDevices counts those that the guest has put in a context.
	usedDevices int
	contexts    map[plugins.ObjectID][]*device
	queues      map[plugins.ObjectID]*queue
	programs    map[plugins.ObjectID]*program
	kernels     map[plugins.ObjectID]*kernel
	memory      memory
	pins        pins

	// active has the streams with unfinished commands, and stalled the queues with held ones.
	active  []*stream
	stalled []*queue
	// lost is what every command fails with after a sticky error.
	lost error
	// placing is the command that is being placed, or zero.
	placing plugins.CommandID
	// watchAt is when Poll should next ask the driver about faults, as time since opened.
	opened  time.Time
	watchAt time.Duration

	// Storage that is reused from one command to the next.
	batch, side driver.Batch
	chain       chain
	needs       []position
	waits       []driver.Event
	lastQueue   *queue
}

var _ interface {
	plugins.Backend
	plugins.StatusReader
	plugins.GlobalFinder
	plugins.PeerLinker
	plugins.Mirror
	plugins.Relocator
} = (*Backend)(nil)

// New opens the backend on a driver.
func New(drv driver.Driver, host plugins.Host, options plugins.Options, config Config) (*Backend, error) {
	_, adopts := drv.(driver.Adopter)
	batching := !options.Sync
	firstMapped := mappedStart + driver.Ptr(options.Index)*mappedSize
	b := &Backend{
		driver:   drv,
		host:     host,
		config:   config,
		reverted: options.Reverted,
		batching: batching,
		chaining: batching && !config.CheapCalls,
		managed:  options.Shared == plugins.SharedManaged || options.Shared == plugins.SharedDefault && adopts,
		contexts: map[plugins.ObjectID][]*device{},
		queues:   map[plugins.ObjectID]*queue{},
		programs: map[plugins.ObjectID]*program{},
		kernels:  map[plugins.ObjectID]*kernel{},
		memory:   memory{allocations: map[plugins.ObjectID]*allocation{}, first: firstMapped, next: firstMapped},
		pins:     pins{guest: host.GuestMemory(), limit: cmp.Or(options.PinnedLimit, defaultPinLimit)},
		opened:   time.Now(),
	}
	if err := b.describe(); err != nil {
		return nil, fmt.Errorf("the CUDA driver cannot list its devices: %w", err)
	}
	if len(b.devices) == 0 {
		return nil, errors.New("the CUDA driver finds no GPU")
	}
	if options.CaptureProfile && config.Capture != nil {
		var err error
		if b.description.Profile, err = config.Capture(drv); err != nil {
			return nil, fmt.Errorf("capturing a profile: %w", err)
		}
	}
	if options.Ahead {
		for id := range b.devices {
			// A device that does not open fails only the guest that asks for it.
			if d, err := b.open(plugins.DeviceID(id)); err == nil {
				b.startChaining(d)
			}
		}
	}
	return b, nil
}

// Describe implements [plugins.Backend].
func (b *Backend) Describe() plugins.Description { return b.description }

// guards reports whether the named fix is in place.
func (b *Backend) guards(fix string) bool { return !slices.Contains(b.reverted, fix) }

// CreateContext implements [plugins.Backend]. Every context uses its devices' primary ones.
func (b *Backend) CreateContext(context plugins.Context) error {
	var devices []*device
	for _, id := range context.Devices {
		d, err := b.open(id)
		if err != nil {
			return coded(err)
		}
		if !d.used {
			d.used = true
			b.usedDevices++
		}
		devices = append(devices, d)
	}
	b.contexts[context.ID] = devices
	return nil
}

// Release implements [plugins.Backend].
func (b *Backend) Release(id plugins.ObjectID) {
	if a := b.memory.allocations[id]; a != nil {
		b.releaseAllocation(a)
	}
	if p := b.programs[id]; p != nil {
		b.releaseProgram(p)
	}
	delete(b.programs, id)
	delete(b.kernels, id)
	delete(b.queues, id)
	delete(b.contexts, id)
}

// Close implements [plugins.Backend]. It frees nothing: the process's exit does that faster.
func (b *Backend) Close() {}
