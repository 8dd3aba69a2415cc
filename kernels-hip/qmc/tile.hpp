// The product of two matrices in shared memory, as a team of threads holds it in registers.
//
// A team's tile has `band` rows and `span` columns. Each thread holds one or two packs in each of its rows.
// On a GPU a team is one wave.
#pragma once

#include "portable/matrix_unit.hpp"
#include "qmc/pack.hpp"

#include <type_traits>

namespace gputune::qmc {

// Plain multiply-adds, on every backend.
struct PlainUnit {
#ifdef GT_BACKEND_CUDA
  static constexpr int threads_down = 8;
#else
  static constexpr int threads_down = 16;
#endif
  static constexpr int padding = 1;
  // Neighbouring threads share one factor and the next but one the other, which halves the cost of a load
  // from shared memory on NVIDIA's GPUs.
  GT_INLINE static int row(unsigned thread) {
    return on_gpu ? thread % (4 * threads_down) / 8 * 2 + thread / 2 % 2 : thread % threads_down;
  }
  GT_INLINE static int part(unsigned thread) { return on_gpu ? thread / 4 % 2 * 2 + thread % 2 : 0; }
};

template <class Real, int Packs, class Unit>
struct Tile {
  static constexpr int width = Pack<Real>::width, band = 64, packs = Packs;
  static constexpr int threads_down = Unit::threads_down, parts = on_gpu ? 4 : 1,
                       team_size = threads_down * parts;
  static constexpr int rows = band / threads_down, span = packs * parts * width;
  // The length of the inner index in one multiply_add. It divides every padded row.
  static constexpr int depth = padded(1);
  static constexpr bool plain = std::is_same_v<Unit, PlainUnit>;

  using Vector = Pack<Lanes<Real>>;
  Vector sums[rows][packs];

  // visit(i, j, row, column) for the thread's packs, whose place in the team's tile is (row, column).
  template <class Visit>
  GT_DEVICE_INLINE static void each(int thread, Visit&& visit) {
    GT_UNROLL
    for (int i = 0; i < rows; ++i) {
      GT_UNROLL
      for (int j = 0; j < packs; ++j)
        visit(i, j, Unit::row(thread) + i * threads_down, column(Unit::part(thread), j * width));
    }
  }

  // What to store in the place of sums[i][j], if the tile is to be a left factor.
  //
  // In a `Turned` factor, each square of `width` packs from a thread's consecutive rows is transposed. With a
  // width of 2, the packs (a0 a1) of row a and (b0 b1) of row b become (a0 b0) and (a1 b1). One step of the
  // inner index then loads only its own numbers, which frees registers. Only plain products on a GPU read it.
  template <bool Turned>
  GT_DEVICE_INLINE Vector pack(int i, int j) const {
    if constexpr (Turned) {
      Vector turned;
      for (int l = 0; l < width; ++l) turned[l] = sums[i - i % width + l][j][i % width];
      return turned;
    } else {
      return sums[i][j];
    }
  }

  // Adds left (band x depth) times right (depth x span). The whole team calls it.
  template <int LeftPitch, int RightPitch, bool Turned = false>
  GT_DEVICE_INLINE void multiply_add(int thread, const Real* left, const Real* right) {
    left += Unit::row(thread) * LeftPitch;
    if constexpr (plain)
      add_plainly<threads_down * LeftPitch, RightPitch, Turned>(left, right + column(Unit::part(thread), 0));
    else
      add_by_unit<threads_down * LeftPitch, RightPitch>(thread, left, right);
  }

private:
  // Where a part has the given one of its packs * width values in a row.
  GT_INLINE static int column(int part, int value) {
    return (value / width * parts + part) * width + value % width;
  }

  // The left factor's entry in the thread's row i, at step k of the inner index.
  template <int RowStep, bool Turned>
  GT_DEVICE_INLINE static Real left_entry(const Real* left, int i, int k) {
    if constexpr (Turned)
      return load(left + (i - i % width + k % width) * RowStep + k - k % width)[i % width];
    else if constexpr (on_gpu)
      return load(left + i * RowStep + k - k % width)[k % width];
    else
      return left[i * RowStep + k];
  }

  // Odd rows run backwards, so that each multiply-add shares a factor with the one before it. An H100 keeps
  // that factor at hand; reading three doubles from registers takes it three cycles instead of two.
  template <int RowStep, int RightPitch, bool Turned>
  GT_DEVICE_INLINE void add_plainly(const Real* left, const Real* right) {
    constexpr int count = packs * Vector::width;
    Tile tile = *this;
    // A GPU loads a pack of the left factor for several steps, so those steps are unrolled.
    constexpr int unrolled = on_gpu ? depth : 1;
    for (int first = 0; first < depth; first += unrolled) {
      GT_UNROLL
      for (int k = first; k < first + unrolled; ++k) {
        GT_UNROLL
        for (int i = 0; i < rows; ++i) {
          const Real a = left_entry<RowStep, Turned>(left, i, k);
          GT_UNROLL
          for (int step = 0; step < count; ++step) {
            const int value = i % 2 == 0 ? step : count - 1 - step;
            const int j = value / Vector::width, l = value % Vector::width;
            tile.sums[i][j][l] += a * load_as_lanes(right + k * RightPitch + column(0, j * width))[l];
          }
        }
      }
    }
    *this = tile;
  }

  // Each part takes one pack of the inner index at a time.
  template <int RowStep, int RightPitch>
  GT_DEVICE_INLINE void add_by_unit(int thread, const Real* left, const Real* right) {
    const int own = Unit::part(thread) * width;
    right += column(Unit::source_part(thread), Unit::source_value(thread));
    GT_UNROLL
    for (int step = 0; step < depth / parts; step += Unit::inner) {
      const int first = step / width * parts * width + own, lane = step % width;
      GT_UNROLL
      for (int i = 0; i < rows; i += Unit::rows) {
        Real a[Unit::rows][Unit::inner];
        GT_UNROLL
        for (int e = 0; e < Unit::rows * Unit::inner; ++e)
          a[e / Unit::inner][e % Unit::inner] =
              load(left + (i + e / Unit::inner) * RowStep + first)[lane + e % Unit::inner];
        GT_UNROLL
        for (int value = 0; value < packs * width; value += Unit::values) {
          Real b[Unit::inner];
          GT_UNROLL
          for (int k = 0; k < Unit::inner; ++k)
            b[k] = right[(first + lane + k) * RightPitch + column(0, value)];
          add_one_instruction(i, value, a, b);
        }
      }
    }
  }

  template <class Left, class Right>
  GT_DEVICE_INLINE void add_one_instruction(int first_row, int first_value, const Left& a, const Right& b) {
    const auto own = [&](int e) -> Real& {
      const int value = first_value + e % Unit::values;
      return sums[first_row + e / Unit::values][value / width][value % width];
    };
    Real sum[Unit::rows][Unit::values];
    GT_UNROLL
    for (int e = 0; e < Unit::rows * Unit::values; ++e) sum[e / Unit::values][e % Unit::values] = own(e);
    Unit::multiply_add(sum, a, b);
    GT_UNROLL
    for (int e = 0; e < Unit::rows * Unit::values; ++e) own(e) = sum[e / Unit::values][e % Unit::values];
  }
};

} // namespace gputune::qmc
