// The flush for every backend. One block takes a band of 64 rows of W through three products:
//
//   P = W U^T - E^T    slab by slab along the rows
//   Q = P M
//   W = W - Q V        strip by strip, backwards, because the columns read last may still be in cache
//
// The factors pass through shared memory, and the next ones wait in registers meanwhile. In the last product
// each team has its own columns of a strip and stages V for them, so it need not wait for the others. On
// AMD's GPUs a block is 256 threads with under 32 KiB, or 512 with under 64 KiB, so each SIMD unit has two
// waves.
#include "portable/block.hpp"
#include "qmc/determinant.hpp"
#include "qmc/tile.hpp"

#include <algorithm>

namespace gputune::qmc {
namespace {

// A wide slab reads 512 bytes of each row at once instead of 256, which device memory delivers faster. Two
// blocks then need 102 KiB of shared memory. An H100 has that; AMD's GPUs and many of NVIDIA's do not.
#ifdef __CUDA_ARCH_LIST__
constexpr bool room_for_wide_slabs = std::min({__CUDA_ARCH_LIST__}) == 900;
#else
constexpr bool room_for_wide_slabs = false;
#endif

// Rank is the queue's, rounded up to 32 or 64. Packs is a thread's share of a row of a tile.
template <class Real, int Rank, int Packs, class Unit>
struct Layout {
  using TeamTile = Tile<Real, Packs, Unit>;
  static constexpr int width = TeamTile::width, band = TeamTile::band, span = TeamTile::span,
                       depth = TeamTile::depth;
  // A thread has half as many rows on AMD, and the shared memory of rank 64 needs twice the waves there.
  static constexpr int teams = TeamTile::rows == 8 ? 4 : Rank / 8, threads = teams * TeamTile::team_size;
  // P is narrow, so several groups of teams each sum all of it over their own part of a slab.
  static constexpr int teams_in_group = Rank / span, groups = teams / teams_in_group;
  static constexpr bool wide = room_for_wide_slabs && Packs == 2;
  static constexpr int slab = (wide ? 2 : 1) * groups * depth, strip = teams * span;
  // The rows of V that are in shared memory at a time. A wide slab leaves room for more, but NVIDIA's
  // single-precision matrix units need the registers in which they would wait.
  static constexpr int chunk = wide && (TeamTile::plain || sizeof(Real) == 8) ? 2 * depth : depth;
  // The threads that wait for each other in a strip. Teams that share cache lines of W stay together.
  static constexpr int in_step = Packs == 1 ? threads : TeamTile::team_size;
  // Whether Q is stored as Tile::pack describes.
  static constexpr bool turned = on_gpu && TeamTile::plain;

  // The left factor lies in the panel and the right one in the square. Padding spreads rows over the banks.
  static constexpr int panel_pitch = (slab > Rank ? slab : Rank) + Unit::padding * width;
  static constexpr int rank_pitch = Rank + width, strip_pitch = strip + width;
  static constexpr int panel_size = band * panel_pitch;
  static constexpr int square_size =
      slab * rank_pitch > chunk* strip_pitch ? slab* rank_pitch : chunk* strip_pitch;

  GT_INLINE static int team(unsigned thread) { return thread / TeamTile::team_size; }
  GT_INLINE static int group(unsigned thread) { return unsigned(team(thread)) / teams_in_group; }
  // The team's first column of P or Q.
  GT_INLINE static int first_move(unsigned thread) { return unsigned(team(thread)) % teams_in_group * span; }
};

// Reads past the edges repeat the last row or pack, which needs no branch. They reach no result: a product
// skips columns past the edge, rows past it are not stored, and M is zero past the queue's length.
template <class Real>
struct Matrix {
  Real* data;
  int rows, columns;
};

// One column of packs in a matrix of at most 64 rows, from some row down. Its addresses are 32-bit offsets in
// bytes, which take half the instructions that indices do.
template <class Real>
class Column {
public:
  GT_INLINE Column(const Matrix<Real>& matrix, unsigned row, int column)
      : data_(reinterpret_cast<char*>(matrix.data)), pitch_(matrix.columns * sizeof(Real)) {
    const int last_pack = matrix.columns - Pack<Real>::width;
    const unsigned across = (column < last_pack ? column : last_pack) * sizeof(Real);
    first_ = row * pitch_ + across;
    last_ = (matrix.rows - 1) * pitch_ + across;
  }

  GT_INLINE Real* down(unsigned rows) const {
    const unsigned offset = first_ + rows * pitch_;
    return reinterpret_cast<Real*>(data_ + (offset < last_ ? offset : last_));
  }

private:
  char* data_;
  unsigned pitch_, first_, last_;
};

// One thread's share of Rows x Columns numbers, between device memory and shared memory.
template <class Real, int Rows, int Columns, int Threads>
struct Staged {
  static constexpr int width = Pack<Real>::width, across = Columns / width, down = Threads / across;
  static_assert(Threads % across == 0 && Rows % down == 0);
  Pack<Lanes<Real>> packs[Rows / down];

  GT_DEVICE_INLINE void fetch(unsigned thread, const Matrix<Real>& matrix, int top, int left) {
    const Column<Real> column(matrix, top + thread / across, left + thread % across * width);
    GT_UNROLL
    for (int i = 0; i < Rows / down; ++i) packs[i] = load_as_lanes(column.down(i * down));
  }

  GT_DEVICE_INLINE void put(unsigned thread, Real* shared, int pitch) const {
    GT_UNROLL
    for (int i = 0; i < Rows / down; ++i)
      store(shared + (thread / across + i * down) * pitch + thread % across * width, packs[i]);
  }
};

// The same for a transposed copy. A thread turns squares of packs, if there are enough for it.
template <class Real, int Rows, int Columns, int Threads>
struct StagedTransposed {
  static constexpr int width = Pack<Real>::width, down = Rows / width, across = Columns / width,
                       squares = down * across;
  static constexpr int own_squares = ceil_div(squares, Threads);
  static_assert(squares < Threads || squares % Threads == 0);
  Pack<Real> packs[own_squares][width];

  // visit(square's packs, first row, first column).
  template <class Visit>
  GT_DEVICE_INLINE void each(unsigned thread, Visit&& visit) {
    // Neighbouring threads read up to 256 bytes of a row.
    constexpr int side_by_side = !on_gpu ? 1 : across < 16 ? across : 16;
    if (squares < Threads && thread >= squares) return;
    GT_UNROLL
    for (int k = 0; k < own_squares; ++k) {
      const unsigned square = thread + k * Threads;
      visit(packs[k], square / side_by_side % down * width,
            (square / (side_by_side * down) * side_by_side + square % side_by_side) * width);
    }
  }

  GT_DEVICE_INLINE void fetch(int thread, const Matrix<Real>& matrix, int left) {
    each(thread, [&](Pack<Real>* square, int row, int column) {
      const Column<Real> source(matrix, row, left + column);
      for (int i = 0; i < width; ++i) square[i] = load(source.down(i));
    });
  }

  GT_DEVICE_INLINE void put(int thread, Real* shared, int pitch) {
    each(thread, [&](const Pack<Real>* square, int row, int column) {
      for (int l = 0; l < width; ++l) {
        Pack<Real> turned;
        for (int i = 0; i < width; ++i) turned[i] = square[i][l];
        store(shared + (column + l) * pitch + row, turned);
      }
    });
  }
};

template <class Real, int Rank, int Packs, class Unit>
class Band {
public:
  using L = Layout<Real, Rank, Packs, Unit>;

  GT_DEVICE_INLINE Band(Block& block, const Queue<Real>& queue, Index walker, int top)
      : block_(block), queue_(queue), walker_(walker), top_(top), panel_(block.shared<Real>(L::panel_size)),
        square_(block.shared<Real>(L::square_size)),
        inverse_{queue.inverse_of(walker) + Index(top) * queue.stride,
                 queue.n - top < L::band ? queue.n - top : L::band, queue.stride} {}

  GT_DEVICE_INLINE void flush() {
    block_.threads([&](int thread) { tiles_[thread] = {}; });
    project();
    couple();
    update();
  }

private:
  using TeamTile = typename L::TeamTile;
  template <class T>
  using Own = PerThread<T, L::threads>;
  using Vector = typename TeamTile::Vector;
  static constexpr int chunks = Rank / L::chunk;

  // The tiles become the groups' terms of W U^T.
  GT_DEVICE_INLINE void project() {
    const Matrix<Real> new_rows{queue_.new_rows_of(walker_), queue_.length, queue_.stride};
    Own<Staged<Real, L::band, L::slab, L::threads>> of_inverse;
    Own<StagedTransposed<Real, Rank, L::slab, L::threads>> of_new_rows;
    const auto fetch = [&](int thread, int left) {
      of_inverse[thread].fetch(thread, inverse_, 0, left);
      of_new_rows[thread].fetch(thread, new_rows, left);
    };
    block_.threads([&](int thread) { fetch(thread, 0); });
    GT_NO_UNROLL
    for (int left = 0; left < queue_.stride; left += L::slab) {
      block_.threads([&](int thread) {
        of_inverse[thread].put(thread, panel_, L::panel_pitch);
        of_new_rows[thread].put(thread, square_, L::rank_pitch);
        if (left + L::slab < queue_.stride) fetch(thread, left + L::slab);
      });
      add_slab(panel_, queue_.stride - left);
    }
  }

  // The panel becomes Q.
  GT_DEVICE_INLINE void couple() {
    constexpr int rows = L::slab < Rank ? L::slab : Rank, share = rows * Rank / L::threads;
    const Real* coupling = queue_.coupling_of(walker_);
    Own<Real[share]> of_coupling;
    const auto fetch = [&](unsigned thread, int first) {
      GT_UNROLL
      for (int i = 0; i < share; ++i) {
        const int row = first + thread / Rank + i * L::threads / Rank,
                  column = (thread + i * L::threads) % Rank;
        const bool queued = row < queue_.length && column < queue_.length;
        of_coupling[thread][i] = queued ? coupling[row * queue_.rank + column] : 0;
      }
    };
    block_.threads([&](int thread) { fetch(thread, 0); });
    gather<false>(L::groups);
    block_.strided(queue_.length, [&](int move) {
      const int row = queue_.first_row + move - top_;
      if (row >= 0 && row < L::band) panel_[row * L::panel_pitch + move] -= 1;
    });
    GT_NO_UNROLL
    for (int first = 0; first < Rank; first += rows) {
      block_.threads([&](unsigned thread) {
        GT_UNROLL
        for (int i = 0; i < share; ++i) {
          const unsigned entry = thread + i * L::threads;
          square_[entry / Rank * L::rank_pitch + entry % Rank] = of_coupling[thread][i];
        }
        if (rows < Rank) fetch(thread, first + rows);
      });
      add_slab(panel_ + first, rows);
    }
    gather<L::turned>(std::min(rows / L::depth, int(L::groups)));
  }

  GT_DEVICE_INLINE void update() {
    const Matrix<Real> old_rows{queue_.old_rows_of(walker_), queue_.length, queue_.stride};
    Own<Staged<Real, L::chunk, L::span, TeamTile::team_size>[chunks]> of_old_rows;
    const auto fetch_old_rows = [&](int thread, int left) {
      GT_UNROLL
      for (int chunk = 0; chunk < chunks; ++chunk)
        of_old_rows[thread][chunk].fetch(unsigned(thread) % TeamTile::team_size, old_rows, chunk * L::chunk,
                                         left + L::team(thread) * L::span);
    };
    const auto put_chunk = [&](int chunk) {
      block_.threads([&](int thread) {
        of_old_rows[thread][chunk].put(unsigned(thread) % TeamTile::team_size,
                                       square_ + L::team(thread) * L::span, L::strip_pitch);
      });
    };
    const int last = (queue_.stride - 1) / L::strip * L::strip;
    block_.threads([&](int thread) { fetch_old_rows(thread, last); });
    put_chunk(0);
    // A wait for one load also waits for the earlier ones, so all are needed at one place: the end of a
    // strip.
    GT_NO_UNROLL
    for (int left = last; left >= 0; left -= L::strip) {
      Own<TeamTile> of_inverse;
      block_.threads([&](int thread) {
        each_in_strip(thread, left, [&](int i, int j, int, const Real* place) {
          of_inverse[thread].sums[i][j] = load_streaming(place);
        });
      });
      GT_UNROLL
      for (int chunk = 0; chunk < chunks; ++chunk) {
        if (chunk == chunks - 1 && left > 0)
          block_.threads([&](int thread) { fetch_old_rows(thread, left - L::strip); });
        add_chunk(chunk * L::chunk, left);
        if (chunk + 1 < chunks) put_chunk(chunk + 1);
      }
      block_.threads([&](int thread) { store_strip(thread, left, of_inverse[thread]); });
      put_chunk(0);
    }
  }

  // Each group adds its part of `left` times the square, within the first `columns` of left. Between
  // barriers.
  GT_DEVICE_INLINE void add_slab(const Real* left, int columns) {
    block_.sync();
    block_.threads([&](int thread) {
      const int end = columns < L::slab ? columns : L::slab;
      GT_NO_UNROLL
      for (int first = L::group(thread) * L::depth; first < end; first += L::groups * L::depth)
        tiles_[thread].template multiply_add<L::panel_pitch, L::rank_pitch>(
            thread, left + first, square_ + first * L::rank_pitch + L::first_move(thread));
    });
    block_.sync();
  }

  // The first `groups` groups take turns to add their tiles up in the panel, and all tiles become zero. It
  // ends in a barrier.
  template <bool Turned>
  GT_DEVICE_INLINE void gather(int groups) {
    GT_NO_UNROLL
    for (int turn = 0; turn < groups; ++turn) {
      block_.threads([&](int thread) {
        if (L::group(thread) != turn) return;
        TeamTile::each(thread, [&](int i, int j, int row, int column) {
          Real* place = panel_ + row * L::panel_pitch + L::first_move(thread) + column;
          const Vector own = tiles_[thread].template pack<Turned>(i, j);
          Vector sum = turn == 0 ? Vector{} : load_as_lanes(place);
          for (int l = 0; l < Vector::width; ++l) sum[l] += own[l];
          store(place, sum);
        });
      });
      block_.sync();
    }
    block_.threads([&](int thread) { tiles_[thread] = {}; });
  }

  // Adds some columns of Q times the rows of V in the square. Between barriers.
  GT_DEVICE_INLINE void add_chunk(int first_move, int left) {
    block_.sync_team(L::in_step);
    block_.threads([&](int thread) {
      const int first_column = L::team(thread) * L::span;
      if (left + first_column >= queue_.stride) return;
      GT_NO_UNROLL
      for (int move = 0; move < L::chunk && first_move + move < queue_.length; move += L::depth)
        tiles_[thread].template multiply_add<L::panel_pitch, L::strip_pitch, L::turned>(
            thread, panel_ + first_move + move, square_ + move * L::strip_pitch + first_column);
    });
    block_.sync_team(L::in_step);
  }

  // visit(i, j, row, address) for the thread's packs of W within the last column. The packs of a row share
  // one pointer, which saves the registers that NVIDIA's compiler would otherwise spill.
  template <class Visit>
  GT_DEVICE_INLINE void each_in_strip(int thread, int left, Visit&& visit) const {
    const int first = left + L::team(thread) * L::span;
    if (first >= inverse_.columns) return;
    const Column<Real> packs(inverse_, Unit::row(thread), first + Unit::part(thread) * L::width);
    TeamTile::each(thread, [&](int i, int j, int row, int) {
      const int offset = j * TeamTile::parts * L::width;
      if (offset < padded(1) || first + offset < inverse_.columns)
        visit(i, j, row, packs.down(i * TeamTile::threads_down) + offset);
    });
  }

  // The change was summed apart from W, because NVIDIA's single-precision matrix units round towards zero.
  GT_DEVICE_INLINE void store_strip(int thread, int left, const TeamTile& before) {
    each_in_strip(thread, left, [&](int i, int j, int row, Real* place) {
      Vector after;
      for (int l = 0; l < Vector::width; ++l) after[l] = before.sums[i][j][l] - tiles_[thread].sums[i][j][l];
      if (row < inverse_.rows) store_streaming(place, after);
    });
    tiles_[thread] = {};
  }

  const Block& block_;
  const Queue<Real>& queue_;
  const Index walker_;
  const int top_;
  Real *const panel_, *const square_;
  const Matrix<Real> inverse_;
  Own<TeamTile> tiles_;
};

template <class Real, int Rank, int Packs, class Unit>
struct FlushBand {
  Queue<Real> queue;
  unsigned bands;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    // No device has the memory for 2^32 bands.
    const unsigned index = unsigned(block.index());
    const Index walker = index / bands;
    const int top = index % bands * Layout<Real, Rank, Packs, Unit>::band;
    Band<Real, Rank, Packs, Unit>(block, queue, walker, top).flush();
  }
};

template <class Real, int Rank, int Packs, class Unit>
void launch_bands(const Stream& stream, const Queue<Real>& queue) {
  using L = Layout<Real, Rank, Packs, Unit>;
  constexpr std::size_t shared_bytes = shared_size<Real>(L::panel_size) + shared_size<Real>(L::square_size);
  const unsigned bands = ceil_div(queue.n, L::band);
  launch_blocks<L::threads, 4 / Packs>(stream, {Index(queue.walkers) * bands, L::threads, shared_bytes},
                                       FlushBand<Real, Rank, Packs, Unit>{queue, bands});
}

template <class Real, class Unit>
Flush<Real> plan([[maybe_unused]] int stride, int rank) {
  // Two packs of floats make a strip of 128 columns, most of which a small matrix would leave empty.
  // The limits are where two packs overtake one on an H100.
  if constexpr (on_gpu && sizeof(Real) == 4) {
    constexpr int two_packs_from = Tile<Real, 1, Unit>::plain ? 384 : 224;
    if (rank <= 32 && stride < two_packs_from) return launch_bands<Real, 32, 1, Unit>;
  }
  return rank <= 32 ? launch_bands<Real, 32, 2, Unit> : launch_bands<Real, most_rank, 2, Unit>;
}

} // namespace

template <class Real>
Flush<Real> plan_plain_flush(int stride, int rank) {
  return plan<Real, PlainUnit>(stride, rank);
}

template <class Real>
Flush<Real> plan_matrix_flush([[maybe_unused]] int stride, [[maybe_unused]] int rank) {
#ifdef GT_GPU
  if (has_matrix_unit()) return plan<Real, MatrixUnit<Real>>(stride, rank);
#endif
  return {};
}

template Flush<float> plan_plain_flush(int, int);
template Flush<double> plan_plain_flush(int, int);
template Flush<float> plan_matrix_flush(int, int);
template Flush<double> plan_matrix_flush(int, int);

} // namespace gputune::qmc
