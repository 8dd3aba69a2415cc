// Launches a body over the tiles of a lattice. For .hip files.
#pragma once

#include "lattice/tiling.hpp"
#include "portable/block.hpp"

#include <algorithm>

namespace gputune::lattice {

// For a number that all threads of a wave share, and all call this with. What is computed from it then stays
// in scalar registers.
GT_DEVICE_INLINE unsigned same_in_wave(unsigned number) {
#if defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_readfirstlane(number);
#elif defined(__CUDA_ARCH__)
  return __shfl_sync(0xFFFFFFFF, number, 0);
#else
  return number;
#endif
}

// The work of a launch: every output of every site. A body that works on Lanes names its kind of site as
// Place.
template <class Place>
struct Items {
  static constexpr int width = lane_count<decltype(Place::index)>;
  Lattice lattice;
  Tiling tiling;
  Divisor outputs;
  int per_block;

  Items(const Grid& grid, int output_count)
      : lattice(grid.lattice), tiling(grid.tiling), outputs(output_count),
        per_block(tiling.sites() * output_count) {}

  // Calls body(lattice, site, output) for those of a block.
  template <class Body>
  GT_DEVICE_INLINE void for_each(const Block& block, const Body& body) const {
    block.strided(per_block / width, [&](int step) {
      const int item = step * width;
      unsigned group = same_in_wave(unsigned(item) / lanes_per_output);
      const int output = outputs.split(group);
      const int position = int(group) * lanes_per_output + (item & (lanes_per_output - 1));
      Place x;
      if (locate(unsigned(block.index()), position, x)) body(lattice, x, output);
    });
  }

  // Finds the sites from a position in a tile, unless that lies outside the lattice.
  GT_DEVICE_INLINE bool locate(unsigned tile, int position, Place& x) const {
    Site site;
    if (!tiling.locate(lattice, tile, position, site)) return false;
    if constexpr (width == 1)
      x = site;
    else
      x = from(site);
    return true;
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

// The sites in groups of a wave or half a wave, in the order of the sweep. For kernels whose waves work
// together.
template <class Place>
struct SiteGroups {
  Items<Place> items;
  int size;
  Divisor in_tile;
  unsigned count;

  SiteGroups(const Grid& grid, int sites)
      : items(grid, 1), size(sites), in_tile(grid.tiling.sites() / sites),
        count(unsigned(grid.tiling.blocks() * in_tile.value())) {}

  // `lane` counts Places, of which a group has size / Items::width.
  GT_DEVICE_INLINE bool locate(unsigned group, int lane, Place& x) const {
    const int position = in_tile.split(group) * size + lane * items.width;
    return items.locate(group, position, x);
  }
};

// Runs kernel(block) for every tile. MaxWaves bounds the block and with it the registers of a thread: 16
// leaves 128, 12 leaves 168 and 8 leaves 255.
template <int MaxWaves, class Kernel>
void launch_tiles(const Grid& grid, std::size_t shared_bytes, const Kernel& kernel) {
  const int groups = kernel.items.per_block / lanes_per_output;
  // The fewest waves that need no more rounds than the most that are allowed.
  const int rounds = ceil_div(groups, std::min(grid.waves, MaxWaves));
  launch_blocks<MaxWaves * lanes_per_output, 1, MaxWaves / 4>(
      grid.stream, {grid.tiling.blocks(), ceil_div(groups, rounds) * lanes_per_output, shared_bytes}, kernel);
}

template <class Body, class Place>
struct Sweep {
  Items<Place> items;
  Body body;

  GT_DEVICE_INLINE void operator()(Block& block) const { items.for_each(block, body); }
};

// Calls body(lattice, site, output) for every site and every output in [0, outputs).
template <int MaxWaves = 8, class Place = Site, class Body>
void sweep(const Grid& grid, int outputs, const Body& body) {
  launch_tiles<MaxWaves>(grid, 0, Sweep<Body, Place>{{grid, outputs}, body});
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
