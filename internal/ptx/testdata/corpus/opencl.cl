// OpenCL C, with libclc's built-in functions. corpus.h says how the kernels are run.
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, uint n)
#define ID get_global_id(0)

constant short primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

KERNEL(built_ins) {
  uint4 v = vload4(ID, in);
  uchar4 bytes = add_sat(as_uchar4(v.x), as_uchar4(v.y));
  short2 shorts = convert_short2_sat(as_int2(v.zw) >> 14);
  vstore4((uint4)(as_uint(bytes), as_uint(shorts), rotate(v.x, v.y) + mul_hi(v.z, v.w), clz(v.x >> 9) * primes[v.y >> 29]), ID, out);
  out[4 * n + ID] = bitselect(v.x, v.y, v.z) + hadd(v.x, v.w) + convert_int_rtn((int)v.x * 0x1p-12f);
}

KERNEL(work_group) {
  local uint tile[128], largest;
  size_t own = get_local_id(0);
  tile[own] = in[ID];
  if (own == 0) largest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(&largest, tile[own ^ 5]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = largest - tile[get_local_size(0) - 1 - own] + get_num_groups(0);
  atomic_add(out + n, largest);
}

KERNEL(math_near32) {
  if (ID >= 32) return;
  float x = ((int)(in[ID] >> 22) - 512) / 64.0f, p = fabs(x) + 0.25f;
  vstore8((float8)(sin(x), cos(x), exp(x), log(p), pow(p, x), atan(x), sqrt(p), length((float2)(x, p))), ID, (global float *)out);
}
