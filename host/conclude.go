package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/verdict"
)

// backendDeath is the cause of a run's end when a backend exits before it is told to, or has to be killed.
type backendDeath struct {
	*backend
	// how is empty if it exited.
	how string
}

func (d *backendDeath) Error() string { return "the " + d.name + " backend died" }

// explain needs the backend to have been stopped.
func (d *backendDeath) explain() string {
	if d.how != "" {
		return fmt.Sprintf("the %s backend %s", d.name, d.how)
	}
	return fmt.Sprintf("%v (%s)", d, d.process.fate())
}

// silentEnd explains a runner that exited without a verdict.
func (r *run) silentEnd() *verdict.End {
	if status, ok := r.runner.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() && status.Signal() == syscall.SIGPIPE {
		// Nobody reads its output any more: it ends as any program in a pipeline would.
		return &verdict.End{ExitCode: 128 + int(syscall.SIGPIPE)}
	}
	return &verdict.End{Verdict: Trapped, Message: "the guest's process died (" + r.runner.fate() + ")"}
}

// conclude stops every process of the run, and explains its end.
func (r *run) conclude(cause error) *verdict.End {
	end, _ := errors.AsType[*verdict.End](cause)
	r.runner.kill()
	exited := end != nil && end.Verdict == Exited
	orderly := exited && r.finishBackends()
	if orderly {
		r.machine.dismiss() // their exits and the runner's each take milliseconds
	} else {
		r.machine.abandon()
	}
	<-r.runner.exited
	r.tasks.Wait()
	inFlight := r.inFlight()
	r.readUsage()

	released := r.share.retire()
	stop := func() {
		r.machine.stop()
		released()
		r.cache.trim()
	}
	if orderly && r.config.Pool != nil {
		r.config.Pool.stopping.Go(stop)
	} else {
		stop()
	}
	r.closeFiles()

	death, died := errors.AsType[*backendDeath](cause)
	switch {
	case died:
		return &verdict.End{Verdict: BackendDied, Message: death.explain() + inFlight + death.output.lines("its last output:")}
	case exited && r.lost != nil: // the copy of a guest's output can outlast it
		return notRun(r.lost)
	case exited && r.output.overdrawn():
		return r.pastOutputLimit()
	case end != nil:
		return end
	case errors.Is(cause, context.DeadlineExceeded):
		return &verdict.End{Verdict: TimedOut, Message: "the time limit was reached" + inFlight}
	default:
		return &verdict.End{Verdict: TimedOut, Message: "the run was stopped: " + cause.Error() + inFlight}
	}
}

// finishBackends lets the backends close, and reports whether they all did. The
// guest's results are complete by now, so one that does not is only killed.
func (r *run) finishBackends() bool {
	if !isClosed(r.machine.ready) || r.machine.failure != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return inParallel(len(r.machine.backends), func(i int) error { return r.machine.backends[i].service.Finish(ctx) }) == nil
}

func (r *run) readUsage() {
	state, usage := r.runner.cmd.ProcessState, &r.result.Usage
	usage.CPU = state.UserTime() + state.SystemTime()
	meter := make([]byte, limits.MeterSize)
	if _, err := r.meter.ReadAt(meter, 0); err == nil {
		m := limits.MeterIn(meter)
		usage.Calls, usage.Commands = m.Calls, m.Commands
		usage.GuestMemory, usage.DeviceMemory, usage.PinnedMemory = m.GuestMemory, m.DeviceMemory, m.PinnedMemory
	}
}

// inFlight lists the calls that the backends had not finished.
func (r *run) inFlight() string {
	const shown = 8
	var lines []string
	for i := range r.machine.links {
		callers := r.machine.journal(i).Outstanding()
		for _, caller := range callers[:min(len(callers), shown)] {
			lines = append(lines, caller.Origin().String())
		}
		if more := len(callers) - shown; more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
	}
	if len(lines) == 0 {
		return "\nno command was in flight"
	}
	return "\nin flight:\n  " + strings.Join(lines, "\n  ")
}
