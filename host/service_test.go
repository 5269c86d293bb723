package host_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

var soakRuns = flag.Int("soak", 64, "how many runs TestManyRunsLeakNothing makes")

// holdings is what a leak would add to.
type holdings struct{ descriptors, sharedMappings, goroutines, children int }

func holdingsNow() holdings {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	maps, _ := os.ReadFile("/proc/self/maps")
	return holdings{len(descriptors), strings.Count(string(maps), "memfd:"), runtime.NumGoroutine(), len(childrenOf(os.Getpid()))}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// A tenth of the backends die, each at a call of its own. It is not parallel, since it counts the whole process's holdings.
func TestManyRunsLeakNothing(t *testing.T) {
	module := probe(t)
	batch := func(runs int) {
		pool := host.NewPool(4)
		defer pool.Close()
		var next atomic.Int64
		var workers sync.WaitGroup
		for range 16 {
			workers.Go(func() {
				for i := int(next.Add(1)); i <= runs; i = int(next.Add(1)) {
					random := rand.New(rand.NewPCG(uint64(i), 0))
					fills := 1 + random.IntN(50)
					var stdout strings.Builder
					config := host.Config{Backends: []string{host.Mock}, Args: []string{"probe", "fill", strconv.Itoa(fills)}, Stdout: &stdout}
					if i%2 == 0 {
						config.Pool = pool
					}
					want, verdict := fmt.Sprintln(fills-1), host.Exited
					if random.IntN(10) == 0 {
						config.Inject, want, verdict = []string{fmt.Sprint("abort@piextUSMEnqueueFill:", 1+random.IntN(fills))}, "", host.BackendDied
					}
					if result, _ := host.Run(t.Context(), module, config); result.Verdict != verdict || stdout.String() != want {
						t.Errorf("run %d: got %v %s, %q; want %v, %q", i, result.Verdict, result.Message, stdout.String(), verdict, want)
					}
				}
			})
		}
		workers.Wait()
	}
	runs := *soakRuns
	if testing.Short() {
		runs = 8
	}
	batch(1)
	time.Sleep(100 * time.Millisecond) // gRPC's goroutines end a moment after their connection
	before, heapBefore := holdingsNow(), liveHeap()
	batch(runs)
	eventually(t, fmt.Sprintf("the holdings are back to %+v", before), func() bool {
		now := holdingsNow()
		return now.descriptors <= before.descriptors && now.sharedMappings == 0 && now.goroutines <= before.goroutines && now.children == 0
	})
	heap := liveHeap()
	t.Logf("after %d runs: %+v, and the live heap went from %d to %d KiB", runs, holdingsNow(), heapBefore>>10, heap>>10)
	if heap > heapBefore+2<<20 {
		t.Error("the heap grew")
	}
}

func TestPoolStartsBackendsAheadAndReplacesDeadOnes(t *testing.T) {
	pool := host.NewPool(1)
	defer pool.Close()
	config := host.Config{Backends: []string{host.Mock}, Args: []string{"probe", "fill", "1"}, Pool: pool}
	for _, killed := range []bool{false, true} {
		if err := pool.Fill(t.Context(), config); err != nil {
			t.Fatal(err)
		}
		var waiting int
		eventually(t, "only the waiting backend is left", func() bool {
			lists, _ := os.ReadDir("/proc/self/task")
			count := 0
			for _, thread := range lists {
				text, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/children")
				count += len(strings.Fields(string(text)))
			}
			waiting = childrenOf(os.Getpid())["pihost-mock"]
			return count == 1
		})
		if killed {
			_ = syscall.Kill(waiting, syscall.SIGKILL)
			eventually(t, "it is reaped", func() bool { return len(childrenOf(os.Getpid())) == 0 })
			time.Sleep(50 * time.Millisecond)
		}
		if result, _ := host.Run(t.Context(), probe(t), config); result.Status() != 0 {
			t.Fatalf("killed=%v: %s", killed, result.Message)
		}
		eventually(t, "the backend that served the guest is gone", func() bool { return !isRunning(waiting) })
	}
}

func TestRunsShareABudget(t *testing.T) {
	module, budget := probe(t), host.NewBudget(100<<20)
	take := func(stdin io.Reader, stdout io.Writer) guesttest.Outcome {
		var stderr strings.Builder
		result, _ := host.Run(t.Context(), module, host.Config{
			Backends: []string{host.Mock}, Args: strings.Fields("probe take device 64 1"), Budget: budget, Stdin: stdin, Stdout: stdout, Stderr: &stderr,
		})
		return guesttest.Outcome{Result: result, Stderr: stderr.String()}
	}
	stdin, release := io.Pipe()
	taken, stdout := io.Pipe()
	holder := make(chan guesttest.Outcome)
	go func() { holder <- take(stdin, stdout) }()
	if _, err := taken.Read(make([]byte, 100)); err != nil || budget.Free() != 36<<20 {
		t.Fatalf("%v, with %v free", err, budget.Free())
	}
	if out := take(nil, nil); out.Status() != 1 || !strings.Contains(out.Stderr, "shares with others has no 64 MiB left") {
		t.Errorf("while another run holds the memory: status %d, %q", out.Status(), out.Stderr)
	}
	release.Close()
	if usage := (<-holder).Usage; usage.DeviceMemory != 64<<20 || usage.Commands != 3 || usage.Calls < 7 || usage.GuestMemory == 0 || usage.CPU == 0 {
		t.Errorf("the holder used %+v", usage)
	}
	if take(nil, nil).MustSucceed(t); budget.Free() != 100<<20 {
		t.Errorf("%v are free after all runs", budget.Free())
	}
}

func TestARunWaitsForTheShareOfOneThatIsOver(t *testing.T) {
	// A driver takes its time to stop, and a pool does not hold up a run for that.
	slow := filepath.Join(t.TempDir(), "slow")
	if err := os.WriteFile(slow, fmt.Appendf(nil, "#!/bin/sh\n'%s'\nexec sleep 1\n", alias(t, rogueName)), 0o777); err != nil {
		t.Fatal(err)
	}
	config := rogueConfig(t, orders{}, "take", "device", "64", "1")
	config.Backends, config.Budget, config.Pool = []string{slow}, host.NewBudget(100<<20), host.NewPool(1)
	defer config.Pool.Close()
	for i := range 2 {
		if result, _ := host.Run(t.Context(), probe(t), config); result.Status() != 0 {
			t.Errorf("run %d: status %d %s", i, result.Status(), result.Message)
		}
	}
}

func TestFreshMemoryHoldsNothingOfAnEarlierRun(t *testing.T) {
	module := probe(t)
	onDevices(t, func(t *testing.T, target guesttest.Target) {
		for range 2 {
			target.Run(t, module, host.Config{Args: strings.Fields("probe take device 2 20")}).MustSucceed(t)
		}
	})
}
