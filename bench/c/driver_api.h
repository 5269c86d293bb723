// The part of the CUDA driver API that the baseline uses, so that it builds with no toolkit.
#ifndef BENCH_DRIVER_API_H
#define BENCH_DRIVER_API_H

#include <stddef.h>

// With `-include cuda.h`, the real types and constants are used, and each signature is checked.
#ifndef CUDA_VERSION
typedef unsigned CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;

typedef struct {
  size_t srcXInBytes, srcY;
  unsigned srcMemoryType;
  const void *srcHost;
  CUdeviceptr srcDevice;
  void *srcArray;
  size_t srcPitch;
  size_t dstXInBytes, dstY;
  unsigned dstMemoryType;
  void *dstHost;
  CUdeviceptr dstDevice;
  void *dstArray;
  size_t dstPitch;
  size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;

enum {
  CUDA_ERROR_NOT_READY = 600,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_EVENT_DEFAULT = 0,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_MEMORYTYPE_UNIFIED = 4,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
  CU_STREAM_NON_BLOCKING = 1,
};
#endif

// Each entry is a symbol of libcuda.so.1 and its parameters.
#define DRIVER_CALLS(X)                                                                                  \
  X(cuInit, unsigned)                                                                                    \
  X(cuGetErrorName, CUresult, const char **)                                                             \
  X(cuDeviceGet, CUdevice *, int)                                                                        \
  X(cuDeviceGetName, char *, int, CUdevice)                                                              \
  X(cuDeviceGetAttribute, int *, unsigned, CUdevice)                                                     \
  X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                                     \
  X(cuDevicePrimaryCtxRelease_v2, CUdevice)                                                              \
  X(cuCtxSetCurrent, CUcontext)                                                                          \
  X(cuModuleLoadData, CUmodule *, const void *)                                                          \
  X(cuModuleUnload, CUmodule)                                                                            \
  X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                                           \
  X(cuModuleGetGlobal_v2, CUdeviceptr *, size_t *, CUmodule, const char *)                               \
  X(cuStreamCreate, CUstream *, unsigned)                                                                \
  X(cuStreamDestroy_v2, CUstream)                                                                        \
  X(cuStreamSynchronize, CUstream)                                                                       \
  X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                                                      \
  X(cuStreamBeginCapture_v2, CUstream, unsigned)                                                         \
  X(cuStreamEndCapture, CUstream, CUgraph *)                                                             \
  X(cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, unsigned long long)                             \
  X(cuGraphLaunch, CUgraphExec, CUstream)                                                                \
  X(cuGraphDestroy, CUgraph)                                                                             \
  X(cuGraphExecDestroy, CUgraphExec)                                                                     \
  X(cuEventCreate, CUevent *, unsigned)                                                                  \
  X(cuEventDestroy_v2, CUevent)                                                                          \
  X(cuEventRecord, CUevent, CUstream)                                                                    \
  X(cuEventQuery, CUevent)                                                                               \
  X(cuEventSynchronize, CUevent)                                                                         \
  X(cuEventElapsedTime, float *, CUevent, CUevent)                                                       \
  X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                                \
  X(cuMemFree_v2, CUdeviceptr)                                                                           \
  X(cuMemAllocHost_v2, void **, size_t)                                                                  \
  X(cuMemFreeHost, void *)                                                                               \
  X(cuPointerGetAttribute, void *, unsigned, CUdeviceptr)                                                \
  X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                           \
  X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                                 \
  X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                                       \
  X(cuMemsetD16Async, CUdeviceptr, unsigned short, size_t, CUstream)                                     \
  X(cuMemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream)                                           \
  X(cuMemsetD2D8Async, CUdeviceptr, size_t, unsigned char, size_t, size_t, CUstream)                     \
  X(cuMemsetD2D16Async, CUdeviceptr, size_t, unsigned short, size_t, size_t, CUstream)                   \
  X(cuMemsetD2D32Async, CUdeviceptr, size_t, unsigned, size_t, size_t, CUstream)                         \
  X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
    CUstream, void **, void **)

#ifdef CUDA_VERSION
#define SAME_AS_HEADER(name, ...) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), CUresult(__VA_ARGS__)), #name);
DRIVER_CALLS(SAME_AS_HEADER)
#endif

#endif
