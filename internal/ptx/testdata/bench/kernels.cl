// The kernels of BenchmarkBaselines. Each runs as n items in groups of 256, on 2n input words.
// kernels.ptx is made from this by ../record.sh.

kernel void streaming(global const float *in, global float *out, uint n) {
  uint i = get_global_id(0);
  if (i < n) out[i] = in[i] + in[n + i];
}

// The product of two square matrices, in tiles of 16 by 16.
kernel void matrix(global const float *in, global float *out, uint n) {
  local float a[16][16], b[16][16];
  uint side = 1 << (31 - clz(n)) / 2, x = get_local_id(0) % 16, y = get_local_id(0) / 16;
  uint column = get_group_id(0) % (side / 16) * 16 + x, row = get_group_id(0) / (side / 16) * 16 + y;
  float sum = 0;
  for (uint tile = 0; tile < side; tile += 16) {
    a[y][x] = in[row * side + tile + x];
    b[y][x] = in[n + (tile + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * side + column] = sum;
}

kernel void reduction(global const float *in, global float *out, uint n) {
  local float part[256];
  uint own = get_local_id(0);
  part[own] = in[get_global_id(0)];
  for (uint step = 128; step; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < step) part[own] += part[own + step];
  }
  if (own == 0) out[get_group_id(0)] = part[0];
}

// The length of each item's Collatz sequence.
kernel void divergent(global const float *in, global float *out, uint n) {
  uint i = get_global_id(0), steps = 0;
  for (ulong v = i + (uint)in[i] + 1; v != 1; steps++) v = v & 1 ? 3 * v + 1 : v / 2;
  out[i] = steps;
}
