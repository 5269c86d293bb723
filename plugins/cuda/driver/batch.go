package driver

// Batch is a list of stream calls, laid out so that C can walk it.
type Batch struct {
	Ops []Op
	// Params holds the parameter buffers of the ops that launch kernels.
	Params []byte
}

// Reset empties the batch and keeps its storage.
func (b *Batch) Reset() { b.Ops, b.Params = b.Ops[:0], b.Params[:0] }

// ParamsOf gives an op's parameter buffer.
func (b *Batch) ParamsOf(op *Op) []byte { return b.Params[op.ParamOffset:][:op.ParamSize] }

// OpKind says which call an [Op] is.
type OpKind uint32

// The kinds of op, each with the fields that it uses besides Stream.
const (
	// OpLaunch: Function, Grid, Block, SharedBytes and the parameters.
	OpLaunch OpKind = iota
	// OpMemcpy: Width bytes from Src to Dst.
	OpMemcpy
	// OpMemcpy2D: Height rows of Width bytes from Src to Dst, with their pitches.
	OpMemcpy2D
	// OpMemset8, OpMemset16 and OpMemset32: Width elements of Value at Dst.
	OpMemset8
	OpMemset16
	OpMemset32
	// OpMemset2D: Height rows of Width bytes of Value at Dst, with DstPitch.
	OpMemset2D
	// OpPrefetch: Width bytes at Dst, to the device whose ordinal is Value.
	OpPrefetch
	// OpEventRecord: Event.
	OpEventRecord
	// OpWriteValue stores the 32-bit Value at Dst, after all earlier writes of the stream.
	OpWriteValue
	// OpWaitEvent holds the stream until the latest record of Event so far, which may be of another context.
	OpWaitEvent
	// OpGraphSetNode gives node number Value of Graph the fields of an OpLaunch.
	// It affects only later launches of the graph.
	OpGraphSetNode
	// OpGraphLaunch: Graph.
	OpGraphLaunch
)

var opCalls = [...]string{
	OpLaunch:       "cuLaunchKernel",
	OpMemcpy:       "cuMemcpyAsync",
	OpMemcpy2D:     "cuMemcpy2DAsync",
	OpMemset8:      "cuMemsetD8Async",
	OpMemset16:     "cuMemsetD16Async",
	OpMemset32:     "cuMemsetD32Async",
	OpMemset2D:     "cuMemsetD2D8Async",
	OpPrefetch:     "cuMemPrefetchAsync",
	OpEventRecord:  "cuEventRecord",
	OpWriteValue:   "cuStreamWriteValue32",
	OpWaitEvent:    "cuStreamWaitEvent",
	OpGraphSetNode: "cuGraphExecKernelNodeSetParams",
	OpGraphLaunch:  "cuGraphLaunch",
}

// String names the driver call.
func (k OpKind) String() string { return opCalls[k] }

// Op is one call. Both ends of a copy are memory that the driver knows, never pageable memory.
type Op struct {
	Kind  OpKind
	Value uint32
	// Command is the ID of the command that the op serves, or zero if it serves
	// several or none. The real driver ignores it.
	Command uint64
	Stream  Stream
	Event   Event
	Graph   Graph

	Dst, Src           Ptr
	DstPitch, SrcPitch uint64
	Width, Height      uint64

	Function    Function
	Grid, Block [3]uint32
	SharedBytes uint32
	// ParamOffset and ParamSize are a part of [Batch.Params].
	ParamOffset, ParamSize uint32
}
