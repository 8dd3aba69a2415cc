// Checks a search on the host, in double precision and without an index.
#pragma once

#include "harness/harness.hpp"
#include "search/mesh.hpp"
#include "search/pairs.hpp"

namespace gputune::search {

// Every pair overlaps, is in order of query and occurs once; and the queries have as many pairs as brute
// force finds (all queries of a small search, a sample of a large one).
void check_pairs(Run& run, const std::vector<Box>& indexed, const std::vector<Box>& queries,
                 Pairs host_pairs);

// Between rectilinear meshes the total is the cube of the count along one axis.
void check_total(Run& run, const Mesh& indexed, const Mesh& queries, Offset count);

} // namespace gputune::search
