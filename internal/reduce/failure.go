package reduce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/pitext"
)

// Failure is how a program fails, with what it takes to tell that from any other way.
type Failure struct {
	// Program is the one to reduce: the original, or its start up to the failure.
	Program *pitext.Program
	// Lines are those of the calls that the failure names.
	Lines []int
	// Remark, if not empty, is what the user should know about how candidates are judged.
	Remark string
	// Simulated says that it did not happen on hardware.
	Simulated bool

	machine machine
	ending  ending
	// control is a changed run that must not fail, if one is known.
	control func(context.Context, *pitext.Program) bool
}

// Kind is that of the finding, or else the verdict.
func (f *Failure) Kind() string { return f.ending.kind }

// Find runs a program, and returns its failure. A run is stopped after timeout, which counts as one.
func Find(ctx context.Context, program *pitext.Program, config host.Config, timeout time.Duration) (*Failure, error) {
	f := &Failure{Program: program, machine: machine{config, timeout}}
	var result host.Result
	if f.ending, f.Lines, result = f.machine.run(ctx, program); f.ending.kind == "" && f.blameRecordedError() {
		f.ending, f.Lines, result = f.machine.run(ctx, f.Program)
	}
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted")
	case result.Verdict == host.NotRun:
		return nil, errors.New(result.Message)
	case f.ending.kind == "":
		return nil, errors.New("the program does not fail, so there is nothing to reduce: give the flags that make it fail")
	case result.Verdict != host.TimedOut:
		// A candidate that takes much longer than the original has hung.
		f.machine.timeout = min(timeout, 5*time.Second+10*result.Usage.Time)
	}
	if f.Simulated = result.Simulated; len(f.Lines) == 0 {
		f.blameLastNeeded(ctx)
	} else if result.Verdict == host.Exited {
		f.findControl(ctx)
	}
	return f, nil
}

// blameRecordedError expects success where the program expects the error that
// it ends on. A recording states what its guest saw, so it passes as it stands.
func (f *Failure) blameRecordedError() bool {
	all, blamed := slices.Clone(f.Program.Statements), -1
	for i := len(all) - 1; i >= 0; i-- {
		if s := &all[i]; s.Result != abi.Success && !s.AnyResult && (blamed < 0 || s.Result == all[blamed].Result) {
			blamed = i
		}
	}
	if blamed < 0 {
		return false
	}
	s := &all[blamed]
	f.Remark = fmt.Sprintf("the program passes, so the failure is taken to be the %s that line %d expects", pitext.ResultName(s.Result), s.Line)
	s.Result, s.Outputs = abi.Success, nil
	f.Program = &pitext.Program{Options: f.Program.Options, Statements: all[:blamed+1]}
	return true
}

func upTo(p *pitext.Program, count int) *pitext.Program {
	return &pitext.Program{Options: p.Options, Statements: p.Statements[:count]}
}

// blameLastNeeded is for a crash or a hang, which names no line. The call to
// blame is the one that ends the shortest start of the program that fails so.
func (f *Failure) blameLastNeeded(ctx context.Context) {
	fails := func(ctx context.Context, p *pitext.Program) bool {
		got, _, _ := f.machine.run(ctx, p)
		return got == f.ending
	}
	count := sort.Search(len(f.Program.Statements), func(n int) bool { return ctx.Err() == nil && fails(ctx, upTo(f.Program, n)) })
	if count == 0 || ctx.Err() != nil {
		return
	}
	f.Program = upTo(f.Program, count)
	f.Lines = []int{f.Program.Statements[count-1].Line}
	f.control = func(ctx context.Context, p *pitext.Program) bool { return !fails(ctx, upTo(p, len(p.Statements)-1)) }
}

// findControl is for a failed expectation, which would also fail with the work
// that it checks dropped. So a candidate must still pass wherever the original does.
func (f *Failure) findControl(ctx context.Context) {
	own := &f.machine.config
	plainMock := machine{host.Config{Backends: []string{host.Mock}, CacheDir: own.CacheDir, Unconfined: own.Unconfined}, f.machine.timeout}
	plainMock.config.Check, plainMock.config.Limits.ModuleSize = true, own.Limits.ModuleSize
	passes := func(ctx context.Context, m machine, p *pitext.Program) bool {
		got, _, _ := m.run(ctx, p)
		return got.kind == ""
	}
	count := slices.IndexFunc(f.Program.Statements, func(s pitext.Statement) bool { return s.Line == f.Lines[0] }) + 1
	for _, control := range []func(context.Context, *pitext.Program) bool{
		func(ctx context.Context, p *pitext.Program) bool { return passes(ctx, plainMock, p) },
		func(ctx context.Context, p *pitext.Program) bool { return passes(ctx, f.machine, serialized(p)) },
	} {
		if control(ctx, upTo(f.Program, count)) {
			f.control = control
			break
		}
	}
	if f.ending.kind != "failed-command" {
		f.Program = upTo(f.Program, count)
	}
}

// serialized waits for each command as soon as it is enqueued.
func serialized(p *pitext.Program) *pitext.Program {
	serial := &pitext.Program{Options: p.Options}
	for _, s := range p.Statements {
		serial.Statements = append(serial.Statements, s)
		if strings.Contains(s.Verb.String(), "Enqueue") && s.Result == abi.Success {
			finish := pitext.Statement{Verb: pitext.Verb(spec.QueueFinish)}
			serial.Statements = append(serial.Statements, finish.With("queue", s.Arg("queue")))
		}
	}
	return serial
}

// Test is the [Test] for this failure.
func (f *Failure) Test(ctx context.Context, candidate *pitext.Program) bool {
	got, _, _ := f.machine.run(ctx, candidate)
	return got == f.ending && (f.control == nil || f.control(ctx, candidate))
}
