package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/replay"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

var passing = map[string]string{
	"stock kernels": `
		queue = piQueueCreate()
		a = piextUSMSharedAlloc(96)
		b = piextUSMDeviceAlloc(96)
		n = piextUSMDeviceAlloc(4)
		write(n, u32(0))
		piEnqueueKernelLaunch(slow_write, 24, args=[a, 5, 1000])
		piEnqueueKernelLaunch(add, [4, 3, 2], local_size=[2, 1, 1], args=[a, -1])
		piEnqueueKernelLaunch(add, 2, args=[a+8, 10])
		piEnqueueKernelLaunch(copy_items, 24, args=[b, a])
		piEnqueueKernelLaunch(count_items, [30, 7], args=n)
		piQueueFinish()
		expect(b, u32(4, 4, 14, 14) u32(4)*20)
		expect(n, u32(210))`,
	"stored pointers": `
		head = piextUSMHostAlloc(16)
		rest = piextUSMDeviceAlloc(64)
		write(head, ptr(rest+32) u32(1))
		write(rest+32, ptr(null) u32(2))
		e = piEnqueueKernelLaunch(add_list, 1, args=[head, 10])
		piEventGetInfo(e, COMMAND_EXECUTION_STATUS) until value=COMPLETE
		expect(head, ptr(rest+32) u32(11))
		expect(rest+40, u32(12))`,
	"outputs": `
		p = piextUSMSharedAlloc(64)
		piextUSMGetMemAllocInfo(p+9, BASE_PTR) -> value=p, size_ret=8
		piextUSMGetMemAllocInfo(p, TYPE) -> value=SHARED
		piContextGetInfo(DEVICES) -> value=[device]
		piKernelGetInfo(add, FUNCTION_NAME) -> value="add", size_ret=4
		piextDeviceSelectBinary(["amdgcn", "nvptx64"]) -> index=1
		first, _ = piDevicesGet(ALL)
		piDeviceRetain(first)
		base = piextUSMGetMemAllocInfo(p+9, BASE_PTR)
		write(base, u8(1)*64)`,
	"errors": `
		p = piextUSMDeviceAlloc(64)
		piextUSMEnqueueMemset(p+1, 0, 64) -> INVALID_BUFFER_SIZE
		none = piextUSMHostAlloc(0) -> INVALID_BUFFER_SIZE
		piextUSMFree(none)
		piEventsWait(12345) -> INVALID_EVENT
		piQueueFinish(queue=null) -> INVALID_QUEUE
		piEnqueueEventsWait(num_events=1) -> INVALID_EVENT_WAIT_LIST
		piDeviceGetInfo(NAME, size=1) -> INVALID_BUFFER_SIZE
		piDeviceGetInfo(NAME, value=null, size_ret=null) -> INVALID_VALUE
		piextUSMFree(p+1) -> any`,
	"buffers, rows and callbacks": `
		ordered = piextQueueCreate(properties=[PI_QUEUE_FLAGS, PI_QUEUE_FLAG_PROFILING_ENABLE])
		piQueueGetInfo(ordered, PROPERTIES) -> value=PROFILING_ENABLE
		all = buffer(8, at=0x100)
		half = buffer(4, at=0x104)
		rows = piextUSMPitchedAlloc(4, 2, 1) -> pitch=512
		write(rows+512, "efgh")
		piextUSMEnqueueFill2D(rows, 512, "ab", 4, 1, ordered)
		e = piextUSMEnqueueMemcpy2D(all, 4, rows, 512, 4, 2, ordered)
		piEventSetCallback(e, COMPLETE, notify=1)
		piEventsWait(e)
		expect(all, "abab")
		expect(half, "efgh")`,
	"command buffers": `
		p = piextUSMHostAlloc(8)
		commands = piextCommandBufferCreate()
		filled = piextCommandBufferFillUSM(commands, p, u32(1), 8)
		piextCommandBufferNDRangeKernel(commands, add, 2, args=[p, 1], sync_points=filled)
		piextCommandBufferFinalize(commands)
		piextEnqueueCommandBuffer(commands)
		piQueueFinish()
		expect(p, u32(2, 2))`,
}

func TestPrograms(t *testing.T) {
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		for name, program := range passing {
			if out := target.Run(t, []byte("pi 1"+program), host.Config{}); out.Status() != 0 || len(out.Findings) > 0 {
				t.Errorf("%s: status %d, %s %+v", name, out.Status(), out.Message, out.Findings)
			}
		}
	})
}

func TestFailuresNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"piextUSMFree(p+1)":                              replay.WrongResult + " piextUSMFree gave INVALID_VALUE (-30), not SUCCESS: 0x",
		"piQueueFinish() -> INVALID_QUEUE":               replay.WrongResult + " piQueueFinish succeeded, and should give INVALID_QUEUE (-36)",
		"piEnqueueKernelLaunch(add, 1, args=[1])":        replay.WrongResult + " for argument 0, piKernelSetArg gave INVALID_ARG_SIZE",
		"piextUSMGetMemAllocInfo(p, SIZE) -> value=1":    replay.WrongOutput + " piextUSMGetMemAllocInfo gave value=16, not 1",
		"piextUSMGetMemAllocInfo(p, SIZE) until value=1": replay.WrongOutput,
		"expect(p, u8(0)*4 f32(0) u8(0)*8)":              replay.WrongBytes + " p+4 holds f32(1.5), not f32(0); ",
		"expect(p+8, ptr(null))":                         replay.WrongBytes + " p+8 holds ptr(p+2), not ptr(null); ",
		"write(p+13, u32(0))":                            replay.BadAccess + " 4 bytes at p+13 lie outside p, which has 16",
		"read(p-1, 1)":                                   replay.BadAccess,
		"read(freed, 1)":                                 replay.BadAccess + " freed has been freed",
	} {
		program := "pi 1\np = piextUSMHostAlloc(16)\nwrite(p, u32(0) f32(1.5) ptr(p+2))\nfreed = piextUSMHostAlloc(1)\npiextUSMFree(freed)\n" + line
		out := guesttest.Checking.Run(t, []byte(program), host.Config{Args: []string{"x.pi"}})
		if out.Status() != 1 || len(out.Findings) != 1 {
			t.Fatalf("%s: status %d, %+v", line, out.Status(), out.Findings)
		}
		f := out.Findings[0]
		if got := f.Kind + strings.TrimPrefix(f.Message, "x.pi:6:"); !strings.HasPrefix(got, want) || f.Calls[0].Stack[0].Line != 6 {
			t.Errorf("%s:\n got %s\nwant %s", line, strings.Join(f.Lines(), "\n"), want)
		}
	}
}

func TestWhatCannotBeRun(t *testing.T) {
	for line, want := range map[string]string{
		"b = buffer(5GiB)":                                 "has no room for 5368709120 bytes",
		"b = buffer(2, at=0xffffffff)":                     "has no room",
		"piDeviceGetInfo(NAME, size=0xffffffffffffffff)":   "has no room",
		"piEventsWait(1, num_events=2)":                    "num_events is 2, and events has only 1",
		"piEnqueueKernelLaunch(add, [1, 1], local_size=1)": "local_size has a length of 1, and the list before it 2",
		"write(64, u8(1))":                                 "write takes a named pointer",
		`piProgramCreate(zlib(9, "eJwDAAAAAAE="))`:         "the zlib data is damaged",
		`piProgramCreate(file("replay_test.go"))`:          "it was given none",
	} {
		_, err := host.Run(t.Context(), []byte("pi 1\n"+line), host.Config{Backends: []string{host.Mock}})
		if err == nil || !strings.HasPrefix(err.Error(), "guest.pi:2:1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestStorageIsReused(t *testing.T) {
	program := "pi 1\n"
	for i := range 100 {
		program += fmt.Sprintf("p%d = piextUSMHostAlloc(%d)\npiextUSMFree(p%[1]d)\n", i, 1<<20+i)
	}
	guesttest.Checking.Run(t, []byte(program), host.Config{Limits: host.Limits{GuestMemory: 8 << 20}}).MustBeClean(t)
}

func TestFoundingReportsAreShort(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/regressions/*.pi")
	if len(paths) < 5 {
		t.Errorf("there are only %q", paths)
	}
	for _, path := range paths {
		if text, err := os.ReadFile(path); err != nil || strings.Count(string(text), "\n") > 15 {
			t.Errorf("%s has more than 15 lines, or %v", path, err)
		}
	}
}

// BenchmarkLines shows that a line costs the same in a short file and a long one.
func BenchmarkLines(b *testing.B) {
	for _, lines := range []int{10_000, 100_000, 1_000_000} {
		text := []byte("pi 1\np = piextUSMDeviceAlloc(4KiB)\ne0 = piEventCreate()\n")
		for i := range lines / 2 {
			text = fmt.Appendf(text, "e%d = piextUSMEnqueueFill(p+%d, u32(%[1]d), 4, wait_list=e%[3]d)\npiEventRelease(e%[3]d)\n", i+1, i%1024*4, i)
		}
		timed := func(name string, once func(*testing.B)) {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				for b.Loop() {
					once(b)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*lines), "ns/line")
			})
		}
		timed("parse", func(b *testing.B) {
			if _, err := pitext.Parse(text); err != nil {
				b.Fatal(err)
			}
		})
		timed("run", func(b *testing.B) { guesttest.Unchecked.Run(b, text, host.Config{}).MustBeClean(b) })
	}
}
