#include "qmc/reference.hpp"

#include <algorithm>

namespace gputune::qmc::reference {
namespace {

// A derivative of the cubic B-spline centred on 0, from its definition by truncated powers.
double basis(double x, int derivative) {
  if (std::abs(x) >= 2) return 0;
  const double binomials[] = {1, -4, 6, -4}, factorials[] = {6, 2, 1};
  double sum = 0;
  for (int k = 0; k < 4; ++k) sum += binomials[k] * std::pow(std::max(0.0, x + 2 - k), 3 - derivative);
  return sum / factorials[derivative];
}

Point reduced(const System& system, const Point& position) {
  Point u{};
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) u[j] += position[i] * system.cell.inverse[i][j];
  return u;
}

// What one knot contributes to each component, given the offset from it in grid units.
std::vector<double> knot_weights(const System& system, int grid, const Point& offset, int components) {
  const auto derivative = [&](std::initializer_list<int> grid_axes) {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis)
      product *= basis(offset[axis], int(std::count(grid_axes.begin(), grid_axes.end(), axis)));
    return product;
  };
  const auto chain = [&](int i, int a) { return grid * system.cell.inverse[i][a]; };
  double gradient[3] = {}, hessian[3][3] = {};
  for (int a = 0; a < 3; ++a) {
    for (int i = 0; i < 3; ++i) gradient[i] += chain(i, a) * derivative({a});
    for (int b = 0; b < 3; ++b) {
      const double second = derivative({a, b});
      for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) hessian[i][j] += chain(i, a) * chain(j, b) * second;
    }
  }
  std::vector<double> weights{derivative({}), gradient[0], gradient[1], gradient[2]};
  if (components == with_laplacian)
    weights.push_back(hessian[0][0] + hessian[1][1] + hessian[2][2]);
  else
    for (int i = 0; i < 3; ++i)
      for (int j = i; j < 3; ++j) weights.push_back(hessian[i][j]);
  return weights;
}

double pair_function(const System& system, const JastrowModel& model, int electron, int partner, double r,
                     int derivative) {
  if (r >= model.cutoff) return 0;
  JastrowModel::Pair pair = JastrowModel::electron_ion;
  if (partner < system.electrons())
    pair = electron / system.orbitals == partner / system.orbitals ? JastrowModel::same_spin
                                                                   : JastrowModel::opposite_spin;
  const double spacing = model.cutoff / JastrowModel::intervals;
  double sum = 0;
  for (int knot = 0; knot < JastrowModel::knots; ++knot)
    sum += model.coefficients[pair][knot] * basis(r / spacing - (knot - 1), derivative);
  return sum / std::pow(spacing, derivative);
}

} // namespace

std::vector<std::vector<double>> orbitals(const System& system, const OrbitalModel& model,
                                          const Point& position, int components) {
  std::vector rows(components, std::vector<double>(system.orbitals));
  const Point u = reduced(system, position);
  for (int neighbour = 0; neighbour < 64; ++neighbour) {
    int knot[3] = {neighbour / 16, neighbour / 4 % 4, neighbour % 4};
    Point offset;
    for (int axis = 0; axis < 3; ++axis) {
      knot[axis] += int(std::floor(u[axis] * model.grid)) - 1;
      offset[axis] = u[axis] * model.grid - knot[axis];
      knot[axis] = (knot[axis] % model.grid + model.grid) % model.grid;
    }
    const std::vector<double> weights = knot_weights(system, model.grid, offset, components);
    for (int orbital = 0; orbital < system.orbitals; ++orbital) {
      const double coefficient = model.coefficient(knot[0], knot[1], knot[2], orbital);
      for (int component = 0; component < components; ++component)
        rows[component][orbital] += weights[component] * coefficient;
    }
  }
  return rows;
}

double length(const Point& vector) {
  return std::sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

Point displacement(const System& system, const Point& from, const Point& to) {
  Point u = reduced(system, {to[0] - from[0], to[1] - from[1], to[2] - from[2]});
  for (double& coordinate : u) coordinate -= std::rint(coordinate);
  Point shortest = system.position(u);
  for (const int a : {-1, 0, 1})
    for (const int b : {-1, 0, 1})
      for (const int c : {-1, 0, 1}) {
        const Point image = system.position({u[0] + a, u[1] + b, u[2] + c});
        if (length(image) < length(shortest)) shortest = image;
      }
  return shortest;
}

std::array<double, with_laplacian> jastrow(const System& system, const JastrowModel& model,
                                           const std::vector<Point>& particles, int electron,
                                           const Point& position) {
  std::array<double, with_laplacian> sums{};
  for (int partner = 0; partner < system.particles(); ++partner) {
    if (partner == electron) continue;
    const Point away = displacement(system, particles[partner], position);
    const double r = length(away);
    const auto u = [&](int derivative) {
      return pair_function(system, model, electron, partner, r, derivative);
    };
    sums[0] += u(0);
    for (int axis = 0; axis < 3; ++axis) sums[1 + axis] += u(1) * away[axis] / r;
    sums[4] += u(2) + 2 * u(1) / r;
  }
  return sums;
}

double total_jastrow(const System& system, const JastrowModel& model, const std::vector<Point>& particles) {
  double sum = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : sum)
  for (int electron = 0; electron < system.electrons(); ++electron)
    for (int partner = electron + 1; partner < system.particles(); ++partner) {
      const double r = length(displacement(system, particles[electron], particles[partner]));
      sum += pair_function(system, model, electron, partner, r, 0);
    }
  return sum;
}

double log_abs_determinant(std::vector<std::vector<double>> matrix) {
  double sum = 0;
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    const auto smaller = [&](const auto& a, const auto& b) { return std::abs(a[k]) < std::abs(b[k]); };
    matrix[k].swap(*std::max_element(matrix.begin() + k, matrix.end(), smaller));
    sum += std::log(std::abs(matrix[k][k]));
    for (std::size_t row = k + 1; row < matrix.size(); ++row) {
      const double factor = matrix[row][k] / matrix[k][k];
      for (std::size_t column = k; column < matrix.size(); ++column)
        matrix[row][column] -= factor * matrix[k][column];
    }
  }
  return sum;
}

} // namespace gputune::qmc::reference
