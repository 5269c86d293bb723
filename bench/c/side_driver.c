// The layer over the CUDA driver: the native baseline. It makes the driver calls that upstream's
// adapter makes, and leaves out the adapter's locks, reference counts and argument checks.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "driver_api.h"

#define FIELD(name, ...) CUresult (*name)(__VA_ARGS__);
static struct {
  DRIVER_CALLS(FIELD)
} driver;

#define CALL(name, ...) check(driver.name(__VA_ARGS__), #name)

enum { COMPUTE_STREAMS = 128, TRANSFER_STREAMS = 64, MAX_ARGS = 8 };

struct stream {
  CUstream handle; // made on first use
  uint64_t commands;
  bool reused, behind_barrier;
};

struct queue {
  queue_kind kind;
  unsigned next_compute, next_transfer;
  CUevent barrier, joined;
  CUstream clock; // an idle stream, for the time at which a command was queued
  unsigned stream_count;
  struct stream streams[];
};

struct event {
  CUevent queued, start, end;
  struct queue *queue;
  struct stream *stream;
  uint64_t position;
};

struct kernel {
  CUfunction function;
  uint64_t values[MAX_ARGS];
  void *args[MAX_ARGS];
};

struct recording {
  struct queue *queue;
  CUgraphExec graph;
};

static CUdevice device;

static void check(CUresult result, const char *call) {
  if (!result) return;
  const char *name = NULL;
  driver.cuGetErrorName(result, &name);
  fail("%s gave %u %s", call, (unsigned)result, name ? name : "");
}

const char *device_open(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) fail("%s", dlerror());
#define LOAD(name, ...) \
  if (!(driver.name = dlsym(library, #name))) fail("%s", dlerror());
  DRIVER_CALLS(LOAD)
  static char name[256];
  CUcontext context;
  CALL(cuInit, 0);
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDeviceGetName, name, sizeof name, device);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  return name;
}

void device_close(void) { CALL(cuDevicePrimaryCtxRelease_v2, device); }

uint32_t device_max_group(void) {
  int items;
  CALL(cuDeviceGetAttribute, &items, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device);
  return items;
}

program program_build(const char *ptx) {
  CUmodule module;
  CALL(cuModuleLoadData, &module, ptx);
  return (program)module;
}

void program_release(program p) { CALL(cuModuleUnload, (CUmodule)p); }

kernel kernel_create(program p, const char *name) {
  struct kernel *k = calloc(1, sizeof *k);
  CALL(cuModuleGetFunction, &k->function, (CUmodule)p, name);
  for (int i = 0; i < MAX_ARGS; i++) k->args[i] = &k->values[i];
  return (kernel)k;
}

void kernel_release(kernel k) { free((void *)k); }
void set_pointer(kernel k, unsigned index, address at) { memcpy(((struct kernel *)k)->args[index], &at, sizeof at); }
void set_word(kernel k, unsigned index, uint32_t word) { memcpy(((struct kernel *)k)->args[index], &word, sizeof word); }

queue queue_create(queue_kind kind) {
  unsigned count = kind == OUT_OF_ORDER ? COMPUTE_STREAMS + TRANSFER_STREAMS : 1;
  struct queue *q = calloc(1, sizeof *q + count * sizeof *q->streams);
  q->kind = kind;
  q->stream_count = count;
  if (kind == PROFILING) CALL(cuStreamCreate, &q->clock, CU_STREAM_NON_BLOCKING);
  return (queue)q;
}

void queue_finish(queue handle) {
  struct queue *q = (struct queue *)handle;
  for (unsigned i = 0; i < q->stream_count; i++) {
    if (q->streams[i].handle) CALL(cuStreamSynchronize, q->streams[i].handle);
  }
}

void queue_release(queue handle) {
  struct queue *q = (struct queue *)handle;
  queue_finish(handle);
  for (unsigned i = 0; i < q->stream_count; i++) {
    if (q->streams[i].handle) CALL(cuStreamDestroy_v2, q->streams[i].handle);
  }
  if (q->clock) CALL(cuStreamDestroy_v2, q->clock);
  if (q->barrier) CALL(cuEventDestroy_v2, q->barrier);
  if (q->joined) CALL(cuEventDestroy_v2, q->joined);
  free(q);
}

// A compute command follows its dependency on the same stream if nothing else has, and that
// stream then skips a turn. Otherwise streams take turns.
static struct stream *choose_stream(struct queue *q, bool transfer, const struct event *after) {
  if (q->kind != OUT_OF_ORDER) return q->streams;
  if (transfer) return &q->streams[COMPUTE_STREAMS + q->next_transfer++ % TRANSFER_STREAMS];
  if (after && after->queue == q && after->stream < q->streams + COMPUTE_STREAMS &&
      after->position == after->stream->commands) {
    after->stream->reused = true;
    return after->stream;
  }
  for (;;) {
    struct stream *s = &q->streams[q->next_compute++ % COMPUTE_STREAMS];
    if (!s->reused) return s;
    s->reused = false;
  }
}

// Gives the stream for a command, with its waits in place, and creates its event.
static CUstream begin(queue handle, bool transfer, event wait_for, event *done) {
  struct queue *q = (struct queue *)handle;
  const struct event *after = (struct event *)wait_for;
  struct stream *s = choose_stream(q, transfer, after);
  if (!s->handle) CALL(cuStreamCreate, &s->handle, CU_STREAM_NON_BLOCKING);
  if (s->behind_barrier) CALL(cuStreamWaitEvent, s->handle, q->barrier, 0);
  if (after && after->stream != s) CALL(cuStreamWaitEvent, s->handle, after->end, 0);
  s->behind_barrier = false;
  s->commands++;
  if (!done) return s->handle;

  struct event *e = malloc(sizeof *e);
  *e = (struct event){.queue = q, .stream = s, .position = s->commands};
  CALL(cuEventCreate, &e->end, q->kind == PROFILING ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  if (q->kind == PROFILING) {
    CALL(cuEventCreate, &e->queued, CU_EVENT_DEFAULT);
    CALL(cuEventCreate, &e->start, CU_EVENT_DEFAULT);
    CALL(cuEventRecord, e->queued, q->clock);
    CALL(cuEventRecord, e->start, s->handle);
  }
  *done = (event)e;
  return s->handle;
}

static void end(CUstream stream, event *done) {
  if (done) CALL(cuEventRecord, ((struct event *)*done)->end, stream);
}

// Shared memory is plain device memory here, with a pinned copy if the CPU ever looks at it.
memory usm_alloc(memory_kind kind, size_t size) {
  memory m = {.kind = kind, .size = size};
  if (kind == HOST) {
    CALL(cuMemAllocHost_v2, &m.view, size);
    m.at = (uintptr_t)m.view;
  } else {
    CUdeviceptr at;
    CALL(cuMemAlloc_v2, &at, size);
    m.at = at;
  }
  return m;
}

void usm_free(memory m) {
  if (m.kind != HOST) CALL(cuMemFree_v2, m.at);
  if (m.view) CALL(cuMemFreeHost, m.view);
}

address usm_base(address inside) {
  CUdeviceptr base;
  CALL(cuPointerGetAttribute, &base, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, inside);
  return base;
}

void *memory_view(memory *m) {
  if (!m->view) CALL(cuMemAllocHost_v2, &m->view, m->size);
  return m->view;
}

void shared_to_device(queue q, memory *m) { copy(q, false, m->at, (uintptr_t)memory_view(m), m->size, NO_EVENT, NULL); }
void shared_to_host(queue q, memory *m) { copy(q, true, (uintptr_t)memory_view(m), m->at, m->size, NO_EVENT, NULL); }

void launch(queue q, kernel handle, uint32_t items, event after, event *done) {
  struct kernel *k = (struct kernel *)handle;
  CUstream stream = begin(q, false, after, done);
  CALL(cuLaunchKernel, k->function, (items + GROUP - 1) / GROUP, 1, 1, GROUP, 1, 1, 0, stream, k->args, NULL);
  end(stream, done);
}

void copy(queue q, bool blocking, address to, address from, size_t size, event after, event *done) {
  CUstream stream = begin(q, true, after, done);
  CALL(cuMemcpyAsync, to, from, size, stream);
  end(stream, done);
  if (blocking) CALL(cuStreamSynchronize, stream);
}

void copy_rows(queue q, address to, address from, size_t pitch, size_t width, size_t height, event *done) {
  CUDA_MEMCPY2D rows = {
      .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = from, .srcPitch = pitch,
      .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = to,   .dstPitch = pitch,
      .WidthInBytes = width,                  .Height = height,
  };
  CUstream stream = begin(q, true, NO_EVENT, done);
  CALL(cuMemcpy2DAsync_v2, &rows, stream);
  end(stream, done);
}

// Fills everything with the pattern's first word, then each further word in a strided pass.
void fill(queue q, address at, const void *pattern, size_t pattern_size, size_t size, event *done) {
  size_t word_size = pattern_size % 4 == 0 ? 4 : pattern_size % 2 == 0 ? 2 : 1, repeats = size / pattern_size;
  CUstream stream = begin(q, false, NO_EVENT, done);
  for (size_t offset = 0; offset < pattern_size; offset += word_size) {
    uint32_t word = 0;
    memcpy(&word, (const char *)pattern + offset, word_size);
    if (offset == 0) {
      if (word_size == 4) CALL(cuMemsetD32Async, at, word, size / 4, stream);
      if (word_size == 2) CALL(cuMemsetD16Async, at, word, size / 2, stream);
      if (word_size == 1) CALL(cuMemsetD8Async, at, word, size, stream);
    } else {
      if (word_size == 4) CALL(cuMemsetD2D32Async, at + offset, pattern_size, word, 1, repeats, stream);
      if (word_size == 2) CALL(cuMemsetD2D16Async, at + offset, pattern_size, word, 1, repeats, stream);
      if (word_size == 1) CALL(cuMemsetD2D8Async, at + offset, pattern_size, word, 1, repeats, stream);
    }
  }
  end(stream, done);
}

// Joins the streams used since the last barrier into one event, which each stream then waits for.
void barrier(queue handle, event *done) {
  struct queue *q = (struct queue *)handle;
  if (!q->barrier) {
    CALL(cuEventCreate, &q->barrier, CU_EVENT_DISABLE_TIMING);
    CALL(cuEventCreate, &q->joined, CU_EVENT_DISABLE_TIMING);
  }
  CUstream stream = begin(handle, false, NO_EVENT, done);
  for (struct stream *s = q->streams; s < q->streams + q->stream_count; s++) {
    if (s->handle && s->handle != stream && !s->behind_barrier) {
      CALL(cuEventRecord, q->joined, s->handle);
      CALL(cuStreamWaitEvent, stream, q->joined, 0);
    }
    s->behind_barrier = s->handle != stream;
  }
  CALL(cuEventRecord, q->barrier, stream);
  end(stream, done);
}

// The adapter drops a hint once it has found that the memory is not managed.
void prefetch(queue q, address at, size_t size, event *done) {
  (void)size;
  unsigned managed = 0;
  CUstream stream = begin(q, true, NO_EVENT, done);
  CALL(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, at);
  end(stream, done);
}

void advise(queue q, address at, size_t size, event *done) { prefetch(q, at, size, done); }

static address find_global(program p, const char *name) {
  CUdeviceptr at;
  size_t size;
  CALL(cuModuleGetGlobal_v2, &at, &size, (CUmodule)p, name);
  return at;
}

void write_global(queue q, program p, const char *name, address from, size_t size, event *done) {
  copy(q, false, find_global(p, name), from, size, NO_EVENT, done);
}

void read_global(queue q, program p, const char *name, address to, size_t size, event *done) {
  copy(q, true, to, find_global(p, name), size, NO_EVENT, done);
}

recording recording_begin(queue q) {
  struct recording *r = calloc(1, sizeof *r);
  r->queue = (struct queue *)q;
  CALL(cuStreamBeginCapture_v2, begin(q, false, NO_EVENT, NULL), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  return (recording)r;
}

void recording_add(recording r, kernel k, uint32_t items) {
  launch((queue)((struct recording *)r)->queue, k, items, NO_EVENT, NULL);
}

void recording_end(recording handle) {
  struct recording *r = (struct recording *)handle;
  CUgraph graph;
  CALL(cuStreamEndCapture, r->queue->streams->handle, &graph);
  CALL(cuGraphInstantiateWithFlags, &r->graph, graph, 0);
  CALL(cuGraphDestroy, graph);
}

void recording_replay(recording handle, event *done) {
  struct recording *r = (struct recording *)handle;
  CUstream stream = begin((queue)r->queue, false, NO_EVENT, done);
  CALL(cuGraphLaunch, r->graph, stream);
  end(stream, done);
}

void recording_release(recording r) {
  CALL(cuGraphExecDestroy, ((struct recording *)r)->graph);
  free((void *)r);
}

void event_wait(event e) { CALL(cuEventSynchronize, ((struct event *)e)->end); }

bool event_is_complete(event e) {
  CUresult result = driver.cuEventQuery(((struct event *)e)->end);
  if (result == CUDA_ERROR_NOT_READY) return false;
  check(result, "cuEventQuery");
  return true;
}

uint64_t event_nanoseconds(event handle) {
  struct event *e = (struct event *)handle;
  float milliseconds;
  event_wait(handle);
  CALL(cuEventElapsedTime, &milliseconds, e->start, e->end);
  return milliseconds * 1e6;
}

void event_release(event handle) {
  struct event *e = (struct event *)handle;
  CALL(cuEventDestroy_v2, e->end);
  if (e->start) {
    CALL(cuEventDestroy_v2, e->queued);
    CALL(cuEventDestroy_v2, e->start);
  }
  free(e);
}
