extern "C" __global__ void square(int *values) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] *= values[i];
}
