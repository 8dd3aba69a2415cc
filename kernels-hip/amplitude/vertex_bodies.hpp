// Definitions for vertices.hpp. With relocatable device code only vertices.hip sees them.
#pragma once

#include "vertices.hpp"

namespace gputune::amplitude {
namespace detail {

// The four entries of slash(a) in the chiral basis.
template <class T>
struct Slash {
  T plus, minus;
  Complex<T> up, down;

  GT_DEVICE_INLINE explicit Slash(const Vector<T>& a)
      : plus(a.e + a.z), minus(a.e - a.z), up{a.x, a.y}, down{a.x, -a.y} {}
};

template <class T>
GT_DEVICE_INLINE Complex<T> sum_of_products(const Wave<T>& a, const Wave<T>& b) {
  Complex<T> sum = a.c[0] * b.c[0];
  GT_UNROLL
  for (int i = 1; i < 4; ++i) sum = add_product(sum, a.c[i], b.c[i]);
  return sum;
}

template <class T>
GT_DEVICE_INLINE Complex<T> sum_of_products(const Wave<T>& a, const Vector<T>& b) {
  return add_product(add_product(add_product(b.e * a.c[0], b.x, a.c[1]), b.y, a.c[2]), b.z, a.c[3]);
}

} // namespace detail

template <class T>
GT_VERTEX void ffv_bra(Wave<T>& sum, Input<Wave<T>> bra, Input<Vector<T>> vector) {
  const detail::Slash<T> s(vector);
  sum = {{add_product(add_product(sum.c[0], s.up, bra.c[3]), s.plus, bra.c[2]),
          add_product(add_product(sum.c[1], s.minus, bra.c[3]), s.down, bra.c[2]),
          add_product(add_product(sum.c[2], -s.up, bra.c[1]), s.minus, bra.c[0]),
          add_product(add_product(sum.c[3], s.plus, bra.c[1]), -s.down, bra.c[0])}};
}

template <class T>
GT_VERTEX void ffv_ket(Wave<T>& sum, Input<Vector<T>> vector, Input<Wave<T>> ket) {
  const detail::Slash<T> s(vector);
  sum = {{add_product(add_product(sum.c[0], -s.down, ket.c[3]), s.minus, ket.c[2]),
          add_product(add_product(sum.c[1], s.plus, ket.c[3]), -s.up, ket.c[2]),
          add_product(add_product(sum.c[2], s.down, ket.c[1]), s.plus, ket.c[0]),
          add_product(add_product(sum.c[3], s.minus, ket.c[1]), s.up, ket.c[0])}};
}

template <Chirality Part, class T>
GT_VERTEX Wave<T> ffv_current(Input<Wave<T>> bra, Input<Wave<T>> ket) {
  Complex<T> plus{}, minus{}, up{}, down{}; // what multiplies each entry of `Slash`
  if constexpr (Part != Chirality::right) {
    plus = bra.c[2] * ket.c[0];
    minus = bra.c[3] * ket.c[1];
    up = bra.c[3] * ket.c[0];
    down = bra.c[2] * ket.c[1];
  }
  if constexpr (Part != Chirality::left) {
    plus = add_product(plus, bra.c[1], ket.c[3]);
    minus = add_product(minus, bra.c[0], ket.c[2]);
    up = add_product(up, -bra.c[1], ket.c[2]);
    down = add_product(down, -bra.c[0], ket.c[3]);
  }
  return {{plus + minus, up + down, times_i(up - down), plus - minus}};
}

template <class T>
GT_VERTEX void vvv(Vector<T>& sum, Input<Vector<T>> a, Input<Momentum<T>> ka, Input<Vector<T>> b,
                   Input<Momentum<T>> kb) {
  sum = sum + dot(a, b) * (ka - kb) + dot(ka + T(2) * kb, a) * b - dot(kb + T(2) * ka, b) * a;
}

template <class T>
GT_VERTEX void vvvv(Vector<T>& sum, Input<Vector<T>> a, Input<Vector<T>> b, Input<Vector<T>> c) {
  sum = sum + (2 * dot(a, c)) * b - dot(a, b) * c - dot(b, c) * a;
}

template <class T>
GT_VERTEX Complex<T> contract(Input<Wave<T>> bra, Input<Wave<T>> ket) {
  return detail::sum_of_products(bra, ket);
}

template <class T>
GT_VERTEX Complex<T> contract(Input<Wave<T>> line, Input<Vector<T>> current) {
  return detail::sum_of_products(line, current);
}

} // namespace gputune::amplitude
