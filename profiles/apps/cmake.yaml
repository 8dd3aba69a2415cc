format: 1
name: cmake
title: a CMake project
description: >-
  Any CMake project. It gets the compilers, the architectures and the options of the frameworks that it uses.
  `--build-dir` shows whether that gives GPU code, and names the project's own switches if it does not.
source: https://cmake.org/cmake/help/latest/command/enable_language.html

application:
  # CUDA or HIP is a language of project(), or a call enables or finds it. Comments do not count.
  recognise:
    - {file: CMakeLists.txt, contains: '(?m)^[ \t]*(?i:project)\s*\(\s*[^\s)]+("[^"]*"|#.*\n|[^)#"])*\s"?(CUDA|HIP)"?[\s)]'}
    - {file: CMakeLists.txt, contains: '(?m)^[^#\n]*\b(?i:enable_language\s*\([\w\s]*|find_package\s*\(\s*)\b(CUDA|CUDAToolkit|HIP|hip)[\s)]'}
  fallback: true
  last-resort: {file: CMakeLists.txt}
  build: cmake

rules:
  # These rules see only the top CMakeLists.txt, so none of them is an error. The compile commands decide.
  - id: cuda-only
    when:
      backend: rocm
      tree: true
      files: &cuda {file: CMakeLists.txt, contains: '(?m)^[^#\n]*\bCUDA'}
      not:
        - {files: {file: CMakeLists.txt, contains: '(?im)^[^#\n]*(\b|_)(hip|rocm|amd)'}}
        - &offload {app: cmake-offload}
        - &kokkos {setting: {Kokkos_ENABLE_HIP: "ON"}}
        - &amrex {setting: {AMReX_GPU_BACKEND: "*"}}
        - &blt {setting: {ENABLE_HIP: "ON"}}
    warning: This project's top CMakeLists.txt uses CUDA and never mentions HIP, so it may have no code for {arch}.
    fix: &prove pass `--build-dir DIR`, which reads the compile commands and names the project's GPU options
  - id: hip-only
    when: {backend: cuda, tree: true, files: {file: CMakeLists.txt, contains: '(?im)^[^#\n]*\bhip\b'}, not: [{files: *cuda}, *offload, *amrex]}
    warning: This project's top CMakeLists.txt uses HIP and never mentions CUDA, so it may have no code for {arch}.
    fix: *prove
  - id: own-switch
    when:
      backend: [rocm, cuda]
      tree: true
      files: {file: CMakeLists.txt, contains: '(?im)^[ \t]*option\s*\(\s*\w*(cuda|hip|gpu|offload)\w*\s+"[^"]*"\s*(off|false|0)?\s*\)'}
      not: [*kokkos, *amrex, *blt, {setting: {Kokkos_ENABLE_CUDA: "ON"}}, {setting: {ENABLE_CUDA: "ON"}}]
    warning: This project has a GPU option of its own that is off by default, so it may build for the CPU alone.
    fix: *prove
  - id: own-architecture
    when:
      backend: [rocm, cuda]
      tree: true
      files:
        file: CMakeLists.txt
        contains: '(?m)^(?i:set)\s*\(\s*CMAKE_(CUDA|HIP)_ARCHITECTURES\s+[\w\s";-]+\)|^[^#\n]*(\s(CUDA|HIP)_ARCHITECTURES\s+"?(\d|gfx)|arch[= ](sm_|compute_|gfx)\d)'
    warning: This project's CMakeLists.txt names an architecture itself, which can override the plan's {arch}.
    fix: remove it there, or check that it is the same
  - id: unoptimised
    when: {tree: true, not: [{files: {file: CMakeLists.txt, contains: CMAKE_BUILD_TYPE}}, {setting: {CMAKE_BUILD_TYPE: "*"}}]}
    note: Neither the top CMakeLists.txt nor the plan names a build type, and CMake's default does not optimise.
    fix: pass --set CMAKE_BUILD_TYPE=Release
  - id: optimised-despite-flags
    when:
      tree: true
      files: {file: CMakeLists.txt, contains: '(?m)^[^#\n]*(\bNOT\s+CMAKE_BUILD_TYPE\b.*\bNOT\s+CMAKE_CXX_FLAGS\b|\bNOT\s+CMAKE_CXX_FLAGS\b.*\bNOT\s+CMAKE_BUILD_TYPE\b)'}
      setting: {CMAKE_CXX_FLAGS: "?*"}
      not: [{setting: {CMAKE_CXX_FLAGS: "*-O*"}}, {variable: {CXXFLAGS: "*-O*"}}, {variable: {CMAKE_BUILD_TYPE: "?*"}}]
    set: {CMAKE_BUILD_TYPE: Release}
    reason: With any CMAKE_CXX_FLAGS, this project chooses no build type and is not optimised.
  # AMReX enables Fortran only with an option, which its own rule follows.
  - id: fortran
    when:
      tree: true
      files: {file: CMakeLists.txt, contains: '(?m)^[ \t]*(?i:project|enable_language)\s*\(("[^"]*"|[^)"])*\bFortran[\s)]'}
      not: {files: {file: Tools/CMake/AMReXOptions.cmake}}
    set: {fortran: true}
    reason: The project enables Fortran.
