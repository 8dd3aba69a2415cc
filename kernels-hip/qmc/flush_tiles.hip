// The flush for every backend: V = M V, then W -= (W U^T - E^T) V for one band of W's rows per block.
// All three products go through shared memory as a 64 x 32 panel times a 32 x 32 square.
#include "portable/block.hpp"
#include "qmc/determinant.hpp"

namespace gputune::qmc {
namespace {

constexpr int band = 64, depth = 32;
static_assert(most_rank <= band && most_rank <= 2 * depth);

// A thread owns `rows` rows of the product, spread over the band, and `packs` packs, spread over the depth.
template <class Real>
struct Layout {
  static constexpr int width = Pack<Real>::width, rows = 4;
  static constexpr int threads_across = on_gpu ? 8 : 1, threads_down = band / rows;
  static constexpr int threads = threads_across * threads_down, packs = depth / width / threads_across;
  static constexpr int pitch = depth + width; // the extra pack spreads rows over the memory banks

  GT_INLINE static int row(int thread, int i) { return thread / threads_across + i * threads_down; }
  GT_INLINE static int column(int thread, int j) {
    return (thread % threads_across + j * threads_across) * width;
  }
};

template <class Real>
struct Matrix {
  Real* data;
  int rows, columns, stride;

  GT_INLINE bool has(int row, int column) const { return row < rows && column < columns; }
  GT_INLINE Real* at(int row, int column) const { return data + Index(row) * stride + column; }
  GT_INLINE Pack<Real> pack_or_zero(int row, int column) const {
    return has(row, column) ? load(at(row, column)) : Pack<Real>{};
  }
  GT_INLINE Matrix from(int row, int column) const {
    return {at(row, column), rows - row, columns - column, stride};
  }
};

template <class Real>
class Product {
public:
  using L = Layout<Real>;

  GT_DEVICE_INLINE explicit Product(const Block& block) : block_(block) {}

  // visit(row, first column, pack) for the whole product.
  template <class Visit>
  GT_DEVICE_INLINE void each(Visit&& visit) {
    block_.threads([&](int thread) {
      GT_UNROLL
      for (int i = 0; i < L::rows; ++i) {
        GT_UNROLL
        for (int j = 0; j < L::packs; ++j)
          visit(L::row(thread, i), L::column(thread, j), sums_[thread].packs[i][j]);
      }
    });
  }

  GT_DEVICE_INLINE void clear() {
    each([](int, int, Pack<Real>& pack) { pack = {}; });
  }

  // Adds panel x square, between two barriers.
  GT_DEVICE_INLINE void add(const Real* panel, const Real* square) {
    block_.sync();
    block_.threads([&](int thread) {
      Tile tile = sums_[thread];
      for (int first = 0; first < depth; first += L::width) {
        GT_UNROLL
        for (int k = first; k < first + L::width; ++k) {
          GT_UNROLL
          for (int j = 0; j < L::packs; ++j) {
            const Pack<Real> right = load(square + k * L::pitch + L::column(thread, j));
            GT_UNROLL
            for (int i = 0; i < L::rows; ++i) {
              const Real left = load(panel + L::row(thread, i) * L::pitch + first)[k - first];
              GT_SIMD
              for (int l = 0; l < L::width; ++l) tile.packs[i][j][l] += left * right[l];
            }
          }
        }
      }
      sums_[thread] = tile;
    });
    block_.sync();
  }

private:
  struct Tile {
    Pack<Real> packs[L::rows][L::packs];
  };
  const Block& block_;
  PerThread<Tile, L::threads> sums_;
};

// Copies the corner of a matrix to shared memory, with zeros past its edges.
template <int Rows, bool Transposed = false, class Real>
GT_DEVICE_INLINE void stage(const Block& block, const Matrix<Real>& matrix, Real* tile) {
  using L = Layout<Real>;
  constexpr int count = Rows / L::threads_down;
  block.threads([&](int thread) {
    Pack<Real> packs[count * L::packs];
    GT_UNROLL
    for (int k = 0; k < count * L::packs; ++k)
      packs[k] = matrix.pack_or_zero(L::row(thread, k / L::packs), L::column(thread, k % L::packs));
    GT_UNROLL
    for (int k = 0; k < count * L::packs; ++k) {
      const int row = L::row(thread, k / L::packs), column = L::column(thread, k % L::packs);
      if constexpr (Transposed) {
        GT_UNROLL
        for (int l = 0; l < L::width; ++l) tile[(column + l) * L::pitch + row] = packs[k][l];
      } else {
        store(tile + row * L::pitch + column, packs[k]);
      }
    }
  });
}

// One block replaces `depth` columns of V by those of M V.
template <class Real>
struct Couple {
  using L = Layout<Real>;
  Queue<Real> queue;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    Real* square = block.shared<Real>(depth * L::pitch);
    Real* panel = block.shared<Real>(band * L::pitch);
    const int strips = ceil_div(queue.stride, depth);
    const Index walker = block.index() / strips;
    const Matrix<Real> coupling{queue.coupling_of(walker), queue.length, queue.length, queue.rank};
    const Matrix<Real> old_rows{queue.old_rows_of(walker), queue.length, queue.stride, queue.stride};
    const Matrix<Real> strip = old_rows.from(0, int(block.index() % strips) * depth);

    Product<Real> product(block);
    product.clear();
    for (int first = 0; first < queue.length; first += depth) {
      block.strided(band * depth, [&](int entry) {
        const int row = entry / depth, k = entry % depth;
        panel[row * L::pitch + k] = coupling.has(row, first + k) ? *coupling.at(row, first + k) : 0;
      });
      stage<depth>(block, strip.from(first, 0), square);
      product.add(panel, square);
    }
    product.each([&](int row, int column, const Pack<Real>& pack) {
      if (strip.has(row, column)) store(strip.at(row, column), pack);
    });
  }
};

template <class Real>
struct UpdateBand {
  using L = Layout<Real>;
  Queue<Real> queue;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    const int bands = ceil_div(queue.n, band), parts = ceil_div(queue.length, depth);
    Real* square = block.shared<Real>(depth * L::pitch);
    Real* panels = block.shared<Real>(parts * band * L::pitch);
    const auto panel = [&](int part) { return panels + part * band * L::pitch; };
    const Index walker = block.index() / bands;
    const int top = int(block.index() % bands) * band, stride = queue.stride;
    const Matrix<Real> inverse = Matrix<Real>{queue.inverse_of(walker), queue.n, stride, stride}.from(top, 0);
    const Matrix<Real> new_rows{queue.new_rows_of(walker), queue.length, stride, stride};
    const Matrix<Real> old_rows{queue.old_rows_of(walker), queue.length, stride, stride};

    // The panels receive E^T - W U^T. The first also stages W, so it is filled last.
    Product<Real> product(block);
    for (int part = parts - 1; part >= 0; --part) {
      product.clear();
      for (int left = 0; left < stride; left += depth) {
        stage<band>(block, inverse.from(0, left), panel(0));
        stage<depth, true>(block, new_rows.from(part * depth, left), square);
        product.add(panel(0), square);
      }
      product.each([&](int row, int column, Pack<Real> pack) {
        const int unit_lane = top + row - queue.first_row - part * depth - column;
        GT_UNROLL
        for (int l = 0; l < L::width; ++l) pack[l] = Real(l == unit_lane) - pack[l];
        store(panel(part) + row * L::pitch + column, pack);
      });
    }

    // Backwards, because the columns read last are the likeliest to be in cache.
    for (int left = (stride - 1) / depth * depth; left >= 0; left -= depth) {
      const Matrix<Real> strip = inverse.from(0, left);
      product.each([&](int row, int column, Pack<Real>& pack) { pack = strip.pack_or_zero(row, column); });
      for (int part = 0; part < parts; ++part) {
        stage<depth>(block, old_rows.from(part * depth, left), square);
        product.add(panel(part), square);
      }
      product.each([&](int row, int column, const Pack<Real>& pack) {
        if (strip.has(row, column)) store(strip.at(row, column), pack);
      });
    }
  }
};

} // namespace

template <class Real>
void flush_in_tiles(const Stream& stream, const Queue<Real>& queue) {
  using L = Layout<Real>;
  const auto shape = [&](int blocks_per_walker, int panels) {
    return Shape{Index(queue.walkers) * blocks_per_walker, L::threads,
                 shared_size<Real>((depth + panels * band) * L::pitch)};
  };
  launch_blocks<L::threads>(stream, shape(ceil_div(queue.stride, depth), 1), Couple<Real>{queue});
  launch_blocks<L::threads, 4>(stream, shape(ceil_div(queue.n, band), ceil_div(queue.length, depth)),
                               UpdateBand<Real>{queue});
}

template void flush_in_tiles(const Stream&, const Queue<float>&);
template void flush_in_tiles(const Stream&, const Queue<double>&);

} // namespace gputune::qmc
