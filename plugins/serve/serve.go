// Package serve turns a [plugins.Factory] into a backend process:
//
//	func main() { serve.Main(mybackend.New, serve.Access{}) }
//
// Name the program pihost-backend-NAME.
//
// The factory runs with the user's rights, so that a driver can start. Before
// the guest's first call the process gives up the network, new programs, other
// processes, and every file but those of its [Access] and its current folder,
// which is a cache that only runs of the same guest share.
package serve

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/confine"
	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Main serves one guest, and then exits. Given the arguments --listen SOCKET,
// as under a debugger, it waits for `pihost run --backend SOCKET`.
func Main(factory plugins.Factory, access Access) {
	// The serving goroutine spins, and must leave the others a thread even on one core.
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	p := &process{factory: factory, access: access, stdout: os.Stdout, stderr: os.Stderr, closed: make(chan struct{})}
	p.logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: p.stderr, JSONFormat: true})
	if len(os.Args) == 3 && os.Args[1] == "--listen" {
		if err := awaitHost(os.Args[2]); err != nil {
			fmt.Fprintln(p.stderr, "cannot wait for pihost:", err)
			os.Exit(1)
		}
	} else if os.Getenv(control.Handshake.MagicCookieKey) == "" {
		fmt.Fprintf(p.stderr, "%[1]s is a backend, which pihost starts: pihost run --backend %[1]s GUEST\nTo start it yourself, as under a debugger: %[1]s --listen SOCKET\n", os.Args[0])
		os.Exit(1)
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: control.Handshake,
		Plugins:         control.Plugins(p),
		GRPCServer:      plugin.DefaultGRPCServer,
		Logger:          p.logger,
	})
	p.Finish(struct{}{})
	os.Exit(0)
}

type process struct {
	factory        plugins.Factory
	access         Access
	stdout, stderr *os.File
	logger         hclog.Logger

	started atomic.Bool
	// simulated is set before server.
	simulated bool
	server    atomic.Pointer[wire.Server]

	guestStdout chan *os.File
	stopping    sync.Once
	closed      chan struct{}
}

func (p *process) Start(request control.Start) control.Started {
	if p.started.Swap(true) {
		return control.Started{Error: "this backend has already been started"}
	}
	// go-plugin's replacement is relayed by gRPC, which a crash would cut short.
	os.Stderr = p.stderr
	if level := hclog.LevelFromString(request.LogLevel); level != hclog.NoLevel {
		p.logger.SetLevel(min(level, hclog.Warn))
	}
	server, err := p.attach(request.Socket)
	if err != nil {
		return control.Started{Error: err.Error()}
	}
	started := make(chan control.Started)
	go p.serve(server, request.Options, started)
	return <-started
}

func (p *process) attach(socket string) (*wire.Server, error) {
	supervisor, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	files, err := shm.ReceiveFiles(supervisor, 2)
	if err != nil {
		return nil, err
	}
	p.guestStdout = make(chan *os.File, 1)
	go func() {
		if stdout, err := shm.ReceiveFiles(supervisor, 1); err == nil {
			p.guestStdout <- stdout[0]
			_, _ = io.Copy(io.Discard, supervisor)
		}
		os.Exit(1) // the supervisor is gone
	}()
	link, linkErr := shm.Map(files[0], wire.Size)
	memory, memoryErr := shm.MapGuest(files[1])
	if err := errors.Join(linkErr, memoryErr, files[0].Close(), files[1].Close()); err != nil {
		return nil, err
	}
	return wire.NewServer(link, memory, p.stdout, p.logger), nil
}

func (p *process) serve(server *wire.Server, options plugins.Options, started chan<- control.Started) {
	runtime.LockOSThread()
	backend, err := p.factory(server, options)
	if err != nil {
		started <- control.Started{Error: err.Error(), NoDriver: errors.Is(err, plugins.ErrNoDriver)}
		return
	}
	_, steps := backend.(plugins.Stepper)
	description := backend.Describe()
	p.simulated = description.Simulated
	p.server.Store(server)
	started <- control.Started{Description: description, Steps: steps}
	if err := server.Serve(backend); err != nil && !errors.Is(err, wire.ErrStopped) {
		fmt.Fprintln(p.stderr, "the runner broke the protocol:", err)
		os.Exit(1)
	}
	backend.Close()
	close(p.closed)
}

var errNotStarted = errors.New("the backend has not been started")

func (p *process) Assign(request control.Assign) control.Done {
	if p.server.Load() == nil {
		return control.DoneWith(errNotStarted)
	}
	stdout := <-p.guestStdout
	if err := errors.Join(shm.Redirect(unix.Stdout, stdout), stdout.Close()); err != nil {
		return control.DoneWith(err)
	}
	files := p.access.files()
	if request.CacheDir != "" && os.Chdir(request.CacheDir) == nil {
		files.Write = append(files.Write, request.CacheDir)
	}
	if request.Unconfined {
		return control.Done{}
	}
	err := confine.Process(files)
	if errors.Is(err, confine.ErrUnsupported) {
		if p.simulated {
			return control.Done{}
		}
		err = fmt.Errorf("%w; --unconfined runs a guest that you trust all the same", err)
	}
	return control.DoneWith(err)
}

func (p *process) Load(t plugins.Transfer) control.Done {
	if server := p.server.Load(); server != nil {
		return control.DoneWith(server.LoadView(t))
	}
	return control.DoneWith(errNotStarted)
}

func (p *process) Finish(struct{}) control.Done {
	if server := p.server.Load(); server != nil {
		p.stopping.Do(server.Stop)
		<-p.closed
	}
	return control.DoneWith(shm.Redirect(unix.Stdout, p.stderr))
}
