// The physics parameters, shared by the kernels and their references.
#pragma once

#include <vector>

namespace gputune::lattice {

enum class Method { ape, stout, over_improved, hyp, wilson_flow, symanzik_flow };

struct Update {
  Method method;
  int ignored = 4; // a direction, or 4 for none
  double alpha = 0, rho = 0, epsilon = 0;
  double alpha1 = 0, alpha2 = 0, alpha3 = 0;

  bool is_flow() const { return method == Method::wilson_flow || method == Method::symanzik_flow; }
  bool has_rectangles() const { return method == Method::over_improved || method == Method::symanzik_flow; }
  int dimensions() const { return ignored < 4 ? 3 : 4; }

  // The active directions, without `skipped`.
  std::vector<int> directions(int skipped = 4) const {
    std::vector<int> active;
    for (int d = 0; d < 4; ++d)
      if (d != ignored && d != skipped) active.push_back(d);
    return active;
  }
};

// The weights of the paths in a fat link and a long link.
struct PathWeights {
  double one, three, five, seven, lepage, naik;
};

// The first level of HISQ, for links that include the staggered phases.
inline constexpr PathWeights fat7{1.0 / 8, -1.0 / 16, 1.0 / 64, -1.0 / 384, 0, 0};

} // namespace gputune::lattice
