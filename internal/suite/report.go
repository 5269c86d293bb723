package suite

import (
	"strings"
	"time"

	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/plugins"
)

// Status is how a run compares with its case's expectation.
type Status string

// The statuses.
const (
	Pass            Status = "pass"
	ExpectedFailure Status = "xfail"
	Skip            Status = "skip"
	Fail            Status = "fail"
	UnexpectedPass  Status = "xpass"
	// Error means that pihost could not run the guest.
	Error Status = "error"
)

// Bad reports whether the status fails the suite.
func (s Status) Bad() bool { return s == Fail || s == UnexpectedPass || s == Error }

// Result is one cell of the grid. With several seeds, it is that of the lowest
// one that went wrong, or else of the first.
type Result struct {
	Test      string `json:"test"`
	Target    string `json:"target"`
	Simulated bool   `json:"simulated"`
	Status    Status `json:"status"`
	Expected  Ending `json:"expected"`
	Ending    Ending `json:"ending,omitempty"`
	Reason    string `json:"reason,omitempty"`
	Seed      uint64 `json:"seed"`
	// Runs counts the seeds that were tried, and Seconds covers them all.
	Runs    uint64  `json:"runs"`
	Seconds float64 `json:"seconds"`
	// Output is the end of what the guest and pihost printed.
	Output string `json:"output,omitempty"`
	// Findings has the warnings, and the fault if a check found one.
	Findings []plugins.Finding `json:"findings,omitempty"`
	// Replay is a shell command that repeats the run.
	Replay string `json:"replay,omitempty"`

	test   *Case
	target *Target
}

// outputLines is the output, safe for a terminal and for XML.
func (r *Result) outputLines() []string {
	return plain.Lines(strings.ReplaceAll(r.Output, "\t", "    "))
}

// reportFormat changes when a key of the JSON form goes or changes meaning.
const reportFormat = 1

// Report holds the results, row by row.
type Report struct {
	Format  int       `json:"format"`
	Targets []*Target `json:"targets"`
	Results []Result  `json:"results"`
	// Elsewhere names the tests that are for no backend or profile of this matrix.
	Elsewhere   []string      `json:"elsewhere,omitempty"`
	Interrupted bool          `json:"interrupted,omitempty"`
	Elapsed     time.Duration `json:"-"`
}

// Count returns how many results have a status.
func (r *Report) Count(status Status) int {
	n := 0
	for i := range r.Results {
		if r.Results[i].Status == status {
			n++
		}
	}
	return n
}
