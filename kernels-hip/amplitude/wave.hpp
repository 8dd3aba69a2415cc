// Momenta and wavefunctions.
#pragma once

#include "portable/complex.hpp"
#include "portable/simd.hpp"

namespace gputune::amplitude {

template <class T>
GT_INLINE T inverse_sqrt(T x) {
#ifdef GT_DEVICE_PASS
  if constexpr (sizeof(T) == sizeof(float))
    return rsqrtf(x);
  else
    return rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

// A real Lorentz vector: a momentum, or the polarisation or current of gluons.
template <class T>
struct Vector {
  T e, x, y, z;

  friend GT_INLINE Vector operator+(Vector a, Vector b) {
    return {a.e + b.e, a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend GT_INLINE Vector operator-(Vector a, Vector b) {
    return {a.e - b.e, a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend GT_INLINE Vector operator-(Vector a) { return {-a.e, -a.x, -a.y, -a.z}; }
  friend GT_INLINE Vector operator*(T s, Vector a) { return {s * a.e, s * a.x, s * a.y, s * a.z}; }
  friend GT_INLINE T dot(Vector a, Vector b) { return a.e * b.e - a.x * b.x - a.y * b.y - a.z * b.z; }
  friend GT_INLINE T square(Vector a) { return dot(a, a); }
};

template <class T>
using Momentum = Vector<T>;

// A Dirac spinor (left-handed components first), or the current of a fermion line.
template <class T>
struct Wave {
  Complex<T> c[4];

  friend GT_INLINE Wave conj(const Wave& a) {
    return {{conj(a.c[0]), conj(a.c[1]), conj(a.c[2]), conj(a.c[3])}};
  }
  friend GT_INLINE Wave operator-(const Wave& a) { return {{-a.c[0], -a.c[1], -a.c[2], -a.c[3]}}; }
  friend GT_INLINE Wave operator*(T s, const Wave& a) {
    return {{s * a.c[0], s * a.c[1], s * a.c[2], s * a.c[3]}};
  }
  friend GT_INLINE Wave operator*(Complex<T> s, const Wave& a) {
    return {{s * a.c[0], s * a.c[1], s * a.c[2], s * a.c[3]}};
  }
};

// Entries of a table are stored component by component, so that threads reading different entries use
// different memory banks.
template <class T>
struct StoredWave {
  Complex<T>* first;
  int stride;

  GT_INLINE Wave<T> load() const { return {{first[0], first[stride], first[2 * stride], first[3 * stride]}}; }
  GT_INLINE void store(const Wave<T>& wave) const {
    for (int i = 0; i < 4; ++i) first[i * stride] = wave.c[i];
  }
};

// A real vector is stored as two pairs, so that it takes two wide reads.
template <class T>
struct StoredVector {
  Complex<T>* first;
  int stride;

  GT_INLINE Vector<T> load() const {
    const Complex<T> low = first[0], high = first[stride];
    return {low.re, low.im, high.re, high.im};
  }
  GT_INLINE void store(const Vector<T>& vector) const {
    first[0] = {vector.e, vector.x};
    first[stride] = {vector.y, vector.z};
  }
};

// One event in each lane of T, from a batch that is stored component by component, so that loads coalesce.
template <class T>
struct EventMomenta {
  const Scalar<T>* first;
  Index stride;
  Index available = 1; // events from `first` on

  GT_INLINE Momentum<T> operator[](int particle) const {
    const Scalar<T>* p = first + 4 * particle * stride;
    return {load_lanes<T>(p, available), load_lanes<T>(p + stride, available),
            load_lanes<T>(p + 2 * stride, available), load_lanes<T>(p + 3 * stride, available)};
  }
};

} // namespace gputune::amplitude
