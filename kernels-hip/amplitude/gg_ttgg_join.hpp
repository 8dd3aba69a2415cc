// The second half of g g -> t t~ g g: a thread joins entries of the table into the colour flows of one spin
// state.
//
// With real gluon currents, flipping the helicities of both quarks only conjugates a top line, up to a sign
// and apart from the complex factors of its propagators. The table therefore holds lines for a top of
// positive helicity alone. A thread whose top has negative helicity computes the conjugates of its
// amplitudes, from the same lines and the conjugate factors. No squared amplitude sees the difference.
#pragma once

#include "gg_ttgg_table.hpp"

namespace gputune::amplitude {

template <class T>
class GgTtggJoin {
public:
  using Table = GgTtggTable<T>;
  static constexpr int flow_count = 24, state_count = 64;

  // Neighbouring threads differ in the quarks, so that most of their reads are of the same address.
  // A caller that uses only some of the flows leaves it to the compiler to drop the work for the others.
  static GT_DEVICE_INLINE void join(Table& table, int state, Complex<T> (&flows)[flow_count]) {
    const Spins s{state >> 2, state & 1, state >> 1 & 1};
    join_in_the_middle(table, s, flows);
    add_spanning<0, 4>(table, s, flows);
    add_spanning<0, 3>(table, s, flows);
    add_spanning<1, 3>(table, s, flows);
    add_spanning<1, 2>(table, s, flows);
  }

private:
  using Order = Ordering<4>;

  // Starts the flows with the diagrams that have a top propagator between the first two gluons and the last
  // two. Four flows share two bras and two kets.
  static GT_DEVICE_INLINE void join_in_the_middle(Table& table, Spins s, Complex<T> (&flows)[flow_count]) {
    const Spins actual{s.polarisations, s.top, s.antitop ^ s.top};
    const Scalar<T> real_sign = s.top & s.antitop ? -1 : 1, imaginary_sign = s.top ? -real_sign : real_sign;
    unrolled<flow_count>([&](auto outer) {
      constexpr Order sorted = Order::at(decltype(outer)::value);
      if constexpr (ascends(sorted, 0, 2) && ascends(sorted, 2, 2)) {
        keep_loads_below();
        unrolled<4>([&](auto inner) {
          constexpr Order order =
              with_halves_swapped(Order::at(decltype(outer)::value), decltype(inner)::value);
          constexpr int flow = order.rank();
          const Complex<T> value =
              contract(table.bra(order[0], order[1], actual), table.ket(order[2], order[3], actual));
          flows[flow] = {real_sign * value.re, imaginary_sign * value.im};
        });
      }
    });
  }

  // Adds the diagrams in which one current holds the gluons at `Length` positions from `Start`, across
  // the middle of the line. Currents that start with their lowest gluon form a basis, and the colour
  // factor of each is the nested commutator of its gluons, which spreads it over several flows.
  template <int Start, int Length>
  static GT_DEVICE_INLINE void add_spanning(Table& table, Spins s, Complex<T> (&flows)[flow_count]) {
    unrolled<flow_count>([&](auto outer) {
      constexpr int sorted = decltype(outer)::value;
      if constexpr (ascends(Order::at(sorted), Start, Length)) {
        keep_loads_below();
        unrolled<factorial(Length - 1)>([&](auto inner) {
          constexpr int word = shuffled<Start, Length>(Order::at(sorted), decltype(inner)::value).rank();
          const Complex<T> value = spanning<Start, Length, word>(table, s);
          unrolled<1 << (Length - 1)>([&](auto index) {
            constexpr Term term = commutator_term(Order::at(word), Start, Length, decltype(index)::value);
            flows[term.flow] = flows[term.flow] + (term.negative ? -value : value);
          });
        });
      }
    });
  }

  template <int Start, int Length, int Rank>
  static GT_DEVICE_INLINE Complex<T> spanning(Table& table, Spins s) {
    constexpr Order order = Order::at(Rank);
    constexpr int a = order[0], b = order[1], c = order[2], d = order[3];
    if constexpr (Length == 4)
      return table.amplitude_of_all(Rank, s);
    else if constexpr (Length == 2)
      return table.factor_between(a, d, s) * contract(table.line_between(a, d, s), table.current(b, c, s));
    else if constexpr (Start == 0)
      return table.factor_before(d, s) * contract(table.line_before(d, s), table.current(a, b, c, s));
    else
      return table.factor_after(a, s) * contract(table.line_after(a, s), table.current(b, c, d, s));
  }

  // Bit 0 of `which` swaps the last two gluons, and bit 1 the first two.
  static GT_HOST_DEVICE constexpr Order with_halves_swapped(Order order, int which) {
    const int first = which >> 1, last = which & 1;
    return order.with(0, order[first])
        .with(1, order[1 - first])
        .with(2, order[2 + last])
        .with(3, order[3 - last]);
  }

  static GT_HOST_DEVICE constexpr bool ascends(Order order, int start, int length) {
    for (int i = start + 1; i < start + length; ++i)
      if (order[i] < order[i - 1]) return false;
    return true;
  }

  // Permutes all but the first of the gluons in the range.
  template <int Start, int Length>
  static GT_HOST_DEVICE constexpr Order shuffled(Order order, int rank) {
    Order result = order;
    for (int i = 0; i < Length; ++i)
      result = result.with(Start + i, order[Start + Ordering<Length>::at(rank)[i]]);
    return result;
  }

  struct Term {
    int flow;
    bool negative;
  };

  // One term of [..[[a, b], c], ..]: each bit of `sides` puts a gluon on the left, with a minus sign.
  static GT_HOST_DEVICE constexpr Term commutator_term(Order word, int start, int length, int sides) {
    Order result = word;
    int left = start, right = start + length - 1;
    for (int i = length - 1; i > 0; --i)
      result = result.with(sides >> (i - 1) & 1 ? left++ : right--, word[start + i]);
    return {result.with(left, word[start]).rank(), (left - start) % 2 == 1};
  }
};

} // namespace gputune::amplitude
