// What the host hands to the kernels.
#pragma once

#include "model.hpp"
#include "wave.hpp"

namespace gputune::amplitude {

template <class T>
struct Batch {
  Model<T> model;
  const T* momenta; // component c of event i is at c * stride + i
  Index stride;
  Index count;
  T* matrix_elements;
  Complex<T>* flows; // room for every amplitude, if the colour sum is a kernel of its own
};

// Each queues the matrix elements of a batch.
template <class T>
void launch_ee_mumu(const Stream& stream, const Batch<T>& batch);
template <class T>
void launch_gg_tt(const Stream& stream, const Batch<T>& batch);
template <class T>
void launch_gg_ttgg(const Stream& stream, const Batch<T>& batch);

// Amplitudes per event: helicity sets times colour flows.
constexpr int kEeMumuAmplitudes = 4, kGgTtAmplitudes = 16 * 2, kGgTtggAmplitudes = 64 * 24;

} // namespace gputune::amplitude
