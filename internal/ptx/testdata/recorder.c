// Runs the jobs of one file on a GPU, and writes down its answers:  recorder JOBS ANSWERS
//
// Both files are a series of fields, each a 32-bit length and that many bytes. JOBS has the PTX,
// then for each launch its label, kernel name, struct shape and input. ANSWERS has for each launch
// its label, its output without trailing zeros, and what it printed.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct shape { uint32_t blocks, threads, shared_bytes, output_bytes; };
struct field { uint32_t size; char *bytes; };

static void *driver;
static char message[4096];

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "recorder: %s failed %s\n", what, message);
  exit(1);
}

// Every argument of the calls used here is an integer or a pointer.
#define CUDA(name, ...) require(!((int (*)())dlsym(driver, #name))(__VA_ARGS__), #name)

static struct field get(FILE *from) {
  struct field f = {0};
  if (fread(&f.size, 4, 1, from) != 1) return f;
  f.bytes = calloc(f.size + 1, 1);
  require(f.bytes && fread(f.bytes, 1, f.size, from) == f.size, "reading a job");
  return f;
}

static void put(FILE *to, const char *bytes, uint32_t size) {
  require(fwrite(&size, 4, 1, to) == 1 && fwrite(bytes, 1, size, to) == size, "writing an answer");
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: recorder JOBS ANSWERS; that");
  FILE *jobs = fopen(argv[1], "rb"), *answers = fopen(argv[2], "wb"), *printed = tmpfile();
  require(jobs && answers && printed && dup2(fileno(printed), 1) == 1, "opening the files");
  require((driver = dlopen("libcuda.so.1", RTLD_NOW)) != NULL, "loading the driver");

  enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6, MOST_BYTES = 1 << 20 };
  void *context, *module, *kernel, *values[] = {message, (void *)sizeof message};
  int options[] = {ERROR_LOG, ERROR_LOG_SIZE};
  uint64_t in, out;
  CUDA(cuInit, 0);
  CUDA(cuDevicePrimaryCtxRetain, &context, 0);
  CUDA(cuCtxSetCurrent, context);
  CUDA(cuCtxSetLimit, 0 /* stack */, (size_t)8192);
  CUDA(cuModuleLoadDataEx, &module, get(jobs).bytes, 2, options, values);
  CUDA(cuMemAlloc_v2, &in, (size_t)MOST_BYTES);
  CUDA(cuMemAlloc_v2, &out, (size_t)MOST_BYTES);

  static char result[MOST_BYTES];
  off_t text_read = 0;
  for (struct field label; (label = get(jobs)).bytes;) {
    struct field name = get(jobs);
    struct shape *s = (struct shape *)get(jobs).bytes;
    struct field input = get(jobs);
    uint32_t n = s->blocks * s->threads, size = s->output_bytes;
    void *params[] = {&in, &out, &n};
    snprintf(message, sizeof message, "for %s", label.bytes);
    CUDA(cuModuleGetFunction, &kernel, module, name.bytes);
    CUDA(cuMemcpyHtoD_v2, in, input.bytes, (size_t)input.size);
    CUDA(cuMemsetD8_v2, out, 0, (size_t)size);
    CUDA(cuLaunchKernel, kernel, s->blocks, 1, 1, s->threads, 1, 1, s->shared_bytes, NULL, params, NULL);
    CUDA(cuCtxSynchronize);
    CUDA(cuMemcpyDtoH_v2, result, out, (size_t)size);
    while (size && !result[size - 1]) size--;
    put(answers, label.bytes, label.size);
    put(answers, result, size);

    fflush(stdout);
    ssize_t text = pread(1, result, sizeof result, text_read);
    require(text >= 0, "reading what was printed");
    put(answers, result, text);
    text_read += text;
  }
  require(!fclose(answers), "writing the answers");
  return 0;
}
