#include "search/ruler.hpp"

#include "portable/launch.hpp"
#include "portable/random.hpp"

#include <algorithm>
#include <cstring>

namespace gputune::search {
namespace {

constexpr Index most_samples = 16384;
constexpr int quantiles = Ruler::most_bins;

// The axis goes in the top two bits, so that one sort orders all three.
struct SampleCorners {
  Boxes boxes;
  Index samples;
  std::uint64_t* out;

  GT_DEVICE_INLINE void operator()(Index i) const {
    const Box box = boxes.data[samples == boxes.count ? i : random_bits(0, i) % boxes.count];
    GT_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      out[3 * i + axis] = std::uint64_t(axis) << 62 | ordered_bits<std::uint64_t>(box.low[axis]) >> 2;
  }
};

double sampled_coordinate(std::uint64_t sample) {
  constexpr std::uint64_t sign = std::uint64_t(1) << 63;
  const std::uint64_t ordered = sample << 2, bits = ordered & sign ? ordered ^ sign : ~ordered;
  double coordinate;
  std::memcpy(&coordinate, &bits, sizeof coordinate);
  return coordinate;
}

struct PickQuantiles {
  const std::uint64_t* sorted;
  Index samples;
  std::uint64_t* out;

  GT_DEVICE_INLINE void operator()(Index i) const { out[i] = sorted[i * samples / quantiles]; }
};

std::vector<Key> distinct(std::vector<Key> keys) {
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

std::vector<Key> evenly_picked(const std::vector<Key>& keys, int count) {
  std::vector<Key> picked(count);
  for (int i = 0; i < count; ++i) picked[i] = keys[i * keys.size() / count];
  return picked;
}

// Moves bit i of a ten-bit number to bit 3i.
GT_INLINE Id spread_bits(Id x) {
  x = (x | x << 16) & 0x030000FF;
  x = (x | x << 8) & 0x0300F00F;
  x = (x | x << 4) & 0x030C30C3;
  return (x | x << 2) & 0x09249249;
}

struct MortonCodes {
  Ruler ruler;
  const Box* boxes;
  Primitives::List list;

  GT_DEVICE_INLINE void operator()(Index i) const {
    const Box box = boxes[i];
    Id code = 0;
    GT_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      code |= spread_bits(ruler.bin(axis, ruler.key(axis, box.low[axis] / 2 + box.high[axis] / 2))) << axis;
    list.keys[i] = code;
    list.ids[i] = Id(i);
  }
};

} // namespace

std::vector<std::uint64_t> RulerMaker::sample_quantiles(Boxes boxes) {
  const Index samples = std::min(boxes.count, most_samples);
  std::uint64_t* sample = sample_.take(context_, 3 * most_samples);
  std::uint64_t* sorted = sorted_.take(context_, 3 * samples);
  launch(context_.stream, samples, block_threads, SampleCorners{boxes, samples, sample});
  primitives_.sort(sample, sorted, 3 * samples);
  launch(context_.stream, 3 * quantiles, block_threads, PickQuantiles{sorted, samples, sample});
  return sample_.download(context_, 0, 3 * quantiles);
}

Ruler RulerMaker::fit(Boxes boxes, int resolution, Index most_cells) {
  const std::vector<std::uint64_t> sample = sample_quantiles(boxes);
  Ruler ruler;
  std::vector<Key> keys[3], edges[3];
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t* row = &sample[axis * quantiles];
    ruler.origin[axis] = sampled_coordinate(row[quantiles / 2]);
    for (int i = 0; i < quantiles; ++i) keys[axis].push_back(ruler.key(axis, sampled_coordinate(row[i])));
    edges[axis] = distinct(keys[axis]);
  }

  // An axis with few distinct coordinates leaves its share of the cells to the others.
  const auto bins = [&](int axis) { return std::min<Index>(edges[axis].size(), resolution); };
  while (bins(0) * bins(1) * bins(2) > most_cells) --resolution;

  host_edges_.assign(3 * quantiles, 0);
  for (int axis = 0; axis < 3; ++axis) {
    if (int(edges[axis].size()) > resolution) edges[axis] = distinct(evenly_picked(keys[axis], resolution));
    ruler.bins[axis] = int(edges[axis].size());
    std::copy(edges[axis].begin() + 1, edges[axis].end(), host_edges_.data() + axis * quantiles + 1);
  }
  const Key* device_edges = edges_.upload(context_, host_edges_);
  for (int axis = 0; axis < 3; ++axis) ruler.edges[axis] = device_edges + axis * quantiles;
  return ruler;
}

Primitives::List morton_order(const Context& context, Primitives& primitives, const Ruler& ruler,
                              Boxes boxes) {
  const Primitives::List list = primitives.new_list(boxes.count);
  launch(context.stream, boxes.count, block_threads, MortonCodes{ruler, boxes.data, list});
  return primitives.sorted(list, 3 * bits_below(*std::max_element(ruler.bins, ruler.bins + 3)));
}

} // namespace gputune::search
