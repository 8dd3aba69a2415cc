#include "harness/harness.hpp"
#include "portable/atomic.hpp"
#include "portable/block.hpp"
#include "portable/buffer.hpp"
#include "portable/random.hpp"

namespace gputune {
namespace {

// Each thread weighs its mirror image's number by its own, through shared memory.
struct MirrorSum {
  double *total, *sums;
  int* largest;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    block.shared<char>(3);
    double* numbers = block.shared<double>(block.size());
    PerThread<int, 1024> own;
    block.threads([&](int thread) { numbers[thread] = own[thread] = thread + 1; });
    block.sync();
    const double sum =
        block.sum([&](int thread) { return own[thread] * numbers[block.size() - 1 - thread]; });
    block.strided(5, [&](int) { atomic_add(total, sum); });
    block.threads([&](int thread) { atomic_max(largest, own[thread]); });
    block.once([&] { sums[block.index()] = sum; });
  }
};

} // namespace

void run_layer(Run& run) {
  constexpr int blocks = 7;
  const Stream stream;
  const Buffer<double> total(1), sums(blocks);
  const Buffer<int> largest(1);
  for (const int threads : {1, 31, 64, 100, 1024}) {
    total.zero(stream), largest.zero(stream), sums.poison(stream);
    const Shape shape{blocks, threads, shared_size<char>(3) + shared_size<double>(threads)};
    launch_blocks<1024>(stream, shape, MirrorSum{total.data(), sums.data(), largest.data()});
    const double expected = threads * (threads + 1.0) * (threads + 2) / 6;
    double error = std::abs(total.download(stream)[0] - 5 * blocks * expected);
    for (const double sum : sums.download(stream)) error = worse(error, std::abs(sum - expected));
    error = worse(error, std::abs(largest.download(stream)[0] - threads));
    run.check("blocks of " + std::to_string(threads), error, 0);
  }

  double* numbers = sums.data();
  run.time(stream, {}, [&] { launch(stream, 3, 64, GT_LAMBDA(Index k) { numbers[k] = uniform(1, k); }); });
  run.values("uniform", sums.download(stream, 0, 3));
}

} // namespace gputune
