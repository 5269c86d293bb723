package guesttest

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
)

// runLimit ends a guest that hangs, well before go test would end everything.
const runLimit = 2 * time.Minute

// Outcome is how a run ended, with what the guest printed.
type Outcome struct {
	host.Result
	Stdout, Stderr string
}

// Run runs a guest on the target, which supplies the backend unless config has
// some, and the options Check, Sync and Shared.
func (target Target) Run(t testing.TB, module []byte, config host.Config) Outcome {
	t.Helper()
	if os.Getenv(SaveEnv) != "" {
		t.Skipf("%s is set, so guests are only built", SaveEnv)
	}
	if backend := target.Backend(t); config.Backends == nil {
		config.Backends = []string{backend}
	}
	config.Check, config.Sync, config.Shared = target.Options.Check, target.Options.Sync, target.Options.Shared
	var stdout, stderr strings.Builder
	config.Stdout, config.Stderr = cmp.Or[io.Writer](config.Stdout, &stdout), cmp.Or[io.Writer](config.Stderr, &stderr)

	ctx, cancel := context.WithTimeout(t.Context(), runLimit)
	defer cancel()
	result, err := host.Run(ctx, module, config)
	if err != nil {
		t.Fatalf("the guest did not run: %v\n%s", err, &stderr)
	}
	if result.Simulated == target.GPU {
		t.Errorf("the result has Simulated = %v on target %s", result.Simulated, target.Name)
	}
	return Outcome{result, stdout.String(), stderr.String()}
}

// MustSucceed ends the test unless the guest exited with status 0.
func (o Outcome) MustSucceed(t testing.TB) {
	t.Helper()
	if o.Status() != 0 {
		t.Fatalf("status %d (%v) %s\n%s%s", o.Status(), o.Verdict, o.Message, o.Stdout, o.Stderr)
	}
}

// MustBeClean is MustSucceed with no warning either.
func (o Outcome) MustBeClean(t testing.TB) {
	t.Helper()
	o.MustSucceed(t)
	if len(o.Warnings) > 0 {
		t.Fatalf("warnings: %v", o.Warnings)
	}
}
