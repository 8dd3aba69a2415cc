// Smearing and gradient flow, as sequences of launches.
#pragma once

#include "lattice/cell.hpp"
#include "lattice/setup.hpp"
#include "lattice/updates.hpp"

namespace gputune::lattice {

// A gauge field and the work space to update it.
class Smearing {
public:
  // The device memory needed, in reals per link.
  static int footprint(const Update& update, int reals);

  Smearing(const Grid& grid, const Update& update, int reals);

  const Links& links() const { return fields_[current_]; }
  // Lets `make` write the gauge field. No step writes the links along an ignored direction, so both
  // copies of the field get them here.
  void reset(const std::function<void(const Links&)>& make);
  void step();
  const std::vector<Stage>& stages() const { return stages_[current_]; }

private:
  std::vector<Stage> plan(const Links& from, const Links& to) const;
  std::vector<Stage> hyp_levels(const Links& from, const Links& to) const;
  std::vector<Stage> flow_stages(const Links& from, const Links& to) const;
  Step rotation(const Exponent& exponent, double staple_weight, double rectangle_weight, const Links& from,
                const Links& to) const;
  Step projection(double alpha, int dimensions, const std::vector<Cell>& cells, const Links& from) const;
  Step hyp_level(double alpha, int dimensions, const Links& from, const Links& to) const;
  Cell whole_cell(const Links& from, const Links& to) const;
  Step launcher(const Pass& pass) const;
  bool has_cell_kernels() const;
  Work nominal(int products, int link_transfers, int full_transfers = 0) const;

  const Grid& grid_;
  Update update_;
  Field fields_[2];
  Field pairs_, pair_staples_, generator_;
  Field decorated_[2][3]; // HYP's two inner levels, by the rank of the second index
  std::vector<Stage> stages_[2];
  int current_ = 0;
};

} // namespace gputune::lattice
