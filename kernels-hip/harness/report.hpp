// A finished run as text and as JSON.
#pragma once

#include "harness/ceilings.hpp"
#include "harness/harness.hpp"

namespace gputune {

bool all_checks_passed(const Run& run);
std::string text_report(const Run& run, const Ceilings& ceilings);
std::string json_report(const Run& run, const Ceilings& ceilings);

} // namespace gputune
