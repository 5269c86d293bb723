// The language: integers, memory spaces, structs, calls and control flow.
#include <assert.h>
#include <stdio.h>
#include "corpus.h"

KERNEL(integers) {
  Results r(out, n);
  unsigned a = in[ID], b = in[ID + 256] >> (a & 31) | 1;
  int s = a, t = (int)in[ID + 512] >> (b & 15) | 1;
  r.word(a / b + a % b), r.word(s / t - s % t), r.word(a / 7 + s / 10 + s % 3);
  r.word(__umulhi(a, b) ^ __mulhi(s, t)), r.word(__popc(a) + __clz(b) * 64 + __ffs(a) * 4096);
  r.word(__brev(a) ^ __byte_perm(a, b, s & 0x7777)), r.word(__sad(s, t, b) + __mul24(s, t));
  r.word((a << (b & 31) | a >> (-b & 31)) + __funnelshift_rc(a, b, t & 63));
  r.word(min(s, t) + max(a, b) + abs(t)), r.word((short)a * (signed char)b + (unsigned char)s / 3);
  unsigned long long x = wide(in, ID), y = wide(in, ID + 1) >> (a & 63) | 1;
  r.wide(x / y + x % y + (long long)x / t), r.wide(__umul64hi(x, y) ^ __mul64hi(x, y) ^ __brevll(x));
  unsigned __int128 big = (unsigned __int128)x * y + ((unsigned __int128)y << 70);
  r.wide((big >> (a & 63)) - (big >> 64));
}

KERNEL(packed_integers) {
  Results r(out, n);
  unsigned a = in[ID], b = in[ID + 256];
#ifndef __clang__  // which lacks some of these
  r.word(__vadd4(a, b) ^ __vsubss4(a, b)), r.word(__vabsdiffu4(a, b) ^ __vavgs2(a, b));
  r.word(__vcmpgts4(a, b) ^ __vsetleu2(a, b)), r.word(__vsadu4(a, b) + __vmaxs2(a, b) + __vminu4(a, b));
  r.word(__viaddmax_s16x2_relu(a, b, a ^ b) + __vimin3_s32(a, b, a + b));
#endif
  r.word(__dp4a((int)a, (int)b, 5) + __dp2a_hi(a, b, 7u)), r.word(__hadd((int)a, (int)b) + __urhadd(a, b));
}

KERNEL(rounded_floats) {
  Results r(out, n);
  float a = (int)in[ID] * 0x1p-20f, b = (int)(in[ID + 256] | 1) * 0x1p-28f;
  double x = (long long)wide(in, ID) * 0x1p-50, y = b;
  r.real(__fadd_rz(a, b)), r.real(__fmul_ru(a, b)), r.real(__fmaf_rd(a, b, a)), r.real(__fdiv_rn(a, b));
  r.real(__fsqrt_rn(fabsf(a))), r.real(fminf(floorf(a), rintf(b))), r.real(__saturatef(b));
  r.real(__dadd_rd(x, y)), r.real(__fma_ru(x, y, x)), r.real(x / y), r.real(sqrt(fabs(x)));
  r.word((int)a + __float2uint_ru(fabsf(b))), r.wide(__double2ll_rn(x * 1024)), r.real(__double2float_rz(x));
  r.real(__ull2float_rd(wide(in, ID))), r.real(copysignf(a, b));
}

struct Node { const Node *next; short weight; char tag[3]; double share; };
__device__ const Node tails[2] = {{nullptr, 300, "cd", 8}, {nullptr, 5, "gh", 1}};
__device__ const Node chain[3] = {{&tails[1], -7, "ab", 0.5}, {nullptr, 9, "", 3}, {&tails[0], 11, "ef", -2.25}};
__constant__ int table[2][4] = {{1, -2, 3}, {50, 60, 70, 80}};
__device__ const char *words[] = {"zero", "one", "three"};
__device__ unsigned scratch[256];

KERNEL(globals) {
  Results r(out, n);
  int sum = 0;
  for (const Node *p = &chain[in[ID] % 3]; p; p = p->next) sum = sum * 5 + p->weight + p->tag[ID % 3] + (int)(p->share * 4);
  scratch[ID] = sum;
  __syncthreads();
  r.word(scratch[ID ^ 77]), r.word(table[ID & 1][in[ID] >> 30]), r.word(words[ID % 3][ID % 4]);
}

NOINLINE unsigned bump(unsigned *p, unsigned by) { return *p += by; }

KERNEL(generic_addresses) {
  extern __shared__ unsigned dynamic[];
  __shared__ unsigned fixed[128];
  Results r(out, n);
  unsigned own[4] = {1, 2, 3, 4};
  fixed[threadIdx.x] = 10, dynamic[511 - threadIdx.x] = 20, out[8 * n + ID] = 30;
  unsigned *choices[] = {&own[in[ID] >> 30], &fixed[threadIdx.x], &dynamic[511 - threadIdx.x], &out[8 * n + ID]};
  unsigned *p = choices[in[ID + 256] >> 30];
  r.word(bump(p, in[ID])), r.word(own[0] + own[1] + own[2] + own[3]);
  r.word(__isShared(p) + 2 * __isGlobal(p) + 4 * __isLocal(p));
  __syncthreads();
  r.word(fixed[127 - threadIdx.x] ^ dynamic[384 + threadIdx.x]);
}

KERNEL(vectors) {
  __shared__ uint4 tile[128];
  tile[threadIdx.x] = ((const uint4 *)in)[ID];
  __syncthreads();
  uint4 v = tile[127 - threadIdx.x];
  uchar4 c = __ldg((const uchar4 *)in + ID);
  short2 s = ((const short2 *)in)[ID + 9];
  ((uint4 *)out)[ID] = make_uint4(v.w, v.x + c.y, v.y - s.x, v.z);
  ((char4 *)out)[1024 + ID] = make_char4(c.w, c.z + s.y, c.x, 1);
  ((double2 *)out)[512 + ID] = make_double2(small(v.x), small(v.y));
  ((unsigned char *)out)[12288 + (ID ^ 3)] = v.x >> 9;
}

struct Mixed { char c; double d; short s[3]; float f; };
NOINLINE Mixed twist(Mixed m, char by, long long more) {
  m.s[by & 1] += m.c, m.d += m.f + (more & 255), m.c = by;
  return m;
}

KERNEL(structs) {
  Results r(out, n);
  Mixed m = {(char)in[ID], small(in[ID]), {1, (short)ID, 3}, small(in[ID + 1])};
  for (unsigned i = 0; i <= ID % 3; i++) m = twist(m, in[ID + i] >> 8, wide(in, ID));
  r.word(m.c + m.s[0] * 3 + m.s[1] * 5 + m.s[2]), r.real(m.d);
}

NOINLINE unsigned fibonacci(unsigned k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }
NOINLINE unsigned odd(unsigned k, unsigned *steps);
NOINLINE unsigned even(unsigned k, unsigned *steps) {
  unsigned own = *steps + 1, result = k ? odd(k - 1, &own) : 1;
  return *steps = own, result;
}
NOINLINE unsigned odd(unsigned k, unsigned *steps) { return k ? even(k - 1, steps) * 3 : 0; }

KERNEL(recursion) {
  Results r(out, n);
  unsigned steps = 0;
  r.word(fibonacci(in[ID] >> 29)), r.word(even(in[ID] >> 8 & 7, &steps)), r.word(steps);
}

#ifndef __clang__  // clang 19 gives alloca an alignment that ptxas refuses
KERNEL(stack_allocation) {
  unsigned count = 1 + (in[ID] >> 29), *own = (unsigned *)__builtin_alloca(4 * count);
  for (unsigned i = 0; i < count; i++) own[i] = in[i];
  out[ID] = bump(&own[in[ID] % count], 3) + own[0];
}
#endif

struct Shape { __device__ virtual int area(int scale) const { return 0; } };
struct Square : Shape { int side; __device__ int area(int scale) const override { return side * side * scale; } };
struct Line : Shape { __device__ int area(int scale) const override { return -scale; } };
NOINLINE int measure(const Shape *s, int scale) { return s->area(scale); }
NOINLINE unsigned twice(unsigned v) { return 2 * v; }
NOINLINE unsigned flip(unsigned v) { return ~v; }
__device__ unsigned (*steps[])(unsigned) = {twice, flip, twice, flip};

KERNEL(indirect_calls) {
  Results r(out, n);
  Square square;
  Line line;
  square.side = ID;
  r.word(measure(in[ID] >> 31 ? (Shape *)&square : &line, 3)), r.word(steps[in[ID] >> 20 & 3](in[ID]));
}

KERNEL(control_flow) {
  Results r(out, n);
  unsigned v = in[ID];
  for (unsigned i = 0; i < 20; i++) {
    switch (v >> 7 & 15) {
      case 0: v = v * 3 + 1; break;
      case 1: v ^= in[i];  // fall through
      case 2: v += 77777; continue;
      case 3: v = __brev(v); break;
      case 4: while (v & 1) v >>= 1; break;
      case 5: v -= in[v & 255]; break;
      case 6: v = ~v; break;
      case 7: v = v << 3 | i; break;
      case 8: if (i > 9) goto done; break;
      case 9: v *= v; break;
      default: v += v >> 3;
    }
    v += i * 129;
  }
done:
  r.word(v);
  if (v & 4) goto inside;  // a loop with two ways in
  while (v % 5) {
    v += 3;
  inside:
    v /= 2;
  }
  r.word(v);
}

KERNEL(inline_assembly) {
  Results r(out, n);
  unsigned a = in[ID], b = in[ID + 1], low, high;
  asm("add.cc.u32 %0, %2, %3; addc.u32 %1, %2, 0;" : "=&r"(low), "=r"(high) : "r"(a), "r"(b));
  for (int i = 0; i < 2; i++)
    asm volatile("{ .reg .pred p; again: shr.u32 %0, %0, 3; setp.gt.u32 p, %0, 99999; @p bra again; }" : "+r"(a));
  r.word(low), r.word(high), r.word(a);
}

KERNEL(printing) {
  assert(n == 256);
  if (ID != 37) return;
  printf("plain\n");
  printf("%d|%5u|%-6x|%#o|%+lld|%c|%s|%.2s|%%|%hd\n", -(int)ID, n, in[0] & 0xfff, 8, (long long)wide(in, 1), 'q', words[2], words[0], 70000);
  printf("%f|%10.3e|%g|%G|%08.2f|%g|%a|% d|%.5d|%#X\n", small(in[1]), 12345.678, 0.0001, 1e-10, -3.14159, 1e6, 1.5, 4, -42, 255);
  out[0] = printf("%*d|%lu|%f\n", 4, 7, ~0ul, 1.0 / (n - 256));
}
