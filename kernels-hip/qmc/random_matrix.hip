#include "qmc/random_matrix.hpp"

#include "portable/buffer.hpp"
#include "portable/launch.hpp"

namespace gputune::qmc {
namespace {

// Sherman and Morrison: the transposed inverse is I - b a^T / (1 + a . b).
template <class Real>
struct FillInverse {
  RandomMatrices matrices;
  const double* denominators;
  Real* inverse;

  GT_DEVICE_INLINE void operator()(Index index) const {
    const int n = matrices.n, column = int(index % padded(n)), row = int(index / padded(n) % n);
    const Index walker = index / padded(n) / n;
    const double entry =
        (row == column) - matrices.b(walker, row) * matrices.a(walker, column) / denominators[walker];
    inverse[index] = column < n ? Real(entry) : 0;
  }
};

template <class Real>
struct FillMove {
  RandomMatrices matrices;
  Index move;
  int row;
  Real* values;
  int* accepted;

  GT_DEVICE_INLINE void operator()(Index index) const {
    const int column = int(index % padded(matrices.n));
    const Index walker = index / padded(matrices.n);
    values[index] = column < matrices.n ? Real(matrices.moved_entry(move, walker, row, column)) : 0;
    if (column == 0) accepted[walker] = matrices.accepted(move, walker);
  }
};

} // namespace

template <class Real>
void RandomMatrices::fill_inverse(const Stream& stream, Real* inverse) const {
  std::vector<double> denominators(walkers, 1);
  for (int walker = 0; walker < walkers; ++walker)
    for (int i = 0; i < n; ++i) denominators[walker] += a(walker, i) * b(walker, i);
  const Buffer<double> on_device(stream, denominators);
  launch(stream, Index(walkers) * n * padded(n), 256, FillInverse<Real>{*this, on_device.data(), inverse});
  stream.sync();
}

template <class Real>
void RandomMatrices::fill_move(const Stream& stream, Index move, int row, Real* values, int* accepted) const {
  launch(stream, Index(walkers) * padded(n), 256, FillMove<Real>{*this, move, row, values, accepted});
}

template void RandomMatrices::fill_inverse(const Stream&, float*) const;
template void RandomMatrices::fill_inverse(const Stream&, double*) const;
template void RandomMatrices::fill_move(const Stream&, Index, int, float*, int*) const;
template void RandomMatrices::fill_move(const Stream&, Index, int, double*, int*) const;

} // namespace gputune::qmc
