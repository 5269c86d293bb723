// The layer over pihost's ABI.
#include <pi.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

#define CHECK(call) check(call, #call)
// The last three arguments of a command.
#define EVENTS(after, done) (after) != NO_EVENT, (after) ? &(pi_event){after} : NULL, (pi_event *)(done)

_Static_assert(sizeof(event) == sizeof(pi_event), "an event is PI's handle");

static pi_device device;
static pi_context context;

static void check(pi_result result, const char *call) {
  if (result == PI_SUCCESS) return;
  char *message = "";
  piPluginGetLastError(&message);
  fail("%.*s gave %d: %s", (int)strcspn(call, "("), call, (int)result, message);
}

const char *device_open(void) {
  static char name[512];
  pi_platform platform;
  CHECK(piPlatformsGet(1, &platform, NULL));
  CHECK(piDevicesGet(platform, PI_DEVICE_TYPE_GPU, 1, &device, NULL));
  CHECK(piContextCreate(NULL, 1, &device, NULL, NULL, &context));
  CHECK(piDeviceGetInfo(device, PI_DEVICE_INFO_NAME, sizeof name / 2, name, NULL));
  pi_bool simulated;
  CHECK(piDeviceGetInfo(device, PIHOST_DEVICE_INFO_SIMULATED, sizeof simulated, &simulated, NULL));
  return strcat(name, simulated ? " (simulated)" : "");
}

void device_close(void) { CHECK(piContextRelease(context)); }

uint32_t device_max_group(void) {
  pi_size items;
  CHECK(piDeviceGetInfo(device, PI_DEVICE_INFO_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL));
  return items;
}

program program_build(const char *ptx) {
  const unsigned char *image = (const unsigned char *)ptx;
  pi_size length = strlen(ptx);
  pi_program p;
  CHECK(piProgramCreateWithBinary(context, 1, &device, &length, &image, 0, NULL, NULL, &p));
  CHECK(piProgramBuild(p, 1, &device, "", NULL, NULL));
  return p;
}

void program_release(program p) { CHECK(piProgramRelease(p)); }

kernel kernel_create(program p, const char *name) {
  pi_kernel k;
  CHECK(piKernelCreate(p, name, &k));
  return k;
}

void kernel_release(kernel k) { CHECK(piKernelRelease(k)); }
void set_pointer(kernel k, unsigned index, address at) { CHECK(piextKernelSetArgPointer(k, index, sizeof at, &at)); }
void set_word(kernel k, unsigned index, uint32_t word) { CHECK(piKernelSetArg(k, index, sizeof word, &word)); }

queue queue_create(queue_kind kind) {
  static const pi_queue_properties flags[] = {
      [OUT_OF_ORDER] = PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE, [PROFILING] = PI_QUEUE_FLAG_PROFILING_ENABLE};
  pi_queue q;
  CHECK(piQueueCreate(context, device, flags[kind], &q));
  return q;
}

void queue_finish(queue q) { CHECK(piQueueFinish(q)); }
void queue_release(queue q) { CHECK(piQueueRelease(q)); }

memory usm_alloc(memory_kind kind, size_t size) {
  memory m = {.kind = kind, .size = size};
  if (kind == HOST) {
    CHECK(piextUSMHostAlloc(&m.at, context, NULL, size, 0));
  } else if (kind == SHARED) {
    CHECK(piextUSMSharedAlloc(&m.at, context, device, NULL, size, 0));
  } else {
    CHECK(piextUSMDeviceAlloc(&m.at, context, device, NULL, size, 0));
  }
  return m;
}

void usm_free(memory m) { CHECK(piextUSMFree(context, m.at)); }

address usm_base(address inside) {
  pi_usm_ptr base;
  CHECK(piextUSMGetMemAllocInfo(context, inside, PI_MEM_ALLOC_BASE_PTR, sizeof base, &base, NULL));
  return base;
}

void *memory_view(memory *m) {
  if (!m->view && !(m->view = pi_usm_view(context, m->at))) fail("the allocation has no view");
  return m->view;
}

void shared_to_device(queue q, memory *m) { (void)q, (void)m; }
void shared_to_host(queue q, memory *m) { (void)q, (void)m; }

static const pi_size no_offset = 0, group = GROUP;

static pi_size whole_groups(uint32_t items) { return ((pi_size)items + GROUP - 1) / GROUP * GROUP; }

void launch(queue q, kernel k, uint32_t items, event after, event *done) {
  pi_size global = whole_groups(items);
  CHECK(piEnqueueKernelLaunch(q, k, 1, &no_offset, &global, &group, EVENTS(after, done)));
}

void copy(queue q, bool blocking, address to, address from, size_t size, event after, event *done) {
  CHECK(piextUSMEnqueueMemcpy(q, blocking, to, from, size, EVENTS(after, done)));
}

void copy_rows(queue q, address to, address from, size_t pitch, size_t width, size_t height, event *done) {
  CHECK(piextUSMEnqueueMemcpy2D(q, PI_FALSE, to, pitch, from, pitch, width, height, EVENTS(NO_EVENT, done)));
}

void fill(queue q, address at, const void *pattern, size_t pattern_size, size_t size, event *done) {
  if (pattern_size == 1) {
    CHECK(piextUSMEnqueueMemset(q, at, *(const uint8_t *)pattern, size, EVENTS(NO_EVENT, done)));
  } else {
    CHECK(piextUSMEnqueueFill(q, at, pattern, pattern_size, size, EVENTS(NO_EVENT, done)));
  }
}

void barrier(queue q, event *done) { CHECK(piEnqueueEventsWaitWithBarrier(q, EVENTS(NO_EVENT, done))); }

void prefetch(queue q, address at, size_t size, event *done) {
  CHECK(piextUSMEnqueuePrefetch(q, at, size, 0, EVENTS(NO_EVENT, done)));
}

void advise(queue q, address at, size_t size, event *done) {
  CHECK(piextUSMEnqueueMemAdvise(q, at, size, PI_MEM_ADVICE_CUDA_SET_PREFERRED_LOCATION, (pi_event *)done));
}

void write_global(queue q, program p, const char *name, address from, size_t size, event *done) {
  CHECK(piextEnqueueDeviceGlobalVariableWrite(q, p, name, PI_FALSE, size, 0, from, EVENTS(NO_EVENT, done)));
}

void read_global(queue q, program p, const char *name, address to, size_t size, event *done) {
  CHECK(piextEnqueueDeviceGlobalVariableRead(q, p, name, PI_TRUE, size, 0, to, EVENTS(NO_EVENT, done)));
}

struct chain {
  pi_queue queue;
  pi_ext_command_buffer buffer;
  pi_ext_sync_point last;
  bool begun;
};

recording recording_begin(queue q) {
  struct chain *c = calloc(1, sizeof *c);
  c->queue = q;
  CHECK(piextCommandBufferCreate(context, device, &(pi_ext_command_buffer_desc){0}, &c->buffer));
  return (recording)c;
}

void recording_add(recording r, kernel k, uint32_t items) {
  struct chain *c = (struct chain *)r;
  pi_size global = whole_groups(items);
  pi_ext_sync_point before = c->last;
  CHECK(piextCommandBufferNDRangeKernel(c->buffer, k, 1, &no_offset, &global, &group, c->begun, c->begun ? &before : NULL, &c->last));
  c->begun = true;
}

void recording_end(recording r) { CHECK(piextCommandBufferFinalize(((struct chain *)r)->buffer)); }

void recording_replay(recording r, event *done) {
  struct chain *c = (struct chain *)r;
  CHECK(piextEnqueueCommandBuffer(c->buffer, c->queue, EVENTS(NO_EVENT, done)));
}

void recording_release(recording r) {
  CHECK(piextCommandBufferRelease(((struct chain *)r)->buffer));
  free((void *)r);
}

void event_wait(event e) { CHECK(piEventsWait(1, &(pi_event){e})); }

bool event_is_complete(event e) {
  pi_event_status status;
  CHECK(piEventGetInfo(e, PI_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  if (status < 0) fail("a command failed with %d", (int)status);
  return status == PI_EVENT_COMPLETE;
}

uint64_t event_nanoseconds(event e) {
  pi_uint64 start, end;
  CHECK(piEventGetProfilingInfo(e, PI_PROFILING_INFO_COMMAND_START, sizeof start, &start, NULL));
  CHECK(piEventGetProfilingInfo(e, PI_PROFILING_INFO_COMMAND_END, sizeof end, &end, NULL));
  return end - start;
}

void event_release(event e) { CHECK(piEventRelease(e)); }
