#include "qmc/bench.hpp"
#include "qmc/determinant.hpp"
#include "qmc/random_matrix.hpp"
#include "qmc/reference.hpp"

namespace gputune::qmc {
namespace {

// `rows` lists the row that each move so far has tried to replace.
std::vector<double> current_row(const RandomMatrices& matrices, const std::vector<int>& rows, int walker,
                                int row) {
  Index move = Index(rows.size()) - 1;
  while (move >= 0 && !(rows[move] == row && matrices.accepted(move, walker))) --move;
  std::vector<double> entries(matrices.n);
  for (int column = 0; column < matrices.n; ++column)
    entries[column] = move < 0 ? matrices.first_entry(walker, row, column)
                               : matrices.moved_entry(move, walker, row, column);
  return entries;
}

template <class Real>
void bench(Run& run) {
  const Params& params = run.params;
  const System system(params);
  const int walkers = int(params.integer("walkers")), n = system.orbitals, stride = padded(n);
  const int rank = delay_rank(params, system);
  const Index seed = params.integer("seed"), per_walker = Index(n) * stride;
  require_memory((per_walker + stride + 4.0) * walkers * sizeof(Real) +
                     Determinants<Real>::bytes_beside_inverse(walkers, n, rank),
                 "The batch of inverse matrices", "Lower size, orbitals or walkers.");

  const Stream stream;
  const RandomMatrices matrices{walkers, n, sequence(seed, Draw::matrices)};
  const Buffer<Real> inverse(per_walker * walkers), values(Index(walkers) * stride);
  const Buffer<int> accepted(walkers);
  matrices.fill_inverse(stream, inverse.data());
  Determinants<Real> determinants(stream, inverse.data(), walkers, n, rank,
                                  choose_flush<Real>(run, n, rank, int(params.integer("block"))));

  std::vector<int> rows;
  const auto queue_moves = [&] {
    const Region region("queue moves", stream);
    const int first = rows.empty() || rows.back() == n - 1 ? 0 : std::min(rows.back() + 1, n - rank);
    for (int row = first; row < first + rank; ++row) {
      matrices.fill_move(stream, Index(rows.size()), row, values.data(), accepted.data());
      determinants.begin_move(stream, row);
      determinants.finish_move(stream, values.data(), stride, accepted.data());
      rows.push_back(row);
    }
  };
  const double rows_in_batch = double(walkers) * n;
  run.time(
      stream, {rows_in_batch * rank * (4.0 * n + 2 * rank), rows_in_batch * 2 * (n + rank) * sizeof(Real)},
      [&] { determinants.flush(stream); }, queue_moves);
  run.value("orbitals", n);
  run.value("rank", rank);
  if (!run.verifying) return;

  // Each row of A is tried against all of W. The last queue's rows show a stale inverse at once.
  const Region region("verify");
  std::set<int> checked_rows = sample_of(n, 16, seed);
  for (const int k : sample_of(rank, 8, seed)) checked_rows.insert(rows[rows.size() - rank + k]);
  double error = 0;
  for (const int walker : sample_of(walkers, 8, seed)) {
    const std::vector<Real> found = inverse.download(stream, walker * per_walker, per_walker);
    for (const int row : checked_rows)
      error =
          worse(error, reference::inverse_error(found.data(), current_row(matrices, rows, walker, row), row));
  }
  run.check("inverse times matrix is the identity", error, 256 * epsilon<Real>);
}

} // namespace

void run_delayed_update(Run& run) { run.params.single_precision() ? bench<float>(run) : bench<double>(run); }

} // namespace gputune::qmc
