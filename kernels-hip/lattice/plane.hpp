// How matrices lie in device memory.
#pragma once

#include "lattice/group.hpp"

#include <cstddef>

namespace gputune::lattice {

// Sites are stored in runs. A run holds the first complex number of each of its sites, then the second,
// and so on: a wave reads whole cache lines, and one address serves all the numbers of a matrix.
inline constexpr int run_length = 32;

// One matrix per site, in one of these formats:
//   18 reals: any matrix
//   13: U(3), as two rows and the tangent of a quarter of the determinant's argument
//   12: SU(3), as two rows
//    8: a Generator
struct Plane {
  void* data = nullptr;
  int reals = 0;
};

// The planes of a gauge field, or of any field with a matrix on every link.
struct Links {
  Plane along[4];

  GT_INLINE const Plane& operator[](int direction) const { return along[direction]; }
};

// One site's place in a plane. With `Su3` the format is known to be 12 reals at compile time.
template <class Real, bool Su3 = false>
class Slot {
public:
  GT_INLINE Slot(const Plane& plane, int site)
      : reals_(Su3 ? 12 : plane.reals), lane_(site & (run_length - 1)),
        first_(static_cast<Complex<Real>*>(plane.data) +
               (std::size_t(unsigned(site - lane_) / 2) * reals_ + lane_)) {}

  // The stored numbers. Apart from expand(), so that a caller can have several reads in flight.
  GT_INLINE Matrix<Real> fetch() const {
    Matrix<Real> m{};
    GT_UNROLL
    for (int k = 0; k < 6; ++k) m[k / 3][k % 3] = at(k);
    if (reals_ == 18) m[2] = {{at(6), at(7), at(8)}};
    if (reals_ == 13) m[2][0].re = tangent();
    return m;
  }

  GT_INLINE Matrix<Real> expand(Matrix<Real> m) const {
    if (reals_ == 18) return m;
    const Real t = m[2][0].re;
    m = from_two_rows(m);
    if (reals_ == 13) {
      const Complex<Real> half = (1 / (1 + t * t)) * Complex<Real>{1 - t * t, 2 * t};
      m[2] = (half * half) * m[2];
    }
    return m;
  }

  GT_INLINE Matrix<Real> load() const { return expand(fetch()); }

  GT_INLINE void store(const Matrix<Real>& m) const {
    GT_UNROLL
    for (int k = 0; k < 6; ++k) at(k) = m[k / 3][k % 3];
    if (reals_ == 18) {
      GT_UNROLL
      for (int k = 0; k < 3; ++k) at(6 + k) = m[2][k];
    } else if (reals_ == 13) {
      // Two halvings of the angle, by formulas that do not cancel at a determinant of 1 or -1.
      const Complex<Real> det = dot(m[2], cross(m[0], m[1]));
      const Complex<Real> half = det.re >= 0 ? Complex<Real>{1 + det.re, det.im}
                                             : Real(det.im < 0 ? -1 : 1) * Complex<Real>{det.im, 1 - det.re};
      tangent() = half.im / (std::sqrt(norm(half)) + half.re);
    }
  }

  GT_INLINE Generator<Real> load_generator() const {
    const Complex<Real> diagonal = at(3);
    return {at(0), at(1), at(2), diagonal.re, diagonal.im};
  }

  GT_INLINE void store(const Generator<Real>& g) const {
    at(0) = g.q01;
    at(1) = g.q02;
    at(2) = g.q12;
    at(3) = {g.q00, g.q11};
  }

private:
  GT_INLINE Complex<Real>& at(int k) const { return first_[k * run_length]; }
  GT_INLINE Real& tangent() const { return reinterpret_cast<Real*>(first_)[12 * run_length - lane_]; }

  int reals_, lane_;
  Complex<Real>* first_;
};

template <class Real, bool Su3 = false>
GT_INLINE Matrix<Real> load(const Plane& plane, int site) {
  return Slot<Real, Su3>(plane, site).load();
}

template <class Real, bool Su3 = false>
GT_INLINE void store(const Plane& plane, int site, const Matrix<Real>& m) {
  Slot<Real, Su3>(plane, site).store(m);
}

// For planes that are known to hold 18 reals.
template <class Real>
GT_INLINE Matrix<Real> load_full(const Plane& plane, int site) {
  return load<Real>({plane.data, 18}, site);
}

template <class Real>
GT_INLINE void store_full(const Plane& plane, int site, const Matrix<Real>& m) {
  store({plane.data, 18}, site, m);
}

} // namespace gputune::lattice
