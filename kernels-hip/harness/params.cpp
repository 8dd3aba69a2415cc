#include "harness/params.hpp"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <string_view>

namespace gputune {
namespace {

bool lists(const std::string& words, const std::string& word) {
  return word.find(' ') == std::string::npos &&
         (' ' + words + ' ').find(' ' + word + ' ') != std::string::npos;
}

std::string with_commas(std::string_view words) {
  std::string text;
  for (const char c : words) text += c == ' ' ? std::string(", ") : std::string(1, c);
  return text;
}

bool is_number_in_range(const ParamSpec& spec, const std::string& value, bool whole) {
  if (value.empty() || value.find_first_not_of("+-.0123456789eE") != std::string::npos) return false;
  char* end = nullptr;
  errno = 0;
  const double number = whole ? std::strtoll(value.c_str(), &end, 10) : std::strtod(value.c_str(), &end);
  if (*end || errno || !std::isfinite(number)) return false;
  return (!*spec.min || number >= std::atof(spec.min)) && (!*spec.max || number <= std::atof(spec.max));
}

void validate(const ParamSpec& spec, const std::string& value) {
  const std::string_view type = spec.type;
  const auto refuse = [&](const std::string& wanted) {
    throw UsageError(std::string(spec.name) + " is '" + value + "': use " + wanted);
  };
  const std::string choices = type == "boolean" ? "true false" : spec.choices;
  if (!choices.empty() && !lists(choices, value)) refuse("one of " + with_commas(choices));
  if (type != "integer" && type != "real") return;
  if (is_number_in_range(spec, value, type == "integer")) return;
  std::string wanted = type == "integer" ? "a whole number" : "a number";
  if (*spec.min) wanted += std::string(" from ") + spec.min;
  if (*spec.max) wanted += std::string(" up to ") + spec.max;
  refuse(wanted);
}

} // namespace

Params::Params(const std::string& kernel, const std::vector<std::string>& assignments) {
  std::string names;
  for (const ParamSpec* spec = declaration.first; spec != declaration.last; ++spec) {
    if (*spec->kernels && !lists(spec->kernels, kernel)) continue;
    entries_.push_back({spec, !on_gpu && *spec->cpu_fallback ? spec->cpu_fallback : spec->fallback, false});
    names += (names.empty() ? "" : " ") + std::string(spec->name);
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError("'" + assignment + "' has no value: write NAME=VALUE");
    const std::string name = assignment.substr(0, equals);
    if (!lists(names, name))
      throw UsageError(kernel + " has no parameter '" + name + "': use one of " + with_commas(names));
    for (Entry& entry : entries_) {
      if (name != entry.spec->name) continue;
      entry = {entry.spec, assignment.substr(equals + 1), true};
      validate(*entry.spec, entry.value);
    }
  }
}

const Params::Entry& Params::entry(const std::string& name) const {
  for (const Entry& entry : entries_)
    if (name == entry.spec->name) return entry;
  throw std::logic_error("family.json does not declare '" + name + "' for this kernel");
}

Index Params::integer(const std::string& name) const { return std::stoll(text(name)); }
double Params::real(const std::string& name) const { return std::stod(text(name)); }

bool Params::single_precision() const {
  for (const Entry& entry : entries_)
    if (std::string_view(entry.spec->name) == "precision") return entry.value == "single";
  return false;
}

} // namespace gputune
