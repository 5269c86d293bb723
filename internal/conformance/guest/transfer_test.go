//go:build wasip1

package guest

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

func fillBytes(q pi.Queue, ptr abi.USMPtr, pattern []byte, size int) error {
	return pi.Check(raw.USMEnqueueFill(q.Handle, ptr, &pattern[:1][0], uint64(len(pattern)), uint64(size), 0, nil, nil))
}

func fillBytes2D(q pi.Queue, ptr abi.USMPtr, pitch uint64, pattern []byte, width, height uint64) error {
	return pi.Check(raw.USMEnqueueFill2D(q.Handle, ptr, pitch, uint64(len(pattern)), &pattern[:1][0], width, height, 0, nil, nil))
}

// fillsWith checks a fill at an odd address, and the bytes on both sides.
func fillsWith(q pi.Queue, k kind, size, patternSize int) {
	t.Helper()
	pattern, s := ramp[byte](patternSize, 1, 1), holding(k, repeat[byte](size+2, 0xEE))
	check(fillBytes(q, s.At(1), pattern, size))
	check(q.Finish())
	equal(read(s), slices.Concat([]byte{0xEE}, slices.Repeat(pattern, size/patternSize), []byte{0xEE}))
}

func TestFillSizesAndPatterns(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachKind(func(k kind) {
		for _, c := range [][2]int{{1, 1}, {256, 256}, {1024, 256}, {1000, 10}, {256, 4}, {256, 8}, {256, 16}, {256, 32}} {
			sub(c, func() { fillsWith(q, k, c[0], c[1]) })
		}
	})
}

func TestPatternIsCopiedAtTheCall(test *testing.T) {
	begin(test)
	q, s, start := newQueue(0), alloc[byte](inHost, 24), gate()
	own(q.Barrier(start))
	pattern := []byte{1, 2, 3}
	check(fillBytes(q, s.Ptr(), pattern, 24))
	clear(pattern)
	check(start.Complete())
	check(q.Finish())
	equal(s.View(), slices.Repeat([]byte{1, 2, 3}, 8))
}

func TestCopiesWaitForDependencies(test *testing.T) {
	begin(test)
	for _, blocking := range []bool{false, true} {
		producer, consumer := newQueue(0), newQueue(0)
		src, got := holding(inDevice, []uint32{0}), make([]uint32, 1)
		made := launch(producer, kernel("churn", src, slowRounds()), 1)
		if blocking {
			check(pi.Read(consumer, got, src, made))
		} else {
			await(pi.Copy(consumer, pi.Guest(got), src, made))
		}
		is(got[0], churned(slowRounds()))
	}
}

// A copy reads guest memory when it runs, like any other memory.
func TestCopyThroughGuestMemoryKeepsOrder(test *testing.T) {
	begin(test)
	q := newQueue(0).WithoutEvents()
	first, between, last := alloc[uint32](inDevice, 64), alloc[uint32](inGuest, 64), alloc[uint32](inDevice, 64)
	launch(q, kernel("iota", first, uint32(3)), 64)
	must(pi.Copy(q, between, first))
	must(pi.Copy(q, last, between))
	check(q.Finish())
	equal(read(last), ramp[uint32](64, 3, 1))
}

// A backend may merge a run of small commands, but only where they are independent.
func TestLongRunOfDependentCommands(test *testing.T) {
	begin(test)
	const n = 300
	q, cells := newQueue(0).WithoutEvents(), holding(inDevice, make([]uint32, n+1))
	must(pi.Fill(q, cells.Slice(0, 1), 7))
	for i := range n {
		must(pi.Copy(q, cells.Slice(i+1, i+2), cells.Slice(i, i+1)))
		must(pi.Fill(q, cells.Slice(i, i+1), uint32(i)))
	}
	step, want := kernel("affine", cells.At(n), uint32(3)), uint32(7)
	for i := range uint32(n) {
		check(pi.SetArg(step, 2, i))
		launch(q, step, 1)
		want = want*3 + i
	}
	check(q.Finish())
	equal(read(cells), append(ramp[uint32](n, 0, 1), want))
}

// withRows is background with rows of width bytes, a pitch apart, laid over it.
func withRows(background, rows []byte, width, pitch int) []byte {
	out := slices.Clone(background)
	for y := range len(rows) / width {
		copy(out[y*pitch:], rows[y*width:][:width])
	}
	return out
}

func TestFill2D(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachKind(func(k kind) {
		for _, c := range []struct{ pitch, width, height, pattern int }{{1, 1, 1, 1}, {1024, 256, 1, 256}, {40, 24, 5, 4}, {7, 6, 4, 8}, {16, 16, 16, 256}} {
			sub(c, func() {
				background, pattern := repeat[byte](c.pitch*c.height, 0xEE), ramp[byte](c.pattern, 1, 1)
				s := holding(k, background)
				check(fillBytes2D(q, s.Ptr(), uint64(c.pitch), pattern, uint64(c.width), uint64(c.height)))
				check(q.Finish())
				equal(read(s), withRows(background, slices.Repeat(pattern, c.width*c.height/c.pattern), c.width, c.pitch))

				await(pi.Memset2D(q, s.Grid(c.width, c.height, c.pitch), 5))
				equal(read(s), withRows(background, repeat[byte](c.width*c.height, 5), c.width, c.pitch))
			})
		}
	})
}

func TestPitchedAllocation(test *testing.T) {
	begin(test)
	q, grid := newQueue(0), own(pi.AllocGrid[uint32](context, device, 33, 5))
	holds(grid.Pitch() >= 33, "the pitch is %d", grid.Pitch())
	is(info[abi.MemType](context.Allocation(grid.Ptr()), abi.AllocInfoType), abi.MemDevice)
	got := make([]uint32, 33*5)
	own(pi.Fill2D(q, grid, 0xC0FFEE))
	await(pi.Copy2D(q, pi.Guest(got).Grid(33, 5, 33), grid))
	equal(got, repeat[uint32](33*5, 0xC0FFEE))

	own(pi.AllocGrid[byte](context, device, 3, 3))
	refused(failure(pi.AllocGrid[uint32](context, device, 8, 0)), abi.ErrInvalidValue, "piextUSMPitchedAlloc", "height")
	refused(failure(pi.AllocGrid[[32]byte](context, device, 8, 8)), abi.ErrInvalidValue, "piextUSMPitchedAlloc", "element")
	refused(failure(pi.AllocGrid[uint32](context, device, 1<<40, 1<<40)), abi.ErrInvalidBufferSize, "piextUSMPitchedAlloc")
}

func TestEmptyCommandsKeepOrder(test *testing.T) {
	begin(test)
	q, start := newQueue(outOfOrder), gate()
	s, other := holding(inShared, []uint32{1, 1}), holding(inDevice, []uint32{2, 2})
	none := s.Slice(0, 0)
	events := []pi.Event{
		own(pi.Copy(q, none, other.Slice(0, 0), start)),
		own(pi.Fill(q, none, 9, start)),
		own(pi.Memset(q, none, 9, start)),
		own(pi.Prefetch(q, none, start)),
		own(pi.Copy2D(q, s.Grid(1, 0, 1), other.Grid(1, 0, 1), start)),
		own(pi.Fill2D(q, s.Grid(0, 2, 1), 9, start)),
		own(pi.Memset2D(q, s.Grid(1, 0, 1), 9, start)),
		launch(q, kernel("iota", s, uint32(9)), 0, start),
		own(q.Launch(kernel("iota", s, uint32(9)), pi.Range{Global: []int{2, 0}}, start)),
	}
	stillPending(events...)
	check(start.Complete())
	check(pi.Wait(events...))
	await(pi.Advise(q, none, abi.AdviceSetReadMostly))
	equal(s.View(), []uint32{1, 1})
}

func TestHintsKeepOrder(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		s, out := holding(k, []uint32{0}), alloc[uint32](inHost, 1)
		made := launch(newQueue(0), kernel("churn", out, slowRounds()), 1)
		await(pi.Prefetch(newQueue(0), s, made))
		is(out.View()[0], churned(slowRounds()))
		is(must(made.Status()), abi.EventComplete)
	})
}

func TestHintsOnGuestMemoryAreIgnored(test *testing.T) {
	begin(test)
	q, s := newQueue(0), alloc[uint32](inGuest, 8)
	await(pi.Prefetch(q, s))
	await(pi.Advise(q, s, abi.AdviceSetReadMostly))
}

func TestBadRanges(test *testing.T) {
	begin(test)
	q := newQueue(0)
	eachKind(func(k kind) {
		s, large := holding(k, repeat[byte](64, 1)), holding(inDevice, repeat[byte](1024, 2))
		p, h := s.Ptr(), q.Handle
		fill2D := func(pitch uint64, pattern int, width, height uint64) error {
			return fillBytes2D(q, p, pitch, make([]byte, pattern, 128), width, height)
		}
		copy2D := func(dst abi.USMPtr, dstPitch uint64, src abi.USMPtr, srcPitch, width, height uint64) error {
			return pi.Check(raw.USMEnqueueMemcpy2D(h, abi.False, dst, dstPitch, src, srcPitch, width, height, 0, nil, nil))
		}
		for _, r := range []struct {
			ptr  abi.USMPtr
			size uint64
		}{{p, 65}, {p + 1, 64}, {p + 63, 2}, {p + 1, math.MaxUint64}} {
			sub(fmt.Sprint(uint64(r.ptr-p), "+", r.size), func() {
				past := func(err error, call string) {
					t.Helper()
					refused(err, abi.ErrInvalidBufferSize, call, "64")
				}
				past(pi.Check(raw.USMEnqueueMemset(h, r.ptr, 0, r.size, 0, nil, nil)), "piextUSMEnqueueMemset")
				past(fillBytes(q, r.ptr, []byte{0}, int(r.size)), "piextUSMEnqueueFill")
				past(pi.Check(raw.USMEnqueuePrefetch(h, r.ptr, r.size, 0, 0, nil, nil)), "piextUSMEnqueuePrefetch")
				past(pi.Check(raw.USMEnqueueMemAdvise(h, r.ptr, r.size, 0, nil)), "piextUSMEnqueueMemAdvise")
				past(pi.Check(raw.USMEnqueueMemcpy(h, abi.False, r.ptr, large.Ptr(), r.size, 0, nil, nil)), "piextUSMEnqueueMemcpy")
				refused(pi.Check(raw.USMEnqueueMemcpy(h, abi.False, large.Ptr(), r.ptr, r.size, 0, nil, nil)), abi.ErrInvalidBufferSize, "piextUSMEnqueueMemcpy")
			})
		}
		for name, err := range map[string]error{
			"fill with no pattern":            fillBytes(q, p, make([]byte, 0, 1), 64),
			"pattern larger than the fill":    fillBytes(q, p, make([]byte, 16), 8),
			"pattern that does not divide":    fillBytes(q, p, make([]byte, 3), 64),
			"2D fill with pitch 0":            fill2D(0, 1, 8, 2),
			"2D fill with pitch below width":  fill2D(4, 1, 8, 2),
			"2D fill with no pattern":         fill2D(8, 0, 8, 2),
			"2D pattern too large":            fill2D(8, 32, 8, 2),
			"2D pattern not a power of two":   fill2D(8, 3, 6, 2),
			"2D pattern that does not divide": fill2D(8, 4, 3, 2),
			"2D fill past the end":            fill2D(8, 1, 8, 9),
			"2D fill whose extent overflows":  fill2D(1<<63, 1, 8, 3),
			"2D memset past the end":          pi.Check(raw.USMEnqueueMemset2D(h, p, 32, 0, 8, 3, 0, nil, nil)),
			"2D copy with target pitch 0":     copy2D(p, 0, large.Ptr(), 8, 8, 2),
			"2D copy with a narrow source":    copy2D(p, 8, large.Ptr(), 4, 8, 2),
			"2D copy past the target":         copy2D(p, 8, large.Ptr(), 8, 8, 9),
			"2D copy past the source":         copy2D(large.Ptr(), 8, p, 8, 8, 9),
			"2D copy whose extent overflows":  copy2D(p, 8, large.Ptr(), 1<<63, 8, 3),
		} {
			sub(name, func() { refused(err, abi.ErrInvalidBufferSize, "piextUSMEnqueue") })
		}
		refused(failure(pi.Copy(q, s.Slice(0, 32), s.Slice(31, 63))), abi.ErrMemCopyOverlap, "piextUSMEnqueueMemcpy", "overlap")
		check(q.Finish())
		equal(read(s), repeat[byte](64, 1))
		equal(read(large), repeat[byte](1024, 2))
	})
}

func TestCopyWithinOneAllocation(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		q, s := newQueue(0), holding(k, ramp[byte](8, 0, 1))
		await(pi.Copy(q, s.Slice(4, 8), s.Slice(0, 4)))
		equal(read(s), []byte{0, 1, 2, 3, 0, 1, 2, 3})
		// The rows interleave, so their extents overlap but their bytes do not.
		await(pi.Copy2D(q, s.Slice(2, 8).Grid(2, 2, 4), s.Grid(2, 2, 4)))
		equal(read(s), []byte{0, 1, 0, 1, 0, 1, 0, 1})
	})
}

func TestBadPointers(test *testing.T) {
	begin(test)
	q, plain := newQueue(0), alloc[byte](inGuest, 8)
	eachKind(func(k kind) {
		s := must(tryAlloc[byte](k, 8))
		refused(s.Slice(1, 8).Close(), abi.ErrInvalidValue, "piextUSMFree")
		check(s.Close())
		refused(s.Close(), abi.ErrInvalidValue, "piextUSMFree", fmt.Sprintf("%#x", uint64(s.Ptr())))
		refused(failure(pi.Memset(q, s, 0)), abi.ErrInvalidValue, "piextUSMEnqueueMemset", fmt.Sprintf("%#x", uint64(s.Ptr())))
		refused(failure(pi.Copy(q, plain, s)), abi.ErrInvalidValue, "piextUSMEnqueueMemcpy", "src")
	})
	refused(pi.Check(raw.USMFree(abi.Context(context), plain.Ptr())), abi.ErrInvalidValue, "piextUSMFree")
	refused(failure(pi.Memset(q, plain, 0)), abi.ErrInvalidValue, "piextUSMEnqueueMemset", "guest")
	refused(pi.Check(raw.USMEnqueueMemcpy(q.Handle, abi.False, plain.Ptr(), outsideGuest, 8, 0, nil, nil)), abi.ErrInvalidValue, "piextUSMEnqueueMemcpy", "src", "outside guest memory")
	refused(kernel("iota").SetArgs(plain), abi.ErrInvalidArgValue, "piextKernelSetArgPointer", "guest")
}

func TestBadAllocationArguments(test *testing.T) {
	begin(test)
	eachKind(func(k kind) {
		for _, alignment := range []int{5, 1<<32 - 1} {
			refused(failure(tryAlloc[byte](k, 8, pi.Aligned(alignment))), abi.ErrInvalidValue, "Alloc", "alignment")
		}
		refused(failure(tryAlloc[byte](k, 8, pi.WithFlags(1<<20))), abi.ErrInvalidValue, "Alloc")
	})
	ptr, unknownKey := abi.USMPtr(1), []uint64{0x1234, 1, 0}
	refused(pi.Check(raw.USMDeviceAlloc(&ptr, abi.Context(context), abi.Device(device), &unknownKey[0], 8, 0)), abi.ErrInvalidValue, "piextUSMDeviceAlloc", "propert")
	is(ptr, 0)

	// Storage that is missing, too small, outside the guest or already in use.
	size, used := storageSize(4096), alloc[byte](inHost, 1<<16)
	for storage, want := range map[[2]uint64]abi.Result{
		{0, 0}: abi.ErrOutOfHostMemory,
		{uint64(alloc[byte](inGuest, 64).Ptr()), 64}: abi.ErrInvalidValue,
		{outsideGuest, size}:                         abi.ErrInvalidValue,
		{uint64(pi.Guest(used.View()).Ptr()), size}:  abi.ErrInvalidValue,
	} {
		refused(pi.Check(raw.USMHostAlloc(&ptr, abi.Context(context), nil, 4096, 0, abi.GuestPtr(storage[0]), storage[1])), want, "piextUSMHostAlloc")
	}
}

func storageSize(size uint64) (needed uint64) {
	check(pi.Check(raw.USMStorageSize(size, 0, &needed)))
	return needed
}

func TestBadHints(test *testing.T) {
	begin(test)
	q, s := newQueue(0), alloc[byte](inShared, 8)
	refused(pi.Check(raw.USMEnqueuePrefetch(q.Handle, s.Ptr(), 8, abi.MigrationTBD0, 0, nil, nil)), abi.ErrInvalidValue, "piextUSMEnqueuePrefetch", "flags")
	for _, advice := range []abi.Advice{0x1000, 0x7FFFFFFF} {
		refused(failure(pi.Advise(q, s, advice)), abi.ErrInvalidValue, "piextUSMEnqueueMemAdvise", "advice")
	}
}
