// Package timeline draws a run's queues, commands and dependencies, in the
// Trace Event Format that Perfetto reads. The runner logs, and the supervisor draws.
package timeline

import (
	"encoding/json"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/plugins"
)

// entry is one line of the log: a command's submission or, with no Call, its end.
type entry struct {
	Serial uint64
	Call   string           `json:",omitempty"`
	Number uint64           `json:",omitempty"`
	Name   string           `json:",omitempty"`
	Queue  plugins.ObjectID `json:",omitempty"`
	After  []uint64         `json:",omitempty"`
	Bytes  uint64           `json:",omitempty"`
	Items  uint64           `json:",omitempty"`

	InOrder    bool            `json:",omitempty"`
	Status     abi.EventStatus `json:",omitempty"`
	Start, End uint64          `json:",omitempty"`
}

// Logger is an [observe.Observer]. It has every command timed.
type Logger struct{ Log *observe.Log }

func (l Logger) add(e entry) {
	line, _ := json.Marshal(e) // it holds nothing that JSON cannot
	l.Log.Add(line)
}

var opNames = map[plugins.Op]string{
	plugins.OpMarker: "marker", plugins.OpBarrier: "barrier",
	plugins.OpCopy: "copy", plugins.OpFill: "fill", plugins.OpPrefetch: "prefetch", plugins.OpAdvise: "advice",
}

// Submitted implements [observe.Observer].
func (l Logger) Submitted(c *observe.Command) {
	c.Timed = true
	e := entry{Serial: c.Serial, Call: c.Origin.Call, Number: c.Origin.Number, Queue: c.Queue, After: c.After, InOrder: c.InOrder}
	if e.Name, e.Bytes = opNames[c.Op], c.Width*c.Height; c.Op == plugins.OpLaunch {
		e.Name, e.Items = c.KernelName, 1
		for i := range c.Grid {
			e.Items *= uint64(c.Grid[i]) * uint64(c.Group[i])
		}
	} else if c.Op == plugins.OpMarker && c.Joins {
		e.Name = "join"
	}
	l.add(e)
}

// Finished implements [observe.Observer].
func (l Logger) Finished(serial uint64, status abi.EventStatus, times plugins.Times) {
	l.add(entry{Serial: serial, Status: status, Start: times.Start, End: times.End})
}

// Before implements [observe.Observer].
func (Logger) Before(spec.CallID, plugins.SiteID, []uint64) {}

// After implements [observe.Observer].
func (Logger) After(abi.Result) {}

// Seen implements [observe.Observer].
func (Logger) Seen(uint64, plugins.ObjectID) {}
