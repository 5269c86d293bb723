package main

import (
	"errors"
	"testing"
	"time"

	"github.com/pihost/pihost/bench/internal/archive"
)

func TestSummaryCountsInnermostTests(t *testing.T) {
	const output = `--- PASS: TestA (0.00s)
    --- SKIP: TestA/gpu (0.00s)
--- FAIL: TestB (0.00s)
    --- PASS: TestB/gpu (0.00s)
    --- FAIL: TestB/gpu-sync (0.00s)
panic: test timed out
`
	const want = "FAIL p: 1 passed, 1 failed, 1 skipped, 2.0 s\n     panic: test timed out\n     TestB/gpu-sync\n"
	if got := summary("p", output, 2*time.Second, errors.New("exit status 2")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSelectionReachesNestedTargets(t *testing.T) {
	const want = `^TestGPU|^TestA$/^gpu|^TestB$/^x\.c$/^gpu`
	if got := new(runner).selection(archive.TestPackage{WithTargets: []string{"TestA", "TestB/x.c"}}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
