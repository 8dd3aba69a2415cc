#include "lattice/reference.hpp"

#include <algorithm>

namespace gputune::lattice::reference {
namespace {

// Weighted paths, by the direction of the link that they replace.
using Paths = std::array<std::vector<std::pair<double, Path>>, 4>;

Paths fat_paths(const PathWeights& c) {
  Paths paths;
  const auto across = [](std::initializer_list<int> used) {
    Path steps;
    for (int step : {1, -1, 2, -2, 3, -3, 4, -4})
      if (std::none_of(used.begin(), used.end(), [&](int u) { return std::abs(u) == std::abs(step); }))
        steps.push_back(step);
    return steps;
  };
  for (int m = 1; m <= 4; ++m) {
    const auto add = [&](double weight, const Path& path) {
      if (weight != 0) paths[m - 1].emplace_back(weight, path);
    };
    add(c.one, {m});
    for (int n : across({m})) {
      add(c.three, {n, m, -n});
      add(c.lepage, {n, n, m, -n, -n});
      for (int r : across({m, n})) {
        add(c.five, {n, r, m, -r, -n});
        for (int s : across({m, n, r})) add(c.seven, {n, r, s, m, -s, -r, -n});
      }
    }
  }
  return paths;
}

Paths long_paths(const PathWeights& c) {
  Paths paths;
  for (int m = 1; m <= 4; ++m) paths[m - 1].emplace_back(c.naik, Path{m, m, m});
  return paths;
}

LinkField path_sum(const Paths& paths, const LinkField& links) {
  return [=](const Point& x, int mu) {
    Mat sum{};
    for (const auto& [weight, path] : paths[mu]) sum = sum + weight * walk(links, x, path);
    return sum;
  };
}

// The gradient of the sum of Re tr(path_sum source^dagger): every path that crosses the link, cut open there.
LinkField gradient(const Paths& paths, const LinkField& links, const LinkField& source) {
  return [=](const Point& x, int nu) {
    Mat sum{};
    for (int mu = 0; mu < 4; ++mu) {
      for (const auto& [weight, path] : paths[mu]) {
        for (auto cut = path.begin(); cut != path.end(); ++cut) {
          if (std::abs(*cut) != nu + 1) continue;
          const Path before(path.begin(), cut), after(cut + 1, path.end());
          const Point entry = *cut > 0 ? x : moved(x, nu + 1);
          Point start = entry;
          for (int step : before) start = moved(start, -step);
          const Mat rest =
              product(product(walk(links, moved(entry, *cut), after), adjoint(source(start, mu))),
                      walk(links, start, before));
          sum = sum + weight * (*cut > 0 ? adjoint(rest) : rest);
        }
      }
    }
    return sum;
  };
}

LinkField unitarised(const Lattice& lattice, const LinkField& fat) {
  return remembered(lattice, [=](const Point& x, int mu) { return unitary_part(fat(x, mu)); });
}

LinkField outer_gradient(const Action& action, const LinkField& links) {
  return [fat = gradient(fat_paths(action.weights), links, action.source),
          naik = gradient(long_paths(action.weights), links, action.long_source)](const Point& x, int mu) {
    return fat(x, mu) + naik(x, mu);
  };
}

// The unitary part is the gradient of the nuclear norm, so its derivative is its own adjoint.
LinkField chain_gradient(const Lattice& lattice, const Action& action, const LinkField& links) {
  const LinkField fat = remembered(lattice, path_sum(fat_paths(fat7), links));
  const LinkField outer = outer_gradient(action, unitarised(lattice, fat));
  const LinkField pulled = [=](const Point& x, int mu) {
    return unitary_part_derivative(fat(x, mu), outer(x, mu));
  };
  return gradient(fat_paths(fat7), links, remembered(lattice, pulled));
}

} // namespace

double action_value(const Lattice& lattice, const Action& action, const LinkField& links) {
  const LinkField inputs = action.two_levels ? unitarised(lattice, path_sum(fat_paths(fat7), links)) : links;
  const LinkField fat = path_sum(fat_paths(action.weights), inputs),
                  naik = path_sum(long_paths(action.weights), inputs);
  double sum = 0;
  for (int site = 0; site < lattice.volume; ++site) {
    const Point x = point_at(lattice, site);
    for (int mu = 0; mu < 4; ++mu)
      sum += inner(fat(x, mu), action.source(x, mu)) + inner(naik(x, mu), action.long_source(x, mu));
  }
  return sum;
}

LinkField force(const Lattice& lattice, const Action& action, const LinkField& links) {
  const LinkField total =
      action.two_levels ? chain_gradient(lattice, action, links) : outer_gradient(action, links);
  return [=](const Point& x, int mu) {
    return traceless_antihermitian(product(links(x, mu), adjoint(total(x, mu))));
  };
}

} // namespace gputune::lattice::reference
