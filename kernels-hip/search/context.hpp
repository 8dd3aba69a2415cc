#pragma once

#include "portable/buffer.hpp"

namespace gputune::search {

// Where a search runs.
struct Context {
  const Stream& stream;
  Memory memory;
  int query_threads;
};

// Threads per block, except in the query.
inline constexpr int block_threads = 256;

// A device array that only grows, so that a repeated search allocates nothing.
template <class T>
class Pool {
public:
  // The old contents are lost.
  T* take(const Context& context, std::size_t count) {
    if (count > buffer_.size()) {
      buffer_ = Buffer<T>();
      require_memory(double(count) * sizeof(T), "The search", "Lower cells or resolution.");
      buffer_ = Buffer<T>(count, context.memory);
    }
    return data();
  }

  T* take_zeroed(const Context& context, std::size_t count) {
    fill_bytes(context.stream, take(context, count), 0, count * sizeof(T));
    return data();
  }

  // `host` must last until the stream has been waited for.
  T* upload(const Context& context, const std::vector<T>& host) {
    copy_to_device(context.stream, take(context, host.size()), host.data(), host.size());
    return data();
  }

  std::vector<T> download(const Context& context, std::size_t first, std::size_t count) const {
    return buffer_.download(context.stream, first, count);
  }

  T* data() const { return buffer_.data(); }

private:
  Buffer<T> buffer_;
};

} // namespace gputune::search
