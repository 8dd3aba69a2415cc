#include "qmc/spline.hpp"

#include "portable/launch.hpp"
#include "qmc/cubic.hpp"

#include <algorithm>

namespace gputune::qmc {
namespace {

template <class Real>
struct FillTable {
  OrbitalModel model;
  int stride;
  Real* coefficients;

  GT_DEVICE_INLINE void operator()(Index index) const {
    const int orbital = int(index % stride), side = model.grid + 3;
    const Index knot = index / stride;
    const auto wrap = [&](Index entry) { return int(entry % side + model.grid - 1) % model.grid; };
    coefficients[index] =
        orbital < model.sites.count
            ? Real(model.coefficient(wrap(knot / side / side), wrap(knot / side), wrap(knot), orbital))
            : 0;
  }
};

// One thread evaluates one pack of orbitals for one walker.
template <class Real, int Components>
struct Evaluate {
  using Part = Lanes<Real>;
  static constexpr int width = Pack<Real>::width;
  const Real* coefficients;
  const Real* positions;
  Real* out;
  int grid, stride, walkers, packs_in_slice;
  Real to_grid[3][3]; // d(grid coordinate j) / d(position i)

  // Sums over 4 x 4 x 4 knots one axis at a time; the derivatives are along the grid's axes.
  GT_DEVICE_INLINE void contract(const Real* corner, const Real (&t)[3],
                                 Pack<Part> (&sums)[with_hessian]) const {
    const Cubic<Real> x(t[0]), y(t[1]), z(t[2]);
    const Index y_step = Index(grid + 3) * stride, x_step = (grid + 3) * y_step;
    GT_UNROLL
    for (int i = 0; i < 4; ++i) {
      Pack<Part> f{}, fy{}, fz{}, fyy{}, fyz{}, fzz{};
      GT_UNROLL
      for (int j = 0; j < 4; ++j) {
        const Real* line = corner + i * x_step + j * y_step;
        const Pack<Part> a = load_as_lanes(line), b = load_as_lanes(line + stride),
                         c = load_as_lanes(line + 2 * stride), d = load_as_lanes(line + 3 * stride);
        for (int l = 0; l < Pack<Part>::width; ++l) {
          const auto along_z = [&](const Real(&w)[4]) {
            return w[0] * a[l] + w[1] * b[l] + w[2] * c[l] + w[3] * d[l];
          };
          const Part value = along_z(z.value), slope = along_z(z.slope), curvature = along_z(z.curvature);
          f[l] += y.value[j] * value;
          fy[l] += y.slope[j] * value;
          fz[l] += y.value[j] * slope;
          fyy[l] += y.curvature[j] * value;
          fyz[l] += y.slope[j] * slope;
          fzz[l] += y.value[j] * curvature;
        }
      }
      for (int l = 0; l < Pack<Part>::width; ++l) {
        sums[0][l] += x.value[i] * f[l];
        sums[1][l] += x.slope[i] * f[l];
        sums[2][l] += x.value[i] * fy[l];
        sums[3][l] += x.value[i] * fz[l];
        sums[4][l] += x.curvature[i] * f[l];
        sums[5][l] += x.slope[i] * fy[l];
        sums[6][l] += x.slope[i] * fz[l];
        sums[7][l] += x.value[i] * fyy[l];
        sums[8][l] += x.value[i] * fyz[l];
        sums[9][l] += x.value[i] * fzz[l];
      }
    }
  }

  GT_DEVICE_INLINE void to_cartesian(Pack<Part> (&sums)[with_hessian]) const {
    for (int l = 0; l < Pack<Part>::width; ++l) {
      const auto turn = [&](int axis, Part a, Part b, Part c) {
        return to_grid[axis][0] * a + to_grid[axis][1] * b + to_grid[axis][2] * c;
      };
      const Part x = sums[1][l], y = sums[2][l], z = sums[3][l], xx = sums[4][l], xy = sums[5][l],
                 xz = sums[6][l], yy = sums[7][l], yz = sums[8][l], zz = sums[9][l];
      const auto second = [&](int i, int j) {
        return turn(j, turn(i, xx, xy, xz), turn(i, xy, yy, yz), turn(i, xz, yz, zz));
      };
      sums[1][l] = turn(0, x, y, z);
      sums[2][l] = turn(1, x, y, z);
      sums[3][l] = turn(2, x, y, z);
      if constexpr (Components == with_laplacian) {
        sums[4][l] = second(0, 0) + second(1, 1) + second(2, 2);
      } else {
        sums[4][l] = second(0, 0);
        sums[5][l] = second(0, 1);
        sums[6][l] = second(0, 2);
        sums[7][l] = second(1, 1);
        sums[8][l] = second(1, 2);
        sums[9][l] = second(2, 2);
      }
    }
  }

  // All walkers pass over one slice of the orbitals before the next, so that they share its knots in cache.
  GT_DEVICE_INLINE void operator()(Index index) const {
    const Index visit = index / packs_in_slice, walker = visit % walkers;
    const Index orbital = (visit / walkers * packs_in_slice + index % packs_in_slice) * width;
    if (orbital >= stride) return;

    const Real* r = positions + 3 * walker;
    Index knot = 0;
    Real t[3];
    GT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Real u = r[0] * to_grid[0][axis] + r[1] * to_grid[1][axis] + r[2] * to_grid[2][axis];
      const Real below = std::floor(u);
      const int interval = int(below) % grid;
      t[axis] = u - below;
      knot = knot * (grid + 3) + (interval < 0 ? interval + grid : interval);
    }

    Pack<Part> sums[with_hessian] = {};
    contract(coefficients + knot * stride + orbital, t, sums);
    to_cartesian(sums);
    GT_UNROLL
    for (int component = 0; component < Components; ++component)
      store_streaming(out + (walker * Components + component) * stride + orbital, sums[component]);
  }
};

} // namespace

template <class Real>
SplineTable<Real>::SplineTable(const Stream& stream, const System& system, const OrbitalModel& model)
    : cell_(system.rounded_cell<Real>()), grid_(model.grid), stride_(padded(system.orbitals)),
      coefficients_(Index(grid_ + 3) * (grid_ + 3) * (grid_ + 3) * stride_) {
  launch(stream, coefficients_.size(), 256, FillTable<Real>{model, stride_, coefficients_.data()});
  stream.sync();
}

template <class Real>
void SplineTable<Real>::evaluate(const Stream& stream, const Real* positions, int walkers, int components,
                                 Real* out, SplineShape shape) const {
  const int packs = stride_ / Pack<Real>::width;
  const int packs_in_slice = std::clamp(shape.slice_bytes / pack_bytes, 1, packs);
  const auto run = [&](auto kernel) {
    kernel = {coefficients_.data(), positions, out, grid_, stride_, walkers, packs_in_slice, {}};
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) kernel.to_grid[i][j] = grid_ * cell_.inverse[i][j];
    const Index count = Index(ceil_div(packs, packs_in_slice)) * packs_in_slice * walkers;
    launch<256, 1>(stream, count, shape.threads, kernel);
  };
  if (components == with_hessian)
    run(Evaluate<Real, with_hessian>{});
  else
    run(Evaluate<Real, with_laplacian>{});
}

template class SplineTable<float>;
template class SplineTable<double>;

} // namespace gputune::qmc
