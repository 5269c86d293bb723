package record_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/plugins"
)

var uncheckedManaged = guesttest.Target{Name: "mock-unchecked", Options: plugins.Options{Shared: plugins.SharedManaged}}

// BenchmarkOverhead times whole runs of a launch-bound guest, with and without a recording, in turns.
// It reports the best of each, and their ratio.
func BenchmarkOverhead(b *testing.B) {
	module := guesttest.C(b, "internal/record/testdata/launches.c")
	// The first two use every view in place. The others mirror one of 1 MiB or more.
	for _, target := range []guesttest.Target{guesttest.Checking, uncheckedManaged, guesttest.Unchecked, guesttest.GPU} {
		for _, arguments := range []string{
			"device 4096", "shared 4096", "written 4096", "shared 1048576", "written 1048576", "shared 1073741824", "written 1073741824",
		} {
			b.Run(target.Name+"/"+arguments, func(b *testing.B) {
				best := [2]time.Duration{time.Hour, time.Hour}
				for b.Loop() {
					for i, recording := range []io.Writer{nil, io.Discard} {
						start := time.Now()
						target.Run(b, module, host.Config{Args: strings.Fields("launches " + arguments), Record: recording}).MustSucceed(b)
						best[i] = min(best[i], time.Since(start))
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(best[0].Seconds()*1000, "plain-ms")
				b.ReportMetric(best[1].Seconds()*1000, "recorded-ms")
				b.ReportMetric(best[1].Seconds()/best[0].Seconds(), "ratio")
			})
		}
	}
}
