#include "qmc/bench.hpp"

namespace gputune {

std::vector<Kernel> family_kernels() { return {{"spline", qmc::run_spline}}; }

} // namespace gputune
