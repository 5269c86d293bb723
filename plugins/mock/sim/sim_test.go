package sim_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

func expect(t *testing.T, what string, err error, want driver.Result) {
	t.Helper()
	if got, _ := errors.AsType[driver.Result](err); got != want {
		t.Errorf("%s gave %v, want %v", what, err, want)
	}
}

func TestHintsOnManagedMemoryFollowTheProfile(t *testing.T) {
	for name, forGPU := range map[string]driver.Result{"h100-linux": driver.Success, "gtx1660-windows": driver.ErrInvalidDevice} {
		r := newRig(t, simulate(name), 0)
		p := must(r.MemAllocManaged(r.ctx, 4096))
		expect(t, name+": prefetch", r.run(driver.Op{Kind: driver.OpPrefetch, Dst: p, Width: 4096}), forGPU)
		expect(t, name+": prefetch past the end", r.run(driver.Op{Kind: driver.OpPrefetch, Dst: p + 1, Width: 4096}), driver.ErrInvalidValue)
		for advice, want := range map[driver.Advice]driver.Result{
			0: driver.ErrInvalidValue, driver.AdviseSetReadMostly: driver.Success, driver.AdviseUnsetPreferredLocation: driver.Success,
			driver.AdviseSetPreferredLocation: forGPU, driver.AdviseSetAccessedBy: forGPU, 7: driver.ErrInvalidValue,
		} {
			expect(t, name+": advice", r.MemAdvise(r.ctx, p, 4096, advice, 0), want)
		}
		expect(t, name+": advice for the host", r.MemAdvise(r.ctx, p, 4096, driver.AdviseSetPreferredLocation, driver.CPU), driver.Success)
	}
}

func TestOnlyPagedManagedMemoryExceedsTheDevice(t *testing.T) {
	for name, want := range map[string]driver.Result{"rtx2080-opencl-twin": driver.Success, "gtx1660-windows": driver.ErrOutOfMemory} {
		r := newRig(t, simulate(name), 0)
		expect(t, name, errorOf(r.MemAllocManaged(r.ctx, 9<<30)), want)
		expect(t, name+": the largest size", errorOf(r.MemAllocManaged(r.ctx, 1<<64-1)), driver.ErrOutOfMemory)
	}
}

func TestAddressesAreTheSameOnEveryRun(t *testing.T) {
	addresses := func() [3]driver.Ptr {
		guest := sharedPages(t, 1<<20)
		r := newRig(t, sim.New(must(profile.Load(profile.Default)), sim.Config{Guest: guest}), 0)
		return [3]driver.Ptr{
			must(r.MemAlloc(r.ctx, 5<<30)),
			must(r.MemHostRegister(r.ctx, guest[1<<16:][:1<<16])),
			must(r.Driver.(driver.Adopter).MemAdoptManaged(r.ctx, guest[:256], 1<<16)),
		}
	}
	if first, second := addresses(), addresses(); first != second || first[2]%(1<<16) != 0 {
		t.Errorf("got %#x and then %#x", first, second)
	}
}

func TestAddressesNeverRunOut(t *testing.T) {
	r := newRig(t, simulate("h100-linux"), 0)
	for range 600 {
		p := must(r.MemAlloc(r.ctx, 64<<30))
		expect(t, "free", r.MemFree(r.ctx, p), driver.Success)
	}
	variable, _, _ := r.ModuleGetGlobal(r.ctx, r.module, "answer")
	if got := r.read(variable, 1)[0]; got != 42 {
		t.Errorf("an early allocation now holds %d", got)
	}
}

func TestASpinningKernelHoldsUpOnlyWhatWaitsForIt(t *testing.T) {
	r := newRig(t, simulate("h100-linux"), 0)
	words := (*[3]atomic.Uint32)(unsafe.Pointer(&r.page[0]))
	spinning, waiting := must(r.StreamCreate(r.ctx, 0)), must(r.StreamCreate(r.ctx, 0))
	before, after := must(r.EventCreate(r.ctx, true)), must(r.EventCreate(r.ctx, true))
	spin := r.launch("spin")
	spin.Stream = spinning
	expect(t, "queueing", errors.Join(
		r.submit(driver.Op{Kind: driver.OpEventRecord, Stream: spinning, Event: before}),
		r.submit(spin, pointer(r.pinned)...),
		r.submit(driver.Op{Kind: driver.OpEventRecord, Stream: spinning, Event: after}),
		r.submit(driver.Op{Kind: driver.OpWaitEvent, Stream: waiting, Event: after}),
		r.submit(driver.Op{Kind: driver.OpWriteValue, Stream: waiting, Dst: r.pinned + 4, Value: 1}),
		r.run(r.launch("add"), addParams(r.pinned+8, 1)...),
	), driver.Success)
	expect(t, "timing unfinished work", errorOf(r.EventElapsedTime(r.ctx, before, after)), driver.ErrNotReady)
	if must(r.StreamQuery(r.ctx, waiting)) || words[1].Load() != 0 || words[2].Load() != 1 {
		t.Errorf("the waiting stream wrote %d, and the free one %d", words[1].Load(), words[2].Load())
	}
	words[0].Store(1)
	if expect(t, "the wait", r.StreamSynchronize(r.ctx, waiting), driver.Success); words[1].Load() != 1 {
		t.Error("the waiting stream did not go on")
	}
}

func TestAFaultRuinsOnlyItsOwnContext(t *testing.T) {
	drv := simulate("two-gpus")
	r, peer := newRig(t, drv, 0), newRig(t, drv, 1)
	theirs := must(peer.MemAlloc(peer.ctx, 4))
	expect(t, "enabling", r.CtxEnablePeerAccess(r.ctx, peer.ctx), driver.Success)
	expect(t, "enabling again", r.CtxEnablePeerAccess(r.ctx, peer.ctx), driver.ErrPeerAccessAlreadyEnabled)
	expect(t, "a kernel with access", r.run(r.launch("add"), addParams(theirs, 3)...), driver.Success)
	expect(t, "disabling", r.CtxDisablePeerAccess(r.ctx, peer.ctx), driver.Success)

	spin := r.launch("spin")
	spin.Stream = must(r.StreamCreate(r.ctx, 0))
	expect(t, "a kernel that spins", r.submit(spin, pointer(r.pinned)...), driver.Success)
	expect(t, "a kernel without access", r.run(r.launch("add"), addParams(theirs, 3)...), driver.ErrIllegalAddress)
	expect(t, "the wait for the spinning kernel", r.StreamSynchronize(r.ctx, spin.Stream), driver.ErrIllegalAddress)
	if got := peer.read(theirs, 1)[0]; got != 3 {
		t.Errorf("the peer's memory holds %d", got)
	}
}
