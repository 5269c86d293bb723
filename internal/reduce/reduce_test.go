package reduce

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/plugins"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

func parse(t testing.TB, text string) *pitext.Program {
	t.Helper()
	program, err := pitext.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func onMock() host.Config {
	return host.Config{Backends: []string{host.Mock}, Options: plugins.Options{Check: true}, CacheDir: host.NoCache}
}

// reduceOn returns the kind of failure, the reduced program, and how many candidates that took.
func reduceOn(t testing.TB, program *pitext.Program, config host.Config) (kind string, best *pitext.Program, tried int64) {
	t.Helper()
	failure, err := Find(t.Context(), program, config, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	var count atomic.Int64
	test := func(ctx context.Context, p *pitext.Program) bool {
		count.Add(1)
		return failure.Test(ctx, p)
	}
	best = Reduce(t.Context(), failure.Program, Config{Test: test, Culprits: failure.Lines, Jobs: runtime.GOMAXPROCS(0)})
	if !failure.Test(t.Context(), best) {
		t.Fatalf("the result does not fail:\n%s", best.Format())
	}
	return failure.Kind(), best, count.Load()
}

func TestFailureStaysTheSame(t *testing.T) {
	const noise = "n = piextUSMHostAlloc(64)\nnoise = piextUSMEnqueueMemset(n, 1, 64)\n"
	reverted, aborting := onMock(), onMock()
	reverted.Reverted, aborting.Inject = []string{fix.AdviceReset}, []string{"abort@piextUSMEnqueueMemAdvise"}
	for _, c := range []struct {
		name, text, kind, want string
		config                 host.Config
	}{{
		name: "no other race takes its place", kind: "race", config: onMock(),
		text: `p = piextUSMDeviceAlloc(64)
			a = piextUSMEnqueueMemset(p, 1, 64, wait_list=noise)
			b = piextUSMEnqueueMemset(p, 2, 64, wait_list=a)
			c = piextUSMEnqueueMemset(p+32, 3, 32, wait_list=a)
			piEventsWait([b, c])`,
		want: "p = piextUSMDeviceAlloc(size=4)\npiextUSMEnqueueMemset(ptr=p, value=2, size=4)\npiextUSMEnqueueMemset(ptr=p, value=3, size=4)\n",
	}, {
		name: "an early read keeps the work that it reads", kind: "wrong-bytes", config: onMock(),
		text: `p = piextUSMHostAlloc(400)
			write(p, u32(1)*100)
			piEnqueueKernelLaunch(add, 100, args=[p, 2], wait_list=noise)
			expect(p, u32(3)*100)`,
		want: "p = piextUSMHostAlloc(size=4)\nwrite(p, u32(1))\npiEnqueueKernelLaunch(kernel=add, global_size=[1], args=[p, u32(2)])\nexpect(p, u32(3))\n",
	}, {
		name: "sizes that only shrink together", kind: "out-of-bounds", config: onMock(),
		text: "p = piextUSMDeviceAlloc(400000)\nwrite(p, u32(1)*100000)\npiEnqueueKernelLaunch(add, 100001, args=[p, 2])",
		want: "p = piextUSMDeviceAlloc(size=4)\npiEnqueueKernelLaunch(kernel=add, global_size=[2], args=[p, u32(2)])\n",
	}, {
		name: "a recorded error", kind: "wrong-result", config: reverted,
		text: "p = piextUSMSharedAlloc(4096)\npiextUSMEnqueueMemAdvise(p+64, 1024, RESET) -> INVALID_VALUE\npiQueueFinish()",
		want: "p = piextUSMSharedAlloc(size=4)\npiextUSMEnqueueMemAdvise(ptr=p, size=4, advice=RESET)\n",
	}, {
		name: "a crash", kind: "backend-died", config: aborting,
		text: "p = piextUSMSharedAlloc(4)\npiextUSMEnqueueMemAdvise(p, 4, SET_READ_MOSTLY)\npiextUSMEnqueueMemAdvise(p, 4, RESET)\npiQueueFinish()",
		want: "p = piextUSMSharedAlloc(size=4)\npiextUSMEnqueueMemAdvise(ptr=p, size=4, advice=SET_READ_MOSTLY)\n",
	}} {
		t.Run(c.name, func(t *testing.T) {
			if testing.Short() && c.kind != "race" {
				t.Skip("each takes tens of runs")
			}
			kind, best, _ := reduceOn(t, parse(t, "pi 1\n"+noise+c.text), c.config)
			if got := strings.TrimPrefix(string(best.Format()), "pi 1\n"); kind != c.kind || got != c.want {
				t.Errorf("got %s:\n%swant %s:\n%s", kind, got, c.kind, c.want)
			}
		})
	}
}

// chain has commands that each wait for one of the few before it.
func chain(random *rand.Rand, count int) string {
	text := "pi 1\np = piextUSMDeviceAlloc(1MiB)\ne0 = piEnqueueEventsWait()\n"
	for i := 1; i <= count; i++ {
		text += fmt.Sprintf("e%d = piextUSMEnqueueMemset(p, 0, 1MiB, wait_list=e%d)\n", i, max(0, i-1-random.IntN(3)))
	}
	return text
}

func hasLines(lines ...int) Test {
	return func(_ context.Context, p *pitext.Program) bool {
		return !slices.ContainsFunc(lines, func(line int) bool {
			return !slices.ContainsFunc(p.Statements, func(s pitext.Statement) bool { return s.Line == line })
		})
	}
}

func TestOnlyWhatIsNeededRemains(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		program := parse(t, chain(random, 200))
		lines := []int{4 + random.IntN(70), 74 + random.IntN(70), 144 + random.IntN(60)}
		best := Reduce(t.Context(), program, Config{Test: hasLines(lines...), Jobs: 1})
		if len(best.Statements) != 4 || bytes.Contains(best.Format(), []byte("wait_list")) {
			t.Errorf("for lines %v:\n%s", lines, best.Format())
		}
		if parallel := Reduce(t.Context(), program, Config{Test: hasLines(lines...), Jobs: 7}); !bytes.Equal(parallel.Format(), best.Format()) {
			t.Errorf("with 7 jobs:\n%swith one:\n%s", parallel.Format(), best.Format())
		}
	}
}

func TestInterruptKeepsTheBest(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	program, needed := parse(t, chain(rand.New(rand.NewPCG(1, 2)), 100)), hasLines(10, 90)
	var last []byte
	best := Reduce(ctx, program, Config{
		// A run that is cut short may look like any failure.
		Test: func(_ context.Context, p *pitext.Program) bool { return ctx.Err() != nil || needed(ctx, p) },
		Progress: func(p *pitext.Program) {
			last = p.Format()
			interrupt()
		},
	})
	if !bytes.Equal(best.Format(), last) || !needed(ctx, best) || len(best.Statements) >= len(program.Statements) {
		t.Errorf("the result is\n%sand the last improvement\n%s", best.Format(), last)
	}
}

// BenchmarkRecording reduces a recording of 10,000 calls with one missing dependency. The target is 12 calls in 30 s.
func BenchmarkRecording(b *testing.B) {
	var recording bytes.Buffer
	config := onMock()
	config.Record = &recording
	if result, _ := host.Run(b.Context(), guesttest.Go(b, "internal/reduce/testdata/pipeline"), config); result.Verdict != host.Faulted {
		b.Fatalf("the guest %v: %s", result.Verdict, result.Message)
	}
	program := parse(b, recording.String())
	for b.Loop() {
		_, best, tried := reduceOn(b, program, onMock())
		b.ReportMetric(float64(calls(program)), "calls-before")
		b.ReportMetric(float64(calls(best)), "calls-after")
		b.ReportMetric(float64(tried), "candidates")
	}
}

func calls(p *pitext.Program) (count int) {
	for _, s := range p.Statements {
		if _, isCall := s.Verb.Call(); isCall {
			count++
		}
	}
	return count
}
