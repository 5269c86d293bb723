package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
)

// backend is a running backend process.
type backend struct {
	name    string
	process *pluginProcess
	plugin  *plugin.Client
	service *control.Client
	// lifeline tells the backend, by closing, that the supervisor is gone.
	lifeline *net.UnixConn
	output   tail
	// standsInFor is why the backend that was asked for is not there, if this is the fallback.
	standsInFor error
	control.Started
}

// startBackends starts all of a run's backends at once. links has a file for each.
func startBackends(ctx context.Context, config *Config, links []*os.File, memory, stdout *os.File) ([]*backend, error) {
	backends := make([]*backend, len(config.Backends))
	errs := make([]error, len(backends))
	var starting sync.WaitGroup
	for i, name := range config.Backends {
		starting.Go(func() {
			files := [control.FileCount]*os.File{control.LinkFile: links[i], control.MemoryFile: memory, control.StdoutFile: stdout}
			config := *config
			config.Index = i
			backends[i], errs[i] = startBackend(ctx, &config, name, files[:])
			if err := errs[i]; config.Fallback != "" && (errors.Is(err, errNotInstalled) || errors.Is(err, plugins.ErrNoDriver)) {
				if backends[i], errs[i] = startBackend(ctx, &config, config.Fallback, files[:]); errs[i] == nil {
					backends[i].standsInFor = err
				}
			}
		})
	}
	starting.Wait()
	if err := errors.Join(errs...); err != nil {
		stopBackends(backends, false)
		return nil, err
	}
	return backends, nil
}

func startBackend(ctx context.Context, config *Config, name string, files []*os.File) (*backend, error) {
	cmd, err := backendCommand(name)
	if err != nil {
		return nil, fmt.Errorf("backend %s: %w", name, err)
	}
	// The driver finds itself, its devices and its cache of compiled kernels through these.
	cmd.Env = append(cmd.Env, inherit("CUDA_", "NVIDIA_", "LD_LIBRARY_PATH=", "HOME=")...)
	b := &backend{name: name, process: &pluginProcess{cmd: cmd, ctx: ctx}}
	b.plugin = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  control.Handshake,
		Plugins:          control.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		RunnerFunc:       b.process.prepare,
		SkipHostEnv:      true,
		StartTimeout:     10 * time.Second,
		Stderr:           &b.output,
		Logger:           config.Logger,
	})
	if err = b.open(ctx, config, files); err != nil {
		b.stop(false)
		return nil, fmt.Errorf("backend %s: %w%s", name, err, b.output.lines("its last output:"))
	}
	return b, nil
}

func (b *backend) open(ctx context.Context, config *Config, files []*os.File) (err error) {
	// Once both sockets are connected nothing needs the folder, and no crash can leave it behind.
	defer func() { _ = os.RemoveAll(b.process.socketDir) }()
	if b.service, err = control.Connect(b.plugin); err != nil {
		return err
	}
	socket := filepath.Join(b.process.socketDir, "files")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return err
	}
	var sending sync.WaitGroup
	sending.Go(func() {
		if conn, err := listener.AcceptUnix(); err == nil {
			b.lifeline = conn
			_ = os.RemoveAll(b.process.socketDir)
			if shm.SendFiles(conn, files...) != nil {
				conn.Close()
			}
		}
	})
	b.Started, err = b.service.Start(ctx, control.Start{Socket: socket, Options: config.Options, LogLevel: config.Logger.GetLevel().String()})
	listener.Close()
	sending.Wait()
	switch {
	case err != nil:
		return fmt.Errorf("it failed while starting: %w", err)
	case b.NoDriver:
		return noDriverError(b.Error)
	case b.Error != "":
		return errors.New(b.Error)
	}
	return nil
}

// noDriverError is a backend's own words for [plugins.ErrNoDriver].
type noDriverError string

func (e noDriverError) Error() string { return string(e) }
func (noDriverError) Unwrap() error   { return plugins.ErrNoDriver }

// load serves a page fault.
func (b *backend) load(ctx context.Context, t plugins.Transfer) error {
	loaded, err := b.service.Load(ctx, t)
	if err == nil && loaded.Error != "" {
		return abi.Errorf(abi.ErrUnknown, "%s", loaded.Error)
	}
	return err
}

// stop returns once the process has been reaped and its output read.
func (b *backend) stop(gracefully bool) {
	if !gracefully {
		_ = b.process.Kill(context.Background())
	}
	b.plugin.Kill()
	if b.lifeline != nil {
		b.lifeline.Close()
	}
	b.process.close()
}

func stopBackends(backends []*backend, gracefully bool) {
	var stopping sync.WaitGroup
	for _, b := range backends {
		if b != nil {
			stopping.Go(func() { b.stop(gracefully) })
		}
	}
	stopping.Wait()
}
