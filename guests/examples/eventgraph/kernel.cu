extern "C" __global__ void multiply(const int *a, const int *b, int *product) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  product[i] = a[i] * b[i];
}
