// The cases' own kernels, for devices that take SPIR-V. kernels.cu has the same. To make kernels.spv:
//
//   clang-15 -cl-std=CL2.0 --target=spir64 -O2 -Xclang -no-opaque-pointers -emit-llvm -c kernels.cl -o kernels.bc
//   llvm-spirv-15 --spirv-max-version=1.0 kernels.bc -o kernels.spv

struct mixed {
  ulong wide;
  uint narrow;
};

global uint setting;

kernel void by_value(global ulong *out, uchar byte, struct mixed both, ushort word, ulong wide) {
  out[0] = byte, out[1] = both.wide, out[2] = both.narrow, out[3] = word, out[4] = wide;
}

kernel void reverse_groups(global uint *values, local uint *first, local uint *second) {
  size_t i = get_local_id(0);
  first[i] = values[get_global_id(0)];
  second[i] = 100;
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = first[get_local_size(0) - 1 - i] + second[i];
}

kernel void shape(global uint *out) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
    for (int d = 0; d < 3; d++) out[d] = get_local_size(d), out[3 + d] = get_num_groups(d);
}

kernel void double_setting(void) { setting *= 2; }
