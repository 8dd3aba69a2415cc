#include "qmc/bench.hpp"
#include "qmc/crowd.hpp"
#include "qmc/reference.hpp"

#include <exception>
#include <memory>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gputune::qmc {
namespace {

constexpr int usual_threads = 7;        // the cores that one GPU has on Frontier
constexpr int warm_up_sweeps = 1;       // a fixed count, since the result depends on it
constexpr int largest_eliminated = 200; // beyond it the reference determinant takes seconds

int crowd_count(const Params& params, int walkers) {
#ifdef _OPENMP
  const Index threads =
      params.given("threads") ? params.integer("threads") : std::min(usual_threads, omp_get_max_threads());
  return int(std::min<Index>({threads, walkers, omp_get_thread_limit()}));
#else
  if (params.given("threads") && std::min<Index>(params.integer("threads"), walkers) > 1)
    throw UsageError("this build's host compiler has no OpenMP: use threads=1, or a compiler that has it");
  return 1;
#endif
}

// OpenMP's threads, so that OMP_PLACES and OMP_PROC_BIND place them as they do an application's.
template <class Work>
void on_own_threads(int crowds, const Work& work) {
  std::vector<std::exception_ptr> failures(crowds);
#pragma omp parallel for schedule(static, 1) num_threads(crowds)
  for (int crowd = 0; crowd < crowds; ++crowd) {
    try {
      work(crowd);
    } catch (...) {
      failures[crowd] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

// Recomputes from a walker's last positions what the sweeps kept up to date move by move.
template <class Real>
class Audit {
public:
  Audit(const Simulation<Real>& simulation, const OrbitalModel& model)
      : simulation_(simulation), system_(simulation.system), model_(model), jastrow_(system_) {}

  void add(const Crowd<Real>& crowd, int walker, int walker_in_simulation) {
    const int n = system_.orbitals;
    const std::vector<Point> particles = crowd.particles(walker);
    for (const int spin : {0, 1})
      for (const int row : sample_of(n, 8, simulation_.seed))
        add_electron(crowd, walker, particles, spin * n + row);

    const Walker& kept = crowd.walkers()[walker];
    const double jastrow_change =
        reference::total_jastrow(system_, jastrow_, particles) -
        reference::total_jastrow(system_, jastrow_, simulation_.start_of(walker_in_simulation));
    jastrow_error_ =
        worse(jastrow_error_, std::abs(kept.jastrow_change - jastrow_change) / system_.electrons());
    if (n <= largest_eliminated)
      determinant_error_ =
          worse(determinant_error_,
                std::abs(kept.log_determinants - log_determinants(particles)) / system_.electrons());
  }

  void check(Run& run, int sweeps) const {
    // A position is rounded in grid units; the sums of logarithms also gather rounding from every sweep.
    const double tolerance = 64 * (model_.grid + 32) * epsilon<Real>;
    run.check("inverse times matrix is the identity", inverse_error_, tolerance);
    run.check("gradient of log psi", gradient_.value(), 4 * tolerance);
    run.check("laplacian of log psi", laplacian_.value(), 4 * tolerance);
    run.check("jastrow ratios multiply up", jastrow_error_, tolerance * std::sqrt(sweeps));
    if (system_.orbitals <= largest_eliminated)
      run.check("determinant ratios multiply up", determinant_error_, tolerance * std::sqrt(sweeps));
  }

private:
  void add_electron(const Crowd<Real>& crowd, int walker, const std::vector<Point>& particles, int electron) {
    const int n = system_.orbitals, row = electron % n;
    const Real* inverse = crowd.inverse(walker, electron / n);
    const auto orbitals = reference::orbitals(system_, model_, particles[electron], with_laplacian);
    inverse_error_ = worse(inverse_error_, reference::inverse_error(inverse, orbitals[0], row));

    const auto of_determinant = [&](int component) {
      return std::inner_product(orbitals[component].begin(), orbitals[component].end(),
                                inverse + Index(row) * padded(n), 0.0);
    };
    const auto u = reference::jastrow(system_, jastrow_, particles, electron, particles[electron]);
    const Derivatives found = crowd.derivatives(walker, electron);
    double laplacian = of_determinant(4) - u[4];
    for (int axis = 0; axis < 3; ++axis) {
      gradient_.add(found.gradient[axis], of_determinant(1 + axis) - u[1 + axis]);
      laplacian -= std::pow(of_determinant(1 + axis), 2);
    }
    laplacian_.add(found.laplacian, laplacian);
  }

  double log_determinants(const std::vector<Point>& particles) const {
    const int n = system_.orbitals;
    std::vector<std::vector<double>> rows(2 * n);
#pragma omp parallel for
    for (int electron = 0; electron < 2 * n; ++electron)
      rows[electron] = reference::orbitals(system_, model_, particles[electron], with_laplacian)[0];
    return reference::log_abs_determinant({rows.begin(), rows.begin() + n}) +
           reference::log_abs_determinant({rows.begin() + n, rows.end()});
  }

  const Simulation<Real>& simulation_;
  const System& system_;
  const OrbitalModel& model_;
  const JastrowModel jastrow_;
  double inverse_error_ = 0, jastrow_error_ = 0, determinant_error_ = 0;
  RelativeError gradient_, laplacian_;
};

template <class Real>
using Crowds = std::vector<std::unique_ptr<Crowd<Real>>>;

// A sweep ends with its slowest crowd; a phase is the mean over the crowds.
template <class Real>
void time_sweeps(Run& run, const Crowds<Real>& crowds) {
  const int count = int(crowds.size());
  std::vector<PhaseTimes> times(count);
  const auto sweep = [&](const char* name) {
    Region region(name);
    on_own_threads(count, [&](int crowd) { times[crowd] = crowds[crowd]->sweep(region); });
    return region.stop();
  };
  for (int i = 0; i < warm_up_sweeps; ++i) sweep("warm-up");

  std::vector<double> sweep_ms(run.params.integer("samples"));
  std::vector<std::vector<double>> phase_ms(phases, sweep_ms);
  for (std::size_t sample = 0; sample < sweep_ms.size(); ++sample) {
    sweep_ms[sample] = sweep("timed steps");
    for (const PhaseTimes& crowd : times)
      for (int phase = 0; phase < phases; ++phase) phase_ms[phase][sample] += crowd[phase] / count;
  }
  run.record({}, sweep_ms);
  for (int phase = 0; phase < phases; ++phase) run.record_stage(phase_names[phase], {}, phase_ms[phase]);
}

// Summed in the order of the walkers, so that the number of crowds changes no bit.
template <class Real>
void report_result(Run& run, const Simulation<Real>& simulation, const Crowds<Real>& crowds, int sweeps) {
  double log_psi = 0, kinetic_energy = 0, accepted = 0;
  for (const auto& crowd : crowds)
    for (const Walker& walker : crowd->walkers()) {
      log_psi += walker.log_determinants - walker.jastrow_change;
      kinetic_energy += walker.kinetic_energy;
      accepted += walker.accepted_moves;
    }
  const double moves = double(sweeps) * simulation.walkers * simulation.system.electrons();
  run.value("log_psi", log_psi / simulation.walkers);
  run.value("kinetic_energy", kinetic_energy / moves);
  run.value("acceptance", accepted / moves);
  run.value("electrons", simulation.system.electrons());
  run.value("walkers", simulation.walkers);
  run.value("threads", crowds.size());
  run.value("rank", simulation.rank);
}

template <class Real>
void bench(Run& run) {
  const Params& params = run.params;
  const System system(params);
  const int walkers = params.given("walkers") ? int(params.integer("walkers")) : system.usual_walkers;
  const int grid = int(params.integer("grid")), rank = delay_rank(params, system);
  const int count = crowd_count(params, walkers), sweeps = warm_up_sweeps + int(params.integer("samples"));
  const std::uint64_t seed = params.integer("seed");

  const double on_device =
      SplineTable<Real>::bytes(system, grid) + Crowd<Real>::device_bytes(system, walkers, rank);
  const double on_host = Crowd<Real>::mirrored_bytes(system, walkers);
  const std::string remedy = "Lower size, orbitals, walkers or grid, or use precision=single.";
  require_memory(on_device, "The simulation", remedy);
  require_host_memory(on_gpu ? on_host : on_host + on_device, "The simulation", remedy);
  const OrbitalModel model = OrbitalModel::localised(system, grid, seed);
  offload::report_settings(run);

  Region set_up("set-up");
  const SplineTable<Real> table(Stream(), system, model);
  const Simulation<Real> simulation{system,
                                    table,
                                    walkers,
                                    rank,
                                    choose_flush<Real>(run, system.orbitals, rank),
                                    offload::Policy::from(params),
                                    seed};
  Crowds<Real> crowds(count);
  const auto first_of = [&](Index crowd) { return int(crowd * walkers / count); };
  on_own_threads(count, [&](int crowd) {
    crowds[crowd] =
        std::make_unique<Crowd<Real>>(simulation, first_of(crowd), first_of(crowd + 1) - first_of(crowd));
  });
  set_up.stop();

  time_sweeps(run, crowds);
  report_result(run, simulation, crowds, sweeps);
  if (!run.verifying) return;

  const Region region("verify");
  Audit<Real> audit(simulation, model);
  audit.add(*crowds.front(), 0, 0);
  if (walkers > 1) audit.add(*crowds.back(), walkers - 1 - first_of(count - 1), walkers - 1);
  audit.check(run, sweeps);
}

} // namespace

void run_qmc(Run& run) { run.params.single_precision() ? bench<float>(run) : bench<double>(run); }

} // namespace gputune::qmc
