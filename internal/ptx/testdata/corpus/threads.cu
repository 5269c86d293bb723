// Threads that work together: barriers, warp collectives, atomics and waits.
#include "corpus.h"

KERNEL(barriers) {
  __shared__ unsigned tile[128];
  Results r(out, n);
  unsigned v = tile[threadIdx.x] = in[ID];
  for (unsigned step = 1; step < 128; step *= 2) {
    __syncthreads();
    if (threadIdx.x >= step) v += tile[threadIdx.x - step];
    __syncthreads();
    tile[threadIdx.x] = v;
  }
  r.word(v), r.word(__syncthreads_count(v & 1) + 256 * __syncthreads_and(v != 5) + 512 * __syncthreads_or(ID == 200));
}

KERNEL(early_return) {
  __shared__ unsigned tile[128];
  if (threadIdx.x >= 75) return;
  tile[threadIdx.x] = in[ID];
  __syncthreads();
  out[ID] = tile[74 - threadIdx.x];
}

KERNEL(named_barriers) {
  __shared__ unsigned box[64];
  unsigned sum = 0;
  for (int round = 0; round < 3; round++) {
    if (threadIdx.x < 64) {
      box[threadIdx.x] = in[ID + round * 256];
      asm volatile("bar.arrive 1, 128; bar.sync 2, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 128;" ::: "memory");
      sum += box[127 - threadIdx.x];
      asm volatile("bar.arrive 2, 128;" ::: "memory");
    }
  }
  out[ID] = sum;
}

KERNEL(warp_collectives) {
  Results r(out, n);
  unsigned v = in[ID], lane = threadIdx.x & 31;
  r.word(__shfl_sync(~0u, v, v >> 27) ^ __shfl_up_sync(~0u, v, 3, 8) ^ __shfl_down_sync(~0u, v, 5, 16));
  r.wide(__shfl_xor_sync(~0u, wide(in, ID), 9));
  r.word(__all_sync(~0u, v > 99999999) + 2 * __any_sync(~0u, v < 99999999)), r.word(__match_any_sync(~0u, v >> 30));
  unsigned team = __ballot_sync(~0u, v >> 31);
  if (v >> 31) r.word(__shfl_sync(team, v, __ffs(team) - 1));
  else r.word(__ballot_sync(~team, v & 64));
#if __CUDA_ARCH__ >= 800 && !defined(__clang__)  // clang 19 swaps the value and the mask
  r.word(__reduce_add_sync(0xffu << (lane & 24), v) ^ __reduce_min_sync(~0u, (int)v));
#endif
  // The two sides meet at different instructions.
  if (lane & 1) r.word(__shfl_xor_sync(~0u, v * 3, 1));
  else out[12 * n + ID] = __shfl_xor_sync(~0u, v + 1, 1);
}

KERNEL(warp_memory) {
  __shared__ unsigned tile[128];
  unsigned lane = threadIdx.x & 31;
  tile[threadIdx.x] = in[ID];
  __syncwarp();
  for (unsigned step = 16; step; step /= 2) {
    if (lane >= 2 * step) break;
    if (lane < step) tile[threadIdx.x] += tile[threadIdx.x + step];
    __syncwarp(step == 16 ? ~0u : (1u << 2 * step) - 1);
  }
  if (lane == 0) out[ID / 32] = tile[threadIdx.x];
}

KERNEL(atomics) {
  __shared__ unsigned long long total;
  __shared__ int bins[8];
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  unsigned v = in[ID];
  atomicAdd(&total, wide(in, ID)), atomicMin(&bins[v >> 29], (int)(v << 3));
  atomicAdd(out, v), atomicSub(out + 1, v), atomicMax(out + 2, v), atomicXor(out + 3, v), atomicOr(out + 4, 1 << (v >> 28));
  atomicInc(out + 5, 99), atomicDec(out + 6, 77), atomicAdd((float *)out + 7, small(v)), atomicAdd((double *)out + 4, small(v));
  for (unsigned seen = 0, old; (old = atomicCAS(out + 10, seen, seen + (v >> 20))) != seen;) seen = old;
  __syncthreads();
  if (threadIdx.x < 8) out[16 + ID] = bins[threadIdx.x] + total;
}

KERNEL(locks) {
  __shared__ unsigned lock, sum;
  if (threadIdx.x == 0) lock = sum = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  sum += in[ID];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x % 16) return;
  while (atomicExch(out, 1)) __nanosleep(20);
  __threadfence();
  *(volatile unsigned *)(out + 1) = *(volatile unsigned *)(out + 1) + sum;
  __threadfence();
  atomicExch(out, 0);
}

// Each thread waits for the one after it, and the first block for the second.
KERNEL(relay) {
  volatile unsigned *turn = out, *values = out + 1;
  if (ID % 8) return;
  for (bool done = false; !done;) {
    if (*turn != (n - 8 - ID) / 8) continue;
    __threadfence();
    values[ID] = values[ID + 8] * 3 + in[ID];
    __threadfence();
    *turn = *turn + 1, done = true;
  }
}
