package host

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/runner"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
)

// Run runs a guest to its end, or until ctx ends. It returns an error, as well
// as a result, exactly when the verdict is [NotRun]. That error wraps its cause,
// such as [plugins.ErrNoDriver] or a stream's own. Any number may run at once.
func Run(ctx context.Context, module []byte, config Config) (Result, error) {
	began := time.Now()
	r := &run{config: config, share: share{budget: config.Budget}}
	end := r.execute(ctx, module)
	r.result.Verdict, r.result.ExitCode, r.result.Message = end.Verdict, end.ExitCode, end.Message
	r.result.Usage.Time = time.Since(began)
	r.writeLogs()
	if end.Verdict == NotRun {
		return r.result, cmp.Or(end.Cause, errors.New(end.Message))
	}
	return r.result, nil
}

type run struct {
	config Config
	result Result
	resources
	streams
	cache   guestCache
	machine *machine
	share   share
	logs    logs

	runner                       *process
	module, table, meter, stdout *os.File
	control, pager               *net.UnixConn
	orders                       *gob.Encoder
	// ordering guards orders.
	ordering    sync.Mutex
	output, log allowance

	// tasks are the goroutines that watch the run. Each ends it by cancelling its context with a cause.
	tasks sync.WaitGroup
	end   context.CancelCauseFunc
}

func notRun(err error) *verdict.End {
	return &verdict.End{Verdict: NotRun, Message: err.Error(), Cause: err}
}

func (r *run) execute(parent context.Context, module []byte) *verdict.End {
	if err := r.config.settle(); err != nil {
		return notRun(err)
	}
	job, err := r.config.job(len(module))
	if err = cmp.Or(err, r.config.checkModule(module), r.logs.create(&r.config)); err != nil {
		return notRun(err)
	}
	job.TextName = r.config.textName(module)
	ctx, end := context.WithCancelCause(parent)
	r.end = end
	defer end(nil)

	// Hashing and copying a large module take milliseconds, so the processes start first.
	cache := sync.OnceValue(func() guestCache { return openCache(&r.config, module) })
	if r.config.Pool != nil {
		r.machine = r.config.Pool.take(&r.config)
	}
	if r.machine == nil {
		if r.machine, err = startMachine(r.config, func(i int) string { return cache().forBackend(i) }); err != nil {
			return notRun(err)
		}
	}
	if err := r.startRunner(len(module)); err != nil {
		r.machine.abandon()
		r.machine.stop()
		r.closeFiles()
		return notRun(fmt.Errorf("cannot start the runner: %w", err))
	}
	if _, err := r.module.Write(module); err != nil {
		end(notRun(fmt.Errorf("cannot give the runner its guest: %w", err)))
	}
	r.cache = cache()
	r.tasks.Go(r.listen)
	r.tasks.Go(func() { r.watch(ctx) })
	job.CacheDir = r.cache.forRunner()
	r.tasks.Go(func() {
		r.order(job)
		if start, err := r.assignBackends(ctx); err != nil {
			end(notRun(err))
		} else {
			r.order(start)
			r.serveFaults(ctx)
		}
	})
	<-ctx.Done()
	return r.conclude(context.Cause(ctx))
}

// order sends the runner a value. If it is not reading, listen explains why.
func (r *run) order(value any) {
	r.ordering.Lock()
	defer r.ordering.Unlock()
	_ = r.orders.Encode(value)
}

func (r *run) startRunner(moduleSize int) (err error) {
	l := r.config.Limits
	r.log.set(l.Log, func() { r.end(pastLimit("the log", l.Log, limits.LogFlag)) })
	r.output.set(cmp.Or(l.Output, limits.DefaultOutput), func() { r.end(r.pastOutputLimit()) })

	files := make([]*os.File, runner.FirstLinkFile)
	r.control, files[runner.ControlFile] = r.socketPair()
	r.pager, files[runner.PagerFile] = r.socketPair()
	r.module = r.own(shm.Create("module", int64(moduleSize)))
	r.table = r.own(shm.Create("table", mirror.TableSize))
	r.meter = r.own(shm.Create("meter", int64(limits.MeterSize)))
	r.orders = gob.NewEncoder(r.control)
	files[runner.ModuleFile], files[runner.TraceFile] = r.module, r.fileFor("the trace", r.config.Trace)
	files[runner.MemoryFile], files[runner.TableFile], files[runner.MeterFile] = r.machine.memory, r.table, r.meter
	files[runner.RecordFile], files[runner.TimelineFile] = r.logs.recording, r.logs.timeline

	cmd := self(runnerRole)
	cmd.Env = append(cmd.Env, inherit()...)
	r.stdout, cmd.Stderr = r.guestOutput()
	cmd.Stdin, cmd.Stdout = r.input(r.config.Stdin), r.stdout
	cmd.ExtraFiles = append(files, r.machine.links...)
	if r.err != nil {
		return r.err
	}
	r.runner, err = startProcess(cmd)
	// Only the runner may hold these ends, or its death would go unseen.
	files[runner.ControlFile].Close()
	files[runner.PagerFile].Close()
	return err
}

// assignBackends gives the backends their guest, and returns the runner's order to start.
func (r *run) assignBackends(ctx context.Context) (start runner.Go, err error) {
	if err := r.machine.await(ctx); err != nil {
		return start, err
	}
	for i, b := range r.machine.backends {
		r.tasks.Go(func() {
			select {
			case <-b.process.exited:
				r.end(&backendDeath{backend: b})
			case <-ctx.Done():
			}
		})
		b.output.allowance.Store(&r.log)
		if err := b.assign(ctx, r.stdout, control.Assign{CacheDir: r.cache.forBackend(i), Unconfined: r.config.Unconfined}, r.config.Limits.Silence); err != nil {
			return start, fmt.Errorf("backend %s: %w", b.name, err)
		}
		r.writing.Lock()
		r.config.reportFallback(b)
		r.writing.Unlock()
		r.result.Simulated = r.result.Simulated || b.Description.Simulated
		r.logs.backends = append(r.logs.backends, b.Description.Name)
		start.Backends = append(start.Backends, b.Started)
	}
	return start, nil
}
