package cuda

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

func TestMarksWaitUntilTheyAreNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "h100-linux", plugins.Options{})
		q, data := r.queue(0), r.allocate(abi.MemDevice, 256)
		trickle := func(count int) []*plugins.Command {
			commands := r.steps(q, data, count)
			for _, cmd := range commands {
				r.enqueue(cmd)
				time.Sleep(markDelay / 2)
			}
			return commands
		}
		wantMarks := func(when string, want int) {
			t.Helper()
			if r.Poll(); r.spy.calls[driver.OpWriteValue] != want {
				t.Errorf("%s there were %d marks, want %d", when, r.spy.calls[driver.OpWriteValue], want)
			}
			clear(r.spy.calls)
		}
		first := trickle(5)[0]
		wantMarks("while commands kept coming", 0)
		r.awaited = first.ID
		wantMarks("once the guest waited", 1)
		trickle(1)
		wantMarks("while it waited for an earlier command", 0)
		time.Sleep(markDelay)
		wantMarks("after a pause", 1)
		trickle(maxUnmarked + 1)
		wantMarks("in a long trickle", 1)
	})
}

func TestATransferAfterAKernelIsItsOwnMark(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		const size = 4096
		q, onDevice, out := r.queue(0), r.allocate(abi.MemDevice, size), r.allocate(abi.MemUnknown, size)
		for round := range uint32(2000) {
			r.run(r.fill(q, onDevice.at(0, size), []byte{byte(round), byte(round >> 8), 0, 0}, size, 1))
			clear(r.spy.calls)
			r.run(r.steps(q, onDevice, 1)[0], r.copy(q, out.at(0, size), onDevice.at(0, size), size, 1))
			// Other threads than the one that writes the word have written the end.
			if last := out.word(size/4 - 1); last != round {
				t.Fatalf("round %d read %d", round, last)
			}
		}
		if want := map[driver.OpKind]int{driver.OpGraphSetNode: 1, driver.OpGraphLaunch: 1}; !maps.Equal(r.spy.calls, want) {
			t.Errorf("the calls were %v, want %v", r.spy.calls, want)
		}
	})
}
