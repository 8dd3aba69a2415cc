#include "search/mesh.hpp"

#include "portable/launch.hpp"
#include "portable/random.hpp"
#include "search/primitives.hpp"

namespace gputune::search {
namespace {

struct MakeBoxes {
  Mesh mesh;
  int half_bits; // of a cell's number
  Box* boxes;

  // A Feistel network, repeated until it lands inside the mesh, is a permutation that needs no table.
  GT_DEVICE_INLINE Index permuted(Index i) const {
    const Index mask = (Index(1) << half_bits) - 1;
    do {
      for (int round = 0; round < 4; ++round) {
        const Index low = i & mask;
        i = low << half_bits | ((i >> half_bits ^ Index(random_bits(mesh.seed, 4 * low + round))) & mask);
      }
    } while (i >= mesh.size());
    return i;
  }

  GT_DEVICE_INLINE double vertex(const int (&node)[3], int axis) const {
    if (mesh.is_rectilinear()) return mesh.plane(node[axis]);
    // Each coordinate bends with the other two, and the cube's faces stay where they are.
    const auto at = [&](int turn) { return double(2 * node[(axis + turn) % 3] - mesh.cells) / mesh.cells; };
    return at(0) + 0.2 * (1 - at(0) * at(0)) * (at(1) - at(2) * at(2)) + mesh.shift;
  }

  GT_DEVICE_INLINE Box hexahedron(Index cell) const {
    const int n = mesh.cells, x = int(cell % n), y = int(cell / n % n), z = int(cell / n / n);
    Box box{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int corner = 0; corner < 8; ++corner) {
      const int node[3] = {x + corner % 2, y + corner / 2 % 2, z + corner / 4};
      GT_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const double coordinate = vertex(node, axis);
        box.low[axis] = ::fmin(box.low[axis], coordinate);
        box.high[axis] = ::fmax(box.high[axis], coordinate);
      }
    }
    return box;
  }

  // Each side has its own heavy-tailed length: most are under a cell, and a few cross the domain.
  GT_DEVICE_INLINE Box random_box(Index i) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      const double centre = uniform(mesh.seed, 6 * i + axis) + mesh.shift;
      const double half = ::fmin(0.5 / mesh.cells / ::sqrt(1 - uniform01(mesh.seed, 6 * i + 3 + axis)), 1.0);
      box.low[axis] = centre - half;
      box.high[axis] = centre + half;
    }
    return box;
  }

  // Points, lines, sheets and duplicates that touch, or miss by less than single precision can tell.
  GT_DEVICE_INLINE Box degenerate_box(Index i) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint64_t bits = random_bits(mesh.seed, 3 * i + axis);
      const int plane = int((bits >> 8) % mesh.cells);
      const double nudge = bits & 6 ? 0 : 0x1p-40;
      box.low[axis] = mesh.plane(plane) + nudge;
      box.high[axis] = mesh.plane(plane + int(bits & 1)) + nudge;
    }
    return box;
  }

  GT_DEVICE_INLINE void operator()(Index i) const {
    if (mesh.kind == MeshKind::random)
      boxes[i] = random_box(i);
    else if (mesh.kind == MeshKind::degenerate)
      boxes[i] = degenerate_box(i);
    else
      boxes[i] = hexahedron(mesh.kind == MeshKind::shuffled ? permuted(i) : i);
  }
};

} // namespace

Buffer<Box> make_boxes(const Context& context, const Mesh& mesh) {
  Buffer<Box> boxes(mesh.size(), context.memory);
  const int half_bits = ceil_div(bits_below(mesh.size()), 2);
  launch(context.stream, mesh.size(), block_threads, MakeBoxes{mesh, half_bits, boxes.data()});
  return boxes;
}

} // namespace gputune::search
