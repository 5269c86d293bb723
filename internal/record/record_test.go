package record_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
)

const refuseVariable = "RECORD_TEST_REFUSE"

func TestMain(m *testing.M) {
	host.Main()
	if call := os.Getenv(refuseVariable); call != "" {
		refusal := []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: []string{call}}}
		filter := seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: refusal}}
		if err := seccomp.LoadFilter(filter); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func record(t testing.TB, target guesttest.Target, module []byte, config host.Config) (guesttest.Outcome, string) {
	t.Helper()
	var recording strings.Builder
	config.Record = &recording
	out := target.Run(t, module, config)
	return out, recording.String()
}

// eachPair runs test for each way from one target to another: from the GPU to the mock and back among them.
func eachPair(t *testing.T, test func(t *testing.T, from, to guesttest.Target)) {
	checking, unchecked, gpu := guesttest.Checking, guesttest.Unchecked, guesttest.GPU
	for name, pairs := range map[string][][2]guesttest.Target{
		"mock": {{checking, unchecked}, {unchecked, checking}},
		"gpu":  {{gpu, checking}, {checking, gpu}, {gpu, gpu}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, pair := range pairs {
				pair[0].Backend(t)
				pair[1].Backend(t)
				t.Run(pair[0].Name+"-to-"+pair[1].Name, func(t *testing.T) { test(t, pair[0], pair[1]) })
			}
		})
	}
}

// replays records a program that succeeds, and replays that. It returns the recording.
func replays(t *testing.T, from, to guesttest.Target, module []byte, config host.Config) string {
	t.Helper()
	out, recording := record(t, from, module, config)
	out.MustSucceed(t)
	if out := to.Run(t, []byte(recording), host.Config{}); out.Status() != 0 {
		t.Fatalf("the replay ended with status %d: %s %+v\n%.20000s", out.Status(), out.Message, out.Findings, recording)
	}
	return recording
}

func wantLines(t *testing.T, recording string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(recording) {
			t.Errorf("no line matches %s:\n%.20000s", pattern, recording)
		}
	}
}

func TestExamplesReplay(t *testing.T) {
	for _, source := range []string{"vectoradd", "linkedlist", "eventgraph", "reduce/main.c", "allocator/main.cpp"} {
		name, file, _ := strings.Cut(source, "/")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var module []byte
			if file == "" {
				module = guesttest.Go(t, "guests/examples/"+source)
			} else {
				module = guesttest.C(t, "guests/examples/"+source)
			}
			eachPair(t, func(t *testing.T, from, to guesttest.Target) {
				recording := replays(t, from, to, module, host.Config{})
				// The results must rest on the kernel: without it, they have to differ.
				idle := regexp.MustCompile(`global_size=\[\d+`).ReplaceAllString(recording, "global_size=[0")
				if out := to.Run(t, []byte(idle), host.Config{}); out.Status() == 0 {
					t.Errorf("the recording passes with no kernel:\n%.20000s", recording)
				}
			})
		})
	}
}

// TestEveryCallReplays covers each call of the ABI, with good arguments and bad.
func TestEveryCallReplays(t *testing.T) {
	t.Parallel()
	module := guesttest.GoTest(t, "internal/conformance/guest")
	config := host.Config{Args: []string{"guest", "-test.run=EveryCall|Callback|CommandBuffer|BadAllocation|2D|Global"}}
	wantLines(t, replays(t, guesttest.Unchecked, guesttest.Checking, module, config),
		`point1 = piextCommandBuffer`, `piEventGetInfo.* until value=COMPLETE  # its callback runs`, `# left out: `, `.* -> INVALID_QUEUE`)
}

func TestRecordingsReplay(t *testing.T) {
	for name, c := range map[string]struct{ program, want string }{
		"a pointer to a place that is reused": {`
			head = piextUSMHostAlloc(16)
			old = piextUSMDeviceAlloc(16)
			write(head, ptr(old))
			piEnqueueEventsWait()
			piQueueFinish()
			piextUSMFree(old)
			new = piextUSMDeviceAlloc(16)
			write(new, ptr(null) u32(1))
			write(head, ptr(new))
			piEnqueueKernelLaunch(add_list, 1, args=[head, 5])
			piQueueFinish()
			expect(new+8, u32(6))`, `write\(host1, ptr\(dev2\)`},
		"pointers inside allocations": {`
			p = piextUSMSharedAlloc(64)
			write(p, ptr(p+16) u64(0) ptr(p+48))
			write(p+48, ptr(null))
			piEnqueueKernelLaunch(add_list, 1, args=[p, 5])
			piQueueFinish()`, `write\(shared1, ptr\(shared1\+16\) u8\(0\)\*8 ptr\(shared1\+48\)`},
		"a buffer filled while a user event holds its copy": {`
			from = buffer(8)
			to = piextUSMHostAlloc(8)
			go = pihostUserEventCreate()
			piextUSMEnqueueMemcpy(to, from, 8, wait_list=go)
			write(from, u32(4, 2))
			piEventSetStatus(go, COMPLETE)
			piQueueFinish()`, `expect\(host1, u32\(4, 2\)\)`},
		"a view filled while a user event holds its kernel": {`
			p = piextUSMHostAlloc(4)
			go = pihostUserEventCreate()
			piEnqueueKernelLaunch(add, 1, args=[p, 1], wait_list=go)
			other = piextUSMDeviceAlloc(4)
			piextUSMEnqueueMemset(other, 0, 4)
			write(p, u32(41))
			piEventSetStatus(go, COMPLETE)
			piQueueFinish()`, `piextUSMEnqueueMemset.*\nwrite\(host1, u8\(41\)\)\npiEventSetStatus`},
		"halves that come down and go up whole": {`
			queue = piQueueCreate()
			d = piextUSMDeviceAlloc(16)
			h = piextUSMHostAlloc(16)
			b = buffer(16)
			write(d, u32(1, 2, 3, 4))
			piextUSMEnqueueMemcpy(b+8, d, 8)
			piextUSMEnqueueMemcpy(b, d+8, 8)
			piextUSMEnqueueMemcpy(h, b, 16)
			piQueueFinish()`, `expect\(host1, u32\(3, 4, 1, 2\)\)`},
		"a command that nothing waited for": {`
			a = piextUSMHostAlloc(4)
			b = piextUSMHostAlloc(4)
			piextUSMEnqueueMemset(a, 1, 4)
			e = piextUSMEnqueueMemset(b, 2, 4)
			piEventGetInfo(e, COMMAND_EXECUTION_STATUS) until value=COMPLETE`, `piEventGetInfo.*\nexpect\(host2, u32\(33686018\)\).*\n# The run`},
		"a write beside a kernel, after many launches": {`
			queue = piQueueCreate()
			p = piextUSMHostAlloc(8KiB)
			write(p, u8(0)*8KiB)
			` + strings.Repeat("piEnqueueKernelLaunch(add, 1, args=[p, 1])\n", 400) + `
			write(p+4KiB, u32(7))
			piEnqueueKernelLaunch(add, 1, args=[p+4KiB, 1])
			write(p+4100, u32(9))
			piQueueFinish()`, `expect\(host1\+4096, u32\(8\)\)`},
		"more written pages than the ring of faults holds": {`
			p = piextUSMHostAlloc(32MiB)
			piEnqueueEventsWait()
			write(p, u8(1)*24MiB)
			piEnqueueEventsWait()
			write(p+8, u32(2))
			write(p+30MiB, u32(3))
			piEnqueueKernelLaunch(add, 3, args=[p, 1])
			piQueueFinish()`, `write\(host1,( u8\(1\)\*4194304){6}\)\n(.|\n)*write\(host1\+31457280, u32\(3\)\)`},
		"a write to the byte next to a command's": {`
			p = piextUSMHostAlloc(4)
			write(p, u32(0))
			piextUSMEnqueueMemset(p, 1, 1)
			write(p+1, u8(2))
			piQueueFinish()`, `write\(host1\+1, u8\(2\)\)`},
		"a large view of which little is used": {`
			p = piextUSMSharedAlloc(32MiB)
			write(p+20MiB, u32(7))
			piEnqueueKernelLaunch(add, 1, args=[p+20MiB, 1])
			piQueueFinish()`, `expect\(shared1\+20971520, u32\(8\)\)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachPair(t, func(t *testing.T, from, to guesttest.Target) {
				wantLines(t, replays(t, from, to, []byte("pi 1\n"+c.program), host.Config{}), c.want)
			})
		})
	}
}

// The kernel makes these writes, so the guest has no page fault of its own.
func TestReadsIntoAViewAreRecordedInTime(t *testing.T) {
	t.Parallel()
	const rounds = 3000
	var input []byte
	for i := range uint32(rounds) {
		input = binary.LittleEndian.AppendUint32(input, i+1)
	}
	module := guesttest.C(t, "internal/record/testdata/reads.c")
	out, recording := record(t, guesttest.Unchecked, module, host.Config{Stdin: bytes.NewReader(input)})
	out.MustSucceed(t)
	if n := len(regexp.MustCompile(`write\(host1, .*\npiextUSMEnqueueMemcpy`).FindAllString(recording, -1)); n != rounds {
		t.Errorf("%d of %d copies come after their write:\n%.2000s", n, rounds, recording)
	}
}

// The host's own write takes the page's fault, so the guest's has none.
func TestAWriteBesideAnAnswerIsRecordedInTime(t *testing.T) {
	t.Parallel()
	out, recording := record(t, guesttest.Unchecked, guesttest.C(t, "internal/record/testdata/answers.c"), host.Config{})
	out.MustSucceed(t)
	if n := len(regexp.MustCompile(`write\(host1.*\ne\d+ = piextUSMEnqueueMemcpy`).FindAllString(recording, -1)); n != 100 {
		t.Errorf("%d of 100 copies come after their write:\n%.2000s", n, recording)
	}
}

func TestAWriteBesideARunningKernelWarns(t *testing.T) {
	t.Parallel()
	const start = `pi 1
		queue = piQueueCreate()
		program = piProgramCreateWithBinary(".version 6.0\n.target sm_50\n.address_size 64\n.entry await(.param .u64 flag) {\n" ` +
		`".reg .b64 %at; .reg .b32 %v; .reg .pred %p; ld.param.u64 %at, [flag];\n" ` +
		`"again: ld.volatile.u32 %v, [%at]; setp.eq.u32 %p, %v, 0; @%p bra again; st.u32 [%at+4], %v; ret; }")
		piProgramBuild(program)
		await = piKernelCreate(program, "await")
		p = piextUSMHostAlloc(8)
		write(p, u64(0))
		`
	const end = "piEnqueueKernelLaunch(await, 1, args=[p])\nwrite(p, u32(1))\npiQueueFinish()"
	for name, launches := range map[string]int{"that was given up on": 0, "that was not waited for": 300} {
		t.Run(name, func(t *testing.T) {
			program := start + strings.Repeat("piEnqueueKernelLaunch(add, 1, args=[p, 0])\n", launches) + end
			out, recording := record(t, guesttest.Unchecked, []byte(program), host.Config{})
			out.MustSucceed(t)
			if len(out.Warnings) != 1 || !strings.Contains(out.Warnings[0], "a replay may differ") {
				t.Errorf("the warnings are %q", out.Warnings)
			}
			wantLines(t, recording, `# in doubt: .* host1`)
		})
	}
}

func TestNumbersAreNotTakenForPointers(t *testing.T) {
	t.Parallel()
	numbers := make([]string, 1<<15)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i + 1)
	}
	program := "pi 1\np = piextUSMHostAlloc(128KiB)\nwrite(p, u32(" + strings.Join(numbers, ",") + "))\npiEnqueueEventsWait()"
	if _, recording := record(t, guesttest.Checking, []byte(program), host.Config{}); strings.Contains(recording, "ptr(") {
		t.Errorf("%.2000s", recording)
	}
}

func TestBulkDataIsStoredOnce(t *testing.T) {
	t.Parallel()
	program := "pi 1\nd = piextUSMDeviceAlloc(3MiB)\nbulk = data(u32(1, 2, 3)*262144)\n" + strings.Repeat("write(d, bulk)\nexpect(d, bulk)\nwrite(d, u8(9)*3MiB)\n", 3)
	recording := replays(t, guesttest.Unchecked, guesttest.Checking, []byte(program), host.Config{})
	if strings.Count(recording, "zlib(") != 1 || len(recording) > 100<<10 {
		t.Errorf("the recording has %d bytes, and %d pieces of bulk data", len(recording), strings.Count(recording, "zlib("))
	}
}

func TestFailuresReplay(t *testing.T) {
	const setUp = "pi 1\np = piextUSMHostAlloc(64)\ne = piextUSMEnqueueMemset(p, 1, 64)\n"
	for name, c := range map[string]struct {
		program string
		inject  []string
		status  int
		last    string
	}{
		"race":        {"piextUSMEnqueueMemset(p, 2, 64)\npiQueueFinish()", nil, 123, `piQueueFinish`},
		"guest write": {"write(p, u8(7))\npiEventsWait(e)", nil, 123, `piEventsWait`},
		"abort":       {"piextUSMEnqueueMemAdvise(p, 64, RESET)\npiQueueFinish()", []string{"abort@piextUSMEnqueueMemAdvise"}, 121, `piextUSMEnqueueMemAdvise`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := host.Config{Inject: c.inject}
			out, recording := record(t, guesttest.Checking, []byte(setUp+c.program), config)
			wantLines(t, recording, c.last+fmt.Sprintf(`.*\n# The run ended with status %d\.`, c.status))
			if again := guesttest.Checking.Run(t, []byte(recording), config); out.Status() != c.status || again.Status() != c.status {
				t.Errorf("the run ended with %d and its replay with %d, want %d", out.Status(), again.Status(), c.status)
			}
		})
	}
}

func TestATrapLeavesAWholeRecording(t *testing.T) {
	t.Parallel()
	out, recording := record(t, guesttest.Checking, guesttest.C(t, "internal/record/testdata/trap.c"), host.Config{})
	wantLines(t, recording, `write\(host1, u32\(42\)\)\n# The run ended with status 122\. the guest trapped`)
	if out.Verdict != host.Trapped {
		t.Errorf("the verdict is %v", out.Verdict)
	}
	guesttest.Checking.Run(t, []byte(recording), host.Config{}).MustSucceed(t)
}

// stopAt ends a run a moment after its trace has shown some text.
type stopAt struct {
	text  string
	delay time.Duration
	stop  func()
}

func (s stopAt) Write(trace []byte) (int, error) {
	if bytes.Contains(trace, []byte(s.text)) {
		time.AfterFunc(s.delay, s.stop)
	}
	return len(trace), nil
}

func TestAKilledRunnerLeavesAWholeRecording(t *testing.T) {
	t.Parallel()
	program := "pi 1\np = piextUSMHostAlloc(64)\n" + strings.Repeat("write(p, u8(1)*64)\npiextUSMEnqueueMemset(p, 2, 64)\npiQueueFinish()\n", 2000)
	program += "never = pihostUserEventCreate()\npiEventsWait(never)"
	for delay := range 8 {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var recording bytes.Buffer
		trace := stopAt{"piQueueFinish", time.Duration(delay) * time.Millisecond, stop}
		result, err := host.Run(ctx, []byte(program), host.Config{Backends: []string{host.Mock}, Record: &recording, Trace: trace})
		stop()
		if _, parseErr := pitext.Parse(recording.Bytes()); err != nil || parseErr != nil || result.Verdict != host.TimedOut {
			t.Fatalf("%v, %v, %v", result.Verdict, err, parseErr)
		}
		wantLines(t, recording.String(), `piQueueFinish`, `# The run ended with status 124`)
	}
}

func TestWhereTheSystemRefuses(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"userfaultfd", "perf_event_open"} {
		t.Run(call, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=^Test(Recordings|Failures|RandomPrograms)Replay$|InTime$|Warns$")
			cmd.Env = append(os.Environ(), refuseVariable+"="+call)
			if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: TestRandomProgramsReplay")) {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
