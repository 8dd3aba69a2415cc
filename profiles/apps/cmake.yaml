format: 1
name: cmake
title: a CMake project
description: >-
  Any CMake project that uses CUDA or HIP. It gets the compilers and architectures; its own options, such as one that
  switches its GPU code on, are yours to pass.
source: https://cmake.org/cmake/help/latest/command/enable_language.html

application:
  # Outside comments: a language of project(), or a call that enables or finds one.
  recognise:
    - {file: CMakeLists.txt, contains: '(?m)^[ \t]*(?i:project)\s*\(\s*[^\s)]+("[^"]*"|#.*\n|[^)#"])*\s"?(CUDA|HIP)"?[\s)]'}
    - {file: CMakeLists.txt, contains: '(?m)^[^#\n]*\b(?i:enable_language\s*\([\w\s]*|find_package\s*\(\s*)\b(CUDA|CUDAToolkit|HIP|hip)[\s)]'}
  fallback: true
  build: cmake

rules:
  - id: cuda-only
    when:
      backend: rocm
      tree: true
      files: &cuda {file: CMakeLists.txt, contains: '(?m)^[^#\n]*\bCUDA'}
      not: [{files: {file: CMakeLists.txt, contains: '(?im)^[^#\n]*(\b|_)(hip|rocm|amd)'}}, &offload {app: cmake-offload}]
    error: This project's CMakeLists.txt uses CUDA and never mentions HIP, so it cannot be built for {arch}.
    fix: plan for an NVIDIA GPU with --arch or --site, or port it to HIP
  - id: hip-only
    when: {backend: cuda, tree: true, files: {file: CMakeLists.txt, contains: '(?im)^[^#\n]*\bhip\b'}, not: [{files: *cuda}, *offload]}
    error: This project's CMakeLists.txt uses HIP and never mentions CUDA, so it cannot be built for {arch}.
    fix: plan for an AMD GPU with --arch or --site
  - id: own-switch
    when:
      backend: [rocm, cuda]
      tree: true
      files: {file: CMakeLists.txt, contains: '(?im)^[ \t]*option\s*\(\s*\w*(cuda|hip|gpu|offload)\w*\s+"[^"]*"\s*(off|false|0)?\s*\)'}
    warning: This project has a GPU option of its own that is off by default, so it may build for the CPU alone.
    fix: find it with `grep -i option CMakeLists.txt`, and pass it to CMake, as in `--build-dir build -- -DNAME=ON`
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
    note: Neither the project nor the plan names a build type, and CMake's default does not optimise.
    fix: pass --set CMAKE_BUILD_TYPE=Release
