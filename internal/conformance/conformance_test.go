package conformance_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins/mock/profile"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

var suite struct {
	sync.Mutex
	module []byte
}

// suiteModule builds the guest, and has one run compile it before the others start.
func suiteModule(t *testing.T) []byte {
	suite.Lock()
	defer suite.Unlock()
	if suite.module == nil {
		module := guesttest.GoTest(t, "internal/conformance/guest")
		guesttest.Checking.Run(t, module, host.Config{Args: []string{"guest", "-test.list=^$"}}).MustSucceed(t)
		suite.module = module
	}
	return suite.module
}

// run runs the guest's tests whose names match a pattern. Those that must be
// alone run only if the pattern asks for them.
func run(t *testing.T, target guesttest.Target, pattern string, config host.Config) guesttest.Outcome {
	t.Helper()
	config.Args = []string{"guest", "-test.run=" + pattern}
	if !strings.Contains(pattern, "Alone") {
		config.Args = append(config.Args, "-test.skip=^TestAlone")
	}
	if target.GPU {
		config.Args = append(config.Args, "-hardware")
	} else if target.Options.Check {
		config.Args = append(config.Args, "-virtual-clock")
	}
	target.Backend(t)
	out := target.Run(t, suiteModule(t), config)
	if strings.Contains(out.Stdout+out.Stderr, "no tests to run") {
		t.Fatalf("the guest has no test that matches %s", pattern)
	}
	return out
}

func onProfile(t *testing.T, name string) (config host.Config) {
	var err error
	if config.Profile, err = profile.Read(name); err != nil {
		t.Fatal(err)
	}
	return config
}

// eachMock runs test on the targets that are simulated.
func eachMock(t *testing.T, test func(*testing.T, guesttest.Target)) {
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		if target.GPU {
			t.Skip("this needs a machine that only the mock can be")
		}
		test(t, target)
	})
}

func warnings(out guesttest.Outcome) (texts []string) {
	for _, warning := range out.Findings {
		texts = append(texts, strings.Join(warning.Lines(), "\n"))
	}
	return texts
}

// ignoredHint is in the warning about any hint that is ignored.
const ignoredHint = " ignored"

// passes wants success, and no warning that does not hold one of the allowed texts.
func passes(t *testing.T, out guesttest.Outcome, allowed ...string) {
	t.Helper()
	out.MustSucceed(t)
	for _, warning := range warnings(out) {
		if !slices.ContainsFunc(allowed, func(text string) bool { return strings.Contains(warning, text) }) {
			t.Errorf("warning: %s", warning)
		}
	}
}

// matches wants one text for each pattern, in order.
func matches(t *testing.T, texts []string, patterns ...string) {
	t.Helper()
	if !slices.EqualFunc(texts, patterns, func(text, pattern string) bool { return regexp.MustCompile("(?s)" + pattern).MatchString(text) }) {
		t.Errorf("got %q, want matches of %q", texts, patterns)
	}
}

func TestSuite(t *testing.T) {
	t.Parallel()
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		passes(t, run(t, target, "", host.Config{}), ignoredHint)
	})
}

// The founding reports were about hints on machines unlike the default one.
func TestEveryProfile(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("one profile is enough with -short")
	}
	for _, name := range profile.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const pattern = "Hint|Advised|Prefetch|ChainOfEvents|LinkedList|Capabilities|DeviceInfo|LocalMemory"
			passes(t, run(t, guesttest.Checking, pattern, onProfile(t, name)), ignoredHint)
		})
	}
}

func TestTwoGPUs(t *testing.T) {
	t.Parallel()
	eachMock(t, func(t *testing.T, target guesttest.Target) {
		passes(t, run(t, target, "AloneTwoGPUs", onProfile(t, "two-gpus")))
	})
}

func TestTwoBackends(t *testing.T) {
	t.Parallel()
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		backend := target.Backend(t)
		passes(t, run(t, target, "AloneTwoBackends", host.Config{Backends: []string{backend, backend}}))
	})
}

func TestOpenCLTwin(t *testing.T) {
	t.Parallel()
	passes(t, run(t, guesttest.Checking, "AloneTwinIsListedLast", onProfile(t, "rtx2080-opencl-twin")))
}

// intel/llvm 7967.
func TestSelectorListsEachGPUOnce(t *testing.T) {
	t.Parallel()
	listed := func(t *testing.T, target guesttest.Target, config host.Config, selector string) []string {
		config.Filters = host.Filters{OneAPIDeviceSelector: selector}
		out := run(t, target, "AloneListDevices", config)
		passes(t, out)
		return regexp.MustCompile(`device: .*`).FindAllString(out.Stdout, -1)
	}
	for _, selector := range []string{"cuda:*", "cuda:gpu"} {
		for name, gpus := range map[string]int{"rtx2080-opencl-twin": 1, "two-gpus": 2} {
			t.Run(name+"/"+selector, func(t *testing.T) {
				matches(t, slices.Compact(listed(t, guesttest.Checking, onProfile(t, name), selector)), slices.Repeat([]string{"CUDA"}, gpus)...)
			})
		}
		t.Run("gpu/"+selector, func(t *testing.T) {
			got := listed(t, guesttest.GPU, host.Config{}, selector)
			if len(got) == 0 || len(slices.Compact(slices.Sorted(slices.Values(got)))) != len(got) {
				t.Errorf("listed %q", got)
			}
		})
	}
	result, err := host.Run(t.Context(), suiteModule(t), host.Config{Backends: []string{"mock"}, Filters: host.Filters{OneAPIDeviceSelector: "cuda"}})
	if result.Verdict != host.NotRun || err == nil || !strings.Contains(err.Error(), "incomplete") {
		t.Errorf("the selector \"cuda\" gave %+v, %v", result, err)
	}
}

// onMockAndGPU suits what the host finds by itself, such as leaks and hazards.
func onMockAndGPU(t *testing.T, test func(*testing.T, guesttest.Target)) {
	t.Parallel()
	for _, target := range []guesttest.Target{guesttest.Checking, guesttest.GPU} {
		t.Run(target.Name, func(t *testing.T) { test(t, target) })
	}
}

func TestLeakWarning(t *testing.T) {
	onMockAndGPU(t, func(t *testing.T, target guesttest.Target) {
		out := run(t, target, "AloneLeakEvents", host.Config{})
		passes(t, out, "leak")
		matches(t, warnings(out), "37 events .*piextUSMEnqueueMemcpy")
	})
}

func TestFreeRightAfterLaunch(t *testing.T) {
	t.Parallel()
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		out := run(t, target, "AloneFreeRightAfterLaunch", host.Config{})
		passes(t, out, "free-before-wait")
		if target.Options.Check {
			const calls = ".*freed by piextUSMFree.*used by piEnqueueKernelLaunch"
			matches(t, warnings(out), "host"+calls, "device"+calls, "shared"+calls)
		}
	})
}

// Each kind is advised three times, and each cause is told once.
func TestIgnoredAdviceWarns(t *testing.T) {
	onMockAndGPU(t, func(t *testing.T, target guesttest.Target) {
		out := run(t, target, "AloneAdviseEveryKind", host.Config{})
		passes(t, out, ignoredHint)
		want := []string{"advice ignored: host and device"}
		if target.GPU { // where shared memory is not managed either
			want = append(want, "advice ignored: .*shared")
		}
		matches(t, warnings(out), want...)
	})
}

func TestUserEventNeverSet(t *testing.T) {
	onMockAndGPU(t, func(t *testing.T, target guesttest.Target) {
		out := run(t, target, "AloneUserEventNeverSet", host.Config{})
		passes(t, out, "never-run")
		matches(t, warnings(out), "1 command")
		faults(t, run(t, target, "AloneWaitThatCannotEnd", host.Config{}), "deadlock.*piEventsWait")
	})
}

func faults(t *testing.T, out guesttest.Outcome, pattern string) {
	t.Helper()
	if out.Verdict != host.Faulted {
		t.Errorf("the verdict is %v, want %v\n%s%s", out.Verdict, host.Faulted, out.Stdout, out.Stderr)
	}
	matches(t, []string{out.Message}, pattern)
}

func TestKernelFault(t *testing.T) {
	t.Parallel()
	for _, target := range []guesttest.Target{guesttest.Unchecked, guesttest.GPU} {
		t.Run(target.Name, func(t *testing.T) {
			passes(t, run(t, target, "AloneKernelFault", host.Config{}))
			faults(t, run(t, target, "AloneFaultThatNobodyWaitsFor", host.Config{}), "piEnqueueKernelLaunch.*CUDA_ERROR_ILLEGAL_ADDRESS")
		})
	}
	faults(t, run(t, guesttest.Checking, "AloneKernelFault", host.Config{}), "gather")
}

func TestGoSDKWithAFullHeap(t *testing.T) {
	t.Parallel()
	passes(t, run(t, guesttest.Unchecked, "AloneSDKFullHeap", host.Config{}))
}

func TestCSDK(t *testing.T) {
	t.Parallel()
	module := guesttest.C(t, "internal/conformance/testdata/sdk.c", "internal/conformance/testdata/elsewhere.cpp")
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		passes(t, target.Run(t, module, host.Config{}), "free-before-wait")
	})
}
