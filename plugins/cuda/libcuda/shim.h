// What Go calls: each driver call as call_SYMBOL, and the few loops and
// structures that are better made in C.
#include "api.h"

#define DECLARE(symbol, parameters, arguments) CUresult call_##symbol parameters;
CALLS(DECLARE)

// shim_load opens the driver. It returns 0, or else sets problem and returns 1
// if there is no library and 2 if it lacks a call.
int shim_load(const char **problem);

// shim_op and the kinds are driver.Op and driver.OpKind.
typedef struct {
  uint32_t kind, value;
  uint64_t command, stream, event, graph;
  uint64_t dst, src, dst_pitch, src_pitch, width, height;
  uint64_t function;
  uint32_t grid[3], block[3], shared_bytes, param_offset, param_size;
} shim_op;

enum {
  OP_LAUNCH, OP_MEMCPY, OP_MEMCPY_2D, OP_MEMSET_8, OP_MEMSET_16, OP_MEMSET_32, OP_MEMSET_2D,
  OP_PREFETCH, OP_EVENT_RECORD, OP_WRITE_VALUE, OP_WAIT_EVENT, OP_GRAPH_SET_NODE, OP_GRAPH_LAUNCH
};

// shim_outcome says how many ops succeeded, and why the next one did not.
typedef struct { uint32_t done; CUresult result; } shim_outcome;
shim_outcome shim_submit(const shim_op *ops, uint32_t count, char *params);

CUresult shim_graph_create(uint64_t *graph, const shim_op *ops, uint32_t count, char *params);
CUresult shim_graph_destroy(uint64_t graph);

// shim_jit holds the compiler's options, which must stay put while a link lasts.
enum { SHIM_LOG_SIZE = 1 << 15 };
typedef struct {
  unsigned count;
  CUjit_option options[5];
  void *values[5];
  char info[SHIM_LOG_SIZE], errors[SHIM_LOG_SIZE];
} shim_jit;
shim_jit *shim_jit_new(unsigned max_registers);

// shim_alias maps pages again at an address, and returns errno.
int shim_alias(void **alias, uintptr_t at, void *pages, size_t size);
CUresult shim_unalias(uintptr_t at, size_t size);

void shim_flush_stdout(void);
