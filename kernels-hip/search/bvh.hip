#include "search/bvh.hpp"

#include "portable/atomic.hpp"
#include "portable/launch.hpp"

namespace gputune::search {
namespace {

// Finds the tree and its boxes in one bottom-up pass (Apetrei's method). Node i splits the sorted boxes
// between i and i + 1. A thread climbs from each leaf; the second to reach a node carries on.
struct Climb {
  Ruler ruler;
  const Box* boxes;
  Primitives::List order;
  Node* nodes;
  Id* arrivals; // per node: 0, or one more than the far end of the first child to arrive

  // How far apart neighbours are; equal codes are told apart by position.
  GT_DEVICE_INLINE std::uint64_t gap_after(Id i) const {
    return std::uint64_t(order.keys[i] ^ order.keys[i + 1]) << 32 | (i ^ (i + 1));
  }

  GT_DEVICE_INLINE void operator()(Index leaf) const {
    const Id final = Id(order.count - 1), id = order.ids[leaf];
    Item item{ruler.keys(Box(boxes[id])), id, false};
    Id first = Id(leaf), last = first;
    while (first != 0 || last != final) {
      const bool is_left = first == 0 || (last != final && gap_after(last) < gap_after(first - 1));
      const Id parent = is_left ? last : first - 1;
      nodes[parent].children[!is_left] = item;
      memory_fence();
      const Id arrival = atomic_exchange(&arrivals[parent], (is_left ? first : last) + 1);
      if (arrival == 0) return;
      memory_fence();
      if (is_left)
        last = arrival - 1;
      else
        first = arrival - 1;
      const Item sibling = nodes[parent].children[is_left];
      item = {merged(item.box, sibling.box), parent, true};
    }
    const Item nothing{{{~0u, ~0u, ~0u}, {0, 0, 0}}, 0, false};
    nodes[final] = {{item, nothing}};
  }
};

} // namespace

BvhView Bvh::build(const Context& context, Primitives& primitives, const Ruler& ruler, Boxes boxes) {
  const Primitives::List order = morton_order(context, primitives, ruler, boxes);
  Node* nodes = nodes_.take(context, boxes.count);
  Id* arrivals = arrivals_.take_zeroed(context, boxes.count);
  launch(context.stream, boxes.count, block_threads, Climb{ruler, boxes.data, order, nodes, arrivals});
  return {nodes, Id(boxes.count - 1)};
}

} // namespace gputune::search
