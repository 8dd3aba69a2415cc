// The host side of the portability layer. It needs no vendor header, so plain .cpp files can use it.
// Every call is checked and throws std::runtime_error. On the CPU backend every call is synchronous.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace gputune {

using Index = std::int64_t;

#ifdef GT_BACKEND_CPU
inline constexpr bool on_gpu = false;
#else
inline constexpr bool on_gpu = true;
#endif

struct DeviceInfo {
  std::string backend;
  std::string name;
  int compute_units; // multiprocessors, or OpenMP threads
  int wave_size;
  std::size_t shared_bytes; // the most that one block can have
};

const DeviceInfo& device();
std::size_t free_memory();

// Refuses work up front: "<what> does not fit: it needs ... and ... has ... free. <remedy>".
// Bytes are a double so that absurd sizes cannot wrap around.
void require_memory(double bytes, const std::string& what, const std::string& remedy);
void require_host_memory(double bytes, const std::string& what, const std::string& remedy);

struct NoCopy {
  NoCopy() = default;
  NoCopy(const NoCopy&) = delete;
  NoCopy& operator=(const NoCopy&) = delete;
};

// A queue of device work that does not wait for the default stream.
class Stream : NoCopy {
public:
  // The CPU backend spreads a launch over `cpu_threads` threads; 0 means all cores.
  explicit Stream(int cpu_threads = 0);
  ~Stream();
  void sync() const;
  void* native() const { return native_; }
  int cpu_threads() const { return cpu_threads_; }

private:
  void* native_ = nullptr;
  int cpu_threads_;
};

class Event : NoCopy {
public:
  Event();
  ~Event();
  void record(const Stream& stream);
  void sync() const;
  // Later work on `stream` waits for this event.
  void block(const Stream& stream) const;
  // Waits for this event first.
  double ms_since(const Event& start) const;

private:
  void* native_ = nullptr;
};

enum class Memory {
  device,
  managed,
  pageable,  // ordinary host memory
  registered // ordinary host memory, then pinned
};

void* allocate(Memory memory, std::size_t bytes);
void release(Memory memory, void* data) noexcept;
void host_register(void* data, std::size_t bytes);
void host_unregister(void* data) noexcept;

void copy_bytes_to_device(const Stream& stream, void* to, const void* from, std::size_t bytes);
void copy_bytes_to_host(const Stream& stream, void* to, const void* from, std::size_t bytes);
void copy_bytes_on_device(const Stream& stream, void* to, const void* from, std::size_t bytes);
void fill_bytes(const Stream& stream, void* device_data, int byte, std::size_t bytes);

// Asynchronous copies of `count` elements.
template <class T>
void copy_to_device(const Stream& stream, T* to, const T* from, std::size_t count) {
  copy_bytes_to_device(stream, to, from, count * sizeof(T));
}

template <class T>
void copy_to_host(const Stream& stream, T* to, const T* from, std::size_t count) {
  copy_bytes_to_host(stream, to, from, count * sizeof(T));
}

template <class T>
void copy_on_device(const Stream& stream, T* to, const T* from, std::size_t count) {
  copy_bytes_on_device(stream, to, from, count * sizeof(T));
}

namespace detail {
std::size_t free_host_memory();
void* allocate_on_device(Memory memory, std::size_t bytes);
void release_on_device(void* data) noexcept;
void* allocate_on_host(std::size_t bytes);
void check_shape(int threads, int max_threads, std::size_t shared_bytes);
} // namespace detail

} // namespace gputune
