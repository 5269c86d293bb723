// Keeps a std::vector in shared memory, so that a kernel works on it with no copy.
#include <numeric>
#include <vector>

#include "../check.h"

namespace {

const unsigned char ptx[] = {
#embed "kernel.ptx"
};

template <class T> struct SharedAllocator {
  using value_type = T;
  const session *s;

  explicit SharedAllocator(const session &s) : s(&s) {}
  template <class U> SharedAllocator(const SharedAllocator<U> &other) : s(other.s) {}

  T *allocate(size_t n) {
    pi_usm_ptr ptr;
    check(piextUSMSharedAlloc(&ptr, s->context, s->device, nullptr, pi_size{n} * sizeof(T), alignof(T)));
    return static_cast<T *>(pi_usm_view(s->context, ptr));
  }
  void deallocate(T *view, size_t) { check(piextUSMFree(s->context, pi_usm_from_view(s->context, view))); }
  bool operator==(const SharedAllocator &other) const { return s == other.s; }
  bool operator!=(const SharedAllocator &other) const { return s != other.s; }
};

int sumOfSquares(const session &s, int n) {
  std::vector<int, SharedAllocator<int>> values{SharedAllocator<int>(s)};
  for (int i = 1; i <= n; i++) values.push_back(i);

  pi_usm_ptr ptr = pi_usm_from_view(s.context, values.data());
  pi_size items = values.size();
  check(piextKernelSetArgPointer(s.kernel, 0, sizeof ptr, &ptr));
  check(piEnqueueKernelLaunch(s.queue, s.kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
  check(piQueueFinish(s.queue));
  return std::accumulate(values.begin(), values.end(), 0);
}

} // namespace

int main() {
  constexpr int n = 1000;
  session s = session_open(ptx, sizeof ptx, "square");
  int sum = sumOfSquares(s, n);
  session_close(s);
  printf("the squares up to %d sum to %d\n", n, sum);
  return sum != n * (n + 1) * (2 * n + 1) / 6;
}
