#include "harness/regions.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <list>
#include <map>
#include <mutex>

#if defined(GT_BACKEND_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define GT_NVTX
#elif defined(GT_BACKEND_ROCM)
#include <dlfcn.h>
#endif

namespace gputune {

struct RegionNode {
  std::string name;
  Index calls = 0;
  std::map<int, double> ms_by_thread;
  std::list<RegionNode> children;
};

namespace {

#if defined(GT_NVTX)
void push_range(const char* name) { nvtxRangePushA(name); }
void pop_range() { nvtxRangePop(); }
#elif defined(GT_BACKEND_ROCM)
// ROCTX is optional in a ROCm installation, so it is looked up at run time, the newer library first.
template <class Function>
Function* roctx(const char* symbol) {
  for (const char* file : {"librocprofiler-sdk-roctx.so", "libroctx64.so"})
    if (void* library = dlopen(file, RTLD_LAZY)) return reinterpret_cast<Function*>(dlsym(library, symbol));
  return nullptr;
}

void push_range(const char* name) {
  static const auto push = roctx<int(const char*)>("roctxRangePushA");
  if (push) push(name);
}

void pop_range() {
  static const auto pop = roctx<int()>("roctxRangePop");
  if (pop) pop();
}
#else
void push_range(const char*) {}
void pop_range() {}
#endif

std::mutex tree_mutex;
RegionNode root;
thread_local RegionNode* innermost = &root;
std::atomic<int> thread_count;
thread_local const int thread_number = thread_count++;

RegionNode* child(RegionNode& parent, std::string_view name) {
  const std::lock_guard lock(tree_mutex);
  for (RegionNode& node : parent.children)
    if (node.name == name) return &node;
  RegionNode& node = parent.children.emplace_back();
  node.name = name;
  return &node;
}

void charge(RegionNode& node, double ms) {
  const std::lock_guard lock(tree_mutex);
  node.ms_by_thread[thread_number] += ms;
  ++node.calls;
}

std::vector<RegionTimes> summarise(const RegionNode& parent) {
  std::vector<RegionTimes> regions;
  for (const RegionNode& node : parent.children) {
    RegionTimes times{node.name, node.calls, 1e300, 0, 0, summarise(node)};
    for (const auto& [thread, ms] : node.ms_by_thread) {
      times.min = std::min(times.min, ms / 1e3);
      times.max = std::max(times.max, ms / 1e3);
      times.mean += ms / 1e3 / node.ms_by_thread.size();
    }
    regions.push_back(std::move(times));
  }
  return regions;
}

} // namespace

double now_ms() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

Region::Region(std::string_view name, RegionNode* parent, const Stream* stream)
    : node_(child(*parent, name)), outer_(innermost), stream_(stream) {
  innermost = node_;
  push_range(node_->name.c_str());
  start_ms_ = now_ms();
}

Region::Region(std::string_view name) : Region(name, innermost, nullptr) {}
Region::Region(std::string_view name, const Stream& stream) : Region(name, innermost, &stream) {}
Region::Region(std::string_view name, const Region& parent) : Region(name, parent.node_, nullptr) {}

Region::~Region() noexcept(false) {
  if (node_) stop();
}

double Region::stop() {
  if (stream_ && !std::uncaught_exceptions()) stream_->sync();
  const double ms = now_ms() - start_ms_;
  pop_range();
  innermost = outer_;
  charge(*node_, ms);
  node_ = nullptr;
  return ms;
}

void Region::add(std::string_view name, double ms) { charge(*child(*innermost, name), ms); }

std::vector<RegionTimes> region_times() {
  const std::lock_guard lock(tree_mutex);
  return summarise(root);
}

} // namespace gputune
