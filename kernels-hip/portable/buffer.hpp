#pragma once

#include "portable/runtime.hpp"

#include <utility>
#include <vector>

namespace gputune {

// An owned, uninitialised array in any kind of memory, aligned to at least 256 bytes.
template <class T>
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(std::size_t count, Memory memory = Memory::device)
      : data_(static_cast<T*>(allocate(memory, count * sizeof(T)))), count_(count), memory_(memory) {}
  // A device copy of `host`, complete on return.
  Buffer(const Stream& stream, const std::vector<T>& host, Memory memory = Memory::device)
      : Buffer(host.size(), memory) {
    copy_to_device(stream, data_, host.data(), count_);
    stream.sync();
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(count_, other.count_);
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~Buffer() { release(memory_, data_); }

  T* data() const { return data_; }
  std::size_t size() const { return count_; }
  std::size_t bytes() const { return count_ * sizeof(T); }
  // Not for Memory::device.
  T& operator[](std::size_t index) const { return data_[index]; }

  void zero(const Stream& stream) const { fill_bytes(stream, data_, 0, bytes()); }
  // Fills with NaN (or -1), so that an element that no kernel writes fails its check.
  void poison(const Stream& stream) const { fill_bytes(stream, data_, 0xFF, bytes()); }

  // A host copy, complete on return.
  std::vector<T> download(const Stream& stream, std::size_t first, std::size_t count) const {
    std::vector<T> host(count);
    copy_to_host(stream, host.data(), data_ + first, count);
    stream.sync();
    return host;
  }
  std::vector<T> download(const Stream& stream) const { return download(stream, 0, count_); }

private:
  T* data_ = nullptr;
  std::size_t count_ = 0;
  Memory memory_ = Memory::device;
};

// Keeps host memory that something else owns pinned.
class Registration : NoCopy {
public:
  Registration(void* data, std::size_t bytes) : data_(data) { host_register(data, bytes); }
  ~Registration() { host_unregister(data_); }

private:
  void* data_;
};

} // namespace gputune
