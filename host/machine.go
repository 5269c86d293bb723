package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// machine is the backends of one run, with the memory that they share with its
// runner. It needs no guest to start, and serves only one.
type machine struct {
	resources
	memory   *os.File
	links    []*os.File
	mappings [][]byte

	// ready is closed once backends or failure is set.
	ready    chan struct{}
	backends []*backend
	failure  error
	// abandon kills the backends.
	abandon   context.CancelFunc
	dismissed sync.Once
	exiting   sync.WaitGroup
}

// startMachine returns while the backends start. They begin in dir, if there is one.
func startMachine(config Config, dir func(index int) string) (*machine, error) {
	m := &machine{ready: make(chan struct{}), backends: make([]*backend, len(config.Backends))}
	m.memory = m.own(shm.Create("memory", shm.GuestFileSize))
	for range config.Backends {
		if link := m.own(shm.Create("link", int64(wire.Size))); m.err == nil {
			var mapping []byte
			mapping, m.err = shm.Map(link, wire.Size)
			m.links, m.mappings = append(m.links, link), append(m.mappings, mapping)
		}
	}
	if m.err != nil {
		m.release()
		return nil, m.err
	}
	var ctx context.Context
	ctx, m.abandon = context.WithCancel(context.Background())
	go func() {
		defer close(m.ready)
		m.failure = inParallel(len(m.backends), func(i int) (err error) {
			config := config
			config.Index = i
			start := func(name string) (*backend, error) {
				return startBackend(ctx, &config, name, dir(i), m.links[i], m.memory)
			}
			m.backends[i], err = start(config.Backends[i])
			if missing := err; config.Fallback != "" && (errors.Is(err, errNotInstalled) || errors.Is(err, plugins.ErrNoDriver)) {
				if m.backends[i], err = start(config.Fallback); err == nil {
					m.backends[i].standsInFor = missing
				}
			}
			return err
		})
	}()
	return m, nil
}

func noDir(int) string { return "" }

func inParallel(count int, task func(i int) error) error {
	errs := make([]error, count)
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { errs[i] = task(i) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (m *machine) await(ctx context.Context) error {
	select {
	case <-m.ready:
		return m.failure
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// broken reports whether the machine has failed to start, or has lost a backend since.
func (m *machine) broken() bool {
	if !isClosed(m.ready) {
		return false
	}
	return m.failure != nil || slices.ContainsFunc(m.backends, func(b *backend) bool { return isClosed(b.process.exited) })
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (m *machine) journal(backend int) *wire.Journal { return wire.JournalOf(m.mappings[backend]) }

// dismiss has the backends exit, and does not wait. Unless they have been abandoned, it asks first.
func (m *machine) dismiss() {
	<-m.ready
	m.dismissed.Do(func() {
		for _, b := range m.backends {
			if b != nil {
				m.exiting.Go(b.stop)
			}
		}
	})
}

// stop returns once every backend has been dismissed and reaped.
func (m *machine) stop() {
	m.dismiss()
	m.exiting.Wait()
	m.abandon()
	m.release()
}

func (m *machine) release() {
	for _, mapping := range m.mappings {
		_ = unix.Munmap(mapping)
	}
	m.close()
}

// FallbackNotice is the kind of the warning with which [Config.Report] hears that [Config.Fallback] is in use.
const FallbackNotice = "fallback"

// reportFallback says so if b is not the backend that was asked for. That is no
// finding about the guest, so it stays out of the result.
func (c *Config) reportFallback(b *backend) {
	if b.standsInFor != nil && c.Report != nil {
		c.Report(plugins.Finding{Kind: FallbackNotice, Warning: true, Message: fmt.Sprintf("using the %s backend (%v)", b.name, b.standsInFor)})
	}
}
