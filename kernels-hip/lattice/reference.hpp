// Slow references that follow the definitions path by path, in double precision on the host. They share
// only the matrix product with the kernels. A field is a function that computes a link when asked, so
// checking a sample of a large lattice costs only that sample's neighbourhood.
#pragma once

#include "lattice/field.hpp"
#include "lattice/updates.hpp"

#include <functional>

namespace gputune::lattice::reference {

using Mat = Matrix<double>;
// Coordinates need not lie inside the lattice.
using Point = std::array<int, 4>;
using LinkField = std::function<Mat(const Point&, int mu)>;
// Steps are 1 to 4 for x, y, z, t, and negative for backwards.
using Path = std::vector<int>;

int site_index(const Lattice& lattice, const Point& x);
Point point_at(const Lattice& lattice, int index);
Point moved(Point x, int step);

// The same field, computing each link once.
LinkField remembered(const Lattice& lattice, LinkField field);
// A device field, copied piece by piece as it is read.
LinkField downloaded(const Grid& grid, const Links& links);

Mat product(const Mat& a, const Mat& b);
Mat walk(const LinkField& links, Point x, const Path& path);
Mat traceless_antihermitian(const Mat& m);
Mat exponential(const Mat& m);
// The unitary polar factor, and its derivative in the direction `change`.
Mat unitary_part(const Mat& m);
Mat unitary_part_derivative(const Mat& m, const Mat& change);
Mat project_su3(const Mat& m);

LinkField updated(const Lattice& lattice, const Update& update, const LinkField& links);
Densities densities(const LinkField& links, const Point& x);

// S = sum of Re tr(fat source^dagger + long long_source^dagger). With `two_levels` the fat and long links
// are built from the unitary part of the fat7 links.
struct Action {
  PathWeights weights;
  bool two_levels;
  LinkField source, long_source;
};

double action_value(const Lattice& lattice, const Action& action, const LinkField& links);
LinkField force(const Lattice& lattice, const Action& action, const LinkField& links);

} // namespace gputune::lattice::reference
