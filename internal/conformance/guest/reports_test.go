//go:build wasip1

package guest

// Public bug reports, each cut down to a few calls. The parent package has the
// one about selectors, and checks the warnings of those that run alone.

import (
	"fmt"
	"testing"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

// AdaptiveCpp 1977.
func TestAllocateNothing(test *testing.T) {
	begin(test)
	c, d := abi.Context(context), abi.Device(device)
	ptrs := []abi.USMPtr{1, 1, 1}
	refused(pi.Check(raw.USMHostAlloc(&ptrs[0], c, nil, 0, 0, 0, 0)), abi.ErrInvalidBufferSize, "piextUSMHostAlloc")
	refused(pi.Check(raw.USMDeviceAlloc(&ptrs[1], c, d, nil, 0, 0)), abi.ErrInvalidBufferSize, "piextUSMDeviceAlloc")
	refused(pi.Check(raw.USMSharedAlloc(&ptrs[2], c, d, nil, 0, 0, 0, 0)), abi.ErrInvalidBufferSize, "piextUSMSharedAlloc")
	equal(ptrs, []abi.USMPtr{0, 0, 0})
}

// AdaptiveCpp 1730.
func TestFreeNull(test *testing.T) {
	begin(test)
	check(pi.Check(raw.USMFree(abi.Context(context), 0)))
	eachKind(func(k kind) { equal(read(holding(k, []byte{1, 2})), []byte{1, 2}) })
}

// intel/llvm 1467 and 11642.
func TestAlignment(test *testing.T) {
	begin(test)
	usual := abi.USMPtr(info[uint32](device, abi.DeviceInfoMemBaseAddrAlign) / 8)
	eachKind(func(k kind) {
		refused(failure(tryAlloc[byte](k, 24, pi.Aligned(3))), abi.ErrInvalidValue, "alignment")
		for asked, want := range map[int]abi.USMPtr{0: usual, 64: 64, 65536: 65536} {
			for range 3 {
				s := alloc[byte](k, 24, pi.Aligned(asked))
				is(s.Ptr()%want, 0)
				is(pi.Guest(s.View()).Ptr()%want, 0)
			}
		}
	})
}

// unified-runtime 2273.
func TestFillPatternsOfEverySize(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachKind(func(k kind) {
		for size := 1; size <= 33; size++ {
			sub(size, func() { fillsWith(q, k, 19*size, size) })
		}
	})
}

// intel/llvm 10157.
func TestCopy2DBetweenKinds(test *testing.T) {
	begin(test)
	const width, height, srcPitch, dstPitch = 5, 4, 7, 11
	q, rows, padding := newQueue(0), ramp[byte](width*height, 1, 1), repeat[byte](dstPitch*height, 0xEE)
	eachPair(func(to, from kind) {
		src, dst := holding(from, withRows(repeat[byte](srcPitch*height, 0xDD), rows, width, srcPitch)), holding(to, padding)
		await(pi.Copy2D(q, dst.Grid(width, height, dstPitch), src.Grid(width, height, srcPitch)))
		equal(read(dst), withRows(padding, rows, width, dstPitch))
	})
}

// AdaptiveCpp 326.
func TestQueryThenCopyGuestMemory(test *testing.T) {
	begin(test)
	src, dst := holding(inGuest, []uint32{4, 5}), alloc[uint32](inDevice, 2)
	is(info[abi.MemType](context.Allocation(src.Ptr()), abi.AllocInfoType), abi.MemUnknown)
	await(pi.Copy(newQueue(0), dst, src))
	equal(read(dst), []uint32{4, 5})
}

// unified-runtime 2782.
func TestAloneFreeRightAfterLaunch(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		q, freed := newQueue(0), must(tryAlloc[uint32](k, 1))
		running := launch(q, kernel("churn", freed, slowRounds()), 1)
		check(freed.Close())
		next := holding(k, []uint32{77})
		if must(running.Status()) != abi.EventComplete {
			holds(next.Ptr() != freed.Ptr(), "memory was reused under a running kernel")
		}
		check(running.Wait())
		is(read(next)[0], 77)
	})
}

// llama.cpp 7777.
func TestMemoryOfAnotherContext(test *testing.T) {
	begin(test)
	other := own(pi.NewContext(device))
	q, dst := own(other.NewQueue(device, 0)), own(pi.Alloc[byte](other, device, abi.MemDevice, 2))
	src := holding(inHost, []byte{1, 2})
	for _, src := range []pi.Slice[byte]{src, pi.Guest(src.View())} {
		refused(failure(pi.Copy(q, dst, src)), abi.ErrInvalidContext, "piextUSMEnqueueMemcpy", handleName(context), handleName(other))
	}
	refused(pi.Check(raw.USMFree(abi.Context(other), src.Ptr())), abi.ErrInvalidContext, "piextUSMFree")
}

func handleName(c pi.Context) string { return fmt.Sprint("context ", uint32(c)) }

// intel/llvm 21251.
func TestBarrierHoldsEveryLaterCommand(test *testing.T) {
	begin(test)
	q, a, out := newQueue(outOfOrder).WithoutEvents(), holding(inDevice, []uint32{0}), alloc[uint32](inDevice, 200)
	launch(q, kernel("churn", a, slowRounds()), 1)
	must(q.Barrier())
	double := kernel("add", a, a)
	for i := range out.Len() {
		check(double.SetPointer(2, out.At(i)))
		launch(q, double, 1)
	}
	check(q.Finish())
	equal(read(out), repeat(out.Len(), 2*churned(slowRounds())))
}

// pocl 1094. A clock kept in float32 milliseconds moves in steps of 250 µs after an hour.
func TestTimerResolutionAfterAnHour(test *testing.T) {
	begin(test)
	q, tiny := newQueue(abi.QueueProfilingEnable), kernel("iota", alloc[uint32](inDevice, 1), uint32(0))
	measure := func() (end time.Duration) {
		shortest := time.Hour
		for range 20 {
			event := launch(q, tiny, 1)
			end = must(event.Time(abi.ProfilingInfoCommandEnd))
			took := end - must(event.Time(abi.ProfilingInfoCommandStart))
			holds(took > 0, "a kernel took %v at %v", took, end)
			shortest = min(shortest, took)
		}
		holds(shortest < 200*time.Microsecond, "a tiny kernel took at least %v at %v", shortest, end)
		return end
	}
	before := measure()
	if !*virtualClock {
		return // only a simulated hour is short enough for a test
	}
	sleeper := own(context.Build(pi.PTX([]byte(sleepPTX))))
	check(launch(q, own(sleeper.Kernel("sleep_for_an_hour")), 1).Wait())
	after := measure()
	holds(after-before >= time.Hour, "only %v passed", after-before)
}

const sleepPTX = `.version 6.3
.target sm_70
.address_size 64
.visible .entry sleep_for_an_hour() {
	.reg .u32 %n;
	.reg .pred %more;
	mov.u32 %n, 3600000;
again:
	nanosleep.u32 1000000;
	sub.u32 %n, %n, 1;
	setp.ne.u32 %more, %n, 0;
	@%more bra again;
	ret;
}
`

// intel/llvm 3612.
func TestPollingCompletesEvent(test *testing.T) {
	begin(test)
	out := alloc[uint32](inShared, 1)
	event := launch(newQueue(0), kernel("churn", out, slowRounds()), 1)
	for last := abi.EventQueued; last != abi.EventComplete; {
		status := must(event.Status())
		if status < abi.EventComplete || status > last {
			t.Fatalf("the status went from %v to %v", last, status)
		}
		last = status
	}
	is(out.View()[0], churned(slowRounds()))
}

// intel/llvm 1520.
func TestAloneLeakEvents(test *testing.T) {
	begin(test)
	q, src, dst := newQueue(0), holding(inHost, []byte{1}), alloc[byte](inDevice, 1)
	for range 37 {
		must(pi.Copy(q, dst, src))
	}
	check(q.Finish())
}

// unified-runtime 1773.
func TestAloneAdviseEveryKind(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		q, s := newQueue(0), holding(k, []byte{1})
		for range 3 {
			event := own(pi.Advise(q, s, abi.AdviceSetReadMostly))
			check(event.Wait())
			is(must(event.Status()), abi.EventComplete)
		}
	})
}

// llama.cpp 5250.
func TestAllocationPastFourGiB(test *testing.T) {
	begin(test)
	if most := info[uint64](device, abi.DeviceInfoMaxMemAllocSize); most < 6<<30 {
		t.Skipf("the device can allocate only %d bytes", most)
	}
	const far = 1 << 30 // in words
	q, s := newQueue(0), alloc[uint32](inDevice, 5<<28)
	write(s.Slice(0, 1), []uint32{1})
	write(s.Slice(far, far+1), []uint32{2})
	launch(q, kernel("poke", s, uint64(1), uint32(3)), 1)
	check(launch(q, kernel("poke", s, uint64(far+1), uint32(4)), 1).Wait())
	equal(read(s.Slice(0, 2)), []uint32{1, 3})
	equal(read(s.Slice(far, far+2)), []uint32{2, 4})
}

// intel/llvm 7854.
func TestTallRangeWithNoGroupSize(test *testing.T) {
	begin(test)
	visitsOnce(pi.Range{Global: []int{1, 65536}})
	visitsOnce(pi.Range{Global: []int{1, 1, 65536}})
}

// intel/llvm 5007 and 5682.
func TestLocalArguments(test *testing.T) {
	begin(test)
	q, out := newQueue(0), alloc[uint64](inHost, 3)
	k := kernel("locals", out, pi.Local(4))
	for _, size := range []int{32, 96, 320, 40 << 10} {
		check(k.SetLocal(2, size))
		check(pi.SetArg(k, 3, uint32(size)))
		check(launch(q, k, 1).Wait())
		first, second, marks := out.View()[0], out.View()[1], out.View()[2]
		holds(second%32 == 0 && second >= first+4, "local arguments of 4 and %d bytes lie at %d and %d", size, first, second)
		is(marks, 1234)
	}
	check(k.SetArgs(out, pi.Local(0), pi.Local(32), uint32(32)))
	check(launch(q, k, 1).Wait())
	is(out.View()[1]%32, 0)
}

// unified-runtime 1552.
func TestAdvertisedCapabilitiesWork(test *testing.T) {
	begin(test)
	is(info[abi.USMCapabilities](device, abi.DeviceInfoUSMSystemSharedSupport), 0)
	for k, key := range map[kind]abi.DeviceInfo{inHost: abi.DeviceInfoUSMHostSupport, inDevice: abi.DeviceInfoUSMDeviceSupport, inShared: abi.DeviceInfoUSMSingleSharedSupport} {
		// Shared memory may be placed by its size.
		for _, n := range []int{64, 1 << 20} {
			sub(fmt.Sprint(k, n), func() {
				can := info[abi.USMCapabilities](device, key)
				holds(can&abi.USMAccess != 0, "no access")
				q, s := newQueue(0), holding(k, repeat[uint32](n, 1))
				check(launch(q, kernel("affine", s, uint32(2), uint32(0)), 32).Wait())
				equal(read(s.Slice(31, 33)), []uint32{2, 1})
				if can&abi.USMAtomicAccess != 0 {
					check(launch(q, kernel("total", s, s.At(32)), 32).Wait())
					is(read(s.Slice(32, 33))[0], 65)
				}
				if can&abi.USMConcurrentAccess != 0 {
					running := launch(q, kernel("churn", s, slowRounds()), 1)
					write(s.Slice(1, 2), []uint32{99})
					check(running.Wait())
					equal(read(s.Slice(0, 3)), []uint32{churned(slowRounds()), 99, 2})
				}
				// A guest has no atomic instructions, so it could not be the other party.
				holds(k == inDevice || can&abi.USMConcurrentAtomicAccess == 0, "concurrent atomics are advertised")
			})
		}
	}
}

// intel/llvm 9064.
func TestOversizedFillFailsAtOnce(test *testing.T) {
	begin(test)
	q, s := must(context.NewQueue(device, 0)), alloc[byte](inDevice, 1000)
	refused(fillBytes(q, s.Ptr(), []byte{1, 2, 3, 4}, 4000), abi.ErrInvalidBufferSize, "piextUSMEnqueueFill", fmt.Sprintf("%#x", uint64(s.Ptr())), "1000")
	check(q.Close())
}
