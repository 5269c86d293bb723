// The stock kernels for devices that take SPIR-V. They do what stock.ptx does. To make stock.spv:
//
//   clang-15 -cl-std=CL1.2 --target=spir64 -O2 -Xclang -no-opaque-pointers -emit-llvm -c stock.cl -o stock.bc
//   llvm-spirv-15 --spirv-max-version=1.0 stock.bc -o stock.spv

// The number of this item, with x running fastest.
static size_t item(void) {
  size_t i = 0;
  for (int d = 2; d >= 0; d--) i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  return i;
}

kernel void add(global uint *values, uint term) { values[item()] += term; }

kernel void slow_write(global uint *values, uint value, uint spins) {
  for (volatile uint left = spins; left > 0;) left = left - 1;
  values[item()] = value;
}

kernel void count_items(global uint *counter) { atomic_inc(counter); }

kernel void copy_items(global uint *dst, global const uint *src) { dst[item()] = src[item()]; }

struct node {
  global struct node *next;
  uint value;
};

kernel void add_list(global struct node *node, uint term) {
  for (; node; node = node->next) node->value += term;
}
