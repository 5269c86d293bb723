// The math library, and the 16-bit floating-point types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "corpus.h"

template <class T> __device__ void library(T x, T y, T *out) {
  T p = fabs(x) + T(0.25), unit = x / T(8.5);
  T results[] = {sin(x), cos(x * 100000), tan(unit), asin(unit), acos(unit), atan2(x, y), sinh(x), tanh(x), asinh(x),
                 exp(x), exp2(y), expm1(unit), log(p), log2(p), log10(p), log1p(p), pow(p, y), cbrt(x), hypot(x, y),
                 erf(x), erfc(unit), tgamma(p), lgamma(p + 3), fmod(x * 999, p), remainder(y, p), round(x), ldexp(x, (int)y),
                 nextafter(x, y)};
  for (unsigned i = 0; i < sizeof results / sizeof(T); i++) out[i * 32] = results[i];
}

KERNEL(library_near32) {
  if (ID < 32) library(small(in[ID]), small(in[ID + 32]), (float *)out + ID);
}

KERNEL(library_near64) {
  if (ID < 32) library<double>(small(in[ID]), small(in[ID + 32]), (double *)out + ID);
}

KERNEL(intrinsics_near32) {
  if (ID >= 32) return;
  Results r(out, 32);
  float x = small(in[ID]) / 3, p = fabsf(x) + 0.5f;
  r.real(__sinf(x)), r.real(__cosf(x)), r.real(__expf(x)), r.real(__logf(p)), r.real(__powf(p, x));
  r.real(__fdividef(x, p)), r.real(rsqrtf(p)), r.real(sinpif(x)), r.real(normcdff(x)), r.real(erfinvf(x / 3));
}

KERNEL(halves) {
  Results r(out, n);
  float a = (int)in[ID] * 0x1p-27f, b = small(in[ID + 256]);
  __half2 h = __floats2half2_rn(a, b), k = __lowhigh2highlow(h);
  __half2 fused = __hfma2(h, k, __hneg2(h)), larger = __hmax2(h, __habs2(k));
  r.real(__low2float(fused)), r.real(__high2float(larger)), r.word(__hbgt2(h, k) + 2 * __hlt(h.x, h.y));
  r.word(__half_as_ushort(__hadd_sat(h.x, h.y)) | __half_as_ushort(__float2half_rz(a)) << 16), r.word(__half2int_rd(h.x));
#if __CUDA_ARCH__ >= 800
  __nv_bfloat162 g = __floats2bfloat162_rn(a, b);
  r.real(__high2float(__hfma2(g, g, g))), r.real(__bfloat162float(__hmin(g.x, __float2bfloat16_rd(b))));
#endif
  atomicAdd((__half *)(out + 8 * n) + ID % 16, __int2half_rn(in[ID] >> 30));
}
