// What pi.h adds to the imports, from two translation units in two languages.
#include <pi.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition)                                       \
  do {                                                          \
    if (!(condition)) {                                         \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition);   \
      exit(1);                                                  \
    }                                                           \
  } while (0)
#define OK(call) EXPECT((call) == PI_SUCCESS)

pi_result free_elsewhere(pi_context context, pi_usm_ptr ptr);
pi_result finish_elsewhere(pi_queue queue);

static pi_device device;
static pi_context context;
static pi_queue queue;

static void errors(void) {
  pi_usm_ptr ptr = 1;
  char *message;
  EXPECT(piextUSMHostAlloc(&ptr, context, NULL, 0, 0) == PI_ERROR_INVALID_BUFFER_SIZE && ptr == 0);
  EXPECT(piextUSMSharedAlloc(&ptr, context, device, NULL, 8, 3) == PI_ERROR_INVALID_VALUE);
  EXPECT(piPluginGetLastError(&message) == PI_ERROR_INVALID_VALUE && strstr(message, "piextUSMSharedAlloc: alignment"));
  EXPECT(free_elsewhere(context, 1ull << 60) == PI_ERROR_INVALID_VALUE);
  EXPECT(piPluginGetLastError(&message) == PI_ERROR_INVALID_VALUE && strstr(message, "piextUSMFree"));
  EXPECT(piextUSMHostAlloc(&ptr, context, NULL, 5ull << 30, 0) == PI_ERROR_OUT_OF_HOST_MEMORY);
}

static void views(void) {
  pi_usm_ptr host, hidden;
  OK(piextUSMHostAlloc(&host, context, NULL, 8, 4096));
  OK(piextUSMDeviceAlloc(&hidden, context, device, NULL, 8, 0));
  char *view = pi_usm_view(context, host);
  EXPECT(view && (uintptr_t)view % 4096 == 0 && pi_usm_view(context, host + 7) == view + 7);
  EXPECT(pi_usm_from_view(context, view + 7) == host + 7);
  EXPECT(!pi_usm_view(context, hidden) && !pi_usm_view(0, host) && !pi_usm_from_view(context, &host));
  OK(piextUSMFree(context, host));
  OK(piextUSMFree(context, hidden));
}

static int host_tasks;

static void host_task(pi_event event, pi_int32 status, void *done) {
  pi_context owner;
  OK(piEventGetInfo(event, PI_EVENT_INFO_CONTEXT, sizeof owner, &owner, NULL));
  EXPECT(status == PI_EVENT_COMPLETE && owner == context);
  host_tasks++;
  OK(piEventSetStatus((uintptr_t)done, PI_EVENT_COMPLETE));
  OK(piEventRelease((uintptr_t)done));
}

static void callbacks(void) {
  for (int i = 0; i < 3; i++) {
    pi_event before, done;
    OK(pihostUserEventCreate(context, &done));
    OK(piEnqueueEventsWait(queue, 0, NULL, &before));
    OK(piEventSetCallback(before, PI_EVENT_COMPLETE, host_task, (void *)(uintptr_t)done));
    OK(piEventRelease(before));
    OK(piEnqueueEventsWait(queue, 1, &done, NULL));
  }
  OK(finish_elsewhere(queue));
  EXPECT(host_tasks == 3);
}

// With room for only two blocks, each allocation needs an earlier one back.
static void storage(void) {
  enum { BLOCK = 16 << 20 };
  void *volatile room = malloc(2 * BLOCK + BLOCK / 2);
  void *volatile ballast;
  for (size_t size = 1 << 30; size >= BLOCK / 2; size /= 2)
    while ((ballast = malloc(size))) {}
  free(room);

  pi_usm_ptr ptr, held[3];
  for (int i = 0; i < 8; i++) {
    OK(piextUSMHostAlloc(&ptr, context, NULL, BLOCK, 0));
    OK(piextUSMEnqueueMemset(queue, ptr, i, 64, 0, NULL, NULL));
    OK(free_elsewhere(context, ptr));
  }
  for (int i = 0; i < 8; i++) EXPECT(piextUSMHostAlloc(&ptr, 0, NULL, BLOCK, 0) == PI_ERROR_INVALID_CONTEXT);
  OK(piextUSMHostAlloc(&held[0], context, NULL, BLOCK, 0));
  OK(piextUSMHostAlloc(&held[1], context, NULL, BLOCK, 0));
  EXPECT(piextUSMHostAlloc(&held[2], context, NULL, BLOCK, 0) == PI_ERROR_OUT_OF_HOST_MEMORY);
  OK(piextUSMFree(context, held[0]));
  OK(free_elsewhere(context, held[1]));
  EXPECT((room = malloc(2 * BLOCK)));
  free(room);

  // Storage still comes back after another SDK has taken over the host's flag.
  static pi_uint32 flag = 7;
  EXPECT(pihostUSMWatchReclaim(NULL) == PI_ERROR_INVALID_VALUE && pihostUSMWatchReclaim((void *)-2) == PI_ERROR_INVALID_VALUE);
  OK(pihostUSMWatchReclaim(&flag));
  EXPECT(flag == 0);
  OK(piextUSMHostAlloc(&held[0], context, NULL, BLOCK, 0));
  OK(piextUSMHostAlloc(&held[1], context, NULL, BLOCK, 0));
  OK(pihost_raw_piextUSMFree(context, held[0]));
  EXPECT(flag != 0);
  OK(piextUSMFree(context, held[1]));
  EXPECT(flag == 0 && (room = malloc(2 * BLOCK)));
}

int main(void) {
  const char *targets[] = {PI_DEVICE_BINARY_TARGET_SPIRV64, PI_DEVICE_BINARY_TARGET_NVPTX64};
  OK(pi_default_device(2, targets, &device));
  OK(piContextCreate(NULL, 1, &device, NULL, NULL, &context));
  OK(piQueueCreate(context, device, 0, &queue));
  errors();
  views();
  callbacks();
  storage();
  OK(piQueueRelease(queue));
  OK(piContextRelease(context));
  return 0;
}
