// The tests' kernels. `go generate` turns them into kernels.ptx.
#include <__clang_cuda_builtin_vars.h>

#define KERNEL extern "C" __attribute__((global)) void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" __attribute__((device)) int vprintf(const char *, const char *);
__attribute__((device)) unsigned counter[4];

KERNEL step(unsigned *data, unsigned n, unsigned arg) {
  if (ID < n) data[ID] = data[ID] * 3 + arg;
}

// mix has a loop, and each thread reads what other blocks wrote.
KERNEL mix(unsigned *out, const unsigned *in, unsigned n, unsigned arg) {
  for (unsigned i = ID; i < n; i += gridDim.x * blockDim.x) out[i] = in[i] * 5 + in[n - 1 - i] + arg;
}

// mix_far is the same, but its loop cannot be proved short, since its stride comes from memory.
KERNEL mix_far(unsigned *out, const unsigned *in, unsigned n, unsigned arg) {
  for (unsigned i = ID; i < n; i += gridDim.x * blockDim.x + counter[0]) out[i] = in[i] * 5 + in[n - 1 - i] + arg;
}

// hold runs until the gate is open, or for some seconds.
KERNEL hold(volatile unsigned *gate, unsigned *passed) {
  for (unsigned turn = 0; turn < 1u << 22 && !*gate; turn++) __nvvm_membar_sys();
  ++*passed;
}

KERNEL say(unsigned number) {
  if (number) vprintf("number %u\n", (const char *)&number);
}

KERNEL count(unsigned amount) { counter[threadIdx.x] += amount; }

struct Offset { unsigned x, y, z; };
KERNEL where(unsigned *out, char tag) { *out = tag; }
KERNEL where_with_offset(unsigned *out, char tag, Offset offset) { *out = tag + offset.x + 10 * offset.y + 100 * offset.z; }

KERNEL last_local(unsigned *out, unsigned words) {
  extern __attribute__((shared)) volatile unsigned local[];
  local[words - 1] = words;
  *out = local[words - 1];
}
