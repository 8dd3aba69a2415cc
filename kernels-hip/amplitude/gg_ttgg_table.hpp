// Every off-shell wavefunction that the 64 spin states of a g g -> t t~ g g event have in common.
#pragma once

#include "ordering.hpp"
#include "vertices.hpp"

namespace gputune::amplitude {

// Keeps the later reads of the table from being moved above this call. Compilers would otherwise make all
// reads first, and then spill the values. All threads of a wave must call it.
GT_DEVICE_INLINE void keep_loads_below() {
#ifdef __CUDA_ARCH__
  __syncwarp(); // ptxas moves loads across anything less
#else
  asm volatile("" ::: "memory");
#endif
}

// The spins of an event, as bits. An entry of the table ignores those of the particles that it does not
// contain, which is how spin states share it.
struct Spins {
  int polarisations; // bit a for gluon a
  int top = 0;       // 1 for negative helicity
  int antitop = 0;   // 1 for positive helicity

  GT_INLINE int of(int gluon) const { return polarisations >> gluon & 1; }
  GT_INLINE int of(int a, int b) const { return of(a) + 2 * of(b); }
};

// Gluons are numbered 0 to 3, and a set of them is a bit mask. In double precision the table takes just under
// 32 KiB, so that two fit in an AMD compute unit.
template <class T>
class GgTtggTable {
public:
  // By set of gluons.
  T gluon_propagator[16];
  Complex<T> top_factor[16];
  GT_DEVICE_INLINE StoredVector<T> outgoing(int set) { return vector(first_momentum + set); }
  GT_DEVICE_INLINE StoredVector<T> top_momentum() { return vector(first_momentum + 16); }

  // Berends-Giele currents, with their propagators.
  GT_DEVICE_INLINE StoredVector<T> current(int a, Spins s) { return vector(first_single + 2 * a + s.of(a)); }
  GT_DEVICE_INLINE StoredVector<T> current(int a, int b, Spins s) {
    return vector(first_pair + 4 * pair(a, b) + s.of(a, b));
  }
  // Reversing three gluons changes nothing, so the middle one and the absent one name the entry.
  GT_DEVICE_INLINE StoredVector<T> current(int a, int b, int c, Spins s) {
    const int absent = a ^ b ^ c, below = (1 << absent) - 1;
    return vector(first_triple + 8 * pair(b, absent) +
                  ((s.polarisations & below) | (s.polarisations >> 1 & ~below)));
  }

  // The top line from the top quark through these gluons, ending in a propagator. The line through one gluon
  // lacks the top_factor of that propagator.
  GT_DEVICE_INLINE StoredWave<T> bra(Spins s) { return wave(first_bra + s.top); }
  GT_DEVICE_INLINE StoredWave<T> bra(int a, Spins s) {
    return wave(first_bra + 2 + 4 * a + 2 * s.of(a) + s.top);
  }
  GT_DEVICE_INLINE StoredWave<T> bra(int a, int b, Spins s) {
    return wave(first_bra + 18 + 8 * pair(a, b) + 2 * s.of(a, b) + s.top);
  }

  // The same towards the antitop. The line through two gluons ends in no propagator, since it closes a bra.
  GT_DEVICE_INLINE StoredWave<T> ket(Spins s) { return wave(first_ket + s.antitop); }
  GT_DEVICE_INLINE StoredWave<T> ket(int a, Spins s) {
    return wave(first_ket + 2 + 4 * a + 2 * s.of(a) + s.antitop);
  }
  GT_DEVICE_INLINE StoredWave<T> ket(int a, int b, Spins s) {
    return wave(first_ket + 18 + 8 * pair(a, b) + 2 * s.of(a, b) + s.antitop);
  }

  // The current of the whole top line for a top of positive helicity, without the factors of its propagators.
  // The line has a gluon before the current's vertex, after it, both or neither.
  GT_DEVICE_INLINE StoredWave<T> line(Spins s) { return wave(first_line + 128 + s.antitop); }
  GT_DEVICE_INLINE StoredWave<T> line_after(int a, Spins s) {
    return wave(first_line + 4 * a + 2 * s.of(a) + s.antitop);
  }
  GT_DEVICE_INLINE StoredWave<T> line_before(int d, Spins s) {
    return wave(first_line + 16 + 4 * d + 2 * s.of(d) + s.antitop);
  }
  GT_DEVICE_INLINE StoredWave<T> line_between(int a, int d, Spins s) {
    return wave(first_line + 32 + 8 * pair(a, d) + 2 * s.of(a, d) + s.antitop);
  }

  // The factors that those lines lack, and for a top of negative helicity their conjugates.
  GT_DEVICE_INLINE Complex<T>& factor_after(int a, Spins s) { return line_factors_[a][s.top]; }
  GT_DEVICE_INLINE Complex<T>& factor_before(int d, Spins s) { return line_factors_[4 + d][s.top]; }
  GT_DEVICE_INLINE Complex<T>& factor_between(int a, int d, Spins s) {
    return line_factors_[8 + pair(a, d)][s.top];
  }

  // line() times the current of all four gluons. Only the six orderings that start with gluon 0; the others
  // are sums of these.
  GT_DEVICE_INLINE Complex<T>& amplitude_of_all(int rank, Spins s) {
    return amplitudes_of_all_[rank][s.antitop + 2 * s.polarisations];
  }

  // The twelve ordered pairs of gluons, by number.
  static GT_DEVICE_INLINE int first_of(int pair) { return pair & 3; }
  static GT_DEVICE_INLINE int second_of(int pair) { return (pair & 3) ^ ((pair >> 2) + 1); }

private:
  static constexpr int first_single = 0, first_pair = first_single + 4 * 2,
                       first_triple = first_pair + 12 * 4;
  static constexpr int first_momentum = first_triple + 12 * 8, vector_count = first_momentum + 17;
  static constexpr int waves_per_end = 2 + 4 * 4 + 12 * 8;
  static constexpr int first_bra = 0, first_ket = first_bra + waves_per_end,
                       first_line = first_ket + waves_per_end;
  static constexpr int wave_count = first_line + 130;

  static GT_DEVICE_INLINE int pair(int a, int b) { return 4 * ((a ^ b) - 1) + a; }
  GT_DEVICE_INLINE StoredVector<T> vector(int entry) { return {vectors_ + entry, vector_count}; }
  GT_DEVICE_INLINE StoredWave<T> wave(int entry) { return {waves_ + entry, wave_count}; }

  Complex<T> line_factors_[20][2], amplitudes_of_all_[6][32];
  Complex<T> waves_[4 * wave_count], vectors_[2 * vector_count];
};

} // namespace gputune::amplitude
