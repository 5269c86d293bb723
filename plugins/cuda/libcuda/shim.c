#define _GNU_SOURCE
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define DEFINE(symbol, parameters, arguments) \
  static CUresult(*symbol) parameters;        \
  CUresult call_##symbol parameters { return symbol arguments; }
CALLS(DEFINE)

int shim_load(const char **problem) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!library) {
    *problem = dlerror();
    return 1;
  }
#define FIND(symbol, parameters, arguments) \
  if (!(symbol = dlsym(library, #symbol))) { \
    *problem = #symbol;                      \
    return 2;                                \
  }
  CALLS(FIND)
  return 0;
}

// A node can be updated only while the graph that it came from exists.
typedef struct {
  CUgraph graph;
  CUgraphExec exec;
  CUgraphNode nodes[];
} chain;

// launch is a kernel's parameters with the storage that they point into.
typedef struct {
  CUDA_KERNEL_NODE_PARAMS node;
  size_t size;
  void *extra[5];
} launch;

static const CUDA_KERNEL_NODE_PARAMS *describe(launch *l, const shim_op *op, char *params) {
  *l = (launch){
      .node = {op->function, op->grid[0], op->grid[1], op->grid[2], op->block[0], op->block[1],
               op->block[2], op->shared_bytes, .extra = op->param_size ? l->extra : NULL},
      .size = op->param_size,
      .extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, params + op->param_offset,
                CU_LAUNCH_PARAM_BUFFER_SIZE, &l->size, CU_LAUNCH_PARAM_END},
  };
  return &l->node;
}

static CUresult perform(const shim_op *op, char *params) {
  launch l;
  chain *c = (chain *)op->graph;
  switch (op->kind) {
  case OP_LAUNCH:
    return cuLaunchKernel(op->function, op->grid[0], op->grid[1], op->grid[2], op->block[0],
                          op->block[1], op->block[2], op->shared_bytes, op->stream, NULL,
                          describe(&l, op, params)->extra);
  case OP_MEMCPY:
    return cuMemcpyAsync(op->dst, op->src, op->width, op->stream);
  case OP_MEMCPY_2D:
    return cuMemcpy2DAsync_v2(&(CUDA_MEMCPY2D){
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = op->src, .srcPitch = op->src_pitch,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = op->dst, .dstPitch = op->dst_pitch,
        .WidthInBytes = op->width, .Height = op->height}, op->stream);
  case OP_MEMSET_8:
    return cuMemsetD8Async(op->dst, op->value, op->width, op->stream);
  case OP_MEMSET_16:
    return cuMemsetD16Async(op->dst, op->value, op->width, op->stream);
  case OP_MEMSET_32:
    return cuMemsetD32Async(op->dst, op->value, op->width, op->stream);
  case OP_MEMSET_2D:
    return cuMemsetD2D8Async(op->dst, op->dst_pitch, op->value, op->width, op->height, op->stream);
  case OP_PREFETCH:
    return cuMemPrefetchAsync_v2(op->dst, op->width,
                                 (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, op->value}, 0, op->stream);
  case OP_EVENT_RECORD:
    return cuEventRecord(op->event, op->stream);
  case OP_WRITE_VALUE:
    return cuStreamWriteValue32_v2(op->stream, op->dst, op->value, 0);
  case OP_WAIT_EVENT:
    return cuStreamWaitEvent(op->stream, op->event, 0);
  case OP_GRAPH_SET_NODE:
    return cuGraphExecKernelNodeSetParams_v2(c->exec, c->nodes[op->value], describe(&l, op, params));
  case OP_GRAPH_LAUNCH:
    return cuGraphLaunch(c->exec, op->stream);
  }
  abort();
}

shim_outcome shim_submit(const shim_op *ops, uint32_t count, char *params) {
  shim_outcome outcome = {0, 0};
  while (outcome.done < count && !(outcome.result = perform(&ops[outcome.done], params)))
    outcome.done++;
  return outcome;
}

CUresult shim_graph_create(uint64_t *graph, const shim_op *ops, uint32_t count, char *params) {
  chain *c = calloc(1, sizeof(chain) + count * sizeof(CUgraphNode));
  if (!c) abort();
  launch l;
  CUresult result = cuGraphCreate(&c->graph, 0);
  const CUgraphEdgeData after_end = {0}, after_start = {
      .from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER, .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  for (uint32_t i = 0; i < count && !result; i++) {
    result = cuGraphAddKernelNode_v2(&c->nodes[i], c->graph, NULL, 0, describe(&l, &ops[i], params));
    if (i && !result)
      result = cuGraphAddDependencies_v2(c->graph, &c->nodes[i - 1], &c->nodes[i],
                                         ops[i - 1].value ? &after_start : &after_end, 1);
  }
  if (!result) result = cuGraphInstantiateWithFlags(&c->exec, c->graph, 0);
  if (result)
    shim_graph_destroy((uintptr_t)c);
  else
    *graph = (uintptr_t)c;
  return result;
}

CUresult shim_graph_destroy(uint64_t graph) {
  chain *c = (chain *)graph;
  CUresult result = c->exec ? cuGraphExecDestroy(c->exec) : 0;
  if (c->graph) cuGraphDestroy(c->graph);
  free(c);
  return result;
}

shim_jit *shim_jit_new(unsigned max_registers) {
  shim_jit *jit = malloc(sizeof *jit);
  if (!jit) abort();
  void *size = (void *)(SHIM_LOG_SIZE - 1);
  *jit = (shim_jit){
      .count = max_registers ? 5 : 4,
      .options = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS},
      .values = {jit->info, size, jit->errors, size, (void *)(uintptr_t)max_registers},
  };
  return jit;
}

int shim_alias(void **alias, uintptr_t at, void *pages, size_t size) {
  // mremap would replace whatever lies there, so claim the address first.
  *alias = mmap((void *)at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (*alias == MAP_FAILED) return errno;
  if (mremap(pages, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, *alias) != MAP_FAILED) return 0;
  int cause = errno;
  munmap(*alias, size);
  return cause;
}

CUresult shim_unalias(uintptr_t at, size_t size) {
  CUresult result = cuMemHostUnregister((void *)at);
  munmap((void *)at, size);
  return result;
}

void shim_flush_stdout(void) { fflush(stdout); }
