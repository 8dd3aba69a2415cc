#include "qmc/bench.hpp"

namespace gputune {

std::vector<Kernel> family_kernels() {
  return {{"spline", qmc::run_spline},
          {"distance", qmc::run_distance},
          {"jastrow", qmc::run_jastrow},
          {"delayed-update", qmc::run_delayed_update},
          {"qmc", qmc::run_qmc}};
}

} // namespace gputune
