// Nested named timers, which are also NVTX or ROCTX ranges.
#pragma once

#include "portable/runtime.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gputune {

// The host's steady clock.
double now_ms();

struct RegionNode;

// Times its scope, inside the innermost region that is open on this thread.
class Region : NoCopy {
public:
  explicit Region(std::string_view name);
  // Waits for the stream before it stops, so that device work counts.
  Region(std::string_view name, const Stream& stream);
  // For a worker thread's outermost region: `parent` is open on the thread that started the workers.
  Region(std::string_view name, const Region& parent);
  ~Region() noexcept(false);

  // Ends the region early and gives its milliseconds.
  double stop();

  // Adds time measured some other way, such as by events, to a child of this thread's innermost region.
  static void add(std::string_view name, double ms);

private:
  Region(std::string_view name, RegionNode* parent, const Stream* stream);
  RegionNode* node_;
  RegionNode* outer_;
  const Stream* stream_;
  double start_ms_;
};

// Inclusive seconds, over the host threads that entered the region.
struct RegionTimes {
  std::string name;
  Index calls;
  double min, max, mean;
  std::vector<RegionTimes> children;
};

std::vector<RegionTimes> region_times();

} // namespace gputune
