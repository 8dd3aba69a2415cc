// Relaxed atomics on global or shared memory; each returns the old value. For .hip files.
// T is int, unsigned or unsigned long long; atomic_add also takes float and double.
#pragma once

#include "portable/macros.hpp"

#include <type_traits>

namespace gputune {

template <class T>
GT_DEVICE_INLINE T atomic_load(const T* source) {
  return *static_cast<const volatile T*>(source);
}

#ifdef GT_GPU

template <class T>
GT_DEVICE_INLINE T atomic_add(T* target, std::common_type_t<T> value) {
  return atomicAdd(target, value);
}

template <class T>
GT_DEVICE_INLINE T atomic_max(T* target, std::common_type_t<T> value) {
  return atomicMax(target, value);
}

template <class T>
GT_DEVICE_INLINE T atomic_exchange(T* target, std::common_type_t<T> value) {
  return atomicExch(target, value);
}

// Orders this thread's memory accesses, as seen by the whole device.
GT_DEVICE_INLINE void memory_fence() { __threadfence(); }

#else

namespace detail {
template <class T, class Update>
inline T atomic_update(T* target, Update update) {
  T old, next;
  __atomic_load(target, &old, __ATOMIC_RELAXED);
  do next = update(old);
  while (!__atomic_compare_exchange(target, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}
} // namespace detail

template <class T>
inline T atomic_add(T* target, std::common_type_t<T> value) {
  if constexpr (std::is_integral_v<T>)
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
  else
    return detail::atomic_update(target, [=](T old) { return old + value; });
}

template <class T>
inline T atomic_max(T* target, std::common_type_t<T> value) {
  return detail::atomic_update(target, [=](T old) { return old < value ? value : old; });
}

template <class T>
inline T atomic_exchange(T* target, std::common_type_t<T> value) {
  return __atomic_exchange_n(target, value, __ATOMIC_RELAXED);
}

inline void memory_fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

#endif

} // namespace gputune
