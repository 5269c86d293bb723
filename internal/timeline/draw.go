package timeline

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/observe"
	"github.com/pihost/pihost/plugins"
)

// untimedLength stands, in nanoseconds, for the time of a command that has none.
const untimedLength = 1000

// maxCommands is about what a trace viewer can load.
const maxCommands = 2_000_000

type command struct {
	entry
	finished, timed bool
	// queue and lane number its track, from 1.
	queue, lane int
	findings    []string
}

// Draw writes the timeline from the log of a runner that has exited. The commands that findings name are marked.
func Draw(w io.Writer, log *os.File, findings []plugins.Finding, simulated bool) error {
	text, cut, err := observe.ReadLog(log)
	if err != nil {
		return err
	}
	commands, more, err := read(text)
	if err != nil {
		return fmt.Errorf("the runner's log is damaged: %w", err)
	}
	place(commands)
	d := drawing{out: bufio.NewWriter(w)}
	fmt.Fprintf(d.out, `{"displayTimeUnit":"ns","otherData":{"simulated":%t},"traceEvents":[`, simulated)
	d.tracks(commands, simulated)
	marks := mark(commands, findings)
	for _, c := range commands {
		d.slice(c)
	}
	for _, c := range commands {
		for _, serial := range c.After {
			d.arrow("dependency", commands[serial-1], c)
		}
	}
	for _, m := range marks {
		d.finding(m)
	}
	fmt.Fprint(d.out, "\n]}\n")
	if err := d.out.Flush(); err != nil || !cut && !more {
		return err
	}
	return fmt.Errorf("it has only the first %d commands", len(commands))
}

// read returns the commands in the order of their serials. The runner is not trusted.
func read(text io.Reader) (commands []*command, more bool, err error) {
	for entries := json.NewDecoder(text); ; {
		var e entry
		switch err := entries.Decode(&e); {
		case errors.Is(err, io.EOF):
			return commands, more, nil
		case err != nil:
			return nil, false, err
		case e.Serial > maxCommands:
			more = true
		case e.Call != "" && e.Serial == uint64(len(commands)+1) && !slices.ContainsFunc(e.After, func(s uint64) bool { return s-1 >= e.Serial-1 }):
			commands = append(commands, &command{entry: e})
		case e.Call == "" && e.Serial-1 < uint64(len(commands)):
			c := commands[e.Serial-1]
			c.finished, c.Status, c.Start, c.End, c.timed = true, e.Status, e.Start, e.End, e.Start != 0 && e.End >= e.Start
		default:
			return nil, false, fmt.Errorf("command %d is out of place", e.Serial)
		}
	}
}

// place counts times from the first start, and puts a command that has none after what it follows.
func place(commands []*command) {
	// staggered keeps those that never ended from starting together, which would hide an arrow between them.
	var first, last, staggered uint64
	for _, c := range commands {
		if c.timed {
			first, last = min(cmp.Or(first, c.Start), c.Start), max(last, c.End)
		}
	}
	previous := map[plugins.ObjectID]*command{}
	for _, c := range commands {
		before := previous[c.Queue]
		if previous[c.Queue] = c; c.timed {
			c.Start, c.End = c.Start-first, max(c.End-first, c.Start-first+1)
			continue
		}
		if c.Start = 0; !c.finished {
			c.Start = max(last-first, staggered)
		}
		if before != nil && (c.InOrder || c.finished) {
			c.Start = max(c.Start, before.End)
		}
		for _, serial := range c.After {
			c.Start = max(c.Start, commands[serial-1].End)
		}
		c.End, staggered = c.Start+untimedLength, c.Start+untimedLength/10
	}
}

// marked is a finding with the commands that it names.
type marked struct {
	plugins.Finding
	commands []*command
}

func mark(commands []*command, findings []plugins.Finding) (marks []marked) {
	for _, f := range findings {
		m := marked{Finding: f}
		for _, party := range f.Calls {
			i, found := slices.BinarySearchFunc(commands, party.Number, func(c *command, n uint64) int { return cmp.Compare(c.Number, n) })
			if found && f.Kind != "leak" && commands[i].Call == party.Call && !slices.Contains(m.commands, commands[i]) {
				m.commands = append(m.commands, commands[i])
				commands[i].findings = append(commands[i].findings, f.Kind)
			}
		}
		if len(m.commands) > 0 {
			marks = append(marks, m)
		}
	}
	return marks
}

// event is one of the format's. A process stands for a queue, and a thread for a lane of it.
type event struct {
	Phase    string         `json:"ph"`
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Queue    int            `json:"pid"`
	Lane     int            `json:"tid"`
	Time     float64        `json:"ts"`
	Duration float64        `json:"dur,omitempty"`
	ID       int            `json:"id,omitempty"`
	Binding  string         `json:"bp,omitempty"`
	Scope    string         `json:"s,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

func microseconds(ns uint64) float64 { return float64(ns) / 1000 }

type drawing struct {
	out            *bufio.Writer
	events, arrows int
}

func (d *drawing) add(e event) {
	if d.events++; d.events > 1 {
		_ = d.out.WriteByte(',')
	}
	line, _ := json.Marshal(e) // it holds nothing that JSON cannot
	_ = d.out.WriteByte('\n')
	_, _ = d.out.Write(line) // Flush reports a failure
}

// tracks gives each command a lane of its queue in which it overlaps no other.
func (d *drawing) tracks(commands []*command, simulated bool) {
	type track struct {
		number int
		// ends has when each lane is free, and lanes its number.
		ends  []uint64
		lanes []int
	}
	queues := map[plugins.ObjectID]*track{}
	for _, c := range commands {
		if queues[c.Queue] == nil {
			queues[c.Queue] = &track{number: len(queues) + 1}
			name := fmt.Sprintf("queue %d, %s", len(queues), map[bool]string{true: "in order", false: "out of order"}[c.InOrder])
			if simulated {
				name += ", simulated"
			}
			d.add(event{Phase: "M", Name: "process_name", Queue: len(queues), Args: map[string]any{"name": name}})
		}
	}
	// Past so many, a lane is not looked for any further.
	const searched = 64
	lane := len(queues) // a viewer wants these numbers to differ from every other, and from the queues'
	for _, c := range slices.SortedStableFunc(slices.Values(commands), func(a, b *command) int { return cmp.Compare(a.Start, b.Start) }) {
		q := queues[c.Queue]
		i := slices.IndexFunc(q.ends[:min(len(q.ends), searched)], func(end uint64) bool { return end <= c.Start })
		if i < 0 {
			lane++
			i, q.ends, q.lanes = len(q.ends), append(q.ends, 0), append(q.lanes, lane)
			d.add(event{Phase: "M", Name: "thread_name", Queue: q.number, Lane: lane, Args: map[string]any{"name": "lane"}})
		}
		q.ends[i], c.queue, c.lane = c.End, q.number, q.lanes[i]
	}
}

func (d *drawing) slice(c *command) {
	e := event{Phase: "X", Name: c.Name, Category: "command", Queue: c.queue, Lane: c.lane, Time: microseconds(c.Start), Duration: microseconds(c.End - c.Start)}
	e.Args = map[string]any{"call": c.Call, "number": c.Number}
	if c.Items > 0 {
		e.Args["items"] = c.Items
	} else if c.Bytes > 0 {
		e.Args["bytes"] = c.Bytes
	}
	switch {
	case !c.finished:
		e.Name += " (no end seen)"
	case c.Status != abi.EventComplete:
		e.Name, e.Args["result"] = e.Name+" (failed)", abi.Result(c.Status).String()
	}
	if !c.timed {
		e.Args["times"] = "not measured"
	}
	if len(c.findings) > 0 {
		e.Name = strings.ToUpper(strings.Join(c.findings, ", ")) + ": " + e.Name
	}
	d.add(e)
}

// arrow joins two slices. A viewer finds each by its track, start and category.
func (d *drawing) arrow(name string, from, to *command) {
	d.arrows++
	d.add(event{Phase: "s", Name: name, Category: "command", ID: d.arrows, Queue: from.queue, Lane: from.lane, Time: microseconds(from.Start)})
	d.add(event{Phase: "f", Name: name, Category: "command", ID: d.arrows, Queue: to.queue, Lane: to.lane, Time: microseconds(to.Start), Binding: "e"})
}

func (d *drawing) finding(m marked) {
	slices.SortFunc(m.commands, func(a, b *command) int { return cmp.Compare(a.Start, b.Start) })
	last := m.commands[len(m.commands)-1]
	d.add(event{Phase: "i", Scope: "p", Name: m.Kind, Category: "finding", Queue: last.queue, Time: microseconds(last.Start), Args: map[string]any{"report": strings.Join(m.Lines(), "\n")}})
	for _, c := range m.commands[:len(m.commands)-1] {
		d.arrow(m.Kind, c, last)
	}
}
