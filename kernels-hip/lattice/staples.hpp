// The arithmetic of one entry of a pass. For .hip files.
#pragma once

#include "lattice/stencil.hpp"

namespace gputune::lattice {

// Clang would put off the products that lead to a sum until after the next reads, and run out of registers.
template <class Real>
GT_DEVICE_INLINE void finish_before_next_reads([[maybe_unused]] Complex<Real>& sum) {
#ifdef __HIP_DEVICE_COMPILE__
  asm volatile("" : "+v"(sum.re), "+v"(sum.im));
#endif
}

template <class Real>
GT_DEVICE_INLINE void finish_before_next_reads(Matrix<Real>& sum) {
  GT_UNROLL
  for (int k = 0; k < 9; ++k) finish_before_next_reads(sum[k / 3][k % 3]);
}

template <class Real>
GT_DEVICE_INLINE void finish_before_next_reads(Skew<Real>& sum) {
  finish_before_next_reads(sum.s01);
  finish_before_next_reads(sum.s02);
  finish_before_next_reads(sum.s12);
}

// These add an SU(3) matrix, and read only its first two rows.
template <class Real>
GT_DEVICE_INLINE void add_su3(Matrix<Real>& sum, const Matrix<Real>& m) {
  sum = {{sum[0] + m[0], sum[1] + m[1], add_cross(sum[2], m[0], m[1])}};
  finish_before_next_reads(sum);
}

template <class Real>
GT_DEVICE_INLINE void add_su3(Matrix<Real>& sum, Real weight, const Matrix<Real>& m) {
  const Row<Real> first = weight * m[0];
  sum = {{sum[0] + first, sum[1] + weight * m[1], add_cross(sum[2], first, m[1])}};
  finish_before_next_reads(sum);
}

// Where a kernel finds the stored numbers of a matrix, unless it has staged some in shared memory.
struct DeviceMemory {
  template <class Real, bool Su3, class Int>
  GT_DEVICE_INLINE Matrix<Real> fetch(const Slot<Real, Su3>& slot, const Plane&, Int) const {
    return slot.fetch();
  }
};

template <bool Su3, bool upper, class Real, class Int, class Source>
GT_DEVICE_INLINE void add_staple(Matrix<Real>& sum, const Staples& s, Int left_site, Int middle_site,
                                 Int right_site, const Source& source) {
  using Mat = Matrix<Real>;
  const Slot<Real, Su3> left(s.left, left_site), middle(s.middle, middle_site), right(s.right, right_site);
  const Mat a = source.fetch(left, s.left, left_site), b = source.fetch(middle, s.middle, middle_site),
            c = source.fetch(right, s.right, right_site);
  Mat corner = (upper ? left.expand(a) : adjoint(left.expand(a))) * middle.expand(b);
  const Mat last = upper ? adjoint(right.expand(c)) : right.expand(c);
  const Real weight = Real(s.weight);
  if constexpr (Su3) {
    add_su3(sum, weight, corner * last);
  } else {
    if (s.weight != 1) corner = weight * corner;
    sum = add_product(sum, corner, last);
    finish_before_next_reads(sum);
  }
}

// With `Su3`, all three planes hold SU(3) matrices of 12 reals, and products need two rows.
template <bool Su3, class Real, class Source = DeviceMemory>
GT_DEVICE_INLINE void add_staples(Matrix<Real>& sum, const Lattice& lattice, const SiteOf<Real>& x, int mu,
                                  const Staples& s, const Source& source = {}) {
  const Like<Real, int> along = lattice.offset(x, mu, s.middle_length);
  const Like<Real, int> above = x.index + lattice.offset(x, s.nu, s.side_length);
  const Like<Real, int> below = x.index + lattice.offset(x, s.nu, -s.side_length);
  add_staple<Su3, true>(sum, s, x.index, above, x.index + along, source);
  add_staple<Su3, false>(sum, s, below, below, below + along, source);
}

// exp(X) link, where X is the generator plus a multiple of the one that the stage before kept.
template <class Real>
GT_DEVICE_INLINE Matrix<Real> rotated(const Matrix<Real>& link, Generator<Real> generator,
                                      const Exponent& exponent, const Plane& kept_generators,
                                      Like<Real, int> site) {
  const Slot<Real> kept({kept_generators.data, 8}, site);
  if (exponent.carry != 0) generator = generator + Real(exponent.carry) * kept.load_generator();
  if (exponent.keeps_generator) kept.store(generator);
  const Matrix<Real> result = exponential(generator) * link;
  // Only the last stage of a step renormalises, which is the one that keeps no generator.
  return from_two_rows(exponent.keeps_generator ? result : renormalised(result));
}

} // namespace gputune::lattice
