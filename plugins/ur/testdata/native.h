// Set-up for the programs that call Unified Runtime with no pihost. They build against either release's ur_api.h.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ur_api.h>

#define CHECK(call)                                    \
  do {                                                 \
    int result = (call);                               \
    if (result != 0) {                                 \
      fprintf(stderr, "%s gave %d\n", #call, result);  \
      exit(1);                                         \
    }                                                  \
  } while (0)

#ifdef UR_KERNEL_LAUNCH_PROPERTIES_FLAGS_MASK
#define ONE_ADAPTER(adapter) adapter
#define NO_LAUNCH_PROPERTIES 0, NULL,
#else // 2025.2
#define ONE_ADAPTER(adapter) &adapter, 1
#define NO_LAUNCH_PROPERTIES
#endif

static ur_device_handle_t device;
static ur_context_handle_t context;
static ur_queue_handle_t queue;

// UR_ADAPTERS_FORCE_LOAD chooses the adapter.
static void open_device(void) {
  ur_adapter_handle_t adapter;
  ur_platform_handle_t platform;
  CHECK(urLoaderInit(0, NULL));
  CHECK(urAdapterGet(1, &adapter, NULL));
  CHECK(urPlatformGet(ONE_ADAPTER(adapter), 1, &platform, NULL));
  CHECK(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 1, &device, NULL));
  CHECK(urContextCreate(1, &device, NULL, &context));
  CHECK(urQueueCreate(context, device, NULL, &queue));
}

static inline char *allocate(size_t size) {
  void *memory;
  ur_usm_desc_t desc = {.stype = UR_STRUCTURE_TYPE_USM_DESC, .align = 256};
  CHECK(urUSMDeviceAlloc(context, device, &desc, NULL, size, &memory));
  return memory;
}
