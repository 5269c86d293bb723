// Times commands on an in-order queue, either natively or as a guest, and prints each row's best
// nanoseconds per command. Standard input is the stock kernels' SPIR-V. Each command has an event, as in SYCL.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static unsigned char image[1 << 16];

#ifdef __wasm__
#include <pi.h>

#define CHECK(call) ((call) == PI_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(1)))
typedef pi_usm_ptr pointer;
static pi_device device;
static pi_context context;
static pi_queue queue;
static pi_kernel add;
static pi_event event;

static void start(size_t size) {
  pi_program program;
  CHECK(pihostDeviceSelect(PI_DEVICE_TYPE_ALL, 0, NULL, &device));
  CHECK(piContextCreate(NULL, 1, &device, NULL, NULL, &context));
  CHECK(piQueueCreate(context, device, 0, &queue));
  CHECK(piProgramCreate(context, image, size, &program));
  CHECK(piProgramBuild(program, 0, NULL, "", NULL, NULL));
  CHECK(piKernelCreate(program, "add", &add));
}

static pointer allocate(size_t size) {
  pointer p;
  CHECK(piextUSMDeviceAlloc(&p, context, device, NULL, size, 0));
  return p;
}

static void launch(pointer p, uint32_t term, pi_size items) {
  CHECK(piextKernelSetArgPointer(add, 0, sizeof p, &p));
  CHECK(piKernelSetArg(add, 1, sizeof term, &term));
  CHECK(piEnqueueKernelLaunch(queue, add, 1, NULL, &items, NULL, 0, NULL, &event));
}

static void fill(pointer p, uint32_t value, size_t size) { CHECK(piextUSMEnqueueFill(queue, p, &value, 4, size, 0, NULL, &event)); }
static void copy(pointer to, pointer from, size_t size) { CHECK(piextUSMEnqueueMemcpy(queue, 0, to, from, size, 0, NULL, &event)); }
static void fetch(void *to, pointer from) { CHECK(piextUSMEnqueueMemcpy(queue, 1, pi_guest_ptr(to), from, 4, 0, NULL, &event)); }
static void await(void) { CHECK(piEventsWait(1, &event)); }
static void release(void) { CHECK(piEventRelease(event)); }
static void finish(void) { CHECK(piQueueFinish(queue)); }
#else
#include "native.h"

typedef char *pointer;
static ur_kernel_handle_t add;
static ur_event_handle_t event;

static void start(size_t size) {
  ur_program_handle_t program;
  open_device();
  CHECK(urProgramCreateWithIL(context, image, size, NULL, &program));
  CHECK(urProgramBuild(context, program, ""));
  CHECK(urKernelCreate(program, "add", &add));
  CHECK(urKernelSetExecInfo(add, UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS, 1, NULL, &(bool){true})); // as SYCL does
}

static void launch(pointer p, uint32_t term, size_t items) {
  size_t offset = 0;
  CHECK(urKernelSetArgPointer(add, 0, NULL, p));
  CHECK(urKernelSetArgValue(add, 1, sizeof term, NULL, &term));
  CHECK(urEnqueueKernelLaunch(queue, add, 1, &offset, &items, NULL, NO_LAUNCH_PROPERTIES 0, NULL, &event));
}

static void fill(pointer p, uint32_t value, size_t size) { CHECK(urEnqueueUSMFill(queue, p, 4, &value, size, 0, NULL, &event)); }
static void copy(pointer to, pointer from, size_t size) { CHECK(urEnqueueUSMMemcpy(queue, false, to, from, size, 0, NULL, &event)); }
static void fetch(void *to, pointer from) { CHECK(urEnqueueUSMMemcpy(queue, true, to, from, 4, 0, NULL, &event)); }
static void await(void) { CHECK(urEventWait(1, &event)); }
static void release(void) { CHECK(urEventRelease(event)); }
static void finish(void) { CHECK(urQueueFinish(queue)); }
#endif

enum { SMALL = 256, LARGE = 16 << 20, ROUNDS = 7 };
static pointer a, b;
// expected is what the first word of a must hold.
static uint32_t expected, fetched;

static void small_launch(uint32_t i) { launch(a, i, SMALL / 4), expected += i; }
static void small_fill(uint32_t i) { fill(a, expected = i, SMALL); }
static void small_copy(uint32_t i) { i % 2 ? copy(a, b, SMALL) : copy(b, a, SMALL); }
static void launch_and_wait(uint32_t i) { small_launch(i), await(); }
static void blocking_read(uint32_t i) { (void)i, fetch(&fetched, a); }
static void large_launch(uint32_t i) { launch(a, i, LARGE / 4), expected += i; }
static void large_copy(uint32_t i) { i % 2 ? copy(a, b, LARGE) : copy(b, a, LARGE); }

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

static void row(const char *name, void (*command)(uint32_t), uint32_t count) {
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    double began = now();
    for (uint32_t i = 0; i < count; i++) command(i), release();
    finish();
    double each = (now() - began) / count;
    best = each < best ? each : best;
    fetch(&fetched, a), release();
    if (fetched != expected) fprintf(stderr, "%s gave a wrong result\n", name), exit(1);
  }
  printf("%s %.0f\n", name, best);
}

int main(void) {
  start(fread(image, 1, sizeof image, stdin));
  a = allocate(LARGE), b = allocate(LARGE);
  fill(a, 0, LARGE), release();
  row("launch", small_launch, 2000);
  row("fill-256B", small_fill, 2000);
  row("copy-256B", small_copy, 2000);
  row("launch-and-wait", launch_and_wait, 500);
  row("blocking-read", blocking_read, 500);
  row("launch-16MiB", large_launch, 10);
  row("copy-16MiB", large_copy, 10);
  return 0;
}
