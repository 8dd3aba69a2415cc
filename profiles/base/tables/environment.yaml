# The variables that `detect` records, beside those that compilers.yaml, vendors.yaml and the loaded profiles name.
# A saved machine gets passed around, so no others are recorded. A name that ends in `*` is the start of names.
recorded:
  - CPPFLAGS
  - LDFLAGS
  - NVCC_CCBIN
  - HIP_CLANG_PATH
  - HIP_DEVICE_LIB_PATH
  - HIP_PLATFORM
  - CUDA_VISIBLE_DEVICES
  - CUDA_DEVICE_ORDER
  - HIP_VISIBLE_DEVICES
  - ROCR_VISIBLE_DEVICES
  - GPU_DEVICE_ORDINAL
  - "HSA_*"
  - LOADEDMODULES
  - _LMFILES_
  - MODULEPATH
  - UENV_MOUNT_LIST
  - UENV_VIEW
  - APPTAINER_CONTAINER
  - APPTAINER_BIND
  - SINGULARITY_CONTAINER
  - SINGULARITY_BIND
  - CMAKE_BUILD_TYPE
  - MPICH_CC
  - MPICH_CXX
  - OMPI_CC
  - OMPI_CXX
  - CRAY_LIBSCI_PREFIX_DIR
  - PE_ENV
  - CRAYPE_VERSION
  - CRAY_ACCEL_TARGET
  - CRAY_CPU_TARGET
  - CRAY_MPICH_DIR
  - CRAY_MPICH_VERSION
  - CRAY_LD_LIBRARY_PATH
  - MPICH_DIR
  - "PE_MPICH_GTL_*"
  - "MPICH_GPU_*"

# The variables that name the queue of the running job. They tell a site's partitions apart, and are recorded too.
queue-of-job: [SLURM_JOB_PARTITION, PBS_QUEUE, LSB_QUEUE]

# The modules that decide a build, which `profile new` writes into a site profile. Other loaded modules are one user's
# habit. `*` stands for any text.
toolchain-modules:
  ["prgenv*", "cpe*", "craype-accel*", "rocm*", "amd*", "cuda*", "nvhpc*", "gcc*", "llvm*", "clang*", "cce*",
   "openmpi*", "mpich*", "cray-mpich*", "mvapich*"]
