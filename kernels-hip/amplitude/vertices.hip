// The vertices as a translation unit of their own, for builds with relocatable device code.
#include "vertex_bodies.hpp"

namespace gputune::amplitude {

#define GT_VERTICES_READING(T, In)                                                                           \
  template GT_DEVICE void ffv_bra(Wave<T>&, const In&, const In&);                                           \
  template GT_DEVICE void ffv_ket(Wave<T>&, const In&, const In&);                                           \
  template GT_DEVICE Wave<T> ffv_current<Chirality::left>(const In&, const In&);                             \
  template GT_DEVICE Wave<T> ffv_current<Chirality::right>(const In&, const In&);                            \
  template GT_DEVICE Wave<T> ffv_current<Chirality::both>(const In&, const In&);                             \
  template GT_DEVICE void vvv(Wave<T>&, const In&, Momentum<T>, const In&, Momentum<T>);                     \
  template GT_DEVICE void vvvv(Wave<T>&, const In&, const In&, const In&);                                   \
  template GT_DEVICE Complex<T> contract(Complex<T>, const Wave<T>&, const In&);

#define GT_VERTICES(T)                                                                                       \
  GT_VERTICES_READING(T, Wave<T>)                                                                            \
  GT_VERTICES_READING(T, TableWave<T>)                                                                       \
  template GT_DEVICE Wave<T> propagate_bra(const Wave<T>&, const TopPropagator<T>&);                         \
  template GT_DEVICE Wave<T> propagate_ket(const TopPropagator<T>&, const Wave<T>&);

GT_VERTICES(Lanes<double>)
GT_VERTICES(Lanes<float>)

} // namespace gputune::amplitude
