#include "harness/harness.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

// Short steps are timed in batches of about this length, so that waiting for the stream does not count.
constexpr double batch_ms = 2;
constexpr double most_steps_in_batch = 1000;
// Long enough for a GPU to leave its idle clocks.
constexpr double warm_up_ms = on_gpu ? 10 : 1;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * (sorted.size() - 1);
  const double below = sorted[std::size_t(position)], above = sorted[std::size_t(std::ceil(position))];
  return below + (position - std::floor(position)) * (above - below);
}

Timing summarise(const std::string& name, Work work, std::vector<double> samples) {
  if (samples.empty()) throw std::logic_error(name + " has no timed sample");
  std::sort(samples.begin(), samples.end());
  const double median = quantile(samples, 0.5);
  const double spread = median > 0 ? (quantile(samples, 0.75) - quantile(samples, 0.25)) / median : 0;
  return {name, work, median, samples.front(), samples.back(), spread, samples.size()};
}

} // namespace

std::string size_name(Index bytes) {
  if (bytes % (1 << 20) == 0) return std::to_string(bytes >> 20) + " MiB";
  if (bytes % (1 << 10) == 0) return std::to_string(bytes >> 10) + " KiB";
  return std::to_string(bytes) + " B";
}

std::vector<double> Run::sample(const std::string& name, const Stream& stream, const Step& step,
                                const Step& prepare) const {
  const auto time_batch = [&](const std::string& region_name, int steps) {
    if (prepare) prepare();
    stream.sync();
    Region region(region_name, stream);
    for (int i = 0; i < steps; ++i) step();
    return region.stop() / steps;
  };
  // On a GPU the first step also loads the code, so it says nothing about a step's length.
  if (on_gpu) time_batch("warm-up", 1);
  double step_ms = 0;
  const double warm_at = now_ms() + warm_up_ms;
  do step_ms = time_batch("warm-up", 1);
  while (now_ms() < warm_at);

  const int steps = prepare ? 1 : int(std::clamp(batch_ms / step_ms, 1.0, most_steps_in_batch));
  std::vector<double> samples(params.integer("samples"));
  for (double& ms : samples) ms = time_batch(name, steps);
  return samples;
}

double Run::time(const Stream& stream, Work work, const Step& step, const Step& prepare) {
  return record(work, sample("timed steps", stream, step, prepare));
}

double Run::stage(const std::string& name, const Stream& stream, Work work, const Step& step,
                  const Step& prepare) {
  return record_stage(name, work, sample(name, stream, step, prepare));
}

double Run::record(Work work, std::vector<double> samples_ms) {
  result_.timing = summarise(kernel, work, std::move(samples_ms));
  return result_.timing.ms;
}

double Run::record_stage(const std::string& name, Work work, std::vector<double> samples_ms) {
  return result_.stages.emplace_back(summarise(name, work, std::move(samples_ms))).ms;
}

} // namespace gputune
