// The part of cuda.h that pihost uses, so that it builds with no toolkit.
// TestDeclarationsMatchTheToolkit compiles this file after the real header,
// which then supplies the types.
#ifndef PIHOST_CUDA_API_H
#define PIHOST_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUdevice_attribute, CUdevice_P2PAttribute, CUfunction_attribute,
    CUpointer_attribute, CUmem_advise, CUjit_option, CUjitInputType;
typedef uintptr_t CUcontext, CUstream, CUevent, CUmodule, CUfunction, CUlinkState, CUgraph,
    CUgraphNode, CUgraphExec;
typedef uint64_t CUdeviceptr, CUmemGenericAllocationHandle;
typedef struct { char bytes[16]; } CUuuid;
typedef struct { int type, id; } CUmemLocation;
typedef struct { CUmemLocation location; int flags; } CUmemAccessDesc;
typedef struct {
  int type, requestedHandleTypes;
  CUmemLocation location;
  uint64_t win32HandleMetaData, allocFlags;
} CUmemAllocationProp;
typedef struct {
  size_t srcXInBytes, srcY;
  int srcMemoryType;
  uint64_t srcHost, srcDevice, srcArray;
  size_t srcPitch, dstXInBytes, dstY;
  int dstMemoryType;
  uint64_t dstHost, dstDevice, dstArray;
  size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;
typedef struct {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  void **kernelParams, **extra;
  uintptr_t kern, ctx;
} CUDA_KERNEL_NODE_PARAMS;
typedef struct { unsigned char from_port, to_port, type, reserved[5]; } CUgraphEdgeData;
#define CONSTANT(name, value) enum { name = value }
#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#else
#define CONSTANT(name, value) _Static_assert(name == value, #name)
#endif

CONSTANT(CU_STREAM_NON_BLOCKING, 1);
CONSTANT(CU_EVENT_DISABLE_TIMING, 2);
CONSTANT(CU_MEM_ATTACH_GLOBAL, 1);
CONSTANT(CU_MEMHOSTALLOC_PORTABLE, 1);
CONSTANT(CU_MEMHOSTALLOC_DEVICEMAP, 2);
CONSTANT(CU_MEMHOSTREGISTER_PORTABLE, 1);
CONSTANT(CU_MEMHOSTREGISTER_DEVICEMAP, 2);
CONSTANT(CU_MEMORYTYPE_UNIFIED, 4);
CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8);
CONSTANT(CU_MEM_LOCATION_TYPE_DEVICE, 1);
CONSTANT(CU_MEM_LOCATION_TYPE_HOST, 2);
CONSTANT(CU_MEM_ALLOCATION_TYPE_PINNED, 1);
CONSTANT(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3);
CONSTANT(CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1);
CONSTANT(CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER, 2);
CONSTANT(CU_JIT_MAX_REGISTERS, 0);
CONSTANT(CU_JIT_INFO_LOG_BUFFER, 3);
CONSTANT(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4);
CONSTANT(CU_JIT_ERROR_LOG_BUFFER, 5);
CONSTANT(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6);
CONSTANT(CU_JIT_INPUT_CUBIN, 0);
CONSTANT(CU_JIT_INPUT_PTX, 1);
CONSTANT(CU_JIT_INPUT_FATBINARY, 2);

#define LAYOUT(type, size, field, offset) \
  _Static_assert(sizeof(type) == size && offsetof(type, field) == offset, #type "." #field)
LAYOUT(CUgraphEdgeData, 8, type, 2);
LAYOUT(CUmemAccessDesc, 12, flags, 8);
LAYOUT(CUmemAllocationProp, 32, location, 8);
LAYOUT(CUDA_MEMCPY2D, 128, srcDevice, 32);
LAYOUT(CUDA_MEMCPY2D, 128, dstMemoryType, 72);
LAYOUT(CUDA_MEMCPY2D, 128, dstDevice, 88);
LAYOUT(CUDA_MEMCPY2D, 128, Height, 120);
LAYOUT(CUDA_KERNEL_NODE_PARAMS, 72, sharedMemBytes, 32);
LAYOUT(CUDA_KERNEL_NODE_PARAMS, 72, extra, 48);

// CALLS lists each entry point as X(symbol, (parameters), (arguments)).
#define CALLS(X) \
  X(cuInit, (unsigned a), (a)) \
  X(cuDriverGetVersion, (int *a), (a)) \
  X(cuDeviceGetCount, (int *a), (a)) \
  X(cuDeviceGetName, (char *a, int b, CUdevice c), (a, b, c)) \
  X(cuDeviceGetUuid_v2, (CUuuid *a, CUdevice b), (a, b)) \
  X(cuDeviceTotalMem_v2, (size_t *a, CUdevice b), (a, b)) \
  X(cuDeviceGetAttribute, (int *a, CUdevice_attribute b, CUdevice c), (a, b, c)) \
  X(cuDeviceGetP2PAttribute, (int *a, CUdevice_P2PAttribute b, CUdevice c, CUdevice d), (a, b, c, d)) \
  X(cuDevicePrimaryCtxRetain, (CUcontext *a, CUdevice b), (a, b)) \
  X(cuCtxSetCurrent, (CUcontext a), (a)) \
  X(cuCtxGetDevice, (CUdevice *a), (a)) \
  X(cuCtxEnablePeerAccess, (CUcontext a, unsigned b), (a, b)) \
  X(cuCtxDisablePeerAccess, (CUcontext a), (a)) \
  X(cuCtxGetStreamPriorityRange, (int *a, int *b), (a, b)) \
  X(cuMemGetInfo_v2, (size_t *a, size_t *b), (a, b)) \
  X(cuMemAlloc_v2, (CUdeviceptr *a, size_t b), (a, b)) \
  X(cuMemAllocManaged, (CUdeviceptr *a, size_t b, unsigned c), (a, b, c)) \
  X(cuMemFree_v2, (CUdeviceptr a), (a)) \
  X(cuMemHostAlloc, (void **a, size_t b, unsigned c), (a, b, c)) \
  X(cuMemHostRegister_v2, (void *a, size_t b, unsigned c), (a, b, c)) \
  X(cuMemHostUnregister, (void *a), (a)) \
  X(cuMemHostGetDevicePointer_v2, (CUdeviceptr *a, void *b, unsigned c), (a, b, c)) \
  X(cuMemAddressReserve, (CUdeviceptr *a, size_t b, size_t c, CUdeviceptr d, unsigned long long e), (a, b, c, d, e)) \
  X(cuMemAddressFree, (CUdeviceptr a, size_t b), (a, b)) \
  X(cuMemCreate, (CUmemGenericAllocationHandle *a, size_t b, const CUmemAllocationProp *c, unsigned long long d), (a, b, c, d)) \
  X(cuMemRelease, (CUmemGenericAllocationHandle a), (a)) \
  X(cuMemMap, (CUdeviceptr a, size_t b, size_t c, CUmemGenericAllocationHandle d, unsigned long long e), (a, b, c, d, e)) \
  X(cuMemUnmap, (CUdeviceptr a, size_t b), (a, b)) \
  X(cuMemSetAccess, (CUdeviceptr a, size_t b, const CUmemAccessDesc *c, size_t d), (a, b, c, d)) \
  X(cuPointerGetAttribute, (void *a, CUpointer_attribute b, CUdeviceptr c), (a, b, c)) \
  X(cuMemAdvise_v2, (CUdeviceptr a, size_t b, CUmem_advise c, CUmemLocation d), (a, b, c, d)) \
  X(cuModuleLoadDataEx, (CUmodule *a, const void *b, unsigned c, CUjit_option *d, void **e), (a, b, c, d, e)) \
  X(cuLinkCreate_v2, (unsigned a, CUjit_option *b, void **c, CUlinkState *d), (a, b, c, d)) \
  X(cuLinkAddData_v2, (CUlinkState a, CUjitInputType b, void *c, size_t d, const char *e, unsigned f, CUjit_option *g, void **h), (a, b, c, d, e, f, g, h)) \
  X(cuLinkComplete, (CUlinkState a, void **b, size_t *c), (a, b, c)) \
  X(cuLinkDestroy, (CUlinkState a), (a)) \
  X(cuModuleUnload, (CUmodule a), (a)) \
  X(cuModuleGetFunctionCount, (unsigned *a, CUmodule b), (a, b)) \
  X(cuModuleEnumerateFunctions, (CUfunction *a, unsigned b, CUmodule c), (a, b, c)) \
  X(cuModuleGetFunction, (CUfunction *a, CUmodule b, const char *c), (a, b, c)) \
  X(cuModuleGetGlobal_v2, (CUdeviceptr *a, size_t *b, CUmodule c, const char *d), (a, b, c, d)) \
  X(cuFuncGetName, (const char **a, CUfunction b), (a, b)) \
  X(cuFuncGetParamInfo, (CUfunction a, size_t b, size_t *c, size_t *d), (a, b, c, d)) \
  X(cuFuncGetAttribute, (int *a, CUfunction_attribute b, CUfunction c), (a, b, c)) \
  X(cuFuncSetAttribute, (CUfunction a, CUfunction_attribute b, int c), (a, b, c)) \
  X(cuStreamCreateWithPriority, (CUstream *a, unsigned b, int c), (a, b, c)) \
  X(cuStreamQuery, (CUstream a), (a)) \
  X(cuStreamSynchronize, (CUstream a), (a)) \
  X(cuEventCreate, (CUevent *a, unsigned b), (a, b)) \
  X(cuEventRecord, (CUevent a, CUstream b), (a, b)) \
  X(cuEventQuery, (CUevent a), (a)) \
  X(cuEventSynchronize, (CUevent a), (a)) \
  X(cuGraphCreate, (CUgraph *a, unsigned b), (a, b)) \
  X(cuGraphAddKernelNode_v2, (CUgraphNode *a, CUgraph b, const CUgraphNode *c, size_t d, const CUDA_KERNEL_NODE_PARAMS *e), (a, b, c, d, e)) \
  X(cuGraphAddDependencies_v2, (CUgraph a, const CUgraphNode *b, const CUgraphNode *c, const CUgraphEdgeData *d, size_t e), (a, b, c, d, e)) \
  X(cuGraphInstantiateWithFlags, (CUgraphExec *a, CUgraph b, unsigned long long c), (a, b, c)) \
  X(cuGraphExecKernelNodeSetParams_v2, (CUgraphExec a, CUgraphNode b, const CUDA_KERNEL_NODE_PARAMS *c), (a, b, c)) \
  X(cuGraphLaunch, (CUgraphExec a, CUstream b), (a, b)) \
  X(cuGraphExecDestroy, (CUgraphExec a), (a)) \
  X(cuGraphDestroy, (CUgraph a), (a)) \
  X(cuLaunchKernel, (CUfunction a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f, unsigned g, unsigned h, CUstream i, void **j, void **k), (a, b, c, d, e, f, g, h, i, j, k)) \
  X(cuMemcpyAsync, (CUdeviceptr a, CUdeviceptr b, size_t c, CUstream d), (a, b, c, d)) \
  X(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *a, CUstream b), (a, b)) \
  X(cuMemsetD8Async, (CUdeviceptr a, unsigned char b, size_t c, CUstream d), (a, b, c, d)) \
  X(cuMemsetD16Async, (CUdeviceptr a, unsigned short b, size_t c, CUstream d), (a, b, c, d)) \
  X(cuMemsetD32Async, (CUdeviceptr a, unsigned b, size_t c, CUstream d), (a, b, c, d)) \
  X(cuMemsetD2D8Async, (CUdeviceptr a, size_t b, unsigned char c, size_t d, size_t e, CUstream f), (a, b, c, d, e, f)) \
  X(cuMemPrefetchAsync_v2, (CUdeviceptr a, size_t b, CUmemLocation c, unsigned d, CUstream e), (a, b, c, d, e)) \
  X(cuStreamWriteValue32_v2, (CUstream a, CUdeviceptr b, uint32_t c, unsigned d), (a, b, c, d)) \
  X(cuStreamWaitEvent, (CUstream a, CUevent b, unsigned c), (a, b, c)) \
  X(cuEventElapsedTime, (float *a, CUevent b, CUevent c), (a, b, c))

#endif
