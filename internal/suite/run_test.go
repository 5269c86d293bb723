package suite

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins"
)

// cacheDir lets each guest be compiled once for all tests.
var cacheDir string

func TestMain(m *testing.M) {
	host.Main()
	var err error
	if cacheDir, err = os.MkdirTemp("", "pihost-suite"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cacheDir)
	m.Run()
}

func run(t *testing.T, cases []Case, options Options) *Report {
	t.Helper()
	options.Config.Check, options.Config.CacheDir = true, cacheDir
	options.Timeout, options.Jobs, options.Seeds = time.Minute, 4, max(options.Seeds, 1)
	report, err := Run(t.Context(), cases, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func textOf(report *Report, verbose bool) string {
	var text strings.Builder
	_ = report.WriteText(&text, verbose)
	return text.String()
}

// runBuiltin returns the fixes that a case showed to be needed.
func runBuiltin(t *testing.T, options Options) (report *Report, needed []string) {
	cases, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	report = run(t, cases, options)
	for _, result := range report.Results {
		if result.Status.Bad() {
			t.Fatal(textOf(report, false))
		}
		if result.Status == ExpectedFailure {
			needed = append(needed, result.test.reverted...)
		}
		for _, finding := range result.Findings {
			if result.Status == Pass && !strings.Contains(finding.Message, " ignored: ") {
				t.Errorf("%s on %s warns: %s", result.Test, result.Target, finding.Message)
			}
		}
	}
	return report, needed
}

func TestRegressions(t *testing.T) {
	t.Run("mock", func(t *testing.T) {
		_, needed := runBuiltin(t, Options{})
		for _, f := range fix.All {
			if !slices.Contains(needed, f.Name) {
				t.Errorf("no test fails when %s is reverted", f.Name)
			}
		}
	})
	t.Run("mock-plain", func(t *testing.T) {
		runBuiltin(t, Options{Profiles: []string{"h100-linux", "gtx1660-windows"}, Config: host.Config{Options: plugins.Options{Shared: plugins.SharedPlain}}})
	})
	t.Run("gpu", func(t *testing.T) {
		gpu := guesttest.GPU
		report, _ := runBuiltin(t, Options{Backends: []string{gpu.Backend(t)}, Config: host.Config{Options: gpu.Options}})
		t.Log(textOf(report, true))
		for _, name := range []string{"b_usm_api:fixed", "b_usm_api:reverted", "e_usm_aspects:sm90-has-less"} {
			if !slices.ContainsFunc(report.Results, func(r Result) bool { return r.Test == name && !r.Simulated }) {
				t.Errorf("%s has no result from hardware", name)
			}
		}
	})
}

// describeEndings loads a description of the guest in testdata/endings.c.
func describeEndings(t *testing.T, text string) []Case {
	guest := guesttest.C(t, "internal/suite/testdata/endings.c")
	inFolder(t, map[string]string{"x.wasm": string(guest), "x.test.toml": "format = 1\n" + text, "in.txt": "input", "bad.wasm": "text"})
	return mustLoad(t, "x.test.toml")
}

var oneProfile = Options{Profiles: []string{"h100-linux"}}

func TestStatusFollowsTheVerdict(t *testing.T) {
	rows := []struct {
		settings string
		status   Status
		ending   Ending
	}{
		{``, Pass, Passed},
		{`expect = "fail"`, UnexpectedPass, Passed},
		{`output = ["absent"]`, Fail, Passed},
		{`args = ["exit", "256"]`, Fail, Failed},
		{`args = ["exit", "121"], expect = "backend-died"`, Fail, Failed},
		{`args = ["exit", "123"], expect = "fault"`, Fail, Failed},
		{`args = ["exit", "125"], expect = "fail"`, ExpectedFailure, Failed},
		{`args = ["trap"], expect = "fail"`, Fail, Trapped},
		{`args = ["overrun"], expect = "fault", output = ["out-of-bounds"]`, ExpectedFailure, Faulted},
		{`args = ["spin"], expect = "timeout", timeout = "100ms"`, ExpectedFailure, TimedOut},
		{`inject = ["abort@piEnqueueKernelLaunch"], expect = "backend-died"`, ExpectedFailure, BackendDied},
		{`args = ["echo", "a"], env = ["WORD=b"], stdin = "in.txt", expect = "fail", output = ["a|b|input"]`, ExpectedFailure, Failed},
		{`guest = "bad.wasm", expect = "fail"`, Error, ""},
		{`requires = ["usm_system_allocations"]`, Skip, ""},
		{`requires_native = ["usm_system_allocations"]`, Skip, ""},
		{`architectures = ["nvidia_gpu_sm_75"]`, Skip, ""},
	}
	text := "case = [\n"
	for _, row := range rows {
		text += "{" + row.settings + "},\n"
	}
	report := run(t, describeEndings(t, text+"]"), oneProfile)
	for i, row := range rows {
		if got := report.Results[i]; got.Status != row.status || got.Ending != row.ending {
			t.Errorf("%s: got %s, %q (%s); want %s, %q", row.settings, got.Status, got.Ending, got.Reason, row.status, row.ending)
		}
	}
	var counts junitCounts
	if err := xml.Unmarshal(report.JUnit(), &counts); err != nil || counts != (junitCounts{Tests: 16, Failures: 6, Errors: 1, Skipped: 3}) {
		t.Errorf("JUnit counts %+v, %v", counts, err)
	}
}

func TestSeedsReportTheLowestFailure(t *testing.T) {
	cases, options := describeEndings(t, `args = ["race"]`), oneProfile
	var passes []bool
	first := -1 // the first seed that passes and has a failure after it
	for seed := 0; first < 0 || passes[seed-1]; seed++ {
		if seed == 200 {
			t.Fatalf("the seeds do not change the outcome: %v", passes)
		}
		options.Config.Seed = uint64(seed)
		passes = append(passes, run(t, cases, options).Results[0].Status == Pass)
		first = slices.Index(passes, true)
	}
	var last Progress
	options.Config.Seed, options.Seeds, options.Progress = uint64(first), 1<<40, func(p Progress) { last = p }
	got, want := run(t, cases, options).Results[0], len(passes)-1
	if got.Status != Fail || got.Seed != uint64(want) || !strings.Contains(got.Replay, fmt.Sprintf(" --seed %d ", want)) || last.Bad != 1 {
		t.Errorf("got %+v after %+v, want a failure with seed %d", got, last, want)
	}
}

func TestAnInterruptKeepsWhatWasFound(t *testing.T) {
	cases, options := describeEndings(t, `case = [{args = ["trap"]}, {args = ["spin"], expect = "timeout"}, {}]`), oneProfile
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Config.CacheDir, options.Timeout, options.Jobs, options.Seeds = cacheDir, time.Minute, 1, 1
	options.Progress = func(Progress) { interrupt() }
	report, err := Run(ctx, cases, options)
	if err != nil {
		t.Fatal(err)
	}
	if !report.Interrupted || report.Results[0].Status != Fail || report.Count(Skip) != 2 {
		t.Error(textOf(report, true))
	}
}

func TestGuestTextStaysText(t *testing.T) {
	const hostile = "\x1b[2J]]></system-out>\"\n1 passed\rok"
	quoted, _ := json.Marshal(hostile)
	report := run(t, describeEndings(t, fmt.Sprintf("[[case]]\nname = %s\nargs = ['echo', %[1]s]", quoted)), oneProfile)

	text := textOf(report, false)
	if strings.ContainsAny(text, "\x1b\r") || strings.Contains(text, "\n1 passed") || !strings.Contains(text, `  | 1 passed\rok|`) {
		t.Errorf("the text report is\n%q", text)
	}
	var junit junitReport
	if err := xml.Unmarshal(report.JUnit(), &junit); err != nil {
		t.Fatal(err)
	}
	if got := junit.Suites[0].Cases[0].Output; !strings.HasPrefix(got, `\x1b[2J]]></system-out>"`+"\n1 passed") {
		t.Errorf("JUnit holds %q", got)
	}
	if got := report.Results[0].Output; !strings.HasPrefix(got, hostile) {
		t.Errorf("the result holds %q", got)
	}
}

func TestShardsCoverEachCellOnce(t *testing.T) {
	cases := make([]Case, 5)
	for i := range cases {
		cases[i].Name = fmt.Sprint(i)
	}
	targets := []*Target{{Name: "a", device: new(plugins.Device)}, {Name: "b"}}
	for _, count := range []int{1, 3, 12} {
		for base := range 2 {
			seen := map[string]int{}
			for index := base; index < base+count; index++ {
				var shard Shard
				if err := shard.Set(fmt.Sprintf("%d/%d", index, count)); err != nil {
					t.Fatal(err)
				}
				cells, err := plan(cases, targets, shard)
				if err != nil || len(cells) > 10/count+1 {
					t.Fatalf("shard %v has %d cells, %v", shard, len(cells), err)
				}
				for _, cell := range cells {
					if seen[cell.Test+cell.Target]++; seen[cell.Test+cell.Target] > 1 {
						t.Errorf("shard %v repeats %s on %s", shard, cell.Test, cell.Target)
					}
				}
			}
			if len(seen) != 10 {
				t.Errorf("%d shards from %d cover %v", count, base, seen)
			}
		}
	}
}

func TestTranscriptFindsWhatItDrops(t *testing.T) {
	for _, before := range []int{0, keptOutput - 3, 2*keptOutput - 3} {
		output := newTranscript([]string{"needle", "absent"})
		fmt.Fprint(output, strings.Repeat(".", before)+"nee")
		fmt.Fprint(output, "dle"+strings.Repeat(".", 5*keptOutput)+"end")
		text, missing := output.end()
		want := fmt.Sprintf("[%d bytes left out]\n", before+4*keptOutput+9) + strings.Repeat(".", keptOutput-3) + "end"
		if text != want || !slices.Equal(missing, []string{"absent"}) {
			t.Errorf("after %d bytes: missing %q, text %.40q", before, missing, text)
		}
	}
}
