//go:build wasip1

package guest

import (
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

func queueFromProperties(properties ...int64) (pi.Queue, error) {
	list := make([]uint64, len(properties)+1)
	for i, property := range properties {
		list[i] = uint64(property)
	}
	var q pi.Queue
	err := pi.Check(raw.QueueCreateWithProperties(abi.Context(context), abi.Device(device), &list[0], &q.Handle))
	return q, err
}

func TestQueueFlags(test *testing.T) {
	begin(test)
	for _, flags := range []abi.QueueFlags{
		0, outOfOrder, abi.QueueProfilingEnable, outOfOrder | abi.QueueProfilingEnable, abi.QueueDiscardEvents,
		abi.QueuePriorityLow, abi.QueuePriorityHigh, abi.QueueSubmissionImmediate, abi.QueueSubmissionNoImmediate,
	} {
		sub(flags, func() {
			for _, q := range []pi.Queue{newQueue(flags), own(queueFromProperties(int64(abi.QueuePropertyFlags), int64(flags), int64(abi.QueuePropertyComputeIndex), 0))} {
				is(info[abi.QueueFlags](q, abi.QueueInfoProperties), flags)
				s := alloc[uint32](inHost, 4)
				must(pi.Fill(q.WithoutEvents(), s, 6))
				check(pi.Check(raw.QueueFlush(q.Handle)))
				check(q.Finish())
				equal(s.View(), repeat[uint32](4, 6))
			}
		})
	}
}

func TestBadQueueFlags(test *testing.T) {
	begin(test)
	for flags, want := range map[abi.QueueFlags]abi.Result{
		abi.QueuePriorityLow | abi.QueuePriorityHigh:                  abi.ErrInvalidQueueProperties,
		abi.QueueSubmissionImmediate | abi.QueueSubmissionNoImmediate: abi.ErrInvalidQueueProperties,
		abi.QueueOnDevice: abi.ErrInvalidQueueProperties,
		1 << 40:           abi.ErrInvalidValue,
	} {
		refused(failure(context.NewQueue(device, flags)), want, "piQueueCreate")
		refused(failure(queueFromProperties(int64(abi.QueuePropertyFlags), int64(flags))), want, "piextQueueCreate")
	}
	refused(failure(queueFromProperties(77, 1)), abi.ErrInvalidValue, "piextQueueCreate", "propert")
}

func TestQueueIsEmptyOnlyWhenAllHasEnded(test *testing.T) {
	begin(test)
	q, start := newQueue(0), gate()
	is(info[abi.Bool](q, abi.QueueInfoEmpty), abi.True)
	own(pi.Memset(q, alloc[byte](inDevice, 1), 0, start))
	is(info[abi.Bool](q, abi.QueueInfoEmpty), abi.False)
	check(start.Complete())
	for info[abi.Bool](q, abi.QueueInfoEmpty) == abi.False {
	}
}

func TestLastReleaseWaits(test *testing.T) {
	begin(test)
	q, out := must(context.NewQueue(device, outOfOrder)), alloc[uint32](inHost, 1)
	launch(q.WithoutEvents(), kernel("churn", out, slowRounds()), 1)
	check(q.Close())
	is(out.View()[0], churned(slowRounds()))
}

func TestInOrderQueueHoldsWhatFollowsAGatedCommand(test *testing.T) {
	begin(test)
	q, start, s := newQueue(0), gate(), alloc[uint32](inHost, 1)
	own(pi.Fill(q, s, 5, start))
	doubled := launch(q, kernel("affine", s, uint32(2), uint32(0)), 1)
	stillPending(doubled)
	check(start.Complete())
	check(doubled.Wait())
	is(s.View()[0], 10)
}

func TestOutOfOrderQueuePassesAGatedCommand(test *testing.T) {
	begin(test)
	q, start, s := newQueue(outOfOrder), gate(), holding(inHost, []uint32{1, 1})
	held := own(pi.Fill(q, s.Slice(0, 1), 5, start))
	marker := own(q.Marker())
	await(pi.Fill(q, s.Slice(1, 2), 6))
	stillPending(held, marker)
	check(start.Complete())
	check(marker.Wait())
	equal(s.View(), []uint32{5, 6})
}

func TestMarkersAndBarriersAcrossQueues(test *testing.T) {
	begin(test)
	for name, enqueue := range map[string]func(pi.Queue, ...pi.Event) (pi.Event, error){"marker": pi.Queue.Marker, "barrier": pi.Queue.Barrier} {
		sub(name, func() {
			q, other, out := newQueue(outOfOrder), newQueue(outOfOrder), alloc[uint32](inHost, 2)
			await(enqueue(q))

			await(enqueue(q, launch(other, kernel("churn", out.At(0), slowRounds()), 1)))
			is(out.View()[0], churned(slowRounds()))

			launch(q, kernel("churn", out.At(1), slowRounds()), 1)
			await(enqueue(q))
			is(out.View()[1], churned(slowRounds()))
		})
	}
}

func TestBarrierWithListHoldsLaterCommands(test *testing.T) {
	begin(test)
	q, start, s := newQueue(outOfOrder), gate(), alloc[uint32](inHost, 1)
	filled := own(pi.Fill(newQueue(0), s, 4, start))
	own(q.Barrier(filled))
	tripled := launch(q, kernel("affine", s, uint32(3), uint32(0)), 1)
	stillPending(tripled)
	check(start.Complete())
	check(tripled.Wait())
	is(s.View()[0], 12)
}

// Each step is on the other queue, so only events keep the order.
func TestPingPongBetweenQueues(test *testing.T) {
	begin(test)
	queues, s := []pi.Queue{newQueue(0), newQueue(outOfOrder)}, holding(inDevice, []uint32{1})
	step, last, want := kernel("affine", s, uint32(5)), must(context.NewEvent()), uint32(1)
	for i := range uint32(200) {
		check(pi.SetArg(step, 2, i))
		next := must(queues[i%2].Launch(step, pi.Items(1), last))
		check(last.Close())
		last, want = next, want*5+i
	}
	await(last, nil)
	is(read(s)[0], want)
}
