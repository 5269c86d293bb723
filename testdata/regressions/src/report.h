// What the reproductions share: set-up, two kernels, and checks.
#include <pi.h>
#include <stdio.h>
#include <string.h>

// sm_50 is the oldest card that a profile has.
static const char kernels[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    // values[i] = values[i] * factor + term
    ".visible .entry scale(.param .u64 values, .param .u32 factor, .param .u32 term) {\n"
    "  .reg .b32 %r<8>;\n"
    "  .reg .b64 %rd<4>;\n"
    "  ld.param.u64 %rd0, [values];\n"
    "  ld.param.u32 %r0, [factor];\n"
    "  ld.param.u32 %r1, [term];\n"
    "  mov.u32 %r2, %ctaid.x;\n"
    "  mov.u32 %r3, %ntid.x;\n"
    "  mov.u32 %r4, %tid.x;\n"
    "  mad.lo.s32 %r5, %r2, %r3, %r4;\n"
    "  mul.wide.u32 %rd1, %r5, 4;\n"
    "  cvta.to.global.u64 %rd2, %rd0;\n"
    "  add.s64 %rd3, %rd2, %rd1;\n"
    "  ld.global.u32 %r6, [%rd3];\n"
    "  mad.lo.s32 %r7, %r6, %r0, %r1;\n"
    "  st.global.u32 [%rd3], %r7;\n"
    "  ret;\n"
    "}\n"
    // The same for each value of a list of {next, value}.
    ".visible .entry scale_list(.param .u64 head, .param .u32 factor, .param .u32 term) {\n"
    "  .reg .pred %more;\n"
    "  .reg .b32 %r<4>;\n"
    "  .reg .b64 %node;\n"
    "  ld.param.u64 %node, [head];\n"
    "  ld.param.u32 %r0, [factor];\n"
    "  ld.param.u32 %r1, [term];\n"
    "NEXT:\n"
    "  ld.u32 %r2, [%node+8];\n"
    "  mad.lo.s32 %r3, %r2, %r0, %r1;\n"
    "  st.u32 [%node+8], %r3;\n"
    "  ld.u64 %node, [%node];\n"
    "  setp.ne.u64 %more, %node, 0;\n"
    "  @%more bra NEXT;\n"
    "  ret;\n"
    "}\n";

static pi_device device;
static pi_context context;
static pi_queue queue;

// Says whether a call failed, and if so why.
static inline int failed(const char *what, pi_result result) {
  if (result == PI_SUCCESS) return 0;
  char *message;
  piPluginGetLastError(&message);
  fprintf(stderr, "%.*s gave %d: %s\n", (int)strcspn(what, "("), what, (int)result, message);
  return 1;
}

#define CHECK(call)                   \
  do {                                \
    if (failed(#call, call)) exit(1); \
  } while (0)

static inline void expect(const char *what, int index, uint32_t got, uint32_t want) {
  if (got == want) return;
  fprintf(stderr, "%s[%d] is %u, not %u\n", what, index, got, want);
  exit(1);
}

// Picks a GPU as a SYCL program with one nvptx64 image does.
static inline void select_gpu(void) {
  const char *target = PI_DEVICE_BINARY_TARGET_NVPTX64;
  CHECK(pihostDeviceSelect(PI_DEVICE_TYPE_GPU, 1, &target, &device));
}

// Makes an out-of-order queue, as SYCL does by default, and returns one of the kernels.
static inline pi_kernel set_up(const char *name) {
  const unsigned char *image = (const unsigned char *)kernels;
  pi_size length = sizeof kernels - 1;
  pi_program program;
  pi_kernel kernel;
  CHECK(piContextCreate(NULL, 1, &device, NULL, NULL, &context));
  CHECK(piQueueCreate(context, device, PI_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE, &queue));
  CHECK(piProgramCreateWithBinary(context, 1, &device, &length, &image, 0, NULL, NULL, &program));
  CHECK(piProgramBuild(program, 1, &device, "", NULL, NULL));
  CHECK(piKernelCreate(program, name, &kernel));
  CHECK(piProgramRelease(program));
  return kernel;
}

static inline void tear_down(pi_kernel kernel) {
  CHECK(piKernelRelease(kernel));
  CHECK(piQueueRelease(queue));
  CHECK(piContextRelease(context));
}

static inline pi_usm_ptr allocate(pi_usm_type kind, pi_size bytes) {
  pi_usm_ptr ptr;
  if (kind == PI_MEM_TYPE_HOST) CHECK(piextUSMHostAlloc(&ptr, context, NULL, bytes, 0));
  else if (kind == PI_MEM_TYPE_DEVICE) CHECK(piextUSMDeviceAlloc(&ptr, context, device, NULL, bytes, 0));
  else CHECK(piextUSMSharedAlloc(&ptr, context, device, NULL, bytes, 0));
  return ptr;
}

static inline pi_event launch(pi_kernel kernel, pi_size items, pi_usm_ptr values, uint32_t factor, uint32_t term,
                              pi_uint32 num_events, const pi_event *wait_list) {
  pi_event event;
  CHECK(piextKernelSetArgPointer(kernel, 0, sizeof values, &values));
  CHECK(piKernelSetArg(kernel, 1, sizeof factor, &factor));
  CHECK(piKernelSetArg(kernel, 2, sizeof term, &term));
  CHECK(piEnqueueKernelLaunch(queue, kernel, 1, NULL, &items, NULL, num_events, wait_list, &event));
  return event;
}

static inline void release_events(int count, const pi_event *events) {
  for (int i = 0; i < count; i++) CHECK(piEventRelease(events[i]));
}
