// The generator of a link is a sum over the six plaquettes that contain it. Each upper plaquette belongs to
// two links of a cell, with opposite signs, so a site takes 18 staples instead of 24.
//
// In four dimensions the threads of x, y, z and t compute xy, yz, zt and tx, and the first two also xz and
// yt. The planes are numbered in that order.
#include "lattice/cell_kernel.hpp"
#include "lattice/staples.hpp"

namespace gputune::lattice {
namespace {

template <class Real, int Dimensions>
struct Rotation {
  using Mat = Matrix<Real>;
  using Shared = SharedPlanes<Real, 4>;
  static constexpr int shared_planes = Dimensions * (Dimensions - 1) / 2;
  CellRotation pass;

  GT_DEVICE_INLINE const Cell& cell(int) const { return pass.cell; }

  GT_DEVICE_INLINE Mat gather(const CellAt<Real>& at, int rank, const Shared& shared) const {
    GT_NO_UNROLL
    for (int plane = rank, steps = 1; plane < shared_planes; plane += Dimensions, ++steps) {
      const Plaquette<Real> p = at.plaquette(rank, rank_after<Dimensions>(rank, steps));
      put(shared, plane, skew_of(from_two_rows(p.left * p.top * adjoint(from_two_rows(p.bottom * p.right)))));
    }
    Mat sum = at.lower_staple(rank, rank_after<Dimensions>(rank, 1));
    GT_UNROLL
    for (int steps = 2; steps < Dimensions; ++steps)
      add_su3(sum, at.lower_staple(rank, rank_after<Dimensions>(rank, steps)));
    return sum;
  }

  GT_DEVICE_INLINE void finish(const CellAt<Real>& at, int rank, const Shared& shared,
                               const Mat& lower_staples, const Mat& link) const {
    Skew<Real> upper =
        get(shared, rank) + Real(-1) * get(shared, rank_after<Dimensions>(rank, Dimensions - 1));
    if constexpr (Dimensions == 4) upper = upper + Real(rank < 2 ? 1 : -1) * get(shared, 4 + rank % 2);
    upper.diagonal[2] = 0;
    const Real weight = Real(pass.staple_weight * pass.exponent.step);
    const Generator<Real> generator = generator_of(weight, add_product(upper, lower_staples, link));
    const Plane& kept = pass.generator[at.cell.directions[rank]];
    store<Real, true>(at.cell.results[rank], at.x.index,
                      rotated(link, generator, pass.exponent, kept, at.x.index));
  }

private:
  // A generator ignores multiples of the unit matrix, so the last number of the diagonal is made 0.
  static GT_DEVICE_INLINE void put(const Shared& shared, int plane, const Skew<Real>& s) {
    shared.at(plane, 0) = s.s01;
    shared.at(plane, 1) = s.s02;
    shared.at(plane, 2) = s.s12;
    shared.at(plane, 3) = {s.diagonal[0] - s.diagonal[2], s.diagonal[1] - s.diagonal[2]};
  }
  static GT_DEVICE_INLINE Skew<Real> get(const Shared& shared, int plane) {
    const Complex<Real> diagonal = shared.at(plane, 3);
    return {shared.at(plane, 0), shared.at(plane, 1), shared.at(plane, 2), {diagonal.re, diagonal.im, 0}};
  }
};

// Neighbouring rows of sites read many of the same links, so a block of 64 sites takes a fifth less from the
// second-level cache than two of 32. That saves power, which is what limits double precision. It pays if such
// blocks are full, and so many that the last ones hardly count.
constexpr int wide_block = 64, most_groups = wide_block / lanes_per_output;

int groups_in_block(const Grid& grid) {
  const bool are_full = grid.lattice.stride[2] % wide_block == 0;
  const bool are_many = grid.lattice.volume / wide_block >= 16 * device().compute_units;
  return !grid.single && are_full && are_many ? most_groups : 1;
}

template <class Real>
void launch_in_precision(const Grid& grid, const CellRotation& pass) {
  if (pass.dimensions == 4)
    launch_cells<Real, 4, 16, most_groups>(grid, 1, Rotation<Real, 4>{pass}, groups_in_block(grid));
  else
    launch_cells<Real, 3, 16>(grid, 1, Rotation<Real, 3>{pass});
}

} // namespace

void launch_rotation(const Grid& grid, const CellRotation& pass) {
  grid.single ? launch_in_precision<Lanes<float>>(grid, pass)
              : launch_in_precision<Lanes<double>>(grid, pass);
}

} // namespace gputune::lattice
