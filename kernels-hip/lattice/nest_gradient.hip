#include "lattice/nest_gradient.hpp"

#include "lattice/staples.hpp"
#include "lattice/sweep.hpp"

namespace gputune::lattice {
namespace {

// The parts of a GroupGradient. The links along mu, which are no sides, use one for the staples of each of
// the three directions, by its rank.
constexpr int near_part = 0, far_part = 1, part_without_staple = 3;

// The steps in the table of nest_gradient.hpp that begin something new.
constexpr int first_closing_step = 2, source_step = 4;

// The second level in shared memory: a matrix for each kind of FirstLevel and each rank. A site's numbers lie
// `Step` apart.
template <class Real, int Step>
struct SecondLevel {
  static constexpr int outer = FirstLevel::inner, inner_adjoint = FirstLevel::outer_adjoint;
  static constexpr int size = 2 * 3 * 9 * Step;
  Complex<Real>* first;

  GT_DEVICE_INLINE void put(int kind, int rank, const Matrix<Real>& m) const {
    GT_UNROLL
    for (int k = 0; k < 9; ++k) at(kind, rank, k) = m[k / 3][k % 3];
  }
  GT_DEVICE_INLINE Matrix<Real> get(int kind, int rank) const {
    Matrix<Real> m;
    GT_UNROLL
    for (int k = 0; k < 9; ++k) m[k / 3][k % 3] = at(kind, rank, k);
    // Clang would otherwise merge these reads with those of device memory in another branch, into flat loads.
    finish_before_next_reads(m);
    return m;
  }
  GT_DEVICE_INLINE Complex<Real>& at(int kind, int rank, int k) const {
    return first[((kind * 3 + rank) * 9 + k) * Step];
  }
};

// One link's place in a part of the gradient.
template <class Real>
struct GradientPart {
  Plane plane;
  Like<Real, int> site;
  bool holds_sum; // otherwise this launch is the first to write it

  GT_DEVICE_INLINE void prefetch() const {
    if (holds_sum) lattice::prefetch<Real, GroupGradient::reals>(plane, site);
  }
  GT_DEVICE_INLINE Skew<Real> so_far() const {
    return holds_sum ? Slot<Real>(plane, site).load_skew() : Skew<Real>{};
  }
  GT_DEVICE_INLINE void store(const Skew<Real>& sum) const { Slot<Real>(plane, site).store(sum); }
};

// Two sides of a plaquette, which point from x to the other rung. Below x that is backwards.
template <class Real>
struct Sides {
  Matrix<Real> near, far;

  // From the links as they are stored.
  GT_DEVICE_INLINE void expand(const Slot<Real>& format, bool is_lower) {
    near = format.expand(near);
    far = format.expand(far);
    if (is_lower) {
      near = adjoint(near);
      far = adjoint(far);
    }
  }
};

// The gradients of upper sides at the starts of their links. For lower sides the same products give those at
// the ends, with the wrong sign.
template <class Real>
struct SideGradients {
  Skew<Real> near, far;

  GT_DEVICE_INLINE void close(const Matrix<Real>& staple, const Matrix<Real>& rung_at_x) {
    near = add_product(near, rung_at_x, staple);
    far = add_product(far, adjoint(rung_at_x), adjoint(staple));
  }
};

// `Reals` is the format of the links. A branch on it would cost a tenth of the time.
template <class Real, int Reals>
struct GradientOfNest {
  using Mat = Matrix<Real>;
  using Int = Like<Real, int>;
  using Part = GradientPart<Real>;
  static constexpr int sites = lanes_per_output / 2, per_half = sites / lane_count<Real>;
  static constexpr int threads = 8 * per_half, fourth = 3;
  using Shared = SecondLevel<Real, per_half>;

  SiteGroups<SiteOf<Real>> groups;
  NestGradient pass;

  struct Places {
    Int rung, near, far;
  };

  struct Thread {
    SiteOf<Real> x;
    bool has_site;
    int rank; // of its direction, or `fourth`
    int half; // 0 above and 1 below; in the fourth wave the kind of FirstLevel
    Shared shared;
    Places at;
    Sides<Real> sides;
    SideGradients<Real> gradients;
    Mat next_rung;    // as it is stored, read one product ahead of its step
    Mat term_of_link; // in the fourth wave, what each plane of the next level has besides its staples
  };

  enum class Waves { first_three, fourth, all };

  GT_DEVICE_INLINE void operator()(Block& block) const {
#ifdef GT_GPU
    // With a copy of the loop for each kind of wave, neither keeps registers for the other.
    if (same_in_wave(threadIdx.x / lanes_per_output) == fourth)
      run<Waves::fourth>(block);
    else
      run<Waves::first_three>(block);
#else
    run<Waves::all>(block);
#endif
  }

private:
  template <Waves waves>
  GT_DEVICE_INLINE void run(Block& block) const {
    Complex<Real>* shared = block.shared<Complex<Real>>(Shared::size);
    PerThread<Thread, threads> own;
    const auto is_fourth = [](const Thread& t) {
      return waves == Waves::all ? t.rank == fourth : waves == Waves::fourth;
    };
    block.threads([&](unsigned thread) GT_ALWAYS_INLINE {
      Thread& t = own[thread];
      t = {};
      t.rank = same_in_wave(thread / (2 * per_half));
      t.half = thread / per_half % 2;
      t.shared = {shared + thread % per_half};
      t.has_site = groups.locate(unsigned(block.index()), thread % per_half, t.x);
      if (!t.has_site) return;
      if (!is_fourth(t))
        begin(t);
      else if (pass.mu < 3)
        begin_next_level(t);
    });
    GT_NO_UNROLL
    for (int step = 0; step <= source_step; ++step) {
      block.threads([&](int thread) GT_ALWAYS_INLINE {
        Thread& t = own[thread];
        if (!t.has_site) return;
        if (!is_fourth(t))
          take_staple(t, step);
        else if (step % 2 == 0 && pass.mu < 3)
          build_next_level(t, step / 2);
      });
      // After an even step the halves of a wave swap their sums, and after an odd one the waves do.
      if (step % 2 == 0)
        block.sync_wave();
      else
        block.sync_across_branches();
    }
    block.threads([&](int thread) GT_ALWAYS_INLINE {
      const Thread& t = own[thread];
      if (!t.has_site) return;
      if (!is_fourth(t))
        finish_with_link(t);
      else if (t.half == 0)
        add_terms_without_staple(t);
    });
  }

  GT_DEVICE_INLINE Slot<Real> link(int direction, Int site) const {
    return {{pass.links[direction].data, Reals}, site};
  }

  GT_DEVICE_INLINE Places places(const SiteOf<Real>& x, int mu, int rho, bool is_lower) const {
    const Lattice& lattice = groups.items.lattice;
    const Int rung = x.index + lattice.offset(x, rho, is_lower ? -1 : 1), near = is_lower ? rung : x.index;
    return {rung, near, near + lattice.offset(x, mu, 1)};
  }

  // For the steps before source_step: the kind and rank of the rung, and the rank of the sum.
  static GT_DEVICE_INLINE int kind_in(const Thread& t, int step) { return t.half ^ (step & 1); }
  static GT_DEVICE_INLINE int rank_of_rung(const Thread& t, int step) {
    return (t.rank + (step < 2 ? 1u : 2u)) % 3;
  }
  static GT_DEVICE_INLINE int rank_of_sum(const Thread& t, int step) {
    return (t.rank + (step < 2 ? 2u : 1u)) % 3;
  }

  GT_DEVICE_INLINE Plane rung_in(const Thread& t, int step) const {
    if (step == source_step) return pass.level.source;
    return pass.level.planes[kind_in(t, step)][rank_of_rung(t, step)];
  }

  // Upper plaquettes add to the parts at the start of a link, and lower ones to those at its end. Every
  // launch writes the near and the far parts of all links, and the others only along mu.
  GT_DEVICE_INLINE Part part_of_gradient(const Thread& t, int part, int direction, Int site) const {
    const Links* parts = t.half == 0 ? pass.gradient.at_start : pass.gradient.at_end;
    return {{parts[part][direction].data, GroupGradient::reals},
            site,
            !pass.is_first_nest || (part <= far_part && pass.mu > 0)};
  }
  GT_DEVICE_INLINE Part near_link(const Thread& t) const {
    return part_of_gradient(t, near_part, transverse(pass.mu, t.rank), t.at.near);
  }
  GT_DEVICE_INLINE Part far_link(const Thread& t) const {
    return part_of_gradient(t, far_part, transverse(pass.mu, t.rank), t.at.far);
  }
  GT_DEVICE_INLINE Part rung_link(const Thread& t) const {
    return part_of_gradient(t, t.rank, pass.mu, t.at.rung);
  }

  // Reads the sides, and starts the sum of step 0 with its terms that have no staple.
  GT_DEVICE_INLINE void begin(Thread& t) const {
    const int rho = transverse(pass.mu, t.rank), kind = kind_in(t, 0), rank = rank_of_sum(t, 0);
    t.at = places(t.x, pass.mu, rho, t.half);
    const Slot<Real> here = link(pass.mu, t.x.index);
    t.sides = {link(rho, t.at.near).fetch(), link(rho, t.at.far).fetch()};
    const Mat stored = here.fetch();
    t.next_rung = load_full<Real>(rung_in(t, 0), t.at.rung);
    // The neighbours along x lie in the block's own row, which earlier blocks have brought into the cache.
    if (rho != 0) {
      GT_UNROLL
      for (int step = 1; step <= source_step; ++step) prefetch<Real, 18>(rung_in(t, step), t.at.rung);
    }
    t.sides.expand(here, t.half);
    Mat start = Real(kind == Shared::outer ? pass.weights.three : 0) * here.expand(stored);
    if (pass.weights.repeated != 0)
      start = start + Real(pass.weights.repeated) * load_full<Real>(pass.level.planes[kind][rank], t.x.index);
    t.shared.put(kind, rank, start);
  }

  // Any step but the last. Its reads start between the two products, when the rung's registers become free.
  GT_DEVICE_INLINE void take_staple(Thread& t, int step) const {
    const bool adds = step < source_step;
    const bool closes = step == source_step || (step >= first_closing_step && pass.weights.across != 0);
    const int kind = kind_in(t, step), rank = rank_of_sum(t, step);
    const Mat corner = t.sides.near * t.next_rung;
    // To save registers, one variable holds the rung that closes the staple and then the sum that gains it.
    Mat other;
    if (adds && closes)
      other = load_full<Real>(pass.level.planes[1 - kind][rank], t.x.index);
    else
      other = adds ? t.shared.get(kind, rank) : t.shared.get(Shared::outer, t.rank);
    if (adds)
      t.next_rung = load_full<Real>(rung_in(t, step + 1), t.at.rung);
    else
      t.next_rung = link(pass.mu, t.at.rung).fetch();
    if (step == source_step - 1) {
      near_link(t).prefetch();
      far_link(t).prefetch();
      rung_link(t).prefetch();
    }
    const Mat staple = corner * adjoint(t.sides.far);
    if (closes) {
      t.gradients.close(staple, other);
      if (adds) other = t.shared.get(kind, rank);
    }
    if (adds) t.shared.put(kind, rank, other + Real(pass.weights.across) * staple);
  }

  // The last rung is a link too. Its gradient is that of a side, carried along that side.
  GT_DEVICE_INLINE void finish_with_link(const Thread& t) const {
    const Mat staple = t.sides.near * link(pass.mu, t.at.rung).expand(t.next_rung) * adjoint(t.sides.far);
    Mat side = t.sides.near;
    if (t.half == 1) side = t.sides.far;
    SideGradients<Real> last{};
    last.close(staple, t.shared.get(Shared::inner_adjoint, t.rank));
    const Real seven = Real(pass.weights.seven), sign = Scalar<Real>(t.half == 0 ? 1 : -1);
    Skew<Real> near = t.gradients.near + seven * last.near, far = t.gradients.far + seven * last.far;
    finish_before_next_reads(near);
    finish_before_next_reads(far);
    Skew<Real> of_side = last.near;
    if (t.half == 1) of_side = last.far;
    const Skew<Real> near_so_far = near_link(t).so_far(), far_so_far = far_link(t).so_far();
    const Skew<Real> rung_so_far = rung_link(t).so_far();
    rung_link(t).store(rung_so_far + sign * seven * carried(of_side, side));
    near_link(t).store(near_so_far + sign * near);
    far_link(t).store(far_so_far + sign * far);
  }

  GT_DEVICE_INLINE void begin_next_level(Thread& t) const {
    const int mu = pass.mu + 1;
    const bool is_inner = t.half == FirstLevel::inner;
    t.term_of_link = Real(is_inner ? pass.weights.five : 0) * link(mu, t.x.index).load();
    if (is_inner) return;
    GT_UNROLL
    for (int rank = 1; rank < 3; ++rank)
      prefetch<Real, 18>(pass.next_level.source, places(t.x, mu, transverse(mu, rank), false).rung);
  }

  // One half of the fourth wave takes the staples of the links, and the other those of the source.
  GT_DEVICE_INLINE void build_next_level(const Thread& t, int rank) const {
    const int mu = pass.mu + 1, rho = transverse(mu, rank);
    const bool is_inner = t.half == FirstLevel::inner;
    const Plane rungs{is_inner ? pass.links[mu].data : pass.next_level.source.data, is_inner ? Reals : 18};
    Mat sum = t.term_of_link;
    GT_NO_UNROLL
    for (int is_lower = 0; is_lower < 2; ++is_lower) {
      const Places at = places(t.x, mu, rho, is_lower);
      const Slot<Real> slot(rungs, at.rung);
      Sides<Real> sides{link(rho, at.near).fetch(), link(rho, at.far).fetch()};
      const Mat rung = slot.fetch();
      sides.expand(link(rho, at.near), is_lower);
      sum = sum +
            Real(is_inner ? pass.weights.seven : 1) * (sides.near * slot.expand(rung) * adjoint(sides.far));
    }
    if (rank == 2 && is_inner) part_of_gradient(t, part_without_staple, pass.mu, t.x.index).prefetch();
    store_full(pass.next_level.planes[t.half][rank], t.x.index, sum);
  }

  GT_DEVICE_INLINE void add_terms_without_staple(const Thread& t) const {
    const Part part = part_of_gradient(t, part_without_staple, pass.mu, t.x.index);
    const Skew<Real> so_far = part.so_far();
    Mat sum = Real(pass.weights.one) * load_full<Real>(pass.level.source, t.x.index);
    GT_UNROLL
    for (int rank = 0; rank < 3; ++rank) {
      const Mat outer_adjoint =
          load_full<Real>(pass.level.planes[FirstLevel::outer_adjoint][rank], t.x.index);
      sum = sum + Real(pass.weights.three) * outer_adjoint +
            Real(pass.weights.five) * t.shared.get(Shared::inner_adjoint, rank);
    }
    part.store(add_product(so_far, sum, link(pass.mu, t.x.index).load()));
  }
};

// MaxWaves limits the registers as in launch_tiles().
template <class Real, int MaxWaves, int Reals>
void launch_in_format(const Grid& grid, const NestGradient& pass) {
  using Kernel = GradientOfNest<Real, Reals>;
  const Kernel kernel{SiteGroups<SiteOf<Real>>(grid, Kernel::sites), pass};
  launch_blocks<Kernel::threads, MaxWaves / 4, MaxWaves / 4>(
      grid.stream, {kernel.groups.count, Kernel::threads, shared_size<Complex<Real>>(Kernel::Shared::size)},
      kernel);
}

template <class Real, int MaxWaves>
void launch_in_precision(const Grid& grid, const NestGradient& pass) {
  pass.links[0].reals == 13 ? launch_in_format<Real, MaxWaves, 13>(grid, pass)
                            : launch_in_format<Real, MaxWaves, 18>(grid, pass);
}

} // namespace

void launch_nest_gradient(const Grid& grid, const NestGradient& pass) {
  grid.single ? launch_in_precision<Lanes<float>, 16>(grid, pass)
              : launch_in_precision<Lanes<double>, 8>(grid, pass);
}

} // namespace gputune::lattice
