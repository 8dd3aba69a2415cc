//! What one compile command asks for: code for the CPU alone, or for which GPUs.

use std::collections::BTreeSet;

use crate::machine::Arch;
use crate::platform;

/// The options whose value names architectures, for nvcc, Clang, GCC and NVHPC.
const ARCHITECTURE_OPTIONS: [&str; 13] = [
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
    "-gencode",
    "--generate-code",
    "--offload-arch",
    "--cuda-gpu-arch",
    "--amdgpu-target",
    "-fopenmp-targets",
    "-foffload",
    "-foffload-options",
    "-gpu",
];
/// These name a GPU only after an option that turns offload on.
const PROCESSOR_OPTIONS: [&str; 2] = ["-march", "-misa"];
/// The starts of flags that make a C, C++ or Fortran compiler generate GPU code.
const OFFLOAD_FLAGS: [&str; 14] = [
    "-xhip",
    "-xcu",
    "-fopenmp-targets",
    "-foffload=",
    "-fopenacc",
    "-fsycl",
    "-mp=gpu",
    "-acc",
    "-hacc",
    "-stdpar",
    "-cuda",
    "-Mcuda",
    "-gpu=",
    "--acpp-targets",
];
/// The ends of those flags that keep the code on the CPU after all.
const HOST_ONLY_VALUES: [&str; 3] = ["=disable", "=host", "=multicore"];
/// Compilers that take every source for GPU code.
const GPU_DRIVERS: [&str; 3] = ["hipcc", "nvcc", "nvcc_wrapper"];

#[derive(Debug, PartialEq, Eq)]
pub enum Compiled {
    ForCpu,
    /// OpenMP without a target, which offloads only if a compiler wrapper adds one.
    WithOpenMp,
    ForGpus(BTreeSet<Arch>),
    /// nvcc's `-arch=all` or `all-major`.
    ForEveryGpu,
    /// CUDA or HIP without an architecture, so for the compiler's default.
    ForDefaultGpu,
    /// GPU code whose architecture the build node or the environment decides.
    ForUnnamedGpu,
}

/// `language` is CMake's name for it, and `compiler` the program's name without its folder.
pub fn interpret(language: &str, compiler: &str, flags: &[String]) -> Compiled {
    let is_gpu_language = ["CUDA", "HIP"].contains(&language);
    let mut offloads = is_gpu_language || GPU_DRIVERS.contains(&compiler);
    let mut has_openmp = false;
    let mut values = Vec::new();
    for (index, flag) in flags.iter().enumerate() {
        let next = flags.get(index + 1).map_or("", String::as_str);
        let (option, value) = flag.split_once('=').unwrap_or((flag, next));
        if ARCHITECTURE_OPTIONS.contains(&option) {
            values.push(value);
            // Only nvcc has these, and Kokkos gives them to it behind another compiler's name.
            offloads |= ["-arch", "-gencode", "--generate-code"].contains(&option);
        } else if PROCESSOR_OPTIONS.contains(&option) && value != "native" {
            values.push(value);
        }
        offloads |=
            turns_offload_on(flag) || (flag == "-x" && turns_offload_on(&format!("-x{next}")));
        has_openmp |= ["-fopenmp", "-homp"].contains(&option);
    }

    let words: Vec<&str> = values
        .iter()
        .flat_map(|value| value.split([',', ';', '=', '[', ']', '"', ' ']))
        .collect();
    let archs: BTreeSet<Arch> = words.iter().filter_map(|word| architecture(word)).collect();
    if !archs.is_empty() && (offloads || has_openmp) {
        Compiled::ForGpus(archs)
    } else if !offloads && has_openmp {
        Compiled::WithOpenMp
    } else if !offloads {
        Compiled::ForCpu
    } else if words.contains(&"all") || words.contains(&"all-major") {
        Compiled::ForEveryGpu
    } else if is_gpu_language && !words.contains(&"native") {
        Compiled::ForDefaultGpu
    } else {
        Compiled::ForUnnamedGpu
    }
}

/// Whether a command for AMD GPUs optimises. hipcc does unless it is told otherwise, and Clang does not.
pub fn optimises(compiler: &str, flags: &[String]) -> bool {
    match flags.iter().rfind(|flag| flag.starts_with("-O")) {
        Some(level) => level != "-O0",
        None => compiler == "hipcc",
    }
}

fn turns_offload_on(flag: &str) -> bool {
    OFFLOAD_FLAGS.iter().any(|start| flag.starts_with(start))
        && !HOST_ONLY_VALUES.iter().any(|end| flag.ends_with(end))
}

/// Reads `gfx90a`, `sm_80`, `compute_80`, `lto_80` and NVHPC's `cc80`.
fn architecture(word: &str) -> Option<Arch> {
    if word.starts_with("gfx") {
        return platform::well_formed_arch(word);
    }
    let mut prefixes = ["sm_", "compute_", "lto_", "cc"].into_iter();
    let number = prefixes.find_map(|prefix| word.strip_prefix(prefix))?;
    platform::well_formed_arch(&format!("sm_{number}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(language: &str, command: &str) -> Compiled {
        let words = shlex::split(command).unwrap();
        interpret(language, &words[0], &words[1..])
    }

    #[test]
    fn each_compilers_spelling_gives_its_architectures() {
        for (language, command, expected) in [
            (
                "CUDA",
                "nvcc --generate-code=arch=compute_80,code=[compute_80,sm_80]",
                "sm_80",
            ),
            (
                "CUDA",
                "nvcc -gencode arch=compute_30,code=sm_30 -arch sm_90a",
                "sm_30 sm_90a",
            ),
            ("CXX", "g++ -extended-lambda -arch=sm_80", "sm_80"),
            (
                "HIP",
                "clang++ --offload-arch=gfx90a:xnack+,gfx942",
                "gfx90a:xnack+ gfx942",
            ),
            (
                "CXX",
                "amdclang++ -x hip --offload-arch=gfx90a -march=znver3",
                "gfx90a",
            ),
            ("CXX", "hipcc --offload-arch=gfx90a", "gfx90a"),
            ("C", "clang -fopenmp --offload-arch=sm_80", "sm_80"),
            (
                "C",
                "clang -fopenmp -Xopenmp-target=amdgcn-amd-amdhsa -march=gfx908",
                "gfx908",
            ),
            (
                "Fortran",
                "gfortran -fopenmp -foffload-options=amdgcn-amdhsa=-march=gfx90a",
                "gfx90a",
            ),
            (
                "Fortran",
                "nvfortran -acc -gpu=cc80,cc90,cuda12.4",
                "sm_80 sm_90",
            ),
        ] {
            let archs = expected.split(' ').map(|name| name.parse().unwrap());
            assert_eq!(
                read(language, command),
                Compiled::ForGpus(archs.collect()),
                "{command}"
            );
        }
    }

    #[test]
    fn a_command_without_an_architecture_proves_none() {
        for (language, command, expected) in [
            (
                "CXX",
                "g++ -O3 -march=native -DTARGET=sm_80 -I/gfx90a",
                Compiled::ForCpu,
            ),
            (
                "CXX",
                "clang++ --offload-arch=gfx90a --rocm-path=/r",
                Compiled::ForCpu,
            ),
            ("Fortran", "nvfortran -acc=multicore", Compiled::ForCpu),
            ("C", "gcc -fopenmp -foffload=disable", Compiled::WithOpenMp),
            ("CUDA", "nvcc -O3", Compiled::ForDefaultGpu),
            ("CUDA", "nvcc -arch=native", Compiled::ForUnnamedGpu),
            ("CUDA", "nvcc -arch=all-major", Compiled::ForEveryGpu),
            ("CXX", "hipcc -O3", Compiled::ForUnnamedGpu),
        ] {
            assert_eq!(read(language, command), expected, "{command}");
        }
    }
}
