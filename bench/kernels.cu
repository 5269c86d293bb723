// The benchmark's kernels. Every result is exact, so that a model on the CPU can check it.
// kernels.ptx comes from: nvcc -ptx -arch=sm_75 kernels.cu
#define KERNEL extern "C" __global__ void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)

enum { GROUP = 256 };

__device__ unsigned mailbox[256];

// These four do not commute, so a launch that is lost, repeated or out of order shows.

KERNEL step(unsigned *data, unsigned n, unsigned arg) {
  if (ID < n) data[ID] = data[ID] * 3 + arg;
}

KERNEL step_back(unsigned *data, unsigned n, unsigned arg) {
  if (ID < n) data[ID] = arg - data[ID] * 5;
}

KERNEL step_by(unsigned *data, unsigned n, unsigned arg, unsigned factor) {
  if (ID < n) data[ID] = data[ID] * factor + arg;
}

KERNEL loop(unsigned *data, unsigned n, unsigned arg, unsigned turns) {
  if (ID >= n) return;
  unsigned v = data[ID];
#pragma unroll 1
  for (unsigned t = 0; t < turns; t++) v = v * 1664525 + arg;
  data[ID] = v;
}

KERNEL fold(unsigned *total, const unsigned *chunk, unsigned n) {
  if (ID < n) total[ID] = total[ID] * 3 + chunk[ID];
}

// One smoothing step over the n cells that follow a halo row.
KERNEL smooth(float *next, const float *cells, unsigned width, unsigned n) {
  if (ID >= n) return;
  unsigned i = ID + width, x = ID % width;
  float across = __fadd_rn(cells[x > 0 ? i - 1 : i], cells[x + 1 < width ? i + 1 : i]);
  float along = __fadd_rn(cells[i - width], cells[i + width]);
  next[i] = __fmul_rn(__fadd_rn(across, along), 0.25f);
}

// The rest is conjugate gradient on the five-point Laplacian.

KERNEL laplace(float *q, const float *p, unsigned width, unsigned n) {
  unsigned i = ID, x = i % width;
  if (i >= n) return;
  float across = __fadd_rn(x > 0 ? p[i - 1] : 0, x + 1 < width ? p[i + 1] : 0);
  float along = __fadd_rn(i >= width ? p[i - width] : 0, i + width < n ? p[i + width] : 0);
  q[i] = __fsub_rn(__fmul_rn(p[i], 4), __fadd_rn(across, along));
}

__device__ static void store_group_sum(float *sums, float mine) {
  __shared__ float part[GROUP];
  part[threadIdx.x] = mine;
  for (unsigned half = GROUP / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] = __fadd_rn(part[threadIdx.x], part[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

KERNEL dot(float *sums, const float *a, const float *b, unsigned n) {
  float mine = 0;
  for (unsigned i = ID; i < n; i += gridDim.x * GROUP) mine = __fadd_rn(mine, __fmul_rn(a[i], b[i]));
  store_group_sum(sums, mine);
}

KERNEL total(float *sum, const float *sums, unsigned n) {
  float mine = 0;
  for (unsigned i = threadIdx.x; i < n; i += GROUP) mine = __fadd_rn(mine, sums[i]);
  store_group_sum(sum, mine);
}

KERNEL advance(float *x, float *r, const float *p, const float *q, const float *rr, const float *pq, unsigned n) {
  if (ID >= n) return;
  float alpha = __fdiv_rn(*rr, *pq);
  x[ID] = __fadd_rn(x[ID], __fmul_rn(alpha, p[ID]));
  r[ID] = __fsub_rn(r[ID], __fmul_rn(alpha, q[ID]));
}

KERNEL redirect(float *p, const float *r, const float *rr, const float *old_rr, unsigned n) {
  if (ID < n) p[ID] = __fadd_rn(r[ID], __fmul_rn(__fdiv_rn(*rr, *old_rr), p[ID]));
}
