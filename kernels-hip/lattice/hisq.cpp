#include "lattice/hisq.hpp"

#include "lattice/link_kernels.hpp"
#include "lattice/nest_gradient.hpp"

#include <algorithm>
#include <array>

namespace gputune::lattice {
namespace {

std::array<int, 3> others(int mu) { return {transverse(mu, 0), transverse(mu, 1), transverse(mu, 2)}; }

// The Lepage term joins the other paths if the ratio of its weight to c7 is moderate. Otherwise that ratio
// would magnify rounding errors, and the term gets a nest of its own.
std::vector<NestWeights> nests_for(const PathWeights& c) {
  const double one = c.one - 6 * c.lepage;
  if (c.lepage == 0) return {{one, c.three, c.five, c.seven, 1, 0}};
  if (std::max(std::abs(c.five), std::abs(c.lepage) / 16) >= 16 * std::abs(c.seven))
    return {{one, c.three, c.five, c.seven, 1, 0}, {0, 0, 0, 1, 0, c.lepage}};
  const double repeated = c.lepage / c.seven;
  return {{one, c.three - repeated * c.five, c.five, c.seven, 1, repeated}};
}

} // namespace

// The nested staples of one direction mu, and the twelve planes that hold them and their adjoints.
class Hisq::Nest {
public:
  Nest(const Hisq& hisq, const NestWeights& weights, const Links& links, int mu)
      : hisq_(hisq), c_(weights), links_(links), mu_(mu) {}

  // Computes the inner level and, given a source, the adjoint of the outer one.
  void build_first_level(const Plane* source) const {
    Pass pass;
    for (int nu : others(mu_)) {
      pass.add(Output{mu_, plane(inner, nu)});
      pass.add(Term{c_.five, links_[mu_]});
      pass.add(around(c_.seven, nu, links_[mu_]));
      if (!source) continue;
      pass.add(Output{mu_, plane(outer_adjoint, nu)});
      pass.add(around(1, nu, *source));
    }
    // These outputs are short, so a wave takes two of them.
    Grid grid = hisq_.grid_;
    if (source) grid.waves = (grid.waves + 1) / 2;
    launch_pass(grid, pass);
  }

  // Computes the outer level from the first, and on request the adjoint of the inner one.
  void build_second_level(bool with_adjoint) const {
    Pass pass;
    for (int nu : others(mu_)) {
      add_middle_level(pass, outer, inner, nu);
      pass.add(Term{c_.three, links_[mu_]});
      if (with_adjoint) add_middle_level(pass, inner_adjoint, outer_adjoint, nu);
    }
    launch_pass(hisq_.grid_, pass);
  }

  FirstLevel first_level(const Plane& source) const {
    FirstLevel level{{}, source};
    for (int rank = 0; rank < 3; ++rank) {
      level.planes[FirstLevel::inner][rank] = plane(inner, transverse(mu_, rank));
      level.planes[FirstLevel::outer_adjoint][rank] = plane(outer_adjoint, transverse(mu_, rank));
    }
    return level;
  }

  Pass fat_link(const Plane& fat) const {
    Pass pass;
    pass.add(Output{mu_, fat});
    pass.add(Term{c_.one, links_[mu_]});
    for (int nu : others(mu_)) pass.add(around(1, nu, plane(outer, nu)));
    return pass;
  }

  // The links along mu have their gradient from the adjoint lines. The others are the sides of plaquettes,
  // and the gradient of a side is itself a staple along mu. It needs both levels.
  Pass whole_gradient(const Plane& source, const Links& gradient, bool adds) const {
    Pass pass;
    const auto start = [&](int direction) {
      pass.add(Output{direction, gradient[direction]});
      if (adds) pass.add(Term{1, gradient[direction]});
    };
    start(mu_);
    pass.add(Term{c_.one, source});
    for (int nu : others(mu_)) {
      pass.add(around(c_.seven, nu, plane(inner_adjoint, nu)));
      pass.add(Term{c_.five, plane(inner_adjoint, nu)});
      pass.add(Term{c_.three, plane(outer_adjoint, nu)});
    }
    for (int nu : others(mu_)) {
      start(nu);
      const auto add_rungs = [&](double weight, const Plane& one, const Plane& other) {
        pass.add(Staples{weight, mu_, one, links_[nu], other});
        pass.add(Staples{weight, mu_, other, links_[nu], one});
      };
      add_rungs(c_.seven, plane(inner_adjoint, nu), links_[mu_]);
      add_rungs(1, source, plane(outer, nu));
      for (int rho : others(mu_))
        if (rho != nu) add_rungs(c_.across, plane(outer_adjoint, rho), plane(inner, remaining(nu, rho)));
    }
    return pass;
  }

private:
  enum Level { inner, outer_adjoint, outer, inner_adjoint };

  // The first level of a direction takes other planes than that of the one before, which is still being read.
  Plane plane(Level level, int nu) const { return hisq_.work_[nu - (nu > mu_)][(level + 2 * mu_) % 4]; }
  int remaining(int nu, int rho) const { return 6 - mu_ - nu - rho; }
  Staples around(double weight, int nu, const Plane& middle) const {
    return {weight, nu, links_[nu], middle, links_[nu]};
  }

  void add_middle_level(Pass& pass, Level to, Level from, int nu) const {
    pass.add(Output{mu_, plane(to, nu)});
    if (c_.repeated != 0) pass.add(Term{c_.repeated, plane(from, nu)});
    for (int rho : others(mu_))
      if (rho != nu) pass.add(around(c_.across, rho, plane(from, remaining(nu, rho))));
  }

  const Hisq& hisq_;
  NestWeights c_;
  const Links& links_;
  int mu_;
};

Hisq::Hisq(const Grid& grid)
    : grid_(grid), work_{{grid, 18}, {grid, 18}, {grid, 18}},
      whole_gradient_(grid, 2 * GroupGradient::reals) {
  for (int mu = 0; mu < 4; ++mu) {
    char* first = static_cast<char*>(whole_gradient_[mu].data);
    gradient_.at_start[0].along[mu] = {first, GroupGradient::reals};
    gradient_.at_start[1].along[mu] = {first + Field::plane_bytes(grid, GroupGradient::reals),
                                       GroupGradient::reals};
  }
  for (int part = 2; part < GroupGradient::parts_at_start; ++part)
    gradient_.at_start[part] = other_parts_.emplace_back(grid, GroupGradient::reals);
  for (Links& part : gradient_.at_end) part = other_parts_.emplace_back(grid, GroupGradient::reals);
}

void Hisq::fatten(const PathWeights& weights, const Links& links, const Links& fat) const {
  for (int mu = 0; mu < 4; ++mu) {
    const Nest nest(*this, {weights.one, weights.three, weights.five, weights.seven, 1, 0}, links, mu);
    nest.build_first_level(nullptr);
    nest.build_second_level(false);
    launch_pass(grid_, nest.fat_link(fat[mu]));
  }
}

void Hisq::staples_gradient(const PathWeights& weights, const Links& links, const Links& source) const {
  bool is_first_nest = true;
  for (const NestWeights& nest_weights : nests_for(weights)) {
    const auto nest = [&](int mu) { return Nest(*this, nest_weights, links, mu); };
    nest(0).build_first_level(&source[0]);
    for (int mu = 0; mu < 4; ++mu) {
      NestGradient pass{mu, links,     nest_weights, nest(mu).first_level(source[mu]),
                        {}, gradient_, is_first_nest};
      if (mu < 3) pass.next_level = nest(mu + 1).first_level(source[mu + 1]);
      launch_nest_gradient(grid_, pass);
    }
    is_first_nest = false;
  }
}

const Field& Hisq::whole_gradient(const PathWeights& weights, const Links& links, const Links& source) const {
  bool adds = false;
  for (const NestWeights& nest_weights : nests_for(weights)) {
    for (int mu = 0; mu < 4; ++mu) {
      const Nest nest(*this, nest_weights, links, mu);
      nest.build_first_level(&source[mu]);
      nest.build_second_level(true);
      launch_pass(grid_, nest.whole_gradient(source[mu], whole_gradient_, adds));
      adds = true;
    }
  }
  remove_backtracking(grid_, links, source, weights.lepage, whole_gradient_);
  return whole_gradient_;
}

} // namespace gputune::lattice
