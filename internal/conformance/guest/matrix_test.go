//go:build wasip1

package guest

// The usm_api matrix of the SYCL conformance suite.

import (
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

const (
	matrixInts = 8
	// The kernels that a case depends on write this many elements each.
	dependencyItems = 10_000
)

// A form is a way to submit a command. A SYCL handler and a bare queue call
// differ, in PI, by whether they ask for an event.
var forms = []struct {
	name         string
	event        bool
	dependencies int
}{{"handler", true, 0}, {"queue", false, 0}, {"one-event", true, 1}, {"ten-events", true, 10}}

type matrixOperation struct {
	name    string
	enqueue func(q pi.Queue, dst, src pi.Slice[uint32], after []pi.Event) (pi.Event, error)
	copies  bool
	want    []uint32
}

func TestUSMMatrix(test *testing.T) {
	begin(test)
	before, source := ramp[uint32](matrixInts, 100, 1), ramp[uint32](matrixInts, 1, 1)
	operations := []matrixOperation{
		{"copy", func(q pi.Queue, dst, src pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			return pi.Copy(q, dst, src, after...)
		}, true, source},
		{"memcpy", func(q pi.Queue, dst, src pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			event := new(abi.Event)
			err := pi.Check(raw.USMEnqueueMemcpy(q.Handle, abi.True, dst.Ptr(), src.Ptr(), 4*matrixInts, uint32(len(after)), eventList(after), event))
			return pi.Event(*event), err
		}, true, source},
		{"fill", func(q pi.Queue, dst, _ pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			return pi.Fill(q, dst, 0x01020304, after...)
		}, false, repeat[uint32](matrixInts, 0x01020304)},
		{"memset", func(q pi.Queue, dst, _ pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			return pi.Memset(q, dst, 9, after...)
		}, false, repeat[uint32](matrixInts, 0x09090909)},
		{"prefetch", func(q pi.Queue, dst, _ pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			return pi.Prefetch(q, dst, after...)
		}, false, before},
		{"advise", func(q pi.Queue, dst, _ pi.Slice[uint32], after []pi.Event) (pi.Event, error) {
			if len(after) > 0 { // advice has no wait list
				own(q.Barrier(after...))
			}
			return pi.Advise(q, dst, abi.AdviceReset)
		}, false, before},
	}

	q, scratch, count := newQueue(outOfOrder), alloc[uint32](inHost, 10*dependencyItems), kernel("iota")
	cases := uint32(0)
	for _, operation := range operations {
		for _, form := range forms {
			run := func(to, from kind) {
				cases++
				dst, src := holding(to, before), holding(from, source)
				after := make([]pi.Event, form.dependencies)
				for i := range after {
					check(count.SetArgs(scratch.At(i*dependencyItems), cases+uint32(i*dependencyItems)))
					after[i] = launch(q, count, dependencyItems)
				}
				if form.event {
					await(operation.enqueue(q, dst, src, after))
				} else {
					own(operation.enqueue(q.WithoutEvents(), dst, src, nil))
					check(q.Finish())
				}
				written := len(after) * dependencyItems
				equal(scratch.View()[:written], ramp(written, cases, 1))
				equal(read(dst), operation.want)
			}
			sub(operation.name+"-"+form.name, func() {
				if operation.copies {
					eachPair(run)
				} else {
					eachKind(func(k kind) { run(k, inGuest) })
				}
			})
		}
	}
	is(cases, 176)
}

func eventList(events []pi.Event) *abi.Event {
	if len(events) == 0 {
		return nil
	}
	return (*abi.Event)(&events[0])
}
