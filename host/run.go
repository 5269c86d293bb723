package host

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/runner"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/plugins"
)

// MaxModuleSize is the largest guest that Run takes.
const MaxModuleSize = 256 << 20

// Bounds on what a runner can make the supervisor hold.
const (
	maxFindings     = 1000
	maxRunnerOutput = 64 << 20
)

// Run runs a guest to its end, or until ctx ends. It returns an error, as well
// as a result, exactly when the verdict is [NotRun].
func Run(ctx context.Context, module []byte, config Config) (Result, error) {
	r := &run{config: config}
	end := r.execute(ctx, module)
	r.result.Verdict, r.result.ExitCode, r.result.Message = end.Verdict, end.ExitCode, end.Message
	if end.Verdict == NotRun {
		return r.result, errors.New(end.Message)
	}
	return r.result, nil
}

type run struct {
	config Config
	result Result
	resources

	memory, table, stdout *os.File
	linkFiles             []*os.File
	control, pager        *net.UnixConn
	runner                *process
	backends              []*backend

	// tasks are the goroutines that watch the run. Each ends it by cancelling its context with a cause.
	tasks sync.WaitGroup
	end   context.CancelCauseFunc
}

func notRun(err error) *verdict.End { return &verdict.End{Verdict: NotRun, Message: err.Error()} }

func checkModule(module []byte) error {
	switch {
	case len(module) > MaxModuleSize:
		return fmt.Errorf("the guest is over the limit of %d MiB", MaxModuleSize>>20)
	case !bytes.HasPrefix(module, []byte("\x00asm")):
		return fmt.Errorf("the guest is not a WebAssembly module: it starts with %q", module[:min(len(module), 8)])
	}
	return nil
}

func (r *run) execute(parent context.Context, module []byte) *verdict.End {
	if err := errors.Join(r.config.settle(), checkModule(module)); err != nil {
		return notRun(err)
	}
	job, err := r.config.job(len(module))
	if err != nil {
		return notRun(err)
	}
	defer r.close()
	if err := r.startRunner(module); err != nil {
		return notRun(fmt.Errorf("cannot start the runner: %w", err))
	}
	ctx, end := context.WithCancelCause(parent)
	r.end = end
	defer end(nil)
	r.tasks.Go(r.listen)
	orders := gob.NewEncoder(r.control)
	_ = orders.Encode(job) // listen explains a runner that is not reading

	// Backends die with this context, but only until they are up: later they can be asked to stop.
	starting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	keep := context.AfterFunc(ctx, abandon)
	r.backends, err = startBackends(starting, &r.config, r.linkFiles, r.memory, r.stdout)
	if keep(); err != nil {
		end(notRun(err))
	} else {
		_ = orders.Encode(r.watchBackends(ctx))
	}
	<-ctx.Done()
	return r.conclude(context.Cause(ctx))
}

func (r *run) startRunner(module []byte) (err error) {
	files := make([]*os.File, runner.FirstLinkFile)
	r.control, files[runner.ControlFile] = r.socketPair()
	r.pager, files[runner.PagerFile] = r.socketPair()
	r.memory = r.own(shm.Create("memory", shm.GuestFileSize))
	r.table = r.own(shm.Create("table", mirror.TableSize))
	r.linkFiles, r.stdout = r.links(len(r.config.Backends)), r.output(r.config.Stdout)
	files[runner.ModuleFile] = r.own(shm.Create("module", int64(len(module))))
	files[runner.MemoryFile], files[runner.TableFile], files[runner.TraceFile] = r.memory, r.table, r.output(r.config.Trace)

	cmd := self(runnerRole)
	cmd.Env = append(cmd.Env, inherit()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.input(r.config.Stdin), r.stdout, r.output(r.config.Stderr)
	cmd.ExtraFiles = append(files, r.linkFiles...)
	if r.err != nil {
		return r.err
	}
	if _, err := files[runner.ModuleFile].Write(module); err != nil {
		return err
	}
	r.runner, err = startProcess(cmd)
	// Only the runner may hold these ends, or its death would go unseen.
	files[runner.ControlFile].Close()
	files[runner.PagerFile].Close()
	return err
}

// listen takes the runner's messages up to its last.
func (r *run) listen() {
	messages := json.NewDecoder(io.LimitReader(r.control, maxRunnerOutput))
	for {
		var m runner.Message
		if messages.Decode(&m) != nil {
			r.runner.kill()
			<-r.runner.exited
			r.end(r.silentEnd())
			return
		}
		if m.End != nil {
			if m.End.Verdict.String() == "" {
				m.End.Verdict = Trapped
			}
			r.end(m.End)
			return
		}
		if f := m.Finding; f != nil && (len(r.result.Findings) < maxFindings || !f.Warning) {
			r.record(*f)
		}
	}
}

func (r *run) record(f plugins.Finding) {
	if r.result.Findings = append(r.result.Findings, f); f.Warning {
		r.result.Warnings = append(r.result.Warnings, f.Message)
	}
	if r.config.Report != nil {
		r.writing.Lock()
		defer r.writing.Unlock()
		r.config.Report(f)
	}
}

// watchBackends returns the runner's order to start.
func (r *run) watchBackends(ctx context.Context) (start runner.Go) {
	for _, b := range r.backends {
		r.config.reportFallback(b)
		r.result.Simulated = r.result.Simulated || b.Description.Simulated
		start.Backends = append(start.Backends, b.Started)
		r.tasks.Go(func() {
			select {
			case <-b.process.exited:
				r.end(&backendDeath{b})
			case <-ctx.Done():
			}
		})
	}
	r.tasks.Go(func() { r.serveFaults(ctx) })
	return start
}

// serveFaults pages mirrored memory for the runner, once it has any.
func (r *run) serveFaults(ctx context.Context) {
	files, err := shm.ReceiveFiles(r.pager, 1)
	if err != nil {
		return
	}
	defer files[0].Close()
	err = mirror.Serve(ctx, files[0], r.table, r.memory, func(index int, t plugins.Transfer) error {
		if index < 0 || index >= len(r.backends) {
			return fmt.Errorf("there is no backend %d", index)
		}
		b := r.backends[index]
		err := b.load(ctx, t)
		if _, refused := errors.AsType[*abi.Error](err); err != nil && !refused {
			b.process.kill()
			<-b.process.exited
			r.end(&backendDeath{b})
		}
		return err
	})
	if err != nil {
		r.end(&verdict.End{Verdict: Trapped, Message: "the guest touched shared memory that cannot be read back: " + err.Error()})
	}
}
