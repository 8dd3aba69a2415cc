gputune_family(amplitude
  two_to_four.hip two_to_two.hip amplitude.cpp generator.cpp momenta_file.cpp reference.cpp)

target_compile_definitions(gputune-amplitude PRIVATE
  GT_AMPLITUDE_RDC=$<BOOL:${GPUTUNE_AMPLITUDE_RDC}>
  GT_AMPLITUDE_INLINE=$<BOOL:${GPUTUNE_AMPLITUDE_INLINE}>
  GT_AMPLITUDE_FUSED=$<STREQUAL:${GPUTUNE_AMPLITUDE_COLOUR_SUM},fused>)

# The same events from every compiler and processor, with or without link-time optimisation.
set_source_files_properties(generator.cpp PROPERTIES COMPILE_OPTIONS "-fno-fast-math;-ffp-contract=off;-fno-lto")

if(GPUTUNE_AMPLITUDE_RDC)
  gputune_sources(gputune-amplitude vertices.hip)
  if(GPUTUNE_BACKEND STREQUAL "rocm")
    # Clang keeps relocatable device code as bitcode, so it always optimises at link time.
    target_compile_options(gputune-amplitude PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>)
    target_link_options(gputune-amplitude PRIVATE -fgpu-rdc --hip-link)
  elseif(GPUTUNE_BACKEND STREQUAL "cuda")
    set_target_properties(gputune-amplitude PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
    if(GPUTUNE_AMPLITUDE_INLINE)
      # Spelt out, since CMake knows device link-time optimisation only from 3.25.
      list(TRANSFORM GPUTUNE_ARCH REPLACE "^sm_(.*)" "-gencode=arch=compute_\\1,code=lto_\\1" OUTPUT_VARIABLE compile)
      list(TRANSFORM GPUTUNE_ARCH REPLACE "^sm_(.*)" "-gencode=arch=compute_\\1$<COMMA>code=sm_\\1" OUTPUT_VARIABLE link)
      set_target_properties(gputune-amplitude PROPERTIES CUDA_ARCHITECTURES OFF)
      target_compile_options(gputune-amplitude PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${compile}>")
      target_link_options(gputune-amplitude PRIVATE "$<DEVICE_LINK:-dlto;${link}>")
    endif()
  elseif(GPUTUNE_AMPLITUDE_INLINE)
    set_target_properties(gputune-amplitude PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  endif()
endif()
