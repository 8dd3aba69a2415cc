// A round trip through an OpenMP target region, under each way of managing its buffer.
#include "offload/mirror.hpp"

#ifdef GT_OFFLOAD
#include "offload/openmp.hpp"
#include "portable/random.hpp"

#include <set>
#endif

namespace gputune::offload {
namespace {

#ifdef GT_OFFLOAD
using Word = std::uint64_t;

// Each side of the runtime's usual thresholds for an asynchronous copy, 64 KiB and 1 MiB.
constexpr Index swept_bytes[] = {4 << 10, 32 << 10, 64 << 10, 512 << 10, 1 << 20, 16 << 20};

class RoundTrip {
public:
  RoundTrip(const Stream& stream, Index bytes, Policy policy, Route route)
      : stream_(stream), bytes_(bytes), words_((bytes + sizeof(Word) - 1) / sizeof(Word)), route_(route),
        mirror_(words_ * sizeof(Word), policy), host_(static_cast<Word*>(mirror_.host())) {
    write_pattern(0);
    mirror_.upload(stream_, route_, words_ * sizeof(Word));
    stream_.sync();
  }

  Work work() const { return {0, 2.0 * bytes_, true}; }

  void operator()() const {
    there();
    back();
  }

  // The wrong bytes in a trip of fresh data. A result that shows before the copy back was made on the host.
  Index errors() const {
    write_pattern(1);
    there();
    const bool shared_memory = mirror_.device() == mirror_.host(); // as on an APU
    const Index early = bytes_other_than_pattern_plus(shared_memory ? 1 : 0);
    back();
    return early + bytes_other_than_pattern_plus(1);
  }

private:
  void there() const {
    mirror_.upload(stream_, route_, bytes_);
    if (route_ == Route::vendor) stream_.sync();
    openmp::increment(host_, words_);
  }

  void back() const {
    mirror_.download(stream_, route_, bytes_);
    if (route_ == Route::vendor) stream_.sync();
  }

  void write_pattern(int seed) const {
    for (Index i = 0; i < words_; ++i) host_[i] = random_bits(seed, i);
  }

  Index bytes_other_than_pattern_plus(Word added) const {
    Index wrong = 0;
    for (Index i = 0; i < words_; ++i) {
      const Word difference = host_[i] ^ (random_bits(1, i) + added);
      for (Index byte = 0; difference && byte < std::min<Index>(8, bytes_ - 8 * i); ++byte)
        wrong += (difference >> 8 * byte & 0xFF) != 0;
    }
    return wrong;
  }

  const Stream& stream_;
  Index bytes_, words_;
  Route route_;
  RawMirror mirror_;
  Word* host_;
};

// Adds the rows of one size, and gives the number of wrong bytes.
Index sweep_size(Run& run, const Stream& stream, Index bytes) {
  const std::string size = size_name(bytes);
  const Region region(size);
  Index errors = 0;
  for (const Route route : {Route::openmp, Route::vendor})
    for (const bool associated : {true, false})
      for (const bool registered : {true, false}) {
        const RoundTrip trip(stream, bytes, {registered, associated}, route);
        run.stage(size + (route == Route::openmp ? " openmp" : " vendor") +
                      (associated ? " associated" : " mapped") + (registered ? " registered" : " pageable"),
                  stream, trip.work(), std::cref(trip));
        if (run.verifying) errors += trip.errors();
      }
  return errors;
}

void measure(Run& run) {
  const Index bytes = run.params.integer("bytes");
  require_memory(bytes, "The buffer", "Lower bytes.");
  require_host_memory((on_gpu ? 1.0 : 2.0) * bytes, "The buffer", "Lower bytes.");
  const Stream stream;
  {
    const RoundTrip trip(stream, bytes, Policy::from(run.params),
                         run.params.text("copy") == "openmp" ? Route::openmp : Route::vendor);
    run.time(stream, trip.work(), std::cref(trip));
    if (run.verifying) run.check("wrong bytes after the round trip", trip.errors(), 0);
  }
  if (!run.params.flag("sweep")) return;
  std::set<Index> sizes{bytes};
  if (!run.params.given("bytes")) sizes.insert(std::begin(swept_bytes), std::end(swept_bytes));
  Index errors = 0;
  for (const Index size : sizes) errors += sweep_size(run, stream, size);
  run.check("wrong bytes in the sweep", errors, 0);
}
#endif

void run_offload(Run& run) {
  report_settings(run);
#ifdef GT_OFFLOAD
  if (obstacle().empty()) return measure(run);
#endif
  run.not_measurable("offload needs OpenMP target regions, so nothing was timed.");
}

} // namespace
} // namespace gputune::offload

std::vector<gputune::Kernel> gputune::family_kernels() { return {{"offload", offload::run_offload}}; }
