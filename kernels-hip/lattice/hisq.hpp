// The HISQ fat links and their derivatives, as sequences of launches.
#pragma once

#include "lattice/field.hpp"
#include "lattice/nest_gradient.hpp"
#include "lattice/updates.hpp"

#include <vector>

namespace gputune::lattice {

// Let T_nu X be the two staples along nu around a field X on the links along mu. The paths nest:
//
//   inner_sigma = c5 U + c7 T_sigma U
//   outer_nu    = c3 U + sum over rho of T_rho inner_sigma      (sigma being the remaining direction)
//   fat         = c1 U + sum over nu of T_nu outer_nu
//
// The gradient runs through the same three lines backwards, and T_nu is its own adjoint.
//
// T_nu T_nu U is the two Lepage paths along nu, plus two paths that go out and straight back, each of which
// is U because links are unitary. So the Lepage term needs no staples of its own: outer_nu gains a multiple
// of inner_nu, and c1 and c3 are corrected for what else that brings in.
class Hisq {
public:
  static constexpr int gradient_parts = GroupGradient::parts_at_start + GroupGradient::parts_at_end;
  static constexpr int reals_per_link = 3 * 18 + gradient_parts * GroupGradient::reals;

  explicit Hisq(const Grid& grid);

  // Without the Lepage term, which the first level does not have.
  void fatten(const PathWeights& weights, const Links& links, const Links& fat) const;

  // Leaves in gradient() the g of S = sum of Re tr(fat source^dagger), such that
  // dS = sum of Re tr(dU g^dagger) for every dU that keeps the links unitary.
  void staples_gradient(const PathWeights& weights, const Links& links, const Links& source) const;
  const GroupGradient& gradient() const { return gradient_; }

  // The g for any dU, which is what QUDA has before it completes a force. No force needs it, and it takes
  // longer. It and gradient() overwrite each other.
  const Field& whole_gradient(const PathWeights& weights, const Links& links, const Links& source) const;

  // A field that is free between calls.
  const Field& spare() const { return work_[0]; }

private:
  class Nest;

  const Grid& grid_;
  Field work_[3];
  Field whole_gradient_; // also holds the first two parts of gradient_
  std::vector<Field> other_parts_;
  GroupGradient gradient_;
};

} // namespace gputune::lattice
