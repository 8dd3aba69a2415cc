// Boxes in double precision, and the 32-bit boxes that stand in for them inside an index.
#pragma once

#include "portable/macros.hpp"
#include "portable/runtime.hpp"

namespace gputune::search {

using Id = std::uint32_t;

// Finite, with low <= high.
struct alignas(16) Box {
  double low[3], high[3];
};

struct Boxes {
  const Box* data;
  Index count;
};

// A coordinate rounded to single precision, as an integer in the same order. Rounding keeps order, so keys
// that differ decide a comparison exactly, and only equal keys need the doubles.
using Key = unsigned;

struct KeyBox {
  Key low[3], high[3];
};

// What an index stores: an indexed box, or in a hierarchy the bounds of a node.
struct alignas(16) Item {
  KeyBox box;
  Id id;
  Id is_node;
};

// Touching counts.
template <class AnyBox>
GT_INLINE bool meet(const AnyBox& a, const AnyBox& b) {
  bool result = true;
  GT_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    result &= (a.low[axis] <= b.high[axis]) & (b.low[axis] <= a.high[axis]);
  return result;
}

GT_INLINE bool surely_meet(const KeyBox& a, const KeyBox& b) {
  bool result = true;
  GT_UNROLL
  for (int axis = 0; axis < 3; ++axis) result &= (a.low[axis] < b.high[axis]) & (b.low[axis] < a.high[axis]);
  return result;
}

GT_INLINE KeyBox merged(KeyBox a, const KeyBox& b) {
  GT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (b.low[axis] < a.low[axis]) a.low[axis] = b.low[axis];
    if (b.high[axis] > a.high[axis]) a.high[axis] = b.high[axis];
  }
  return a;
}

// The bits of a float or double as an unsigned integer of the same order.
template <class Bits, class Real>
GT_INLINE Bits ordered_bits(Real value) {
  constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  value += Real(0); // -0 becomes +0
  Bits bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits & sign ? ~bits : bits | sign;
}

} // namespace gputune::search
