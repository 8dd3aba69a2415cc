#include "lattice/hisq.hpp"

#include "lattice/link_kernels.hpp"

#include <array>

namespace gputune::lattice {
namespace {

std::array<int, 3> others(int mu) { return {(mu + 1) % 4, (mu + 2) % 4, (mu + 3) % 4}; }

// The gradient of Re tr((T_nu q) p^dagger) with respect to the sides of the staples, which is itself a
// sum of staples along mu.
void add_side_gradient(Pass& pass, double weight, int mu, const Plane& p, const Plane& side, const Plane& q,
                       int side_length = 1) {
  pass.add(Staples{weight, mu, p, side, q, 1, side_length});
  pass.add(Staples{weight, mu, q, side, p, 1, side_length});
}

} // namespace

// The nested staples of one direction mu, and the twelve planes that hold them and their adjoints.
class Hisq::Nest {
public:
  Nest(const Hisq& hisq, const PathWeights& weights, const Links& links, int mu)
      : hisq_(hisq), c_(weights), links_(links), mu_(mu) {}

  // Computes the inner and outer levels and, given a source, their adjoints.
  void build(const Plane* source) const {
    Pass first, second;
    for (int nu : others(mu_)) {
      first.add(Output{mu_, plane(inner, nu)});
      first.add(Term{c_.five, links_[mu_]});
      first.add(around(c_.seven, nu, links_[mu_]));
      add_middle_level(second, outer, inner, nu);
      second.add(Term{c_.three, links_[mu_]});
      if (!source) continue;
      first.add(Output{mu_, plane(outer_adjoint, nu)});
      first.add(around(1, nu, *source));
      add_middle_level(second, inner_adjoint, outer_adjoint, nu);
    }
    launch_pass(hisq_.grid_, first);
    launch_pass(hisq_.grid_, second);
  }

  Pass fat_link(const Plane& fat) const {
    Pass pass;
    pass.add(Output{mu_, fat});
    pass.add(Term{c_.one, links_[mu_]});
    for (int nu : others(mu_)) pass.add(around(1, nu, plane(outer, nu)));
    return pass;
  }

  Pass gradient(const Plane& source, const Links& gradient, bool accumulates) const {
    Pass pass;
    const auto start = [&](int direction) {
      pass.add(Output{direction, gradient[direction]});
      if (accumulates) pass.add(Term{1, gradient[direction]});
    };
    start(mu_);
    pass.add(Term{c_.one, source});
    for (int nu : others(mu_)) {
      pass.add(Term{c_.three, plane(outer_adjoint, nu)});
      pass.add(Term{c_.five, plane(inner_adjoint, nu)});
      pass.add(around(c_.seven, nu, plane(inner_adjoint, nu)));
    }
    for (int nu : others(mu_)) {
      start(nu);
      add_side_gradient(pass, 1, mu_, source, links_[nu], plane(outer, nu));
      for (int rho : others(mu_))
        if (rho != nu)
          add_side_gradient(pass, 1, mu_, plane(outer_adjoint, rho), links_[nu],
                            plane(inner, remaining(nu, rho)));
      add_side_gradient(pass, c_.seven, mu_, plane(inner_adjoint, nu), links_[nu], links_[mu_]);
    }
    return pass;
  }

private:
  enum Level { inner, outer, inner_adjoint, outer_adjoint };

  Plane plane(Level level, int nu) const { return hisq_.work_[nu - (nu > mu_)][level]; }
  int remaining(int nu, int rho) const { return 6 - mu_ - nu - rho; }
  Staples around(double weight, int nu, const Plane& middle) const {
    return {weight, nu, links_[nu], middle, links_[nu]};
  }

  void add_middle_level(Pass& pass, Level to, Level from, int nu) const {
    pass.add(Output{mu_, plane(to, nu)});
    for (int rho : others(mu_))
      if (rho != nu) pass.add(around(1, rho, plane(from, remaining(nu, rho))));
  }

  const Hisq& hisq_;
  const PathWeights& c_;
  const Links& links_;
  int mu_;
};

void Hisq::fatten(const PathWeights& weights, const Links& links, const Links& fat) const {
  for (int mu = 0; mu < 4; ++mu) {
    const Nest nest(*this, weights, links, mu);
    nest.build(nullptr);
    launch_pass(grid_, nest.fat_link(fat[mu]));
  }
}

void Hisq::staples_gradient(const PathWeights& weights, const Links& links, const Links& source,
                            const Links& gradient) const {
  for (int mu = 0; mu < 4; ++mu) {
    const Nest nest(*this, weights, links, mu);
    nest.build(&source[mu]);
    launch_pass(grid_, nest.gradient(source[mu], gradient, mu > 0));
  }
  if (weights.lepage != 0) add_lepage_gradient(weights.lepage, links, source, gradient);
}

// A Lepage path is a staple whose sides are pairs of links.
void Hisq::add_lepage_gradient(double weight, const Links& links, const Links& source,
                               const Links& gradient) const {
  const Links &pairs = work_[0], &pair_gradient = work_[1];
  Pass sides, total;
  for (int mu = 0; mu < 4; ++mu) {
    sides.add(Output{mu, pair_gradient[mu]});
    total.add(Output{mu, gradient[mu], links[mu], pair_gradient[mu]});
    total.add(Term{1, gradient[mu]});
    for (int nu : others(mu)) {
      add_side_gradient(sides, weight, nu, source[nu], pairs[mu], links[nu], 2);
      total.add(Staples{weight, nu, pairs[nu], source[mu], pairs[nu], 2, 1});
    }
  }
  multiply_pairs(grid_, links, pairs);
  launch_pass(grid_, sides);
  launch_pass(grid_, total);
}

} // namespace gputune::lattice
