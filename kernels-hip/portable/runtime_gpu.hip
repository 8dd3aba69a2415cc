// The runtime on ROCm and CUDA.
#include "portable/vendor.hpp"

namespace gputune {
namespace {

using NativeEvent = GT_API(Event_t);

DeviceInfo describe_device() {
  int count = 0;
  const auto status = GT_API(GetDeviceCount)(&count);
  if (status != GT_API(Success) || count == 0)
    throw std::runtime_error(std::string("no usable GPU (") + GT_API(GetErrorString)(status) +
                             "). Run this on a node with a GPU, or configure with --backend cpu.");
#ifdef GT_BACKEND_ROCM
  hipDeviceProp_t gpu;
  GT_CALL(GetDeviceProperties, &gpu, 0);
  return {"rocm", gpu.name, gpu.multiProcessorCount, gpu.warpSize, gpu.sharedMemPerBlock};
#else
  cudaDeviceProp gpu;
  GT_CALL(GetDeviceProperties, &gpu, 0);
  return {"cuda", gpu.name, gpu.multiProcessorCount, gpu.warpSize, gpu.sharedMemPerBlockOptin};
#endif
}

} // namespace

void check_call(GT_API(Error_t) status, const char* call) {
  if (status != GT_API(Success))
    throw std::runtime_error(std::string(call) + " failed: " + GT_API(GetErrorString)(status));
}

const DeviceInfo& device() {
  static const DeviceInfo info = describe_device();
  return info;
}

std::size_t free_memory() {
  std::size_t free = 0, total = 0;
  GT_CALL(MemGetInfo, &free, &total);
  return free;
}

Stream::Stream(int cpu_threads) : cpu_threads_(cpu_threads) {
  GT_API(Stream_t) stream;
  GT_CALL(StreamCreateWithFlags, &stream, GT_API(StreamNonBlocking));
  native_ = stream;
}

Stream::~Stream() { (void)GT_API(StreamDestroy)(gputune::native(*this)); }
void Stream::sync() const { GT_CALL(StreamSynchronize, gputune::native(*this)); }

Event::Event() {
  NativeEvent event;
  GT_CALL(EventCreate, &event);
  native_ = event;
}

Event::~Event() { (void)GT_API(EventDestroy)(NativeEvent(native_)); }
void Event::record(const Stream& stream) { GT_CALL(EventRecord, NativeEvent(native_), native(stream)); }
void Event::sync() const { GT_CALL(EventSynchronize, NativeEvent(native_)); }

void Event::block(const Stream& stream) const {
  GT_CALL(StreamWaitEvent, native(stream), NativeEvent(native_), 0);
}

double Event::ms_since(const Event& start) const {
  sync();
  float ms = 0;
  GT_CALL(EventElapsedTime, &ms, NativeEvent(start.native_), NativeEvent(native_));
  return ms;
}

void* detail::allocate_on_device(Memory memory, std::size_t bytes) {
  void* data = nullptr;
  if (memory == Memory::managed)
    GT_CALL(MallocManaged, &data, bytes);
  else
    GT_CALL(Malloc, &data, bytes);
  return data;
}

void detail::release_on_device(void* data) noexcept { (void)GT_API(Free)(data); }

void host_register(void* data, std::size_t bytes) {
  GT_CALL(HostRegister, data, bytes, GT_API(HostRegisterDefault));
}

void host_unregister(void* data) noexcept { (void)GT_API(HostUnregister)(data); }

void copy_bytes_to_device(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) GT_CALL(MemcpyAsync, to, from, bytes, GT_API(MemcpyHostToDevice), native(stream));
}

void copy_bytes_to_host(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) GT_CALL(MemcpyAsync, to, from, bytes, GT_API(MemcpyDeviceToHost), native(stream));
}

void copy_bytes_on_device(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) GT_CALL(MemcpyAsync, to, from, bytes, GT_API(MemcpyDeviceToDevice), native(stream));
}

void fill_bytes(const Stream& stream, void* device_data, int byte, std::size_t bytes) {
  if (bytes > 0) GT_CALL(MemsetAsync, device_data, byte, bytes, native(stream));
}

} // namespace gputune
