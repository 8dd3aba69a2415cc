// Kernels whose threads cooperate, written once for GPUs and the CPU. For .hip files.
//
// A body takes a Block and is a sequence of phases:
//
//   float* tile = block.shared<float>(n);
//   block.strided(n, [&](int i) { tile[i] = in[block.index() * n + i]; });
//   block.sync();
//   const float total = block.sum([&](int thread) { return tile[thread]; });
//   block.once([&] { out[block.index()] = total; });
//
// On a GPU every thread runs the body; on the CPU it runs once and each phase is a loop. So code outside
// the phases must be the same for all threads and write no memory, a phase holds no barrier, and what a
// thread keeps between phases lives in a PerThread.
#pragma once

#include "portable/launch.hpp"

#include <mutex>

#ifndef GT_GPU
#include "portable/buffer.hpp"

#include <cstdlib>
#endif

namespace gputune {

struct Shape {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0; // the sum of shared_size() over the body's arrays
  // For a kernel whose threads always need the same shared memory each: NVIDIA's first-level cache gets the
  // shared memory that its blocks do not need. The driver would set aside about twice as much as they do.
  bool prefers_cache = false;
};

template <class T>
GT_INLINE constexpr std::size_t shared_size(std::size_t count) {
  return (count * sizeof(T) + 15) / 16 * 16;
}

// One uninitialised T per thread: registers on a GPU, an array on the CPU.
template <class T, int MaxThreads = 256>
struct PerThread {
#ifdef GT_GPU
  T value;
  GT_DEVICE_INLINE T& operator[](int) { return value; }
#else
  T values[MaxThreads];
  T& operator[](int thread) { return values[thread]; }
#endif
};

// A few numbers that Block::sum adds up side by side.
template <class Real, int Count>
struct Sums {
  Real terms[Count];

  GT_INLINE Real& operator[](int term) { return terms[term]; }
  GT_INLINE const Real& operator[](int term) const { return terms[term]; }
  GT_INLINE Sums operator+(Sums other) const {
    GT_UNROLL
    for (int term = 0; term < Count; ++term) other[term] += terms[term];
    return other;
  }
};

#ifdef GT_GPU
// The value held by the lane `distance` places up in this wave.
template <class T>
GT_DEVICE_INLINE T shuffle_down(T value, int distance) {
  int words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  GT_UNROLL
  for (int& word : words) {
#ifdef GT_BACKEND_ROCM
    word = __shfl_down(word, distance);
#else
    word = __shfl_down_sync(0xFFFFFFFF, word, distance);
#endif
  }
  memcpy(&value, words, sizeof(T));
  return value;
}
#endif

class Block {
public:
#ifdef GT_GPU
  GT_DEVICE_INLINE Block(Index index, char* shared) : shared_(shared), index_(index) {}
  GT_DEVICE_INLINE int size() const { return blockDim.x; }
  GT_DEVICE_INLINE void sync() const { __syncthreads(); }
  // The same for waves that have taken different branches, each as a whole, and so call this in different
  // places.
  GT_DEVICE_INLINE void sync_across_branches() const {
#ifdef GT_BACKEND_ROCM
    __syncthreads(); // s_barrier only counts the waves that arrive
#else
    asm volatile("barrier.sync 1, %0;" ::"r"(blockDim.x) : "memory");
#endif
  }
  // A barrier within each wave, which is 64 threads under ROCm and 32 otherwise. All threads must call it.
  GT_DEVICE_INLINE void sync_wave() const {
#ifdef GT_BACKEND_ROCM
    if (warpSize < 64) return sync_across_branches(); // a Radeon runs 64 threads as two waves
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
    __syncwarp();
#endif
  }
#else
  Block(Index index, const Shape& shape, char* shared)
      : shared_(shared), index_(index), shared_end_(shared + shape.shared_bytes), size_(shape.threads) {}
  int size() const { return size_; }
  void sync() const {}
  void sync_across_branches() const {}
  void sync_wave() const {}
#endif
  GT_DEVICE_INLINE Index index() const { return index_; }

  // A barrier for shared memory within each team of `size` consecutive threads, a power of two. Every thread
  // calls it. A team that fits in a wave does not wait for the others.
  GT_DEVICE_INLINE void sync_team([[maybe_unused]] int size) const {
#ifdef GT_DEVICE_PASS
    if (size > warpSize) return sync();
    sync_wave();
#endif
  }

  // The next `count` elements of shared memory, aligned to 16 bytes.
  template <class T>
  GT_DEVICE_INLINE T* shared(std::size_t count) {
    T* array = reinterpret_cast<T*>(shared_);
    shared_ += shared_size<T>(count);
#ifndef GT_GPU
    if (shared_ > shared_end_) std::abort(); // Shape::shared_bytes is too small
#endif
    return array;
  }

  // phase(thread) on every thread. No barrier follows.
  template <class Phase>
  GT_DEVICE_INLINE void threads(Phase&& phase) const {
#ifdef GT_GPU
    phase(int(threadIdx.x));
#else
    int thread = 0; // a block is never empty, and GCC's warnings about PerThread need to see that
    do phase(thread);
    while (++thread < size_);
#endif
  }

  // phase(i) for i in [0, count), on thread i % size(). No barrier follows.
  template <class Phase>
  GT_DEVICE_INLINE void strided(int count, Phase&& phase) const {
#ifdef GT_GPU
    for (int i = threadIdx.x; i < count; i += blockDim.x) phase(i);
#else
    for (int i = 0; i < count; ++i) phase(i);
#endif
  }

  // phase() on thread 0. No barrier follows.
  template <class Phase>
  GT_DEVICE_INLINE void once(Phase&& phase) const {
    strided(1, [&](int) { phase(); });
  }

  // Combines term(thread) over the block in a fixed order and gives every thread the result. It is also a
  // barrier. The terms may be any small trivial struct.
  template <class Term, class Combine>
  GT_DEVICE_INLINE auto reduce(Term&& term, Combine&& combine) const {
#ifdef GT_GPU
    auto value = term(int(threadIdx.x));
    using T = decltype(value);
    constexpr int most_waves = 32;
    __shared__ T partial[most_waves];
    const int thread = threadIdx.x, lane = thread % warpSize;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
      const T other = shuffle_down(value, distance);
      if (thread + distance < size()) value = combine(value, other);
    }
    if (lane == 0) partial[thread / warpSize] = value;
    sync();
    value = partial[0];
    for (int wave = 1; wave * warpSize < size(); ++wave) value = combine(value, partial[wave]);
    sync();
#else
    auto value = term(0);
    for (int thread = 1; thread < size_; ++thread) value = combine(value, term(thread));
#endif
    return value;
  }

  template <class Term>
  GT_DEVICE_INLINE auto sum(Term&& term) const {
    return reduce(term, [](const auto& a, const auto& b) { return a + b; });
  }

private:
  char* shared_;
  Index index_;
#ifndef GT_GPU
  char* shared_end_;
  int size_;
#endif
};

#ifdef GT_GPU
namespace detail {
template <int MaxThreads, int NvidiaBlocks, int AmdWaves, class Body>
__global__ void GT_LAUNCH_BOUNDS(MaxThreads, NvidiaBlocks, AmdWaves)
    block_kernel(Index first, GT_KERNEL_ARGUMENT Body body) {
  extern __shared__ double2 block_memory[];
  Block block(first + blockIdx.x, reinterpret_cast<char*>(block_memory));
  body(block);
}

#ifdef GT_BACKEND_CUDA
// Sets aside the share of a multiprocessor's shared memory that holds as many blocks as its registers do.
template <class Kernel>
void leave_the_rest_to_cache(Kernel kernel, const Shape& shape) {
  int blocks = 0;
  GT_CALL(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, kernel, shape.threads, shape.shared_bytes);
  const int percent = int(ceil_div(100 * blocks * shape.shared_bytes, device().shared_bytes));
  GT_CALL(FuncSetAttribute, kernel, cudaFuncAttributePreferredSharedMemoryCarveout, std::min(percent, 100));
}
#endif
} // namespace detail
#endif

// Calls body(block) for every block of the shape. The launch bounds are those of launch().
template <int MaxThreads = 256, int NvidiaBlocks = 0, int AmdWaves = 2, class Body>
void launch_blocks(const Stream& stream, const Shape& shape, const Body& body) {
  detail::check_shape(shape.threads, MaxThreads, shape.shared_bytes);
  detail::split_launch(shape.blocks, shape.threads, [&](Index first, Index blocks) {
#ifdef GT_GPU
    const auto kernel = detail::block_kernel<MaxThreads, NvidiaBlocks, AmdWaves, Body>;
#ifdef GT_BACKEND_CUDA
    // CUDA grants more than 48 KiB, reductions included, only on request.
    if (shape.shared_bytes > 32768)
      GT_CALL(FuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shape.shared_bytes));
    static std::once_flag is_set;
    if (shape.prefers_cache) std::call_once(is_set, [&] { detail::leave_the_rest_to_cache(kernel, shape); });
#endif
    kernel<<<unsigned(blocks), shape.threads, shape.shared_bytes, native(stream)>>>(first, body);
    check_call(GT_API(GetLastError)(), "a kernel launch");
#else
#pragma omp parallel num_threads(stream.cpu_threads()) if (blocks > 1)
    {
      const Buffer<char> shared(shape.shared_bytes);
#pragma omp for schedule(guided) nowait
      for (Index index = first; index < first + blocks; ++index) {
        Block block(index, shape, shared.data());
        body(block);
      }
    }
#endif
  });
}

} // namespace gputune
