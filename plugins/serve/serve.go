// Package serve turns a [plugins.Factory] into a backend process:
//
//	func main() { serve.Main(mybackend.New) }
//
// Name the program pihost-backend-NAME.
package serve

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Main serves one guest, and then exits.
func Main(factory plugins.Factory) {
	// The serving goroutine spins, and must leave the others a thread even on one core.
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	p := &process{factory: factory, stderr: os.Stderr, closed: make(chan struct{})}
	p.logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: p.stderr, JSONFormat: true})
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: control.Handshake,
		Plugins:         control.Plugins(p),
		GRPCServer:      plugin.DefaultGRPCServer,
		Logger:          p.logger,
	})
	if server := p.server.Load(); server != nil {
		server.Stop()
		<-p.closed
	}
	os.Exit(0)
}

type process struct {
	factory plugins.Factory
	stderr  *os.File
	logger  hclog.Logger
	started atomic.Bool
	server  atomic.Pointer[wire.Server]
	closed  chan struct{}
}

func (p *process) Start(request control.Start) control.Started {
	if p.started.Swap(true) {
		return control.Started{Error: "this backend already has a guest"}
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
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	files, err := shm.ReceiveFiles(conn, control.FileCount)
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		os.Exit(1) // the supervisor is gone
	}()
	link, linkErr := shm.Map(files[control.LinkFile], wire.Size)
	memory, memoryErr := shm.MapGuest(files[control.MemoryFile])
	stdout := files[control.StdoutFile]
	err = errors.Join(linkErr, memoryErr, unix.Dup3(int(stdout.Fd()), unix.Stdout, 0),
		files[control.LinkFile].Close(), files[control.MemoryFile].Close())
	if err != nil {
		return nil, err
	}
	return wire.NewServer(link, memory, stdout, p.logger), nil
}

func (p *process) serve(server *wire.Server, options plugins.Options, started chan<- control.Started) {
	runtime.LockOSThread()
	backend, err := p.factory(server, options)
	if err != nil {
		started <- control.Started{Error: err.Error(), NoDriver: errors.Is(err, plugins.ErrNoDriver)}
		return
	}
	_, steps := backend.(plugins.Stepper)
	p.server.Store(server)
	started <- control.Started{Description: backend.Describe(), Steps: steps}
	if err := server.Serve(backend); err != nil && !errors.Is(err, wire.ErrStopped) {
		fmt.Fprintln(p.stderr, "the runner broke the protocol:", err)
		os.Exit(1)
	}
	backend.Close()
	close(p.closed)
}

func (p *process) Load(t plugins.Transfer) control.Loaded {
	server := p.server.Load()
	if server == nil {
		return control.Loaded{Error: "the backend has not been started"}
	}
	if err := server.LoadView(t); err != nil {
		return control.Loaded{Error: err.Error()}
	}
	return control.Loaded{}
}
