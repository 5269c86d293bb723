package host

import (
	"context"
	"reflect"
	"slices"
	"sync"
)

// Pool keeps backends started ahead of the runs that will use them, and waits
// out their exits, which saves a run on a GPU some hundreds of milliseconds.
// Each backend still serves one guest only. It is safe for concurrent use.
//
// A run takes backends that were started with the same Backends, Fallback,
// Options, Limits.PinnedMemory and Logger, and has the pool start their replacement.
type Pool struct {
	size int

	mu      sync.Mutex
	waiting []waitingMachine // the oldest first
	closed  bool
	// stopping counts the machines whose processes have yet to be reaped.
	stopping sync.WaitGroup
}

type waitingMachine struct {
	*machine
	config Config
}

// NewPool returns a pool that keeps backends ready for up to size runs.
func NewPool(size int) *Pool { return &Pool{size: size} }

// Fill starts backends for config until the pool is full, and waits for them.
// Without it, the pool fills as runs use it.
func (p *Pool) Fill(ctx context.Context, config Config) error {
	if err := config.settle(); err != nil {
		return err
	}
	p.mu.Lock()
	var err error
	for err == nil && !p.closed && len(p.waiting) < p.size {
		err = p.add(config.forPool())
	}
	waiting := slices.Clone(p.waiting)
	p.mu.Unlock()
	for _, m := range waiting {
		if err == nil {
			err = m.await(ctx)
		}
	}
	return err
}

// Close stops the backends that are waiting, and returns once all that the pool
// was given have exited. Call it after the last run has returned.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for len(p.waiting) > 0 {
		p.discard(0)
	}
	p.mu.Unlock()
	p.stopping.Wait()
}

// forPool keeps what decides how backends start.
func (c *Config) forPool() Config {
	config := Config{Backends: slices.Clone(c.Backends), Fallback: c.Fallback, Options: c.Options, Logger: c.Logger}
	config.Ahead = true
	return config
}

func (p *Pool) add(config Config) error {
	m, err := startMachine(config, noDir)
	if err == nil {
		p.waiting = append(p.waiting, waitingMachine{m, config})
	}
	return err
}

func (p *Pool) discard(i int) {
	m := p.waiting[i].machine
	p.waiting = slices.Delete(p.waiting, i, i+1)
	m.abandon()
	p.stopping.Go(m.stop)
}

// take returns a machine for config, or nil if none is waiting.
func (p *Pool) take(config *Config) (taken *machine) {
	wanted := config.forPool()
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := len(p.waiting) - 1; i >= 0; i-- {
		if p.waiting[i].broken() {
			p.discard(i)
		}
	}
	if i := slices.IndexFunc(p.waiting, func(m waitingMachine) bool { return sameStart(m.config, wanted) }); i >= 0 {
		taken = p.waiting[i].machine
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
	if !p.closed && p.size > 0 {
		if len(p.waiting) == p.size {
			p.discard(0)
		}
		_ = p.add(wanted) // the run that needs it will meet the error again
	}
	return taken
}

func sameStart(a, b Config) bool {
	return slices.Equal(a.Backends, b.Backends) && a.Fallback == b.Fallback && a.Logger == b.Logger && reflect.DeepEqual(a.Options, b.Options)
}
