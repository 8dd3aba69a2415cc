// The kernel behind Pass. For the two .hip files that instantiate it.
#pragma once

#include "lattice/staged_tile.hpp"
#include "lattice/staples.hpp"
#include "lattice/sweep.hpp"

namespace gputune::lattice {

// With `Su3`, links, staples and terms are all SU(3) matrices of 12 reals, and products need two rows.
template <class Real, bool Su3, Finish finish>
struct Stencil {
  using Mat = Matrix<Real>;
  using Int = Like<Real, int>;
  Pass pass;

  template <class Source = DeviceMemory>
  GT_DEVICE_INLINE void operator()(const Lattice& lattice, const SiteOf<Real>& x, int which,
                                   const Source& source = {}) const {
    const Output& output = pass.outputs[which];
    Mat sum{};
    GT_NO_UNROLL
    for (int i = output.first_staples; i < output.end_staples; ++i)
      add_staples<Su3>(sum, lattice, x, output.mu, pass.staples[i], source);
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
    if constexpr (finish == Finish::store) {
      store_full(output.result, x.index, sum);
    } else if constexpr (finish == Finish::project) {
      store<Real, Su3>(output.result, x.index, Polar<Real>(sum).special_unitary());
    } else {
      const Mat link = load<Real, Su3>(output.link, x.index);
      const Generator<Real> generator = generator_of(Real(pass.exponent.step), skew_of(sum * adjoint(link)));
      store<Real, Su3>(output.result, x.index,
                       rotated(link, generator, pass.exponent, output.generator, x.index));
    }
  }
};

template <class Real, Finish finish>
struct StagedStencil {
  Items<Site> items;
  Stencil<Real, true, finish> stencil;

  GT_DEVICE_INLINE void operator()(Block& block) const {
    const StagedTile<Real> tile(block, items, stencil.pass.gauge_field);
    items.for_each(block, [&](const Lattice& lattice, const Site& x, int which)
                              GT_ALWAYS_INLINE { stencil(lattice, x, which, tile); });
  }
};

// As many waves as fit without spilling registers, or with spills that cost less than they gain.
constexpr int most_waves(bool single, [[maybe_unused]] bool su3, [[maybe_unused]] Finish finish) {
#ifdef GT_BACKEND_ROCM
  return single ? 16 : su3 || finish == Finish::store ? 12 : 8;
#else
  return single || (su3 && finish != Finish::project) ? 16 : 12;
#endif
}

// On AMD, shared memory leaves room for no more than this.
constexpr int staged_waves = lanes_per_output == 64 ? 8 : 16;

template <class Real, bool Su3, Finish finish>
void launch_stencil(const Grid& grid, const Pass& pass) {
  constexpr int waves = most_waves(sizeof(Real) == 4, Su3, finish);
  if constexpr (GT_LATTICE_STAGE_LINKS && Su3) {
    if (pass.gauge_field[0].data)
      return launch_tiles<std::min(waves, staged_waves)>(
          grid, StagedTile<Real>::shared_bytes(grid.tiling),
          StagedStencil<Real, finish>{{grid, pass.output_count}, {pass}});
  }
  sweep<waves, SiteOf<Lanes<Real>>>(grid, pass.output_count, Stencil<Lanes<Real>, Su3, finish>{pass});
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
