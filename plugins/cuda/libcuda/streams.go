package libcuda

// #include "shim.h"
import "C"

import (
	"unsafe"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// These fail to compile unless C and Go agree on an op.
var (
	_ [unsafe.Sizeof(driver.Op{})]byte             = [C.sizeof_shim_op]byte{}
	_ [unsafe.Offsetof(driver.Op{}.ParamSize)]byte = [unsafe.Offsetof(C.shim_op{}.param_size)]byte{}
	_ [driver.OpGraphLaunch]byte                   = [C.OP_GRAPH_LAUNCH]byte{}
)

// StreamCreate implements [driver.Streams].
func (d *Driver) StreamCreate(ctx driver.Context, priority int) (driver.Stream, error) {
	d.enter(ctx)
	var stream C.CUstream
	err := check("cuStreamCreateWithPriority", C.call_cuStreamCreateWithPriority(&stream, C.CU_STREAM_NON_BLOCKING, C.int(priority)))
	return driver.Stream(stream), err
}

// StreamQuery implements [driver.Streams].
func (d *Driver) StreamQuery(ctx driver.Context, stream driver.Stream) (bool, error) {
	d.enter(ctx)
	return finished("cuStreamQuery", C.call_cuStreamQuery(C.CUstream(stream)))
}

func finished(call string, result C.CUresult) (bool, error) {
	if driver.Result(result) == driver.ErrNotReady {
		return false, nil
	}
	return result == 0, check(call, result)
}

// StreamSynchronize implements [driver.Streams].
func (d *Driver) StreamSynchronize(ctx driver.Context, stream driver.Stream) error {
	d.enter(ctx)
	return check("cuStreamSynchronize", C.call_cuStreamSynchronize(C.CUstream(stream)))
}

// EventCreate implements [driver.Streams].
func (d *Driver) EventCreate(ctx driver.Context, timing bool) (driver.Event, error) {
	d.enter(ctx)
	var flags C.uint
	if !timing {
		flags = C.CU_EVENT_DISABLE_TIMING
	}
	var event C.CUevent
	err := check("cuEventCreate", C.call_cuEventCreate(&event, flags))
	return driver.Event(event), err
}

// EventQuery implements [driver.Streams].
func (d *Driver) EventQuery(ctx driver.Context, event driver.Event) (bool, error) {
	d.enter(ctx)
	return finished("cuEventQuery", C.call_cuEventQuery(C.CUevent(event)))
}

// EventSynchronize implements [driver.Streams].
func (d *Driver) EventSynchronize(ctx driver.Context, event driver.Event) error {
	d.enter(ctx)
	// The driver prints through C's stdout, which a pipe or a file would leave buffered.
	defer C.shim_flush_stdout()
	return check("cuEventSynchronize", C.call_cuEventSynchronize(C.CUevent(event)))
}

// EventElapsedTime implements [driver.Streams].
func (d *Driver) EventElapsedTime(ctx driver.Context, start, end driver.Event) (float32, error) {
	d.enter(ctx)
	var milliseconds C.float
	err := check("cuEventElapsedTime", C.call_cuEventElapsedTime(&milliseconds, C.CUevent(start), C.CUevent(end)))
	return float32(milliseconds), err
}

func parts(batch *driver.Batch) (*C.shim_op, C.uint32_t, *C.char) {
	return (*C.shim_op)(unsafe.Pointer(unsafe.SliceData(batch.Ops))), C.uint32_t(len(batch.Ops)),
		(*C.char)(unsafe.Pointer(unsafe.SliceData(batch.Params)))
}

// GraphInstantiate implements [driver.Streams].
func (d *Driver) GraphInstantiate(ctx driver.Context, batch *driver.Batch) (driver.Graph, error) {
	d.enter(ctx)
	var graph C.uint64_t
	ops, count, params := parts(batch)
	err := check("cuGraphInstantiate", C.shim_graph_create(&graph, ops, count, params))
	return driver.Graph(graph), err
}

// GraphDestroy implements [driver.Streams].
func (d *Driver) GraphDestroy(ctx driver.Context, graph driver.Graph) error {
	d.enter(ctx)
	return check("cuGraphExecDestroy", C.shim_graph_destroy(C.uint64_t(graph)))
}

// Submit implements [driver.Streams].
func (d *Driver) Submit(ctx driver.Context, batch *driver.Batch) (int, error) {
	d.enter(ctx)
	ops, count, params := parts(batch)
	outcome := C.shim_submit(ops, count, params)
	if outcome.result == 0 {
		return len(batch.Ops), nil
	}
	return int(outcome.done), check(batch.Ops[outcome.done].Kind.String(), outcome.result)
}
