#pragma once

namespace gputune {

// What this machine reaches on a plain copy (bytes read plus written) and on plain multiply-adds.
// A ceiling that was not measured is 0.
struct Ceilings {
  double gb_per_s = 0;
  double gflop_per_s = 0;
};

double measure_gb_per_s();
double measure_gflop_per_s(bool single_precision);

} // namespace gputune
