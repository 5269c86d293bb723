// The cases' own kernels, for NVIDIA devices. kernels.cl has the same. To make kernels.ptx:
//
//   clang++-19 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_50 -O2 -S kernels.cu -o kernels.ptx
#include <__clang_cuda_builtin_vars.h>

#define KERNEL extern "C" __attribute__((global)) void

struct mixed {
  unsigned long wide;
  unsigned narrow;
};

__attribute__((device)) unsigned setting;

// A local argument is an offset into this.
extern __attribute__((shared)) char local_memory[];

KERNEL by_value(unsigned long *out, unsigned char byte, mixed both, unsigned short word, unsigned long wide) {
  out[0] = byte, out[1] = both.wide, out[2] = both.narrow, out[3] = word, out[4] = wide;
}

KERNEL reverse_groups(unsigned *values, unsigned first_at, unsigned second_at) {
  unsigned *first = (unsigned *)(local_memory + first_at), *second = (unsigned *)(local_memory + second_at);
  unsigned i = threadIdx.x, item = blockIdx.x * blockDim.x + i;
  first[i] = values[item];
  second[i] = 100;
  __syncthreads();
  values[item] = first[blockDim.x - 1 - i] + second[i];
}

KERNEL shape(unsigned *out) {
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z == 0) {
    out[0] = blockDim.x, out[1] = blockDim.y, out[2] = blockDim.z;
    out[3] = gridDim.x, out[4] = gridDim.y, out[5] = gridDim.z;
  }
}

KERNEL double_setting() { setting *= 2; }
