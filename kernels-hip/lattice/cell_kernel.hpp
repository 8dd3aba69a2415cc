// What the kernels of cell.hpp have in common. For .hip files.
//
// A site has a thread for each link of a cell. The plaquette that starts at the site in the plane of two
// directions holds the upper staples of both their links. So one of the two threads works on it, and leaves
// in shared memory what the other needs. Each thread then sums its own lower staples.
#pragma once

#include "lattice/cell.hpp"
#include "lattice/sweep.hpp"

namespace gputune::lattice {

// The sides of a plaquette in the plane of mu and nu.
template <class Real>
struct Plaquette {
  Matrix<Real> bottom, top; // along mu, at x and x + nu
  Matrix<Real> left, right; // along nu, at x and x + mu
};

// A cell at one site.
template <class Real>
struct CellAt {
  const Lattice& lattice;
  const Cell& cell;
  const SiteOf<Real>& x;

  GT_DEVICE_INLINE Plaquette<Real> plaquette(int i, int j) const {
    return {side(i, j, x.index), side(i, j, x.index + offset(j, 1)), side(j, i, x.index),
            side(j, i, x.index + offset(i, 1))};
  }

  // That of link i in the plane of i and j.
  GT_DEVICE_INLINE Matrix<Real> lower_staple(int i, int j) const {
    const Like<Real, int> below = x.index + offset(j, -1);
    return from_two_rows(adjoint(side(j, i, below)) * side(i, j, below) * side(j, i, below + offset(i, 1)));
  }

private:
  GT_DEVICE_INLINE Like<Real, int> offset(int rank, int steps) const {
    return lattice.offset(x, cell.directions[rank], steps);
  }
  GT_DEVICE_INLINE Matrix<Real> side(int i, int j, Like<Real, int> site) const {
    return load<Real, true>(cell.sides[i][j], site);
  }
};

// A site's place in shared memory, where each plane has `Count` numbers.
template <class Real, int Count>
struct SharedPlanes {
  static constexpr int per_wave = lanes_per_output / lane_count<Real>, per_plane = Count * per_wave;
  Complex<Real>* first;

  GT_DEVICE_INLINE Complex<Real>& at(int plane, int k) const {
    return first[plane * per_plane + k * per_wave];
  }
};

// The rank that comes some steps after another, in a circle.
template <int Dimensions>
GT_DEVICE_INLINE int rank_after(unsigned rank, unsigned steps) {
  return (rank + steps) % Dimensions;
}

// Runs an Update, which has:
//
//   pass.links
//   Shared and shared_planes, its use of shared memory
//   cell(index)
//   gather(cell at a site, rank, shared), which writes the shared numbers and gives a sum of staples
//   finish(cell at a site, rank, shared, that sum, the link), which reads them
//
// A block takes one cell of one or more consecutive groups of sites.
template <class Real, int Dimensions, int MostGroups, class Update>
struct CellKernel {
  using Shared = typename Update::Shared;
  static constexpr int per_wave = Shared::per_wave, threads_per_group = Dimensions * per_wave;
  static constexpr int shared_per_group = Update::shared_planes * Shared::per_plane;

  SiteGroups<SiteOf<Real>> groups;
  unsigned groups_in_block;
  Divisor cells;
  Update update;

  struct Thread {
    SiteOf<Real> x;
    bool has_site;
    int rank;
    Shared shared;
    Matrix<Real> staples, link;
  };

  GT_DEVICE_INLINE void operator()(Block& block) const {
    Complex<Real>* shared = block.shared<Complex<Real>>(groups_in_block * shared_per_group);
    unsigned turn = unsigned(block.index());
    const Cell& cell = update.cell(cells.split(turn));
    // One size for all kernels: GCC merges their indexing functions, and would warn of their bounds.
    PerThread<Thread, 8 * per_wave> own;
    block.threads([&](unsigned thread) GT_ALWAYS_INLINE {
      Thread& t = own[thread];
      const unsigned wave = same_in_wave(thread / per_wave), lane = thread % per_wave;
      const unsigned in_block = MostGroups == 1 ? 0 : wave / Dimensions;
      const unsigned group = MostGroups == 1 ? turn : turn * groups_in_block + in_block;
      // The first two ranks may have more to do, so they take turns on the four arithmetic units.
      t.rank = (wave + (Dimensions == 4 ? 2 * group : 0)) % Dimensions;
      t.shared = {shared + in_block * shared_per_group + lane};
      t.has_site = group < groups.count && groups.locate(group, lane, t.x);
      if (!t.has_site) return;
      t.staples = update.gather({groups.items.lattice, cell, t.x}, t.rank, t.shared);
      t.link = Slot<Real, true>(update.pass.links[cell.directions[t.rank]], t.x.index).fetch();
    });
    block.sync();
    block.threads([&](int thread) GT_ALWAYS_INLINE {
      const Thread& t = own[thread];
      if (t.has_site)
        update.finish({groups.items.lattice, cell, t.x}, t.rank, t.shared, t.staples, from_two_rows(t.link));
    });
  }
};

// MaxWaves limits the registers on NVIDIA as in launch_tiles().
template <class Real, int Dimensions, int MaxWaves, int MostGroups = 1, class Update>
void launch_cells(const Grid& grid, int cell_count, const Update& update, int groups_in_block = 1) {
  using Kernel = CellKernel<Real, Dimensions, MostGroups, Update>;
  const Kernel kernel{SiteGroups<SiteOf<Real>>(grid, lanes_per_output), unsigned(groups_in_block),
                      Divisor(cell_count), update};
  Shape shape{ceil_div<Index>(kernel.groups.count, groups_in_block) * cell_count,
              groups_in_block * Kernel::threads_per_group,
              shared_size<Complex<Real>>(groups_in_block * Kernel::shared_per_group)};
  shape.prefers_cache = true;
  launch_blocks<MostGroups * Kernel::threads_per_group, MaxWaves / (MostGroups * Dimensions)>(grid.stream,
                                                                                              shape, kernel);
}

} // namespace gputune::lattice
