// The vertices as a translation unit of their own, for builds with relocatable device code.
#include "vertex_bodies.hpp"

namespace gputune::amplitude {

template <class T, class Stored>
GT_VERTEX Complex<T> contract(StoredWave<T> left, Stored right) {
  return detail::sum_of_products(left.load(), right.load());
}

#define GT_VERTICES(T)                                                                                       \
  template GT_DEVICE void ffv_bra(Wave<T>&, const Wave<T>&, const Vector<T>&);                               \
  template GT_DEVICE void ffv_ket(Wave<T>&, const Vector<T>&, const Wave<T>&);                               \
  template GT_DEVICE Wave<T> ffv_current<Chirality::left>(const Wave<T>&, const Wave<T>&);                   \
  template GT_DEVICE Wave<T> ffv_current<Chirality::right>(const Wave<T>&, const Wave<T>&);                  \
  template GT_DEVICE Wave<T> ffv_current<Chirality::both>(const Wave<T>&, const Wave<T>&);                   \
  template GT_DEVICE void vvv(Vector<T>&, const Vector<T>&, const Momentum<T>&, const Vector<T>&,            \
                              const Momentum<T>&);                                                           \
  template GT_DEVICE void vvvv(Vector<T>&, const Vector<T>&, const Vector<T>&, const Vector<T>&);            \
  template GT_DEVICE Complex<T> contract(const Wave<T>&, const Wave<T>&);                                    \
  template GT_DEVICE Complex<T> contract(const Wave<T>&, const Vector<T>&);                                  \
  template GT_DEVICE Complex<T> contract(StoredWave<T>, StoredWave<T>);                                      \
  template GT_DEVICE Complex<T> contract(StoredWave<T>, StoredVector<T>);

GT_VERTICES(Lanes<double>)
GT_VERTICES(Lanes<float>)

} // namespace gputune::amplitude
