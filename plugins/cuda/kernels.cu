// The backend's own kernels. `go generate` turns them into kernels.ptx, and
// helpers.go packs their parameters.
#include <__clang_cuda_builtin_vars.h>

#define KERNEL extern "C" __attribute__((global)) void
#define INLINE static inline __attribute__((device, always_inline))
#define GLOBAL __attribute__((address_space(1)))

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef u64 u128 __attribute__((ext_vector_type(2)));

template <class T> INLINE GLOBAL T *at(u64 address) { return (GLOBAL T *)address; }
INLINE u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }
INLINE u64 thread_count() { return (u64)gridDim.x * blockDim.x; }

template <class T> INLINE void move_as(u64 dst, u64 src, u64 size, u64 lane, u64 lanes) {
  for (u64 i = lane * sizeof(T); i < size; i += lanes * sizeof(T)) *at<T>(dst + i) = *at<T>(src + i);
}

// move is one lane's share of a copy, in the widest unit that fits.
INLINE void move(u64 dst, u64 src, u64 size, u64 lane, u64 lanes) {
  u64 bits = dst | src | size;
  if (bits % 16 == 0) move_as<u128>(dst, src, size, lane, lanes);
  else if (bits % 4 == 0) move_as<u32>(dst, src, size, lane, lanes);
  else move_as<u8>(dst, src, size, lane, lanes);
}

// A Transfer is a small copy from source, or a fill with source as its pattern.
struct Transfer { u64 dst, source; u32 size, is_fill; };
template <int N> struct Transfers { Transfer item[N]; };

INLINE void transfer(u64 dst, u64 source, u32 size, u32 is_fill) {
  if (!is_fill) move(dst, source, size, threadIdx.x, blockDim.x);
  else if ((dst | size) % 8 == 0)
    for (u32 i = threadIdx.x * 8; i < size; i += blockDim.x * 8) *at<u64>(dst + i) = source;
  else
    for (u32 i = threadIdx.x; i < size; i += blockDim.x) *at<u8>(dst + i) = source >> i % 8 * 8;
}

// show tells the host how far a stream has come, once earlier writes have reached it.
INLINE void show(u64 word, u64 value) {
  __nvvm_membar_sys();
  *at<volatile u32>(word) = value;
}

KERNEL mark(u64 word, u64 value) { show(word, value); }

// Each block does one transfer. A lone block may be given a word, and is then its own mark.
// Small parameters launch faster, hence two sizes.
#define GATHER(name, count)                                          \
  KERNEL name(u64 word, u64 value, Transfers<count> list) {          \
    const Transfer &t = list.item[blockIdx.x];                       \
    transfer(t.dst, t.source, t.size, t.is_fill);                    \
    if (!word) return;                                               \
    __syncthreads();                                                 \
    if (threadIdx.x == 0) show(word, value);                         \
  }
GATHER(gather_few, 4)
GATHER(gather_many, 128)

KERNEL copy_rows(u64 dst, u64 dst_pitch, u64 src, u64 src_pitch, u64 width, u64 height) {
  for (u64 row = blockIdx.y; row < height; row += gridDim.y)
    move(dst + row * dst_pitch, src + row * src_pitch, width, thread_index(), thread_count());
}

struct Words { u64 half[256]; };
struct Bytes { u8 byte[2048]; };

// fill_words writes count 16-byte words. The number of threads is a multiple of
// the period, so each thread has one word to repeat.
KERNEL fill_words(u64 dst, u64 count, u64 period, Words pattern) {
  u32 word = (u32)thread_index() % (u32)period;
  u128 value = {pattern.half[2 * word], pattern.half[2 * word + 1]};
  for (u64 i = thread_index(); i < count; i += thread_count()) at<u128>(dst)[i] = value;
}

// fill_bytes writes bytes first to first+length of every period, through rows
// that hold total bytes in all.
KERNEL fill_bytes(u64 dst, u64 pitch, u64 width, u64 total, u64 period, u64 first, u64 length, Bytes part) {
  for (u64 n = thread_index();; n += thread_count()) {
    u64 i = n / length * period + first + n % length;
    if (i >= total) return;
    *at<u8>(dst + i / width * pitch + i % width) = part.byte[n % length];
  }
}

// merge writes the bytes of view that differ from twin.
KERNEL merge(u64 dst, u64 view, u64 twin, u64 size) {
  for (u64 i = thread_index(); i < size; i += thread_count()) {
    u8 value = *at<u8>(view + i);
    if (value != *at<u8>(twin + i)) *at<u8>(dst + i) = value;
  }
}
