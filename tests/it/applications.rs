//! The bundled applications but QMCPACK: their trees, and the options of each release.

use std::path::Path;

use crate::support::checking::assert_has_code;
use crate::support::plans::Planned;
use crate::support::{Sandbox, assert_contains, node, program, tools};

fn tree(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, text) in files {
        sandbox.write(&format!("tree/{file}"), text);
    }
    sandbox
}

fn quda(more: &[(&str, &str)]) -> Sandbox {
    let version = "#define QUDA_VERSION_MAJOR     1\n#define QUDA_VERSION_MINOR     1\n#define QUDA_VERSION_SUBMINOR  0\n";
    let top = "project(\n  \"QUDA\"\n  VERSION 1.1.0)\nfind_package(CUDAToolkit)\n";
    tree(
        &[
            &[
                ("include/quda.h", ""),
                ("include/quda_constants.h", version),
                ("CMakeLists.txt", top),
            ],
            more,
        ]
        .concat(),
    )
}

fn kokkos_version([major, minor, patch]: [u32; 3]) -> String {
    format!(
        "set(Kokkos_VERSION_MAJOR {major})\nset(Kokkos_VERSION_MINOR {minor})\nset(Kokkos_VERSION_PATCH {patch})\n"
    )
}

fn lammps(kokkos: [u32; 3], architectures: &str) -> Sandbox {
    tree(&[
        ("cmake/CMakeLists.txt", "project(lammps CXX)"),
        ("src/lammps.h", ""),
        ("src/version.h", "#define LAMMPS_VERSION \"22 Jul 2025\""),
        ("lib/kokkos/CMakeLists.txt", &kokkos_version(kokkos)),
        ("lib/kokkos/cmake/kokkos_arch.cmake", architectures),
    ])
}

fn process(makefile: &str) -> Sandbox {
    tree(&[
        ("SubProcesses/cudacpp.mk", makefile),
        ("SubProcesses/P1_gg_ttx/cudacpp.mk", makefile),
        ("SubProcesses/proc_characteristics", ""),
        ("src/mgOnGpuConfig.h", ""),
    ])
}

/// The settings whose names start so, as `NAME=VALUE` words.
fn starting(plan: &Planned, prefix: &str) -> String {
    let names = plan
        .settings()
        .iter()
        .filter_map(|setting| setting["name"].as_str());
    let pairs = names
        .filter(|name| name.starts_with(prefix))
        .map(|name| format!("{name}={}", plan.value(name).unwrap()));
    pairs.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_tree_gives_the_application_its_version_and_the_folder_to_build() {
    let axom_version =
        "set(AXOM_VERSION_MAJOR 0)\nset(AXOM_VERSION_MINOR 9)\nset(AXOM_VERSION_PATCH 1)";
    let axom = tree(&[
        ("src/CMakeLists.txt", "project(axom LANGUAGES C CXX)"),
        ("src/cmake/AxomVersion.cmake", axom_version),
    ]);
    let kokkos = format!("project(Kokkos CUDA)\n{}", kokkos_version([4, 6, 1]));
    let kokkos = tree(&[("CMakeLists.txt", &kokkos), ("cmake/kokkos_arch.cmake", "")]);
    let gromacs = tree(&[(
        "CMakeLists.txt",
        "project(Gromacs VERSION 2024.6)\nenable_language(CUDA)",
    )]);
    let repository = tree(&[
        (
            "epochX/cudacpp/CODEGEN/PLUGIN/CUDACPP_SA_OUTPUT/__init__.py",
            "    __version__ = (1,1,2)",
        ),
        ("epochX/cudacpp/gg_tt.sa/SubProcesses/P1_b/makefile", ""),
        ("epochX/cudacpp/ee_mumu.sa/SubProcesses/P1_a/makefile", ""),
    ]);
    let (quda, lammps, process) = (quda(&[]), lammps([4, 6, 2], ""), process(""));
    for (sandbox, given, name, version, folder) in [
        (&quda, "tree", "quda", Some("1.1.0"), "tree"),
        (&axom, "tree", "axom", Some("0.9.1"), "tree/src"),
        (&axom, "tree/src", "axom", Some("0.9.1"), "tree/src"),
        (&kokkos, "tree", "kokkos", Some("4.6.1"), "tree"),
        (&gromacs, "tree", "gromacs", Some("2024.6"), "tree"),
        (&lammps, "tree", "lammps", Some("2025"), "tree/cmake"),
        (&lammps, "tree/cmake", "lammps", Some("2025"), "tree/cmake"),
        (
            &process,
            "tree",
            "madgraph4gpu",
            None,
            "tree/SubProcesses/P1_gg_ttx",
        ),
        (
            &process,
            "tree/SubProcesses/P1_gg_ttx",
            "madgraph4gpu",
            None,
            "tree/SubProcesses/P1_gg_ttx",
        ),
        (
            &repository,
            "tree",
            "madgraph4gpu",
            Some("1.1.2"),
            "tree/epochX/cudacpp/ee_mumu.sa/SubProcesses/P1_a",
        ),
    ] {
        let plan = sandbox.planned(&format!("{given} --arch sm_80"));
        let found = &plan.0["application"];
        assert_eq!(
            (found["name"].as_str(), found["version"].as_str()),
            (Some(name), version)
        );
        assert_eq!(found["source"].as_str(), sandbox.path(folder).to_str());
        assert_eq!(
            plan.findings().contains("2 folders to build"),
            std::ptr::eq(sandbox, &repository)
        );
    }
}

#[test]
fn a_working_folder_is_taken_for_a_plain_project_only_if_it_uses_a_gpu() {
    for (text, name) in [
        ("project(demo LANGUAGES CXX CUDA)", Some("cmake")),
        (
            "PROJECT(demo # (old)\r\n  DESCRIPTION \"a (small) one\"\r\n  LANGUAGES CUDA\r\n)",
            Some("cmake"),
        ),
        ("\u{feff}project(demo CUDA)", Some("cmake")),
        (
            "project(demo)\nif(X)\n  enable_language(CUDA)\nendif()",
            Some("cmake"),
        ),
        (
            "project(demo)\nfind_package(CUDAToolkit REQUIRED)",
            Some("cmake"),
        ),
        (
            "project(demo CUDA)\nadd_compile_options(-fopenmp -fopenmp-targets=nvptx64)",
            Some("cmake-offload"),
        ),
        (
            "project(demo CXX)\noption(USE_OPENMP_OFFLOAD \"\" ON)",
            Some("cmake-offload"),
        ),
        ("project(Gromacs-plugin CUDA)", Some("cmake")),
        ("project(demo CXX)\nfind_package(OpenMP)", None),
        (
            "project(demo CXX) # later: CUDA )\n# enable_language(CUDA)",
            None,
        ),
        (
            "project(demo DESCRIPTION \"needs no CUDA at all\" LANGUAGES C)",
            None,
        ),
        ("project(CUDA C)\nfind_package(hipster)", None),
    ] {
        let sandbox = tree(&[("CMakeLists.txt", text)]);
        // A tree that is given is always planned, so the working folder shows what is recognised.
        sandbox.write("CMakeLists.txt", text);
        for (arguments, fallback) in [("tree --arch sm_80", "cmake"), ("--arch sm_80", "kernels")] {
            let plan = sandbox.planned(arguments);
            assert_eq!(
                plan.0["application"]["name"],
                name.unwrap_or(fallback),
                "{text}"
            );
        }
    }
}

#[test]
fn a_plain_project_that_would_ignore_the_target_is_reported() {
    let project = |text: &str| tree(&[("CMakeLists.txt", text)]);
    let cuda_only = project("project(ship CUDA)").planned("tree --arch gfx90a");
    assert_contains(&cuda_only.findings(), &["never mentions HIP"]);
    let hip_only = project("project(demo HIP)").planned("tree --arch sm_80");
    assert_contains(&hip_only.findings(), &["never mentions CUDA"]);
    for (line, warning) in [
        (
            "set(CMAKE_CUDA_ARCHITECTURES 70)",
            Some("names an architecture itself"),
        ),
        (
            "set_target_properties(a PROPERTIES CUDA_ARCHITECTURES \"70;80\")",
            Some("names an architecture itself"),
        ),
        (
            "add_compile_options(-arch=sm_70)",
            Some("names an architecture itself"),
        ),
        (
            "option(WITH_CUDA \"Use the GPU\" OFF)",
            Some("off by default"),
        ),
        ("option(WITH_CUDA \"Use the GPU\" ON)", None),
        (
            "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n  set(CMAKE_CUDA_ARCHITECTURES 70)\nendif()",
            None,
        ),
    ] {
        let findings = project(&format!("project(demo CUDA)\n{line}\n"))
            .planned("tree --arch sm_80")
            .findings();
        let seen = ["names an architecture itself", "off by default"]
            .into_iter()
            .find(|text| findings.contains(text));
        assert_eq!(seen, warning, "{line}");
    }
}

#[test]
fn a_hip_project_builds_for_the_target_with_a_rocm_that_is_not_on_the_path() {
    let (Some(hip), Some(cmake), Some(_)) =
        (tools::debian_hip(), tools::cmake4(), program("clang++-19"))
    else {
        return;
    };
    let mut sandbox = tree(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(demo HIP)\nadd_library(demo demo.hip)\n",
        ),
        (
            "demo.hip",
            "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\n",
        ),
    ]);
    sandbox.set(
        "PATH",
        format!("{}:/usr/bin:/bin", cmake.parent().unwrap().display()),
    );
    sandbox
        .configure(&format!(
            "tree --arch gfx90a --toolkit {} --build-dir build",
            hip.display()
        ))
        .succeeds();
    sandbox.run_program(cmake, &["--build", "build"]).succeeds();
    assert_has_code(
        &sandbox.path("build/libdemo.a"),
        "amdgcn-amd-amdhsa--gfx90a",
    );
}

#[test]
fn an_offload_project_gets_device_code_from_the_plan_alone() {
    let (Some(hip), Some(_), Some(_)) =
        (tools::debian_hip(), program("clang++-19"), program("cmake"))
    else {
        return;
    };
    let sandbox = tree(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(demo CXX)\nadd_executable(demo demo.cpp)\n",
        ),
        (
            "demo.cpp",
            "int main() {\n  int x = 0;\n#pragma omp target map(x)\n  x = 1;\n  return x - 1;\n}\n",
        ),
    ]);
    let target = format!(
        "tree --app cmake-offload --arch gfx90a --toolkit {}",
        hip.display()
    );
    assert_eq!(
        sandbox
            .planned(&format!("{target} --build-dir build"))
            .value("OMP_TARGET_OFFLOAD"),
        Some("MANDATORY")
    );
    sandbox
        .run_program("cmake", &["--build", "build"])
        .succeeds();
    assert_has_code(&sandbox.path("build/demo"), "amdgcn-amd-amdhsa--gfx90a");

    let mut sandbox = sandbox;
    sandbox
        .set("CXX", "g++")
        .configure(&target)
        .fails_with(&["offload OpenMP to gfx90a", "amdclang++"]);
}

#[test]
fn quda_goes_by_its_files_since_its_version_says_little() {
    let release = quda(&[(
        "CMakeLists.txt",
        "project(\"QUDA\")\noption(QUDA_FORCE_HISQ \"\" OFF)",
    )]);
    assert_eq!(
        release
            .planned("tree --arch sm_80")
            .value("QUDA_FORCE_HISQ"),
        Some("ON")
    );
    release
        .configure("tree --site frontier")
        .fails_with(&["cannot build for AMD GPUs", "develop"]);

    let develop = quda(&[
        ("lib/targets/hip/target_hip.cmake", ""),
        (
            "include/targets/hip/target_device.h",
            "constexpr int warp_size() { return warpSize; }",
        ),
    ]);
    let plan = develop.planned("tree --site frontier");
    assert_eq!(
        [plan.value("QUDA_GPU_ARCH"), plan.value("QUDA_FORCE_HISQ")],
        [Some("gfx90a"), None]
    );
    let rocm = node::rocm(&develop, "rocm", "7.0.2");
    develop
        .configure(&format!("tree --arch gfx90a --toolkit {rocm}"))
        .fails_with(&["warpSize", "use ROCm 6"]);
}

#[test]
fn quda_settings_follow_each_other() {
    let sandbox = Sandbox::new();
    let plan = sandbox.planned("--app quda --site perlmutter --set QUDA_QMP=ON");
    assert_eq!(
        [plan.value("QUDA_MPI"), plan.value("QUDA_ENABLE_GDR")],
        [Some("OFF"), Some("1")]
    );
    // This build has no code for compressed links.
    assert_eq!(
        starting(
            &sandbox.planned("--app quda --arch sm_80 --set QUDA_RECONSTRUCT=4"),
            "QUDA_MILC"
        ),
        ""
    );
}

#[test]
fn each_build_of_quda_has_a_tune_cache_of_its_own() {
    let sandbox = quda(&[(".git/HEAD", "1111111")]);
    let cache = |arguments: &str| {
        let folder = sandbox
            .planned(&format!("tree {arguments}"))
            .value("QUDA_RESOURCE_PATH")
            .unwrap()
            .to_owned();
        assert!(
            Path::new(&folder).is_absolute() && Path::new(&folder).is_dir(),
            "{folder}"
        );
        folder
    };
    let first = cache("--arch sm_80");
    std::fs::write(format!("{first}/tunecache.tsv"), "tuned").unwrap();
    assert_ne!(cache("--arch sm_90"), first);
    assert_ne!(cache("--arch sm_80 --set QUDA_MULTIGRID=ON"), first);
    assert_eq!(cache("--arch sm_80 --set QUDA_ENABLE_P2P=0"), first);
    sandbox.write("tree/.git/HEAD", "2222222");
    assert_ne!(cache("--arch sm_80"), first);
    assert_eq!(sandbox.read(&format!("{first}/tunecache.tsv")), "tuned");
}

#[test]
fn each_release_gets_its_own_options() {
    let sandbox = Sandbox::new();
    for (arguments, prefix, expected) in [
        (
            "kokkos@4.1 --arch gfx90a",
            "Kokkos_ARCH",
            "Kokkos_ARCH_VEGA90A=ON",
        ),
        (
            "kokkos@4.2 --arch gfx90a",
            "Kokkos_ARCH",
            "Kokkos_ARCH_AMD_GFX90A=ON",
        ),
        (
            "kokkos@4.5 --arch gfx942 --gpu MI300A",
            "Kokkos_ARCH",
            "Kokkos_ARCH_AMD_GFX942_APU=ON",
        ),
        (
            "kokkos@4.5 --arch gfx942 --gpu MI300X",
            "Kokkos_ARCH",
            "Kokkos_ARCH_AMD_GFX942=ON",
        ),
        ("kokkos@4.5 --arch gfx942 --gpu MI300X", "HSA", ""),
        (
            "kokkos@4.6.01 --arch sm_120",
            "Kokkos_ARCH",
            "Kokkos_ARCH_BLACKWELL120=ON",
        ),
        (
            "kokkos@3.7 --arch sm_80",
            "Kokkos_ENABLE",
            "Kokkos_ENABLE_CUDA=ON Kokkos_ENABLE_CUDA_LAMBDA=ON",
        ),
        (
            "kokkos@4.7.01 --arch sm_80",
            "CMAKE_CXX_STANDARD",
            "CMAKE_CXX_STANDARD=17",
        ),
        (
            "kokkos@5.0 --arch sm_80",
            "CMAKE_CXX_STANDARD",
            "CMAKE_CXX_STANDARD=20",
        ),
        ("axom@0.7 --arch sm_80", "AXOM", ""),
        ("axom@0.8 --arch sm_80", "AXOM", "AXOM_ENABLE_CUDA=ON"),
        (
            "axom --arch sm_80",
            "CMAKE_CUDA_SEP",
            "CMAKE_CUDA_SEPARABLE_COMPILATION=ON",
        ),
        (
            "gromacs@2025 --arch sm_80,sm_90",
            "GMX_CUDA",
            "GMX_CUDA_TARGET_SM=80;90",
        ),
        (
            "gromacs@2026 --arch sm_80,sm_90",
            "GMX_CUDA",
            "GMX_CUDA_ARCHITECTURES=80;90",
        ),
        (
            "gromacs --arch gfx90a,gfx942",
            "GMX_HIP",
            "GMX_HIP_TARGET_ARCH=gfx90a,gfx942",
        ),
        (
            "madgraph4gpu --arch sm_80,sm_90",
            "MADGRAPH",
            "MADGRAPH_CUDA_ARCHITECTURE=80,90",
        ),
    ] {
        assert_eq!(
            starting(&sandbox.planned(&format!("--app {arguments}")), prefix),
            expected,
            "{arguments}"
        );
    }
}

#[test]
fn what_an_application_cannot_build_is_refused() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("kokkos --arch gfx1102", "no Kokkos option for gfx1102"),
        ("kokkos@4.6.00 --arch sm_100", "only from 4.6.01"),
        ("kokkos --arch sm_80,sm_90", "one GPU architecture"),
        ("kokkos --arch gfx90a:xnack+", "cannot say gfx90a:xnack+"),
        ("lammps@2024 --arch sm_100", "no name for sm_100"),
        (
            "quda --arch gfx90a --set QUDA_TARGET_TYPE=CUDA",
            "does not match the GPUs",
        ),
        (
            "gromacs --backend cpu --set GMX_GPU=HIP",
            "does not match the GPUs",
        ),
        (
            "madgraph4gpu --arch sm_80 --set BACKEND=cppavx2",
            "does not match the GPUs",
        ),
        (
            "lammps --arch gfx90a --set Kokkos_ENABLE_CUDA=ON",
            "does not match the GPUs",
        ),
        (
            "axom --arch sm_80 --set ENABLE_CUDA=OFF",
            "does not match the GPUs",
        ),
        ("quda --backend cpu", "no CPU build"),
        ("quda --arch gfx90a,gfx942", "one architecture"),
        (
            "quda --arch sm_80 --set CMAKE_BUILD_TYPE=RelWithDebInfo",
            "no such build type",
        ),
        (
            "gromacs --arch sm_80 --set GMX_DOUBLE=ON",
            "no GPU code in double precision",
        ),
        (
            "madgraph4gpu --arch sm_80 --set relocatable-device-code=true",
            "no option for relocatable",
        ),
    ] {
        sandbox
            .configure(&format!("--app {arguments}"))
            .fails_with(&[cause]);
    }
    lammps([4, 5, 1], "HOPPER90")
        .configure("tree --arch sm_100")
        .fails_with(&["no name for sm_100"]);
    lammps([4, 6, 2], "BLACKWELL100")
        .configure("tree --arch sm_100")
        .succeeds();
    process("ifeq ($(AVX),)\n")
        .configure("tree --arch sm_80")
        .fails_with(&["do not read BACKEND"]);
    let fixed = process("  GPUARCHFLAGS = --offload-arch=gfx90a\n");
    fixed
        .configure("tree --arch gfx942")
        .fails_with(&["gfx90a whatever it is told"]);
    fixed.configure("tree --arch gfx90a").succeeds();
}

#[test]
fn a_plans_flags_do_not_cost_lammps_its_optimisation() {
    for arch in ["gfx90a", "sm_90"] {
        let sandbox = Sandbox::new();
        let arguments = format!("--app lammps@2025 --arch {arch}");
        assert_eq!(
            sandbox.planned(&arguments).value("CMAKE_BUILD_TYPE"),
            Some("Release")
        );
        let debug = sandbox.planned(&format!("{arguments} --set CMAKE_BUILD_TYPE=Debug"));
        assert_eq!(debug.value("CMAKE_BUILD_TYPE"), Some("Debug"));
        for (name, value) in [("CXXFLAGS", "-O2"), ("CMAKE_BUILD_TYPE", "Debug")] {
            let mut sandbox = Sandbox::new();
            sandbox.set(name, value);
            assert_eq!(sandbox.planned(&arguments).value("CMAKE_BUILD_TYPE"), None);
        }
    }
}

/// Otherwise the host compiler gets `-Xcudafe` for main.cpp, and the build fails at its last file.
#[test]
fn lammps_before_2026_sends_every_file_to_nvcc() {
    for (arguments, is_needed) in [
        ("lammps@2025 --arch sm_90", true),
        ("lammps@2026 --arch sm_90", false),
        ("lammps@2025 --arch gfx90a", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.planned(&format!("--app {arguments}"));
        let cache = sandbox.read(".gputune/cache.cmake");
        assert_eq!(
            cache.contains("-DKOKKOS_DEPENDENCE"),
            is_needed,
            "{arguments}"
        );
    }
}

#[test]
fn a_toolkit_that_is_known_to_fail_is_refused() {
    let sandbox = lammps([4, 7, 0], "");
    let with = |cuda: &str, arguments: &str| {
        let site = format!("format: 1\nname: here\nsite: {{arch: sm_80, toolkit: \"{cuda}\"}}\n");
        sandbox.write("here.yaml", site);
        sandbox.configure(&format!("--profile here.yaml {arguments}"))
    };
    with("11.1", "--app madgraph4gpu").fails_with(&["75 minutes", "CUDA 11.5"]);
    assert_contains(
        &with("11.4", "--app madgraph4gpu").succeeds().stdout,
        &["75 minutes"],
    );
    assert!(
        !with("11.5", "--app madgraph4gpu")
            .succeeds()
            .stdout
            .contains("75 minutes")
    );
    with("13.0", "--app kokkos@4.7.00").fails_with(&["CUDA 13 only from 4.7.01"]);
    with("13.0", "--app kokkos@4.7.01").succeeds();
    with("13.0", "--app gromacs@2025.2").fails_with(&["CUDA 13 only from 2025.3"]);
    with("13.0", "tree").fails_with(&["older than 4.7.01"]);
    with("12.9", "tree").succeeds();
}

#[test]
fn the_printed_command_gives_make_the_toolkit_that_is_not_on_the_path() {
    let (Some(cuda), Some(_)) = (tools::cuda(), program("make")) else {
        return;
    };
    let sandbox = process("");
    sandbox.write(
        "tree/SubProcesses/P1_gg_ttx/makefile",
        "all:\n\t@echo $(BACKEND) $(MADGRAPH_CUDA_ARCHITECTURE) $(shell which nvcc)\n",
    );
    let outcome = sandbox.configure(&format!("tree --arch sm_90 --toolkit {}", cuda.display()));
    // This makefile builds nothing, which the command's last step notices.
    let built = outcome.succeeds().follow(&sandbox);
    let output = built.fails_with(&["holds no program"]).stdout;
    assert_contains(&output, &[&format!("cuda 90 {}/bin/nvcc", cuda.display())]);
}

#[test]
fn each_projects_tree_gets_its_own_gpu_switch() {
    let petsc_version = "#define PETSC_VERSION_MAJOR 3\n#define PETSC_VERSION_MINOR 25\n#define PETSC_VERSION_SUBMINOR 4";
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Files<'_>, &str, &str, &str); 11] = [
        (
            &[("CMakeLists.txt", "project(WarpX VERSION 24.10)")],
            "gfx90a",
            "WarpX_COMPUTE",
            "HIP",
        ),
        (
            &[
                ("src/HYPRE.h", ""),
                ("src/CMakeLists.txt", "set(HYPRE_VERSION 3.1.0)"),
            ],
            "gfx90a",
            "HYPRE_ENABLE_HIP",
            "ON",
        ),
        (
            &[
                ("HYPRE.h", ""),
                ("CMakeLists.txt", "set(HYPRE_VERSION 2.32.0)"),
            ],
            "sm_80",
            "HYPRE_WITH_CUDA",
            "ON",
        ),
        (
            &[
                ("include/ginkgo/config.hpp.in", ""),
                (
                    "CMakeLists.txt",
                    "project(\n Ginkgo\n LANGUAGES CXX\n VERSION 1.12.0)",
                ),
            ],
            "gfx90a",
            "GINKGO_BUILD_CUDA",
            "OFF",
        ),
        (
            &[
                ("src/start/cp2k.F", ""),
                ("CMakeLists.txt", "project(\n cp2k\n VERSION \"2026.2\")"),
            ],
            "gfx90a",
            "CP2K_USE_ACCEL",
            "HIP",
        ),
        (
            &[
                ("PW/src/pwscf.f90", ""),
                ("CMakeLists.txt", "project(qe\n VERSION 7.5)"),
            ],
            "sm_80",
            "QE_GPU_ARCHS",
            "sm_80",
        ),
        (
            &[
                ("config/configure.py", ""),
                ("include/petscversion.h", petsc_version),
            ],
            "sm_80",
            "with-cuda-arch",
            "80",
        ),
        (
            &[("configure.ac", "AC_INIT([Grid],[0.7.0])\ncuda")],
            "gfx90a",
            "enable-accelerator",
            "hip",
        ),
        (
            &[
                ("Make_template_scidac", ""),
                ("Makefile", "OFFLOAD ?= nvcc"),
            ],
            "gfx90a",
            "OFFLOAD",
            "HIP",
        ),
        (
            &[("setup.py", "CUDAExtension()")],
            "sm_90a",
            "TORCH_CUDA_ARCH_LIST",
            "9.0a",
        ),
        (
            &[("setup.py", "CUDAExtension()")],
            "sm_120",
            "TORCH_CUDA_ARCH_LIST",
            "12.0",
        ),
    ];
    for (files, arch, name, value) in cases {
        let plan = tree(files).planned(&format!("tree --arch {arch}"));
        assert_eq!(plan.value(name), Some(value), "{files:?}");
    }
}
