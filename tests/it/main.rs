//! Tests that run the real binary. They form one program, since linking many would slow every run.

mod bench;
mod build_dir;
mod bundled_profiles;
mod command_line;
mod configure;
mod cross_compile;
mod generated_scripts;
mod install;
mod job;
mod kernel_cache;
mod kernels_amplitude;
mod kernels_harness;
mod kernels_lattice;
mod kernels_qmc;
mod kernels_search;
mod kernels_transfer;
mod manual;
mod manual_update;
mod profiles;
mod qmcpack;
mod resolver;
mod support;
