// One launch that sums staples. Most smearings, flows and fat links here are a few such passes, so the
// kernel is compiled once and a table says what to sum.
#pragma once

#include "lattice/plane.hpp"
#include "lattice/tiling.hpp"

#include <stdexcept>

namespace gputune::lattice {

// For an output along mu, with the sides s links long along nu and the middle m links long:
//   left(x) middle(x + s nu) right(x + m mu)^dagger
//     + left(x - s nu)^dagger middle(x - s nu) right(x - s nu + m mu)
struct Staples {
  double weight;
  int nu;
  Plane left, middle, right;
  int side_length = 1, middle_length = 1;
};

// A matrix at the output's own site.
struct Term {
  double weight;
  Plane plane;
};

// What becomes of the sum C, where U is the output's link.
enum class Finish {
  store,       // C
  project,     // the projection of C onto SU(3)
  exponentiate // exp(X) U, where X = step TA(C U^dagger) + carry X
};

struct Output {
  int mu;
  Plane result;
  Plane link = {};
  // If present, a field L on pairs of links. The sum then gains
  //   L(x) U(x + mu)^dagger + U(x - mu)^dagger L(x - mu)
  Plane pairs = {};
  Plane generator = {};
  int first_staples = 0, end_staples = 0, first_term = 0, end_term = 0;
};

// What Finish::exponentiate needs.
struct Exponent {
  double step = 1, carry = 0;
  bool keeps_generator = false;
};

struct Pass {
  Finish finish = Finish::store;
  Exponent exponent = {};
  Links gauge_field = {}; // if given, the links that most staples read

  static constexpr int most_outputs = 12, most_staples = 27, most_terms = 12;
  int output_count = 0;
  Output outputs[most_outputs] = {};
  Staples staples[most_staples] = {};
  Term terms[most_terms] = {};

  // Staples and terms belong to the output that was added last.
  void add(Output output) {
    if (output_count > 0) {
      output.first_staples = output.end_staples = last().end_staples;
      output.first_term = output.end_term = last().end_term;
    }
    append(outputs, output_count, output);
  }
  void add(const Staples& entry) { append(staples, last().end_staples, entry); }
  void add(const Term& entry) { append(terms, last().end_term, entry); }

private:
  Output& last() { return outputs[output_count - 1]; }

  template <class T, int Capacity>
  static void append(T (&table)[Capacity], int& count, const T& entry) {
    if (count == Capacity) throw std::logic_error("a stencil pass has outgrown its tables");
    table[count++] = entry;
  }
};

template <class Real>
void launch_pass(const Grid& grid, const Pass& pass);
extern template void launch_pass<float>(const Grid&, const Pass&);
extern template void launch_pass<double>(const Grid&, const Pass&);

inline void launch_pass(const Grid& grid, const Pass& pass) {
  grid.single ? launch_pass<float>(grid, pass) : launch_pass<double>(grid, pass);
}

} // namespace gputune::lattice
