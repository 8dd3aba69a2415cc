#include "harness/ceilings.hpp"
#include "portable/buffer.hpp"
#include "portable/launch.hpp"

#include <algorithm>

namespace gputune {
namespace {

struct alignas(16) Chunk {
  double values[2];
};

struct Copy {
  Chunk* to;
  const Chunk* from;
  GT_DEVICE_INLINE void operator()(Index i) const { to[i] = from[i]; }
};

template <class Real>
struct MultiplyAdd {
  // Enough independent chains to hide the latency: on the CPU, twelve 512-bit registers' worth.
  static constexpr int chains = on_gpu ? 8 : 12 * 64 / sizeof(Real);
  static constexpr int rounds = 2048;
  Real* out;
  Real factor;

  GT_DEVICE_INLINE void operator()(Index i) const {
    Real x[chains];
    for (int c = 0; c < chains; ++c) x[c] = Real(i + c);
    const Real a = factor;
    for (int round = 0; round < rounds; ++round)
      for (int c = 0; c < chains; ++c) x[c] = x[c] * a + a;
    Real sum = 0;
    for (int c = 0; c < chains; ++c) sum += x[c];
    out[i] = sum;
  }
};

template <class Body>
double best_ms(const Stream& stream, Index count, const Body& body) {
  Event start, end;
  double best = 1e300;
  for (int attempt = 0; attempt < (on_gpu ? 8 : 3); ++attempt) {
    start.record(stream);
    launch(stream, count, on_gpu ? 256 : 1, body);
    end.record(stream);
    best = std::min(best, end.ms_since(start));
  }
  return best;
}

template <class Real>
double multiply_add_rate() {
  using Body = MultiplyAdd<Real>;
  const Stream stream;
  const Buffer<Real> out(device().compute_units * (on_gpu ? 16384 : 256));
  const double flops = 2.0 * Body::chains * Body::rounds * out.size();
  return flops / best_ms(stream, out.size(), Body{out.data(), Real(0.5)}) / 1e6;
}

} // namespace

double measure_gb_per_s() {
  // Several times the last-level cache, which on a CPU grows with the cores.
  const std::size_t wanted = std::size_t(on_gpu ? 1024 : std::max(64, 8 * device().compute_units)) << 20;
  const std::size_t count = std::min(wanted, free_memory() / 4) / sizeof(Chunk);
  const Stream stream;
  const Buffer<Chunk> from(count), to(count);
  Chunk* source = from.data();
  launch(stream, count, 256, GT_LAMBDA(Index i) { source[i] = {{double(i), 1.0 / double(i + 1)}}; });
  return 2.0 * from.bytes() / best_ms(stream, count, Copy{to.data(), source}) / 1e6;
}

double measure_gflop_per_s(bool single_precision) {
  return single_precision ? multiply_add_rate<float>() : multiply_add_rate<double>();
}

} // namespace gputune
