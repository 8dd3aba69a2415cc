// The family's entry points, and what their checks share.
#pragma once

#include "harness/harness.hpp"
#include "portable/buffer.hpp"
#include "qmc/determinant.hpp"
#include "qmc/system.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace gputune::qmc {

void run_spline(Run& run);
void run_distance(Run& run);
void run_jastrow(Run& run);
void run_delayed_update(Run& run);
void run_qmc(Run& run);

// The flush that the `flush` parameter asks for. Which one runs is reported as a value.
template <class Real>
Flush<Real> choose_flush(Run& run, int n, int rank, int threads = 1024) {
  Flush<Real> clustered;
  if (run.params.text("flush") == "fastest") clustered = plan_cluster_flush<Real>(padded(n), rank, threads);
  run.value("cluster_flush", bool(clustered));
  return clustered ? clustered : flush_in_tiles<Real>;
}

template <class Real>
constexpr double epsilon = std::numeric_limits<Real>::epsilon();

// All of [0, count) if that is at most `most`, else both ends and random indices between them.
inline std::set<int> sample_of(int count, int most, std::uint64_t seed) {
  std::set<int> sample{0, count - 1};
  for (int k = 0; int(sample.size()) < std::min(count, most); ++k)
    sample.insert(int(random_bits(sequence(seed, Draw::samples), k) % count));
  return sample;
}

// The largest difference over the largest expected magnitude, which has a floor because tiny cases can
// vanish.
class RelativeError {
public:
  void add(double found, double expected) {
    difference_ = worse(difference_, std::abs(found - expected));
    scale_ = std::max(scale_, std::abs(expected));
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
      : system_(system), sequence_(sequence(seed, Draw::moves)), host_(3 * walkers), device_(host_.size()) {}

  void draw(const Stream& stream) {
    for (std::size_t first = 0; first < host_.size(); first += 3) {
      const Point position = random_position(system_, sequence_, drawn_++);
      for (int axis = 0; axis < 3; ++axis) host_[first + axis] = Real(position[axis]);
    }
    copy_to_device(stream, device_.data(), host_.data(), host_.size());
    stream.sync();
  }

  const Real* device() const { return device_.data(); }
  Point of(int walker) const { return {host_[3 * walker], host_[3 * walker + 1], host_[3 * walker + 2]}; }

private:
  const System& system_;
  std::uint64_t sequence_;
  Index drawn_ = 0;
  std::vector<Real> host_;
  Buffer<Real> device_;
};

} // namespace gputune::qmc
