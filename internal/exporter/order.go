package exporter

import (
	"slices"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

type queue struct {
	name               string
	inOrder, profiling bool
	held               heldInQueue
	// unfinished says that it has had a command since the program last waited for all of it.
	unfinished bool

	// These are for CUDA. barrier is the last one's event.
	streams []*stream
	barrier *event
	turn    int
}

type event struct {
	name string
	// user marks one that the program sets.
	user bool
	gate
	stream *stream
}

// isReal reports whether the exported program has a variable for the event.
func (e *event) isReal() bool {
	if e.pending {
		refuse("it waits for a user event that is not set")
	}
	return !e.user
}

type command struct {
	line    int
	caption string
	queue   *queue
	after   []*event
	// afterAll says that it follows all earlier commands of its queue, and barrier that all later ones follow it.
	afterAll, barrier bool
	work              any
	// event is nil if the line asks for none.
	event *event

	// If it is held, behind counts the gates before it, and place orders it among the others.
	gate
	behind, place int
}

func (e *exporter) createQueue(call spec.CallID) {
	e.useDevice()
	flags := abi.QueueFlags(e.number("flags"))
	if call == spec.QueueCreateWithProperties {
		for pair := range slices.Chunk(e.list("properties"), 2) {
			if len(pair) == 2 && abi.QueueProperty(pair[0].(pitext.Number)) == abi.QueuePropertyFlags {
				flags = abi.QueueFlags(pair[1].(pitext.Number))
			}
		}
	}
	if e.fails() {
		return
	}
	q := &queue{name: e.identifier("q"), inOrder: flags&abi.QueueOutOfOrderExecModeEnable == 0, profiling: flags&abi.QueueProfilingEnable != 0}
	e.dialect.createQueue(q)
	e.define(q)
}

func (e *exporter) events(name string) (events []*event) {
	for _, item := range e.list(name) {
		events = append(events, object[*event](e, item))
	}
	return events
}

func (e *exporter) enqueue(call spec.CallID) {
	s := e.statement
	c := &command{work: e.work(call), line: e.line, caption: e.caption, barrier: call == spec.EnqueueEventsWaitWithBarrier}
	if c.queue = object[*queue](e, s.Get("queue")); s.Verb.Param("wait_list") != nil {
		c.after = e.events("wait_list")
	}
	c.afterAll = len(c.after) == 0 && (c.barrier || call == spec.EnqueueEventsWait || call == spec.EnqueueTimestampRecordingExp)
	if e.fails() && c.work == nil {
		refuse("it does no work")
	}
	blocking := e.number("blocking") != 0
	if len(s.Names) > 0 || blocking || c.barrier {
		c.event = &event{name: e.identifier("ev"), gate: gate{pending: true}}
		e.define(c.event)
	}
	if e.submitOrHold(c); blocking {
		e.wait(c.event)
	}
}

func (e *exporter) submit(c *command) {
	c.after = slices.DeleteFunc(c.after, func(e *event) bool { return e.user })
	if e.dialect.submit(c); c.event != nil {
		c.event.pending = false
	}
	if !c.queue.unfinished {
		c.queue.unfinished, e.unfinished = true, append(e.unfinished, c.queue)
	}
}

func (e *exporter) wait(done *event) {
	if done.isReal() {
		e.dialect.wait(done)
	}
}

func (e *exporter) finish(q *queue) {
	if q.held.count > 0 {
		refuse("it waits for a user event that is not set")
	}
	e.dialect.finish(q)
	q.unfinished = false
}

func (e *exporter) finishAll() {
	for _, q := range e.unfinished {
		if q.unfinished {
			e.dialect.finish(q)
		}
		q.unfinished = false
	}
	e.unfinished = nil
}
