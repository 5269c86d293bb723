package exporter

import (
	"github.com/pihost/pihost/abi/spec"
)

// commandBuffer becomes plain commands at each enqueue, on a queue of its own, between two markers.
type commandBuffer struct {
	queue *queue
	nodes []*node
}

type node struct {
	caption string
	work    any
	after   []*node
}

// recordedAs has the command that each call of a command buffer records.
var recordedAs = map[spec.CallID]spec.CallID{
	spec.CommandBufferNDRangeKernel: spec.EnqueueKernelLaunch, spec.CommandBufferMemcpyUSM: spec.USMEnqueueMemcpy,
	spec.CommandBufferFillUSM: spec.USMEnqueueFill, spec.CommandBufferPrefetchUSM: spec.USMEnqueuePrefetch,
	spec.CommandBufferAdviseUSM: spec.USMEnqueueMemAdvise,
}

func (e *exporter) lowerBuffer(call spec.CallID) {
	switch {
	case e.fails():
	case call == spec.CommandBufferCreate:
		e.useDevice()
		e.note("a command buffer becomes plain commands in the same order, not a graph")
		b := &commandBuffer{queue: &queue{name: e.identifier("q")}}
		e.dialect.createQueue(b.queue)
		e.define(b)
	case call == spec.EnqueueCommandBuffer:
		e.enqueueBuffer(object[*commandBuffer](e, e.statement.Get("command_buffer")))
	default:
		b, n := object[*commandBuffer](e, e.statement.Get("command_buffer")), &node{caption: e.caption, work: e.work(recordedAs[call])}
		for _, point := range e.list("sync_points") {
			n.after = append(n.after, object[*node](e, point))
		}
		b.nodes = append(b.nodes, n)
		e.define(n)
	}
}

// maxUnrolled bounds the commands that a program's command buffers become, which could be the square of its lines.
const maxUnrolled = 1 << 20

func (e *exporter) enqueueBuffer(b *commandBuffer) {
	if e.unrolled += len(b.nodes); e.unrolled > maxUnrolled {
		refuse("the command buffers run over %d commands in all: reduce the program first", maxUnrolled)
	}
	q, caption := object[*queue](e, e.statement.Get("queue")), e.caption
	submit := func(q *queue, name, caption string, work any, after []*event) *event {
		c := &command{line: e.line, caption: caption, queue: q, work: work, after: after, event: &event{name: name, gate: gate{pending: true}}}
		e.caption = caption
		e.submitOrHold(c)
		return c.event
	}
	start := submit(q, e.fresh("ev"), caption, nil, e.events("wait_list"))
	all, events := []*event{start}, map[*node]*event{}
	for _, n := range b.nodes {
		after := []*event{start}
		for _, earlier := range n.after {
			if events[earlier] == nil {
				refuse("it has a sync point of another command buffer")
			}
			after = append(after, events[earlier])
		}
		events[n] = submit(b.queue, e.fresh("ev"), n.caption, n.work, after)
		all = append(all, events[n])
	}
	e.define(submit(q, e.identifier("ev"), caption+", its end", nil, all))
}
