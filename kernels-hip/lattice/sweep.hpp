// Launches a body over the tiles of a lattice. For .hip files.
#pragma once

#include "lattice/geometry.hpp"
#include "portable/block.hpp"

#include <algorithm>

namespace gputune::lattice {

template <class Body>
struct Sweep {
  Lattice lattice;
  Tiling tiling;
  Divisor outputs;
  int items;
  Body body;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    block.strided(items, [&](int item) {
      unsigned group = unsigned(item) / lanes_per_output;
#ifdef __HIP_DEVICE_COMPILE__
      group = __builtin_amdgcn_readfirstlane(group); // keeps the body's tables in scalar registers
#endif
      const int output = outputs.split(group);
      const int position = int(group) * lanes_per_output + (item & (lanes_per_output - 1));
      Site site;
      if (tiling.locate(lattice, unsigned(block.index()), position, site)) body(lattice, site, output);
    });
  }
};

// Calls body(lattice, site, output) for every site and every output in [0, outputs). MaxWaves bounds the
// block and with it the registers of a thread: 16 leaves 128, 12 leaves 168 and 8 leaves 255.
template <int MaxWaves = 8, class Body>
void sweep(const Grid& grid, int outputs, const Body& body) {
  const int groups = grid.tiling.sites() / lanes_per_output * outputs;
  // The fewest waves that need no more rounds than the most that are allowed.
  const int rounds = ceil_div(groups, std::min(grid.waves, MaxWaves));
  launch_blocks<MaxWaves * lanes_per_output, 1>(
      grid.stream, {grid.tiling.blocks(), ceil_div(groups, rounds) * lanes_per_output},
      Sweep<Body>{grid.lattice, grid.tiling, Divisor(outputs), groups * lanes_per_output, body});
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
