package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/plugins"
)

// startTimeout is for a driver to start, which takes seconds on a machine with many idle GPUs.
const startTimeout = 2 * time.Minute

// driverVariables are the prefixes of those through which a driver finds itself and its devices.
var driverVariables = []string{"LD_LIBRARY_PATH=", "CUDA_", "NVIDIA_", "PIHOST_UR_", "UR_", "UMF_", "OCL_ICD_", "CL_CONFIG_", "ZE_", "HIP_", "HSA_", "ROCR_"}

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

// startBackend starts a process that is killed when ctx ends.
func startBackend(ctx context.Context, config *Config, name, dir string, link, memory *os.File) (*backend, error) {
	name, settings, err := cutSettings(name)
	if err != nil {
		return nil, fmt.Errorf("backend %s: %w", name, err)
	}
	config.Settings = settings
	name, checksum, pinned := strings.Cut(name, checksumMark)
	cmd, err := backendCommand(name)
	if err == nil && pinned {
		var program *os.File
		if program, err = pinProgram(cmd, checksum); err == nil {
			defer program.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("backend %s: %w", name, err)
	}
	cmd.Env, cmd.Dir = append(cmd.Env, inherit(driverVariables...)...), dir
	b := &backend{name: name}
	b.process = &pluginProcess{cmd: cmd, ctx: ctx, output: &b.output}
	b.plugin = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  control.Handshake,
		Plugins:          control.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		RunnerFunc:       b.process.prepare,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		SkipHostEnv:      true,
		StartTimeout:     10 * time.Second,
		GRPCDialOptions:  []grpc.DialOption{grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage))},
		Logger:           config.Logger,
	})
	if err = b.open(ctx, config, link, memory); err != nil {
		_ = b.process.Kill(ctx)
		b.stop()
		return nil, fmt.Errorf("backend %s: %w%s", name, err, b.output.lines("its last output:"))
	}
	return b, nil
}

func (b *backend) open(ctx context.Context, config *Config, files ...*os.File) (err error) {
	// Once both sockets are connected nothing needs the folder, and no crash can leave it behind.
	defer func() { _ = os.RemoveAll(b.process.socketDir) }()
	if b.service, err = control.Connect(b.plugin); err != nil {
		return explainMismatch(err)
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
	ctx, cancel := context.WithTimeout(ctx, max(startTimeout, config.Limits.Silence))
	defer cancel()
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
	case b.lifeline == nil:
		return errors.New("it never took its shared memory")
	}
	return checkSettings(config.Settings, b.Description.Settings)
}

// explainMismatch says which side to upgrade. go-plugin gives the versions only as text.
func explainMismatch(err error) error {
	found := regexp.MustCompile(`incompatible API version with plugin\. Plugin version: (\d+)`).FindStringSubmatch(err.Error())
	if found == nil {
		return err
	}
	ours := control.Handshake.ProtocolVersion
	remedy := "upgrade the backend, or rebuild it against this release of github.com/pihost/pihost"
	if theirs, _ := strconv.ParseUint(found[1], 10, 64); theirs > uint64(ours) {
		remedy = "upgrade pihost"
	}
	return fmt.Errorf("it speaks version %s of the backend protocol, and this pihost version %d: %s", found[1], ours, remedy)
}

// noDriverError is a backend's own words for [plugins.ErrNoDriver].
type noDriverError string

func (e noDriverError) Error() string { return string(e) }
func (noDriverError) Unwrap() error   { return plugins.ErrNoDriver }

func (b *backend) assign(ctx context.Context, stdout *os.File, request control.Assign, patience time.Duration) error {
	if err := shm.SendFiles(b.lifeline, stdout); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it has not answered in %v (--%s)", patience, limits.SilenceFlag))
	defer cancel()
	return b.service.Assign(ctx, request)
}

// stop returns once the process has been reaped and its output read.
func (b *backend) stop() {
	// go-plugin's request to exit has no time limit of its own.
	defer time.AfterFunc(2*time.Second, func() { _ = b.process.Kill(context.Background()) }).Stop()
	b.plugin.Kill()
	if b.lifeline != nil {
		b.lifeline.Close()
	}
	b.process.close()
}
