// The kernels of g g -> t t~ g g: a block per event, and a thread per helicity set.
#include "batch.hpp"
#include "gg_ttgg.hpp"

// Clang would call lambdas of this size, and pass their arrays through memory.
#define GT_INLINED __attribute__((always_inline))

namespace gputune::amplitude {
namespace {

constexpr int kFlows = GgTtgg<double>::kFlows, kLanes = GgTtgg<double>::kLanes;
constexpr int kEvents = GgTtgg<double>::kEvents, kThreads = GgTtgg<double>::kThreads;
static_assert(kGgTtggAmplitudes == kFlows * kLanes);

// The block's group e. A last block that is not full repeats the last group, and writes nothing for it.
template <class T>
struct Slot {
  Index group;
  bool used;

  GT_DEVICE_INLINE Slot(const Block& block, const Batch<Scalar<T>>& batch, int e)
      : group(block.index() * kEvents + e), used(group < batch.groups()) {
    if (!used) group = batch.groups() - 1;
  }
  GT_DEVICE_INLINE Complex<T>& flow(const Batch<Scalar<T>>& batch, int flow, int helicity) const {
    return batch.flows[(group * kFlows + flow) * kLanes + helicity];
  }
};

template <class T>
struct PerEvent {
  T values[kEvents];

  GT_DEVICE_INLINE PerEvent operator+(PerEvent other) const {
    for (int e = 0; e < kEvents; ++e) other.values[e] += values[e];
    return other;
  }
};

// `amplitudes(e, helicity, flows)` provides the flows of one helicity set of the block's event e.
template <class T, class Source>
GT_DEVICE_INLINE void sum_squares(const Block& block, const Batch<Scalar<T>>& batch, Source amplitudes) {
  const PerEvent<T> sums = block.sum([&](unsigned thread) GT_INLINED {
    Complex<T> flows[kFlows] = {};
    amplitudes(thread / kLanes, thread % kLanes, flows);
    const T squared = GgTtgg<T>::squared(flows);
    PerEvent<T> terms;
    for (unsigned e = 0; e < kEvents; ++e) terms.values[e] = e == thread / kLanes ? squared : 0;
    return terms;
  });
  block.once([&] {
    for (int e = 0; e < kEvents; ++e)
      if (const Slot<T> slot(block, batch, e); slot.used)
        batch.write(slot.group, GgTtgg<T>::weight(batch.model) * sums.values[e]);
  });
}

template <class T>
struct Amplitudes {
  Batch<Scalar<T>> batch;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    GgTtggTable<T>* tables = block.shared<GgTtggTable<T>>(kEvents);
    const auto momenta = [&](int e) { return batch.momenta_of(Slot<T>(block, batch, e).group); };
    GgTtgg<T>::fill(block, tables, momenta, batch.model);
    const auto join = [&](int e, int helicity, auto& flows)
                          GT_INLINED { GgTtgg<T>::join(tables[e], helicity, flows); };
    if constexpr (GT_AMPLITUDE_FUSED)
      sum_squares<T>(block, batch, join);
    else
      block.threads([&](unsigned thread) GT_INLINED {
        Complex<T> flows[kFlows] = {};
        join(thread / kLanes, thread % kLanes, flows);
        if (const Slot<T> slot(block, batch, thread / kLanes); slot.used)
          unrolled<kFlows>([&](auto flow) { slot.flow(batch, flow, thread % kLanes) = flows[flow]; });
      });
  }
};

template <class T>
struct ColourSum {
  Batch<Scalar<T>> batch;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    sum_squares<T>(block, batch, [&](int e, int helicity, auto& flows) GT_INLINED {
      const Slot<T> slot(block, batch, e);
      unrolled<kFlows>([&](auto flow) { flows[flow] = slot.flow(batch, flow, helicity); });
    });
  }
};

} // namespace

template <class T>
void launch_gg_ttgg(const Stream& stream, const Batch<T>& batch) {
#ifdef GT_BACKEND_CUDA
  constexpr int resident_blocks = sizeof(T) == sizeof(float) ? 5 : 3;
#else
  constexpr int resident_blocks = 0; // shared memory is the limit, not registers
#endif
  const Index blocks = ceil_div<Index>(batch.groups(), kEvents);
  launch_blocks<kThreads, resident_blocks>(
      stream, {blocks, kThreads, shared_size<GgTtggTable<Lanes<T>>>(kEvents)}, Amplitudes<Lanes<T>>{batch});
  if constexpr (!GT_AMPLITUDE_FUSED)
    launch_blocks<kThreads>(stream, {blocks, kThreads}, ColourSum<Lanes<T>>{batch});
}

template void launch_gg_ttgg(const Stream&, const Batch<double>&);
template void launch_gg_ttgg(const Stream&, const Batch<float>&);

} // namespace gputune::amplitude
