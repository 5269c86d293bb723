package cuda

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

func (b buffer) whole() plugins.Transfer {
	return plugins.Transfer{Allocation: b.ID, Address: b.Address, View: b.View, Size: b.Size}
}

func scramble(data []byte, seed byte) { must(rand.NewChaCha8([32]byte{seed}).Read(data)) }

func TestAllocationsAreAligned(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		q := r.queue(0)
		for _, alignment := range []uint64{256, 512, 64 << 10, 4 << 20, 64 << 20} {
			request := plugins.Allocation{ID: r.newID(), Context: contextID, Kind: abi.MemDevice, Size: 300, Alignment: alignment}
			b := buffer{Allocation: request, Placement: must(r.Allocate(request))}
			r.run(r.fill(q, b.at(0, 300), []byte{9}, 300, 1))
			if uint64(b.Address)%alignment != 0 || r.read(b).view[299] != 9 {
				t.Errorf("alignment %d gave %#x", alignment, b.Address)
			}
		}
		_, err := r.Allocate(plugins.Allocation{ID: r.newID(), Context: contextID, Kind: abi.MemDevice, Size: 1 << 44, Alignment: 256})
		if abi.CodeOf(err) != abi.ErrOutOfHostMemory || !strings.Contains(err.Error(), "cuMemAlloc: CUDA_ERROR_OUT_OF_MEMORY (2)") {
			t.Errorf("too large an allocation gave %v", err)
		}
	})
}

func TestPinnedMemoryIsBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		const size = 2 * granule
		r := newRig(t, machine, plugins.Options{PinnedLimit: 8 * granule})
		q, held, data := r.queue(0), r.allocate(abi.MemHost, size), r.allocate(abi.MemDevice, size)
		for i := range byte(12) {
			source := r.allocate(abi.MemUnknown, size)
			scramble(source.view, i)
			r.run(r.copy(q, data.at(0, size), source.at(0, size), size, 1), r.copy(q, held.at(0, size), data.at(0, size), size, 1))
			if !bytes.Equal(held.view, source.view) || r.pins.size > r.pins.limit {
				t.Fatalf("copy %d is wrong, or left %d bytes pinned", i, r.pins.size)
			}
		}
		const large = 20*granule + 5
		source, between, target := r.allocate(abi.MemUnknown, large), r.allocate(abi.MemUnknown, large), r.allocate(abi.MemDevice, large)
		scramble(source.view, 99)
		r.run(
			r.fill(q, target.at(0, large), []byte{1}, large, 1),
			r.copy(q, between.at(0, large), source.at(0, large), large, 1),
			r.copy(q, target.at(0, large), between.at(0, large), large, 1))
		if !bytes.Equal(r.read(target).view, source.view) || r.pins.size > r.pins.limit {
			t.Errorf("copies larger than the limit are wrong, or left %d bytes pinned", r.pins.size)
		}
	})
}

func TestPinsAtUnrelatedAddresses(t *testing.T) {
	// This driver puts the first half of guest memory elsewhere, as one may that cannot use host pointers.
	r := newRigOn(t, plugins.Options{}, Config{Simulated: true}, func(guest []byte) driver.Driver {
		return openDriver(t, "h100-linux", guest[:guestSize/2])
	})
	must(r.pin(r.devices[0], guestSize/2-1, 1, 0))
	r.nextView = guestSize/2 - 256
	source, data := r.allocate(abi.MemUnknown, 512), r.allocate(abi.MemDevice, 512)
	scramble(source.view, 1)
	r.run(r.copy(r.queue(0), data.at(0, 512), source.at(0, 512), 512, 1))
	if !bytes.Equal(r.read(data).view, source.view) {
		t.Error("a copy across the two is wrong")
	}
	r.nextView = uint64(source.View)
	if !r.allocate(abi.MemHost, 512).Mirrored {
		t.Error("host memory across the two is in place")
	}
}

func TestFreesWaitForIdleUnlessMemoryRunsOut(t *testing.T) {
	r := newRigOn(t, plugins.Options{}, Config{}, func(guest []byte) driver.Driver { return openDriver(t, "gtx1660-windows", guest) })
	free := func() uint64 { return must(r.Status(0)).FreeMemory }
	closed := r.gate(0)
	held := r.hold(r.queue(0), closed, r.allocate(abi.MemDevice, 4))
	r.enqueue(held)
	before := free()
	r.Release(r.allocate(abi.MemDevice, 64<<20).ID)
	if free() == before {
		t.Error("memory was freed under a running kernel")
	}
	r.Release(r.allocate(abi.MemDevice, before-32<<20).ID)
	r.Release(r.allocate(abi.MemDevice, 64<<20).ID)
	closed.set(1)
	if r.check(r.wait(held)); free() != before {
		t.Errorf("%d bytes are still taken", before-free())
	}
}

func TestMirrorStoresOnlyWhatChanged(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		if r.allocate(abi.MemShared, 256).Mirrored {
			t.Error("a small shared allocation is mirrored")
		}
		shared := r.allocate(abi.MemShared, mirrorFrom)
		part := shared.whole()
		part.Size = 64 << 10
		view := shared.view[:part.Size]
		for _, stride := range []int{len(view) / 3, 7} {
			scramble(view, 1)
			want := bytes.Clone(view)
			r.check(r.Store(part, nil))
			// The device's bytes now differ from the twin's, as after a kernel.
			scramble(view, 2)
			twin := bytes.Clone(view)
			for i := 0; i < len(view); i += stride {
				view[i]++
				want[i] = view[i]
			}
			r.check(r.Store(part, twin))
			r.check(r.Load(part))
			for at := range plugins.Changes(view, want) {
				t.Fatalf("with a change every %d bytes, byte %d is wrong", stride, at)
			}
		}
	})
}

func TestRelocationKeepsTheAddress(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		r.allocate(abi.MemShared, mirrorFrom)
		r.allocate(abi.MemHost, 256) // shares a page with the next
		q, shared := r.queue(0), r.allocate(abi.MemShared, 3*mirrorFrom)
		const last = 3*mirrorFrom/4 - 1
		r.check(r.Store(shared.whole(), nil))
		want := uint32(0)
		for i, mirrored := range []bool{true, false, true, false} {
			if !must(r.Relocate(shared.ID, mirrored)) {
				t.Fatalf("move %d was refused", i)
			}
			if mirrored {
				r.check(r.Store(shared.whole(), nil))
			}
			r.run(r.launch(q, "step", 1, 1, shared.at(4*last, 0).Address, uint32(1), uint32(5)))
			if want = want*3 + 5; (shared.word(last) == want) == mirrored {
				t.Errorf("after move %d the view holds %d", i, shared.word(last))
			}
			if mirrored {
				r.check(r.Load(shared.whole()))
			}
			if shared.word(last) != want {
				t.Fatalf("after move %d the word is %d, want %d", i, shared.word(last), want)
			}
		}
	})
}

func TestManagedMemoryHasAMirrorUnlessAdopted(t *testing.T) {
	mirrored := newRig(t, "h100-linux", plugins.Options{Shared: plugins.SharedManaged})
	adopted := newRigOn(t, plugins.Options{}, Config{Simulated: true}, func(guest []byte) driver.Driver { return openDriver(t, "h100-linux", guest) })
	for _, r := range []*rig{mirrored, adopted} {
		shared := r.allocate(abi.MemShared, 256)
		if shared.Mirrored != (r == mirrored) || !must(r.driver.PointerIsManaged(r.devices[0].ctx, driver.Ptr(shared.Address))) {
			t.Fatalf("the placement is %+v", shared.Placement)
		}
		shared.view[0] = 2
		if shared.Mirrored {
			r.check(r.Store(shared.whole(), nil))
		}
		r.run(r.launch(r.queue(0), "step", 1, 1, shared.Address, uint32(1), uint32(1)))
		if shared.Mirrored {
			r.check(r.Load(shared.whole()))
		}
		if shared.word(0) != 7 {
			t.Errorf("the view holds %d", shared.word(0))
		}
	}
}

func TestHints(t *testing.T) {
	const (
		prefetch         = abi.Advice(1 << 20)
		linux, windows   = "h100-linux", "gtx1660-windows"
		managed, plain   = plugins.SharedManaged, plugins.SharedPlain
		host, dev, share = abi.MemHost, abi.MemDevice, abi.MemShared
	)
	for name, c := range map[string]struct {
		machine  string
		mode     plugins.SharedMode
		kind     abi.MemType
		hint     abi.Advice
		size     uint64
		reverted string
		warning  string
		failure  driver.Result
	}{
		"prefetch":                  {machine: linux, mode: managed, kind: share, hint: prefetch},
		"several bits":              {machine: linux, mode: managed, kind: share, hint: abi.AdviceSetReadMostly | abi.AdviceSetAccessedByHost},
		"a bit for HIP":             {machine: linux, mode: managed, kind: share, hint: abi.AdviceSetCoarseGrained, warning: "CUDA has no"},
		"A":                         {machine: windows, mode: managed, kind: share, hint: prefetch, warning: "concurrent"},
		"A for advice":              {machine: windows, mode: managed, kind: share, hint: abi.AdviceSetAccessedBy, warning: "concurrent"},
		"A spares read-mostly":      {machine: windows, mode: managed, kind: share, hint: abi.AdviceSetReadMostly},
		"A reverted":                {machine: windows, mode: managed, kind: share, hint: prefetch, reverted: fix.HintConcurrentAccess, failure: driver.ErrInvalidDevice},
		"A reverted on Linux":       {machine: linux, mode: managed, kind: share, hint: prefetch, reverted: fix.HintConcurrentAccess},
		"B":                         {machine: linux, mode: managed, kind: dev, hint: prefetch, warning: "not managed"},
		"B reverted":                {machine: linux, mode: managed, kind: host, hint: abi.AdviceSetReadMostly, reverted: fix.HintManagedOnly, failure: driver.ErrInvalidValue},
		"gpu B":                     {machine: gpu, mode: plain, kind: host, hint: abi.AdviceReset, warning: "not managed"},
		"gpu B reverted":            {machine: gpu, mode: plain, kind: dev, hint: prefetch, reverted: fix.HintManagedOnly, failure: driver.ErrInvalidValue},
		"C":                         {machine: linux, mode: managed, kind: share, hint: abi.AdviceReset},
		"C reverted":                {machine: linux, mode: managed, kind: share, hint: abi.AdviceReset, reverted: fix.AdviceReset, failure: driver.ErrInvalidValue},
		"guest memory":              {machine: linux, mode: managed, kind: abi.MemUnknown, hint: prefetch, warning: "guest memory"},
		"prefetch of a mirror":      {machine: windows, mode: plain, kind: share, hint: prefetch},
		"location of a mirror":      {machine: linux, mode: plain, kind: share, hint: abi.AdviceSetPreferredLocationHost, size: mirrorFrom},
		"location of a part":        {machine: linux, mode: plain, kind: share, hint: abi.AdviceSetPreferredLocationHost, warning: "whole"},
		"other advice for a mirror": {machine: linux, mode: plain, kind: share, hint: abi.AdviceSetReadMostly, warning: "mirrored"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.machine, plugins.Options{Sync: c.reverted != "", Shared: c.mode, Reverted: []string{c.reverted}})
			target := r.allocate(c.kind, mirrorFrom)
			size := max(c.size, 64)
			cmd := r.number(&plugins.Command{Op: plugins.OpAdvise, Queue: r.queue(0), Dst: target.at(0, size), Width: size, Height: 1, Advice: c.hint})
			if c.hint == prefetch {
				cmd.Op = plugins.OpPrefetch
			}
			r.enqueue(cmd)
			if c.failure != driver.Success && r.pending[cmd.ID] != nil {
				t.Error("Submit returned before the refusal")
			}
			err := r.wait(cmd)
			if result, _ := errors.AsType[driver.Result](err); result != c.failure || abi.CodeOf(err) != piCodes[c.failure] {
				t.Errorf("the hint gave %v (%v), want %v", err, abi.CodeOf(err), c.failure)
			}
			if warnings := strings.Join(r.warnings, "\n"); !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("the warnings are %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestCapabilityBits(t *testing.T) {
	bits := func(host, single, cross, system abi.USMCapabilities) plugins.USMSupport {
		return plugins.USMSupport{Host: host, Device: 0xF, SingleShared: single, CrossShared: cross, System: system}
	}
	for machine, want := range map[string]struct{ native, plain plugins.USMSupport }{
		"gtx1660-windows": {bits(7, 3, 3, 0), bits(7, 3, 1, 0)},
		"maxwell-linux":   {bits(5, 3, 1, 0), bits(5, 1, 1, 0)},
		"h100-linux":      {bits(7, 0xF, 0xF, 0), bits(7, 3, 1, 0)},
		"sm75-hmm":        {bits(7, 0xF, 0xF, 5), bits(7, 3, 1, 0)},
		"gh200":           {bits(7, 0xF, 0xF, 0xF), bits(7, 3, 1, 0)},
	} {
		got := newRig(t, machine, plugins.Options{}).Describe().Platforms[0].Devices[0]
		if got.NativeUSM != want.native || got.USM != want.plain {
			t.Errorf("%s has %x natively and %x through pihost", machine, got.NativeUSM, got.USM)
		}
	}
}

func TestQueuesOfTwoDevicesKeepOrder(t *testing.T) {
	r := newRig(t, "two-gpus", plugins.Options{})
	both, far, closed := r.newID(), r.newID(), r.gate(0)
	r.check(r.CreateContext(plugins.Context{ID: both, Devices: []plugins.DeviceID{0, 1}}))
	r.check(r.CreateQueue(plugins.Queue{ID: far, Context: both, Device: 1}))
	r.check(r.SetPeerAccess(1, 0, true))
	near, passed, out := r.queue(0), r.allocate(abi.MemDevice, 4), r.allocate(abi.MemHost, 4)
	r.run(r.fill(near, passed.at(0, 4), []byte{0}, 4, 1))
	held := r.hold(near, closed, passed)
	fetch := after(r.copy(far, out.at(0, 4), passed.at(0, 4), 4, 1), held)
	r.enqueue(held, fetch)
	closed.set(1)
	if r.check(r.wait(fetch)); out.word(0) != 1 {
		t.Errorf("the second device read %d", out.word(0))
	}
	request := plugins.Allocation{ID: r.newID(), Context: both, Kind: abi.MemShared, View: 8 << 20, Size: mirrorFrom, Alignment: 256, Paged: true}
	if must(r.Allocate(request)).Mirrored {
		t.Error("shared memory of two devices lies on one of them")
	}
}
