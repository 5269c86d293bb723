// What the C and C++ examples share.
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <pi.h>
#include <stdio.h>
#include <stdlib.h>

// Ends the guest with the host's message if a call has failed.
static inline void check(pi_result result) {
  if (result == PI_SUCCESS) return;
  char *message;
  piPluginGetLastError(&message);
  fprintf(stderr, "error %d: %s\n", (int)result, message);
  exit(1);
}

typedef struct {
  pi_device device;
  pi_context context;
  pi_queue queue;
  pi_kernel kernel;
} session;

// Opens an in-order queue on the best device for a kernel in PTX.
static inline session session_open(const unsigned char *ptx, pi_size length, const char *kernel) {
  session s;
  const char *target = PI_DEVICE_BINARY_TARGET_NVPTX64;
  pi_program program;
  check(pi_default_device(1, &target, &s.device));
  check(piContextCreate(NULL, 1, &s.device, NULL, NULL, &s.context));
  check(piQueueCreate(s.context, s.device, 0, &s.queue));
  check(piProgramCreateWithBinary(s.context, 1, &s.device, &length, &ptx, 0, NULL, NULL, &program));
  check(piProgramBuild(program, 1, &s.device, "", NULL, NULL));
  check(piKernelCreate(program, kernel, &s.kernel));
  check(piProgramRelease(program)); // the kernel keeps it alive
  return s;
}

static inline void session_close(session s) {
  check(piKernelRelease(s.kernel));
  check(piQueueRelease(s.queue));
  check(piContextRelease(s.context));
}

#endif
