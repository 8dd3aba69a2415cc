format: 1
name: gromacs
title: GROMACS
description: Molecular dynamics of biomolecules, through its CUDA or HIP backend.
source: https://manual.gromacs.org/current/install-guide/index.html
extends: [gpu-mpi]

application:
  recognise:
    - [{file: CMakeLists.txt, contains: '(?i)project\s*\(\s*"?Gromacs"?[\s)]'}]
  version:
    - {file: CMakeLists.txt, pattern: '(?i)project\s*\(\s*Gromacs\s+VERSION\s+(\d+(?:\.\d+)*)'}
    - {file: cmake/gmxVersionInfo.cmake, pattern: ['set\(GMX_VERSION_MAJOR (\d+)', 'set\(GMX_VERSION_PATCH (\d+)']}
  latest: "2026.3"
  versions: ">=2022, <=2026"
  build: cmake
  header: src/include/config.h
  compilers: [{when: {backend: rocm}, prefer: [amdclang, clang]}]

settings:
  GMX_GPU:
    {phase: build, values: [CUDA, HIP, "OFF"], meaning: The GPU backend., default: "OFF", fixed: true, defines: {GMX_GPU_CUDA: CUDA, GMX_GPU_HIP: HIP}}
  GMX_CUDA_TARGET_SM:
    phase: build
    type: list
    meaning: The NVIDIA architectures before 2026, without `sm_`. Those releases ignore CMake's own list.
    default: every one that nvcc knows
    exists: {backend: cuda, app: <2026}
  GMX_CUDA_ARCHITECTURES:
    phase: build
    type: list
    meaning: The NVIDIA architectures from 2026, without `sm_`.
    default: CMake's list, as it was when the folder was first configured
    exists: {backend: cuda, app: ">=2026"}
  GMX_HIP_TARGET_ARCH:
    phase: build
    meaning: The AMD architectures, separated by commas. It overrides CMake's own list.
    default: eight of them, without gfx908, gfx950 or any Radeon since 2019
    exists: &rocm {backend: rocm}
    fixed: true
  CUDA_TOOLKIT_ROOT_DIR: {phase: build, type: path, meaning: Where CUDA is looked for before 2025., exists: &old {backend: cuda, app: <2025}, toolchain: true}
  CUDA_HOST_COMPILER: {phase: build, type: path, meaning: nvcc's host compiler before 2025., exists: *old, toolchain: true}
  GMX_MPI:
    phase: build
    type: bool
    meaning: Builds `gmx_mpi` for several nodes, instead of `gmx` with ranks as threads.
    default: "OFF"
    follows: {mpi: {true: "ON", false: "OFF"}}
    defines: {GMX_LIB_MPI: "ON"}
  GMX_SIMD:
    phase: build
    meaning: The CPU's vector instructions, such as `AVX2_256`.
    default: the best of the node that runs CMake
    hazard: A login node can have another CPU than the compute nodes.
  GMX_BUILD_OWN_FFTW: {phase: build, type: bool, meaning: Downloads and builds FFTW., default: "OFF"}
  GMX_DOUBLE: {phase: build, type: bool, meaning: "Computes in double precision, on the CPU only.", default: "OFF", science: true}
  GMX_ENABLE_DIRECT_GPU_COMM:
    phase: run
    meaning: Sends halos and PME data from GPU to GPU. From 2025 that is the default.
    hazard: &any Any value turns it on, even 0.
    exists: *old
  GMX_FORCE_GPU_AWARE_MPI:
    phase: run
    meaning: Takes MPI for GPU-aware although GROMACS cannot tell, as with Cray MPICH.
    hazard: *any
    exists: [{backend: cuda, app: ">=2023"}, {backend: rocm, app: ">=2026"}]
  GMX_CUDA_GRAPH: {phase: run, meaning: Runs each step as a CUDA graph. It is experimental., hazard: *any, exists: {backend: cuda, app: ">=2023"}}

rules:
  - {id: cuda, when: {backend: cuda}, set: {GMX_GPU: CUDA}, reason: &default GROMACS builds for the CPU unless asked.}
  - {id: hip, when: *rocm, set: {GMX_GPU: HIP}, reason: *default}
  - {id: cpu, when: {backend: cpu}, set: {GMX_GPU: "OFF"}, reason: A CPU build.}
  - id: architectures
    set: {GMX_CUDA_TARGET_SM: "{arch-numbers}", GMX_CUDA_ARCHITECTURES: "{arch-numbers}", GMX_HIP_TARGET_ARCH: "{arch-commas}"}
    reason: The GPUs that the jobs will run on.
  - id: old-cuda-paths
    set: {CUDA_TOOLKIT_ROOT_DIR: "{toolkit-root}", CUDA_HOST_COMPILER: "{host-cxx}"}
    reason: These releases find CUDA without CMake's CUDA language.
  - id: direct-communication
    when: {setting: {gpu-aware-mpi: true}}
    set: {GMX_ENABLE_DIRECT_GPU_COMM: "1", GMX_FORCE_GPU_AWARE_MPI: "1"}
    reason: GROMACS would not see by itself that this MPI takes GPU buffers.
  - {id: science, keep: GMX_DOUBLE, reason: "It changes the results, so it is yours to choose."}

  - id: no-hip
    when: {backend: rocm, app: <2025}
    error: GROMACS has a HIP backend only from 2025; earlier releases reach AMD GPUs through SYCL, which gputune does not plan.
    fix: &newer use a newer GROMACS
  - id: partial-hip
    when: {backend: rocm, app: "2025"}
    warning: The HIP backend of GROMACS 2025 runs only the short-range nonbonded forces on the GPU.
    fix: *newer
    source: https://manual.gromacs.org/current/release-notes/2025/major/highlights.html
  - id: double-on-gpu
    when: {backend: [rocm, cuda], setting: {GMX_DOUBLE: "ON"}}
    error: GROMACS has no GPU code in double precision.
    fix: drop GMX_DOUBLE, or pass --backend cpu
  - {id: cuda-13, when: {backend: cuda, app: <2025.3, toolkit: ">=13"}, error: GROMACS builds with CUDA 13 only from 2025.3., fix: "use CUDA 12, or a newer GROMACS"}
  - {id: cuda-minimum, when: {backend: cuda, toolkit: <11}, error: GROMACS needs CUDA 11.0 or later., fix: &toolkit "load a newer toolkit, or name one with --toolkit"}
  - {id: cuda-for-2025, when: {backend: cuda, app: ">=2025", toolkit: <12.1}, error: GROMACS needs CUDA 12.1 or later from 2025 on., fix: *toolkit}
  - {id: rocm-minimum, when: {backend: rocm, toolkit: <5.2}, error: GROMACS needs ROCm 5.2 or later., fix: *toolkit}
  - {id: gcc-for-2023, when: {app: ">=2023", compiler: gcc, compiler-version: <9}, error: GROMACS needs GCC 9 or later., fix: &compiler "load a newer compiler, or name one in CXX"}
  - {id: gcc-for-2025, when: {app: ">=2025", compiler: gcc, compiler-version: <11}, error: GROMACS needs GCC 11 or later from 2025 on., fix: *compiler}
  - {id: clang-for-2025, when: {app: ">=2025", compiler: clang, compiler-version: <14}, error: GROMACS needs Clang 14 or later from 2025 on., fix: *compiler}
  - id: cuda-elsewhere
    when: {backend: [rocm, cpu], setting: {GMX_GPU: CUDA}}
    error: &other-backend GMX_GPU does not match the GPUs that the plan is for.
    fix: &by-flag drop that setting, and choose with --arch or --backend
  - {id: hip-elsewhere, when: {backend: [cuda, cpu], setting: {GMX_GPU: HIP}}, error: *other-backend, fix: *by-flag}
  - {id: cpu-on-gpu, when: {backend: [rocm, cuda], setting: {GMX_GPU: "OFF"}}, error: *other-backend, fix: *by-flag}
