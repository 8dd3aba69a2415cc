// The kernel behind Pass. For the two .hip files that instantiate it.
#pragma once

#include "lattice/stencil.hpp"
#include "lattice/sweep.hpp"

namespace gputune::lattice {

// With `Su3`, links, staples and terms are all SU(3) matrices of 12 reals, and products need two rows.
template <class Real, bool Su3, Finish finish>
struct Stencil {
  using Mat = Matrix<Real>;
  using Int = Like<Real, int>;
  Pass pass;

  GT_DEVICE_INLINE void operator()(const Lattice& lattice, const SiteOf<Real>& x, int which) const {
    const Output& output = pass.outputs[which];
    Mat sum{};
    GT_NO_UNROLL
    for (int i = output.first_staples; i < output.end_staples; ++i) {
      const Staples& s = pass.staples[i];
      const Int along = lattice.offset(x, output.mu, s.middle_length);
      const Int above = x.index + lattice.offset(x, s.nu, s.side_length);
      const Int below = x.index + lattice.offset(x, s.nu, -s.side_length);
      add_staple<true>(sum, s, x.index, above, x.index + along);
      add_staple<false>(sum, s, below, below, below + along);
    }
    if constexpr (finish != Finish::exponentiate) {
      GT_NO_UNROLL
      for (int i = output.first_term; i < output.end_term; ++i)
        sum = sum + Real(pass.terms[i].weight) * load<Real, Su3>(pass.terms[i].plane, x.index);
    }
    if (finish != Finish::project && output.pairs.data) {
      const Int ahead = x.index + lattice.offset(x, output.mu, 1);
      const Int behind = x.index + lattice.offset(x, output.mu, -1);
      sum = add_product(sum, load_full<Real>(output.pairs, x.index),
                        adjoint(load<Real, Su3>(output.link, ahead)));
      sum = add_product(sum, adjoint(load<Real, Su3>(output.link, behind)),
                        load_full<Real>(output.pairs, behind));
    }
    if constexpr (finish == Finish::store)
      store_full(output.result, x.index, sum);
    else if constexpr (finish == Finish::project)
      store<Real, Su3>(output.result, x.index, Polar<Real>(sum).special_unitary());
    else
      store<Real, Su3>(output.result, x.index, rotated(output, x.index, sum));
  }

private:
  template <bool upper>
  static GT_DEVICE_INLINE void add_staple(Mat& sum, const Staples& s, Int left_site, Int middle_site,
                                          Int right_site) {
    const Slot<Real, Su3> left(s.left, left_site), middle(s.middle, middle_site), right(s.right, right_site);
    const Mat a = left.fetch(), b = middle.fetch(), c = right.fetch();
    const Mat corner = (upper ? left.expand(a) : adjoint(left.expand(a))) * middle.expand(b);
    const Mat last = upper ? adjoint(right.expand(c)) : right.expand(c);
    const Real weight = Real(s.weight);
    if constexpr (Su3) {
      const Row<Real> first = weight * (corner[0] * last), second = corner[1] * last;
      sum = {{sum[0] + first, sum[1] + weight * second, add_cross(sum[2], first, second)}};
    } else {
      sum = add_product(sum, weight * corner, last);
    }
#ifdef __HIP_DEVICE_COMPILE__
    // Clang would put off these products until after the next staple's reads, and run out of registers.
    GT_UNROLL
    for (int k = 0; k < 9; ++k) asm volatile("" : "+v"(sum[k / 3][k % 3].re), "+v"(sum[k / 3][k % 3].im));
#endif
  }

  GT_DEVICE_INLINE Mat rotated(const Output& output, Int site, const Mat& sum) const {
    const Mat link = load<Real, Su3>(output.link, site);
    const Slot<Real> kept({output.generator.data, 8}, site);
    Generator<Real> generator = generator_of(sum * adjoint(link));
    if (pass.carry != 0) generator = generator + Real(pass.carry) * kept.load_generator();
    if (pass.keeps_generator) kept.store(generator);
    const Mat result = exponential(Real(pass.step) * generator) * link;
    // Once in a step is enough.
    return from_two_rows(pass.keeps_generator ? result : renormalised(result));
  }
};

// As many waves as fit without spilling registers, or on NVIDIA with spills that cost less than they gain.
constexpr int most_waves(bool single, bool su3, [[maybe_unused]] Finish finish) {
#ifdef GT_BACKEND_ROCM
  return single ? 16 : su3 ? 12 : 8;
#else
  return single || (su3 && finish != Finish::project) ? 16 : 12;
#endif
}

template <class Real, bool Su3, Finish finish>
void launch_stencil(const Grid& grid, const Pass& pass) {
  sweep<most_waves(sizeof(Real) == 4, Su3, finish), SiteOf<Lanes<Real>>>(
      grid, pass.output_count, Stencil<Lanes<Real>, Su3, finish>{pass});
}

template <class Real, bool Su3>
void launch_stencil(const Grid& grid, const Pass& pass) {
  switch (pass.finish) {
  case Finish::store:
    return launch_stencil<Real, Su3, Finish::store>(grid, pass);
  case Finish::project:
    return launch_stencil<Real, Su3, Finish::project>(grid, pass);
  case Finish::exponentiate:
    return launch_stencil<Real, Su3, Finish::exponentiate>(grid, pass);
  }
}

template <class Real>
void launch_pass(const Grid& grid, const Pass& pass) {
  pass.staples[0].left.reals == 12 ? launch_stencil<Real, true>(grid, pass)
                                   : launch_stencil<Real, false>(grid, pass);
}

} // namespace gputune::lattice
