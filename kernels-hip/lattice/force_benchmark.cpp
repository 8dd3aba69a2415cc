#include "lattice/benchmarks.hpp"
#include "lattice/checks.hpp"
#include "lattice/hisq.hpp"
#include "lattice/link_kernels.hpp"
#include "lattice/random_matrix.hpp"
#include "lattice/setup.hpp"

namespace gputune::lattice {
namespace {

// The reference action walks every path of the lattice, twice.
constexpr int most_sites_for_differences = 4096;

PathWeights read_weights(const Params& params) {
  const double on = params.flag("lepage");
  return {params.real("c1"),
          params.real("c3"),
          params.real("c5"),
          params.real("c7"),
          on * params.real("c-lepage"),
          on * params.real("c-naik")};
}

class Force {
public:
  static int footprint(int reals, bool two_levels) {
    return reals + 2 * 18 + Hisq::reals_per_link + (two_levels ? 2 * 18 + reals : 0);
  }

  Force(const Params& params, const Grid& grid, bool two_levels)
      : grid_(grid), weights_(read_weights(params)), two_levels_(two_levels), hisq_(grid),
        links_(grid, read_reals(params)), source_(grid, 18), long_source_(grid, 18) {
    generate(params);
    if (!two_levels) return;
    gradient_ = Field(grid, 18);
    fat_ = Field(grid, 18);
    unitary_ = Field(grid, read_reals(params));
  }

  void generate(const Params& params) const {
    const Region region("generate", grid_.stream);
    const Index seed = params.integer("seed");
    generate_links(grid_, seed, params.real("spread"), two_levels_, links_);
    generate_source(grid_, seed + 1, source_);
    generate_source(grid_, seed + 2, long_source_);
    change_gauge(params, grid_, 1, false, links_);
    change_gauge(params, grid_, 1, false, source_);
    change_gauge(params, grid_, 3, false, long_source_);
  }

  void translate_inputs(int direction) const {
    for (const Field* input : {&links_, &source_, &long_source_}) translate(grid_, direction, *input);
  }

  // QUDA publishes no counts for the stages that only the chain has.
  std::vector<Stage> stages() const {
    const Links outer = two_levels_ ? unitary_ : links_;
    std::vector<Stage> stages;
    if (two_levels_) {
      stages.push_back({"fat links", {}, [this] { hisq_.fatten(fat7, links_, fat_); }});
      stages.push_back({"reunitarisation", {}, [this] { reunitarise(grid_, fat_, unitary_); }});
    }
    stages.push_back({"staples", staples_work(weights_),
                      [this, outer] { hisq_.staples_gradient(weights_, outer, source_); }});
    const LongLinks long_links{weights_.naik, long_source_};
    if (!two_levels_) {
      const Step complete = [this, long_links] {
        complete_force(grid_, links_, hisq_.gradient(), long_links, result());
      };
      if (weights_.naik == 0)
        stages.push_back({"completion", work(956, 4, 8), complete});
      else
        stages.push_back({"long link and completion", work(5040 + 956, 16 + 4, 20 + 8), complete});
      return stages;
    }
    stages.push_back({"long link", weights_.naik != 0 ? work(5040, 16, 20) : Work{}, [this, long_links] {
                        sum_gradients(grid_, unitary_, hisq_.gradient(), long_links, gradient_);
                      }});
    stages.push_back(
        {"reunitarisation derivative", {}, [this] { pull_back_gradient(grid_, fat_, gradient_); }});
    stages.push_back(
        {"level 1 staples", staples_work(fat7), [this] { hisq_.staples_gradient(fat7, links_, gradient_); }});
    stages.push_back({"completion", work(956, 4, 8),
                      [this] { complete_force(grid_, links_, hisq_.gradient(), {}, result()); }});
    return stages;
  }

  // That of the staples' gradient, as QUDA has it before the long link and the completion.
  double staples_only_fingerprint(const Params& params) const {
    const Field& gradient = hisq_.whole_gradient(weights_, links_, source_);
    change_gauge(params, grid_, 1, true, gradient);
    return summarise(params, grid_, gradient, true).fingerprint;
  }

  const Links& links() const { return links_; }
  const Field& result() const { return hisq_.spare(); }

  reference::Action action() const {
    return {weights_, two_levels_, reference::downloaded(grid_, source_),
            reference::downloaded(grid_, long_source_)};
  }

private:
  Work work(double flops, int link_loads, int full_transfers) const {
    return nominal_work(grid_, flops, link_loads * links_[0].reals + full_transfers * 18);
  }
  Work staples_work(const PathWeights& weights) const {
    return weights.lepage != 0 ? work(819216, 2744, 3804) : work(748368, 2472, 3660);
  }

  const Grid& grid_;
  PathWeights weights_;
  bool two_levels_;
  Hisq hisq_;
  Field links_, source_, long_source_, gradient_, fat_, unitary_;
};

// Moves every link along a random direction X of su(3). The action must change by Re tr(X force).
void compare_with_differences(Run& run, const Grid& grid, const Force& force) {
  using namespace reference;
  const Region region("finite differences");
  const Lattice& lattice = grid.lattice;
  const LinkField links = downloaded(grid, force.links()), result = downloaded(grid, force.result());
  const LinkField direction = [&, seed = run.params.integer("seed") + 5](const Point& x, int mu) {
    return traceless_antihermitian(random_matrix(seed, 4 * site_index(lattice, x) + mu));
  };
  const auto action_at = [&](double h) {
    return action_value(lattice, force.action(), remembered(lattice, [&](const Point& x, int mu) {
                          return product(reference::exponential(h * direction(x, mu)), links(x, mu));
                        }));
  };
  double derivative = 0, square = 0;
  for (int site = 0; site < lattice.volume; ++site) {
    const Point x = point_at(lattice, site);
    for (int mu = 0; mu < 4; ++mu) {
      const double term = trace(product(direction(x, mu), result(x, mu))).re;
      derivative += term;
      square += term * term;
    }
  }
  constexpr double h = 1e-5;
  const double difference = (action_at(h) - action_at(-h)) / (2 * h);
  run.value("derivative", derivative);
  run.value("finite_difference", difference);
  run.check("finite differences", std::abs(derivative - difference) / std::sqrt(1 + square),
            std::max(1e-7, tolerance(grid)));
}

} // namespace

void run_force(Run& run, bool two_levels) {
  const Params& params = run.params;
  const Stream stream;
  const Grid grid = read_grid(params, stream);
  if (params.flag("differences") && grid.lattice.volume > most_sites_for_differences)
    throw UsageError("differences=true takes at most " + std::to_string(most_sites_for_differences) +
                     " sites: pass a smaller lattice, such as lattice=4x4x4x4");
  require_fields(run, grid, Force::footprint(read_reals(params), two_levels));
  const Force force(params, grid, two_levels);
  const std::vector<Stage> stages = force.stages();
  time_stages(run, grid, stages, [&] {
    for (const Stage& stage : stages) stage.step();
  });
  if (!two_levels) run.value("staples_only_fingerprint", force.staples_only_fingerprint(params));

  const auto compute = [&] {
    for (const Stage& stage : stages) {
      // The result's field was work space, whose finite numbers would hide a link that is never completed.
      if (&stage == &stages.back()) force.result().poison(grid);
      stage.step();
    }
  };
  compute();
  const Digests digests = run.verifying ? site_digests(grid, force.result()) : Digests();
  if (run.verifying) {
    const Region region("verify");
    // One link of the chain's force depends on tens of thousands of others.
    const Sample sample(
        grid.lattice, two_levels ? 2 : 64,
        reference::force(grid.lattice, force.action(), reference::downloaded(grid, force.links())));
    run.check("force", sample.error(reference::downloaded(grid, force.result())), tolerance(grid));
  }
  if (params.flag("differences")) compare_with_differences(run, grid, force);
  change_gauge(params, grid, 0, true, force.result());
  const Summary summary = summarise(params, grid, force.result());
  run.value("mean_square", summary.mean_square);
  run.value("fingerprint", summary.fingerprint);
  if (!run.verifying) return;

  run.check("all links finite", std::isfinite(summary.mean_square) ? 0 : 1, 0);
  check_fingerprint(run, grid, summary.fingerprint);
  check_translations(run, grid.lattice, digests, [&](int direction) {
    force.generate(params);
    force.translate_inputs(direction);
    compute();
    return site_digests(grid, force.result());
  });
}

} // namespace gputune::lattice
