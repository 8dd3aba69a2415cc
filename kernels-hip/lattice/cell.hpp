// Updates of SU(3) links of 12 reals in which two links share the work on a plaquette.
#pragma once

#include "lattice/stencil.hpp"

namespace gputune::lattice {

// The links that start at a site along two to four directions, and that are updated from the staples in the
// planes of those directions. The arrays are indexed by a direction's rank in the cell.
struct Cell {
  int directions[4];
  Plane sides[4][4]; // [i][j] has the sides along direction i of the plaquettes in the plane of i and j
  Plane results[4];
};

// Each result is the projection onto SU(3) of a weighted sum of its link and its staples. That is a step of
// APE smearing or a level of HYP.
struct CellProjection {
  static constexpr int most_cells = 6;
  Links links;
  double link_weight, staple_weight;
  int dimensions, cell_count = 0;
  Cell cells[most_cells] = {};
};

// The same as a Pass that exponentiates the plain staples of `links`. That is a stout step or a stage of the
// Wilson flow.
struct CellRotation {
  Links links, generator;
  double staple_weight;
  Exponent exponent;
  int dimensions;
  Cell cell;
};

void launch_projection(const Grid& grid, const CellProjection& pass);
void launch_rotation(const Grid& grid, const CellRotation& pass);

} // namespace gputune::lattice
