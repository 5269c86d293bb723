package host

import (
	"slices"
	"time"

	"github.com/pihost/pihost/internal/verdict"
	"github.com/pihost/pihost/plugins"
)

// Verdict is why a run ended. It prints as a name, such as "timed-out".
type Verdict = verdict.Verdict

// The verdicts. Each but Exited is also the exit status of `pihost run`.
const (
	Exited      = verdict.Exited      // by itself, with an exit code
	BackendDied = verdict.BackendDied // 121
	Trapped     = verdict.Trapped     // 122
	Faulted     = verdict.Faulted     // 123: a check found a fault in the program
	TimedOut    = verdict.TimedOut    // 124: the context ended
	NotRun      = verdict.NotRun      // 125: a bad module, configuration, backend or stream
)

// Result is how a run went.
type Result struct {
	Verdict Verdict
	// ExitCode is the guest's own, if the verdict is Exited.
	ExitCode int
	// Message explains any other verdict. It may have several lines, and hold text of the guest's.
	Message string
	// Findings has the warnings and, last, the fault that ended the run, if one did.
	Findings []plugins.Finding
	// Warnings has the messages of the findings that are warnings.
	Warnings []string
	// Simulated says that a backend of the run was not hardware.
	Simulated bool
	Usage     Usage
}

// Usage is what a run used, however it ended.
type Usage struct {
	// Time is from start to end, and CPU the processor time of the guest's process.
	Time time.Duration `json:"nanoseconds"`
	CPU  time.Duration `json:"cpuNanoseconds"`
	// Calls counts the guest's calls, and Commands what they enqueued.
	Calls    uint64 `json:"calls"`
	Commands uint64 `json:"commands"`
	// The most that it held at once.
	GuestMemory  Bytes `json:"guestMemory"`
	DeviceMemory Bytes `json:"deviceMemory"`
	PinnedMemory Bytes `json:"pinnedMemory"`
}

// Fault is the first finding that is no warning, or nil.
func (r Result) Fault() *plugins.Finding {
	if i := slices.IndexFunc(r.Findings, func(f plugins.Finding) bool { return !f.Warning }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}

// Status is the exit status that `pihost run` gives this result.
func (r Result) Status() int {
	if r.Verdict != Exited {
		return int(r.Verdict)
	}
	// A process's status has 8 bits, and a failure must not wrap to success.
	if status := r.ExitCode & 0xFF; status != 0 || r.ExitCode == 0 {
		return status
	}
	return 1
}
