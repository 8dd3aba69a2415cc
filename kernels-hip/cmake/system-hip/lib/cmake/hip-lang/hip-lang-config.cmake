# Stands in for HIP's CMake package where a distribution has moved it, as Debian and Fedora do: older CMake cannot
# find it there, and it breaks with any Clang but the packaged one. Set CMAKE_HIP_COMPILER_ROCM_ROOT to system-hip.
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  target_link_options(hip-lang::device INTERFACE "$<$<LINK_LANGUAGE:HIP>:--hip-link;-frtlib-add-rpath>")
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
