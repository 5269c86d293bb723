package mock_test

import (
	"runtime"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// BenchmarkVectorAdd is a launch of 1M items and the wait for it.
func BenchmarkVectorAdd(b *testing.B) {
	const items = 1 << 20
	for _, c := range []struct {
		name    string
		options plugins.Options
		kind    abi.MemType
	}{{"checked/device", checked, abi.MemDevice}, {"checked/shared", checked, abi.MemShared}, {"unchecked/device", plugins.Options{}, abi.MemDevice}} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, c.options)
			q, x, y, sum := r.queue(inOrder), r.alloc(c.kind, 4*items), r.alloc(c.kind, 4*items), r.alloc(c.kind, 4*items)
			r.fill(q, x, 4*items, 1)
			r.wait(r.fill(q, y, 4*items, 2))
			for b.Loop() {
				r.wait(r.launch(q, "add", items, x, y, sum))
			}
			last := r.alloc(abi.MemHost, 4)
			r.wait(r.copy(q, last, sum.at(4*items-4), 4))
			r.expect("the last sum", last.words()[0], uint32(0x03030303))
			r.mustBeClean()
		})
	}
}

// Each workload enqueues n commands. Unless it says otherwise, it waits for none.
var workloads = []struct {
	name    string
	enqueue func(r *rig, n int)
}{
	{"in-order", func(r *rig, n int) {
		q, d := r.queue(inOrder), r.alloc(abi.MemDevice, 64)
		for range n {
			r.fill(q, d, 64, 1)
		}
	}},
	{"each-awaited", func(r *rig, n int) {
		q, d := r.queue(outOfOrder), r.alloc(abi.MemDevice, 64)
		for range n {
			r.wait(r.fill(q, d, 64, 1))
		}
	}},
	{"independent", func(r *rig, n int) {
		q, d := r.queue(outOfOrder), r.alloc(abi.MemDevice, 8*uint64(n))
		for i := range n {
			r.fill(q, d.at(8*i), 8, 1)
		}
	}},
	{"two-queues", func(r *rig, n int) {
		queues, d := []plugins.ObjectID{r.queue(inOrder), r.queue(inOrder)}, r.alloc(abi.MemDevice, 64)
		last := r.fill(queues[0], d, 64, 1)
		for i := 1; i < n; i++ {
			last = r.fill(queues[i%2], d, 64, 1, last)
		}
	}},
	// Each read depends on its write only through a long chain of events.
	{"far-dependencies", func(r *rig, n int) {
		q, d, out := r.queue(outOfOrder), r.alloc(abi.MemDevice, 8*uint64(n)), r.alloc(abi.MemDevice, 8)
		const distance = 10000
		last := r.fill(q, out, 8, 0)
		for i := range n - 1 {
			if i/distance%2 == 0 {
				last = r.fill(q, d.at(8*i), 8, 1, last)
			} else {
				last = r.copy(q, out, d.at(8*(i-distance)), 8, last)
			}
		}
	}},
	{"from-guest", func(r *rig, n int) {
		q, d, source := r.queue(inOrder), r.alloc(abi.MemDevice, 64), r.alloc(abi.MemUnknown, 64)
		for range n {
			r.copy(q, d, source, 64)
		}
	}},
	{"launches", func(r *rig, n int) {
		q, s := r.queue(inOrder), r.alloc(abi.MemShared, 1<<20)
		for range n {
			r.launch(q, "store", 1, s, 1)
		}
	}},
}

// BenchmarkCheckedCommands reports the time for each command of a run, and the
// heap at its end. Neither may grow with the run.
func BenchmarkCheckedCommands(b *testing.B) {
	for _, workload := range workloads {
		for _, size := range []struct {
			name string
			n    int
		}{{"250k", 250_000}, {"1M", 1_000_000}} {
			b.Run(workload.name+"/"+size.name, func(b *testing.B) {
				var r *rig
				for b.Loop() {
					r = newRig(b, checked)
					workload.enqueue(r, size.n)
					r.mustBeClean()
				}
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size.n), "ns/command")
				b.ReportMetric(float64(stats.HeapAlloc>>20)/float64(b.N), "MiB")
			})
		}
	}
}

// BenchmarkUncheckedFill is a small fill with an event, through the backend and the driver.
func BenchmarkUncheckedFill(b *testing.B) {
	r := newRig(b, plugins.Options{})
	q, d := r.queue(inOrder), r.alloc(abi.MemDevice, 256)
	for i := 0; b.Loop(); i++ {
		if r.fill(q, d, 256, 1); i%64 == 0 {
			r.backend.Poll()
		}
	}
	r.mustBeClean()
}
