#pragma once

#include "harness/harness.hpp"
#include "lattice/updates.hpp"

namespace gputune::lattice {

void run_smearing(Run& run, Method method);
// The force of one level of fat and long links, or of the whole HISQ chain.
void run_force(Run& run, bool two_levels);

} // namespace gputune::lattice
