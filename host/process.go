package host

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is a child that dies with this program.
type process struct {
	cmd *exec.Cmd
	// exited is closed once it has been reaped.
	exited chan struct{}
}

// self returns a command that runs this program in one of its roles.
func self(role string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{"pihost-" + role}, Env: []string{roleVariable + "=" + role}}
}

// inherit returns this program's variables whose names start with one of the prefixes.
func inherit(prefixes ...string) []string {
	// Go's own settings let the children be debugged and measured like their parent.
	prefixes = append(prefixes, "GODEBUG=", "GOTRACEBACK=", "GORACE=", "GOCOVERDIR=")
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The signal is sent when the starting thread ends, so that must not be before the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // its state says more than the error
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// fate says how a process that has exited ended.
func (p *process) fate() string { return p.cmd.ProcessState.String() }

// procFields reads a file of numbers about a process that has not been reaped.
func (p *process) procFields(name string) func(index int) uint64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name))
	// Only stat has a name in it, which may hold anything.
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	return func(index int) (n uint64) {
		if index < len(fields) && !isClosed(p.exited) {
			n, _ = strconv.ParseUint(fields[index], 10, 64)
		}
		return n
	}
}

func (p *process) privateMemory() Bytes {
	const resident, shared = 1, 2
	pages := p.procFields("statm")
	return Bytes(pages(resident)-min(pages(shared), pages(resident))) * Bytes(os.Getpagesize())
}

func (p *process) cpuTime() time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond
	ticks := p.procFields("stat")
	return time.Duration(ticks(user)+ticks(system)) * tick
}
