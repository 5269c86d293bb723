// launches KIND BYTES: 100,000 launches of a tiny kernel, each with two arguments and an event, and a wait after each 100.
// KIND is device, shared, or written: shared memory that the guest also writes after each wait.
#include <pi.h>
#include <string.h>

#define CHECK(call) \
  if ((call) != PI_SUCCESS) return __LINE__

static const unsigned char ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry put(.param .u64 at, .param .u32 value) {\n"
    "  .reg .b32 %value;\n  .reg .b64 %at;\n"
    "  ld.param.u64 %at, [at];\n  ld.param.u32 %value, [value];\n  st.u32 [%at], %value;\n  ret;\n}\n";

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  pi_device device;
  pi_context context;
  pi_queue queue;
  pi_program program;
  pi_kernel kernel;
  pi_usm_ptr memory;
  const unsigned char *image = ptx;
  pi_size length = sizeof ptx - 1, bytes = atoll(argv[2]), items = 1;
  CHECK(pi_default_device(0, NULL, &device));
  CHECK(piContextCreate(NULL, 1, &device, NULL, NULL, &context));
  CHECK(piQueueCreate(context, device, 0, &queue));
  CHECK(piProgramCreateWithBinary(context, 1, &device, &length, &image, 0, NULL, NULL, &program));
  CHECK(piProgramBuild(program, 1, &device, "", NULL, NULL));
  CHECK(piKernelCreate(program, "put", &kernel));
  CHECK(argv[1][0] == 'd' ? piextUSMDeviceAlloc(&memory, context, device, NULL, bytes, 0)
                          : piextUSMSharedAlloc(&memory, context, device, NULL, bytes, 0));
  uint32_t *view = argv[1][0] == 'w' ? pi_usm_view(context, memory) : NULL;
  for (uint32_t i = 1; i <= 100000; i++) {
    pi_event event;
    CHECK(piextKernelSetArgPointer(kernel, 0, sizeof memory, &memory));
    CHECK(piKernelSetArg(kernel, 1, sizeof i, &i));
    CHECK(piEnqueueKernelLaunch(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    CHECK(piEventRelease(event));
    if (i % 100 != 0) continue;
    CHECK(piQueueFinish(queue));
    if (view) view[1] = view[0];
  }
  return piextUSMFree(context, memory);
}
