// Block-level CUB, cooperative groups and the standard library's atomics and barriers.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include "corpus.h"

namespace cg = cooperative_groups;

KERNEL(cub_reduce_scan) {
  using Reduce = cub::BlockReduce<unsigned long long, 128>;
  using Raking = cub::BlockReduce<float, 128, cub::BLOCK_REDUCE_RAKING>;
  using Scan = cub::BlockScan<unsigned, 128>;
  __shared__ typename Reduce::TempStorage reduce;
  __shared__ typename Raking::TempStorage raking;
  __shared__ typename Scan::TempStorage scan;
  unsigned long long total = Reduce(reduce).Sum(wide(in, ID), 100);
  float sum = Raking(raking).Sum(small(in[ID]));
  Scan(scan).ExclusiveSum(in[ID], out[ID]);
  if (threadIdx.x == 0) out[n + blockIdx.x] = total >> 20, out[n + 2 + blockIdx.x] = __float_as_uint(sum);
}

KERNEL(cub_sort) {
  using Load = cub::BlockLoad<unsigned, 128, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<unsigned, 128, 2>;
  using Store = cub::BlockStore<unsigned, 128, 2, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Sort::TempStorage sort;
    typename Store::TempStorage store;
  } storage;
  unsigned keys[2];
  Load(storage.load).Load(in + blockIdx.x * 256, keys);
  __syncthreads();
  Sort(storage.sort).Sort(keys, 20, 32);
  __syncthreads();
  Store(storage.store).Store(out + blockIdx.x * 256, keys);
}

KERNEL(cub_histogram) {
  using Histogram = cub::BlockHistogram<unsigned char, 128, 2, 64, cub::BLOCK_HISTO_ATOMIC>;
  __shared__ typename Histogram::TempStorage storage;
  __shared__ unsigned bins[64];
  unsigned char samples[2] = {(unsigned char)(in[ID] >> 26), (unsigned char)(in[ID + 256] >> 26)};
  Histogram(storage).Histogram(samples, bins);
  __syncthreads();
  out[ID] = bins[threadIdx.x / 2];
}

KERNEL(groups) {
  __shared__ alignas(16) unsigned tile[128];
  Results r(out, n);
  cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in + blockIdx.x * 128, sizeof tile);
  cg::wait(block);
  unsigned v = tile[127 - block.thread_rank()];
  auto eight = cg::tiled_partition<8>(block);
  auto warp = cg::tiled_partition<32>(block);
  r.word(cg::reduce(eight, v, cg::plus<unsigned>())), r.word(cg::inclusive_scan(warp, v)), r.word(eight.shfl_down(v, 3) + eight.ballot(v & 1));
  auto side = cg::binary_partition(warp, v >> 31);
  r.word(side.size() * 64 + side.thread_rank()), r.word(cg::reduce(side, v, cg::greater<unsigned>()));
  r.word(cg::reduce(cg::tiled_partition<64>(block), v, cg::bit_xor<unsigned>()));
  if (v & 256) out[8 * n + ID] = cg::coalesced_threads().size() > 0;
}

KERNEL(standard_library) {
  __shared__ unsigned tile[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> gate;
  if (threadIdx.x == 0) init(&gate, 128);
  __syncthreads();
  tile[threadIdx.x] = in[ID];
  gate.arrive_and_wait();
  unsigned v = tile[threadIdx.x ^ 99];
  gate.wait(gate.arrive());
  cuda::memcpy_async(&tile[threadIdx.x], &in[ID + 7], cuda::aligned_size_t<4>(4), gate);
  gate.arrive_and_wait();
  out[ID] = v + tile[threadIdx.x ^ 33];
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(out[n]).fetch_max(v, cuda::memory_order_acq_rel);
  cuda::atomic_ref<unsigned, cuda::thread_scope_system>(out[n + 1]).fetch_add(v);
}

// On sm_90 this is a bulk copy, whose bytes the barrier counts.
KERNEL(bulk_copy) {
  __shared__ alignas(16) unsigned tile[256];
  __shared__ cuda::barrier<cuda::thread_scope_block> gate;
  if (threadIdx.x == 0) init(&gate, 128);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, in + blockIdx.x * 256, cuda::aligned_size_t<16>(sizeof tile), gate);
  gate.arrive_and_wait();
  out[ID] = tile[threadIdx.x * 2] ^ tile[255 - threadIdx.x];
}

#if __CUDA_ARCH__ >= 900
struct alignas(16) Sums { unsigned long long low, high; };

KERNEL(wide_atomics) {
  if (ID % 16) return;
  for (Sums seen = {}, old;; seen = old) {
    old = atomicCAS((Sums *)out, seen, Sums{seen.low + in[ID], seen.high ^ wide(in, ID)});
    if (old.low == seen.low && old.high == seen.high) break;
  }
  out[n + ID] = atomicExch((Sums *)out + 1 + ID / 16, Sums{ID, in[ID]}).high + 1;
}
#endif
