package host_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

// The guests here are in the text form, since each is a few calls.
const (
	// longKernel ends by itself after some seconds on a GPU. It prints once it has been launched.
	longKernel = `pi 1
p = piextUSMDeviceAlloc(4)
b = buffer(1)
piextUSMEnqueueMemset(p, 0, 4)
piQueueFinish()
ran = piEnqueueKernelLaunch(slow_write, 1, args=[p, 1, 150_000_000])
read(b, 1)
piEventsWait(ran)
`
	faultyKernel = `pi 1
p = piextUSMDeviceAlloc(4)
ran = piEnqueueKernelLaunch(add, 1, args=[ptr(null), 1])
later = piextUSMEnqueueMemset(p, 0, 4, wait_list=ran)
piEventsWait(later) -> UNKNOWN
piEventGetInfo(later, COMMAND_EXECUTION_STATUS) -> value=-14
`
	unawaitedFault = "pi 1\npiEnqueueKernelLaunch(add, 1, args=[ptr(null), 1])\n"
	smallJob       = `pi 1
p = piextUSMDeviceAlloc(400)
set = piextUSMEnqueueMemset(p, 0, 400)
ran = piEnqueueKernelLaunch(add, 100, args=[p, 2], wait_list=set)
piEventsWait(ran)
expect(p, u32(2)*100)
`
	endlessWait = `pi 1
b = buffer(1)
never = pihostUserEventCreate()
read(b, 1)
piEventsWait(never)
`
)

// onDevices runs a test on the unchecked mock, which behaves as a device does, and on the GPU.
func onDevices[T interface{ Run(string, func(T)) bool }](t T, test func(T, guesttest.Target)) {
	for _, target := range []guesttest.Target{guesttest.Unchecked, guesttest.GPU} {
		t.Run(target.Name, func(t T) { test(t, target) })
	}
}

func TestKernelFaultEndsOnlyItsOwnRun(t *testing.T) {
	onDevices(t, func(t *testing.T, target guesttest.Target) {
		target.Run(t, []byte(faultyKernel), host.Config{}).MustSucceed(t)
		out := target.Run(t, []byte(unawaitedFault), host.Config{})
		if out.Verdict != host.Faulted || !strings.Contains(out.Message, "piEnqueueKernelLaunch") || !strings.Contains(out.Message, "(700)") {
			t.Errorf("a fault that nothing waits for: %v, %q", out.Verdict, out.Message)
		}
		target.Run(t, []byte(smallJob), host.Config{}).MustBeClean(t)
	})
}

// stop cancels a run soon after its first output, and returns how long it then took to end.
func stop(t testing.TB, target guesttest.Target, module []byte, args ...string) (host.Result, time.Duration) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	output, stdout := io.Pipe()
	defer output.Close()
	cancelled := make(chan time.Time, 1)
	go func() {
		_, _ = output.Read(make([]byte, 4096))
		time.Sleep(100 * time.Millisecond)
		cancelled <- time.Now()
		cancel()
	}()
	config := host.Config{Backends: []string{target.Backend(t)}, Options: target.Options, Args: args, Stdout: stdout}
	config.Check = false
	result, _ := host.Run(ctx, module, config)
	if result.Verdict != host.TimedOut {
		t.Fatalf("got %v, %q", result.Verdict, result.Message)
	}
	return result, time.Since(<-cancelled)
}

func TestCancellingStopsALongKernel(t *testing.T) {
	onDevices(t, func(t *testing.T, target guesttest.Target) {
		if result, _ := stop(t, target, []byte(longKernel)); !strings.Contains(result.Message, "in flight:\n  piEnqueueKernelLaunch") {
			t.Errorf("got %q", result.Message)
		}
	})
}

func TestCancellingStopsASpinningGuestAndAnEndlessWait(t *testing.T) {
	stop(t, guesttest.Unchecked, probe(t), "probe", "spin")
	if result, _ := stop(t, guesttest.Unchecked, []byte(endlessWait)); len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "can never return") {
		t.Errorf("got %q", result.Warnings)
	}
}

func reportMedian(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, name+"-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStop is the time from the end of the context to the last process's exit. The target is 200 ms.
func BenchmarkStop(b *testing.B) {
	onDevices(b, func(b *testing.B, target guesttest.Target) {
		times := map[string][]time.Duration{}
		for b.Loop() {
			for name, module := range map[string][]byte{"kernel": []byte(longKernel), "wait": []byte(endlessWait), "spin": probe(b)} {
				_, took := stop(b, target, module, name, name)
				times[name] = append(times[name], took)
			}
		}
		for name := range times {
			reportMedian(b, name, times[name])
		}
	})
}

// BenchmarkSmallJob compares whole runs of a cached C guest, in turn. The targets are
// 30 ms from a pool, and under 2 ms for confinement.
func BenchmarkSmallJob(b *testing.B) {
	module, ptx := guesttest.C(b, "testdata/kernels/run_kernel.c"), readFile(b, "../testdata/kernels/kernels.ptx")
	onDevices(b, func(b *testing.B, target guesttest.Target) {
		base := host.Config{Backends: []string{target.Backend(b)}, Options: target.Options, Args: []string{"run_kernel", "saxpy"}}
		times := map[string][]time.Duration{}
		for b.Loop() {
			for _, name := range []string{"alone", "unconfined", "pooled", "pooled-unconfined"} {
				config := base
				config.Stdin, config.Unconfined = strings.NewReader(ptx), strings.HasSuffix(name, "unconfined")
				if strings.HasPrefix(name, "pooled") {
					config.Pool = host.NewPool(1)
					if err := config.Pool.Fill(b.Context(), config); err != nil {
						b.Fatal(err)
					}
				}
				result, _ := host.Run(b.Context(), module, config)
				if result.Status() != 0 {
					b.Fatal(result.Status(), result.Message)
				}
				if times[name] = append(times[name], result.Usage.Time); config.Pool != nil {
					config.Pool.Close()
				}
			}
		}
		for name := range times {
			reportMedian(b, name, times[name])
		}
	})
}
