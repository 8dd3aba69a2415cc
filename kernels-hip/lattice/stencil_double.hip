// Each precision has a file of its own, so that they compile side by side.
#include "lattice/stencil_kernel.hpp"

template void gputune::lattice::launch_pass<double>(const Grid&, const Pass&);
