//go:build wasip1

package guest

// The cases that intel/llvm-test-suite has for USM, in terms of PI calls.

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

func eachAlignment(test func(pi.AllocOption)) {
	sub("plain", func() { test(pi.Aligned(0)) })
	sub("aligned", func() { test(pi.Aligned(1024)) })
}

func TestKernelSumsContainer(test *testing.T) {
	begin(test)
	for _, k := range []kind{inHost, inShared} {
		sub(k, func() {
			values, sum := holding(k, ramp[uint32](100, 1, 1)), holding(k, []uint32{0})
			check(launch(newQueue(0), kernel("total", values, sum), 100).Wait())
			is(sum.View()[0], 5050)
		})
	}
}

func TestViews(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		s := alloc[uint32](k, 8)
		if k == inDevice {
			holds(s.View() == nil && pi.ViewAt[uint32](context, s.At(3)) == nil, "device memory has a view")
			return
		}
		is(pi.ViewAt[uint32](context, s.At(3)), &s.View()[3])
		is(pi.PtrOf(context, &s.View()[7]), s.At(7))
		other := own(pi.NewContext(device))
		is(pi.ViewAt[uint32](other, s.Ptr()), nil)
	})
	plain := pi.Guest(make([]uint32, 8))
	is(pi.ViewAt[uint32](context, plain.Ptr()), nil)
	is(pi.ViewAt[uint32](context, 0), nil)
	is(pi.PtrOf(context, &plain.View()[0]), 0)
}

func TestGuestRangeInsideViewIsUSM(test *testing.T) {
	begin(test)
	for _, k := range []kind{inHost, inShared} {
		sub(k, func() {
			q, s, out := newQueue(0), alloc[uint32](k, 64), alloc[uint32](inDevice, 64)
			launch(q, kernel("iota", s, uint32(5)), 64)
			await(pi.Copy(q, out, pi.Guest(s.View())))
			equal(read(out), ramp[uint32](64, 5, 1))

			view := pi.Guest(s.View()).Ptr()
			for _, straddling := range []abi.USMPtr{view - 1, view + 1} {
				refused(pi.Check(raw.USMEnqueueMemcpy(q.Handle, abi.True, out.Ptr(), straddling, 256, 0, nil, nil)), abi.ErrInvalidBufferSize, "piextUSMEnqueueMemcpy")
			}
		})
	}
}

func TestImpossibleAllocation(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		eachAlignment(func(option pi.AllocOption) {
			for _, size := range []int{-1, math.MaxInt64, 1 << 50} {
				refused(failure(tryAlloc[byte](k, size, option)), abi.ErrInvalidBufferSize, "Alloc")
			}
		})
	})
	refused(failure(tryAlloc[byte](inGuest, 8)), abi.ErrInvalidValue)
}

func TestCopyBetweenKinds(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachPair(func(to, from kind) {
		eachAlignment(func(option pi.AllocOption) {
			src, dst := holding(from, ramp[byte](101, 1, 1), option), holding(to, repeat[byte](105, 0xEE), option)
			await(pi.Copy(q, dst.Slice(3, 103), src.Slice(1, 101)))
			equal(read(dst), slices.Concat(repeat[byte](3, 0xEE), ramp[byte](100, 2, 1), repeat[byte](2, 0xEE)))
		})
	})
}

func fillAndCopy[T comparable](value T) {
	sub(fmt.Sprintf("%T", value), func() {
		q := newQueue(0)
		eachKind(func(k kind) {
			filled, copied := alloc[T](k, 37), alloc[T](inShared, 37)
			own(pi.Fill(q, filled, value))
			await(pi.Copy(q, copied, filled))
			equal(read(filled), repeat(37, value))
			equal(read(copied), repeat(37, value))
		})
	})
}

func TestFillTypes(test *testing.T) {
	begin(test)
	type record struct {
		a int16
		b int32
		c int64
		d float64
	}
	fillAndCopy(int8(-3))
	fillAndCopy(int16(-300))
	fillAndCopy(int32(0x01020304))
	fillAndCopy(uint32(0xFFFFFFFE))
	fillAndCopy(int64(0x0102030405060708))
	fillAndCopy(float32(4.25))
	fillAndCopy(math.Pi)
	fillAndCopy(record{1, 2, 3, 4.5})
}

func TestMemset(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachKind(func(k kind) {
		eachAlignment(func(option pi.AllocOption) {
			s := holding(k, repeat[byte](100, 1), option)
			check(pi.Check(raw.USMEnqueueMemset(q.Handle, s.At(1), 0x1234_56AB, 97, 0, nil, nil)))
			check(q.Finish())
			equal(read(s), slices.Concat([]byte{1}, repeat[byte](97, 0xAB), []byte{1, 1}))
		})
	})
}

func TestNullTargetNeedsSizeZero(test *testing.T) {
	begin(test)
	q, src := newQueue(0), holding(inDevice, make([]byte, 8))
	for size, want := range map[uint64]abi.Result{0: abi.Success, 8: abi.ErrInvalidValue} {
		is(raw.USMEnqueueMemset(q.Handle, 0, 1, size, 0, nil, nil), want)
		is(raw.USMEnqueueMemcpy(q.Handle, abi.False, 0, src.Ptr(), size, 0, nil, nil), want)
		is(raw.USMEnqueueMemcpy(q.Handle, abi.False, src.Ptr(), 0, size, 0, nil, nil), want)
	}
	check(q.Finish())
}

func TestChainOfEvents(test *testing.T) {
	begin(test)
	q := newQueue(outOfOrder)
	x, y, z := alloc[uint32](inShared, 1), alloc[uint32](inShared, 1), alloc[uint32](inShared, 1)
	clearedX, clearedY := own(pi.Memset(q, x, 0)), own(pi.Memset(q, y, 0))
	filled := own(pi.Fill(q, x, 1, clearedX, clearedY))
	copied := own(pi.Copy(q, y, x, filled))
	copiedAgain := own(pi.Copy(q, z, y, copied))
	prefetched := own(pi.Prefetch(q, z, copiedAgain))
	check(launch(q, kernel("affine", z, uint32(2), uint32(0)), 1, prefetched).Wait())
	is(z.View()[0], 2)
}

func TestKernelDependsOnKernelAndMemset(test *testing.T) {
	begin(test)
	q := newQueue(outOfOrder)
	a, b, sum := alloc[uint32](inDevice, 64), alloc[uint32](inHost, 64), alloc[uint32](inShared, 64)
	counted, set := launch(q, kernel("iota", a, uint32(0)), 64), own(pi.Memset(q, b, 1))
	check(launch(q, kernel("add", a, b, sum), 64, counted, set, own(context.NewEvent())).Wait())
	equal(sum.View(), ramp[uint32](64, 0x01010101, 1))
}

type node struct {
	next  abi.USMPtr
	value uint64
}

// walkList has a kernel update a list whose nodes were each prepared.
func walkList(k kind, option pi.AllocOption, prepare func(pi.Queue, pi.Slice[node])) {
	q := newQueue(0)
	var nodes []pi.Slice[node]
	var head abi.USMPtr
	for i := range uint64(4) {
		nodes = append(nodes, holding(k, []node{{head, i}}, option))
		head = nodes[i].Ptr()
		prepare(q, nodes[i])
	}
	check(launch(q, kernel("walk", head), 1).Wait())
	for i, n := range nodes {
		is(read(n)[0].value, uint64(2*i+1))
	}
}

func TestLinkedList(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		eachAlignment(func(option pi.AllocOption) { walkList(k, option, func(pi.Queue, pi.Slice[node]) {}) })
	})
}

func TestAdvisedList(test *testing.T) {
	begin(test)
	advice := []abi.Advice{abi.AdviceReset, abi.AdviceSetReadMostly | abi.AdviceSetAccessedBy}
	for bit := abi.AdviceSetReadMostly; bit <= abi.AdviceUnsetCoarseGrained; bit <<= 1 {
		advice = append(advice, bit)
	}
	for _, a := range advice {
		sub(a, func() {
			walkList(inShared, pi.Aligned(0), func(q pi.Queue, n pi.Slice[node]) { own(pi.Advise(q, n, a)) })
		})
	}
}

func TestPrefetchThenKernel(test *testing.T) {
	begin(test)
	q, values := newQueue(outOfOrder), holding(inShared, ramp[uint32](100, 0, 1))
	check(launch(q, kernel("affine", values, uint32(2), uint32(0)), 100, own(pi.Prefetch(q, values))).Wait())
	equal(values.View(), ramp[uint32](100, 0, 2))
}

func TestOneKernelUsesAllKinds(test *testing.T) {
	begin(test)
	for i := range usmKinds {
		a, b := holding(usmKinds[i], ramp[uint32](8, 1, 1)), holding(usmKinds[(i+1)%3], ramp[uint32](8, 10, 10))
		sum := alloc[uint32](usmKinds[(i+2)%3], 8)
		check(launch(newQueue(0), kernel("add", a, b, sum), 8).Wait())
		equal(read(sum), ramp[uint32](8, 11, 11))
	}
}

func TestPointerQueries(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		s := must(tryAlloc[byte](k, 100))
		owner := device
		if k == inHost {
			owner = 0
		}
		for _, ptr := range []abi.USMPtr{s.Ptr(), s.At(99)} {
			found := context.Allocation(ptr)
			is(info[abi.MemType](found, abi.AllocInfoType), abi.MemType(k))
			is(info[abi.USMPtr](found, abi.AllocInfoBasePtr), s.Ptr())
			is(info[uint64](found, abi.AllocInfoSize), 100)
			is(info[pi.Device](found, abi.AllocInfoDevice), owner)
		}
		is(info[abi.MemType](context.Allocation(s.Ptr()+100), abi.AllocInfoType), abi.MemUnknown)
		check(s.Close())
		is(info[abi.MemType](context.Allocation(s.Ptr()), abi.AllocInfoType), abi.MemUnknown)
	})
	for _, ptr := range []abi.USMPtr{0, pi.Guest(make([]byte, 8)).Ptr(), math.MaxUint64} {
		is(info[abi.MemType](context.Allocation(ptr), abi.AllocInfoType), abi.MemUnknown)
		for _, key := range []abi.AllocInfo{abi.AllocInfoBasePtr, abi.AllocInfoSize, abi.AllocInfoDevice} {
			refused(failure(pi.Info[uint64](context.Allocation(ptr), key)), abi.ErrInvalidValue, "piextUSMGetMemAllocInfo")
		}
	}
}

func TestFinishCoversMemsetAndCopy(test *testing.T) {
	begin(test)
	q := newQueue(outOfOrder).WithoutEvents()
	set, copied := alloc[byte](inShared, 5000), alloc[byte](inHost, 5000)
	must(pi.Memset(q, set, 7))
	must(pi.Copy(q, copied, holding(inDevice, ramp[byte](5000, 0, 3))))
	check(q.Finish())
	equal(set.View(), repeat[byte](5000, 7))
	equal(copied.View(), ramp[byte](5000, 0, 3))
}

func TestLaunchAfterNoneOneOrSeveral(test *testing.T) {
	begin(test)
	q, values := newQueue(outOfOrder), holding(inShared, repeat[uint32](16, 1))
	step := kernel("affine", values, uint32(3), uint32(1))
	first := launch(q, step, 16)
	second := launch(q, step, 16, first)
	check(launch(q, step, 16, first, second, second).Wait())
	equal(values.View(), repeat[uint32](16, 40))
}

func TestContextsCoexist(test *testing.T) {
	begin(test)
	other := own(pi.NewContext(device))
	ours, theirs := alloc[uint32](inShared, 16), own(pi.Alloc[uint32](other, device, abi.MemShared, 16))
	check(pi.Wait(own(pi.Fill(newQueue(0), ours, 1)), own(pi.Fill(own(other.NewQueue(device, 0)), theirs, 2))))
	equal(ours.View(), repeat[uint32](16, 1))
	equal(theirs.View(), repeat[uint32](16, 2))
}

func TestMathThroughSharedPointer(test *testing.T) {
	begin(test)
	values := holding(inShared, []float32{0, 2, 6.25, 1e10})
	check(launch(newQueue(0), kernel("root", values), 4).Wait())
	equal(values.View(), []float32{0, math.Sqrt2, 2.5, 1e5})
}

func TestKernelFollowsStoredPointers(test *testing.T) {
	begin(test)
	var pointers []abi.USMPtr
	for i, k := range usmKinds {
		pointers = append(pointers, holding(k, []uint32{0, uint32(40 + i)}).At(1))
	}
	out := alloc[uint32](inHost, 3)
	check(launch(newQueue(0), kernel("gather", holding(inDevice, pointers), out), 3).Wait())
	equal(out.View(), []uint32{40, 41, 42})
}

// Live allocations of many sizes and alignments must not overlap.
func TestVariedAllocations(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		q := newQueue(0).WithoutEvents()
		var all []pi.Slice[byte]
		for _, alignment := range []int{4, 8, 16, 32, 64, 4096} {
			for _, size := range []int{1, 8, 512, 2048, 4097, 70_000} {
				s := alloc[byte](k, size, pi.Aligned(alignment))
				holds(s.Ptr() >= abi.FirstUSMPtr && s.Ptr()%abi.USMPtr(alignment) == 0, "%#x is no USM address aligned to %d", s.Ptr(), alignment)
				all = append(all, s)
				must(pi.Memset(q, s, byte(len(all))))
			}
		}
		check(q.Finish())
		for i, s := range all {
			equal(read(s), repeat(s.Len(), byte(i+1)))
		}
	})
}

func TestAllocationFlags(test *testing.T) {
	begin(test)
	for k, flags := range map[kind][]abi.AllocFlags{
		inHost:   {abi.AllocWriteCombined},
		inShared: {abi.AllocInitialPlacementDevice, abi.AllocInitialPlacementHost, abi.AllocDeviceReadOnly},
	} {
		for _, flag := range flags {
			in, out := holding(k, []uint32{21}, pi.WithFlags(flag)), alloc[uint32](inHost, 1)
			check(launch(newQueue(0), kernel("add", in, in, out), 1).Wait())
			is(out.View()[0], 42)
		}
	}
}

func TestAllocateAndFreeWhileKernelRuns(test *testing.T) {
	begin(test)
	out := alloc[uint32](inShared, 1)
	running := launch(newQueue(0), kernel("churn", out, slowRounds()), 1)
	for size := 1; size < 1<<20; size *= 7 {
		for _, k := range usmKinds {
			check(must(tryAlloc[byte](k, size)).Close())
		}
	}
	check(running.Wait())
	is(out.View()[0], churned(slowRounds()))
}

// More memory passes through than the device has, so freed memory must come back.
func TestFreedMemoryIsReused(test *testing.T) {
	begin(test)
	size := int(info[uint64](device, abi.DeviceInfoGlobalMemSize) / 16)
	for range 20 {
		check(must(tryAlloc[byte](inDevice, size)).Close())
	}
}

// A large shared allocation may be mirrored, and neither side's writes may be lost.
func TestLargeSharedRoundTrips(test *testing.T) {
	begin(test)
	const n, stride = 3 << 20, 300_007
	q, s := newQueue(0), alloc[uint32](inShared, n)
	await(pi.Fill(q, s, 1))
	step := kernel("affine", s, uint32(2), uint32(0))
	for _, want := range []uint32{4, 10} {
		for i := 0; i < n; i += stride {
			s.View()[i]++
		}
		for i := 0; i < n; i += stride {
			check(step.SetPointer(0, s.At(i)))
			launch(q, step, 1)
		}
		check(q.Finish())
		for i := 0; i < n; i += stride {
			equal(s.View()[i:i+2], []uint32{want, 1})
		}
	}
}

func TestImportedMemoryCopies(test *testing.T) {
	begin(test)
	q, there := newQueue(0), alloc[uint32](inDevice, 5000)
	values := ramp[uint32](5000, 9, 1)
	release := must(pi.Import(context, values))
	check(pi.Write(q, there, values))
	clear(values)
	check(pi.Read(q, values, there))
	_, err := pi.Import(context, values)
	refused(err, abi.ErrInvalidValue, "piextUSMImport", "already")
	check(release())
	refused(release(), abi.ErrInvalidValue, "piextUSMRelease")
	equal(values, ramp[uint32](5000, 9, 1))
	_, err = pi.Import(context, values[:0])
	refused(err, abi.ErrInvalidValue, "piextUSMImport")
}
