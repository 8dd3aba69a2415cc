// The inverse Slater matrices of a batch of walkers, with delayed updates.
//
// A[electron][orbital] is the Slater matrix and W its transposed inverse. Moves of consecutive electrons are
// queued: U holds their new rows of A, V their rows of W, E their unit rows, and M = (V U^T)^-1. The true
// inverse is W - (W U^T - E^T) M V, and a flush stores it. A rejected move is a zero row and column of M,
// so that all walkers have queues of one length.
#pragma once

#include "portable/buffer.hpp"
#include "qmc/pack.hpp"

#include <functional>

namespace gputune::qmc {

constexpr int most_rank = 64;
// The gradient and the Laplacian.
constexpr int derivative_components = with_laplacian - 1;

// What the kernels see. The padding of every row is zero.
template <class Real>
struct Queue {
  Real* inverse;  // W: [walker][n][stride]
  Real* new_rows; // U: [walker][rank][stride]
  Real* old_rows; // V: [walker][rank][stride]
  Real* coupling; // M: [walker][rank][rank]
  int walkers, n, stride, rank;
  int first_row, length; // the queued electrons

  GT_INLINE Real* inverse_of(Index walker) const { return inverse + walker * n * stride; }
  GT_INLINE Real* new_rows_of(Index walker) const { return new_rows + walker * rank * stride; }
  GT_INLINE Real* old_rows_of(Index walker) const { return old_rows + walker * rank * stride; }
  GT_INLINE Real* coupling_of(Index walker) const { return coupling + walker * rank * rank; }
};

template <class Real>
using Flush = std::function<void(const Stream&, const Queue<Real>&)>;

// For every backend, by plain multiply-adds.
template <class Real>
Flush<Real> plan_plain_flush(int stride, int rank);

// The same kernel on the matrix units. Empty for devices without them.
template <class Real>
Flush<Real> plan_matrix_flush(int stride, int rank);

// For NVIDIA GPUs with thread block clusters, in blocks of at most `threads`. Empty for other devices, for
// ranks above 32, and for matrices too large for a cluster's shared memory.
template <class Real>
Flush<Real> plan_cluster_flush(int stride, int rank, int threads);

// A move is begin_move, then finish_move. The caller owns the inverse and makes it valid.
template <class Real>
class Determinants {
public:
  Determinants(const Stream& stream, Real* inverse, int walkers, int n, int rank, Flush<Real> flush);

  static double bytes_beside_inverse(int walkers, int n, int rank) {
    return ((2.0 * rank + 1) * padded(n) + rank * (rank + 1)) * walkers * sizeof(Real);
  }

  // Finds the true inverse's row for the next electron, which follows the queued ones if there are any.
  void begin_move(const Stream& stream, int row);
  // That row, on the device. Its product with new values of the orbitals is the ratio of determinants.
  const Real* true_row(int walker) const { return true_row_.data() + Index(walker) * queue_.stride; }
  // That row times the first three rows of derivatives[walker], into out[walker][3].
  void gradient(const Stream& stream, const Real* const* derivatives, Real* out) const;
  // Queues the new values orbitals[walker * walker_step] where accepted[walker] is set.
  void finish_move(const Stream& stream, const Real* orbitals, Index walker_step, const int* accepted);
  // Copies the derivatives in orbitals[walker][with_laplacian][stride] to derivatives[walker], where
  // accepted.
  void keep_derivatives(const Stream& stream, const Real* orbitals, Real* const* derivatives,
                        const int* accepted) const;

  // For each walker, the sum of log |ratio| over the moves that went into its inverse.
  std::vector<double> log_ratios(const Stream& stream) const { return log_ratios_.download(stream); }

  bool full() const { return queue_.length == queue_.rank; }
  void flush(const Stream& stream);

private:
  Buffer<Real> new_rows_, old_rows_, coupling_;
  Buffer<Real> true_row_;    // [walker][stride]
  Buffer<Real> row_weights_; // [walker][rank]: true row = stored row - weights V
  Buffer<double> log_ratios_;
  Queue<Real> queue_;
  Flush<Real> flush_;
};

} // namespace gputune::qmc
