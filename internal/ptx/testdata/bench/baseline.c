// Times a kernel of kernels.cl on the first OpenCL device:  baseline SOURCE KERNEL ITEMS RUNS
// It prints the best time from enqueue to completion in nanoseconds, and a hash of the output.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void require(cl_int result, const char *what) {
  if (result == CL_SUCCESS) return;
  fprintf(stderr, "baseline: %s: error %d\n", what, result);
  exit(1);
}

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv) {
  require(argc != 5, "usage: baseline SOURCE KERNEL ITEMS RUNS");
  static char text[1 << 16];
  const char *source = text;
  FILE *file = fopen(argv[1], "r");
  require(!file || !fread(text, 1, sizeof text - 1, file), argv[1]);
  cl_uint n = atoi(argv[3]);
  size_t items = n, group = 256;
  float *values = malloc(8 * items), *results = calloc(items, 4);
  for (size_t i = 0; i < 2 * items; i++) values[i] = i % 13;

  cl_platform_id platform;
  cl_device_id device;
  cl_int result;
  require(clGetPlatformIDs(1, &platform, NULL), "platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  require(clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
  cl_kernel kernel = clCreateKernel(program, argv[2], &result);
  require(result, argv[2]);
  cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8 * items, values, NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * items, results, NULL);
  require(clSetKernelArg(kernel, 0, sizeof in, &in) || clSetKernelArg(kernel, 1, sizeof out, &out) ||
              clSetKernelArg(kernel, 2, sizeof n, &n), "arguments");

  long long best = 1LL << 62;
  for (int run = atoi(argv[4]); run > 0; run--) {
    long long start = now();
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL) || clFinish(queue), "launch");
    long long took = now() - start;
    if (took < best) best = took;
  }
  require(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4 * items, results, 0, NULL, NULL), "read");
  unsigned hash = 2166136261u;
  for (size_t i = 0; i < 4 * items; i++) hash = (hash ^ ((unsigned char *)results)[i]) * 16777619;
  printf("%lld %u\n", best, hash);
  return 0;
}
