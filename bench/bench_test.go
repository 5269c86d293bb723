package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/bench/internal/build"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/bench/internal/model"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestMain(m *testing.M) {
	serveIfPlugin()
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The checker also shows that the workloads order their commands, and free what they allocate.
func TestGuestsMatchTheModelOnTheCheckingMock(t *testing.T) {
	guesttest.C(t, "bench/c/worker.c", "bench/c/calls.c", "bench/c/programs.c", "bench/c/side_pi.c") // skips without clang
	module, err := build.Find()
	check(t, err)
	dir := t.TempDir()
	check(t, module.Programs(dir))
	t.Setenv("PIHOST_CACHE", t.TempDir())

	var out strings.Builder
	ok, err := run([]string{"-dir", dir, "-rehearse", "-sides=C,Go", "-flags=--check=true", "-rows=^(core|app|sweep)/|1-core|memory"}, &out)
	if check(t, err); !ok || strings.Count(out.String(), "\n| ") < 70 {
		t.Error(&out)
	}
}

// scriptedSuite has a shell script for its native worker. The script starts once the PTX has been read.
func scriptedSuite(t *testing.T, script string) *suite {
	s := &suite{dir: t.TempDir(), sides: []side{native}, passes: 1, log: log.New(io.Discard, "", 0)}
	text := "#!/bin/sh\nread n; head -c $n >/dev/null; echo scripted\n" + script
	check(t, os.WriteFile(filepath.Join(s.dir, build.Native), []byte(text), 0o755))
	return s
}

func TestAFailingRowDoesNotStopTheOthers(t *testing.T) {
	s := scriptedSuite(t, `while read workload mode rest; do case $mode in
		crash) echo it broke >&2; exit 3;;
		hang) exec sleep 60;;
		wrong) echo 1 1 50;;
		short) echo 1 1;;
		event) echo 2 3 50;;
	esac; done`)
	var rows []row
	for _, mode := range []string{"crash", "hang", "wrong", "short", "event"} {
		rows = append(rows, timed(mode, rounds(1, work("query", mode, 2, 1, 0)), target{}))
	}
	rows[1].limit = 50 * time.Millisecond
	var out strings.Builder
	if s.run(context.Background(), rows, &out) {
		t.Error("the run is said to have succeeded")
	}
	for _, want := range []string{
		"scripted, ", "| crash | failed |", "| event | 25.0 ns |", "with 4 failures", "crash, native: exit status 3: it broke",
		"hang, native: no answer in 50ms", "wrong, native: wrong result", `short, native: the worker answered "1 1"`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestTheLimitKeepsEarlierPasses(t *testing.T) {
	s := scriptedSuite(t, "while read job; do echo 2 3 50; done")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := row{name: "last", method: method{nanoseconds, func(context.Context, trial) (float64, error) { cancel(); return 7, nil }}}
	last.job = rounds(1, work("query", "event", 2, 1, 0))
	var out strings.Builder
	if s.passes = 3; s.run(ctx, []row{timed("first", last.job, target{}), last}, &out) {
		t.Error("the run is said to have succeeded")
	}
	if text := out.String(); !strings.Contains(text, "| first | 25.0 ns |") || !strings.Contains(text, "pass 2 did not reach") {
		t.Error(text)
	}
}

func TestDigestsNoticeOneOperationFewer(t *testing.T) {
	for _, r := range allRows() {
		j := shrunk(r.job)
		fewer := j
		fewer.Count, j.Count = j.Count+1, j.Count+2
		if model.Digest(j) == model.Digest(fewer) {
			t.Errorf("%s: the digest is the same", r.name)
		}
		if parsed, err := job.Parse(j.String()); parsed != j {
			t.Errorf("%s: read back as %v, %v", j, parsed, err)
		}
	}
}

func TestVerdicts(t *testing.T) {
	took := func(figure float64) cell { return cell{figure: figure, taken: true} }
	for _, c := range []struct {
		target target
		cells  [sideCount]cell
		want   string
	}{
		{faster(2), [...]cell{took(4000), took(2000), took(1000)}, "| 4.00 µs | 2.00 µs | 1.00 µs | 2.00, 4.00 | 2x | met |"},
		{faster(2), [...]cell{took(40), took(10), took(21)}, "| 4.00, 1.90 | 2x | missed: Go |"},
		{faster(2), [...]cell{{}, took(10), took(10)}, "|  | 2x |  |"},
		{faster(2), [...]cell{took(40), took(10), {failed: true}}, "| failed | 4.00, - | 2x | FAILED |"},
		{within(1.1), [...]cell{took(100), took(111), took(109)}, "| 1.1x the time | missed: C |"},
		{within(1.1).forCOnly(), [...]cell{took(100), took(100), took(900)}, "| C: 1.1x the time | met |"},
		{atMost(3e7), [...]cell{{}, took(4e7), took(5e7)}, "| 30.0 ms | missed: C, Go |"},
		{target{}, [...]cell{took(1), took(2), took(4)}, "| 0.50, 0.25 |  |  |"},
	} {
		if got := timed("row", job.Job{}, c.target).line(c.cells); !strings.HasSuffix(got, c.want) {
			t.Errorf("got %q, want it to end with %q", got, c.want)
		}
	}
}

func TestRPCRoundTripRuns(t *testing.T) {
	_, err := rpcRoundTrip(t.Context())
	check(t, err)
}

func TestDriverSignaturesMatchTheToolkit(t *testing.T) {
	header := filepath.Join(os.Getenv("CUDA_HOME"), "include", "cuda.h")
	if _, err := os.Stat(header); err != nil {
		t.Skip("CUDA_HOME names no toolkit")
	}
	if out, err := exec.Command("gcc", "-fsyntax-only", "-Wall", "-Werror", "-include", header, "c/side_driver.c").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestMediansKeepAFailure(t *testing.T) {
	took := func(figure float64) cell { return cell{figure: figure, taken: true} }
	got := medians([][sideCount]cell{{took(9), took(1), {}}, {took(1), {failed: true}, {}}, {took(2), took(1), {}}})
	if want := [sideCount]cell{took(2), {failed: true}, {}}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
