// The vertices that all processes share. A bra is a barred spinor, a ket an unbarred one. Gluons have linear
// polarisations, so their currents are real vectors. Couplings are left to the caller.
#pragma once

#include "model.hpp"
#include "wave.hpp"

#if !GT_AMPLITUDE_INLINE
#define GT_VERTEX GT_DEVICE __attribute__((noinline))
#elif GT_AMPLITUDE_RDC
#define GT_VERTEX GT_DEVICE // left to the linker
#else
#define GT_VERTEX GT_DEVICE_INLINE
#endif

namespace gputune::amplitude {

// A vertex that is called within one file is faster with its inputs by value, in registers. With
// relocatable device code that makes gg-tt nearly twice as slow.
template <class T>
#if !GT_AMPLITUDE_INLINE && !GT_AMPLITUDE_RDC
using Input = T;
#else
using Input = const T&;
#endif

enum class Chirality { left, right, both };

// The top propagator is (slash(q) + m) times this, with q flowing towards the top quark.
template <class T>
GT_DEVICE_INLINE Complex<T> top_factor(Momentum<T> q, const Model<T>& model) {
  return -inverse(Complex<T>{square(q) - model.top_mass * model.top_mass, model.top_mass * model.top_width});
}

// sum += bra slash(vector)
template <class T>
GT_VERTEX void ffv_bra(Wave<T>& sum, Input<Wave<T>> bra, Input<Vector<T>> vector);

// sum += slash(vector) ket
template <class T>
GT_VERTEX void ffv_ket(Wave<T>& sum, Input<Vector<T>> vector, Input<Wave<T>> ket);

// bra gamma_mu ket, with a lower index, for the chosen part of the ket.
template <Chirality Part, class T>
GT_VERTEX Wave<T> ffv_current(Input<Wave<T>> bra, Input<Wave<T>> ket);

// sum += the colour-ordered three-gluon vertex, for outgoing momenta.
template <class T>
GT_VERTEX void vvv(Vector<T>& sum, Input<Vector<T>> a, Input<Momentum<T>> ka, Input<Vector<T>> b,
                   Input<Momentum<T>> kb);

// sum += the colour-ordered four-gluon vertex.
template <class T>
GT_VERTEX void vvvv(Vector<T>& sum, Input<Vector<T>> a, Input<Vector<T>> b, Input<Vector<T>> c);

// Closes a diagram with a bra and a ket.
template <class T>
GT_VERTEX Complex<T> contract(Input<Wave<T>> bra, Input<Wave<T>> ket);

// Closes a diagram with the lower-index current of the top line and a gluon current.
template <class T>
GT_VERTEX Complex<T> contract(Input<Wave<T>> line, Input<Vector<T>> current);

// Either of those two, for entries of a table. With relocatable device code the vertex loads them itself,
// because loaded entries would be passed on the stack, which makes gg-ttgg twice as slow.
template <class T, class Stored>
#if GT_AMPLITUDE_RDC
GT_VERTEX Complex<T> contract(StoredWave<T> left, Stored right);
#else
GT_DEVICE_INLINE Complex<T> contract(StoredWave<T> left, Stored right) {
  return contract(left.load(), right.load());
}
#endif

// bra (slash(q) + mass)
template <class T>
GT_DEVICE_INLINE Wave<T> propagate_bra(const Wave<T>& bra, const Momentum<T>& q, T mass) {
  Wave<T> sum = mass * bra;
  ffv_bra(sum, bra, q);
  return sum;
}

// (slash(q) + mass) ket
template <class T>
GT_DEVICE_INLINE Wave<T> propagate_ket(const Momentum<T>& q, T mass, const Wave<T>& ket) {
  Wave<T> sum = mass * ket;
  ffv_ket(sum, q, ket);
  return sum;
}

// The Minkowski product, without conjugation.
template <class T>
GT_DEVICE_INLINE Complex<T> dot(const Wave<T>& a, const Wave<T>& b) {
  return add_product(add_product(add_product(a.c[0] * b.c[0], -a.c[1], b.c[1]), -a.c[2], b.c[2]), -a.c[3],
                     b.c[3]);
}

} // namespace gputune::amplitude

#if !GT_AMPLITUDE_RDC
#include "vertex_bodies.hpp"
#endif
