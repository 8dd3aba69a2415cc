// The family's entry points, and what their checks share.
#pragma once

#include "harness/harness.hpp"
#include "portable/buffer.hpp"
#include "qmc/determinant.hpp"
#include "qmc/system.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace gputune::qmc {

void run_spline(Run& run);
void run_distance(Run& run);
void run_jastrow(Run& run);
void run_delayed_update(Run& run);
void run_qmc(Run& run);

// The flush that the `flush` parameter asks for. Which one runs is reported as a value.
template <class Real>
Flush<Real> choose_flush(Run& run, int n, int rank, int threads = 1024) {
  const std::string& wanted = run.params.text("flush");
  // The matrix units are a default only on the one design where they have been run.
  const bool on_hopper = wanted == "fastest" && device().arch == "sm_90";
  Flush<Real> clustered, on_matrix_units;
  if (on_hopper) clustered = plan_cluster_flush<Real>(padded(n), rank, threads);
  if (wanted == "matrix" || (on_hopper && !clustered))
    on_matrix_units = plan_matrix_flush<Real>(padded(n), rank);
  if (wanted == "matrix" && !on_matrix_units)
    throw UsageError("flush=matrix needs gfx90a, gfx942, sm_90 or later, and this is " + device().name +
                     ": use flush=portable");
  run.value("cluster_flush", bool(clustered));
  run.value("matrix_units", clustered || on_matrix_units);
  if (clustered) return clustered;
  return on_matrix_units ? on_matrix_units : plan_plain_flush<Real>(padded(n), rank);
}

template <class Real>
constexpr double epsilon = std::numeric_limits<Real>::epsilon();

// The largest of the errors, or NaN if one is.
inline double worst_of(const std::vector<double>& errors) {
  return std::accumulate(errors.begin(), errors.end(), 0.0, worse);
}

// The largest difference over the largest expected magnitude, which has a floor because tiny cases can
// vanish.
class RelativeError {
public:
  void add(double found, double expected) {
    difference_ = worse(difference_, std::abs(found - expected));
    scale_ = std::max(scale_, std::abs(expected));
  }
  void add(const RelativeError& other) {
    difference_ = worse(difference_, other.difference_);
    scale_ = std::max(scale_, other.scale_);
  }
  double value() const { return difference_ / scale_; }

private:
  double difference_ = 0, scale_ = 0.01;
};

// The checks of a value with derivatives.
class DerivativeErrors {
public:
  void add(int component, double found, double expected) {
    errors_[component == 0 ? 0 : component < with_gradient ? 1 : 2].add(found, expected);
  }
  void add(const DerivativeErrors& other) {
    for (int order = 0; order < 3; ++order) errors_[order].add(other.errors_[order]);
  }
  double worst() const { return worse(errors_[0].value(), worse(errors_[1].value(), errors_[2].value())); }
  void check(Run& run, const std::string& second_derivative, double tolerance) const {
    run.check("value", errors_[0].value(), tolerance);
    run.check("gradient", errors_[1].value(), tolerance);
    run.check(second_derivative, errors_[2].value(), tolerance);
  }

private:
  RelativeError errors_[3];
};

// The k-th random position of a sequence. Many lie outside the cell, as those of a long walk do.
inline Point random_position(const System& system, std::uint64_t sequence, Index k) {
  return system.position(
      {uniform(sequence, 3 * k), uniform(sequence, 3 * k + 1), uniform(sequence, 3 * k + 2)});
}

// A new position for every walker on each call of draw().
template <class Real>
class RandomMoves {
public:
  RandomMoves(const System& system, int walkers, std::uint64_t seed)
      : system_(system), sequence_(sequence(seed, Draw::moves)), host_(3 * walkers, Memory::registered),
        device_(host_.size()) {}

  void draw() {
    for (std::size_t first = 0; first < host_.size(); first += 3) {
      const Point position = random_position(system_, sequence_, drawn_++);
      for (int axis = 0; axis < 3; ++axis) host_[first + axis] = Real(position[axis]);
    }
  }
  void upload(const Stream& stream) const {
    copy_to_device(stream, device_.data(), host_.data(), host_.size());
  }

  const Real* device() const { return device_.data(); }
  Point of(Index walker) const { return {host_[3 * walker], host_[3 * walker + 1], host_[3 * walker + 2]}; }

private:
  const System& system_;
  std::uint64_t sequence_;
  Index drawn_ = 0;
  Buffer<Real> host_, device_;
};

} // namespace gputune::qmc
