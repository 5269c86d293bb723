#include "shim.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef PIHOST_UR_HEADER
#define HAS_TYPE(name, parameters) __builtin_types_compatible_p(__typeof__(name), ur_result_t parameters)
#define CHECK(name, parameters, arguments) \
  _Static_assert(HAS_TYPE(name, parameters), "this ur_api.h gives " #name " a signature that the backend does not know");
CALLS(CHECK)
#define COUNT(own, name, parameters, arguments) +HAS_TYPE(name, parameters)
_Static_assert(0 CHANGED_CALLS(COUNT) == 2, "this ur_api.h gives urPlatformGet or urEnqueueKernelLaunch a signature that the backend does not know");
#else
#define HAS_TYPE(name, parameters) 1
#endif

static const char *volatile last_call = "";
static volatile bool in_call;

const char *shim_last_call(void) { return last_call; }

#define DEFINE_AS(own, name, parameters, arguments) \
  static ur_result_t(*own##_at) parameters;         \
  ur_result_t call_##own parameters {               \
    last_call = #name, in_call = true;              \
    ur_result_t result = own##_at arguments;        \
    in_call = false;                                \
    return result;                                  \
  }
#define DEFINE(name, parameters, arguments) DEFINE_AS(name, name, parameters, arguments)
CALLS(DEFINE)
CHANGED_CALLS(DEFINE_AS)

const shim_entry *shim_entries(size_t *count) {
#define TEXT(arguments) #arguments
#define ENTRY_AS(own, name, parameters, arguments) {#name, HAS_TYPE(name, parameters) ? TEXT(arguments) : "", (void **)&own##_at},
#define ENTRY(name, parameters, arguments) ENTRY_AS(name, name, parameters, arguments)
  static const shim_entry entries[] = {CALLS(ENTRY) CHANGED_CALLS(ENTRY_AS)};
  *count = sizeof entries / sizeof *entries;
  return entries;
}

static void say(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void on_fatal_signal(int signal) {
  say(in_call ? "it crashed in " : "it crashed after ");
  say(last_call);
  say("\n");
  raise(signal);
}

void shim_name_fatal_call(void) {
  // A core dump would hold all of the guest's memory file.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
  const int fatal[] = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &action, NULL);
}

bool shim_print_parameters(void *printer, char *text, size_t size) {
  // A call's record is one pointer for each parameter, so zeros stand for any call.
  static const uint64_t zeros[32];
  const void *record[64];
  for (size_t i = 0; i < sizeof record / sizeof *record; i++) record[i] = zeros;
  size_t needed;
  return ((uint32_t(*)(const void *, char *, size_t, size_t *))printer)(record, text, size, &needed) == 0;
}

bool shim_print_result(void *printer, ur_result_t result, char *text, size_t size) {
  size_t needed;
  return ((uint32_t(*)(ur_result_t, char *, size_t, size_t *))printer)(result, text, size, &needed) == 0;
}

ur_result_t shim_platforms(ur_adapter_handle_t adapter, uint32_t entries, ur_platform_handle_t *platforms, uint32_t *count) {
  return platformsOfOne_at ? call_platformsOfOne(adapter, entries, platforms, count) : call_platformsOfList(&adapter, 1, entries, platforms, count);
}

ur_result_t shim_enqueue(shim_command *c, const void *pattern, size_t pattern_size, const uintptr_t *waits, uint32_t count) {
  ur_queue_handle_t queue = (void *)c->queue;
  ur_event_handle_t *event = (void *)&c->event;
  void *dst = (void *)c->dst, *src = (void *)c->src;
#define ORDER count, count ? (const ur_event_handle_t *)waits : NULL, event
#define SHAPE(offset) queue, (void *)c->kernel, c->dimensions, offset, c->global, c->has_local ? c->local : NULL
  switch (c->op) {
  case SHIM_BARRIER:
    return call_urEnqueueEventsWaitWithBarrier(queue, ORDER);
  case SHIM_TIMESTAMP:
    return call_urEnqueueTimestampRecordingExp(queue, false, ORDER);
  case SHIM_LAUNCH:
    if (plainLaunch_at) return call_plainLaunch(SHAPE(c->offset), ORDER); // this form allows no null offset
    return call_launchWithProperties(SHAPE(c->has_offset ? c->offset : NULL), 0, NULL, ORDER);
  case SHIM_COPY:
    if (c->is_2d) return call_urEnqueueUSMMemcpy2D(queue, false, dst, c->dst_pitch, src, c->src_pitch, c->width, c->height, ORDER);
    return call_urEnqueueUSMMemcpy(queue, false, dst, src, c->width, ORDER);
  case SHIM_FILL:
    if (c->is_2d) return call_urEnqueueUSMFill2D(queue, dst, c->dst_pitch, pattern_size, pattern, c->width, c->height, ORDER);
    return call_urEnqueueUSMFill(queue, dst, pattern_size, pattern, c->width, ORDER);
  case SHIM_PREFETCH:
    return call_urEnqueueUSMPrefetch(queue, dst, c->width, 0, ORDER);
  case SHIM_ADVISE:
    return call_urEnqueueUSMAdvise(queue, dst, c->width, c->advice, event);
  default:
    return call_urEnqueueEventsWait(queue, ORDER);
  }
}

ur_result_t shim_set_pointer(ur_kernel_handle_t kernel, uint32_t index, uint64_t address) {
  return call_urKernelSetArgPointer(kernel, index, NULL, (void *)address);
}

ur_result_t shim_free(ur_context_handle_t context, uint64_t address) { return call_urUSMFree(context, (void *)address); }

ur_result_t shim_release_event(uintptr_t event) { return call_urEventRelease((void *)event); }

int shim_event_status(uintptr_t event, bool release) {
  int32_t status;
  if (call_urEventGetInfo((void *)event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL)) return -1;
  if (status != UR_EVENT_STATUS_COMPLETE) return status < 0 || status == UR_EVENT_STATUS_ERROR ? -1 : 1;
  if (release) shim_release_event(event);
  return 0;
}

ur_result_t shim_wait(uintptr_t event) { return call_urEventWait(1, &(ur_event_handle_t){(void *)event}); }

ur_result_t shim_event_time(uintptr_t event, ur_profiling_info_t key, uint64_t *time) {
  return call_urEventGetProfilingInfo((void *)event, key, sizeof *time, time, NULL);
}
