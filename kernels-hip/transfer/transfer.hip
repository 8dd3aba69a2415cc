// What pinning host memory and the kind of device memory are worth for copies.
#include "harness/harness.hpp"
#include "portable/block.hpp"
#include "portable/buffer.hpp"

namespace gputune {
namespace {

void run_transfer(Run& run) {
  const Index bytes = run.params.integer("bytes");
  require_memory(bytes, "the buffer", "Lower bytes.");
  const Stream stream;
  const Buffer<unsigned char> host(bytes,
                                   run.params.flag("host-register") ? Memory::registered : Memory::pageable);
  const Buffer<unsigned char> remote(bytes);
  const Buffer<int> total(1);
  for (Index i = 0; i < bytes; ++i) host[i] = 1;
  run.time(stream, {1, 2.0 * bytes}, [&] {
    copy_to_device(stream, remote.data(), host.data(), bytes);
    copy_to_host(stream, host.data(), remote.data(), bytes);
  });
  const unsigned char* data = remote.data();
  int* out = total.data();
  launch_blocks(
      stream, {1, 256}, GT_LAMBDA(Block & block) {
        PerThread<int> sum;
        block.threads([&](int thread) { sum[thread] = 0; });
        block.strided(bytes, [&](int i) { sum[i % block.size()] += data[i]; });
        const int all = block.sum([&](int thread) { return sum[thread]; });
        block.once([&] { *out = all; });
      });
  run.check("the bytes arrived", total.download(stream)[0] != bytes, 0);
}

} // namespace

std::vector<Kernel> family_kernels() { return {{"transfer", run_transfer}}; }

} // namespace gputune
