// Package driver is the part of the CUDA driver API that the CUDA backend
// uses. It holds no policy. Package libcuda implements it with the real driver,
// and the mock with a simulated one.
//
// Each method is the CUDA call of the same name, with that call's rules, unless
// its comment names several. A call that would use the thread's current context
// takes the context instead. Every error is an [*Error].
package driver

// Handles. Zero is never a valid one.
type (
	Context  uint64
	Stream   uint64
	Event    uint64
	Module   uint64
	Function uint64
	// Graph is an instantiated chain of kernel nodes.
	Graph uint64
)

// Device is a device's ordinal.
type Device int32

// CPU stands for the host as the target of advice.
const CPU Device = -1

// Ptr is an address in the unified address space.
type Ptr uint64

// Driver is an initialised CUDA driver. It is used from one thread.
type Driver interface {
	Devices
	Memory
	Modules
	Streams
}

// Devices is the calls that describe devices and make contexts.
type Devices interface {
	// DriverGetVersion gives 1000*major + 10*minor.
	DriverGetVersion() (int, error)
	DeviceGetCount() (int, error)
	DeviceGetName(Device) (string, error)
	DeviceGetUUID(Device) ([16]byte, error)
	DeviceTotalMem(Device) (uint64, error)
	DeviceGetAttribute(Attribute, Device) (int, error)
	DeviceGetP2PAttribute(attribute P2PAttribute, device, peer Device) (int, error)

	DevicePrimaryCtxRetain(Device) (Context, error)
	CtxEnablePeerAccess(ctx, peer Context) error
	CtxDisablePeerAccess(ctx, peer Context) error
	// CtxGetStreamPriorityRange gives the least and the greatest priority. A lower number is greater.
	CtxGetStreamPriorityRange(Context) (least, greatest int, err error)

	// Now reads the host's clock in nanoseconds, above zero: CLOCK_MONOTONIC,
	// or the clock of a simulation.
	Now() uint64
}

// Memory is the calls that allocate, map and describe memory.
type Memory interface {
	MemGetInfo(Context) (free, total uint64, err error)
	// MemAlloc aligns to at least 256 bytes, as does MemAllocManaged, which attaches globally.
	MemAlloc(ctx Context, size uint64) (Ptr, error)
	MemAllocManaged(ctx Context, size uint64) (Ptr, error)
	MemFree(Context, Ptr) error

	// MemHostAlloc gives portable, mapped memory that lasts as long as the
	// process, and its device address.
	MemHostAlloc(ctx Context, size uint64) ([]byte, Ptr, error)
	// MemHostRegister registers whole pages as portable and mapped, and gives
	// their address from cuMemHostGetDevicePointer.
	MemHostRegister(ctx Context, pages []byte) (Ptr, error)
	MemHostUnregister(ctx Context, pages []byte) error

	// MemMapDevice puts new memory of the context's device at an unused address:
	// cuMemAddressReserve, cuMemCreate, cuMemMap and cuMemSetAccess. The size is a
	// multiple of [MapGranularity], and the address of [ReserveGranularity], whole
	// units of which it takes up.
	MemMapDevice(ctx Context, at Ptr, size uint64) error
	MemUnmapDevice(ctx Context, at Ptr, size uint64) error
	// MemMapHost maps whole pages of a shared mapping a second time, at an unused
	// address, and registers them there. They may be registered at their first address too.
	MemMapHost(ctx Context, at Ptr, pages []byte) error
	MemUnmapHost(ctx Context, at Ptr, size uint64) error

	// PointerIsManaged is cuPointerGetAttribute with CU_POINTER_ATTRIBUTE_IS_MANAGED.
	PointerIsManaged(Context, Ptr) (bool, error)
	MemAdvise(ctx Context, ptr Ptr, size uint64, advice Advice, location Device) error
}

const (
	// MapGranularity is the unit in which device memory is mapped.
	MapGranularity = 2 << 20
	// ReserveGranularity is the unit in which addresses are reserved. The driver
	// serves smaller ranges from a pool, whatever address is asked for.
	ReserveGranularity = 64 << 20
)

// Adopter is a driver that can make managed memory of the caller's own bytes.
// Only a simulated one can.
type Adopter interface {
	// MemAdoptManaged is MemAllocManaged with view as the storage, at an address
	// that is a multiple of alignment. MemFree ends it.
	MemAdoptManaged(ctx Context, view []byte, alignment uint64) (Ptr, error)
}

// Modules is the calls that load code and describe it.
type Modules interface {
	// ModuleLoad is cuModuleLoadDataEx for one image, and links several first.
	// The log is the compiler's, and comes with an error too.
	ModuleLoad(ctx Context, images [][]byte, options JITOptions) (module Module, log string, err error)
	ModuleUnload(Context, Module) error
	// ModuleFunctionNames is cuModuleEnumerateFunctions with cuFuncGetName.
	ModuleFunctionNames(Context, Module) ([]string, error)
	ModuleGetFunction(ctx Context, module Module, name string) (Function, error)
	ModuleGetGlobal(ctx Context, module Module, name string) (ptr Ptr, size uint64, err error)

	// FuncGetParams is cuFuncGetParamInfo for each parameter.
	FuncGetParams(Context, Function) ([]Param, error)
	FuncGetAttribute(Context, Function, FuncAttribute) (int, error)
	FuncSetAttribute(ctx Context, function Function, attribute FuncAttribute, value int) error
}

// How images that are not PTX begin.
const (
	CubinMagic  = "\x7fELF"
	FatbinMagic = "\x50\xed\x55\xba"
)

// JITOptions are options of the PTX compiler.
type JITOptions struct {
	// MaxRegisters is CU_JIT_MAX_REGISTERS, or zero for no limit.
	MaxRegisters uint32
}

// Param is where a kernel's parameter lies in its parameter buffer.
type Param struct{ Offset, Size uint32 }

// Streams is the calls that queue work and follow it.
type Streams interface {
	// StreamCreate makes a non-blocking stream, which lasts as long as the process.
	StreamCreate(ctx Context, priority int) (Stream, error)
	// StreamQuery reports whether the stream's work is done. CUDA_ERROR_NOT_READY is not an error.
	StreamQuery(Context, Stream) (bool, error)
	StreamSynchronize(Context, Stream) error

	// EventCreate makes an event, which lasts as long as the process.
	EventCreate(ctx Context, timing bool) (Event, error)
	// EventQuery is StreamQuery for the work before the event's latest record.
	EventQuery(Context, Event) (bool, error)
	// EventSynchronize also writes out what finished kernels have printed.
	EventSynchronize(Context, Event) error
	// EventElapsedTime gives milliseconds.
	EventElapsedTime(ctx Context, start, end Event) (float32, error)

	// GraphInstantiate makes a chain with one kernel node for each op of the
	// batch, all of which are OpLaunch. Their Stream is ignored. Where an op's
	// Value is 1, the next node may start as soon as this one has started
	// (CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER).
	GraphInstantiate(Context, *Batch) (Graph, error)
	GraphDestroy(Context, Graph) error

	// Submit makes the batch's calls in order, and stops at the first that fails.
	// It returns how many succeeded, and keeps no reference to the batch.
	Submit(Context, *Batch) (int, error)
}
