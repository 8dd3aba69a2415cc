format: 1
name: openmp
title: OpenMP runtime
description: >-
  Variables of OpenMP and of LLVM's offload runtime, which Clang and amdclang link. They are declared here so that any
  profile can set them; advice about them belongs to the application it was measured on.
source: https://openmp.llvm.org/design/Runtimes.html

settings:
  LIBOMPTARGET_AMDGPU_MAX_ASYNC_COPY_BYTES:
    phase: run
    type: integer
    meaning: >-
      The size from which an OpenMP copy of unpinned memory is made synchronously from the program's own pages. Smaller
      copies are asynchronous and pass through a staging buffer, which costs one more copy on the host.
    default: 1048576 in LLVM, 65536 in AMD's fork
    hazard: >-
      0 makes every unpinned copy synchronous, so code that overlaps small copies with kernels may lose. The number
      takes no unit: `1M` is read as 1.
    exists: &rocm {backend: rocm}
  LIBOMPTARGET_AMDGPU_NUM_HSA_QUEUES:
    phase: run
    type: integer
    meaning: The hardware queues that OpenMP's streams share on each device.
    default: "4"
    hazard: Many queues can be slower.
    exists: *rocm
  LIBOMPTARGET_AMDGPU_STREAM_BUSYWAIT:
    phase: run
    type: integer
    meaning: The microseconds that a thread spins before it blocks on a stream.
    default: "2000000"
    hazard: Spinning occupies a core.
    exists: *rocm
  LIBOMPTARGET_AMDGPU_USE_MULTIPLE_SDMA_ENGINES:
    phase: run
    type: bool
    meaning: Spreads OpenMP's copies over several DMA engines. It needs ROCm 5.7.
    default: off in LLVM; in AMD's fork it depends on the device
    exists: *rocm
  OMPX_APU_MAPS:
    phase: run
    type: bool
    meaning: Lets a discrete GPU use mapped host memory in place. MI300A does so by itself when XNACK is on.
    default: "off"
    hazard: It changes what a map means, since host and device then share one copy.
    exists: *rocm
  LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD:
    phase: run
    type: integer
    meaning: Device allocations of up to this many bytes come from a pool.
    default: "8192"
    hazard: 0 turns the pool off.
    exists: &gpu {backend: [rocm, cuda]}
  LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS:
    phase: run
    values: ["off", "on", mandatory]
    meaning: Pins each host buffer while it is mapped.
    default: "off"
    hazard: Every short-lived map then pays for pinning.
    exists: *gpu
  LIBOMPTARGET_INFO:
    phase: run
    meaning: A bit mask of what the offload runtime logs; 16 is kernels and 32 is copies.
    default: "0"
    exists: *gpu
  OMP_TARGET_OFFLOAD:
    phase: run
    values: [DEFAULT, MANDATORY, DISABLED]
    meaning: What a target region does when there is no device. MANDATORY fails; DEFAULT runs it on the CPU without a word.
    default: DEFAULT
    hazard: MANDATORY also stops runs on a login node without a GPU.
  LIBOMP_USE_HIDDEN_HELPER_TASK:
    phase: run
    type: bool
    meaning: Runs `target nowait` tasks on hidden helper threads.
    default: on in LLVM; AMD's fork turned it off in 2021
    hazard: Helper threads ignore `OMP_PLACES`.
  LIBOMP_NUM_HIDDEN_HELPER_THREADS:
    phase: run
    type: integer
    meaning: The number of hidden helper threads.
    default: "8"
  OMP_NUM_THREADS:
    phase: run
    meaning: The threads of each process.
    default: one for each CPU that the process may use
  OMP_PLACES:
    phase: run
    meaning: The places that threads are bound to, such as `cores`.
  OMP_PROC_BIND:
    phase: run
    meaning: How threads are spread over those places, such as `spread` or `close`.
