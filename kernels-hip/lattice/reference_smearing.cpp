#include "lattice/reference.hpp"

namespace gputune::lattice::reference {
namespace {

// The weighted staples and rectangles around a link.
Mat loop_sum(const Update& update, const LinkField& links, const Point& x, int mu, double staple,
             double rectangle) {
  Mat sum{};
  const int m = mu + 1;
  for (int nu : update.directions(mu)) {
    for (int n : {nu + 1, -nu - 1}) {
      sum = sum + staple * walk(links, x, {n, m, -n});
      if (!update.has_rectangles()) continue;
      for (const Path& path : {Path{n, n, m, -n, -n}, Path{n, m, m, -n, -m}, Path{-m, n, m, m, -n}})
        sum = sum + rectangle * walk(links, x, path);
    }
  }
  return sum;
}

LinkField generator(const Update& update, const LinkField& links, double staple, double rectangle) {
  return [=](const Point& x, int mu) {
    return traceless_antihermitian(
        product(loop_sum(update, links, x, mu, staple, rectangle), adjoint(links(x, mu))));
  };
}

// exp(sum of weight * generator) times the links.
LinkField rotated(const LinkField& links, const std::vector<std::pair<double, LinkField>>& generators) {
  return [=](const Point& x, int mu) {
    Mat sum{};
    for (const auto& [weight, field] : generators) sum = sum + weight * field(x, mu);
    return product(exponential(sum), links(x, mu));
  };
}

LinkField flowed(const Lattice& lattice, const Update& update, const LinkField& w0) {
  const auto z = [&](const LinkField& w) {
    return remembered(lattice, generator(update, w, update.has_rectangles() ? 5.0 / 3 : 1, -1.0 / 12));
  };
  const double e = update.epsilon;
  const LinkField z0 = z(w0), w1 = remembered(lattice, rotated(w0, {{e / 4, z0}}));
  const LinkField z1 = z(w1), w2 = remembered(lattice, rotated(w1, {{e * 8 / 9, z1}, {-e * 17 / 36, z0}}));
  return rotated(w2, {{e * 3 / 4, z(w2)}, {-e * 8 / 9, z1}, {e * 17 / 36, z0}});
}

// The links smeared within the directions of a bit mask. Each staple is made of links smeared in the
// directions outside its plane.
LinkField hyp(const Lattice& lattice, const Update& update, const LinkField& links, unsigned mask) {
  const int planes = __builtin_popcount(mask) - 1;
  if (planes == 0) return links;
  const double alpha = planes == 1 ? update.alpha3 : planes == 2 ? update.alpha2 : update.alpha1;
  std::array<LinkField, 4> without;
  for (int d = 0; d < 4; ++d)
    if (mask >> d & 1) without[d] = hyp(lattice, update, links, mask & ~(1u << d));
  return remembered(lattice, [=](const Point& x, int mu) {
    Mat sum = (1 - alpha) * links(x, mu);
    for (int nu = 0; nu < 4; ++nu) {
      if (nu == mu || !(mask >> nu & 1)) continue;
      const LinkField decorated = [&](const Point& y, int d) { return without[d == mu ? nu : mu](y, d); };
      for (int n : {nu + 1, -nu - 1}) sum = sum + alpha / (2 * planes) * walk(decorated, x, {n, mu + 1, -n});
    }
    return project_su3(sum);
  });
}

LinkField updated_everywhere(const Lattice& lattice, const Update& update, const LinkField& links) {
  const double alpha = update.alpha, epsilon = update.epsilon;
  switch (update.method) {
  case Method::ape:
    return [=](const Point& x, int mu) {
      return project_su3((1 - alpha) * links(x, mu) +
                         loop_sum(update, links, x, mu, alpha / (2 * (update.dimensions() - 1)), 0));
    };
  case Method::stout:
    return rotated(links, {{update.rho, generator(update, links, 1, 0)}});
  case Method::over_improved:
    return rotated(links,
                   {{update.rho, generator(update, links, (5 - 2 * epsilon) / 3, -(1 - epsilon) / 12)}});
  case Method::hyp:
    return hyp(lattice, update, links, 15 & ~(1u << update.ignored));
  default:
    return flowed(lattice, update, links);
  }
}

Mat field_strength(const LinkField& links, const Point& x, int mu, int nu) {
  const int m = mu + 1, n = nu + 1;
  Mat leaves{};
  for (const Path& path : {Path{m, n, -m, -n}, Path{n, -m, -n, m}, Path{-m, -n, m, n}, Path{-n, m, n, -m}})
    leaves = leaves + walk(links, x, path);
  return 0.125 * (leaves - adjoint(leaves));
}

} // namespace

LinkField updated(const Lattice& lattice, const Update& update, const LinkField& links) {
  return [=, active = updated_everywhere(lattice, update, links)](const Point& x, int mu) {
    return mu == update.ignored ? links(x, mu) : active(x, mu);
  };
}

Densities densities(const LinkField& links, const Point& x) {
  Densities total{0, 0, 0};
  Mat f[4][4];
  for (int mu = 1; mu < 4; ++mu) {
    for (int nu = 0; nu < mu; ++nu) {
      total.plaquette += trace(walk(links, x, {mu + 1, nu + 1, -mu - 1, -nu - 1})).re / 18;
      f[mu][nu] = field_strength(links, x, mu, nu);
      const Mat traceless = traceless_antihermitian(f[mu][nu]);
      total.energy -= trace(product(traceless, traceless)).re;
    }
  }
  const Mat duals = product(f[1][0], f[3][2]) - product(f[2][0], f[3][1]) + product(f[2][1], f[3][0]);
  total.charge = -trace(duals).re / (4 * M_PI * M_PI);
  return total;
}

} // namespace gputune::lattice::reference
