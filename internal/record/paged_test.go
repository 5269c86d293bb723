package record_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/plugins"
)

var checkingPlain = guesttest.Target{Name: "mock-plain", Options: plugins.Options{Check: true, Shared: plugins.SharedPlain}}

// TestPagedViews holds a recording to exactly the writes that the guest made, and the results that commands left.
func TestPagedViews(t *testing.T) {
	if err := mirror.CheckPaging(); err != nil {
		t.Skip(err)
	}
	const start = "pi 1\nqueue = piQueueCreate()\np = piextUSMSharedAlloc(SIZE)\npiextUSMEnqueueMemset(p, 0, 4)\npiQueueFinish()\n"
	for name, c := range map[string]struct{ size, program, want string }{
		"taking turns in one chunk": {"96MiB", `
			write(p+1MiB, u32(7))
			piEnqueueKernelLaunch(add, 1, args=[p+1MiB, 1])
			piQueueFinish()
			write(p+1MiB, u32(7))
			piEnqueueKernelLaunch(add, 1, args=[p+1MiB, 2])
			piQueueFinish()
			expect(p+1MiB, u32(9))
			write(p+1048580, u32(3))`, `
			write(shared1+1048576, u32(7))
			expect(shared1+1048576, u32(8))
			write(shared1+1048576, u32(7))
			expect(shared1+1048576, u32(9))
			write(shared1+1048580, u32(3))`},
		"beside a pending command": {"2MiB", `
			piextUSMEnqueueMemset(p+4, 1, 4)
			write(p+3, u8(1))
			write(p+8, u8(2))
			piQueueFinish()`, `
			write(shared1+3, u8(1))
			write(shared1+8, u8(2))
			expect(shared1+4, u32(16843009))`},
		"loaded before its last writer ran": {"96MiB", `
			go = pihostUserEventCreate()
			first = piEnqueueKernelLaunch(add, 1, args=[p, 1])
			piEnqueueKernelLaunch(add, 1, args=[p, 1], wait_list=go)
			piEventsWait(first)
			write(p+8KiB, u8(4))
			piEventSetStatus(go, COMPLETE)
			piQueueFinish()`, `
			write(shared1+8192, u8(4))
			expect(shared1, u32(2))`},
		"after advice to move": {"2MiB", `
			piextUSMEnqueueMemAdvise(p, 2MiB, SET_PREFERRED_LOCATION_HOST)
			piQueueFinish()
			piEnqueueKernelLaunch(add, 1, args=[p, 1])
			piQueueFinish()
			write(p, u32(5))
			piEnqueueKernelLaunch(add, 1, args=[p, 1])
			piQueueFinish()`, `
			expect(shared1, u32(1))
			write(shared1, u32(5))
			expect(shared1, u32(6))`},
		"a stored pointer that a command replaced": {"96MiB", `
			old = piextUSMDeviceAlloc(16)
			write(p, ptr(old))
			piEnqueueKernelLaunch(add, 1, args=[p+8KiB, 0])
			piextUSMEnqueueMemset(p, 0, 8)
			piQueueFinish()
			piextUSMFree(old)
			new = piextUSMDeviceAlloc(16)
			expect(p, u64(0))`, `
			write(shared1, ptr(dev1))
			expect(shared1, u8(0)*8)`},
	} {
		t.Run(name, func(t *testing.T) {
			for _, target := range []guesttest.Target{guesttest.Unchecked, checkingPlain, guesttest.GPU} {
				t.Run(target.Name, func(t *testing.T) {
					recording := replays(t, target, target, []byte(strings.Replace(start, "SIZE", c.size, 1)+c.program), host.Config{})
					_, rest, _ := strings.Cut(recording, "piQueueFinish")
					got := regexp.MustCompile(`(?m)^(write|expect)\([^#\n]*\)`).FindAllString(rest, -1)
					if want := strings.Split(c.want, "\n\t\t\t")[1:]; !slices.Equal(got, want) {
						t.Errorf("got %q, want %q:\n%.5000s", got, want, recording)
					}
				})
			}
		})
	}
}

func TestFailuresOnPagedViewsEndAsUnrecorded(t *testing.T) {
	t.Parallel()
	const start = "pi 1\np = piextUSMSharedAlloc(2MiB)\npiEnqueueKernelLaunch(add, 1, args=[p, 1])\n"
	for name, program := range map[string]string{
		"guest write":  "write(p, u8(7))\npiQueueFinish()",
		"kernel fault": "piQueueFinish()\npiEnqueueKernelLaunch(copy_items, 1, args=[p, null])\npiQueueFinish()",
	} {
		for _, target := range []guesttest.Target{guesttest.Unchecked, checkingPlain} {
			plain := target.Run(t, []byte(start+program), host.Config{})
			out, _ := record(t, target, []byte(start+program), host.Config{})
			if out.Status() != plain.Status() || target.Options.Check && plain.Status() != 123 {
				t.Errorf("%s on %s: status %d (%s), and %d (%s) when recorded", name, target.Name, plain.Status(), plain.Message, out.Status(), out.Message)
			}
		}
	}
}
