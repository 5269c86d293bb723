// A local-memory argument arrives as an offset into the group's dynamic block.
extern __shared__ __attribute__((aligned(16))) char local_block[];

extern "C" __global__ void sum_groups(const unsigned *values, unsigned *sums, unsigned long long scratch) {
  unsigned *part = (unsigned *)(local_block + scratch), item = threadIdx.x;
  part[item] = values[blockIdx.x * blockDim.x + item];
  for (unsigned step = blockDim.x / 2; step; step /= 2) {
    __syncthreads();
    if (item < step) part[item] += part[item + step];
  }
  if (item == 0) sums[blockIdx.x] = part[0];
}
