// Roots and reciprocals without branches. A GPU's exact ones branch for rare arguments, which keeps the
// compiler from overlapping them with other work. A rough one is a single instruction in single precision and
// may be wrong in its last two bits. A refined one adds an iteration of third order.
#pragma once

#include "portable/simd.hpp"

namespace gputune {

template <class Single>
GT_INLINE Single rough_sqrt(Single x) {
#if defined(__CUDA_ARCH__)
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_sqrtf(x);
#else
  return sqrt(x);
#endif
}

template <class Single>
GT_INLINE Single rough_inverse(Single x) {
#if defined(__CUDA_ARCH__)
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_rcpf(x);
#else
  return 1 / x;
#endif
}

// 1 / x to full precision, from a guess that is right to six digits.
template <class Real>
GT_INLINE Real refined_inverse(Real x, Real guess) {
  const Real error = 1 - guess * x;
  return guess + guess * (error + error * error);
}

// 1 / sqrt(x) to full precision, for an x in the range of single precision.
template <class Real>
GT_INLINE Real refined_inverse_sqrt(Real x) {
  const Real guess = rough_inverse(rough_sqrt(Like<Real, float>(x))), error = 1 - x * guess * guess;
  return guess + guess * error * (Real(0.5) + Real(0.375) * error);
}

} // namespace gputune
