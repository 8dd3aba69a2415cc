// Maps into SU(3) and U(3). None has a data-dependent loop in the usual range, so the threads of
// a wave stay together.
#pragma once

#include "lattice/matrix.hpp"
#include "portable/rough.hpp"

namespace gputune::lattice {

// A traceless Hermitian matrix Q, which stands for the element iQ of su(3).
template <class Real>
struct Generator {
  Complex<Real> q01, q02, q12;
  Real q00, q11;

  GT_INLINE Matrix<Real> matrix() const {
    return {
        {{{{q00, 0}, q01, q02}}, {{conj(q01), {q11, 0}, q12}}, {{conj(q02), conj(q12), {-q00 - q11, 0}}}}};
  }
  friend GT_INLINE Generator operator*(Real a, const Generator& b) {
    return {a * b.q01, a * b.q02, a * b.q12, a * b.q00, a * b.q11};
  }
  friend GT_INLINE Generator operator+(const Generator& a, const Generator& b) {
    return {a.q01 + b.q01, a.q02 + b.q02, a.q12 + b.q12, a.q00 + b.q00, a.q11 + b.q11};
  }
};

// M - M^dagger, which has nine independent reals.
template <class Real>
struct Skew {
  Complex<Real> s01, s02, s12;
  Real diagonal[3]; // the imaginary parts of M's

  GT_INLINE Matrix<Real> matrix() const {
    return {{{{{0, 2 * diagonal[0]}, s01, s02}},
             {{-conj(s01), {0, 2 * diagonal[1]}, s12}},
             {{-conj(s02), -conj(s12), {0, 2 * diagonal[2]}}}}};
  }
  friend GT_INLINE Skew operator*(Real a, const Skew& b) {
    return {a * b.s01, a * b.s02, a * b.s12, {a * b.diagonal[0], a * b.diagonal[1], a * b.diagonal[2]}};
  }
  friend GT_INLINE Skew operator+(const Skew& a, const Skew& b) {
    return {a.s01 + b.s01,
            a.s02 + b.s02,
            a.s12 + b.s12,
            {a.diagonal[0] + b.diagonal[0], a.diagonal[1] + b.diagonal[1], a.diagonal[2] + b.diagonal[2]}};
  }
  // The sum after M has gained a b^dagger.
  friend GT_INLINE Skew add_product(Skew sum, const Matrix<Real>& a, const Matrix<Real>& b) {
    GT_UNROLL
    for (int k = 0; k < 3; ++k) {
      const auto add = [&](Complex<Real> entry, int i, int j) {
        return add_product(add_product(entry, a[i][k], conj(b[j][k])), -b[i][k], conj(a[j][k]));
      };
      sum.s01 = add(sum.s01, 0, 1);
      sum.s02 = add(sum.s02, 0, 2);
      sum.s12 = add(sum.s12, 1, 2);
      GT_UNROLL
      for (int i = 0; i < 3; ++i)
        sum.diagonal[i] = sum.diagonal[i] + a[i][k].im * b[i][k].re - a[i][k].re * b[i][k].im;
    }
    return sum;
  }
  // The Skew of u^dagger M u.
  friend GT_INLINE Skew carried(const Skew& s, const Matrix<Real>& u) {
    const Matrix<Real> k = s.matrix();
    Matrix<Real> turned;
    GT_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, l = (i + 2) % 3;
      const Row<Real> on_diagonal =
          k[i][i].im * Row<Real>{{times_i(u[i][0]), times_i(u[i][1]), times_i(u[i][2])}};
      turned[i] = add_product(add_product(on_diagonal, k[i][j], u[j]), k[i][l], u[l]);
    }
    const Matrix<Real> m = adjoint(u) * turned;
    const Real half = Real(0.5);
    return {m[0][1], m[0][2], m[1][2], {half * m[0][0].im, half * m[1][1].im, half * m[2][2].im}};
  }
};

template <class Real>
GT_INLINE Skew<Real> skew_of(const Matrix<Real>& m) {
  return {m[0][1] - conj(m[1][0]),
          m[0][2] - conj(m[2][0]),
          m[1][2] - conj(m[2][1]),
          {m[0][0].im, m[1][1].im, m[2][2].im}};
}

// The Q for which iQ is the traceless anti-Hermitian part of weight M.
template <class Real>
GT_INLINE Generator<Real> generator_of(Real weight, const Skew<Real>& s) {
  const Real factor = Real(-0.5) * weight;
  const Real mean = (s.diagonal[0] + s.diagonal[1] + s.diagonal[2]) * (Real(1.0 / 3) * weight);
  return {factor * times_i(s.s01), factor * times_i(s.s02), factor * times_i(s.s12),
          weight * s.diagonal[0] - mean, weight * s.diagonal[1] - mean};
}

template <class Real>
GT_INLINE Generator<Real> generator_of(const Matrix<Real>& m) {
  return generator_of(Real(1), skew_of(m));
}

namespace detail {

// a + b Q + c Q^2. Any power series in Q has this form, as Q^3 = c1 Q + c0.
template <class Real>
struct Quadratic {
  Real a, b, c;
};

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

// 1/order! - Q^2/(order + 2)! + ..., by Horner's rule, to rounding error for |Q| <= 1.
template <int order, class Real>
GT_INLINE Quadratic<Real> alternating_series(Real c0, Real c1) {
  constexpr auto coefficient = Scalar<Real>(inverse_factorial(order));
  if constexpr (order + 6 > (sizeof(Scalar<Real>) == 8 ? 18 : 10)) {
    // The last three terms at once, as a compiler may not drop products with zeros.
    constexpr auto second = Scalar<Real>(inverse_factorial(order + 2));
    constexpr auto third = Scalar<Real>(inverse_factorial(order + 4));
    return {coefficient, third * c0, third * c1 - second};
  } else {
    const auto tail = alternating_series<order + 2>(c0, c1);
    return {coefficient - tail.b * c0, -tail.b * c1 - tail.c * c0, -tail.a - tail.c * c1};
  }
}

// For singular values s0, s1, s2: s0 + s1 + s2, s0 s1 + s0 s2 + s1 s2, and s0 s1 s2.
template <class Real>
struct Invariants {
  Real u, v, w;
  Real inverse_pair_sums = 0; // filled in last

  // (s0 + s1)(s0 + s2)(s1 + s2).
  GT_INLINE Real pair_sums() const { return u * v - w; }

  // A Newton step on u^2 - 2v = a and v^2 - 2uw = b, where `rate` is about 1 / (2 pair_sums()).
  GT_INLINE void refine(Real a, Real b, Real rate) {
    const Real first = u * u - (a + 2 * v), second = v * v - (b + 2 * w * u);
    const Real du = v * first + second, dv = w * first + u * second;
    u -= rate * du;
    v -= rate * dv;
  }
};

// From the squared norms a of a matrix and b of its cofactors, and the modulus w of its
// determinant. Eigenvalues of M^dagger M would square the condition number; these do not.
//
// The square roots come within 2 % of u and v, two steps reach single precision, and two more double.
template <class Real>
GT_INLINE Invariants<Real> invariants(Real a, Real b, Real w) {
  using Single = Like<Real, float>;
  Invariants<Single> rough{0, rough_sqrt(3 * Single(b)), Single(w)};
  rough.u = rough_sqrt(Single(a) + 2 * rough.v);
  rough.v = rough_sqrt(Single(b) + 2 * rough.u * rough.w);
  rough.u = rough_sqrt(Single(a) + 2 * rough.v);
  GT_UNROLL
  for (int i = 0; i < 2; ++i) rough.refine(Single(a), Single(b), 0.5f * rough_inverse(rough.pair_sums()));
  Invariants<Real> exact{rough.u, rough.v, w};
  const Real rate = 0.5f * rough_inverse(rough.pair_sums());
  GT_UNROLL
  for (int i = 0; i < 2; ++i) exact.refine(a, b, rate);
  exact.inverse_pair_sums = refined_inverse(exact.pair_sums(), 2 * rate);
  return exact;
}

// The polynomial with these coefficients, from the constant upwards.
template <class Single, class... Floats>
GT_INLINE Single polynomial([[maybe_unused]] Single x, float constant, Floats... higher) {
  if constexpr (sizeof...(higher) == 0)
    return constant;
  else
    return constant + x * polynomial(x, higher...);
}

// exp(-i arg(phase) / 3): a single-precision guess, then one step of third order.
//
// With c = cos(arg / 2) and s = sin(arg / 2), both cos(arg / 3) and sin(arg / 3) / s are smooth functions of
// c. The polynomials are their least-squares fits at Chebyshev nodes of [0, 1], and are within 1.2e-6.
template <class Real>
GT_INLINE Complex<Real> inverse_cube_root(Complex<Real> phase) {
  using Single = Like<Real, float>;
  const Single c = rough_sqrt(0.5f * fabs(Single(1 + phase.re)));
  const Single s = rough_sqrt(0.5f * fabs(Single(1 - phase.re)));
  const Single cosine = polynomial(c, 0.500000163f, 0.57733346f, -0.11082304f, 0.0515479101f, -0.0265382179f,
                                   0.0106230496f, -0.00214344816f);
  const Single sine = s * polynomial(c, 0.866024258f, -0.333214303f, 0.238497252f, -0.18357852f, 0.123513163f,
                                     -0.0569698821f, 0.0123955276f);
  const Complex<Real> guess{cosine, GT_SELECT(Single(phase.im) < 0, sine, -sine)};
  const Complex<Real> error = add_product(Complex<Real>{1, 0}, -(phase * guess), guess * guess);
  const Complex<Real> slope{Real(1.0 / 3) + Real(2.0 / 9) * error.re, Real(2.0 / 9) * error.im};
  return add_product(guess, guess, error * slope);
}

} // namespace detail

// exp(iQ), by its power series. The usual closed form divides 0 by 0 on a unit field, and its
// trigonometric functions cost more than the series does.
template <class Real>
GT_INLINE Matrix<Real> exponential(Generator<Real> g) {
  Real c1 = norm(g.q01) + norm(g.q02) + norm(g.q12) + g.q00 * (g.q00 + g.q11) + g.q11 * g.q11;
  // No eigenvalue of Q exceeds sqrt(4 c1 / 3). The bound on halvings ends the loop at infinity.
  // Each lane counts its own halvings, so that its bits do not depend on the sites beside it.
  Real halvings = 0;
  GT_NO_UNROLL
  for (int round = 0; any(c1 > Real(0.75)) && round < 64; ++round) {
    const auto too_large = c1 > Real(0.75);
    const Real factor = GT_SELECT(too_large, Real(0.5), Real(1));
    g = factor * g;
    c1 *= factor * factor;
    halvings += GT_SELECT(too_large, Real(1), Real(0));
  }
  const Real q22 = -g.q00 - g.q11;
  const Complex<Real> corner = g.q01 * g.q12;
  const Real c0 = g.q00 * (g.q11 * q22 - norm(g.q12)) - g.q11 * norm(g.q02) - q22 * norm(g.q01) +
                  2 * (corner.re * g.q02.re + corner.im * g.q02.im);
  const auto cosine = detail::alternating_series<0>(c0, c1);
  const auto sinc = detail::alternating_series<1>(c0, c1);
  Complex<Real> f0{cosine.a, sinc.c * c0}, f1{cosine.b, sinc.a + sinc.c * c1}, f2{cosine.c, sinc.b};
  GT_NO_UNROLL
  for (; any(halvings > Real(0)); halvings -= 1) {
    const auto was_halved = halvings > Real(0);
    const Complex<Real> third = 2 * (f1 * f2), fourth = f2 * f2;
    f2 = GT_SELECT(was_halved, 2 * (f0 * f2) + f1 * f1 + c1 * fourth, f2);
    f1 = GT_SELECT(was_halved, 2 * (f0 * f1) + c1 * third + c0 * fourth, f1);
    f0 = GT_SELECT(was_halved, f0 * f0 + c0 * third, f0);
  }
  // Q^2, with the zero trace of Q used to shorten the entries off the diagonal.
  const Complex<Real> s01 = add_product(-q22 * g.q01, g.q02, conj(g.q12));
  const Complex<Real> s02 = corner - g.q11 * g.q02;
  const Complex<Real> s12 = add_product(-g.q00 * g.q12, conj(g.q01), g.q02);
  const auto on = [&](Real q, Complex<Real> first, Complex<Real> second) {
    return f0 + q * f1 + (q * q + norm(first) + norm(second)) * f2;
  };
  const auto off = [&](Complex<Real> q, Complex<Real> s) { return add_product(f1 * q, f2, s); };
  return {{{{on(g.q00, g.q01, g.q02), off(g.q01, s01), off(g.q02, s02)}},
           {{off(conj(g.q01), conj(s01)), on(g.q11, g.q01, g.q12), off(g.q12, s12)}},
           {{off(conj(g.q02), conj(s02)), off(conj(g.q12), conj(s12)), on(q22, g.q02, g.q12)}}}};
}

// Makes the first two rows orthonormal again, to first order. Rebuilding third rows amplifies rounding
// error at every step, so without this a long run would leave the group.
template <class Real>
GT_INLINE Matrix<Real> renormalised(Matrix<Real> m) {
  const Complex<Real> overlap = dot(m[1], m[0]);
  m[1] = add_product((Real(1.5) - Real(0.5) * dot(m[1], m[1]).re) * m[1], -overlap, m[0]);
  m[0] = (Real(1.5) - Real(0.5) * dot(m[0], m[0]).re) * m[0];
  return m;
}

// The polar decomposition M = W H, in closed form, for an M whose largest entries are of order 1.
template <class Real>
class Polar {
public:
  GT_INLINE explicit Polar(const Matrix<Real>& m) {
    const Matrix<Real> cofactors{{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])}};
    const Complex<Real> determinant = dot(m[0], cofactors[0]);
    // A determinant that is too small for single precision to square is rounding error, and counts as 0.
    const Real square = norm(determinant);
    const auto has_phase = square > Real(Scalar<Real>(1e-36));
    const Real inverse_modulus = refined_inverse_sqrt(GT_SELECT(has_phase, square, Real(1)));
    phase_ = GT_SELECT(has_phase, inverse_modulus * determinant, (Complex<Real>{1, 0}));
    const Matrix<Real> gram = from_upper(m * adjoint(m));
    s_ = detail::invariants(trace(gram).re, inner(cofactors, cofactors), square * inverse_modulus);
    // (u^2 - v - gram) m + u phase cofactors. The terms that need no invariant come first, so that they
    // overlap with its iteration.
    GT_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      const Row<Real> other_rows = add_product(-gram[i][j] * m[j], -gram[i][k], m[k]);
      const Real diagonal = s_.u * s_.u - s_.v - gram[i][i].re;
      scaled_[i] = add_product(other_rows + diagonal * m[i], s_.u * phase_, cofactors[i]);
    }
  }

  GT_INLINE Matrix<Real> unitary() const { return s_.inverse_pair_sums * scaled_; }

  // W divided by the principal cube root of its determinant.
  GT_INLINE Matrix<Real> special_unitary() const {
    const Complex<Real> scale = s_.inverse_pair_sums * detail::inverse_cube_root(phase_);
    return from_two_rows(scale * scaled_);
  }

  // Turns a gradient g with respect to W into one with respect to M. That is W K, where
  // H K + K H = W^dagger g - g^dagger W, and K has a closed form in powers of H.
  GT_INLINE Matrix<Real> pull_back(const Matrix<Real>& m, const Matrix<Real>& gradient) const {
    const Real u = s_.u, v = s_.v, w = s_.w, pairs = s_.pair_sums();
    const Matrix<Real> rotation = unitary();
    const Matrix<Real> h = from_upper(adjoint(rotation) * m), h2 = from_upper(h * h);
    const Matrix<Real> turned = adjoint(rotation) * gradient, c = turned - adjoint(turned);
    // K is anti-Hermitian, so it is `half` minus the adjoint of `half`.
    Matrix<Real> half = (Real(0.5) * (u * u * w + v * pairs)) * c;
    const auto polynomial = [&](Real constant, Real linear, Real square) {
      return add_diagonal(linear * h + square * h2, {constant, 0});
    };
    half = add_product(half, h * c, polynomial(-u * u * v, Real(0.5) * (u * u * u + w), 0));
    half = add_product(half, h2 * c, polynomial(pairs, -u * u, Real(0.5) * u));
    return (1 / (2 * w * pairs)) * (rotation * (half - adjoint(half)));
  }

private:
  detail::Invariants<Real> s_;
  Complex<Real> phase_; // of the determinant
  Matrix<Real> scaled_; // W times s_.pair_sums()
};

} // namespace gputune::lattice
