#include "lattice/link_kernels.hpp"

#include "lattice/sweep.hpp"

namespace gputune::lattice {
namespace {

template <class Real>
struct MultiplyPairs {
  Links links, pairs;

  GT_DEVICE_INLINE void operator()(const Lattice& lattice, const Site& x, int mu) const {
    const Slot<Real> here(links[mu], x.index), next(links[mu], x.index + lattice.offset(x, mu, 1));
    const Matrix<Real> first = here.fetch(), second = next.fetch();
    store(pairs[mu], x.index, here.expand(first) * next.expand(second));
  }
};

template <class Real>
struct LongLinkGradient {
  Links links, source;
  double weight;
  Links gradient;

  GT_DEVICE_INLINE void operator()(const Lattice& lattice, const Site& x, int mu) const {
    const auto at = [&](int steps) { return x.index + lattice.offset(x, mu, steps); };
    const auto back = [&](int steps) { return adjoint(load<Real>(links[mu], at(steps))); };
    const auto outer = [&](int steps) { return load_full<Real>(source[mu], at(steps)); };
    const Matrix<Real> behind = back(-1);
    const Matrix<Real> leading = add_product(outer(0) * back(2), behind, outer(-1)) * back(1);
    const Matrix<Real> sum = add_product(leading, behind, back(-2) * outer(-2));
    store_full(gradient[mu], x.index, load_full<Real>(gradient[mu], x.index) + Real(weight) * sum);
  }
};

template <class Real>
struct CompleteForce {
  Links links, gradient, force;

  GT_DEVICE_INLINE void operator()(const Lattice&, const Site& x, int mu) const {
    const Matrix<Real> g = load_full<Real>(gradient[mu], x.index);
    const Matrix<Real> q = generator_of(load<Real>(links[mu], x.index) * adjoint(g)).matrix();
    store_full(force[mu], x.index, Complex<Real>{0, 1} * q);
  }
};

template <class Real>
struct Reunitarise {
  Links fat, unitary;

  GT_DEVICE_INLINE void operator()(const Lattice&, const Site& x, int mu) const {
    store(unitary[mu], x.index, Polar<Real>(load_full<Real>(fat[mu], x.index)).unitary());
  }
};

template <class Real>
struct PullBack {
  Links fat, gradient;

  GT_DEVICE_INLINE void operator()(const Lattice&, const Site& x, int mu) const {
    const Matrix<Real> v = load_full<Real>(fat[mu], x.index);
    store_full(gradient[mu], x.index, Polar<Real>(v).pull_back(v, load_full<Real>(gradient[mu], x.index)));
  }
};

} // namespace

void multiply_pairs(const Grid& grid, const Links& links, const Links& pairs) {
  sweep_in_precision<MultiplyPairs>(grid, 4, links, pairs);
}

void add_long_link_gradient(const Grid& grid, const Links& links, const Links& source, double weight,
                            const Links& gradient) {
  sweep_in_precision<LongLinkGradient>(grid, 4, links, source, weight, gradient);
}

void complete_force(const Grid& grid, const Links& links, const Links& gradient, const Links& force) {
  sweep_in_precision<CompleteForce>(grid, 4, links, gradient, force);
}

void reunitarise(const Grid& grid, const Links& fat, const Links& unitary) {
  sweep_in_precision<Reunitarise>(grid, 4, fat, unitary);
}

void pull_back_gradient(const Grid& grid, const Links& fat, const Links& gradient) {
  sweep_in_precision<PullBack>(grid, 4, fat, gradient);
}

} // namespace gputune::lattice
