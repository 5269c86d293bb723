package mock_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock/profile"
)

func TestEveryProfileRunsAKernel(t *testing.T) {
	for _, name := range profile.Names() {
		for _, options := range []plugins.Options{checked, {Shared: plugins.SharedPlain}} {
			r := newRig(t, on(name, options))
			s := r.alloc(abi.MemShared, 64)
			r.wait(r.launch(r.queue(inOrder), "store", 16, s, 1))
			r.expect(name+"'s last word", s.words()[15], uint32(16))
			r.mustBeClean()
		}
	}
}

func TestTheTwinComesFirstAndRefusesAContext(t *testing.T) {
	r := newRig(t, on("rtx2080-opencl-twin", checked))
	description := r.backend.Describe()
	twin, native := description.Platforms[0], description.Platforms[1]
	r.expect("simulated", description.Simulated, true)
	r.expect("the backends", [2]abi.Backend{twin.Backend, native.Backend}, [2]abi.Backend{abi.BackendOpenCL, abi.BackendCUDA})
	r.expect("the twin's names", twin.Name+twin.Devices[0].Name, native.Name+native.Devices[0].Name)
	r.expect("the targets", fmt.Sprint(twin.Devices[0].Targets, native.Devices[0].Targets), "[spir64] [nvptx64]")
	err := r.backend.CreateContext(plugins.Context{ID: r.newObject(), Devices: []plugins.DeviceID{0}})
	r.expect("the twin's answer", abi.CodeOf(err), abi.ErrInvalidValue)
}

func TestACaptureIsTheProfileItself(t *testing.T) {
	options := on("gh200", plugins.Options{CaptureProfile: true})
	r := newRig(t, options)
	r.expect("the capture", r.backend.Describe().Profile, string(options.Profile))
}

func TestTheDriverRefusesHintsAtOnce(t *testing.T) {
	for _, c := range []struct {
		profile, revert string
		kind            abi.MemType
		want            string
	}{
		{"gtx1660-windows", fix.HintConcurrentAccess, abi.MemShared, "CUDA_ERROR_INVALID_DEVICE (101)"},
		{"h100-linux", fix.HintConcurrentAccess, abi.MemShared, "<nil>"},
		{"h100-linux", fix.HintManagedOnly, abi.MemDevice, "CUDA_ERROR_INVALID_VALUE (1)"},
		{"gtx1660-windows", fix.AdviceReset, abi.MemShared, "<nil>"},
	} {
		for _, check := range []bool{true, false} {
			r := newRig(t, on(c.profile, plugins.Options{Check: check, Sync: true, Reverted: []string{c.revert}}))
			hint := r.submit("prefetch", &plugins.Command{Op: plugins.OpPrefetch, Queue: r.queue(inOrder), Dst: r.alloc(c.kind, 64).Region, Width: 64})
			if got := fmt.Sprint(r.failures[hint]); !strings.Contains(got, c.want) {
				t.Errorf("%+v: got %s", c, got)
			}
			r.exit()
		}
	}
}

func TestATrapRuinsTheContext(t *testing.T) {
	for _, options := range []plugins.Options{checked, {}} {
		r := newRig(t, options)
		d, q := r.alloc(abi.MemDevice, 64), r.queue(inOrder)
		trapped := r.launch(q, "give_up", 1)
		behind := r.launch(q, "store", 16, d, 1)
		r.finish(q)
		later := r.fill(r.queue(inOrder), d, 64, 0)
		r.wait(later)
		if got := fmt.Sprint(r.failures[trapped]); !strings.Contains(got, "CUDA_ERROR_LAUNCH_FAILED") || !strings.Contains(got, "trap in kernel give_up") {
			t.Errorf("the trap gave %s", got)
		}
		if r.failures[behind] == nil || r.failures[later] == nil || len(r.findings) > 0 {
			t.Errorf("failures: %v\nfindings: %v", r.failures, r.findings)
		}
	}
}

func residentBytes() (bytes int) {
	var total int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &total, &bytes))
	return bytes * os.Getpagesize()
}

func TestALargeAllocationCostsOnlyThePagesTouched(t *testing.T) {
	eachMode(t, func(r *rig) {
		q, out := r.queue(inOrder), r.alloc(abi.MemHost, 8)
		before := residentBytes()
		d := r.alloc(abi.MemDevice, 5<<30)
		r.fill(q, d, 4, 7)
		r.launch(q, "store", 1, d.at(4<<30), 1)
		r.copy(q, out, d, 4)
		r.wait(r.copy(q, out.at(4), d.at(4<<30), 4))
		r.expect("the marks", [2]uint32(out.words()), [2]uint32{0x07070707, 1})
		if grown := residentBytes() - before; grown > 64<<20 {
			r.t.Errorf("5 GiB took %d MiB", grown>>20)
		}
	})
}

func TestTheProfilesMemoryIsEnforced(t *testing.T) {
	r := newRig(t, on("gtx1660-windows", checked))
	first := r.alloc(abi.MemDevice, 5<<30)
	r.expect("the free memory", must(r.backend.(plugins.StatusReader).Status(0)).FreeMemory, uint64(1<<30))
	if _, err := r.tryAlloc(abi.MemDevice, 2<<30); !strings.Contains(fmt.Sprint(err), "CUDA_ERROR_OUT_OF_MEMORY") {
		t.Errorf("7 GiB of 6 gave %v", err)
	}
	r.backend.Release(first.id)
	r.alloc(abi.MemDevice, 2<<30)
}

func TestNoAddressIsGivenTwice(t *testing.T) {
	given := map[abi.USMPtr]bool{}
	for index := range 2 {
		r := newRig(t, plugins.Options{Check: true, Index: index})
		q := r.queue(inOrder)
		for range 80 { // past the end of the first range
			d := r.alloc(abi.MemDevice, 64<<30)
			if given[d.Address] {
				t.Fatalf("%#x again", d.Address)
			}
			given[d.Address] = true
			r.wait(r.launch(q, "store_byte", 1, d.at(64<<30-1)))
			r.backend.Release(d.id)
		}
		r.mustBeClean()
	}
}

func TestAGuestThatDoesNotWaitSeesStaleBytes(t *testing.T) {
	for seed := range uint64(8) {
		r := newRig(t, plugins.Options{Check: true, Seed: seed})
		q, s := r.queue(outOfOrder), r.alloc(abi.MemShared, 8)
		first := r.fill(q, s, 4, 1)
		second := r.fill(q, s.at(4), 4, 2)
		r.expect("the bytes before any wait", [2]uint32(s.words()), [2]uint32{})
		if r.wait(second); seed == 0 {
			r.expect("the byte that the guest did not wait for", s.view[0], byte(0))
			r.expect("the first poll", r.ended(first), false)
		}
		r.mustBeClean()
	}
}

// story runs independent commands, and tells all that a guest could observe.
func story(t *testing.T, seed uint64) string {
	r := newRig(t, plugins.Options{Check: true, Seed: seed})
	var text strings.Builder
	r.completed = func(c *plugins.Command) { fmt.Fprintln(&text, c.ID, c.Times) }
	q := r.queue(outOfOrder)
	for _, kind := range []abi.MemType{abi.MemDevice, abi.MemHost, abi.MemShared, abi.MemDevice} {
		b := r.alloc(kind, 4096)
		fmt.Fprintln(&text, b.Address)
		r.launch(q, "store", 1024, b, 1, r.fill(q, b, 4096, 0))
	}
	r.finish(q)
	fmt.Fprintln(&text, must(r.backend.(plugins.StatusReader).Status(0)))
	r.mustBeClean()
	return text.String()
}

func TestASeedFixesTheRun(t *testing.T) {
	stories := map[string]bool{}
	for seed := range uint64(12) {
		first, again := story(t, seed), story(t, seed)
		if stories[first] = true; first != again {
			t.Errorf("seed %d gave\n%s\nand then\n%s", seed, first, again)
		}
	}
	if len(stories) < 8 {
		t.Errorf("12 seeds gave only %d orders", len(stories))
	}
}
