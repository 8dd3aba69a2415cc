// Slow matrix elements that share no arithmetic with the kernels.
#pragma once

#include "events.hpp"
#include "model.hpp"

namespace gputune::amplitude {

double reference_leptons(const Point& event, const Model<long double>& model);
// For a top pair and `Count` gluons, the two incoming ones included.
template <int Count>
double reference_tops(const Point& event, const Model<long double>& model);

} // namespace gputune::amplitude
