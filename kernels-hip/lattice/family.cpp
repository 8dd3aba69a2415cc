#include "lattice/benchmarks.hpp"

std::vector<gputune::Kernel> gputune::family_kernels() {
  using namespace lattice;
  return {{"ape", [](Run& run) { run_smearing(run, Method::ape); }},
          {"stout", [](Run& run) { run_smearing(run, Method::stout); }},
          {"ovrimp-stout", [](Run& run) { run_smearing(run, Method::over_improved); }},
          {"hyp", [](Run& run) { run_smearing(run, Method::hyp); }},
          {"wilson-flow", [](Run& run) { run_smearing(run, Method::wilson_flow); }},
          {"symanzik-flow", [](Run& run) { run_smearing(run, Method::symanzik_flow); }},
          {"hisq-force", [](Run& run) { run_force(run, false); }},
          {"hisq-chain", [](Run& run) { run_force(run, true); }}};
}
