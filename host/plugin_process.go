package host

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin/runner"
)

// pluginProcess is a [runner.Runner]. go-plugin's own would hand the child this
// program's stdin, and let it outlive a supervisor that is killed.
type pluginProcess struct {
	cmd *exec.Cmd
	// ctx kills the process when it ends, which is the only way to stop go-plugin's handshake.
	ctx            context.Context
	socketDir      string
	stdout, stderr *os.File
	// output gets all that it writes to stderr, and logger the same as entries.
	output   io.Writer
	logger   hclog.Logger
	relaying sync.WaitGroup
	*process
}

func (p *pluginProcess) prepare(logger hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
	p.cmd.Env, p.socketDir = append(p.cmd.Env, template.Env...), socketDir
	p.logger = logger.Named(filepath.Base(p.Name()))
	if p.cmd.Dir == "" {
		p.cmd.Dir = socketDir // soon gone, so nothing can be written there
	}
	return p, nil
}

func (p *pluginProcess) Start(context.Context) (err error) {
	var stdout, stderr *os.File
	if p.stdout, stdout, err = os.Pipe(); err != nil {
		return err
	}
	defer stdout.Close()
	if p.stderr, stderr, err = os.Pipe(); err != nil {
		return err
	}
	defer stderr.Close()
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	if p.process, err = startProcess(p.cmd); err != nil {
		return err
	}
	p.relaying.Go(func() { relayLog(io.TeeReader(p.stderr, p.output), p.logger) })
	go func() {
		select {
		case <-p.ctx.Done():
			p.kill()
			<-p.exited
		case <-p.exited:
		}
		// A grandchild may hold the pipes, and their readers wait for the end.
		deadline := time.Now().Add(100 * time.Millisecond)
		_, _ = p.stdout.SetReadDeadline(deadline), p.stderr.SetReadDeadline(deadline)
	}()
	return nil
}

func (p *pluginProcess) close() {
	p.relaying.Wait()
	p.stdout.Close()
	p.stderr.Close()
}

func (p *pluginProcess) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *pluginProcess) Kill(context.Context) error {
	if p.process != nil {
		p.kill()
	}
	return nil
}

func (p *pluginProcess) ID() string {
	if p.process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

func (p *pluginProcess) Diagnose(context.Context) string {
	return "It does not seem to be a pihost backend."
}

func (p *pluginProcess) Name() string          { return p.cmd.Args[0] }
func (p *pluginProcess) Stdout() io.ReadCloser { return p.stdout }
func (p *pluginProcess) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) } // see relayLog

// PluginToHost keeps a backend from pointing the supervisor at any socket but its own.
func (p *pluginProcess) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || filepath.Dir(address) != filepath.Clean(p.socketDir) {
		return "", "", fmt.Errorf("it listens on %s %q, outside the folder that it was given", network, address)
	}
	return network, address, nil
}

func (p *pluginProcess) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// socketRoot is the temporary folder, unless a socket's path there would pass Linux's 107 bytes.
func socketRoot() string {
	const goPluginsPart = len("/plugin-dir4294967295/plugin4294967295")
	if dir, err := filepath.Abs(os.TempDir()); err == nil && len(dir)+goPluginsPart <= 107 {
		return dir
	}
	return "/tmp"
}
