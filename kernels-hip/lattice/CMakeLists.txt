gputune_family(lattice
  stencil_double.hip stencil_single.hip nest_gradient.hip rotation.hip projection.hip link_kernels.hip field.hip
  family.cpp setup.cpp checks.cpp smearing.cpp smearing_benchmark.cpp hisq.cpp force_benchmark.cpp
  reference_algebra.cpp reference_smearing.cpp reference_force.cpp)

target_compile_definitions(gputune-lattice PRIVATE GT_LATTICE_STAGE_LINKS=$<BOOL:${GPUTUNE_LATTICE_STAGE_LINKS}>)

if(GPUTUNE_BACKEND STREQUAL "rocm")
  # Packing pairs of floats makes this kernel spill over a hundred registers.
  set_source_files_properties(nest_gradient.hip PROPERTIES COMPILE_OPTIONS -fno-slp-vectorize)
endif()
