package mirror_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

// BenchmarkGuest has a Go guest time itself on a 256 MiB allocation, beside ordinary memory.
func BenchmarkGuest(b *testing.B) {
	for _, target := range []guesttest.Target{guesttest.Unchecked, guesttest.GPU} {
		b.Run(target.Name, func(b *testing.B) {
			for line := range strings.Lines(play(b, target, host.Config{}, fmt.Sprint("-size=", 256*mib), "timings").Stdout) {
				var value float64
				var unit string
				_, err := fmt.Sscan(line, &value, &unit)
				must(b, err)
				b.ReportMetric(value, unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// In the rest, loads are plain copies: a real backend adds a round trip to each.

var sink byte

func BenchmarkLaunchAndWait(b *testing.B) {
	for name, guest := range map[string]func(view []byte){
		"untouched": func([]byte) {},
		"read one":  func(view []byte) { sink = view[mib] },
		"write one": func(view []byte) { view[mib]++ },
	} {
		b.Run(name, func(b *testing.B) {
			r := newPagedRig(b)
			s := r.allocate(0, 256*mib)
			for i := range uint64(1000) {
				r.allocate(256*mib+i*mib, mib)
			}
			r.launch()
			for b.Loop() {
				r.launch()
				r.finish()
				guest(s.view)
			}
		})
	}
}

func BenchmarkPass(b *testing.B) {
	const size = 256 * mib
	r := newPagedRig(b)
	s := r.allocate(0, size)
	fill(s.view, 1)
	for name, guest := range map[string]func(){
		"copy alone": func() { copy(r.device.guest[:size], r.device.own) },
		"read": func() {
			for at := 0; at < size; at += 4096 {
				sink += s.view[at]
			}
		},
		"sum": func() {
			var sum byte
			for at := 0; at < size; at += 4 {
				sum += s.view[at]
			}
			sink = sum
		},
		"read and write": func() {
			for at := 0; at < size; at += 4096 {
				s.view[at] = s.view[at]*3 + 1
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			r.launch()
			for b.Loop() {
				r.finish()
				guest()
				r.launch()
			}
		})
	}
}

func BenchmarkAllocateAndFree(b *testing.B) {
	r := newPagedRig(b)
	for b.Loop() {
		must(b, r.Remove(r.allocate(0, 256*mib).View))
	}
}
