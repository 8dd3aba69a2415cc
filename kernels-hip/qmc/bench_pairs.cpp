#include "qmc/bench.hpp"
#include "qmc/pairs.hpp"
#include "qmc/reference.hpp"

namespace gputune::qmc {
namespace {

constexpr double flops_per_distance = 93, flops_per_pair_in_range = 68;
constexpr int checked_walkers = 16;

// Walkers of random particles, with one random trial position each.
template <class Real>
struct Batch {
  const System system;
  const int walkers;
  const Index seed;
  const Stream stream;
  const Particles<Real> particles;
  RandomMoves<Real> moves;

  explicit Batch(const Params& params)
      : system(params), walkers(walkers_that_fit(params, system)), seed(params.integer("seed")),
        particles(stream, system, walkers, int(params.integer("block"))), moves(system, walkers, seed) {
    std::vector<Point> points(system.particles());
    Index drawn = 0;
    for (int walker = 0; walker < walkers; ++walker) {
      for (Point& point : points) point = random_position(system, sequence(seed, Draw::particles), drawn++);
      particles.set(stream, walker, points);
    }
  }

  static int walkers_that_fit(const Params& params, const System& system) {
    const int walkers = int(params.integer("walkers"));
    require_memory(Particles<Real>::bytes(system, walkers) + (3.0 + with_laplacian) * walkers * sizeof(Real),
                   "The distance table", "Lower size, orbitals or walkers.");
    return walkers;
  }

  double pairs() const { return double(walkers) * system.particles(); }
  double cell_edge() const { return std::cbrt(system.volume()); }
};

// Two images can be equally near, so a displacement is right if it has the shortest length and leads to
// some image of the particle.
template <class Real>
void check_distances(Run& run, const Batch<Real>& batch) {
  const System& system = batch.system;
  const int stride = padded(system.particles());
  double distance_error = 0, displacement_error = 0;
  for (const int walker : sample_of(batch.walkers, checked_walkers, batch.seed)) {
    const std::vector<Point> particles = batch.particles.get(batch.stream, walker);
    const std::vector<Real> row = batch.particles.row(batch.stream, walker);
    const Point from = batch.moves.of(walker);
    for (int i = 0; i < system.particles(); ++i) {
      const double shortest = reference::length(reference::displacement(system, from, particles[i]));
      const Point step{row[stride + i], row[2 * stride + i], row[3 * stride + i]};
      const Point end{from[0] + step[0], from[1] + step[1], from[2] + step[2]};
      const double miss = reference::length(reference::displacement(system, end, particles[i]));
      distance_error = worse(distance_error, std::abs(row[i] - shortest));
      displacement_error = worse(displacement_error, miss + std::abs(reference::length(step) - shortest));
    }
  }
  run.check("distance", distance_error / batch.cell_edge(), 64 * epsilon<Real>);
  run.check("displacement", displacement_error / batch.cell_edge(), 64 * epsilon<Real>);
}

template <class Real>
void bench_distance(Run& run) {
  Batch<Real> batch(run.params);
  run.time(
      batch.stream,
      {flops_per_distance * batch.pairs(),
       (3 + Particles<Real>::row_components) * sizeof(Real) * batch.pairs()},
      [&] { batch.particles.measure_from(batch.stream, batch.moves.device()); },
      [&] { batch.moves.draw(batch.stream); });
  run.value("particles", batch.system.particles());
  if (!run.verifying) return;
  const Region region("verify");
  check_distances(run, batch);
}

template <class Real>
void bench_jastrow(Run& run) {
  Batch<Real> batch(run.params);
  const System& system = batch.system;
  const JastrowModel model(system);
  const Buffer<Real> sums(Index(batch.walkers) * with_laplacian);
  sums.poison(batch.stream);
  const double share_in_range = 4 * M_PI / 3 * std::pow(model.cutoff, 3) / system.volume();
  int electron = 0;
  const auto next_move = [&] {
    batch.moves.draw(batch.stream);
    batch.particles.measure_from(batch.stream, batch.moves.device());
  };
  const auto step = [&] { batch.particles.sum_jastrow(batch.stream, electron, sums.data()); };
  run.time(batch.stream,
           {flops_per_pair_in_range * share_in_range * batch.pairs(),
            Particles<Real>::row_components * sizeof(Real) * batch.pairs()},
           step, next_move);
  run.value("particles", system.particles());
  if (!run.verifying) return;

  const Region region("verify");
  DerivativeErrors errors;
  for (const int electron_of_each_spin : {0, system.electrons() - 1}) {
    electron = electron_of_each_spin;
    step();
    for (const int walker : sample_of(batch.walkers, checked_walkers, batch.seed)) {
      const std::vector<Real> found =
          sums.download(batch.stream, Index(walker) * with_laplacian, with_laplacian);
      const auto expected = reference::jastrow(system, model, batch.particles.get(batch.stream, walker),
                                               electron, batch.moves.of(walker));
      for (int term = 0; term < with_laplacian; ++term) errors.add(term, found[term], expected[term]);
    }
  }
  // Positions are rounded on the scale of the cell, and u varies on the scale of a bohr.
  errors.check(run, "laplacian", 256 * (batch.cell_edge() + 16) * epsilon<Real>);
}

} // namespace

void run_distance(Run& run) {
  run.params.single_precision() ? bench_distance<float>(run) : bench_distance<double>(run);
}

void run_jastrow(Run& run) {
  run.params.single_precision() ? bench_jastrow<float>(run) : bench_jastrow<double>(run);
}

} // namespace gputune::qmc
