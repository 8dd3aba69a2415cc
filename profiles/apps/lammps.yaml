format: 1
name: lammps
title: LAMMPS
description: Molecular dynamics, on GPUs through its KOKKOS package. Releases are named by date, and the year serves as the version.
source: https://docs.lammps.org/Build_extras.html#kokkos
extends: [kokkos-options, gpu-mpi]

application:
  recognise:
    - [{file: cmake/CMakeLists.txt, contains: '(?i)project\s*\(\s*"?lammps"?[\s)]'}]
    - [{file: ../src/lammps.h}, {file: CMakeLists.txt, contains: '(?i)project\s*\(\s*"?lammps"?[\s)]'}]
  version:
    - {file: src/version.h, pattern: &year 'LAMMPS_VERSION "\d+ \w+ (\d{4})'}
    - {file: ../src/version.h, pattern: *year}
  latest: "2026"
  versions: ">=2024, <=2026"
  build: cmake
  source-folder: [cmake, .]
  compilers:
    - {when: {backend: rocm}, prefer: [amdclang, clang, cray]}
    - {when: {backend: cuda}, prefer: [gcc]}

settings:
  PKG_KOKKOS: {phase: build, type: bool, meaning: "Builds the KOKKOS package, whose styles end in `/kk`.", default: "OFF"}
  PKG_KSPACE: {phase: build, type: bool, meaning: Builds the long-range solvers., default: "OFF"}
  PKG_MANYBODY: {phase: build, type: bool, meaning: Builds many-body potentials such as EAM., default: "OFF"}
  PKG_MOLECULE: {phase: build, type: bool, meaning: Builds bonds and molecules., default: "OFF"}
  Kokkos_ENABLE_SERIAL: {phase: build, type: bool, meaning: Builds Kokkos's one-thread backend for the host.}
  FFT_KOKKOS:
    phase: build
    meaning: The FFT library of the long-range solvers on the GPU. It is read only with `PKG_KSPACE`.
    default: KISS, a portable one
    exists: &gpu {backend: [rocm, cuda]}
    toolchain: true
  BUILD_MPI:
    {phase: build, type: bool, meaning: Builds with MPI., default: ON if an MPI is found, follows: {mpi: {true: "ON", false: "OFF"}}}
  LAMMPS_SIZES: {phase: build, values: [smallbig, bigbig], meaning: The width of atom ids; `bigbig` allows over two billion., default: smallbig}
  KOKKOS_PREC:
    {phase: build, values: [double, mixed, single], meaning: "The precision of the KOKKOS package, in trees that have this option.", default: double, science: true}

rules:
  - id: kokkos
    when: *gpu
    set: {PKG_KOKKOS: "ON", Kokkos_ENABLE_SERIAL: "ON"}
    reason: As in LAMMPS's own presets for GPUs.
    note: LAMMPS runs on the CPU unless it is started with `-k on g 1 -sf kk`. `gputune run`, `job` and `tune` add those words.
    manual: {text: ""}
  - id: start-on-gpus
    when: {backend: [rocm, cuda], setting: {PKG_KOKKOS: "ON"}}
    arguments:
      programs: &lmp [lmp, lmp_*]
      add: "-k on g {gpus} -sf kk"
      unless: [-k, -kokkos, -sf, -suffix, -h, -help]
    reason: LAMMPS runs on the CPU without them.
    source: &kokkos-cpp https://github.com/lammps/lammps/blob/develop/src/KOKKOS/kokkos.cpp
  - id: host-buffers
    when: {backend: [rocm, cuda], setting: {PKG_KOKKOS: "ON", gpu-aware-mpi: false}}
    arguments:
      programs: *lmp
      add: gpu/aware off
      under: &package [-pk kokkos, -package kokkos]
      with: &kokkos-on [-k on, -kokkos on]
      unless: &aware [gpu/aware, cuda/aware]
    reason: LAMMPS hands GPU buffers to MPI unless it is told not to.
    source: *kokkos-cpp
  - id: gpu-buffers
    when: {backend: [rocm, cuda], setting: {PKG_KOKKOS: "ON", gpu-aware-mpi: true}, not: {setting: {MPICH_GPU_SUPPORT_ENABLED: true}}}
    arguments: {programs: *lmp, add: gpu/aware on, under: *package, with: *kokkos-on, unless: *aware}
    reason: LAMMPS sends host buffers where it cannot tell that MPI takes GPU buffers.
    source: *kokkos-cpp
  - {id: cufft, when: {backend: cuda}, set: {FFT_KOKKOS: CUFFT}, reason: &fft The vendor's FFT is faster than the portable one.}
  - {id: hipfft, when: {backend: rocm}, set: {FFT_KOKKOS: HIPFFT}, reason: *fft}
  - id: hardware-atomics
    when: {backend: rocm}
    append: {CMAKE_CXX_FLAGS: -munsafe-fp-atomics}
    reason: As in LAMMPS's HIP preset. Without it, gfx90a adds forces in a compare-and-swap loop.
    source: https://github.com/lammps/lammps/blob/develop/cmake/presets/kokkos-hip.cmake
  - id: all-through-nvcc
    when: {backend: cuda, app: <2026}
    append: {CMAKE_CXX_FLAGS: -DKOKKOS_DEPENDENCE}
    reason: These releases give nvcc's flags to files that Kokkos leaves to the host compiler. This sends those to nvcc too.
    source: https://github.com/lammps/lammps/issues/4525
  - id: optimised
    when:
      setting: {CMAKE_CXX_FLAGS: "?*"}
      not: [{setting: {CMAKE_CXX_FLAGS: "*-O*"}}, {variable: {CXXFLAGS: "*-O*"}}, {variable: {CMAKE_BUILD_TYPE: "?*"}}]
    set: {CMAKE_BUILD_TYPE: Release}
    reason: With any CMAKE_CXX_FLAGS, LAMMPS chooses no build type and is not optimised.
  - {id: science, keep: KOKKOS_PREC, reason: "It changes the results, so it is yours to choose."}

  # The releases of 2024 bundle Kokkos 4.2 to 4.4, those of 2025 4.5 to 4.7, and those of 2026 Kokkos 5.
  - id: names-of-2025
    when: {app: <2025, arch: [sm_87, sm_100, sm_120, gfx1103]}
    error: &no-name The Kokkos in this LAMMPS has no name for {arch}.
    fix: &newer use a newer LAMMPS
  - {id: names-of-2026, when: {app: <2026, arch: [sm_103, sm_121, gfx950, gfx1201]}, error: *no-name, fix: *newer}
  - id: names-of-kokkos-5.2
    when: {app: <2026, arch: [gfx1101, gfx1151, gfx1152]}
    error: *no-name
    fix: *newer
  - id: names-of-kokkos-5.2-in-tree
    when:
      arch: [gfx1101, gfx1151, gfx1152]
      tree: true
      not:
        files:
          - {file: lib/kokkos/cmake/kokkos_arch.cmake, contains: AMD_GFX1152}
          - {file: ../lib/kokkos/cmake/kokkos_arch.cmake, contains: AMD_GFX1152}
    error: *no-name
    fix: *newer
  - id: names-of-kokkos-4.7
    when:
      arch: [sm_87, sm_100, sm_120]
      tree: true
      files:
        - {file: lib/kokkos/cmake/kokkos_arch.cmake}
        - {file: ../lib/kokkos/cmake/kokkos_arch.cmake}
      not:
        - {arch: sm_87, files: [{file: lib/kokkos/cmake/kokkos_arch.cmake, contains: AMPERE87}, {file: ../lib/kokkos/cmake/kokkos_arch.cmake, contains: AMPERE87}]}
        - {arch: [sm_100, sm_120], files: [{file: lib/kokkos/cmake/kokkos_arch.cmake, contains: BLACKWELL}, {file: ../lib/kokkos/cmake/kokkos_arch.cmake, contains: BLACKWELL}]}
    error: *no-name
    fix: *newer
  - id: names-of-kokkos-5.1
    when:
      arch: [sm_103, sm_121, gfx950]
      tree: true
      files:
        - {file: lib/kokkos/CMakeLists.txt, contains: &5-0 'VERSION_MAJOR 5\)\s*set\(Kokkos_VERSION_MINOR 0'}
        - {file: ../lib/kokkos/CMakeLists.txt, contains: *5-0}
    error: *no-name
    fix: *newer
  - id: cuda-13-in-2024
    when: {backend: cuda, app: <2025, toolkit: ">=13"}
    error: &cuda-13 The Kokkos in this LAMMPS is older than 4.7.01, the first to support CUDA 13.
    fix: &cuda-12 use CUDA 12, or LAMMPS of December 2025 or later
  - id: cuda-13
    when:
      backend: cuda
      tree: true
      toolkit: ">=13"
      files:
        - {file: lib/kokkos/CMakeLists.txt, contains: &4-7-0 'VERSION_MAJOR 4\)\s*set\(Kokkos_VERSION_MINOR ([0-6]\)|7\)\s*set\(Kokkos_VERSION_PATCH 0+\))'}
        - {file: ../lib/kokkos/CMakeLists.txt, contains: *4-7-0}
    error: *cuda-13
    fix: *cuda-12
  - id: cuda-for-2026
    when: {backend: cuda, app: ">=2026", toolkit: <12.2}
    error: LAMMPS of 2026 bundles Kokkos 5, which needs CUDA 12.2 or later.
    fix: &toolkit load a newer toolkit, or name one with --toolkit
  - {id: rocm-for-2026, when: {backend: rocm, app: ">=2026", toolkit: <6.2}, error: "LAMMPS of 2026 bundles Kokkos 5, which needs ROCm 6.2 or later.", fix: *toolkit}

  - id: polaris-fftw
    when: {site: polaris}
    modules: [cray-fftw]
    reason: ALCF's recipe for LAMMPS takes the host's FFTW from Cray.
    source: https://docs.alcf.anl.gov/polaris/applications-and-libraries/applications/lammps/
