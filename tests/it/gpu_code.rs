//! The proof that a build folder has code for the plan's GPUs, with real CMake and compilers.

use std::path::Path;

use crate::support::{Outcome, Sandbox, assert_contains, program, tools};

const KERNEL: &str = "__global__ void kernel() {}\n";

/// A C++ project with `body` after its first lines. CMake 4 is on its `PATH`.
fn project(body: &str) -> Option<Sandbox> {
    let cmake = tools::cmake4()?;
    let sandbox = Sandbox::new();
    sandbox.put_on_path("cmake", cmake);
    sandbox.write(
        "tree/CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.21)\nproject(demo CXX)\n{body}\n"),
    );
    sandbox.write("tree/main.cpp", "int main() {}\n");
    sandbox.write("tree/kernel.cu", KERNEL);
    Some(sandbox)
}

fn for_sm_80(sandbox: &Sandbox, more: &str) -> Option<Outcome> {
    let cuda = tools::cuda()?;
    Some(sandbox.configure(&format!(
        "tree --toolkit {} --arch sm_80 --build-dir build {more}",
        cuda.display()
    )))
}

fn configured(body: &str) -> Option<Outcome> {
    for_sm_80(&project(body)?, "")
}

#[test]
fn a_cpu_build_fails_with_a_command_that_gives_gpu_code() {
    let Some(sandbox) = project(
        "include(options.cmake)\nadd_executable(demo main.cpp)\nif(ENGINE STREQUAL Cuda)\n\
         enable_language(CUDA)\ntarget_sources(demo PRIVATE kernel.cu)\nendif()",
    ) else {
        return;
    };
    sandbox.write(
        "tree/options.cmake",
        "set(ENGINE None CACHE STRING \"What computes\")\n\
         set_property(CACHE ENGINE PROPERTY STRINGS None Hip Cuda)\n\
         option(DEMO_CUDA_GRAPHS \"\" OFF)\noption(SHIPPING \"\" OFF)\n\
         set(GPU_ARCH sm_60 CACHE STRING \"The CUDA architecture\")\n",
    );
    let Some(outcome) = for_sm_80(&sandbox, "") else {
        return;
    };
    let expected = [
        "for the CPU alone",
        "-DENGINE=Cuda  (now `None`; one of None, Hip, Cuda)",
        "-DDEMO_CUDA_GRAPHS=ON",
    ];
    let outcome = outcome.fails_with(&expected);
    assert!(!outcome.stdout.contains("every setting took"));
    assert!(!outcome.stderr.contains("SHIPPING") && !outcome.stderr.contains("GPU_ARCH"));
    let checked = sandbox.run(&["check", "--build-dir", "build", "--json"]);
    assert_contains(&checked.stdout, &["gpu-code-missing", "-DENGINE=Cuda"]);

    let (_, fix) = outcome.stderr.rsplit_once("fix: gputune ").unwrap();
    let words = shlex::split(fix).unwrap();
    let again = sandbox
        .run(&words.iter().map(String::as_str).collect::<Vec<_>>())
        .succeeds();
    assert_contains(&again.stdout, &["1 of 2 sources are compiled for sm_80"]);
}

/// A CUDA library whose top file includes one that adds an architecture which CUDA 13 has dropped.
fn project_with_compute_30() -> Option<Sandbox> {
    let sandbox =
        project("enable_language(CUDA)\nadd_library(demo kernel.cu)\ninclude(more.cmake)")?;
    sandbox.write(
        "tree/more.cmake",
        "target_compile_options(demo PRIVATE \"SHELL:-gencode arch=compute_30,code=sm_30\")",
    );
    Some(sandbox)
}

#[test]
fn compute_30_in_an_included_file_is_refused_before_the_build_dies_of_it() {
    let Some(sandbox) = project_with_compute_30() else {
        return;
    };
    let Some(outcome) = for_sm_80(&sandbox, "") else {
        return;
    };
    outcome.fails_with(&["compiles demo for sm_30", "CUDA 13"]);
    let build = || sandbox.run_program("cmake", &["--build", "build"]);
    let refused = build();
    assert_ne!(refused.status, 0);
    assert_contains(&(refused.stdout + &refused.stderr), &["compute_30"]);

    sandbox.write("tree/more.cmake", "");
    for_sm_80(&sandbox, "").unwrap().succeeds();
    build().succeeds();
}

#[test]
fn an_architecture_of_the_projects_own_is_seen_in_a_folder_configured_by_hand() {
    let Some(sandbox) = project_with_compute_30() else {
        return;
    };
    let Some(cuda) = tools::cuda() else { return };
    sandbox
        .configure(&format!("tree --toolkit {} --arch sm_80", cuda.display()))
        .succeeds();
    sandbox
        .run_program(
            "cmake",
            &["-C", ".gputune/cache.cmake", "-S", "tree", "-B", "build"],
        )
        .succeeds();
    let checked = sandbox.run(&["check", "--build-dir", "build", "--json"]);
    assert_contains(
        &checked.stdout,
        &["gpu-code-unsupported", "compiles demo for sm_30"],
    );

    sandbox.write(
        "tree/more.cmake",
        "set(DEMO_SM 90 CACHE STRING \"\")\nset_target_properties(demo PROPERTIES CUDA_ARCHITECTURES ${DEMO_SM})",
    );
    for_sm_80(&sandbox, "").unwrap().fails_with(&[
        "demo is compiled for sm_90, and not for sm_80",
        "-- -DDEMO_SM=80",
    ]);
}

#[test]
fn a_compiler_that_the_project_sets_after_its_first_lines_counts() {
    let (Some(hip), Some(sandbox)) = (tools::debian_hip(), project("include(body.cmake)")) else {
        return;
    };
    let body = format!(
        "set(CMAKE_CXX_COMPILER {}/bin/hipcc)\nadd_executable(demo main.cpp)\n",
        hip.display()
    );
    sandbox.write("tree/body.cmake", &body);
    let arguments = format!(
        "tree --toolkit {} --arch gfx90a --build-dir build",
        hip.display()
    );
    let configure = || sandbox.configure(&arguments);
    assert_contains(
        &configure().succeeds().stderr,
        &["names no architecture", "CXXFLAGS=--offload-arch=gfx90a"],
    );

    let flag = "target_compile_options(demo PRIVATE --offload-arch=gfx906)";
    sandbox.write("tree/body.cmake", body + flag);
    configure().fails_with(&["is compiled for gfx906, and not for gfx90a"]);
}

#[test]
fn code_for_amd_is_optimised_although_flags_switch_the_projects_default_off() {
    let library = "add_library(demo main.cpp)\n\
                   target_compile_options(demo PRIVATE -xhip --offload-arch=gfx90a)";
    let default = "if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS)\n\
                   set(CMAKE_BUILD_TYPE Release CACHE STRING \"\" FORCE)\nendif()";
    let Some(hip) = tools::debian_hip() else {
        return;
    };
    let arguments = format!(
        "tree --toolkit {} --arch gfx90a --build-dir build",
        hip.display()
    );
    for (body, is_in_top_file) in [(default, true), ("include(default.cmake)", false)] {
        let Some(mut sandbox) = project(&format!("{body}\n{library}")) else {
            return;
        };
        sandbox.write("tree/default.cmake", default);
        sandbox.set("CXXFLAGS", "-Wall");
        let outcome = sandbox.configure(&arguments).succeeds();
        let cache = sandbox.read("build/CMakeCache.txt");
        assert_eq!(
            cache.contains("CMAKE_BUILD_TYPE:STRING=Release"),
            is_in_top_file
        );
        assert_eq!(
            outcome.stderr.contains("without optimisation"),
            !is_in_top_file
        );
    }
}

#[test]
fn commands_that_cannot_tell_do_not_fail() {
    for (body, reason) in [
        ("add_library(demo INTERFACE)", "compiles nothing"),
        (
            "include(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR})",
            "inner is a project of its own",
        ),
        (
            "add_custom_command(OUTPUT kernel.o COMMAND nvcc -c kernel.cu)\nadd_executable(demo main.cpp kernel.o)",
            "demo is compiled by custom rules",
        ),
    ] {
        let Some(outcome) = configured(body) else {
            return;
        };
        let outcome = outcome.succeeds();
        assert_contains(
            &outcome.stderr,
            &["cannot tell whether it builds for sm_80", reason],
        );
        assert_contains(&outcome.stdout, &["not shown by the compile commands"]);
    }
    let objects =
        "add_library(parts OBJECT main.cpp)\nadd_executable(demo $<TARGET_OBJECTS:parts>)";
    configured(objects)
        .unwrap()
        .fails_with(&["for the CPU alone"]);
}

#[test]
fn a_bundled_framework_is_switched_on_and_an_installed_one_is_left_alone() {
    let (Some(hip), Some(_)) = (tools::debian_hip(), program("clang++-19")) else {
        return;
    };
    let Some(sandbox) = project(
        "add_subdirectory(external/amrex)\nadd_executable(demo main.cpp)\n\
         target_link_libraries(demo PRIVATE framework)",
    ) else {
        return;
    };
    sandbox.write("tree/external/amrex/Tools/CMake/AMReXOptions.cmake", "");
    sandbox.write(
        "tree/external/amrex/CMakeLists.txt",
        "add_library(framework INTERFACE)\nif(AMReX_GPU_BACKEND STREQUAL HIP)\n\
         target_compile_options(framework INTERFACE -xhip --offload-arch=${AMReX_AMD_ARCH})\nendif()",
    );
    let arguments = format!(
        "tree --toolkit {} --arch gfx90a --build-dir build",
        hip.display()
    );
    assert_contains(
        &sandbox.configure(&arguments).succeeds().stdout,
        &["1 of 1 sources are compiled for gfx90a"],
    );

    sandbox.write(
        "tree/external/amrex/CMakeLists.txt",
        "add_library(framework INTERFACE)\ntarget_compile_options(framework INTERFACE -xhip --offload-arch=gfx90a)",
    );
    sandbox.configure(&arguments).succeeds();
}

#[test]
fn frameworks_are_recognised_and_never_refuse_a_tree() {
    for (file, text, name, value) in [
        (
            "kokkos/cmake/kokkos_arch.cmake",
            "",
            "Kokkos_ARCH_AMD_GFX90A",
            "ON",
        ),
        (
            "cmake/packages.cmake",
            "FIND_PACKAGE(Kokkos 4 REQUIRED)",
            "Kokkos_ENABLE_HIP",
            "ON",
        ),
        (
            "Tools/CMake/AMReXOptions.cmake",
            "",
            "AMReX_AMD_ARCH",
            "gfx90a",
        ),
        ("cmake/blt/SetupBLT.cmake", "", "ENABLE_HIP", "ON"),
        (
            "cmake/packages.cmake",
            "find_package(RAJA)",
            "RAJA_ENABLE_HIP",
            "ON",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "tree/CMakeLists.txt",
            "project(demo CXX)\nenable_language(CUDA)\n# find_package(Kokkos)",
        );
        assert_eq!(sandbox.planned("tree --site frontier").value(name), None);
        sandbox.write(&format!("tree/{file}"), text);
        let plan = sandbox.planned("tree --site frontier");
        assert_eq!(plan.value(name), Some(value), "{file}");
        assert!(!plan.findings().contains("never mentions"), "{file}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("tree/CMakeLists.txt", "find_package(Kokkos)");
    let plan = sandbox.planned("tree --arch sm_80 --arch sm_90");
    assert_contains(
        &plan.findings(),
        &["kokkos-options, which is left out", "one GPU architecture"],
    );
}

#[test]
fn a_failed_step_names_its_cause_and_a_module_of_this_machine() {
    for (body, expected) in [
        (
            "find_package(Optional QUIET)\noption(DEMO_ADIOS2 \"\" ON)\nfind_package(ADIOS2 REQUIRED)",
            &[
                "it needs ADIOS2",
                "`module load adios2`",
                "-DDEMO_ADIOS2=OFF",
            ][..],
        ),
        (
            "option(DEMO_DISABLE_BLAS \"\" OFF)\nset(BLA_VENDOR ACML)\nfind_package(BLAS REQUIRED)",
            &[
                "it needs BLAS",
                "`module load cray-libsci`",
                "-DDEMO_DISABLE_BLAS=ON",
            ],
        ),
        (
            "add_executable(demo main.cpp)\ntarget_link_libraries(demo CUDA::cufft)",
            &["it needs cufft, and did not find it in the CUDA at"],
        ),
        (
            "option(DEMO_CUDA \"\" OFF)\nadd_subdirectory(inner)\nadd_executable(demo main.cpp)\n\
             target_link_libraries(demo inner)",
            &["its own switch for that is off", "-DDEMO_CUDA=ON"],
        ),
        (
            "cmake_minimum_required(VERSION 2.8)",
            &["a CMake before 3.5, which this one refuses"],
        ),
        (
            "add_subdirectory(empty)",
            &["tree/empty", "git submodule update"],
        ),
        (
            "cmake_minimum_required(VERSION 99.1)",
            &["it needs CMake 99.1 or later"],
        ),
    ] {
        let Some(mut sandbox) = project(body) else {
            return;
        };
        sandbox.write("tree/empty/.keep", "");
        sandbox.write(
            "tree/inner/CMakeLists.txt",
            "enable_language(CUDA)\nadd_library(inner ../kernel.cu)\ntarget_compile_features(inner PUBLIC cuda_std_17)",
        );
        sandbox.write("modules/adios2/2.10.lua", "");
        sandbox.write("modules/cray-libsci/24.07", "#%Module");
        let modules = sandbox.path("modules");
        sandbox.set("MODULEPATH", modules);
        let Some(outcome) = for_sm_80(&sandbox, "") else {
            return;
        };
        outcome.fails_with(expected);
    }
}

#[test]
fn device_code_in_a_linked_library_counts_and_the_runtimes_does_not() {
    let (Some(sandbox), Some(cuda)) = (
        project("add_executable(demo main.cpp)\ntarget_link_libraries(demo ${LIBRARY})"),
        tools::cuda(),
    ) else {
        return;
    };
    let linking = |library: &Path| {
        for_sm_80(&sandbox, &format!("-- -DLIBRARY={}", library.display())).unwrap()
    };
    for arch in ["sm_80", "sm_90"] {
        let (flag, file) = (format!("-arch={arch}"), format!("lib{arch}.a"));
        sandbox
            .run_program(
                cuda.join("bin/nvcc"),
                &["-lib", &flag, "tree/kernel.cu", "-o", &file],
            )
            .succeeds();
    }
    let outcome = linking(&sandbox.path("libsm_80.a")).succeeds();
    assert_contains(&outcome.stdout, &["libsm_80.a has code for sm_80"]);
    linking(&sandbox.path("libsm_90.a")).fails_with(&["is for sm_90 and does not run on sm_80"]);
    linking(&cuda.join("lib/libcudadevrt.a")).fails_with(&["for the CPU alone"]);
}
