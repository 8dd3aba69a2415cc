#include "harness/report.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdarg>
#include <cstdio>

namespace gputune {
namespace {

constexpr double unknown = NAN;

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

double if_positive(double number) { return number > 0 ? number : unknown; }

struct Rates {
  double gflop_per_s, gb_per_s;
  double share; // of the nearer ceiling
};

Rates rates(const Timing& timing, const Ceilings& ceilings) {
  const double gflops = if_positive(timing.work.flops) / timing.ms / 1e6;
  const double gbs = if_positive(timing.work.bytes) / timing.ms / 1e6;
  const double share =
      std::fmax(gflops / if_positive(ceilings.gflop_per_s), gbs / if_positive(ceilings.gb_per_s));
  return {gflops, gbs, timing.work.has_ceiling() ? share : unknown};
}

std::string number(double value) {
  if (!std::isfinite(value)) return "null";
  if (value == std::trunc(value) && std::abs(value) <= 0x1p53) return format("%.0f", value);
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

std::string quoted(const std::string& text) {
  std::string json = "\"";
  for (const unsigned char c : text)
    json += c < ' ' || c == '"' || c == '\\' ? format("\\u%04x", c) : std::string(1, char(c));
  return json + '"';
}

template <class Items, class Show>
std::string joined(const Items& items, const char* separator, Show show) {
  std::string text;
  for (const auto& item : items) text += (&item == &items.front() ? "" : separator) + show(item);
  return text;
}

template <class Items, class Show>
std::string json_array(const Items& items, Show show) {
  return '[' + joined(items, ", ", show) + ']';
}

using Members = std::vector<std::pair<std::string, std::string>>;

std::string json_object(const Members& members) {
  return '{' + joined(members, ", ", [](const auto& m) { return quoted(m.first) + ": " + m.second; }) + '}';
}

Members timing_members(const char* name_key, const Timing& timing, const Ceilings& ceilings) {
  const Rates rate = rates(timing, ceilings);
  return {{name_key, quoted(timing.name)},           {"ms", number(timing.ms)},
          {"min_ms", number(timing.min_ms)},         {"max_ms", number(timing.max_ms)},
          {"spread", number(timing.spread)},         {"samples", number(timing.samples)},
          {"gflop_per_s", number(rate.gflop_per_s)}, {"gb_per_s", number(rate.gb_per_s)},
          {"ceiling_share", number(rate.share)}};
}

std::string json_region(const RegionTimes& region) {
  return json_object({{"name", quoted(region.name)},
                      {"calls", number(region.calls)},
                      {"seconds", number(region.mean)},
                      {"min_seconds", number(region.min)},
                      {"max_seconds", number(region.max)},
                      {"children", json_array(region.children, json_region)}});
}

std::string json_check(const Check& check) {
  return json_object({{"name", quoted(check.name)},
                      {"passed", check.passed() ? "true" : "false"},
                      {"error", number(check.error)},
                      {"tolerance", number(check.tolerance)}});
}

using IndentedRegions = std::vector<std::pair<std::string, const RegionTimes*>>;

void indent(const std::vector<RegionTimes>& regions, int depth, IndentedRegions& rows) {
  for (const RegionTimes& region : regions) {
    rows.emplace_back(std::string(2 * depth, ' ') + region.name, &region);
    indent(region.children, depth + 1, rows);
  }
}

// The layout of Caliper's runtime-report, with host threads in the place of ranks.
std::string region_table() {
  const std::vector<RegionTimes> regions = region_times();
  IndentedRegions rows;
  indent(regions, 0, rows);
  int width = 4;
  for (const auto& row : rows) width = std::max(width, int(row.first.size()));
  std::string text = format("%-*s Min time/rank Max time/rank Avg time/rank Time %%\n", width, "Path");
  for (const auto& [path, region] : rows)
    text += format("%-*s %13.6f %13.6f %13.6f %10.6f\n", width, path.c_str(), region->min, region->max,
                   region->mean, 100 * region->mean / regions.front().mean);
  return text;
}

std::string cell(double value, int decimals, const char* unit = "") {
  return std::isfinite(value) ? format("%.*f%s", decimals, value, unit) : "-";
}

std::string timing_table(const Result& result, const Ceilings& ceilings) {
  int width = result.timing.name.size();
  for (const Timing& stage : result.stages) width = std::max(width, int(stage.name.size()) + 2);
  const auto row = [&](const std::string& name, const Timing& timing) {
    const Rates rate = rates(timing, ceilings);
    return format("%-*s %11.4f %7.1f%% %10s %9s %10s\n", width, name.c_str(), timing.ms, 100 * timing.spread,
                  cell(rate.gflop_per_s, 1).c_str(), cell(rate.gb_per_s, 1).c_str(),
                  cell(100 * rate.share, 0, "%").c_str());
  };
  std::string text = format("%-*s     ms/step   spread    Gflop/s      GB/s of ceiling\n", width, "");
  text += row(result.timing.name, result.timing);
  for (const Timing& stage : result.stages) text += row("  " + stage.name, stage);
  if (ceilings.gflop_per_s > 0 || ceilings.gb_per_s > 0)
    text += format("%-*s %31s %9s\n", width, "ceiling", cell(if_positive(ceilings.gflop_per_s), 1).c_str(),
                   cell(if_positive(ceilings.gb_per_s), 1).c_str());
  return text;
}

std::string value_line(const Value& value) {
  constexpr std::size_t most_shown = 8;
  const std::size_t count = value.numbers.size();
  const std::vector<double> shown(value.numbers.begin(), value.numbers.begin() + std::min(count, most_shown));
  return value.name + " = " + joined(shown, " ", [](double x) { return format("%.15g", x); }) +
         (count > most_shown ? format(" ... (%zu in all; --json has them)\n", count) : "\n");
}

std::string notes(const Result& result) {
  return joined(result.notes, "", [](const std::string& note) { return "note: " + note + '\n'; });
}

} // namespace

bool all_checks_passed(const Run& run) {
  const std::vector<Check>& checks = run.result().checks;
  return std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.passed(); });
}

std::string text_report(const Run& run, const Ceilings& ceilings) {
  const Result& result = run.result();
  if (!result.measurable) return run.kernel + " on " + device().name + ": not measurable\n" + notes(result);
  const char* verdict = !run.verifying ? "not verified" : all_checks_passed(run) ? "verified" : "FAILED";
  std::string text = run.kernel + " on " + device().name + ": " + verdict + '\n';
  text += joined(run.params.entries(), " ", [](const auto& p) { return p.spec->name + ('=' + p.value); });
  text += "\n\n" + timing_table(result, ceilings) + '\n';
  for (const Value& value : result.values) text += value_line(value);
  for (const Check& check : result.checks)
    text += format("%s: %s (error %.2g, tolerance %.2g)\n", check.passed() ? "passed" : "FAILED",
                   check.name.c_str(), check.error, check.tolerance);
  return text + notes(result) + '\n' + region_table();
}

std::string json_report(const Run& run, const Ceilings& ceilings) {
  const Result& result = run.result();
  Members params, values;
  for (const Params::Entry& param : run.params.entries())
    params.emplace_back(param.spec->name, quoted(param.value));
  for (const Value& value : result.values)
    values.emplace_back(value.name,
                        value.is_list ? json_array(value.numbers, number) : number(value.numbers[0]));
  const auto stage = [&](const Timing& timing) {
    return json_object(timing_members("name", timing, ceilings));
  };

  Members members = timing_members("kernel", result.timing, ceilings);
  members.insert(members.end(),
                 {{"verified", result.checks.empty()    ? "null"
                               : all_checks_passed(run) ? "true"
                                                        : "false"},
                  {"measurable", result.measurable ? "true" : "false"},
                  {"family", quoted(declaration.family)},
                  {"backend", quoted(device().backend)},
                  {"device", quoted(device().name)},
                  {"params", json_object(params)},
                  {"values", json_object(values)},
                  {"stages", json_array(result.stages, stage)},
                  {"checks", json_array(result.checks, json_check)},
                  {"ceilings", json_object({{"gflop_per_s", number(if_positive(ceilings.gflop_per_s))},
                                            {"gb_per_s", number(if_positive(ceilings.gb_per_s))}})},
                  {"notes", json_array(result.notes, quoted)},
                  {"regions", json_array(region_times(), json_region)}});
  return json_object({{"format", "1"}, {"results", '[' + json_object(members) + ']'}}) + '\n';
}

} // namespace gputune
