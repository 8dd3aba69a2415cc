// Slow, obvious twins of the kernels, in double precision. They share no arithmetic with them.
#pragma once

#include "harness/harness.hpp"
#include "qmc/system.hpp"

#include <numeric>
#include <vector>

namespace gputune::qmc::reference {

// One row per component (with_laplacian or with_hessian of them), one column per orbital.
std::vector<std::vector<double>> orbitals(const System& system, const OrbitalModel& model,
                                          const Point& position, int components);

// The shortest periodic image of to - from.
Point displacement(const System& system, const Point& from, const Point& to);
double length(const Point& vector);

// The sum of u over the partners of an electron placed at `position`, with its gradient and Laplacian.
std::array<double, with_laplacian> jastrow(const System& system, const JastrowModel& model,
                                           const std::vector<Point>& particles, int electron,
                                           const Point& position);
// The sum of u over all pairs.
double total_jastrow(const System& system, const JastrowModel& model, const std::vector<Point>& particles);

// How far the transposed inverse [n][padded n] times one row of its matrix is from that unit vector.
template <class Real>
double inverse_error(const Real* inverse, const std::vector<double>& entries, int row) {
  const int n = int(entries.size());
  double error = 0;
  for (int i = 0; i < n; ++i) {
    const double product =
        std::inner_product(entries.begin(), entries.end(), inverse + Index(i) * padded(n), 0.0);
    error = worse(error, std::abs(product - (i == row)));
  }
  return error;
}

double log_abs_determinant(std::vector<std::vector<double>> matrix);

} // namespace gputune::qmc::reference
