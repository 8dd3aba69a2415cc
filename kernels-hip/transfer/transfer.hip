// What pinning host memory, and the kind of device memory, are worth for moving data.
#include "harness/harness.hpp"
#include "portable/buffer.hpp"
#include "portable/launch.hpp"
#include "portable/random.hpp"

#include <cstring>
#include <optional>
#include <set>

namespace gputune {
namespace {

using Byte = unsigned char;
using Word = std::uint64_t;

constexpr Index kib = 1 << 10, mib = 1 << 20;
constexpr Index most_managed_bytes = 64 * mib;
constexpr Index most_managed_bytes_in_sweep = mib;
constexpr Index page_bytes = 4096;

// Flips every bit, so that data which never reached the device cannot pass for a round trip.
struct Invert {
  Byte* data;
  Index bytes;

  GT_DEVICE_INLINE void operator()(Index word) const {
    const Index first = word * sizeof(Word);
    if (first + Index(sizeof(Word)) <= bytes)
      reinterpret_cast<Word*>(data)[word] ^= ~Word(0);
    else
      for (Index i = first; i < bytes; ++i) data[i] ^= 0xFF;
  }
};

void invert(const Stream& stream, Byte* data, Index bytes) {
  launch(stream, ceil_div<Index>(bytes, sizeof(Word)), 256, Invert{data, bytes});
}

Byte pattern(Index i) { return Byte(random_bits(1, i / sizeof(Word)) >> 8 * (i % sizeof(Word))); }

void write_pattern(Byte* data, Index bytes) {
  for (Index i = 0; i < bytes; ++i) data[i] = pattern(i);
}

Index bytes_not_inverted(const Byte* data, Index bytes) {
  Index wrong = 0;
  for (Index i = 0; i < bytes; ++i) wrong += data[i] != Byte(~pattern(i));
  return wrong;
}

// One buffer and its way to the device and back. Each call waits for its copy, as an application's does.
class Route {
public:
  // `memory` is what the host sees: pageable, registered or managed.
  Route(const Stream& stream, Index bytes, Memory memory)
      : stream_(stream), bytes_(bytes), managed_(memory == Memory::managed), host_(bytes, memory),
        device_(managed_ ? 0 : bytes) {
    write_pattern(host_.data(), bytes_);
  }

  void to_device() const {
    copy_to_device(stream_, device_.data(), host_.data(), bytes_);
    stream_.sync();
  }

  void to_host() const {
    copy_to_host(stream_, host_.data(), device_.data(), bytes_);
    stream_.sync();
  }

  void round_trip() const {
    if (managed_) {
      invert(stream_, host_.data(), bytes_);
      stream_.sync();
      // Managed pages come home only when the host touches them.
      volatile Byte* data = host_.data();
      for (Index i = 0; i < bytes_; i += page_bytes) data[i] = Byte(data[i]);
      return;
    }
    copy_to_device(stream_, device_.data(), host_.data(), bytes_);
    invert(stream_, device_.data(), bytes_);
    to_host();
  }

  // The bytes that are wrong after one round trip of fresh data.
  Index errors() const {
    write_pattern(host_.data(), bytes_);
    device_.poison(stream_);
    round_trip();
    return bytes_not_inverted(host_.data(), bytes_);
  }

private:
  const Stream& stream_;
  Index bytes_;
  bool managed_;
  Buffer<Byte> host_, device_;
};

Work link_work(double bytes) { return {0, bytes, true}; }

void time_registration(Run& run, const Stream& stream, Index bytes) {
  const Buffer<Byte> host(bytes, Memory::pageable);
  std::memset(host.data(), 1, bytes); // page faults are not the cost of registering
  std::optional<Registration> registration;
  run.stage(
      size_name(bytes) + " registration", stream, {}, [&] { registration.emplace(host.data(), bytes); },
      [&] { registration.reset(); });
}

// Adds the rows of one size, and gives the number of wrong bytes.
Index sweep_size(Run& run, const Stream& stream, Index bytes) {
  const std::string size = size_name(bytes);
  const Region region(size);
  Index errors = 0;
  const auto add_rows = [&](Memory memory, const std::string& kind) {
    const Route route(stream, bytes, memory);
    if (memory != Memory::managed) {
      run.stage(size + " to device, " + kind, stream, link_work(bytes), [&] { route.to_device(); });
      run.stage(size + " to host, " + kind, stream, link_work(bytes), [&] { route.to_host(); });
    }
    run.stage(size + " round trip, " + kind, stream, link_work(2.0 * bytes), [&] { route.round_trip(); });
    if (run.verifying) errors += route.errors();
  };
  add_rows(Memory::pageable, "pageable");
  add_rows(Memory::registered, "registered");
  if (bytes <= most_managed_bytes_in_sweep) add_rows(Memory::managed, "managed");
  time_registration(run, stream, bytes);
  return errors;
}

void run_transfer(Run& run) {
  const Index bytes = run.params.integer("bytes");
  const bool managed = run.params.text("memory") == "managed";
  if (managed && bytes > most_managed_bytes)
    throw UsageError("memory=managed takes at most " + std::to_string(most_managed_bytes) +
                     " bytes: lower bytes, or use memory=device");
  require_memory(bytes, "The buffer", "Lower bytes.");
  require_host_memory((on_gpu ? 1.0 : 2.0) * bytes, "The buffer", "Lower bytes.");
  if (!on_gpu) run.note("The CPU backend has no device: every kind of memory is the same here.");

  const Stream stream;
  {
    const Memory host_memory = run.params.flag("host-register") ? Memory::registered : Memory::pageable;
    const Route route(stream, bytes, managed ? Memory::managed : host_memory);
    run.time(stream, link_work(2.0 * bytes), [&] { route.round_trip(); });
    if (run.verifying) run.check("wrong bytes after the round trip", route.errors(), 0);
  }
  if (!run.params.flag("sweep")) return;
  Index errors = 0;
  for (const Index size : std::set<Index>{4 * kib, 64 * kib, mib, 64 * mib, bytes})
    errors += sweep_size(run, stream, size);
  run.check("wrong bytes in the sweep", errors, 0);
}

} // namespace

std::vector<Kernel> family_kernels() { return {{"transfer", run_transfer}}; }

} // namespace gputune
