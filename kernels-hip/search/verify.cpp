#include "search/verify.hpp"

#include "portable/random.hpp"

#include <algorithm>

namespace gputune::search {
namespace {

constexpr Index most_brute_force_tests = 1 << 27;
constexpr Index fewest_sampled_queries = 32;

// Written apart from the search's own test.
bool overlap(const Box& a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis)
    if (std::max(a.low[axis], b.low[axis]) > std::min(a.high[axis], b.high[axis])) return false;
  return true;
}

// Where each query's pairs start, or nothing if the pairs are not in order of query.
std::vector<Offset> group_starts(Pairs pairs, Index queries) {
  std::vector<Offset> starts(queries + 1);
  Offset next = 0;
  for (Index query = 0; query < queries; ++query) {
    while (next < pairs.count && pairs.queries[next] == query) ++next;
    starts[query + 1] = next;
  }
  return next == pairs.count ? starts : std::vector<Offset>();
}

Index count_false_pairs(const std::vector<Box>& indexed, const std::vector<Box>& queries, const Id* boxes,
                        const std::vector<Offset>& starts) {
  Index wrong = 0;
#pragma omp parallel reduction(+ : wrong)
  {
    std::vector<Id> group;
#pragma omp for schedule(dynamic, 1024)
    for (std::size_t query = 0; query < queries.size(); ++query) {
      group.assign(boxes + starts[query], boxes + starts[query + 1]);
      std::sort(group.begin(), group.end());
      wrong += group.end() - std::unique(group.begin(), group.end());
      for (const Id box : group) wrong += box >= indexed.size() || !overlap(indexed[box], queries[query]);
    }
  }
  return wrong;
}

Index count_incomplete_queries(const std::vector<Box>& indexed, const std::vector<Box>& queries,
                               const std::vector<Offset>& starts, Index samples) {
  Index wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (Index sample = 0; sample < samples; ++sample) {
    const Index query = samples == Index(queries.size()) ? sample : random_bits(0, sample) % queries.size();
    const auto meets_query = [&](const Box& box) { return overlap(box, queries[query]); };
    const Offset expected = std::count_if(indexed.begin(), indexed.end(), meets_query);
    wrong += starts[query + 1] - starts[query] != expected;
  }
  return wrong;
}

} // namespace

void check_pairs(Run& run, const std::vector<Box>& indexed, const std::vector<Box>& queries,
                 Pairs host_pairs) {
  const Index query_count = queries.size();
  const std::vector<Offset> starts = group_starts(host_pairs, query_count);
  run.check("pairs are grouped by query", starts.empty(), 0);
  if (starts.empty()) return;
  run.check("pairs overlap and are distinct", count_false_pairs(indexed, queries, host_pairs.boxes, starts),
            0);

  const Index affordable = most_brute_force_tests / std::max<Index>(indexed.size(), 1);
  const Index samples = std::min(query_count, std::max(affordable, fewest_sampled_queries));
  const std::string which = samples == query_count ? "all" : std::to_string(samples) + " sampled";
  run.check(which + " queries equal brute force", count_incomplete_queries(indexed, queries, starts, samples),
            0);
}

void check_total(Run& run, const Mesh& indexed, const Mesh& queries, Offset count) {
  double along_axis = 0;
  for (int i = 0; i < indexed.cells; ++i)
    for (int q = 0; q < queries.cells; ++q)
      along_axis += indexed.plane(i) <= queries.plane(q + 1) && queries.plane(q) <= indexed.plane(i + 1);
  run.check("the total is the cube of one axis's", std::abs(along_axis * along_axis * along_axis - count), 0);
}

} // namespace gputune::search
