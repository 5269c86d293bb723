// The C and C++ SDK for pihost guests. It is header-only, and any number of
// translation units may include it:
//
//   clang --target=wasm32-wasi -O2 -I guests/c/include guest.c -o guest.wasm
#ifndef PIHOST_PI_H
#define PIHOST_PI_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "pi_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

// The targets that an image can be built for.
#define PI_DEVICE_BINARY_TARGET_UNKNOWN "<unknown>"
#define PI_DEVICE_BINARY_TARGET_SPIRV32 "spir"
#define PI_DEVICE_BINARY_TARGET_SPIRV64 "spir64"
#define PI_DEVICE_BINARY_TARGET_SPIRV64_X86_64 "spir64_x86_64"
#define PI_DEVICE_BINARY_TARGET_SPIRV64_GEN "spir64_gen"
#define PI_DEVICE_BINARY_TARGET_SPIRV64_FPGA "spir64_fpga"
#define PI_DEVICE_BINARY_TARGET_NVPTX64 "nvptx64"
#define PI_DEVICE_BINARY_TARGET_AMDGCN "amdgcn"
#define PI_DEVICE_BINARY_TARGET_NATIVE_CPU "native_cpu"

// pi_default_device picks the best device of any type, preferring one that runs
// an image for one of the targets.
static inline pi_result pi_default_device(pi_uint32 num_targets, const char *const *targets, pi_device *device) {
  return pihostDeviceSelect(PI_DEVICE_TYPE_ALL, num_targets, targets, device);
}

// pi_guest_ptr names ordinary guest memory as one end of a copy.
static inline pi_usm_ptr pi_guest_ptr(const void *pointer) { return (uintptr_t)pointer; }

// pi_usm_view gives an ordinary pointer to host or shared memory, and null for anything else.
static inline void *pi_usm_view(pi_context context, pi_usm_ptr ptr) {
  void *view = NULL;
  pihostUSMGetView(context, ptr, &view);
  return view;
}

// pi_usm_from_view is the inverse of pi_usm_view: 0 for a pointer outside every view.
static inline pi_usm_ptr pi_usm_from_view(pi_context context, const void *view) {
  pi_usm_ptr ptr = 0;
  pihostUSMFromView(context, (void *)(uintptr_t)view, &ptr);
  return ptr;
}

static inline pi_result pihost_settle(pi_result result) {
  while (result > 0) {
    pihost_callback due;
    while (pihostTakeCallback(&due) == PI_SUCCESS && due.notify) due.notify(due.event, due.status, due.user_data);
    result = pihostResumeWait(result);
  }
  return result;
}

// The host keeps the first up to date, which spares most allocations and frees a call.
extern pi_uint32 pihost_reclaimable, pihost_watching;
__attribute__((weak)) pi_uint32 pihost_reclaimable, pihost_watching;

// Frees the storage of one retired allocation, and says whether there was one.
static inline int pihost_reclaim(pi_bool wait) {
  void *storage = NULL;
  if (wait || pihost_reclaimable) pihostUSMReclaim(wait, &storage);
  if (!storage) return 0;
  free(storage);
  return 1;
}

// Takes storage for a host or shared allocation. Null leaves it to the host to say what is wrong.
static inline void *pihost_take_storage(pi_size size, pi_uint32 alignment, pi_size *storage_size) {
  void *storage = NULL;
  *storage_size = 0;
  if (!pihost_watching) pihost_watching = pihostUSMWatchReclaim(&pihost_reclaimable) == PI_SUCCESS;
  while (pihost_reclaim(PI_FALSE)) {}
  pihostUSMStorageSize(size, alignment, storage_size);
  if (*storage_size != 0 && *storage_size <= SIZE_MAX) {
    do storage = malloc((size_t)*storage_size);
    while (!storage && pihost_reclaim(PI_TRUE));
  }
  if (!storage) *storage_size = 0;
  return storage;
}

// piextUSMHostAlloc allocates host memory.
static inline pi_result piextUSMHostAlloc(pi_usm_ptr *result, pi_context context, const pi_usm_mem_properties *properties,
                                          pi_size size, pi_uint32 alignment) {
  pi_size storage_size;
  void *storage = pihost_take_storage(size, alignment, &storage_size);
  pi_result status = pihost_raw_piextUSMHostAlloc(result, context, properties, size, alignment, storage, storage_size);
  if (status != PI_SUCCESS) free(storage);
  return status;
}

// piextUSMSharedAlloc allocates shared memory.
static inline pi_result piextUSMSharedAlloc(pi_usm_ptr *result, pi_context context, pi_device device,
                                            const pi_usm_mem_properties *properties, pi_size size, pi_uint32 alignment) {
  pi_size storage_size;
  void *storage = pihost_take_storage(size, alignment, &storage_size);
  pi_result status = pihost_raw_piextUSMSharedAlloc(result, context, device, properties, size, alignment, storage, storage_size);
  if (status != PI_SUCCESS) free(storage);
  return status;
}

// piextUSMFree returns at once. The memory is reused only after the commands enqueued before it.
static inline pi_result piextUSMFree(pi_context context, pi_usm_ptr ptr) {
  pi_result status = pihost_raw_piextUSMFree(context, ptr);
  while (pihost_reclaim(PI_FALSE)) {}
  return status;
}

// piPluginGetLastError returns the result of the last failed call and points
// message at its explanation, which is good until the next piPluginGetLastError.
static inline pi_result piPluginGetLastError(char **message) {
  static char text[4096];
  if (!message) return PI_ERROR_INVALID_VALUE;
  *message = text;
  return pihost_raw_piPluginGetLastError(text, sizeof text);
}

#ifdef __cplusplus
}
#endif
#endif
