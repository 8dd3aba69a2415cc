#include "lattice/smearing.hpp"

#include "lattice/link_kernels.hpp"

#include <algorithm>
#include <bitset>

namespace gputune::lattice {
namespace {

constexpr int generator_reals = 8;

int hyp_inner_levels(const Update& update) {
  return update.method == Method::hyp ? update.dimensions() - 2 : 0;
}

} // namespace

int Smearing::footprint(const Update& update, int reals) {
  return 2 * reals + (update.has_rectangles() ? reals + 18 : 0) + (update.is_flow() ? generator_reals : 0) +
         hyp_inner_levels(update) * (update.dimensions() - 1) * reals;
}

Smearing::Smearing(const Grid& grid, const Update& update, int reals)
    : grid_(grid), update_(update), fields_{{grid, reals}, {grid, reals}} {
  if (update.has_rectangles()) {
    pairs_ = Field(grid, reals);
    pair_staples_ = Field(grid, 18);
  }
  if (update.is_flow()) generator_ = Field(grid, generator_reals);
  for (int level = 0; level < hyp_inner_levels(update); ++level)
    for (int rank = 0; rank < update.dimensions() - 1; ++rank) decorated_[level][rank] = Field(grid, reals);
  for (int from = 0; from < 2; ++from) stages_[from] = plan(fields_[from], fields_[1 - from]);
}

void Smearing::reset(const std::function<void(const Links&)>& make) {
  const Field &field = fields_[current_], &other = fields_[1 - current_];
  make(field);
  const std::size_t bytes = Field::plane_bytes(grid_, field[0].reals);
  for (int mu = 0; mu < 4; ++mu) {
    if (mu == update_.ignored)
      copy_bytes(grid_.stream, other[mu].data, field[mu].data, bytes);
    else
      fill_bytes(grid_.stream, other[mu].data, 0xFF, bytes);
  }
}

void Smearing::step() {
  for (const Stage& stage : stages()) stage.step();
  current_ = 1 - current_;
}

std::vector<Stage> Smearing::plan(const Links& from, const Links& to) const {
  const int planes = update_.dimensions() - 1;
  const Work staples = nominal(4 * planes + 2, 6 * planes + 2);
  const double rho = update_.rho, epsilon = update_.epsilon;
  switch (update_.method) {
  case Method::ape:
    return {{"step", staples, projection(update_.alpha, update_.dimensions(), {whole_cell(from, to)}, from)}};
  case Method::stout:
    return {{"step", staples, rotation({}, rho, 0, from, to)}};
  case Method::over_improved:
    return {{"step", nominal(28 * planes + 2, 24 * planes + 2),
             rotation({}, rho * (5 - 2 * epsilon) / 3, -rho * (1 - epsilon) / 12, from, to)}};
  case Method::hyp:
    return hyp_levels(from, to);
  default:
    return flow_stages(from, to);
  }
}

bool Smearing::has_cell_kernels() const { return fields_[0][0].reals == 12 && !GT_LATTICE_STAGE_LINKS; }

// All active directions, with plain staples.
Cell Smearing::whole_cell(const Links& from, const Links& to) const {
  const std::vector<int> directions = update_.directions();
  Cell cell{};
  for (int i = 0; i < update_.dimensions(); ++i) {
    cell.directions[i] = directions[i];
    cell.results[i] = to[directions[i]];
    for (Plane& side : cell.sides[i]) side = from[directions[i]];
  }
  return cell;
}

// Projects (1 - alpha) times a link plus alpha times the mean of its staples.
Step Smearing::projection(double alpha, int dimensions, const std::vector<Cell>& cells,
                          const Links& from) const {
  // A positive factor does not change a projection, and this one keeps the sum in the range of Polar.
  const double scale = std::abs(1 - alpha) + std::abs(alpha);
  const double link_weight = (1 - alpha) / scale, staple_weight = alpha / scale / (2 * (dimensions - 1));
  if (has_cell_kernels()) {
    CellProjection pass{from, link_weight, staple_weight, dimensions, int(cells.size())};
    std::copy(cells.begin(), cells.end(), pass.cells);
    return [this, pass] { launch_projection(grid_, pass); };
  }
  Pass pass{Finish::project};
  // Only the sides of APE smearing and of HYP's first level are the links themselves.
  if (cells[0].sides[0][1].data == from[cells[0].directions[0]].data) pass.gauge_field = from;
  for (const Cell& cell : cells) {
    for (int i = 0; i < dimensions; ++i) {
      pass.add(Output{cell.directions[i], cell.results[i]});
      pass.add(Term{link_weight, from[cell.directions[i]]});
      for (int j = 0; j < dimensions; ++j)
        if (j != i)
          pass.add(Staples{staple_weight, cell.directions[j], cell.sides[j][i], cell.sides[i][j],
                           cell.sides[j][i]});
    }
  }
  return launcher(pass);
}

// One stout step, or one stage of a flow. Plain staples of 12 reals have the kernel of rotation.hip.
//
// With the products of two links in line at hand, a tall rectangle is a staple with long sides. The two
// wide rectangles are one staple with a long middle, summed over the planes before its last link is
// multiplied in. That leaves 39 products per link of the 84 in the definition.
Step Smearing::rotation(const Exponent& exponent, double staple_weight, double rectangle_weight,
                        const Links& from, const Links& to) const {
  if (!update_.has_rectangles() && has_cell_kernels()) {
    const CellRotation pass{from,     generator_,           staple_weight,
                            exponent, update_.dimensions(), whole_cell(from, to)};
    return [this, pass] { launch_rotation(grid_, pass); };
  }
  Pass pass{Finish::exponentiate, exponent}, wide;
  pass.gauge_field = wide.gauge_field = from;
  for (int mu : update_.directions()) {
    pass.add(Output{mu, to[mu], from[mu], pair_staples_[mu], generator_[mu]});
    for (int nu : update_.directions(mu)) pass.add(Staples{staple_weight, nu, from[nu], from[mu], from[nu]});
    if (!update_.has_rectangles()) continue;
    wide.add(Output{mu, pair_staples_[mu]});
    for (int nu : update_.directions(mu)) {
      pass.add(Staples{rectangle_weight, nu, pairs_[nu], from[mu], pairs_[nu], 2, 1});
      wide.add(Staples{rectangle_weight, nu, from[nu], pairs_[mu], from[nu], 1, 2});
    }
  }
  if (!update_.has_rectangles()) return launcher(pass);
  return [this, from, wide, pass] {
    multiply_pairs(grid_, from, pairs_);
    launch_pass(grid_, wide);
    launch_pass(grid_, pass);
  };
}

// Luescher's third-order scheme in Williamson's form, which carries one generator between the stages.
std::vector<Stage> Smearing::flow_stages(const Links& from, const Links& to) const {
  constexpr double steps[] = {1.0 / 4, 8.0 / 9, 3.0 / 4}, carries[] = {0, -17.0 / 32, -32.0 / 27};
  constexpr int generator_transfers[] = {0, 2, 1};
  const bool improved = update_.has_rectangles();
  std::vector<Stage> stages;
  for (int i = 0; i < 3; ++i) {
    // The kept generator includes the step of its own stage.
    const Exponent exponent{steps[i] * update_.epsilon, i == 0 ? 0 : carries[i] * steps[i] / steps[i - 1],
                            i < 2};
    stages.push_back(
        {"stage " + std::to_string(i + 1),
         nominal(improved ? 85 : 13, improved ? 74 : 20, generator_transfers[i]),
         rotation(exponent, improved ? 5.0 / 3 : 1, -1.0 / 12, i == 1 ? to : from, i == 1 ? from : to)});
  }
  return stages;
}

std::vector<Stage> Smearing::hyp_levels(const Links& from, const Links& to) const {
  const Step first = hyp_level(update_.alpha3, 2, from, to), second = hyp_level(update_.alpha2, 3, from, to);
  if (update_.dimensions() == 3)
    return {{"level 1", nominal(12, 15), first}, {"level 2", nominal(10, 14), second}};
  return {{"level 1", nominal(18, 22), first},
          {"level 2", nominal(30, 40), second},
          {"level 3", nominal(14, 20), hyp_level(update_.alpha1, 4, from, to)}};
}

// A level smears the links within every set of `dimensions` directions. The sides of a plaquette are those of
// the level before, smeared in the set without the plaquette's other direction. So within xyz, the sides of
// an xy plaquette are the x links smeared in xz and the y links smeared in yz.
Step Smearing::hyp_level(double alpha, int dimensions, const Links& from, const Links& to) const {
  using Set = std::bitset<4>;
  const auto smeared = [&](int mu, const Set& set) {
    if (set.count() == 1) return from[mu];
    if (int(set.count()) == update_.dimensions()) return to[mu];
    // A pair is named by its other direction, and a triple by the one that it leaves out.
    const bool is_pair = set.count() == 2;
    const std::vector<int> others = update_.directions(mu);
    int rank = 0;
    while (set[others[rank]] != is_pair) ++rank;
    return decorated_[is_pair ? 0 : 1][rank][mu];
  };
  std::vector<Cell> cells;
  for (unsigned bits = 0; bits < 16; ++bits) {
    const Set set(bits);
    std::vector<int> directions;
    for (int mu : update_.directions())
      if (set[mu]) directions.push_back(mu);
    if (int(set.count()) != dimensions || directions.size() != set.count()) continue;
    Cell& cell = cells.emplace_back();
    for (int i = 0; i < dimensions; ++i) {
      cell.directions[i] = directions[i];
      cell.results[i] = smeared(directions[i], set);
      for (int j = 0; j < dimensions; ++j)
        if (j != i) cell.sides[i][j] = smeared(directions[i], Set(set).reset(directions[j]));
    }
  }
  return projection(alpha, dimensions, cells, from);
}

Step Smearing::launcher(const Pass& pass) const {
  return [this, pass] { launch_pass(grid_, pass); };
}

// The arguments are per updated link.
Work Smearing::nominal(int products, int link_transfers, int full_transfers) const {
  return nominal_work(grid_, update_.dimensions() * 198 * products,
                      update_.dimensions() * (link_transfers * fields_[0][0].reals + full_transfers * 18));
}

} // namespace gputune::lattice
