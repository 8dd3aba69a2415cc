// Every off-shell wavefunction that the 64 helicity sets of a g g -> t t~ g g event have in common.
#pragma once

#include "ordering.hpp"
#include "vertices.hpp"

namespace gputune::amplitude {

// Gluons are numbered 0 to 3, and a set of them is a bit mask. Bits 0 to 3 of a helicity set `h`
// are the gluons', bit 4 is the top's and bit 5 the antitop's. An entry ignores the bits of the
// particles it does not contain, which is how helicity sets share it.
template <class T>
class GgTtggTable {
public:
  static constexpr int kTopBit = 4, kAntitopBit = 5;

  // By set of gluons.
  Momentum<T> outgoing[16];
  T gluon_propagator[16];
  TopPropagator<T> top_line[16];

  // Berends-Giele currents, with their propagators.
  GT_DEVICE_INLINE TableWave<T> current(int a, int h) { return at(kSingles + 2 * a + bit(h, a)); }
  GT_DEVICE_INLINE TableWave<T> current(int a, int b, int h) {
    return at(kPairs + 4 * pair(a, b) + bits(h, a, b));
  }
  // Reversing three gluons changes nothing, so the middle one and the absent one name the entry.
  GT_DEVICE_INLINE TableWave<T> current(int a, int b, int c, int h) {
    const int absent = 6 - a - b - c, below = (1 << absent) - 1;
    return at(kTriples + 8 * pair(b, absent) + ((h & below) | (h >> 1 & 7 & ~below)));
  }
  // Only the six orderings that start with gluon 0; the others are sums of these.
  GT_DEVICE_INLINE TableWave<T> current_of_all(int rank, int h) {
    return at(kQuadruples + 16 * rank + (h & 15));
  }

  // The top line from the top quark through these gluons, ending in a propagator.
  GT_DEVICE_INLINE TableWave<T> bra(int h) { return at(kBras + bit(h, kTopBit)); }
  GT_DEVICE_INLINE TableWave<T> bra(int a, int h) { return at(kBras + 2 + 4 * a + bits(h, a, kTopBit)); }
  GT_DEVICE_INLINE TableWave<T> bra(int a, int b, int h) {
    return at(kBras + 18 + 8 * pair(a, b) + bits(h, a, b) + 4 * bit(h, kTopBit));
  }

  // The line through these gluons to the antitop. That of two gluons has no propagator: it closes a bra.
  GT_DEVICE_INLINE TableWave<T> ket(int h) { return at(kKets + bit(h, kAntitopBit)); }
  GT_DEVICE_INLINE TableWave<T> ket(int a, int h) { return at(kKets + 2 + 4 * a + bits(h, a, kAntitopBit)); }
  GT_DEVICE_INLINE TableWave<T> ket(int a, int b, int h) {
    return at(kKets + 18 + 8 * pair(a, b) + bits(h, a, b) + 4 * bit(h, kAntitopBit));
  }

private:
  static constexpr int kSingles = 0, kPairs = kSingles + 4 * 2, kTriples = kPairs + 12 * 4;
  static constexpr int kQuadruples = kTriples + 12 * 8, kBras = kQuadruples + 6 * 16;
  static constexpr int kPerLine = 2 + 4 * 4 + 12 * 8, kKets = kBras + kPerLine, kEntries = kKets + kPerLine;

  static GT_DEVICE_INLINE int bit(int h, int a) { return h >> a & 1; }
  static GT_DEVICE_INLINE int bits(int h, int a, int b) { return bit(h, a) + 2 * bit(h, b); }
  static GT_DEVICE_INLINE int pair(int a, int b) { return 3 * a + b - (b > a); }
  GT_DEVICE_INLINE TableWave<T> at(int entry) { return {components_ + entry, kEntries}; }

  Complex<T> components_[4 * kEntries];
};

} // namespace gputune::amplitude
