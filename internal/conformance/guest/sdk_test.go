//go:build wasip1

package guest

// What the Go SDK adds to the calls.

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

func TestSDKErrors(test *testing.T) {
	begin(test)
	_, err := program.Kernel("missing")
	detail, ok := errors.AsType[*abi.Error](err)
	holds(ok && errors.Is(err, abi.ErrInvalidKernelName) && detail.Code == abi.ErrInvalidKernelName, "got %#v", err)

	q, s := newQueue(0), alloc[uint32](inDevice, 4)
	refused(failure(program.Kernel("iota\x00x")), abi.ErrInvalidValue, "NUL")
	refused(failure(tryAlloc[struct{ names [2]string }](inShared, 1)), abi.ErrInvalidValue, "Go pointers")
	refused(failure(tryAlloc[uint64](inDevice, 1<<61+1)), abi.ErrInvalidBufferSize)
	refused(kernel("iota").SetArgs(new(uint32)), abi.ErrInvalidValue, "Go pointers")
	refused(pi.SetArg(kernel("iota"), 0, new(uint32)), abi.ErrInvalidValue, "Go pointers")
	refused(pi.SetArg(kernel("iota"), 1<<32+1, uint32(0)), abi.ErrInvalidArgIndex)
	refused(pi.Read(q, make([]uint32, 3), s), abi.ErrInvalidBufferSize, "4", "3")
	refused(failure(pi.Copy2D(q, s.Grid(1, 2, 2), s.Grid(2, 1, 2))), abi.ErrInvalidBufferSize)
	refused(failure(q.Launch(kernel("iota"), pi.Range{Global: []int{1, 1}, Local: []int{1}})), abi.ErrInvalidWorkDimension)
	refused(failure(pi.Info[uint64](device, abi.DeviceInfoVendorID)), abi.ErrInvalidValue, "4 bytes")
	refused(own(context.NewEvent()).Fail(abi.Success), abi.ErrInvalidValue)
	refused(failure(pi.Open(0, ptx("nonsense"))), abi.ErrBuildProgramFailure)
}

func TestSDKBounds(test *testing.T) {
	begin(test)
	s := alloc[uint32](inGuest, 10)
	for name, outside := range map[string]func(){
		"at":       func() { s.At(10) },
		"negative": func() { s.Slice(-1, 2) },
		"reversed": func() { s.Slice(3, 2) },
		"rows":     func() { s.Grid(3, 3, 4) },
		"overflow": func() { s.Grid(1, 5, 1<<62) },
	} {
		sub(name, func() {
			defer func() { holds(recover() != nil, "no panic") }()
			outside()
		})
	}
	is(s.Grid(2, 3, 4).Pitch(), 4)
	is(s.Slice(10, 10).Len(), 0)
}

// deepen grows the goroutine's stack, which moves it.
func deepen(frames int) byte {
	var ballast [1024]byte
	if frames > 0 {
		ballast[frames%len(ballast)] = deepen(frames - 1)
	}
	return ballast[0]
}

// onNewStack runs f on a goroutine whose stack is still small.
func onNewStack(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Wait()
}

func TestSDKSurvivesMovingStacks(test *testing.T) {
	begin(test)
	q, s := newQueue(abi.QueueProfilingEnable), holding(inDevice, []uint32{1, 2, 3, 4})
	// afterCallback is an event that needs a callback, which moves the stack, to have run.
	afterCallback := func() pi.Event {
		resume := gate()
		check(own(q.Marker()).OnComplete(func(error) { deepen(300); check(resume.Complete()) }))
		return own(q.Marker(resume))
	}
	onNewStack(func() {
		var local [4]uint32
		check(pi.Read(q, local[:], s, afterCallback()))
		is(local, [4]uint32{1, 2, 3, 4})
	})
	onNewStack(func() {
		slow := launch(q, kernel("churn", s, slowRounds()), 1)
		check(own(context.NewEvent()).OnComplete(func(error) { deepen(300) }))
		holds(must(slow.Time(abi.ProfilingInfoCommandEnd)) > 0, "the time was lost")
	})
}

// uploadGarbage enqueues a copy from memory to which the caller has no pointer.
func uploadGarbage(q pi.Queue, dst pi.Slice[uint32], after ...pi.Event) weak.Pointer[uint32] {
	values := ramp[uint32](dst.Len(), 1, 1)
	must(pi.Copy(q.WithoutEvents(), dst, pi.Guest(values), after...))
	return weak.Make(&values[0])
}

func collected(p weak.Pointer[uint32]) bool {
	runtime.GC()
	return p.Value() == nil
}

func TestSDKKeepsPendingBuffers(test *testing.T) {
	begin(test)
	s := alloc[uint32](inHost, 1000)
	sub("until finish", func() {
		q, start := newQueue(0), gate()
		buffer := uploadGarbage(q, s, start)
		holds(!collected(buffer), "the buffer of a held copy is gone")
		check(start.Complete())
		check(q.Finish())
		equal(s.View(), ramp[uint32](1000, 1, 1))
		holds(collected(buffer), "the buffer outlives the copy")
	})
	sub("past the queue's close", func() {
		q, start := must(context.NewQueue(device, 0)), gate()
		buffer := uploadGarbage(q, s, start)
		done := own(q.Marker())
		check(q.Close())
		holds(!collected(buffer), "the buffer of a held copy is gone")
		check(start.Complete())
		check(done.Wait())
		equal(s.View(), ramp[uint32](1000, 1, 1))
	})
	sub("not for ever without a finish", func() {
		q, one := newQueue(0), alloc[uint32](inDevice, 8)
		buffer := uploadGarbage(q, one)
		for range 4200 {
			uploadGarbage(q, one)
		}
		await(q.Marker())
		holds(collected(buffer), "the buffer outlives the copy")
	})
}

func TestSDKHotPathsDoNotAllocate(test *testing.T) {
	begin(test)
	q, s, values := newQueue(0), alloc[uint32](inDevice, 4), []uint32{1, 2, 3, 4}
	k := kernel("iota")
	var failed error
	note := func(err error) {
		if err != nil {
			failed = err
		}
	}
	allocations := testing.AllocsPerRun(20, func() {
		note(k.SetPointer(0, s.Ptr()))
		note(pi.SetArg(k, 1, uint32(7)))
		launched, err := q.Launch(k, pi.Items(4))
		note(err)
		filled, err := pi.Fill(q, s, 1, launched)
		note(err)
		copied, err := pi.Copy(q, s, pi.Guest(values), launched, filled)
		note(err)
		_, err = copied.Status()
		note(err)
		note(pi.Wait(filled, copied))
		note(pi.Read(q, values, s))
		note(q.Finish())
		note(errors.Join(launched.Close(), filled.Close(), copied.Close()))
	})
	check(failed)
	is(allocations, 0)
}

func TestSDKReusesStorage(test *testing.T) {
	begin(test)
	idle := own(pi.NewContext(device)) // no command of another test delays its frees
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	const rounds, size = 200, 1 << 20
	for range rounds {
		check(must(pi.Alloc[byte](idle, device, abi.MemHost, size)).Close())
	}
	runtime.ReadMemStats(&after)
	holds(after.TotalAlloc-before.TotalAlloc < 3*size, "%d allocations of %d bytes took %d from the heap", rounds, size, after.TotalAlloc-before.TotalAlloc)
}

func TestSDKBlocksNeverOverlap(test *testing.T) {
	begin(test)
	idle, random := own(pi.NewContext(device)), rand.New(rand.NewPCG(1, 0))
	var live [8]pi.Slice[byte]
	for i := range 400 {
		place := random.IntN(len(live))
		if old := live[place]; old.Len() > 0 {
			is(old.View()[0], byte(place))
			is(old.View()[old.Len()-1], byte(place))
			check(old.Close())
		}
		s := must(pi.Alloc[byte](idle, device, abi.MemType(usmKinds[i%2*2]), 1+random.IntN(1<<random.IntN(18))))
		s.View()[0], s.View()[s.Len()-1] = byte(place), byte(place)
		live[place] = s
	}
	for _, s := range live {
		check(s.Close())
	}
}

func TestAloneSDKFullHeap(test *testing.T) {
	begin(test)
	sub("full", func() {
		for range 3 {
			alloc[byte](inHost, 1300<<20)
		}
		refused(failure(tryAlloc[byte](inHost, 200<<20)), abi.ErrOutOfHostMemory, "piextUSMHostAlloc")
	})
	alloc[byte](inHost, 200<<20)
}
