// Launches a body over the tiles of a lattice. For .hip files.
#pragma once

#include "lattice/geometry.hpp"
#include "portable/block.hpp"

#include <algorithm>

namespace gputune::lattice {

template <class Body, class Place>
struct Sweep {
  static constexpr int width = lane_count<decltype(Place::index)>;
  Lattice lattice;
  Tiling tiling;
  Divisor outputs;
  int items;
  Body body;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    block.strided(items / width, [&](int step) {
      const int item = step * width;
      unsigned group = unsigned(item) / lanes_per_output;
#ifdef __HIP_DEVICE_COMPILE__
      group = __builtin_amdgcn_readfirstlane(group); // keeps the body's tables in scalar registers
#endif
      const int output = outputs.split(group);
      const int position = int(group) * lanes_per_output + (item & (lanes_per_output - 1));
      Site site;
      if (!tiling.locate(lattice, unsigned(block.index()), position, site)) return;
      if constexpr (width == 1)
        body(lattice, site, output);
      else
        body(lattice, from(site), output);
    });
  }

  // Consecutive sites of one xy plane. Lanes beyond its end repeat its last site.
  GT_DEVICE_INLINE Place from(const Site& first) const {
    Place sites{first.index, {first[0], first[1], first[2], first[3]}};
    const int row = lattice.extent[0], last = lattice.stride[2] - 1 - first[0] - first[1] * row;
    sites.index += decltype(Place::index)::of([&](int lane) { return std::min(lane, last); });
    auto &x = sites.coordinates[0], &y = sites.coordinates[1];
    x += sites.index - first.index;
    while (any(x >= row)) {
      y = GT_SELECT(x >= row, y + 1, y);
      x = GT_SELECT(x >= row, x - row, x);
    }
    return sites;
  }
};

// Calls body(lattice, site, output) for every site and every output in [0, outputs). MaxWaves bounds the
// block and with it the registers of a thread: 16 leaves 128, 12 leaves 168 and 8 leaves 255.
// A body that works on Lanes names its kind of site as Place.
template <int MaxWaves = 8, class Place = Site, class Body>
void sweep(const Grid& grid, int outputs, const Body& body) {
  const int groups = grid.tiling.sites() / lanes_per_output * outputs;
  // The fewest waves that need no more rounds than the most that are allowed.
  const int rounds = ceil_div(groups, std::min(grid.waves, MaxWaves));
  launch_blocks<MaxWaves * lanes_per_output, 1>(
      grid.stream, {grid.tiling.blocks(), ceil_div(groups, rounds) * lanes_per_output},
      Sweep<Body, Place>{grid.lattice, grid.tiling, Divisor(outputs), groups * lanes_per_output, body});
}

// The same with Body<float> or Body<double>, as the grid says.
template <template <class> class Body, class... Members>
void sweep_in_precision(const Grid& grid, int outputs, const Members&... members) {
  if (grid.single)
    sweep(grid, outputs, Body<float>{members...});
  else
    sweep(grid, outputs, Body<double>{members...});
}

} // namespace gputune::lattice
