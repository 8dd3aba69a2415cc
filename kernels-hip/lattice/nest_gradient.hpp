// From the first level of a nest to its gradient in one launch, so that the second level never reaches device
// memory. hisq.hpp describes the nest.
//
// The action is a sum of plaquettes. Two of their sides are links along rho, `near` at x and `far` at x + mu.
// The other two, the rungs, are fields on the links along mu. A staple is a plaquette without its rung at x,
// so whoever has a staple can close it with that rung, and gets the gradients of both sides.
//
// A site has a thread for each of the six pairs of sides: three directions, above and below. Each keeps its
// two sides and their gradients in registers, and takes the staples of six rungs. With mu = t, these are the
// steps of the upper thread along x, where I is inner and O is the adjoint of outer:
//
//   step   rung     its staple is added to     and closed with
//   0      I_y      outer_z
//   1      O_y      the adjoint of inner_z
//   2      I_z      outer_y                    O_y
//   3      O_z      the adjoint of inner_y     I_y
//   4      source                              outer_x
//   5      U                                   the adjoint of inner_x
//
// The threads along y and z have these directions in rotation, and the lower threads swap steps 0 and 1, and
// 2 and 3. So in a step all six add to different sums, which are in shared memory. A plaquette of steps 0 and
// 1 is closed by the thread at its other rung, in step 2 or 3.
//
// The two threads of a direction are the halves of one wave. A fourth wave computes the first level of the
// next mu meanwhile, and the gradient that has no staple.
#pragma once

#include "lattice/stencil.hpp"

namespace gputune::lattice {

// The coefficients of the three lines in hisq.hpp.
struct NestWeights {
  double one, three, five, seven;
  double across;   // of the sum over rho: 1 or 0
  double repeated; // of inner_nu in outer_nu
};

// The directions other than mu, by their rank from 0 to 2.
GT_INLINE int transverse(int mu, int rank) { return (mu + 1 + rank) & 3; }

// What a nest's first level holds for each rank. The staples of the first kind make outer, and those of the
// second the adjoint of inner.
struct FirstLevel {
  static constexpr int inner = 0, outer_adjoint = 1;
  Plane planes[2][3];
  Plane source;
};

struct NestGradient {
  int mu;
  Links links;
  NestWeights weights;
  FirstLevel level, next_level; // the second is written, unless mu is the last direction
  GroupGradient gradient;
  bool is_first_nest; // otherwise every part of the gradient already holds a sum
};

void launch_nest_gradient(const Grid& grid, const NestGradient& pass);

} // namespace gputune::lattice
