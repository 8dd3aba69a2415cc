// The meshes, as the boxes around their cells.
#pragma once

#include "search/box.hpp"
#include "search/context.hpp"

#include <cmath>

namespace gputune::search {

enum class MeshKind { regular, shuffled, graded, warped, random, degenerate };

struct Mesh {
  MeshKind kind;
  int cells; // per axis
  double shift;
  std::uint64_t seed;

  GT_INLINE Index size() const { return Index(cells) * cells * cells; }

  // Whether the cells are the product of the intervals between planes.
  GT_INLINE bool is_rectilinear() const {
    return kind == MeshKind::regular || kind == MeshKind::shuffled || kind == MeshKind::graded;
  }

  // The explicit fma gives the same bits on every backend.
  GT_INLINE double plane(int i) const {
    const double t = double(2 * i - cells) / cells;
    return kind == MeshKind::graded ? ::fma(t * t, t, shift) : t + shift;
  }
};

Buffer<Box> make_boxes(const Context& context, const Mesh& mesh);

} // namespace gputune::search
