// What Go calls: call_NAME for each entry of api.h, and the few calls that
// take device addresses, which must never be Go pointers.
#pragma once
#include "api.h"

#ifdef PIHOST_UR_HEADER
enum { shim_has_header = 1 };
#else
enum { shim_has_header = 0 };
#endif

#define DECLARE(name, parameters, arguments) ur_result_t call_##name parameters;
CALLS(DECLARE)

// An entry's function stays null unless the loader's has these parameters.
typedef struct {
  const char *name, *parameters;
  void **function;
} shim_entry;
const shim_entry *shim_entries(size_t *count);

// shim_last_call names the call that was made last.
const char *shim_last_call(void);
// shim_name_fatal_call has a crash say which call it was in, with no Go stack dump.
void shim_name_fatal_call(void);

// These call a urPrint function of the loader.
bool shim_print_parameters(void *printer, char *text, size_t size);
bool shim_print_result(void *printer, ur_result_t result, char *text, size_t size);

typedef enum { SHIM_WAIT, SHIM_BARRIER, SHIM_TIMESTAMP, SHIM_LAUNCH, SHIM_COPY, SHIM_FILL, SHIM_PREFETCH, SHIM_ADVISE } shim_op;

typedef struct {
  shim_op op;
  uintptr_t queue, kernel, event;
  uint32_t dimensions, advice;
  bool has_offset, has_local, is_2d;
  uint64_t offset[3], global[3], local[3];
  uint64_t dst, dst_pitch, src, src_pitch, width, height;
} shim_command;

ur_result_t shim_enqueue(shim_command *command, const void *pattern, size_t pattern_size, const uintptr_t *waits, uint32_t count);
ur_result_t shim_platforms(ur_adapter_handle_t adapter, uint32_t entries, ur_platform_handle_t *platforms, uint32_t *count);
ur_result_t shim_set_pointer(ur_kernel_handle_t kernel, uint32_t index, uint64_t address);
ur_result_t shim_free(ur_context_handle_t context, uint64_t address);
ur_result_t shim_release_event(uintptr_t event);
// shim_event_status is 0 for a command that has succeeded, 1 for one still pending, and otherwise -1.
// With release, it also releases the event of one that has succeeded.
int shim_event_status(uintptr_t event, bool release);
ur_result_t shim_wait(uintptr_t event);
ur_result_t shim_event_time(uintptr_t event, ur_profiling_info_t key, uint64_t *time);
