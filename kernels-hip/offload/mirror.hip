#include "offload/mirror.hpp"

#include "offload/openmp.hpp"
#include "portable/launch.hpp"

namespace gputune::offload {
namespace {

std::string find_obstacle() {
#ifdef GT_OFFLOAD
  const int devices = openmp::device_count();
  if (devices == 0)
    return "OpenMP target regions would run on the host. Check that OMP_TARGET_OFFLOAD is not 'disabled', "
           "and that the offload compiler supports this GPU and toolkit (Clang 20 and older cannot use CUDA "
           "13)";
#ifdef GT_GPU
  // Each runtime numbers the GPUs it sees, so device 0 is one GPU only if they see the same.
  int vendor_devices = 0;
  GT_CALL(GetDeviceCount, &vendor_devices);
  if (vendor_devices != devices)
    throw std::runtime_error("OpenMP sees " + std::to_string(devices) + " GPUs and the vendor runtime " +
                             std::to_string(vendor_devices) +
                             ". On AMD, choose GPUs with ROCR_VISIBLE_DEVICES alone: OpenMP ignores "
                             "HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES there.");
#endif
  return "";
#else
  return "this build has no OpenMP offload compiler. Set GPUTUNE_OFFLOAD_COMPILER to a clang++ or amdclang++ "
         "that has libomptarget";
#endif
}

} // namespace

const std::string& obstacle() {
  static const std::string reason = find_obstacle();
  return reason;
}

void report_settings(Run& run) {
  const bool offloads = obstacle().empty(), on_amd = device().backend == "rocm";
  run.value("acts_host_register", on_gpu);
  run.value("acts_mem_associated", offloads);
  run.value("acts_libomptarget", offloads);
  run.value("acts_libomptarget_amdgpu", offloads && on_amd);
  if (!on_gpu) run.note("host-register is not measurable: the CPU backend has no device to pin memory for.");
  if (!offloads)
    run.note("mem-associated and LIBOMPTARGET_* are not measurable: " + obstacle() + ".");
  else if (!on_amd)
    run.note("LIBOMPTARGET_AMDGPU_* is not measurable: only the runtime for AMD GPUs reads it.");
}

RawMirror::RawMirror(std::size_t bytes, Policy policy)
    : host_(bytes, policy.host_register ? Memory::registered : Memory::pageable),
      vendor_memory_(policy.associated || !obstacle().empty() ? bytes : 0), device_(vendor_memory_.data()) {
#ifdef GT_OFFLOAD
  if (!obstacle().empty()) return;
  if (!policy.associated)
    device_ = openmp::map(host_.data(), bytes);
  else if (!openmp::associate(host_.data(), device_, bytes))
    throw std::runtime_error("omp_target_associate_ptr failed: try mem-associated=false");
#endif
}

RawMirror::~RawMirror() {
#ifdef GT_OFFLOAD
  if (!obstacle().empty()) return;
  if (vendor_memory_.data())
    openmp::disassociate(host_.data());
  else
    openmp::unmap(host_.data(), host_.bytes());
#endif
}

void RawMirror::upload(const Stream& stream, [[maybe_unused]] Route route, std::size_t bytes) const {
#ifdef GT_OFFLOAD
  if (route == Route::openmp && obstacle().empty()) {
    stream.sync();
    return openmp::update_device(host_.data(), bytes);
  }
#endif
  copy_bytes_to_device(stream, device_, host_.data(), bytes);
}

void RawMirror::download(const Stream& stream, [[maybe_unused]] Route route, std::size_t bytes) const {
#ifdef GT_OFFLOAD
  if (route == Route::openmp && obstacle().empty()) {
    stream.sync();
    return openmp::update_host(host_.data(), bytes);
  }
#endif
  copy_bytes_to_host(stream, host_.data(), device_, bytes);
}

} // namespace gputune::offload
