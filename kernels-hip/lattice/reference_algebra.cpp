#include "lattice/random_matrix.hpp"
#include "lattice/reference.hpp"

#include <memory>
#include <unordered_map>

namespace gputune::lattice::reference {
namespace {

constexpr Mat identity{{{{{1, 0}, {}, {}}}, {{{}, {1, 0}, {}}}, {{{}, {}, {1, 0}}}}};

Complex<double> determinant(const Mat& m) { return dot(m[0], cross(m[1], m[2])); }

Mat inverse_adjoint(const Mat& m) {
  const Complex<double> det = determinant(m);
  return ((1 / norm(det)) * det) * Mat{{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])}};
}

// Newton's iteration X <- (X + X^-dagger) / 2, and its derivative alongside.
std::pair<Mat, Mat> iterate_polar(Mat x, Mat change) {
  for (int i = 0, settled = 0; i < 100 && settled < 2; ++i) {
    const Mat inverse = inverse_adjoint(x), gap = x - inverse;
    change = 0.5 * (change - product(product(inverse, adjoint(change)), inverse));
    x = 0.5 * (x + inverse);
    settled += inner(gap, gap) < 1e-20;
  }
  return {x, change};
}

} // namespace

int site_index(const Lattice& lattice, const Point& x) {
  int index = 0;
  for (int d = 0; d < 4; ++d) {
    const int coordinate = x[d] % lattice.extent[d];
    index += (coordinate < 0 ? coordinate + lattice.extent[d] : coordinate) * lattice.stride[d];
  }
  return index;
}

Point point_at(const Lattice& lattice, int index) {
  Point x;
  for (int d = 0; d < 4; ++d) x[d] = index / lattice.stride[d] % lattice.extent[d];
  return x;
}

Point moved(Point x, int step) {
  x[std::abs(step) - 1] += step > 0 ? 1 : -1;
  return x;
}

LinkField remembered(const Lattice& lattice, LinkField field) {
  const auto known = std::make_shared<std::unordered_map<Index, Mat>>();
  return [=](const Point& x, int mu) {
    const Index link = 4 * Index(site_index(lattice, x)) + mu;
    const auto found = known->find(link);
    return found != known->end() ? found->second : (*known)[link] = field(x, mu);
  };
}

LinkField downloaded(const Grid& grid, const Links& links) {
  const auto runs = std::make_shared<std::unordered_map<Index, Buffer<char>>>();
  return remembered(grid.lattice, [&grid, links, runs](const Point& x, int mu) {
    const int site = site_index(grid.lattice, x), run = site / run_length, lane = site % run_length;
    const std::size_t bytes = Field::run_bytes(grid, links[mu].reals);
    Buffer<char>& copy = (*runs)[4 * Index(run) + mu];
    if (!copy.data()) {
      copy = Buffer<char>(bytes, Memory::pageable);
      copy_to_host(grid.stream, copy.data(), static_cast<const char*>(links[mu].data) + run * bytes, bytes);
      grid.stream.sync();
    }
    const Plane plane{copy.data(), links[mu].reals};
    return grid.single ? converted<double>(load<float>(plane, lane)) : load<double>(plane, lane);
  });
}

Mat product(const Mat& a, const Mat& b) { return a * b; }

Mat walk(const LinkField& links, Point x, const Path& path) {
  Mat total = identity;
  for (int step : path) {
    const Point next = moved(x, step);
    total = product(total, step > 0 ? links(x, step - 1) : adjoint(links(next, -step - 1)));
    x = next;
  }
  return total;
}

Mat traceless_antihermitian(const Mat& m) {
  const Mat half = 0.5 * (m - adjoint(m));
  return add_diagonal(half, (-1.0 / 3) * trace(half));
}

Mat exponential(const Mat& m) {
  const double size = inner(m, m);
  if (size > 0.25 && std::isfinite(size)) {
    const Mat root = exponential(0.5 * m);
    return product(root, root);
  }
  Mat sum = identity;
  for (int order = 16; order > 0; --order) sum = identity + (1.0 / order) * product(m, sum);
  return sum;
}

Mat unitary_part(const Mat& m) { return iterate_polar(m, {}).first; }

Mat unitary_part_derivative(const Mat& m, const Mat& change) { return iterate_polar(m, change).second; }

Mat project_su3(const Mat& m) {
  const Mat unitary = unitary_part(m);
  const Complex<double> det = determinant(unitary);
  const double angle = -std::atan2(det.im, det.re) / 3;
  return Complex<double>{std::cos(angle), std::sin(angle)} * unitary;
}

} // namespace gputune::lattice::reference
