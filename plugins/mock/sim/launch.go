package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Launch is a launch that the driver has accepted.
type Launch struct {
	Kernel *ptx.Kernel
	ptx.Launch
	command uint64
}

// short reports whether the launch takes less time to run than to hand to another goroutine.
func (l *Launch) short() bool {
	const warpSize, mostWarpSteps = 32, 4096
	steps, warps := uint64(l.Kernel.MaxSteps), (l.Block.Count()+warpSize-1)/warpSize
	return steps > 0 && l.Grid.Count() <= mostWarpSteps/(steps*warps)
}

// launchLimits are a device's attributes, read once.
type launchLimits struct {
	grid, block     [3]uint32
	multiprocessors int
}

func limitsOf(attributes map[driver.Attribute]int) (l launchLimits) {
	for axis := range driver.Attribute(3) {
		l.grid[axis] = uint32(attributes[driver.AttrMaxGridDimX+axis])
		l.block[axis] = uint32(attributes[driver.AttrMaxBlockDimX+axis])
	}
	l.multiprocessors = attributes[driver.AttrMultiprocessorCount]
	return l
}

func dim3(d [3]uint32) ptx.Dim3 { return ptx.Dim3{X: d[0], Y: d[1], Z: d[2]} }

// newLaunch checks an op that names a kernel and its shape.
func (d *Driver) newLaunch(call string, c *context, batch *driver.Batch, op *driver.Op) (*Launch, error) {
	f := d.functions.get(op.Function)
	if f == nil || f.module.owner != c {
		return nil, badHandle(call, op.Function)
	}
	grid, block := dim3(op.Grid), dim3(op.Block)
	for axis := range 3 {
		if op.Grid[axis]-1 >= c.limits.grid[axis] || op.Block[axis]-1 >= c.limits.block[axis] {
			return nil, refuse(call, driver.ErrInvalidValue, "the device cannot run %s blocks of %s threads", grid, block)
		}
	}
	switch required := f.kernel.ReqThreads; {
	case block.Count() > uint64(f.maxThreads()), required != ptx.Dim3{} && block != required:
		return nil, refuse(call, driver.ErrInvalidValue, "kernel %s cannot run in blocks of %s threads", f.kernel.Name, block)
	case int(op.SharedBytes) > f.maxDynamicShared:
		return nil, refuse(call, driver.ErrInvalidValue, "kernel %s may have %d bytes of dynamic shared memory, not %d", f.kernel.Name, f.maxDynamicShared, op.SharedBytes)
	case int(op.ParamSize) != f.kernel.ParamBytes:
		return nil, refuse(call, driver.ErrLaunchOutOfResources, "kernel %s takes %d bytes of parameters, not %d", f.kernel.Name, f.kernel.ParamBytes, op.ParamSize)
	}
	return &Launch{Kernel: f.kernel, command: op.Command, Launch: ptx.Launch{
		Grid: grid, Block: block, DynamicShared: int(op.SharedBytes), Params: slices.Clone(batch.ParamsOf(op)),
		Memory: c, Stdout: d.config.Stdout, Multiprocessors: c.limits.multiprocessors,
	}}, nil
}

// spinPause is how long a kernel that waits for memory to change leaves the CPU to others.
const spinPause = 50 * time.Microsecond

func (d *Driver) runKernel(c *context, l *Launch) {
	var err error
	if d.Intercept != nil {
		err = d.Intercept(l)
	} else {
		launch := l.Launch // a graph's node may be running on another stream too
		launch.Clock, launch.Poll = d.Now(), c.poll
		_, err = l.Kernel.Run(&launch)
	}
	if err != nil {
		c.ruin(&driver.Error{Result: resultOf(err), Detail: err.Error(), Command: l.command})
	}
}

// pollKernel stops a kernel once its context is ruined.
func (c *context) pollKernel(waiting bool) error {
	if waiting {
		time.Sleep(spinPause)
	}
	if fault := c.fault.Load(); fault != nil {
		return fault
	}
	return nil
}

func resultOf(err error) driver.Result {
	if fault, ok := errors.AsType[*ptx.Fault](err); ok {
		switch fault.Kind {
		case ptx.IllegalAddress:
			return driver.ErrIllegalAddress
		case ptx.Misaligned:
			return driver.ErrMisalignedAddress
		case ptx.Assert:
			return driver.ErrAssert
		case ptx.StackOverflow:
			return driver.ErrHardwareStackError
		case ptx.IllegalInstruction:
			return driver.ErrIllegalInstruction
		case ptx.Deadlock:
			return driver.ErrLaunchTimeout
		}
	}
	return driver.ErrLaunchFailed
}

// graph is a chain of kernels.
type graph struct {
	owner *context
	nodes []*Launch
}

// GraphInstantiate implements [driver.Streams].
func (d *Driver) GraphInstantiate(ctx driver.Context, batch *driver.Batch) (driver.Graph, error) {
	const call = "cuGraphAddKernelNode"
	c, err := d.enter(call, ctx)
	if err != nil {
		return 0, err
	}
	g := &graph{owner: c, nodes: make([]*Launch, len(batch.Ops))}
	for i := range batch.Ops {
		if g.nodes[i], err = d.newLaunch(call, c, batch, &batch.Ops[i]); err != nil {
			return 0, err
		}
	}
	return d.graphs.add(g), nil
}

// GraphDestroy implements [driver.Streams].
func (d *Driver) GraphDestroy(ctx driver.Context, handle driver.Graph) error {
	_, err := lookUp(d, "cuGraphExecDestroy", ctx, d.graphs, handle)
	if err == nil {
		d.graphs.remove(handle)
	}
	return err
}

func (d *Driver) graphOf(c *context, op *driver.Op) (*graph, error) {
	g := d.graphs.get(op.Graph)
	if g == nil || g.owner != c {
		return nil, badHandle(op.Kind.String(), op.Graph)
	}
	return g, nil
}

func (d *Driver) setNode(c *context, batch *driver.Batch, op *driver.Op) error {
	g, err := d.graphOf(c, op)
	if err != nil {
		return err
	}
	if int(op.Value) >= len(g.nodes) {
		return refuse(op.Kind.String(), driver.ErrInvalidValue, "the graph has no node %d", op.Value)
	}
	node, err := d.newLaunch(op.Kind.String(), c, batch, op)
	if err == nil {
		g.nodes[op.Value] = node
	}
	return err
}
