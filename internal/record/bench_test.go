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

func TestEveryLaunchOfALongRunIsRecorded(t *testing.T) {
	t.Parallel()
	out, recording := record(t, guesttest.Unchecked, launchingGuest(t), host.Config{Args: []string{"launches", "device", "4096"}})
	out.MustSucceed(t)
	if n := strings.Count(recording, "EnqueueKernelLaunch("); n != 100_000 {
		t.Errorf("%d launches are recorded:\n%.2000s", n, recording)
	}
}

// launchingGuest is also used by a test, since only then does bench/bundle take it to a GPU.
func launchingGuest(t testing.TB) []byte {
	return guesttest.C(t, "internal/record/testdata/launches.c")
}

// BenchmarkOverhead times whole runs of a launch-bound guest, with and without a recording, in turns.
// It reports the best of each, and their ratio.
func BenchmarkOverhead(b *testing.B) {
	module := launchingGuest(b)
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
