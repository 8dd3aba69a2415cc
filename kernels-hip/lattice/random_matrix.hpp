// The random matrices that the inputs are made of.
#pragma once

#include "lattice/matrix.hpp"
#include "portable/random.hpp"

#include <cmath>

namespace gputune::lattice {

// Numbers 18 n to 18 n + 17 of the seed's sequence, by rows.
GT_INLINE Matrix<double> random_matrix(std::uint64_t seed, std::uint64_t n) {
  Matrix<double> m;
  GT_UNROLL
  for (int k = 0; k < 9; ++k)
    m[k / 3][k % 3] = {uniform(seed, 18 * n + 2 * k), uniform(seed, 18 * n + 2 * k + 1)};
  return m;
}

// 1 + spread * random_matrix(), made special unitary by Gram-Schmidt.
GT_INLINE Matrix<double> random_su3(std::uint64_t seed, std::uint64_t n, double spread) {
  const auto normalised = [](const Row<double>& row) { return (1 / std::sqrt(dot(row, row).re)) * row; };
  Matrix<double> m = add_diagonal(spread * random_matrix(seed, n), {1, 0});
  m[0] = normalised(m[0]);
  m[1] = normalised(add_product(m[1], -dot(m[1], m[0]), m[0]));
  return from_two_rows(m);
}

template <class To, class From>
GT_INLINE Matrix<To> converted(const Matrix<From>& from) {
  Matrix<To> to;
  GT_UNROLL
  for (int k = 0; k < 9; ++k) to[k / 3][k % 3] = {To(from[k / 3][k % 3].re), To(from[k / 3][k % 3].im)};
  return to;
}

} // namespace gputune::lattice
