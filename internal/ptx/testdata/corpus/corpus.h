// Each kernel runs as 2 blocks of 128 threads, with n = 256 and 2 KiB of dynamic shared memory.
// in holds 4096 random words, and out 16384 zero words. A kernel whose name ends in _near32 or
// _near64 writes floats or doubles that may differ a little from the GPU's.
#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, unsigned n)
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define NOINLINE __device__ __attribute__((noinline))

// Results writes a thread's results, one row of the output for each word.
struct Results {
  unsigned *at;
  unsigned stride;
  __device__ Results(unsigned *out, unsigned n) : at(out + ID), stride(n) {}
  __device__ void word(unsigned v) { *at = v, at += stride; }
  __device__ void wide(unsigned long long v) { word(v), word(v >> 32); }
  __device__ void real(float v) { word(__float_as_uint(v)); }
  __device__ void real(double v) { wide(__double_as_longlong(v)); }
};

// A number in [-8, 8) that every format from half up holds exactly.
__device__ inline float small(unsigned v) { return ((int)(v >> 22) - 512) * 0.015625f; }
__device__ inline unsigned long long wide(const unsigned *in, unsigned i) { return (unsigned long long)in[i] << 32 | in[i + 1000]; }
