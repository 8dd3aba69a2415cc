// Orderings of the gluons along the top line, usable at compile time and in kernels.
#pragma once

#include "portable/macros.hpp"

#include <utility>

namespace gputune::amplitude {

GT_HOST_DEVICE constexpr int factorial(int n) {
  int product = 1;
  for (int i = 2; i <= n; ++i) product *= i;
  return product;
}

// A permutation of 0 to N-1, one hexadecimal digit each, so that it never leaves a register.
template <int N>
struct Ordering {
  unsigned digits = 0;

  GT_HOST_DEVICE constexpr int operator[](int position) const { return int(digits >> 4 * position & 15); }

  GT_HOST_DEVICE constexpr Ordering with(int position, int gluon) const {
    return {(digits & ~(15u << 4 * position)) | unsigned(gluon) << 4 * position};
  }

  // The ordering at `rank` in lexicographic order.
  static GT_HOST_DEVICE constexpr Ordering at(unsigned rank) {
    Ordering result;
    unsigned unused = 0x76543210;
    for (int i = 0; i < N; ++i) {
      const unsigned shift = 4 * (rank / factorial(N - 1 - i) % (N - i));
      result = result.with(i, unused >> shift & 15);
      unused = (unused & ((1u << shift) - 1)) | unused >> (shift + 4) << shift;
    }
    return result;
  }

  GT_HOST_DEVICE constexpr int rank() const {
    int result = 0;
    for (int i = 0; i < N; ++i)
      for (int j = i + 1; j < N; ++j) result += (*this)[j] < (*this)[i] ? factorial(N - 1 - i) : 0;
    return result;
  }
};

namespace detail {
// `flatten` inlines the body, which Clang would otherwise call.
template <class Body, int... I>
__attribute__((flatten)) GT_DEVICE_INLINE void unrolled(Body& body, std::integer_sequence<int, I...>) {
  (body(std::integral_constant<int, I>{}), ...);
}
} // namespace detail

// A loop whose index is a constant expression, which keeps the arrays it indexes in registers.
template <int Count, class Body>
GT_DEVICE_INLINE void unrolled(Body body) {
  detail::unrolled(body, std::make_integer_sequence<int, Count>{});
}

} // namespace gputune::amplitude
