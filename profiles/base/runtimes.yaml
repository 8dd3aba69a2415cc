format: 1
name: runtimes
title: ROCm and CUDA runtimes
description: Variables of the vendors' runtimes and of the loader. They are declared here so that any profile can set them.

settings:
  HSA_XNACK:
    phase: run
    type: bool
    meaning: Lets the GPU retry page faults, so that it can use ordinary host memory.
    default: the driver's setting, usually off
    hazard: Code built for `xnack+` or `xnack-` fails in the other mode, and processes that share a GPU must agree.
    source: &rocr https://github.com/ROCm/ROCR-Runtime
    exists: &rocm {backend: rocm}
  HSA_ENABLE_SDMA:
    phase: run
    type: bool
    meaning: Copies with the DMA engines. When it is off, compute kernels make the copies.
    default: "on"
    hazard: Only exactly `0` and `1` count.
    source: *rocr
    exists: *rocm
  GPU_MAX_HW_QUEUES:
    phase: run
    type: integer
    meaning: The hardware queues that HIP's streams share on each device. OpenMP has queues of its own.
    default: "4"
    source: &clr https://github.com/ROCm/clr
    exists: *rocm
  HIP_FORCE_DEV_KERNARG:
    phase: run
    type: bool
    meaning: Puts kernel arguments in device memory.
    default: in ROCm 6.2, on for MI300 only
    source: *clr
    exists: *rocm
  CUDA_DEVICE_MAX_CONNECTIONS:
    phase: run
    type: integer
    meaning: The hardware work queues, at most 32. Streams beyond that number share one and can serialise.
    default: "8"
    source: &cuda-guide https://docs.nvidia.com/cuda/cuda-programming-guide/05-appendices/environment-variables.html
    exists: &cuda {backend: cuda}
  CUDA_MODULE_LOADING:
    phase: run
    values: [LAZY, EAGER, DEFAULT]
    meaning: Whether kernels are loaded on first use or at start-up.
    default: LAZY from CUDA 12.2
    hazard: Lazy loading slows each kernel's first call, so warm up before timing.
    source: *cuda-guide
    exists: *cuda
  PATH:
    phase: run
    type: path-list
    meaning: Where programs are looked for.
    toolchain: true
  LD_LIBRARY_PATH:
    phase: run
    type: path-list
    meaning: Where shared libraries are looked for.
