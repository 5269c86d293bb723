// SYCL. corpus.h says how the kernels are run; each captures in, out and n, in that order.
#include <sycl/sycl.hpp>

struct Pair { short low; double high; };
static constexpr unsigned primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

template <class Name, class Body> void submit(sycl::queue &q, const unsigned *in, unsigned *out, unsigned n, Body) {
  q.parallel_for<Name>(sycl::nd_range<1>(256, 128), [in, out, n](sycl::nd_item<1> item) { Body{}(item, in, out, n); });
}
#define KERNEL(name, ...) submit<class name>(q, in, out, n, [](sycl::nd_item<1> item, const unsigned *in, unsigned *out, unsigned n) __VA_ARGS__)

void run(sycl::queue &q, const unsigned *in, unsigned *out, unsigned n) {
  KERNEL(arithmetic, {
    size_t id = item.get_global_id(0);
    unsigned v = in[id], own[8];
    for (unsigned i = 0; i < 8; i++) own[i] = in[id + i] % primes[(v + i) & 7];
    Pair p{short(v), double(v) / 3};
    out[id] = own[v >> 29] + p.low + unsigned(p.high) + item.get_group_range(0);
    auto four = reinterpret_cast<const sycl::uint4 *>(in)[id];
    reinterpret_cast<sycl::uint4 *>(out + n)[id] = four * 3 + (four >> 7);
  });
  KERNEL(group_algorithms, {
    size_t id = item.get_global_id(0);
    auto lanes = item.get_sub_group();
    out[id] = sycl::reduce_over_group(item.get_group(), in[id], sycl::plus<>());
    out[n + id] = sycl::exclusive_scan_over_group(lanes, in[id], sycl::plus<>()) + sycl::any_of_group(lanes, in[id] < 99999999);
    out[2 * n + id] = sycl::group_broadcast(item.get_group(), in[id], 77) + sycl::popcount(in[id]);
    out[3 * n + id] = sycl::bit_cast<unsigned short>(sycl::half(in[id] >> 24) * sycl::half(0.3f));
  });
  KERNEL(work_group, {
    auto &tile = *sycl::ext::oneapi::group_local_memory_for_overwrite<unsigned[128]>(item.get_group());
    size_t own = item.get_local_id(0);
    tile[own] = in[item.get_global_id(0)];
    for (size_t step = 64; step; step /= 2) {
      sycl::group_barrier(item.get_group());
      if (own < step) tile[own] += tile[own + step];
    }
    if (own == 0) sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::device>(out[n]) += tile[0];
  });
}
