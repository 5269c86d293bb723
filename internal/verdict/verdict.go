// Package verdict says how a run ended.
package verdict

// Verdict is why a run ended. Any but Exited is also pihost's exit status.
type Verdict int

// The verdicts.
const (
	Exited      Verdict = 0
	BackendDied Verdict = 121
	Trapped     Verdict = 122
	Faulted     Verdict = 123
	TimedOut    Verdict = 124
	NotRun      Verdict = 125
)

var names = map[Verdict]string{
	Exited: "exited", BackendDied: "backend-died", Trapped: "trapped", Faulted: "faulted", TimedOut: "timed-out", NotRun: "not-run",
}

func (v Verdict) String() string { return names[v] }

// End is the last word on a run.
type End struct {
	Verdict Verdict
	// ExitCode is the guest's own, if it exited.
	ExitCode int
	Message  string
	// Cause is the error behind the message, if the supervisor met it itself.
	Cause error `json:"-"`
}

func (e *End) Error() string { return e.Message }
