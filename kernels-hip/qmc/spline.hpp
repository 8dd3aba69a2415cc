// Orbitals as tricubic B-splines on one periodic grid that all walkers share.
#pragma once

#include "portable/buffer.hpp"
#include "qmc/system.hpp"

namespace gputune::qmc {

struct SplineShape {
  int threads = 128;
  // Bytes of each knot that one pass over the walkers reads. That slice of the table should fit the cache.
  int slice_bytes = 256;
};

template <class Real>
class SplineTable {
public:
  SplineTable(const Stream& stream, const System& system, const OrbitalModel& model);

  static double bytes(const System& system, int grid) {
    return std::pow(grid + 3.0, 3) * padded(system.orbitals) * sizeof(Real);
  }

  // From positions[walker][3] to out[walker][components][padded orbitals], in Cartesian axes.
  // `components` is with_laplacian or with_hessian.
  void evaluate(const Stream& stream, const Real* positions, int walkers, int components, Real* out,
                SplineShape shape = {}) const;

private:
  Cell<Real> cell_;
  int grid_, stride_;
  Buffer<Real> coefficients_; // [grid + 3][grid + 3][grid + 3][stride], starting at knot -1
};

} // namespace gputune::qmc
