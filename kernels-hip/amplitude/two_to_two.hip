// The kernels of the processes that fit in one thread's registers.
#include "batch.hpp"
#include "ee_mumu.hpp"
#include "gg_tt.hpp"
#include "portable/launch.hpp"

namespace gputune::amplitude {
namespace {

constexpr int kThreads = 128; // each process says how many such blocks its registers should allow

template <class Process, class T = typename Process::Real>
struct Amplitudes {
  Batch<Scalar<T>> batch;

  GT_DEVICE_INLINE void operator()(Index group) const {
    [[maybe_unused]] T sum = 0;
    const auto sink = [&]([[maybe_unused]] int helicity, const Complex<T>(&flows)[Process::kFlows]) {
      if constexpr (GT_AMPLITUDE_FUSED)
        sum += Process::squared(flows);
      else
        for (int flow = 0; flow < Process::kFlows; ++flow)
          batch.flows[(helicity * Process::kFlows + flow) * batch.groups() + group] = flows[flow];
    };
    const EventMomenta<T> p = batch.momenta_of(group);
    Process::amplitudes({p[0], p[1], p[2], p[3]}, batch.model, sink);
    if constexpr (GT_AMPLITUDE_FUSED) batch.write(group, Process::weight(batch.model) * sum);
  }
};

template <class Process, class T = typename Process::Real>
struct ColourSum {
  Batch<Scalar<T>> batch;

  GT_DEVICE_INLINE void operator()(Index group) const {
    T sum = 0;
    for (int helicity = 0; helicity < Process::kHelicities; ++helicity) {
      Complex<T> flows[Process::kFlows];
      for (int flow = 0; flow < Process::kFlows; ++flow)
        flows[flow] = batch.flows[(helicity * Process::kFlows + flow) * batch.groups() + group];
      sum += Process::squared(flows);
    }
    batch.write(group, Process::weight(batch.model) * sum);
  }
};

template <class Process, int Stored, class T>
void launch_process(const Stream& stream, const Batch<T>& batch) {
  static_assert(Stored == Process::kHelicities * Process::kFlows);
  launch<kThreads, Process::kResidentBlocks>(stream, batch.groups(), kThreads, Amplitudes<Process>{batch});
  if constexpr (!GT_AMPLITUDE_FUSED)
    launch<kThreads>(stream, batch.groups(), kThreads, ColourSum<Process>{batch});
}

} // namespace

template <class T>
void launch_ee_mumu(const Stream& stream, const Batch<T>& batch) {
  launch_process<EeMumu<Lanes<T>>, kEeMumuAmplitudes>(stream, batch);
}

template <class T>
void launch_gg_tt(const Stream& stream, const Batch<T>& batch) {
  launch_process<GgTt<Lanes<T>>, kGgTtAmplitudes>(stream, batch);
}

template void launch_ee_mumu(const Stream&, const Batch<double>&);
template void launch_ee_mumu(const Stream&, const Batch<float>&);
template void launch_gg_tt(const Stream&, const Batch<double>&);
template void launch_gg_tt(const Stream&, const Batch<float>&);

} // namespace gputune::amplitude
