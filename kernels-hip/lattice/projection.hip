// The two upper staples in a plaquette share the corner that is farthest from the site, so together they take
// three products instead of four.
#include "lattice/cell_kernel.hpp"
#include "lattice/staples.hpp"

namespace gputune::lattice {
namespace {

template <class Real>
struct UpperStaples {
  Matrix<Real> of_bottom, of_left;
};

template <class Real>
GT_DEVICE_INLINE UpperStaples<Real> upper_staples(const Plaquette<Real>& p) {
  const Matrix<Real> corner = from_two_rows(p.top * adjoint(p.right));
  return {from_two_rows(p.left * corner), from_two_rows(p.bottom * adjoint(corner))};
}

template <class Real>
GT_DEVICE_INLINE void project(const CellProjection& pass, const CellAt<Real>& at, int rank,
                              const Matrix<Real>& staples, const Matrix<Real>& link) {
  Matrix<Real> sum = Real(pass.staple_weight) * staples;
  add_su3(sum, Real(pass.link_weight), link);
  store<Real, true>(at.cell.results[rank], at.x.index, Polar<Real>(sum).special_unitary());
}

// A cell of two dimensions has a single plane, so one thread takes both of its links.
template <class Real>
struct PlaneProjection {
  CellProjection pass;

  GT_DEVICE_INLINE void operator()(const Lattice& lattice, const SiteOf<Real>& x, int which) const {
    const CellAt<Real> at{lattice, pass.cells[which], x};
    const Plaquette<Real> p = at.plaquette(0, 1);
    UpperStaples<Real> sums = upper_staples(p);
    add_su3(sums.of_left, at.lower_staple(1, 0));
    finish(at, 1, sums.of_left);
    add_su3(sums.of_bottom, at.lower_staple(0, 1));
    finish(at, 0, sums.of_bottom);
  }

private:
  GT_DEVICE_INLINE void finish(const CellAt<Real>& at, int rank, const Matrix<Real>& staples) const {
    project(pass, at, rank, staples, load<Real, true>(pass.links[at.cell.directions[rank]], at.x.index));
  }
};

// A thread shares the plane of its own rank and the next. The two further planes of four dimensions are not
// shared, as an AMD GPU's shared memory would then hold a single block.
template <class Real, int Dimensions>
struct Projection {
  using Mat = Matrix<Real>;
  using Shared = SharedPlanes<Real, 6>; // two rows of the partner's staple
  static constexpr int shared_planes = Dimensions;
  CellProjection pass;

  GT_DEVICE_INLINE const Cell& cell(int index) const { return pass.cells[index]; }

  GT_DEVICE_INLINE Mat gather(const CellAt<Real>& at, int rank, const Shared& shared) const {
    const UpperStaples<Real> staples = upper_staples(at.plaquette(rank, rank_after<Dimensions>(rank, 1)));
    GT_UNROLL
    for (int k = 0; k < 6; ++k) shared.at(rank, k) = staples.of_left[k / 3][k % 3];
    Mat sum = staples.of_bottom;
    if constexpr (Dimensions == 4)
      add_su3(sum, upper_staples(at.plaquette(rank, rank_after<Dimensions>(rank, 2))).of_bottom);
    GT_UNROLL
    for (int steps = 1; steps < Dimensions; ++steps)
      add_su3(sum, at.lower_staple(rank, rank_after<Dimensions>(rank, steps)));
    return sum;
  }

  GT_DEVICE_INLINE void finish(const CellAt<Real>& at, int rank, const Shared& shared, Mat sum,
                               const Mat& link) const {
    Mat from_partner{};
    GT_UNROLL
    for (int k = 0; k < 6; ++k)
      from_partner[k / 3][k % 3] = shared.at(rank_after<Dimensions>(rank, Dimensions - 1), k);
    add_su3(sum, from_partner);
    project(pass, at, rank, sum, link);
  }
};

// MaxWaves limits the registers as in launch_tiles(). Three dimensions need no more than 128 in any
// precision.
template <class Real, int MaxWaves>
void launch_in_precision(const Grid& grid, const CellProjection& pass) {
  if (pass.dimensions == 4) {
    launch_cells<Real, 4, MaxWaves>(grid, pass.cell_count, Projection<Real, 4>{pass});
  } else if (pass.dimensions == 3) {
    launch_cells<Real, 3, 16>(grid, pass.cell_count, Projection<Real, 3>{pass});
  } else {
    // The planes read many of the same links, so a block works on all of them at once.
    Grid side_by_side = grid;
    side_by_side.waves = std::max(grid.waves, pass.cell_count);
    sweep<MaxWaves, SiteOf<Real>>(side_by_side, pass.cell_count, PlaneProjection<Real>{pass});
  }
}

} // namespace

void launch_projection(const Grid& grid, const CellProjection& pass) {
  grid.single ? launch_in_precision<Lanes<float>, 16>(grid, pass)
              : launch_in_precision<Lanes<double>, 12>(grid, pass);
}

} // namespace gputune::lattice
