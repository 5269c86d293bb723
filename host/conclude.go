package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/internal/wire"
)

// backendDeath is the cause of a run's end when a backend exits before it is told to.
type backendDeath struct{ *backend }

func (d *backendDeath) Error() string {
	return fmt.Sprintf("the %s backend died (%s)", d.name, d.process.fate())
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
	stopBackends(r.backends, end != nil && end.Verdict == Exited)
	<-r.runner.exited
	r.tasks.Wait()

	if death, ok := errors.AsType[*backendDeath](cause); ok {
		return &verdict.End{Verdict: BackendDied, Message: death.Error() + r.inFlight() + death.output.lines("its last output:")}
	}
	switch {
	case end != nil:
		return end
	case errors.Is(cause, context.DeadlineExceeded):
		return &verdict.End{Verdict: TimedOut, Message: "the time limit was reached" + r.inFlight()}
	default:
		return &verdict.End{Verdict: TimedOut, Message: "the run was stopped: " + cause.Error() + r.inFlight()}
	}
}

// inFlight lists the calls that the backends had not finished.
func (r *run) inFlight() string {
	const shown = 8
	var lines []string
	for _, file := range r.linkFiles {
		link, err := shm.Map(file, wire.Size)
		if err != nil {
			continue
		}
		callers := wire.JournalOf(link).Outstanding()
		_ = unix.Munmap(link)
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
