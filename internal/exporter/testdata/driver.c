// A stand-in for libcuda that runs as little as it may: a command runs only when
// something waits for it, so an order that the program has lost shows as wrong bytes.
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  CUevent after;
  CUDA_MEMCPY2D copy;
  CUdeviceptr to;
  size_t pitch, width, height, word;
  unsigned value;
  const char *kernel;
  uint64_t args[4], items;
} Command;
struct CUstream_st { Command commands[1024]; int queued, done; };
struct CUevent_st { CUstream stream; int position; };
static uint32_t bias;

static void launch(const Command *c, uint64_t i) {
  uint32_t *first = (uint32_t *)c->args[0], value = c->args[1];
  if (!strcmp(c->kernel, "add")) first[i] += value;
  if (!strcmp(c->kernel, "slow_write")) first[i] = value;
  if (!strcmp(c->kernel, "count_items")) ++*first;
  if (!strcmp(c->kernel, "copy_items")) first[i] = ((uint32_t *)c->args[1])[i];
  if (!strcmp(c->kernel, "mix")) first[0] = value + (c->args[1] >> 32) + bias, first[1] = c->args[3];
  for (; !strcmp(c->kernel, "add_list") && first; first = *(uint32_t **)first) first[2] += value;
}

static CUresult run(CUstream s, int until) {
  for (; s->done < until; s->done++) {
    const Command *c = &s->commands[s->done];
    if (c->after) run(c->after->stream, c->after->position);
    for (size_t y = 0; y < c->copy.Height; y++)
      memcpy((char *)c->copy.dstDevice + y * c->copy.dstPitch, (char *)c->copy.srcDevice + y * c->copy.srcPitch, c->copy.WidthInBytes);
    for (size_t y = 0; y < c->height; y++)
      for (size_t x = 0; x < c->width; x++) memcpy((char *)c->to + y * c->pitch + x * c->word, &c->value, c->word);
    for (uint64_t i = 0; i < c->items; i++) launch(c, i);
  }
  return CUDA_SUCCESS;
}

static CUresult add(CUstream s, Command c) {
  s->commands[s->queued++] = c;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { return 0; }
CUresult cuGetErrorName(CUresult r, const char **name) { return *name = "an error", 0; }
CUresult cuDeviceGet(CUdevice *d, int ordinal) { return *d = ordinal, 0; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute a, CUdevice d) { return *value = 0, 0; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *c, CUdevice d) { return *c = NULL, 0; }
CUresult cuCtxSetCurrent(CUcontext c) { return 0; }
CUresult cuStreamCreate(CUstream *s, unsigned flags) { return *s = calloc(1, sizeof **s), 0; }
CUresult cuStreamSynchronize(CUstream s) { return run(s, s->queued); }
CUresult cuStreamWaitEvent(CUstream s, CUevent e, unsigned flags) { return add(s, (Command){.after = e}); }
CUresult cuEventCreate(CUevent *e, unsigned flags) { return *e = malloc(sizeof **e), 0; }
CUresult cuEventRecord(CUevent e, CUstream s) { return *e = (struct CUevent_st){s, s->queued}, 0; }
CUresult cuEventSynchronize(CUevent e) { return run(e->stream, e->position); }
CUresult cuEventQuery(CUevent e) { return cuEventSynchronize(e); }
CUresult cuMemAllocHost(void **p, size_t size) { return *p = memset(malloc(size), 0xA5, size), 0; }
CUresult cuMemAlloc(CUdeviceptr *p, size_t size) { return size ? cuMemAllocHost((void **)p, size) : CUDA_ERROR_INVALID_VALUE; }
CUresult cuMemAllocManaged(CUdeviceptr *p, size_t size, unsigned flags) { return cuMemAlloc(p, size); }
CUresult cuMemFreeHost(void *p) { return *(char *)p = 0xEE, 0; }
CUresult cuMemFree(CUdeviceptr p) { return cuMemFreeHost((void *)p); }
#if CUDA_VERSION >= 13000
// The device has no concurrent managed access.
CUresult cuMemPrefetchAsync(CUdeviceptr p, size_t size, CUmemLocation to, unsigned flags, CUstream s) { return CUDA_ERROR_INVALID_DEVICE; }
CUresult cuMemAdvise(CUdeviceptr p, size_t size, CUmem_advise advice, CUmemLocation to) { return CUDA_ERROR_INVALID_DEVICE; }
#else
CUresult cuMemPrefetchAsync(CUdeviceptr p, size_t size, CUdevice to, CUstream s) { return CUDA_ERROR_INVALID_DEVICE; }
CUresult cuMemAdvise(CUdeviceptr p, size_t size, CUmem_advise advice, CUdevice to) { return CUDA_ERROR_INVALID_DEVICE; }
#endif
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream s) { return add(s, (Command){.copy = *copy}); }
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream s) {
  return add(s, (Command){.copy = {.dstDevice = to, .srcDevice = from, .WidthInBytes = size, .Height = 1}});
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height, CUstream s) {
  return add(s, (Command){.to = to, .pitch = pitch, .width = width, .height = height, .word = 1, .value = value});
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream s) { return cuMemsetD2D8Async(to, 0, value, count, 1, s); }
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream s) {
  return add(s, (Command){.to = to, .width = count, .height = 1, .word = 4, .value = value});
}
CUresult cuModuleLoadData(CUmodule *m, const void *image) { return *m = (CUmodule)image, 0; }
CUresult cuModuleGetGlobal(CUdeviceptr *p, size_t *size, CUmodule m, const char *name) { return *p = (CUdeviceptr)&bias, 0; }
CUresult cuModuleGetFunction(CUfunction *f, CUmodule m, const char *name) {
  return *f = (CUfunction)name, strstr((char *)m, name) ? 0 : CUDA_ERROR_NOT_FOUND;
}
CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void **args, void **extra) {
  if (gy > 65535 || gz > 65535 || bx * by * bz > 1024) return CUDA_ERROR_INVALID_VALUE;
  Command c = {.kernel = (char *)f, .items = (uint64_t)gx * gy * gz * bx * by * bz};
  if (!strcmp(c.kernel, "mix") && bx != 2) return CUDA_ERROR_INVALID_VALUE; // it has .reqntid
  const char *sizes = !strcmp(c.kernel, "mix") ? "8848" : !strcmp(c.kernel, "copy_items") ? "88" : !strcmp(c.kernel, "count_items") ? "8" : "84";
  for (int i = 0; sizes[i]; i++) memcpy(&c.args[i], args[i], sizes[i] - '0');
  return add(s, c);
}
