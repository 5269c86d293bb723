// Package runner is the process in which a guest runs. It is a process because
// nothing cheaper can stop a spinning guest.
package runner

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"

	"github.com/tetratelabs/wazero/sys"

	"github.com/pihost/pihost/internal/aspects"
	"github.com/pihost/pihost/internal/control"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/session"
	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Main runs the supervisor's job, and exits.
func Main() {
	// Ctrl-C reaches the whole process group, and is the supervisor's to answer.
	signal.Ignore(os.Interrupt)
	// The heap is small and mostly short-lived events; collections would cost a spinning backend its core.
	debug.SetGCPercent(400)
	socket := inherited(ControlFile)
	r := &runner{jobs: gob.NewDecoder(socket), messages: json.NewEncoder(socket)}
	r.send(Message{End: ending(r.run())})
	os.Exit(0)
}

func inherited(index int) *os.File { return os.NewFile(uintptr(3+index), "inherited") }

type runner struct {
	jobs     *gob.Decoder
	messages *json.Encoder
	job      Job
}

func (r *runner) send(m Message) {
	if r.messages.Encode(m) != nil {
		os.Exit(1) // the supervisor is gone
	}
}

// Take implements [session.Budget].
func (r *runner) Take(bytes uint64) (granted bool) {
	r.send(Message{Take: bytes})
	return r.jobs.Decode(&granted) == nil && granted
}

// Return implements [session.Budget].
func (r *runner) Return(bytes uint64) { r.send(Message{Return: bytes}) }

// ending turns what ended the run into its verdict.
func ending(err error) *verdict.End {
	if end, ok := session.Ending(err); ok {
		return end
	}
	return &verdict.End{Verdict: verdict.NotRun, Message: err.Error()}
}

// run never returns nil: a guest's exit is a [*verdict.End] too.
func (r *runner) run() (err error) {
	defer func() {
		if value := recover(); value != nil {
			if err, _ = value.(error); err == nil {
				panic(value)
			}
			if _, ends := session.Ending(err); !ends {
				panic(value)
			}
		}
	}()
	if err := r.jobs.Decode(&r.job); err != nil {
		return err
	}
	binary, err := shm.Map(inherited(ModuleFile), r.job.ModuleSize)
	if err != nil {
		return err
	}
	memoryFile := inherited(MemoryFile)
	memory, err := shm.MapGuest(memoryFile)
	if err != nil {
		return err
	}
	views, err := mirror.NewViews(memory, memoryFile, inherited(TableFile), handOver)
	if err != nil {
		return err
	}
	meter, err := shm.Map(inherited(MeterFile), limits.MeterSize)
	if err != nil {
		return err
	}
	ctx := context.Background()
	watching, err := openObservers(&r.job, memory, memoryFile, views)
	if err != nil {
		return err
	}
	g, err := r.load(ctx, binary, views)
	if err != nil {
		return err
	}
	if err := r.job.confine(); err != nil {
		return err
	}

	var start Go
	if err := r.jobs.Decode(&start); err != nil {
		return err
	}
	config := session.Config{Memory: memory[:shm.GuestSize], Views: views, Meter: limits.MeterIn(meter), Port: pitext.PortStock}
	config.Report = func(f plugins.Finding) { r.report(g, f) }
	s, err := r.newSession(config, start)
	if err == nil {
		err = watching.attach(s, g, start.Backends)
	}
	if err != nil {
		return err
	}
	// A stack costs more than the call it is for, so only a backend that checks gets them.
	withSites := r.job.Options.Check && slices.ContainsFunc(start.Backends, func(b control.Started) bool { return b.Steps })
	err = g.run(ctx, s, config.Memory, withSites)
	watching.guestEnded()
	code := 0
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		code = int(exit.ExitCode())
	} else if err != nil {
		return err
	}
	s.Exit(code)
	return &verdict.End{ExitCode: code}
}

func (r *runner) newSession(config session.Config, start Go) (*session.Session, error) {
	job := &r.job
	config.Options, config.Filters, config.Faults = job.Options, job.Filters, job.Faults
	config.Aspects = func() (aspects.Table, error) { return aspects.LoadTable(job.AspectTable, job.Options.Reverted) }
	if config.Limits = job.Limits; job.Budgeted {
		config.Budget = r
	}
	if job.Trace {
		config.Trace = inherited(TraceFile)
	}
	for i, b := range start.Backends {
		link, err := shm.Map(inherited(FirstLinkFile+i), wire.Size)
		if err != nil {
			return nil, err
		}
		config.Backends = append(config.Backends, session.Backend{Description: b.Description, Steps: b.Steps, Link: link})
	}
	return session.New(config)
}

// handOver gives the supervisor the descriptor on which page faults arrive.
func handOver(uffd *os.File) error {
	conn, err := shm.Conn(inherited(PagerFile))
	if err != nil {
		return fmt.Errorf("reaching the supervisor: %w", err)
	}
	defer conn.Close()
	return shm.SendFiles(conn, uffd)
}
