//go:build wasip1

package guest

import (
	"errors"
	"testing"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

const dependencyFailed = abi.ErrExecStatusErrorForEventsInWaitList

func TestCommandTypes(test *testing.T) {
	begin(test)
	q, s, other := newQueue(0), holding(inShared, []uint32{1}), alloc[uint32](inDevice, 1)
	recording := own(context.NewCommandBuffer(device))
	check(recording.Finalize())
	for _, c := range []struct {
		event pi.Event
		want  abi.CommandType
	}{
		{launch(q, kernel("iota", s, uint32(0)), 1), abi.CommandNDRangeKernel},
		{own(pi.Copy(q, other, s)), abi.CommandMemBufferCopy},
		{own(pi.Copy2D(q, other.Grid(1, 1, 1), s.Grid(1, 1, 1))), abi.CommandMemBufferCopyRect},
		{own(pi.Fill(q, s, 1)), abi.CommandMemBufferFill},
		{own(pi.Memset(q, s, 1)), abi.CommandMemBufferFill},
		{own(pi.Prefetch(q, s)), abi.CommandMigrateMemObjects},
		{own(pi.Advise(q, s, abi.AdviceReset)), abi.CommandMigrateMemObjects},
		{own(q.Marker()), abi.CommandMarker},
		{own(q.Barrier()), abi.CommandBarrier},
		{own(pi.ReadGlobal(q, s, program, "table", 0)), abi.CommandDeviceGlobalVariableRead},
		{own(pi.WriteGlobal(q, program, "table", 0, s)), abi.CommandDeviceGlobalVariableWrite},
		{own(q.Run(recording)), abi.CommandExtCommandBuffer},
		{own(context.NewEvent()), abi.CommandUser},
	} {
		is(info[abi.CommandType](c.event, abi.EventInfoCommandType), c.want)
	}
	check(q.Finish())
}

func TestEventOutlivesItsQueue(test *testing.T) {
	begin(test)
	q, s := must(context.NewQueue(device, abi.QueueProfilingEnable)), alloc[uint32](inHost, 1)
	event := own(pi.Fill(q, s, 3))
	check(q.Close())
	check(event.Wait())
	is(s.View()[0], 3)
	holds(must(event.Time(abi.ProfilingInfoCommandEnd)) > 0, "the event has no time")
}

func TestReleasedHandleIsNeverValidAgain(test *testing.T) {
	begin(test)
	stale := must(context.NewEvent())
	check(stale.Close())
	for range 70_000 {
		event, err := context.NewEvent()
		if err != nil || event == stale || event.Close() != nil {
			t.Fatalf("after releasing %#x, a new event is %#x (%v)", stale, event, err)
		}
	}
	refused(stale.Wait(), abi.ErrInvalidEvent, "piEventsWait")
}

func TestWaitForNoEvents(test *testing.T) {
	begin(test)
	event := abi.Event(own(context.NewEvent()))
	refused(pi.Check(raw.EventsWait(0, &event)), abi.ErrInvalidValue, "piEventsWait")
}

func TestUserEventHoldsCommands(test *testing.T) {
	begin(test)
	first, second, s := gate(), gate(), holding(inHost, []uint32{1})
	is(must(first.Status()), abi.EventSubmitted)
	is(info[abi.Queue](first, abi.EventInfoCommandQueue), 0)
	filled := own(pi.Fill(newQueue(0), s, 2, first, second))
	check(second.Complete())
	stillPending(filled)
	is(s.View()[0], 1)
	check(first.Complete())
	check(filled.Wait())
	is(s.View()[0], 2)
	is(must(first.Status()), abi.EventComplete)
}

func TestHeldLaunchKeepsItsArgumentsAndKernel(test *testing.T) {
	begin(test)
	start, s := gate(), alloc[uint32](inHost, 1)
	k := must(program.Kernel("iota"))
	check(k.SetArgs(s, uint32(8)))
	held := launch(newQueue(0), k, 1, start)
	check(k.SetArgs(nil, uint32(9)))
	check(k.Close())
	check(start.Complete())
	check(held.Wait())
	is(s.View()[0], 8)
}

func TestBadSetStatus(test *testing.T) {
	begin(test)
	user := gate()
	refused(pi.Check(raw.EventSetStatus(abi.Event(user), abi.EventRunning)), abi.ErrInvalidValue, "piEventSetStatus", "status")
	check(user.Complete())
	refused(user.Complete(), abi.ErrInvalidOperation, "piEventSetStatus")
	refused(own(newQueue(0).Marker()).Complete(), abi.ErrInvalidEvent, "piEventSetStatus", "user event")
}

// A guest has one thread, so nothing could ever set the event.
func TestAloneWaitThatCannotEnd(test *testing.T) {
	begin(test)
	check(own(newQueue(0).Marker(gate())).Wait())
}

func TestAloneUserEventNeverSet(test *testing.T) {
	begin(test)
	own(newQueue(0).Marker(gate()))
}

func TestFailureReachesDependants(test *testing.T) {
	begin(test)
	q, other, doomed := newQueue(outOfOrder), newQueue(outOfOrder), gate()
	s := holding(inHost, []uint32{1, 1, 1, 1})
	direct := own(pi.Fill(q, s.Slice(0, 1), 2, doomed))
	indirect := launch(other, kernel("iota", s.At(1), uint32(2)), 1, direct)
	free := own(pi.Fill(q, s.Slice(2, 3), 2))
	check(doomed.Fail(abi.ErrOutOfResources))

	refused(pi.Wait(direct, indirect), dependencyFailed, "piextUSMEnqueueFill")
	refused(indirect.Wait(), dependencyFailed, "piEnqueueKernelLaunch")
	refused(own(pi.Fill(other, s.Slice(3, 4), 2, direct)).Wait(), dependencyFailed)
	check(free.Wait())
	is(abi.Result(must(doomed.Status())), abi.ErrOutOfResources)
	is(abi.Result(must(direct.Status())), dependencyFailed)
	is(abi.Result(must(indirect.Status())), dependencyFailed)
	equal(s.View(), []uint32{1, 1, 2, 1})
	await(pi.Fill(q, s, 3))
	equal(s.View(), repeat[uint32](4, 3))
}

func TestFailureSurfacesAtFinish(test *testing.T) {
	begin(test)
	q, doomed, s := newQueue(0).WithoutEvents(), gate(), holding(inHost, []uint32{1})
	must(pi.Fill(q, s, 2, doomed))
	check(doomed.Fail(abi.ErrUnknown))
	refused(q.Finish(), dependencyFailed, "piextUSMEnqueueFill")
	is(s.View()[0], 1)
	must(pi.Fill(q, s, 3))
	check(q.Finish())
	is(s.View()[0], 3)
}

// wildKernel follows a pointer to nowhere.
func wildKernel() pi.Kernel {
	return kernel("gather", holding(inHost, []abi.USMPtr{0x10}), alloc[uint32](inHost, 1))
}

func TestAloneKernelFault(test *testing.T) {
	begin(test)
	q, start := newQueue(outOfOrder), gate()
	faulted := launch(q, wildKernel(), 1, start)
	after := own(q.Marker(faulted))
	check(start.Complete())
	err := after.Wait()
	holds(err != nil && abi.CodeOf(err) != dependencyFailed, "the wait ended with %v", err)
	refused(err, abi.Result(must(faulted.Status())), "piEnqueueKernelLaunch", "CUDA_ERROR_ILLEGAL_ADDRESS")
	refused(after.Wait(), dependencyFailed)
}

func TestAloneFaultThatNobodyWaitsFor(test *testing.T) {
	begin(test)
	launch(newQueue(0), wildKernel(), 1)
}

func TestCallbacksRunOnceInsideWaits(test *testing.T) {
	begin(test)
	q, start, s := newQueue(0), gate(), alloc[uint32](inShared, 1)
	filled := own(pi.Fill(q, s, 7, start))
	calls := map[abi.EventStatus]int{}
	for _, status := range []abi.EventStatus{abi.EventSubmitted, abi.EventRunning, abi.EventComplete} {
		check(filled.OnStatus(status, func(reached abi.EventStatus) {
			calls[status]++
			holds(reached >= abi.EventComplete && reached <= status, "a callback for %v ran at %v", status, reached)
			if status == abi.EventComplete {
				is(s.View()[0], 7)
			}
		}))
	}
	is(len(calls), 0)
	stillPending(filled)
	is(calls[abi.EventComplete], 0)
	check(start.Complete())
	check(q.Finish())
	check(filled.Wait())
	equal([]int{calls[abi.EventSubmitted], calls[abi.EventRunning], calls[abi.EventComplete]}, []int{1, 1, 1})

	late := 0
	check(filled.OnComplete(func(error) { late++ }))
	check(filled.Wait())
	is(late, 1)
	refused(filled.OnStatus(abi.EventQueued, func(abi.EventStatus) {}), abi.ErrInvalidValue, "piEventSetCallback", "status")
	refused(filled.OnStatus(99, func(abi.EventStatus) {}), abi.ErrInvalidValue, "piEventSetCallback", "status")
	refused(pi.Check(raw.EventSetCallback(abi.Event(filled), abi.EventComplete, 0, 0)), abi.ErrInvalidValue, "piEventSetCallback", "notify")
}

func TestCallbackOfReleasedEvent(test *testing.T) {
	begin(test)
	q, calls := newQueue(0), 0
	event := must(pi.Fill(q, alloc[uint32](inDevice, 1), 1))
	check(event.OnComplete(func(err error) { check(err); calls++ }))
	check(event.Close())
	check(q.Finish())
	is(calls, 1)
}

func TestCallbackSeesFailure(test *testing.T) {
	begin(test)
	doomed := gate()
	held := own(newQueue(0).Marker(doomed))
	var got []error
	for _, event := range []pi.Event{doomed, held} {
		check(event.OnComplete(func(err error) { got = append(got, err) }))
	}
	check(doomed.Fail(abi.ErrOutOfResources))
	refused(held.Wait(), dependencyFailed)
	all := errors.Join(got...)
	holds(len(got) == 2 && errors.Is(all, abi.ErrOutOfResources) && errors.Is(all, dependencyFailed), "the callbacks got %v", got)
}

// This is how a SYCL host task works.
func TestCallbacksSetUserEventsWhileGuestWaits(test *testing.T) {
	begin(test)
	waits := map[string]func(pi.Queue, pi.Event, pi.Slice[uint32]){
		"wait":   func(_ pi.Queue, last pi.Event, _ pi.Slice[uint32]) { check(last.Wait()) },
		"finish": func(q pi.Queue, _ pi.Event, _ pi.Slice[uint32]) { check(q.Finish()) },
		"read":   func(q pi.Queue, _ pi.Event, s pi.Slice[uint32]) { check(pi.Read(q, make([]uint32, 1), s)) },
		"poll": func(_ pi.Queue, last pi.Event, _ pi.Slice[uint32]) {
			for must(last.Status()) > abi.EventComplete {
			}
		},
	}
	for name, wait := range waits {
		sub(name, func() {
			q, s := newQueue(0), holding(inShared, []uint32{1})
			double := kernel("affine", s, uint32(2), uint32(0))
			last := launch(q, double, 1)
			for range 5 {
				hostTask := gate()
				check(last.OnComplete(func(err error) {
					check(err)
					s.View()[0]++
					check(hostTask.Complete())
				}))
				last = launch(q, double, 1, hostTask)
			}
			wait(q, last, s)
			is(s.View()[0], 126)
		})
	}
}

func TestCallbackMayWait(test *testing.T) {
	begin(test)
	q, s, depth := newQueue(0), alloc[uint32](inHost, 1), uint32(0)
	var descend func(error)
	descend = func(err error) {
		check(err)
		if is(s.View()[0], depth); depth < 10 {
			depth++
			next := own(pi.Fill(q, s, depth))
			check(next.OnComplete(descend))
			check(next.Wait())
		}
	}
	first := own(pi.Fill(q, s, 0))
	check(first.OnComplete(descend))
	check(first.Wait())
	is(depth, 10)
}

func times(event pi.Event) (queued, start, end time.Duration) {
	t.Helper()
	queued, start, end = must(event.Time(abi.ProfilingInfoCommandQueued)), must(event.Time(abi.ProfilingInfoCommandStart)), must(event.Time(abi.ProfilingInfoCommandEnd))
	is(must(event.Time(abi.ProfilingInfoCommandSubmit)), queued)
	holds(0 < queued && queued <= start && start <= end, "queued at %v, started at %v, ended at %v", queued, start, end)
	return queued, start, end
}

func TestProfiling(test *testing.T) {
	begin(test)
	q, s := newQueue(abi.QueueProfilingEnable), alloc[uint32](inShared, 1)
	before, hostBefore, err := device.Clocks()
	check(err)
	events := []pi.Event{
		launch(q, kernel("churn", s, slowRounds()), 1),
		own(pi.Copy(q, alloc[uint32](inDevice, 1), s)),
		own(pi.Fill(q, s, 1)),
		own(pi.Prefetch(q, s)),
		own(q.Barrier()),
	}
	// Two clocks are set against each other on a GPU, which is not exact.
	const slack = time.Millisecond
	last := before - slack
	for i, event := range events {
		_, start, end := times(event)
		holds(start >= last, "command %d started at %v, before %v", i, start, last)
		holds(i > 0 || end-start > 10*time.Microsecond, "a slow kernel took %v", end-start)
		last = end
	}
	after, hostAfter, err := device.Clocks()
	check(err)
	holds(after+slack >= last && after > before && hostAfter > hostBefore, "the clocks went from %v and %v to %v and %v, and a command ended at %v", before, hostBefore, after, hostAfter, last)
}

func TestProfilingNeedsTheFlag(test *testing.T) {
	begin(test)
	for _, event := range []pi.Event{own(newQueue(0).Marker()), own(context.NewEvent())} {
		refused(failure(event.Time(abi.ProfilingInfoCommandEnd)), abi.ErrProfilingInfoNotAvailable, "piEventGetProfilingInfo")
	}
}

func TestTimestamps(test *testing.T) {
	begin(test)
	q, out := newQueue(0), alloc[uint32](inHost, 1)
	first := own(q.Timestamp())
	launch(q, kernel("churn", out, slowRounds()), 1)
	second := new(abi.Event)
	check(pi.Check(raw.EnqueueTimestampRecordingExp(q.Handle, abi.True, 0, nil, second)))
	is(out.View()[0], churned(slowRounds()))
	refused(pi.Check(raw.EnqueueTimestampRecordingExp(q.Handle, abi.False, 0, nil, nil)), abi.ErrInvalidValue, "piEnqueueTimestampRecordingExp", "event")
	_, _, from := times(first)
	_, _, to := times(own(pi.Event(*second), nil))
	holds(to-from > 10*time.Microsecond, "a slow kernel ran between %v and %v", from, to)
}
