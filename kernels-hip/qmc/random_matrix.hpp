// Dense, well-conditioned matrices as formulas, so that a check needs no copy of them.
#pragma once

#include "qmc/system.hpp"

namespace gputune::qmc {

// A starts as I + a b^T, whose inverse is known. Each move replaces a row by a unit row plus noise.
struct RandomMatrices {
  int walkers, n;
  std::uint64_t sequence;

  GT_INLINE double noise(Index move, Index walker, int column) const {
    return uniform(sequence, ((move + 2) * walkers + walker) * n + column) / (2 * std::sqrt(double(n)));
  }
  GT_INLINE double a(Index walker, int row) const { return noise(-2, walker, row); }
  GT_INLINE double b(Index walker, int column) const { return noise(-1, walker, column); }

  GT_INLINE double first_entry(Index walker, int row, int column) const {
    return (row == column) + a(walker, row) * b(walker, column);
  }
  GT_INLINE double moved_entry(Index move, Index walker, int row, int column) const {
    return (row == column) + noise(move, walker, column);
  }
  // Every walker has its own pattern of rejections.
  GT_INLINE bool accepted(Index move, Index walker) const {
    return random_bits(sequence, ~std::uint64_t(move * walkers + walker)) % 16 != 0;
  }

  // W of the first matrices, as [walker][n][padded n].
  template <class Real>
  void fill_inverse(const Stream& stream, Real* inverse) const;
  // The new row as values[walker][padded n], and accepted[walker].
  template <class Real>
  void fill_move(const Stream& stream, Index move, int row, Real* values, int* accepted) const;
};

} // namespace gputune::qmc
