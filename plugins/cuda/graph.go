package cuda

import (
	"bytes"
	"hash/maphash"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// graphShape is what cannot change once a graph is made. Kernels, grids and arguments can.
type graphShape struct {
	launches int
	// marked puts a mark kernel between every two launches. Marking only where
	// it is needed would make too many shapes for any to be reused.
	marked bool
	// pattern, unless zero, keeps the graph for one sequence of kernels and sizes, or of arguments too.
	pattern uint64
}

// maxGraphs bounds the shapes that a stream remembers.
const maxGraphs = 256

// Making even a small graph takes about as long as graphCost launches. Tests lower it.
var graphCost = 32

// Each node adds as much to the making of a graph as nodeCost updates take.
const nodeCost = 6

// earned counts a use of a shape, and gives its graph once earlier uses would have paid for it.
func (s *stream) earned(shape graphShape) *graph {
	g := s.graphs[shape]
	if g == nil {
		g = &graph{}
		s.graphs[shape] = g
	}
	if g.launchesWithout < graphCost {
		g.launchesWithout += shape.launches
		return nil
	}
	return g
}

// recurring gives a shape of its own to a sequence of launches that has come
// before, as in a solver's loop. Changing a node's kernel or grid costs
// the driver several times as much as changing its arguments.
func (s *stream) recurring(shape graphShape, launches []driver.Op) graphShape {
	own := graphShape{launches: min(shape.launches, longGraph), marked: shape.marked}
	if own.launches < longGraph {
		own.launches = min(own.launches, longGraph/2)
	}
	// A long run of one kernel is better off in a long graph.
	alike := own.launches < shape.launches
	for i := range launches[:own.launches] {
		op := &launches[i]
		alike = alike && sameButArguments(op, &launches[0])
		own.pattern = extendPattern(own.pattern, op)
	}
	if alike {
		return shape
	}
	if s.makeRoomFor(own); s.earned(own) != nil {
		return own
	}
	return shape
}

// extendPattern hashes in a launch's kernel and size. A collision costs only time.
func extendPattern(pattern uint64, op *driver.Op) uint64 {
	const prime = 1099511628211
	return ((pattern+uint64(op.Function))*prime + uint64(op.Grid[0])<<32 + uint64(op.Grid[1])) * prime
}

func (s *stream) makeRoomFor(shape graphShape) {
	if len(s.graphs) >= maxGraphs && s.graphs[shape] == nil {
		s.dropGraphs(func(old graphShape) bool { return old.pattern != 0 })
	}
}

var argumentSeed = maphash.MakeSeed()

// repeated gives a graph of their own to launches that keep coming with the same arguments, as a
// command buffer's do, once updating another for them has cost as much as making it. Until then it gives nil.
func (s *stream) repeated(shape graphShape, chain *driver.Batch, first, updates int) *graph {
	// Longer runs keep the device busy while their nodes are updated.
	if updates == 0 || shape.launches > 2*longGraph {
		return nil
	}
	for i := range shape.launches {
		op := &chain.Ops[first+i]
		shape.pattern = extendPattern(shape.pattern+maphash.Bytes(argumentSeed, chain.ParamsOf(op)), op)
	}
	if g := s.graphs[shape]; g != nil {
		return g
	}
	if len(s.updatesSpent) >= maxGraphs {
		clear(s.updatesSpent)
	}
	if s.updatesSpent[shape.pattern] += updates; s.updatesSpent[shape.pattern] < graphCost+nodeCost*shape.launches {
		return nil
	}
	delete(s.updatesSpent, shape.pattern)
	s.makeRoomFor(shape)
	s.graphs[shape] = &graph{}
	return s.graphs[shape]
}

func sameButArguments(x, y *driver.Op) bool {
	return x.Function == y.Function && x.Grid == y.Grid && x.Block == y.Block && x.SharedBytes == y.SharedBytes
}

// graph is a chain of kernel nodes. It serves one stream, since the driver
// runs the launches of one graph in order.
type graph struct {
	// handle is zero until the graph has been earned.
	handle          driver.Graph
	launchesWithout int
	// refused says that the driver would not make or update it.
	refused bool
	// nodes is what the nodes hold now.
	nodes driver.Batch
}

// sendGraph sends a part of the chain as a graph, or sends nothing and reports false.
func (b *Backend) sendGraph(s *stream, first int, shape graphShape) bool {
	c := &b.chain
	links := c.links[first:][:shape.launches]
	g := s.earned(shape)
	if g == nil || g.refused {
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
	if own := s.repeated(shape, &c.launches, first, b.encodeUpdates(g, nodes)); own != nil && !own.refused {
		g = own
		b.encodeUpdates(g, nodes)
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

// encodeUpdates fills b.batch with the calls that give a graph these nodes, and counts them.
func (b *Backend) encodeUpdates(g *graph, nodes *driver.Batch) int {
	b.batch.Reset()
	for i := range g.nodes.Ops {
		old, op := &g.nodes.Ops[i], &nodes.Ops[i]
		if sameButArguments(old, op) && bytes.Equal(g.nodes.ParamsOf(old), nodes.ParamsOf(op)) {
			continue
		}
		b.batch.Ops = append(b.batch.Ops, *op)
		update := &b.batch.Ops[len(b.batch.Ops)-1]
		update.Kind, update.Graph, update.Value = driver.OpGraphSetNode, g.handle, uint32(i)
	}
	return len(b.batch.Ops)
}

// launchGraph makes the updates in b.batch, or else the graph, and runs it.
func (b *Backend) launchGraph(s *stream, g *graph, nodes *driver.Batch) (err error) {
	if g.handle == 0 {
		if g.handle, err = b.driver.GraphInstantiate(s.device.ctx, nodes); err != nil {
			return err
		}
	}
	b.batch.Params = append(b.batch.Params, nodes.Params...)
	b.batch.Ops = append(b.batch.Ops, driver.Op{Kind: driver.OpGraphLaunch, Graph: g.handle})
	return b.submit(s)
}

func (s *stream) dropGraphs(filter func(graphShape) bool) {
	for shape, g := range s.graphs {
		if !filter(shape) {
			continue
		}
		if g.handle != 0 {
			// This fails only on a lost device, which commands report.
			_ = s.device.driver.GraphDestroy(s.device.ctx, g.handle)
		}
		delete(s.graphs, shape)
	}
}
