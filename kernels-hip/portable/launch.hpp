// Runs a functor once per index. For .hip files.
#pragma once

#include "portable/macros.hpp"
#include "portable/runtime.hpp"

#ifdef GT_GPU
#include "portable/vendor.hpp"

#ifdef GT_BACKEND_ROCM
// HIP's second bound counts waves per SIMD unit; a compute unit runs 256 lanes at a time.
#define GT_LAUNCH_BOUNDS(threads, blocks)                                                                    \
  __launch_bounds__(threads, ((threads) * (blocks) + 255) / 256 + !(blocks))
#else
#define GT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#endif

// Lets a kernel index the arrays in its functor without copying the functor to local memory.
#if defined(__NVCC__) && CUDART_VERSION >= 11070 && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#define GT_KERNEL_ARGUMENT const __grid_constant__
#else
#define GT_KERNEL_ARGUMENT const
#endif
#endif

namespace gputune {

template <class T>
GT_INLINE constexpr T ceil_div(T count, T divisor) {
  return (count + divisor - 1) / divisor;
}

#ifdef GT_GPU
namespace detail {

inline unsigned grid_size(Index blocks) {
  if (blocks > 0x7FFFFFFF) throw std::runtime_error("a launch has over 2^31 blocks: use a smaller problem");
  return static_cast<unsigned>(blocks);
}

template <int MaxThreads, int MinBlocks, class Body>
__global__ void GT_LAUNCH_BOUNDS(MaxThreads, MinBlocks)
    index_kernel(Index count, GT_KERNEL_ARGUMENT Body body) {
  const Index index = Index(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}

} // namespace detail
#endif

// Calls body(index) for every index in [0, count), in blocks of `threads`. The launch bounds promise at
// most MaxThreads per block, and ask for registers to fit MinBlocks blocks per multiprocessor (0: any).
template <int MaxThreads = 256, int MinBlocks = 0, class Body>
void launch(const Stream& stream, Index count, int threads, const Body& body) {
  detail::check_shape(threads, MaxThreads, 0);
  if (count <= 0) return;
#ifdef GT_GPU
  const unsigned blocks = detail::grid_size(ceil_div<Index>(count, threads));
  detail::index_kernel<MaxThreads, MinBlocks><<<blocks, threads, 0, native(stream)>>>(count, body);
  check_call(GT_API(GetLastError)(), "a kernel launch");
#else
#pragma omp parallel for schedule(static) num_threads(stream.cpu_threads()) if (count > threads)
  for (Index index = 0; index < count; ++index) body(index);
#endif
}

} // namespace gputune
