// The vendor runtime under one spelling, for .hip files of a GPU build: GT_API(Malloc) is hipMalloc or
// cudaMalloc, and GT_CALL(Malloc, &data, bytes) calls it and throws on failure.
#pragma once

#include "portable/macros.hpp"
#include "portable/runtime.hpp"

#ifdef GT_BACKEND_ROCM
#define GT_API(name) hip##name
#define GT_API_PREFIX "hip"
#else
#include <cuda_runtime.h>
#define GT_API(name) cuda##name
#define GT_API_PREFIX "cuda"
#endif

#define GT_CALL(name, ...) ::gputune::check_call(GT_API(name)(__VA_ARGS__), GT_API_PREFIX #name)

namespace gputune {

void check_call(GT_API(Error_t) status, const char* call);

inline GT_API(Stream_t) native(const Stream& stream) {
  return static_cast<GT_API(Stream_t)>(stream.native());
}

} // namespace gputune
