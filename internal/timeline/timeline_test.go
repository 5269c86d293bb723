package timeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

const program = `pi 1
other = piQueueCreate()
a = piextUSMDeviceAlloc(400)
b = piextUSMDeviceAlloc(400)
fa = piextUSMEnqueueMemset(a, 1, 400)
fb = piextUSMEnqueueMemset(b, 2, 400, other)
k = piEnqueueKernelLaunch(add, 100, args=[a, 1], wait_list=fa)
c = piextUSMEnqueueMemcpy(b, a, 400, other, wait_list=[%s, fb])
piEventsWait([k, c])
`

type event struct {
	Ph, Name string
	Pid, Tid int
	Ts, Dur  float64
	Args     map[string]any
}

// draw returns what a viewer would show: the slices with their queues, the arrows between them, and the marks.
func draw(t *testing.T, target guesttest.Target, copyAfter string) (shown []string) {
	var text bytes.Buffer
	target.Run(t, fmt.Appendf(nil, program, copyAfter), host.Config{Timeline: &text})
	var trace struct{ TraceEvents []event }
	if err := json.Unmarshal(text.Bytes(), &trace); err != nil {
		t.Fatal(err)
	}
	events := trace.TraceEvents
	sliceAt := func(at event) event {
		return events[slices.IndexFunc(events, func(e event) bool { return e.Ph == "X" && e.Tid == at.Tid && e.Ts == at.Ts })]
	}
	for i, e := range events {
		switch e.Ph {
		case "X":
			shown = append(shown, fmt.Sprint(e.Name, " on ", e.Pid))
			if slices.ContainsFunc(events[:i], func(o event) bool {
				return o.Ph == "X" && o.Tid == e.Tid && min(o.Ts+o.Dur, e.Ts+e.Dur)-max(o.Ts, e.Ts) > 1e-4
			}) {
				t.Errorf("%s overlaps another slice of its lane", e.Name)
			}
			if copyAfter == "k" && e.Args["times"] != nil {
				t.Errorf("%s has no times", e.Name)
			}
		case "f":
			from, to := sliceAt(events[i-1]), sliceAt(e)
			if shown = append(shown, fmt.Sprint(e.Name, ": ", from.Name, " > ", to.Name)); to.Ts < from.Ts {
				t.Errorf("%s points back in time", shown[len(shown)-1])
			}
		case "i":
			shown = append(shown, "mark: "+e.Name)
		}
	}
	return shown
}

func TestTimeline(t *testing.T) {
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		want := []string{"fill on 1", "fill on 2", "add on 1", "copy on 2", "dependency: fill > add", "dependency: add > copy", "dependency: fill > copy"}
		if got := draw(t, target, "k"); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	})
}

func TestARaceIsMarked(t *testing.T) {
	got := draw(t, guesttest.Checking, "fa")
	for _, want := range []string{"mark: race", "race: RACE: add (no end seen) > RACE: copy (no end seen)"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
