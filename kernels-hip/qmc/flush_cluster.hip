// The flush at the speed of memory, where NVIDIA's clusters allow it: W is read once and written once.
//
// U and M V are too large for one block, so a cluster of blocks shares them by columns, warp by warp. The
// cluster walks down W in bands of 16 rows held in registers. For each band the warps add up their parts of
// W U^T - E^T, and each then updates its own columns, while the next band is already on its way.
#include "portable/launch.hpp"
#include "qmc/determinant.hpp"

#if defined(__NVCC__) && CUDART_VERSION >= 12010
#include "qmc/hopper.hpp"

#include <algorithm>

namespace gputune::qmc {
namespace {

constexpr int lanes = 32, band = 16, most_blocks = 8;

template <class Real>
constexpr int warp_columns = 256 / sizeof(Real);

// As many as shared memory and the registers hold.
template <class Real, int Rank>
constexpr int most_warps = Rank > 32 ? (sizeof(Real) == 4 ? 6 : 5) : (sizeof(Real) == 4 ? 12 : 8);

// Shared memory, in packs. Rank is the queue's, rounded up.
template <class Real, int Rank>
struct Space {
  static constexpr int width = Pack<Real>::width;
  static constexpr int factor = Rank * warp_columns<Real> / width; // one warp's columns of U, or of M V
  static constexpr int product = band * Rank / width;              // W U^T for one band
  static constexpr int inbox = product + most_blocks, mailboxes = 1;

  static std::size_t bytes(int warps) {
    return std::size_t{pack_bytes} * (warps * (2 * factor + product) + product + inbox + mailboxes);
  }
};

#if __CUDA_ARCH__ >= 900
using hopper::multiply_add;

// A lane's four numbers of one row and 16 columns, or of one 16 x 8 tile.
template <class Real>
using Quad = Real[4];

template <class Real, int Rank>
class ClusterFlush {
public:
  GT_DEVICE_INLINE ClusterFlush(const Queue<Real>& queue, int blocks)
      : queue_(queue), blocks_(blocks), block_(blockIdx.x % blocks), warps_(blockDim.x / lanes),
        warp_(threadIdx.x / lanes), lane_(threadIdx.x % lanes), g_(lane_ / 4), t_(lane_ % 4),
        left_((block_ * warps_ + warp_) * warp_columns<Real>), new_rows_(shared() + warp_ * 2 * S::factor),
        old_rows_(new_rows_ + S::factor), partials_(shared() + warps_ * 2 * S::factor),
        total_(partials_ + warps_ * S::product), inbox_(total_ + S::product),
        mailboxes_(reinterpret_cast<hopper::Mailbox*>(inbox_ + S::inbox)) {}

  // The bands of all walkers are dealt out evenly, so that no cluster idles at the end.
  GT_DEVICE_INLINE void run() {
    const int bands = ceil_div(queue_.n, band), clusters = gridDim.x / blocks_,
              cluster = blockIdx.x / blocks_;
    const Index all = Index(bands) * queue_.walkers, first = all * cluster / clusters;
    const int rounds = int(all * (cluster + 1) / clusters - first);
    if (threadIdx.x < 2) mailboxes_[threadIdx.x].open();
    hopper::sync_cluster();

    int walker = int(first / bands), top = int(first % bands) * band;
    Band rows = read_band(walker, top, true);
    for (int round = 0; round < rounds; ++round) {
      if (round == 0 || top == 0) stage(queue_, blocks_, walker);
      const bool at_bottom = top + band >= queue_.n;
      const int next_walker = walker + at_bottom, next_top = at_bottom ? 0 : top + band;
      const Band next = read_band(next_walker, next_top, round + 1 < rounds);
      if (at_bottom && round + 1 < rounds) prefetch_queue(next_walker);
      project(rows, top);
      add_up(round);
      update(rows);
      write_band(walker, top, rows);
      rows = next;
      walker = next_walker;
      top = next_top;
    }
    hopper::sync_cluster();
  }

private:
  using S = Space<Real, Rank>;
  static constexpr int width = S::width, quad_packs = 4 / width, halves = warp_columns<Real> / 16,
                       groups = Rank / 8;

  struct Band {
    Quad<Real> upper[halves], lower[halves]; // rows g and g + 8
  };

  GT_DEVICE_INLINE static Pack<Real>* shared() {
    extern __shared__ double2 cluster_memory[];
    return reinterpret_cast<Pack<Real>*>(cluster_memory);
  }

  // Inlined, this would keep its many offsets in registers throughout the loop over the bands.
  GT_DEVICE __noinline__ static void stage(const Queue<Real> queue, int blocks, int walker) {
    const ClusterFlush flush(queue, blocks);
    flush.stage_new_rows(walker);
    flush.stage_old_rows(walker);
  }

  // The column of entry e in the quad of a lane with that t: neighbouring lanes hold neighbouring packs.
  GT_DEVICE_INLINE int column(int half, int e, int t) const {
    return left_ + 16 * half + e / width * 4 * width + t * width + e % width;
  }

  GT_DEVICE_INLINE static void read(Quad<Real>& quad, const Pack<Real>* first, int step, bool exists = true) {
    GT_UNROLL
    for (int p = 0; p < quad_packs; ++p) {
      const Pack<Real> pack = exists ? first[p * step] : Pack<Real>{};
      memcpy(quad + p * width, &pack, sizeof pack);
    }
  }

  GT_DEVICE_INLINE static void write(const Quad<Real>& quad, Pack<Real>* first, int step) {
    GT_UNROLL
    for (int p = 0; p < quad_packs; ++p) {
      Pack<Real> pack;
      memcpy(&pack, quad + p * width, sizeof pack);
      first[p * step] = pack;
    }
  }

  // Shared memory holds quads by lane, so that only add_up() looks at another lane's.
  GT_DEVICE_INLINE Pack<Real>* slot(Pack<Real>* array, int quad) const {
    return array + quad * quad_packs * lanes + lane_;
  }

  GT_DEVICE_INLINE bool has(int half) const { return left_ + 16 * half < queue_.stride; }

  GT_DEVICE_INLINE Pack<Real>* in_row(Real* matrix, int row, int half) const {
    return reinterpret_cast<Pack<Real>*>(matrix + Index(row) * queue_.stride + column(half, 0, t_));
  }

  GT_DEVICE_INLINE Band read_band(int walker, int top, bool wanted) const {
    Real* inverse = queue_.inverse_of(walker);
    const int row = top + g_;
    Band rows;
    GT_UNROLL
    for (int half = 0; half < halves; ++half) {
      read(rows.upper[half], in_row(inverse, row, half), 4, wanted && has(half) && row < queue_.n);
      read(rows.lower[half], in_row(inverse, row + 8, half), 4, wanted && has(half) && row + 8 < queue_.n);
    }
    return rows;
  }

  GT_DEVICE_INLINE void write_band(int walker, int top, const Band& rows) const {
    Real* inverse = queue_.inverse_of(walker);
    const int row = top + g_;
    GT_UNROLL
    for (int half = 0; half < halves; ++half) {
      if (has(half) && row < queue_.n) write(rows.upper[half], in_row(inverse, row, half), 4);
      if (has(half) && row + 8 < queue_.n) write(rows.lower[half], in_row(inverse, row + 8, half), 4);
    }
  }

  GT_DEVICE_INLINE void stage_new_rows(int walker) const {
    GT_UNROLL
    for (int quad = 0; quad < halves * groups; ++quad) {
      const int half = quad / groups, k = quad % groups * 8 + g_;
      Quad<Real> values;
      read(values, in_row(queue_.new_rows_of(walker), k, half), 4, has(half) && k < queue_.length);
      write(values, slot(new_rows_, quad), lanes);
    }
  }

  // V^T M^T comes out of the matrix units laid out as the right-hand factor of update().
  GT_DEVICE_INLINE void stage_old_rows(int walker) const {
    const Real *old_rows = queue_.old_rows_of(walker), *coupling = queue_.coupling_of(walker);
    const int length = queue_.length;
    Quad<Real> sums[halves][groups] = {};
#pragma unroll(Rank > 32 ? 1 : groups)
    for (int step = 0; step < groups; ++step) {
      const int k = 8 * step + 2 * t_;
      Quad<Real> transposed[halves];
      Real entries[groups][2];
      GT_UNROLL
      for (int entry = 0; entry < 4 * halves; ++entry) {
        const int half = entry / 4, e = entry % 4, row = k + e % 2;
        const int at = column(half, e / 2 * 2 + g_ % 2, g_ / 2);
        transposed[half][e] = has(half) && row < length ? old_rows[row * queue_.stride + at] : 0;
      }
      GT_UNROLL
      for (int entry = 0; entry < 2 * groups; ++entry) {
        const int row = entry / 2 * 8 + g_, at = k + entry % 2;
        entries[entry / 2][entry % 2] = row < length && at < length ? coupling[row * queue_.rank + at] : 0;
      }
      GT_UNROLL
      for (int quad = 0; quad < halves * groups; ++quad) {
        const int half = quad / groups, group = quad % groups;
        multiply_add(sums[half][group], transposed[half], entries[group][0], entries[group][1]);
      }
    }
    GT_UNROLL
    for (int quad = 0; quad < halves * groups; ++quad)
      write(sums[quad / groups][quad % groups], slot(old_rows_, quad), lanes);
  }

  // Nothing overlaps the staging, so it should at least find its input in cache.
  GT_DEVICE_INLINE void prefetch_queue(int walker) const {
    const auto prefetch = [&](const Real* array, int count) {
      constexpr int line = 128 / sizeof(Real);
      for (int i = (block_ * blockDim.x + threadIdx.x) * line; i < count; i += blocks_ * blockDim.x * line)
        hopper::prefetch(array + i);
    };
    prefetch(queue_.new_rows_of(walker), queue_.length * queue_.stride);
    prefetch(queue_.old_rows_of(walker), queue_.length * queue_.stride);
    prefetch(queue_.coupling_of(walker), queue_.length * queue_.rank);
  }

  // This warp's part of W U^T; the first warp of the cluster also takes -E^T.
  GT_DEVICE_INLINE void project(const Band& rows, int top) const {
    Quad<Real> sums[groups] = {};
    GT_UNROLL
    for (int half = 0; half < halves; ++half) {
      const Quad<Real>&upper = rows.upper[half], &lower = rows.lower[half];
      Quad<Real> factors[groups];
      GT_UNROLL
      for (int group = 0; group < groups; ++group)
        read(factors[group], slot(new_rows_, half * groups + group), lanes);
      GT_UNROLL
      for (int step = 0; step < 2 * groups; ++step) {
        const int e = step / groups * 2, group = step % groups;
        multiply_add(sums[group], {upper[e], upper[e + 1], lower[e], lower[e + 1]}, factors[group][e],
                     factors[group][e + 1]);
      }
    }
    if (const int move = top - queue_.first_row; left_ == 0 && move > -band && move < Rank) {
      GT_UNROLL
      for (int entry = 0; entry < 4 * groups; ++entry) {
        const int group = entry / 4, e = entry % 4;
        if (move + g_ + e / 2 * 8 == 8 * group + 2 * t_ + e % 2) sums[group][e] -= 1;
      }
    }
    GT_UNROLL
    for (int group = 0; group < groups; ++group)
      write(sums[group], slot(partials_ + warp_ * S::product, group), lanes);
  }

  GT_DEVICE_INLINE static Pack<Real> sum_of(const Pack<Real>* first, int count, int step) {
    Pack<Real> sum = *first;
#pragma unroll 4
    for (int i = 1; i < count; ++i) {
      const Pack<Real> term = first[i * step];
      GT_UNROLL
      for (int l = 0; l < width; ++l) sum[l] += term[l];
    }
    return sum;
  }

  // Each block adds its warps' parts, totals one share of the cluster's, and sends that to all. No buffer is
  // overwritten early, since a block cannot finish one round before all have read the last.
  GT_DEVICE_INLINE void add_up(int round) const {
    const int thread = threadIdx.x, threads = blockDim.x;
    __syncthreads();
    if (blocks_ == 1) {
      for (int i = thread; i < S::product; i += threads)
        total_[i] = sum_of(partials_ + i, warps_, S::product);
      __syncthreads();
      return;
    }
    const int share = ceil_div(S::product, blocks_), own = max(0, min(share, S::product - block_ * share));
    hopper::Mailbox &parts = mailboxes_[0], &totals = mailboxes_[1];
    if (thread == 0) {
      parts.expect(own * blocks_);
      totals.expect(S::product);
    }
    for (int i = thread; i < S::product; i += threads)
      parts.send(i / share, inbox_ + block_ * share + i % share, sum_of(partials_ + i, warps_, S::product));
    for (int i = thread; i < own; i += threads) {
      parts.wait(round);
      const Pack<Real> total = sum_of(inbox_ + i, blocks_, share);
      for (int block = 0; block < blocks_; ++block) totals.send(block, total_ + block_ * share + i, total);
    }
    totals.wait(round);
  }

  // The change is summed apart from W, because the single-precision units round towards zero.
  GT_DEVICE_INLINE void update(Band& rows) const {
    Quad<Real> changes[halves][2] = {};
    GT_UNROLL
    for (int group = 0; group < groups; ++group) {
      Quad<Real> projection, factor;
      read(projection, slot(total_, group), lanes);
      GT_UNROLL
      for (int half = 0; half < halves; ++half) {
        read(factor, slot(old_rows_, half * groups + group), lanes);
        multiply_add(changes[half][0], projection, factor[0], factor[1]);
        multiply_add(changes[half][1], projection, factor[2], factor[3]);
      }
    }
    GT_UNROLL
    for (int entry = 0; entry < 4 * halves; ++entry) {
      const int half = entry / 4, e = entry % 4;
      rows.upper[half][e] -= changes[half][e / 2][e % 2];
      rows.lower[half][e] -= changes[half][e / 2][2 + e % 2];
    }
  }

  const Queue<Real>& queue_;
  const int blocks_, block_, warps_, warp_, lane_, g_, t_, left_;
  Pack<Real>*const new_rows_, *const old_rows_, *const partials_, *const total_, *const inbox_;
  hopper::Mailbox* const mailboxes_;
};
#endif

template <class Real, int Rank>
__global__ void __launch_bounds__(lanes* most_warps<Real, Rank>, 1)
    cluster_flush([[maybe_unused]] GT_KERNEL_ARGUMENT Queue<Real> queue, [[maybe_unused]] int blocks) {
#if __CUDA_ARCH__ >= 900
  ClusterFlush<Real, Rank>(queue, blocks).run();
#endif
}

template <class Real, int Rank>
struct ClusterLaunch {
  int blocks, warps, clusters;

  cudaLaunchConfig_t config(cudaLaunchAttribute& cluster, Index cluster_count, cudaStream_t stream) const {
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {unsigned(blocks), 1, 1};
    return {dim3(cluster_count * blocks),
            dim3(warps * lanes),
            Space<Real, Rank>::bytes(warps),
            stream,
            &cluster,
            1};
  }

  void operator()(const Stream& stream, const Queue<Real>& queue) const {
    const Index bands = Index(queue.walkers) * ceil_div(queue.n, band);
    cudaLaunchAttribute cluster;
    const cudaLaunchConfig_t launch = config(cluster, std::min<Index>(clusters, bands), native(stream));
    GT_CALL(LaunchKernelEx, &launch, cluster_flush<Real, Rank>, queue, blocks);
  }
};

template <class Real, int Rank>
Flush<Real> plan(int stride, int threads) {
  const auto kernel = cluster_flush<Real, Rank>;
  cudaFuncAttributes compiled;
  GT_CALL(FuncGetAttributes, &compiled, kernel);
  // Later designs with a cluster launch differ in their matrix units, and are unmeasured.
  if (compiled.ptxVersion != 90 || compiled.binaryVersion != 90) return {};

  const int warps = std::clamp(threads / lanes, 1, most_warps<Real, Rank>);
  const int all_warps = ceil_div(stride, warp_columns<Real>), blocks = ceil_div(all_warps, warps);
  if (blocks > most_blocks) return {};

  ClusterLaunch<Real, Rank> launch{blocks, ceil_div(all_warps, blocks), 0};
  GT_CALL(FuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(device().shared_bytes));
  cudaLaunchAttribute cluster;
  const cudaLaunchConfig_t config = launch.config(cluster, 1, nullptr);
  GT_CALL(OccupancyMaxActiveClusters, &launch.clusters, kernel, &config);
  if (launch.clusters == 0) return {};
  return launch;
}

} // namespace

template <class Real>
Flush<Real> plan_cluster_flush(int stride, int rank, int threads) {
  return rank <= 32 ? plan<Real, 32>(stride, threads) : plan<Real, most_rank>(stride, threads);
}

} // namespace gputune::qmc

#else

template <class Real>
gputune::qmc::Flush<Real> gputune::qmc::plan_cluster_flush(int, int, int) {
  return {};
}

#endif

namespace gputune::qmc {
template Flush<float> plan_cluster_flush(int, int, int);
template Flush<double> plan_cluster_flush(int, int, int);
} // namespace gputune::qmc
