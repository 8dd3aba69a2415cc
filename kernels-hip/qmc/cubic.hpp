#pragma once

#include "portable/macros.hpp"

namespace gputune::qmc {

// The four uniform cubic B-splines that overlap an interval, at t in [0, 1), with their derivatives.
template <class Real>
struct Cubic {
  Real value[4], slope[4], curvature[4];

  GT_INLINE explicit Cubic(Real t) {
    const Real s = 1 - t, half = Real(0.5), sixth = Real(1.0 / 6), two_thirds = Real(2.0 / 3);
    value[0] = sixth * s * s * s;
    value[1] = two_thirds + t * t * (half * t - 1);
    value[2] = two_thirds + s * s * (half * s - 1);
    value[3] = sixth * t * t * t;
    slope[0] = -half * s * s;
    slope[1] = t * (3 * half * t - 2);
    slope[2] = s * (2 - 3 * half * s);
    slope[3] = half * t * t;
    curvature[0] = s;
    curvature[1] = 3 * t - 2;
    curvature[2] = 3 * s - 2;
    curvature[3] = t;
  }
};

} // namespace gputune::qmc
