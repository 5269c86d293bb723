package cuda

import (
	"bytes"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// graphShape is what cannot change once a graph is made. Kernels, grids and arguments can.
type graphShape struct {
	launches int
	// marked puts a mark kernel between every two launches. Marking only where
	// it is needed would make too many shapes for any to be reused.
	marked bool
}

// graph is a chain of kernel nodes. It serves one stream, since the driver
// runs the launches of one graph in order.
type graph struct {
	// handle is zero until the shape comes a second time: making a graph costs
	// about as much as launching its kernels one by one.
	handle driver.Graph
	// refused says that the driver would not make or update it.
	refused bool
	// nodes is what the nodes hold now.
	nodes driver.Batch
}

// sendGraph sends a part of the chain as a graph, or sends nothing and reports false.
func (b *Backend) sendGraph(s *stream, first int, shape graphShape) bool {
	c := &b.chain
	links := c.links[first:][:shape.launches]
	g := s.graphs[shape]
	if g == nil {
		s.graphs[shape] = &graph{}
		return false
	}
	if g.refused {
		return false
	}

	nodes := &c.nodes
	nodes.Reset()
	for i := range links {
		if shape.marked && i > 0 {
			op := launchHelper(nodes, s.device.helpers.mark, 1, uint64(s.wordAt), links[i-1].last)
			op.Block[0] = 1
			if s.device.major >= 9 {
				op.Value = 1 // the next kernel need not wait for the mark to reach the host
			}
		}
		c.copyLaunch(nodes, first+i)
	}
	if err := b.launchGraph(s, g, nodes); err != nil {
		if isSticky(err) {
			b.loseDevices(err)
		}
		b.host.Logger().Debug("launching kernels one by one", "error", err)
		g.refused = true
		return false
	}
	g.nodes, *nodes = *nodes, g.nodes
	for i, l := range links {
		if shape.marked && i > 0 {
			s.at(links[i-1].last).marked = true
		}
		b.advanceLink(s, l, nil)
	}
	return true
}

// launchGraph runs a graph with the given nodes, updating only those that changed.
func (b *Backend) launchGraph(s *stream, g *graph, nodes *driver.Batch) (err error) {
	if g.handle == 0 {
		if g.handle, err = b.driver.GraphInstantiate(s.device.ctx, nodes); err != nil {
			return err
		}
	}
	for i := range g.nodes.Ops {
		old, op := &g.nodes.Ops[i], &nodes.Ops[i]
		if old.Function == op.Function && old.Grid == op.Grid && old.Block == op.Block && old.SharedBytes == op.SharedBytes &&
			bytes.Equal(g.nodes.ParamsOf(old), nodes.ParamsOf(op)) {
			continue
		}
		b.batch.Ops = append(b.batch.Ops, *op)
		update := &b.batch.Ops[len(b.batch.Ops)-1]
		update.Kind, update.Graph, update.Value = driver.OpGraphSetNode, g.handle, uint32(i)
	}
	b.batch.Params = append(b.batch.Params, nodes.Params...)
	b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpGraphLaunch, Graph: g.handle})
	return b.submit(s)
}

func (s *stream) dropGraphs() {
	for _, g := range s.graphs {
		if g.handle != 0 {
			// This fails only on a lost device, which commands report.
			_ = s.device.driver.GraphDestroy(s.device.ctx, g.handle)
		}
	}
	clear(s.graphs)
}
