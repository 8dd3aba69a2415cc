// The kernels of g g -> t t~ g g: a block per event, and a thread per helicity set.
#include "batch.hpp"
#include "gg_ttgg.hpp"

namespace gputune::amplitude {
namespace {

constexpr int kFlows = GgTtgg<double>::kFlows, kLanes = GgTtgg<double>::kLanes;
static_assert(kGgTtggAmplitudes == kFlows * kLanes);

template <class T>
GT_DEVICE_INLINE Complex<T>& stored(const Batch<T>& batch, Index event, int flow, int helicity) {
  return batch.flows[(event * kFlows + flow) * kLanes + helicity];
}

// `amplitudes(helicity, flows)` provides the flows of one helicity set.
template <class T, class Source>
GT_DEVICE_INLINE void sum_squares(const Block& block, const Batch<T>& batch, Source amplitudes) {
  const T sum = block.sum([&](int helicity) {
    Complex<T> flows[kFlows] = {};
    amplitudes(helicity, flows);
    return GgTtgg<T>::squared(flows);
  });
  block.once([&] { batch.matrix_elements[block.index()] = GgTtgg<T>::weight(batch.model) * sum; });
}

template <class T>
struct Amplitudes {
  Batch<T> batch;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    GgTtggTable<T>& table = *block.shared<GgTtggTable<T>>(1);
    GgTtgg<T>::fill(block, table, {batch.momenta + block.index(), batch.stride}, batch.model);
    if constexpr (GT_AMPLITUDE_FUSED)
      sum_squares(block, batch, [&](int helicity, auto& flows) { GgTtgg<T>::join(table, helicity, flows); });
    else
      block.threads([&](int helicity) {
        Complex<T> flows[kFlows] = {};
        GgTtgg<T>::join(table, helicity, flows);
        unrolled<kFlows>([&](auto flow) { stored(batch, block.index(), flow, helicity) = flows[flow]; });
      });
  }
};

template <class T>
struct ColourSum {
  Batch<T> batch;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    sum_squares(block, batch, [&](int helicity, auto& flows) {
      unrolled<kFlows>([&](auto flow) { flows[flow] = stored(batch, block.index(), flow, helicity); });
    });
  }
};

} // namespace

template <class T>
void launch_gg_ttgg(const Stream& stream, const Batch<T>& batch) {
  launch_blocks<kLanes>(stream, {batch.count, kLanes, shared_size<GgTtggTable<T>>(1)}, Amplitudes<T>{batch});
  if constexpr (!GT_AMPLITUDE_FUSED)
    launch_blocks<kLanes>(stream, {batch.count, kLanes}, ColourSum<T>{batch});
}

template void launch_gg_ttgg(const Stream&, const Batch<double>&);
template void launch_gg_ttgg(const Stream&, const Batch<float>&);

} // namespace gputune::amplitude
