// How matrices lie in device memory.
#pragma once

#include "lattice/group.hpp"

#include <cstddef>
#include <cstdint>

namespace gputune::lattice {

// Sites are stored in runs. A run holds the first complex number of each of its sites, then the second,
// and so on: a wave reads whole cache lines, and one address serves all the numbers of a matrix.
inline constexpr int run_length = 32;

// One matrix per site, in one of these formats:
//   18 reals: any matrix
//   13: U(3), as two rows and the tangent of a quarter of the determinant's argument
//   12: SU(3), as two rows
//    9: a Skew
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

// The part of a gradient g that lies along the group, which is all that a force needs. Some of it is summed
// in g U^dagger and the rest in U^dagger g, whichever takes fewer products. Each is the sum of several fields
// of Skews, so that no two threads of a launch add to the same number.
struct GroupGradient {
  static constexpr int reals = 9, parts_at_start = 4, parts_at_end = 3;
  Links at_start[parts_at_start], at_end[parts_at_end];
};

// A kernel takes its pointers from tables, so AMD's compiler must be told that they are in global memory. It
// would use flat loads otherwise, and could not wait for one of those without waiting for all.
template <class T>
GT_INLINE T* in_global_memory(void* data) {
#ifdef __HIP_DEVICE_COMPILE__
  return (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<std::uintptr_t>(data);
#else
  return static_cast<T*>(data);
#endif
}

// The stored numbers of one site. Reads come after pull(), and writes before push().
template <class Real>
class Numbers {
public:
  GT_INLINE Numbers(const Plane& plane, int reals, int site)
      : reals_(reals), lane_(site & (run_length - 1)),
        first_(in_global_memory<Complex<Real>>(plane.data) +
               (std::size_t(unsigned(site - lane_) / 2) * reals + lane_)) {}

  GT_INLINE Complex<Real>& at(int k) const { return first_[k * run_length]; }
  // The real that is left over in a format with an odd number of them.
  GT_INLINE Real& last() const { return reinterpret_cast<Real*>(first_)[(reals_ - 1) * run_length - lane_]; }
  // Any of the stored reals, for code that does not care what they mean.
  GT_INLINE Real& real(int k) const {
    if (k == reals_ - 1 && reals_ % 2 == 1) return last();
    return k % 2 == 0 ? at(k / 2).re : at(k / 2).im;
  }
  GT_INLINE void pull() const {}
  GT_INLINE void push() const {}

private:
  int reals_, lane_;
  Complex<Real>* first_;
};

#ifdef GT_BACKEND_CPU
// A copy of the numbers of one site in each lane. Neighbours across a boundary are not adjacent in memory.
template <class T, int Count>
class Numbers<Simd<T, Count>> {
public:
  using Real = Simd<T, Count>;
  Numbers(const Plane& plane, int reals, Simd<int, Count> sites)
      : data_(plane.data), reals_(reals), sites_(sites) {}

  Complex<Real>& at(int k) const { return copy_[k]; }
  Real& last() const { return copy_[6].re; }

  __attribute__((noinline)) void pull() const {
    bool adjacent = (sites_[0] & (run_length - 1)) + Count <= run_length;
    for (int lane = 1; lane < Count && adjacent; ++lane) adjacent = sites_[lane] == sites_[0] + lane;
    if (adjacent) {
      const Numbers<T> first = stored(0);
      for (int k = 0; k < reals_ / 2; ++k) at(k) = split(&first.at(k));
    } else {
      Complex<T> rows[9][Count];
      for (int lane = 0; lane < Count; ++lane) {
        const Numbers<T> from = stored(lane);
        for (int k = 0; k < reals_ / 2; ++k) rows[k][lane] = from.at(k);
      }
      for (int k = 0; k < reals_ / 2; ++k) at(k) = split(rows[k]);
    }
    if (reals_ % 2 == 1) last() = Real::of([&](int lane) { return stored(lane).last(); });
  }

  __attribute__((noinline)) void push() const {
    for (int lane = 0; lane < Count; ++lane) {
      const Numbers<T> to = stored(lane);
      for (int k = 0; k < reals_ / 2; ++k) to.at(k) = {at(k).re[lane], at(k).im[lane]};
      if (reals_ % 2 == 1) to.last() = last()[lane];
    }
  }

private:
  static Complex<Real> split(const Complex<T>* row) {
    T re[Count], im[Count];
    GT_SIMD
    for (int lane = 0; lane < Count; ++lane) re[lane] = row[lane].re, im[lane] = row[lane].im;
    return {Real::load(re, Count), Real::load(im, Count)};
  }
  Numbers<T> stored(int lane) const { return {{data_, reals_}, reals_, sites_[lane]}; }

  void* data_;
  int reals_;
  Simd<int, Count> sites_;
  mutable Complex<Real> copy_[9];
};
#endif

// One site's place in a plane. With `Su3` the format is known to be 12 reals at compile time.
template <class Real, bool Su3 = false>
class Slot {
public:
  GT_INLINE Slot(const Plane& plane, Like<Real, int> site)
      : reals_(Su3 ? 12 : plane.reals), numbers_(plane, reals_, site) {}

  // The stored numbers. Apart from expand(), so that a caller can have several reads in flight.
  GT_INLINE Matrix<Real> fetch() const {
    numbers_.pull();
    Matrix<Real> m{};
    GT_UNROLL
    for (int k = 0; k < 6; ++k) m[k / 3][k % 3] = at(k);
    if (reals_ == 18) m[2] = {{at(6), at(7), at(8)}};
    if (reals_ == 13) m[2][0].re = last();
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
      const Complex<Real> half =
          GT_SELECT(det.re >= 0, (Complex<Real>{1 + det.re, det.im}),
                    (GT_SELECT(det.im < 0, Real(-1), Real(1)) * Complex<Real>{det.im, 1 - det.re}));
      last() = half.im / (sqrt(norm(half)) + half.re);
    }
    numbers_.push();
  }

  GT_INLINE Generator<Real> load_generator() const {
    numbers_.pull();
    const Complex<Real> diagonal = at(3);
    return {at(0), at(1), at(2), diagonal.re, diagonal.im};
  }

  GT_INLINE void store(const Generator<Real>& g) const {
    at(0) = g.q01;
    at(1) = g.q02;
    at(2) = g.q12;
    at(3) = {g.q00, g.q11};
    numbers_.push();
  }

  GT_INLINE Skew<Real> load_skew() const {
    numbers_.pull();
    const Complex<Real> diagonal = at(3);
    return {at(0), at(1), at(2), {diagonal.re, diagonal.im, last()}};
  }

  GT_INLINE void store(const Skew<Real>& s) const {
    at(0) = s.s01;
    at(1) = s.s02;
    at(2) = s.s12;
    at(3) = {s.diagonal[0], s.diagonal[1]};
    last() = s.diagonal[2];
    numbers_.push();
  }

private:
  GT_INLINE Complex<Real>& at(int k) const { return numbers_.at(k); }
  GT_INLINE Real& last() const { return numbers_.last(); }

  int reals_;
  Numbers<Real> numbers_;
};

template <class Real, bool Su3 = false>
GT_INLINE Matrix<Real> load(const Plane& plane, Like<Real, int> site) {
  return Slot<Real, Su3>(plane, site).load();
}

template <class Real, bool Su3 = false>
GT_INLINE void store(const Plane& plane, Like<Real, int> site, const Matrix<Real>& m) {
  Slot<Real, Su3>(plane, site).store(m);
}

// Asks for a site's numbers in the second-level cache, where no registers are free to read them early.
template <class Real, int Reals>
GT_INLINE void prefetch([[maybe_unused]] const Plane& plane, [[maybe_unused]] Like<Real, int> site) {
#ifdef __CUDA_ARCH__
  const auto ask = [](const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); };
  const Numbers<Real> numbers(plane, Reals, site);
  // Two neighbouring sites share their 32 bytes of cache, so each asks for half of the numbers.
  const Complex<Real>* first = &numbers.at(site & 1);
  GT_UNROLL
  for (int k = 0; k < Reals / 4; ++k) ask(first + 2 * k * run_length);
  ask(&numbers.real(Reals - 1));
#endif
}

// For planes that are known to hold 18 reals.
template <class Real>
GT_INLINE Matrix<Real> load_full(const Plane& plane, Like<Real, int> site) {
  return load<Real>({plane.data, 18}, site);
}

template <class Real>
GT_INLINE void store_full(const Plane& plane, Like<Real, int> site, const Matrix<Real>& m) {
  store({plane.data, 18}, site, m);
}

} // namespace gputune::lattice
