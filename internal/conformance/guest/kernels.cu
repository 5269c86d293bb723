#define KERNEL extern "C" __global__ void
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
typedef unsigned u32;
typedef unsigned long long u64;

KERNEL iota(u32 *out, u32 base) { out[ID] = base + ID; }

KERNEL affine(u32 *values, u32 times, u32 plus) { values[ID] = values[ID] * times + plus; }

KERNEL add(const u32 *a, const u32 *b, u32 *out) { out[ID] = a[ID] + b[ID]; }

KERNEL total(const u32 *values, u32 *sum) { __nvvm_atom_add_gen_i((int *)sum, values[ID]); }

KERNEL root(float *values) { values[ID] = __builtin_sqrtf(values[ID]); }

// Keeps one thread busy for a while.
KERNEL churn(u32 *out, u32 rounds) {
  u32 x = 1;
  while (rounds--) x = x * 1664525 + 1013904223;
  *out = x;
}

struct Node {
  Node *next;
  u64 value;
};

KERNEL walk(Node *node) {
  for (; node; node = node->next) node->value = 2 * node->value + 1;
}

KERNEL gather(u32 *const *pointers, u32 *out) { out[ID] = *pointers[ID]; }

KERNEL poke(u32 *base, u64 index, u32 value) { base[index] = value; }

struct Mixed {
  unsigned char small;
  u64 *out;
  u32 words[3];
};

KERNEL by_value(unsigned char a, unsigned short b, Mixed m, float c, double d, u64 e) {
  u64 *out = m.out;
  out[0] = a, out[1] = b, out[2] = m.small, out[3] = m.words[0], out[4] = m.words[2];
  out[5] = (u64)(c * 4), out[6] = (u64)(d * 4), out[7] = e;
}

// Counts the visits to each item, and reports the size of a group.
KERNEL visit(u32 *visits, u32 *group) {
  u32 y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  u32 item = (z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + ID;
  __nvvm_atom_add_gen_i((int *)visits + item, 1);
  if (item == 0) group[0] = blockDim.x, group[1] = blockDim.y, group[2] = blockDim.z;
}

// A kernel takes a global offset through a twin, as DPC++ compiles it.
struct Offset {
  u32 at[3];
};

static __device__ void write_ids(u32 *out, Offset offset) {
  out += 3 * ID;
  out[0] = offset.at[0] + ID, out[1] = offset.at[1], out[2] = offset.at[2];
}

KERNEL ids(u32 *out) { write_ids(out, Offset{}); }

KERNEL ids_with_offset(u32 *out, Offset offset) { write_ids(out, offset); }

extern __shared__ __attribute__((aligned(128))) char local_block[];

// Reports where two local arguments lie, and that marks at the ends of both survive.
KERNEL locals(u64 *out, u64 first, u64 second, u32 second_size) {
  volatile char *block = local_block;
  block[first] = 1, block[first + 3] = 2, block[second] = 3, block[second + second_size - 1] = 4;
  out[0] = first, out[1] = second;
  out[2] = block[first] * 1000 + block[first + 3] * 100 + block[second] * 10 + block[second + second_size - 1];
}

// Reverses each group's 64 values through static local memory.
KERNEL reverse(u32 *values) {
  __shared__ u32 part[64];
  part[threadIdx.x] = values[ID];
  __syncthreads();
  values[ID] = part[63 - threadIdx.x];
}

extern "C" {
__device__ u32 table[8] = {10, 11, 12, 13, 14, 15, 16, 17};
}

KERNEL double_table() { table[ID] *= 2; }
