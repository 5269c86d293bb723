package cuda

import (
	"encoding/binary"
	"math/bits"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// maxChain is the most launches in a graph.
	maxChain = 128
	// From this length on a graph's is a power of two, so that few shapes arise.
	longGraph = 16
	// With no more unfinished commands than this, the guest probably waits for each.
	shallowBacklog = 8
)

// chain is a run of a stream's commands as launches, in order.
type chain struct {
	launches driver.Batch
	links    []link
	gather   gather
	// nodes is the graph being sent.
	nodes driver.Batch
}

// link says which commands one launch of a chain serves.
type link struct {
	// It serves those after the link before it, up to last.
	last uint64
	// guard says that progress must be made known before it starts.
	guard bool
	// marks says that the launch writes the stream's word itself.
	marks bool
}

// sendChain sends as many of the next commands as make one chain.
func (b *Backend) sendChain(s *stream, upTo uint64) {
	// A lone transfer is quicker by a copy engine, unless the stream must first change over from a kernel.
	afterKernel := s.done < s.sent && s.at(s.sent).form == chained
	if next := s.at(s.sent + 1); next.form == gathered && !afterKernel && (upTo == s.sent+1 || s.at(s.sent+2).form == alone) {
		b.sendAlone(s)
		return
	}
	c := &b.chain
	end := b.buildChain(s, upTo)
	for first := 0; first < len(c.links); {
		shape := s.recurring(shapeFor(c.links[first:]), c.launches.Ops[first:])
		if !b.sendLinks(s, first, shape) {
			return
		}
		first += shape.launches
	}
	b.advance(s, end, nil)
}

// shapeFor picks the graph for as many of the links as one should take.
func shapeFor(links []link) graphShape {
	// untilGuard counts the links from one up to the next that has a guard.
	untilGuard := func(from int) int {
		n := 1
		for from+n < len(links) && !links[from+n].guard {
			n++
		}
		return n
	}
	// Where guards are far apart, each starts a graph.
	shape := graphShape{launches: untilGuard(0)}
	if n := shape.launches; n < len(links) && n < longGraph && untilGuard(n) < longGraph {
		shape = graphShape{launches: len(links), marked: true}
	}
	if shape.launches > longGraph {
		shape.launches = 1 << (bits.Len(uint(shape.launches)) - 1)
	}
	return shape
}

// buildChain fills b.chain, and gives the number of the last command that it took.
func (b *Backend) buildChain(s *stream, upTo uint64) uint64 {
	c := &b.chain
	c.launches.Reset()
	c.links = c.links[:0]
	seq := s.sent
	guard := false
	for seq < upTo && s.at(seq+1).form != alone {
		e := s.at(seq + 1)
		joins := e.form == gathered && !e.guard && !guard && c.gather.accepts(e)
		if !joins && len(c.links) == maxChain {
			break
		}
		b.host.Begin(e.cmd)
		seq++
		if guard = guard || e.guard; e.idle() {
			continue
		}
		if !joins {
			c.gather.encode(&c.launches, s.device.helpers)
			c.links = append(c.links, link{guard: guard})
			guard = false
		}
		c.links[len(c.links)-1].last = seq
		if e.form == gathered {
			c.gather.add(e)
		} else {
			e.function.encode(&c.launches, e.cmd)
		}
	}
	c.gather.encode(&c.launches, s.device.helpers)
	if guard {
		// It was meant for a command that will not run, and passes to the next.
		if seq < s.placed {
			s.at(seq + 1).guard = true
		} else {
			s.exposed = true
		}
	}
	return seq
}

// sendLinks sends a part of the chain, as a graph if it can. It reports false
// if something was refused, since that may change the rest of the chain.
func (b *Backend) sendLinks(s *stream, first int, shape graphShape) bool {
	c := &b.chain
	if c.links[first].guard && !b.guard(s) {
		return false
	}
	// A graph's own marks run beside the next launch, so they could overwrite a later one.
	if !shape.marked && s.placed-s.done <= shallowBacklog {
		c.markTransfers(s, first, shape.launches)
	}
	if sent := b.sendGraph(s, first, shape); sent || b.lost != nil {
		return sent
	}
	for i, l := range c.links[first:][:shape.launches] {
		if l.guard && !b.guard(s) {
			return false
		}
		c.copyLaunch(&b.batch, first+i)
		err := b.submit(s)
		if b.advanceLink(s, l, err); err != nil {
			return false
		}
	}
	return true
}

// markTransfers has each gather of one block write the word, which saves a call and a step on the device.
func (c *chain) markTransfers(s *stream, first, count int) {
	for i := first; i < first+count; i++ {
		l, op := &c.links[i], &c.launches.Ops[i]
		if l.marks = op.Function == s.device.helpers.gatherFew && op.Grid[0] == 1; l.marks {
			params := c.launches.ParamsOf(op)
			binary.LittleEndian.PutUint64(params, uint64(s.wordAt))
			binary.LittleEndian.PutUint64(params[8:], l.last)
		}
	}
}

func (b *Backend) advanceLink(s *stream, l link, refusal error) {
	if l.marks && refusal == nil {
		s.marked, s.at(l.last).marked = l.last, true
	}
	s.at(l.last).load++
	s.load++
	b.advance(s, l.last, refusal)
}

func (c *chain) copyLaunch(to *driver.Batch, i int) {
	op := &c.launches.Ops[i]
	to.Ops = append(to.Ops, *op)
	to.Ops[len(to.Ops)-1].ParamOffset = uint32(len(to.Params))
	to.Params = append(to.Params, c.launches.ParamsOf(op)...)
}
