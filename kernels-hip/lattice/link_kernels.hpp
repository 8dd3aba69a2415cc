// Kernels whose output on a link depends only on the links in line with it.
#pragma once

#include "lattice/geometry.hpp"
#include "lattice/plane.hpp"

namespace gputune::lattice {

// pairs(x) = U(x) U(x + mu).
void multiply_pairs(const Grid& grid, const Links& links, const Links& pairs);

// Adds the gradient of weight * Re tr(U(x) U(x + mu) U(x + 2 mu) source(x)^dagger).
void add_long_link_gradient(const Grid& grid, const Links& links, const Links& source, double weight,
                            const Links& gradient);

// force = TA(U gradient^dagger).
void complete_force(const Grid& grid, const Links& links, const Links& gradient, const Links& force);

// unitary = V (V^dagger V)^(-1/2).
void reunitarise(const Grid& grid, const Links& fat, const Links& unitary);

// Turns a gradient with respect to the unitary part of V into one with respect to V.
void pull_back_gradient(const Grid& grid, const Links& fat, const Links& gradient);

} // namespace gputune::lattice
