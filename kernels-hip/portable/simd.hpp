// Lets arithmetic that is written for one event or site work on a vector register of them on the CPU.
// `Lanes<double>` is that vector there, and plain `double` in a GPU build, where the wave is the vector.
// Such code cannot branch on a value: it chooses with GT_SELECT, and skips work with `if (any(...))`.
#pragma once

#include "portable/complex.hpp"
#include "portable/runtime.hpp"

#include <cmath>
#include <cstring>
#include <utility>

namespace gputune {

using std::fabs;
using std::sqrt;

template <class T>
struct LaneTraits {
  using Scalar = T;
  template <class Other>
  using Like = Other;
  static constexpr int count = 1;
};

template <class T>
using Scalar = typename LaneTraits<T>::Scalar;
// As many lanes as T has, of another type.
template <class T, class Other>
using Like = typename LaneTraits<T>::template Like<Other>;
template <class T>
inline constexpr int lane_count = LaneTraits<T>::count;

GT_INLINE bool any(bool condition) { return condition; }
GT_INLINE bool all(bool condition) { return condition; }

// Consecutive numbers, of which at least one is `available`. Lanes beyond those repeat the last one, and are
// not stored.
template <class T>
GT_INLINE T load_lanes(const Scalar<T>* from, [[maybe_unused]] Index available) {
  if constexpr (lane_count<T> == 1)
    return *from;
  else
    return T::load(from, available);
}

template <class T>
GT_INLINE void store_lanes(Scalar<T>* to, [[maybe_unused]] Index available, T value) {
  if constexpr (lane_count<T> == 1)
    *to = value;
  else
    value.store(to, available);
}

#ifndef GT_BACKEND_CPU

template <class T>
using Lanes = T;

#define GT_SELECT(condition, yes, no) ((condition) ? (yes) : (no))

#else

// The outcome of a comparison in each lane.
template <class Bits>
struct Mask {
  Bits bits;

  friend bool any(Mask mask) {
    auto some = mask.bits[0];
    for (unsigned lane = 1; lane < sizeof(Bits) / sizeof some; ++lane) some |= mask.bits[lane];
    return some != 0;
  }
  friend bool all(Mask mask) { return !any(Mask{~mask.bits}); }
};

// Inside Simd, GCC would take the typedef for plain T until it is instantiated.
template <class T, int Count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Count * sizeof(T))));
};

template <class T, int Count>
struct Simd {
  using Vector = typename VectorOf<T, Count>::Type;
  using Condition = Mask<decltype(Vector{} < Vector{})>;
  Vector lanes;

  Simd() = default;
  GT_INLINE Simd(T value) : lanes(value - Vector{}) {}
  GT_INLINE explicit Simd(Vector vector) : lanes(vector) {}
  template <class Other>
  GT_INLINE Simd(Simd<Other, Count> other) : Simd(of([&](int lane) { return T(other[lane]); })) {}

  // value(lane) in every lane.
  template <class Value>
  static GT_INLINE Simd of(Value value) {
    return of(value, std::make_integer_sequence<int, Count>{});
  }
  GT_INLINE T operator[](int lane) const { return lanes[lane]; }

  static GT_INLINE Simd load(const T* from, Index available) {
    if (available < Count) return load_some(from, available);
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return Simd(vector);
  }
  GT_INLINE void store(T* to, Index available) const {
    if (available < Count)
      std::memcpy(to, &lanes, available * sizeof(T));
    else
      std::memcpy(to, &lanes, sizeof lanes);
  }

  friend GT_INLINE Simd operator-(Simd a) { return Simd(-a.lanes); }
  friend GT_INLINE Simd operator+(Simd a, Simd b) { return Simd(a.lanes + b.lanes); }
  friend GT_INLINE Simd operator-(Simd a, Simd b) { return Simd(a.lanes - b.lanes); }
  friend GT_INLINE Simd operator*(Simd a, Simd b) { return Simd(a.lanes * b.lanes); }
  friend GT_INLINE Simd operator/(Simd a, Simd b) { return Simd(a.lanes / b.lanes); }
  GT_INLINE void operator+=(Simd other) { lanes += other.lanes; }
  GT_INLINE void operator-=(Simd other) { lanes -= other.lanes; }
  GT_INLINE void operator*=(Simd other) { lanes *= other.lanes; }

  friend GT_INLINE Condition operator<(Simd a, Simd b) { return {a.lanes < b.lanes}; }
  friend GT_INLINE Condition operator>(Simd a, Simd b) { return {a.lanes > b.lanes}; }
  friend GT_INLINE Condition operator<=(Simd a, Simd b) { return {a.lanes <= b.lanes}; }
  friend GT_INLINE Condition operator>=(Simd a, Simd b) { return {a.lanes >= b.lanes}; }

  friend GT_INLINE Simd fabs(Simd a) { return Simd(a.lanes < 0 ? -a.lanes : a.lanes); }
  friend GT_INLINE Simd sqrt(Simd a) {
    T values[Count];
    a.store(values, Count);
    GT_SIMD
    for (int lane = 0; lane < Count; ++lane) values[lane] = std::sqrt(values[lane]);
    return load(values, Count);
  }

private:
  template <class Value, int... Lane>
  static GT_INLINE Simd of(Value value, std::integer_sequence<int, Lane...>) {
    return Simd(Vector{value(Lane)...});
  }
  __attribute__((noinline, cold)) static Simd load_some(const T* from, Index available) {
    return of([&](int lane) { return from[lane < available ? lane : available - 1]; });
  }
};

template <class T, int Count>
struct LaneTraits<Simd<T, Count>> {
  using Scalar = T;
  template <class Other>
  using Like = Simd<Other, Count>;
  static constexpr int count = Count;
};

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T>
using Lanes = Simd<T, vector_bytes / sizeof(T)>;

template <class T>
GT_INLINE T select_lanes(bool condition, const T& yes, const T& no) {
  return condition ? yes : no;
}

template <class Bits, class T, int Count>
GT_INLINE Simd<T, Count> select_lanes(Mask<Bits> mask, Simd<T, Count> yes, Simd<T, Count> no) {
  return Simd<T, Count>(mask.bits ? yes.lanes : no.lanes);
}

template <class Bits, class T>
GT_INLINE Complex<T> select_lanes(Mask<Bits> mask, Complex<T> yes, Complex<T> no) {
  return {select_lanes(mask, yes.re, no.re), select_lanes(mask, yes.im, no.im)};
}

// Chooses between two real or complex numbers. A macro, so that a GPU computes only the chosen one.
#define GT_SELECT(condition, yes, no) ::gputune::select_lanes(condition, yes, no)

#endif

} // namespace gputune
