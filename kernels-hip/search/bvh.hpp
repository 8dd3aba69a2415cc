// A binary radix tree over Morton codes. Each node holds its children's boxes, so a visit is one load.
#pragma once

#include "search/ruler.hpp"

namespace gputune::search {

struct Node {
  Item children[2];
};

struct BvhView {
  const Node* nodes;
  Id top; // a node whose first child is the root, and whose second is empty

  // Calls visit(item), until it returns false, for this part's share of the items that meet the query.
  template <int Parts, class Visit>
  GT_DEVICE_INLINE void search(const KeyBox& query, int part, Visit&& visit) const {
    Id node = top;
    // The parts go down together, and halve wherever the query enters both children.
    for (int together = Parts; together > 1;) {
      const Item* children = nodes[node].children;
      const bool first = meet(children[0].box, query), second = meet(children[1].box, query);
      if (!first && !second) return;
      const Item child = children[first && second ? part % 2 : second];
      if (first && second) part /= 2, together /= 2;
      if (!child.is_node) {
        if (part == 0) visit(child);
        return;
      }
      node = child.id;
    }

    constexpr Id none = ~Id(0);
    Id waiting[64]; // a level for each bit of a code and of a position
    for (int depth = 0;;) {
      const Node current = nodes[node];
      node = none;
      GT_UNROLL
      for (const Item& child : current.children) {
        if (!meet(child.box, query)) continue;
        if (!child.is_node) {
          if (!visit(child)) return;
        } else if (node == none) {
          node = child.id;
        } else {
          waiting[depth++] = child.id;
        }
      }
      if (node != none) continue;
      if (depth == 0) return;
      node = waiting[--depth];
    }
  }
};

class Bvh {
public:
  // Fine bins cost a hierarchy nothing.
  static Index most_cells(Index) { return Index(1) << 30; }

  BvhView build(const Context& context, Primitives& primitives, const Ruler& ruler, Boxes boxes);

private:
  Pool<Node> nodes_;
  Pool<Id> arrivals_;
};

} // namespace gputune::search
