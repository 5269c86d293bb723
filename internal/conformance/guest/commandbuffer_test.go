//go:build wasip1

package guest

import (
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

func newRecording() *pi.CommandBuffer { return own(context.NewCommandBuffer(device)) }

func TestCommandBufferRunsManyTimes(test *testing.T) {
	begin(test)
	for _, flags := range []abi.QueueFlags{0, outOfOrder | abi.QueueProfilingEnable} {
		q, b := newQueue(flags), newRecording()
		sum, addend, got := holding(inShared, ramp[uint32](16, 0, 1)), alloc[uint32](inDevice, 16), alloc[uint32](inGuest, 16)
		add := kernel("add", sum, addend, sum)
		filled := must(pi.RecordFill(b, addend, 10))
		prefetched := must(pi.RecordPrefetch(b, sum, must(pi.RecordAdvise(b, sum, abi.AdviceSetAccessedBy))))
		must(pi.RecordCopy(b, got, sum, must(b.Launch(add, pi.Items(16), filled, prefetched))))
		check(add.SetArgs(nil, nil, nil))
		check(b.Finalize())
		equal(got.View(), make([]uint32, 16))

		for run := uint32(1); run <= 3; run++ {
			await(q.Run(b))
			equal(got.View(), ramp[uint32](16, 10*run, 1))
		}
	}
}

// The longest has more commands than a backend is given at once.
func TestCommandBufferOfManyCommands(test *testing.T) {
	begin(test)
	for _, length := range []uint32{0, 16, 37, 6500} {
		b, s := newRecording(), alloc[uint32](inHost, 1)
		step, want := kernel("affine", s, uint32(3), uint32(0)), uint32(1)
		s.View()[0] = want
		var last []abi.SyncPoint
		for i := range length {
			check(pi.SetArg(step, 2, i))
			last = []abi.SyncPoint{must(b.Launch(step, pi.Items(1), last...))}
		}
		check(b.Finalize())
		for _, flags := range []abi.QueueFlags{0, outOfOrder} {
			await(newQueue(flags).Run(b))
			for i := range length {
				want = 3*want + i
			}
			is(s.View()[0], want)
		}
	}
}

func TestCommandBufferKeepsItsPlaceInTheQueue(test *testing.T) {
	begin(test)
	q, b, start, s := newQueue(0), must(context.NewCommandBuffer(device)), gate(), alloc[uint32](inHost, 1)
	must(b.Launch(kernel("affine", s, uint32(2), uint32(0)), pi.Items(1)))
	check(b.Finalize())
	own(pi.Fill(q, s, 5))
	ran := own(q.Run(b, start))
	refused(failure(newQueue(0).Run(b)), abi.ErrInvalidOperation, "piextEnqueueCommandBuffer", "running")
	launch(q, kernel("affine", s, uint32(1), uint32(1)), 1)
	check(b.Close())
	stillPending(ran)
	check(start.Complete())
	check(q.Finish())
	is(s.View()[0], 11)
}

func TestCommandBufferMisuse(test *testing.T) {
	begin(test)
	q, b, s := newQueue(0), newRecording(), must(tryAlloc[uint32](inDevice, 4))
	point := must(pi.RecordFill(b, s, 1))
	refused(failure(q.Run(b)), abi.ErrInvalidOperation, "piextEnqueueCommandBuffer", "finalized")
	refused(failure(pi.RecordFill(b, s, 1, point+100)), abi.ErrInvalidSyncPointWaitListKHR, "piextCommandBufferFillUSM")
	refused(failure(pi.RecordCopy(b, s.Slice(0, 2), s.Slice(1, 3))), abi.ErrMemCopyOverlap, "piextCommandBufferMemcpyUSM")
	refused(failure(b.Launch(kernel("iota"), pi.Items(1))), abi.ErrInvalidKernelArgs, "piextCommandBufferNDRangeKernel")
	check(b.Finalize())
	refused(b.Finalize(), abi.ErrInvalidOperation, "piextCommandBufferFinalize", "finalized")
	refused(failure(pi.RecordFill(b, s, 1)), abi.ErrInvalidOperation, "piextCommandBufferFillUSM", "finalized")
	refused(failure(own(own(pi.NewContext(device)).NewQueue(device, 0)).Run(b)), abi.ErrIncompatibleCommandQueueKHR, "piextEnqueueCommandBuffer")

	check(s.Close())
	refused(failure(q.Run(b)), abi.ErrInvalidValue, "piextEnqueueCommandBuffer", "free")
}
