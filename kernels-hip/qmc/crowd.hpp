// The walkers that one host thread moves on a stream of its own.
//
// As in production codes the host proposes and judges every move, so each one takes several small copies:
// the determinant's by the vendor runtime and the others by OpenMP. After a sweep the inverses and orbitals
// come back in large copies, and the host finds the kinetic energy.
#pragma once

#include "offload/mirror.hpp"
#include "qmc/determinant.hpp"
#include "qmc/pairs.hpp"
#include "qmc/spline.hpp"

namespace gputune::qmc {

enum Phase { total_phase, particle_phase, jastrow_phase, det_phase, spo_phase, phases };
constexpr const char* phase_names[phases] = {"Total", "Particle", "Jastrow", "Det", "SPO"};
using PhaseTimes = std::array<double, phases>;

// What all crowds share.
template <class Real>
struct Simulation {
  const System& system;
  const SplineTable<Real>& table;
  int walkers, rank;
  Flush<Real> flush;
  offload::Policy policy;
  std::uint64_t seed;

  std::vector<Point> start_of(int walker) const;
};

// Psi = det(up) det(down) exp(-sum of u).
struct Walker {
  double log_determinants = 0;
  double jastrow_change = 0; // of the sum of u, since the start
  double kinetic_energy = 0; // summed over the sweeps
  Index accepted_moves = 0;
};

// Of log Psi, for one electron.
struct Derivatives {
  Point gradient;
  double laplacian;
};

template <class Real>
class Crowd {
public:
  Crowd(const Simulation<Real>& simulation, int first_walker, int walkers);

  static double mirrored_bytes(const System& system, int walkers);
  static double device_bytes(const System& system, int walkers, int rank);

  // Tries one move of every electron, and gives the milliseconds of each phase.
  PhaseTimes sweep(const Region& parent);

  // The state after the last sweep.
  const std::vector<Walker>& walkers() const { return walkers_; }
  std::vector<Point> particles(int walker) const { return particles_.get(stream_, walker); }
  const Real* inverse(int walker, int spin) const {
    return spins_[spin].inverse.host() + walker * matrix_size();
  }
  Derivatives derivatives(int walker, int electron) const;

private:
  struct Spin {
    Spin(const Stream& stream, const Simulation<Real>& simulation, int walkers);
    offload::Mirror<Real> inverse;  // [walker][electron][stride]
    offload::Mirror<Real> orbitals; // [walker][electron][with_laplacian][stride]
    Determinants<Real> determinants;
  };

  struct Proposal {
    Point to;
    double old_jastrow, log_forward_density;
  };

  Index matrix_size() const { return Index(n_) * stride_; }
  Spin& spin_of(int electron) { return spins_[electron / n_]; }
  Real* kept_orbitals(int electron) {
    return spin_of(electron).orbitals.device() + Index(electron % n_) * with_laplacian * stride_;
  }
  double random(int walker, int k) const;

  template <class Work>
  void timed(Phase phase, Work&& work);
  void insert(int electron);
  void move(int electron);
  void upload_trial(const offload::Mirror<Real>& trial) const;
  void sum_jastrow(int electron);
  void evaluate_trial_orbitals(int electron);
  void update_determinant(int electron);
  Point drift(int walker, const offload::Mirror<Real>& determinant) const;
  void propose(int electron);
  void judge(int electron);
  void measure_energy();

  const Simulation<Real>& simulation_;
  const int first_walker_, count_, n_, stride_;
  const Stream stream_;
  const Particles<Real> particles_;
  Spin spins_[2];
  const Buffer<Real> trial_orbitals_;
  const offload::Mirror<Real> trial_for_particles_, trial_for_orbitals_, old_determinant_, new_determinant_,
      jastrow_;
  const offload::Mirror<Real> all_jastrows_; // [electron][walker][with_laplacian]
  const offload::Mirror<int> accepted_for_particles_, accepted_for_determinant_;

  std::vector<Point> positions_; // [electron][walker]
  std::vector<Proposal> proposals_;
  std::vector<Walker> walkers_;
  Index moves_ = 0;
  PhaseTimes times_{};
};

} // namespace gputune::qmc
