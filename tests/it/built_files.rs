//! `check --build-dir` on what make and pip have built, with real compilers.

use std::fs;

use crate::support::checking::{build, check, sandbox_with_compilers};
use crate::support::node::column;
use crate::support::{Sandbox, assert_contains, program, tools};

/// A make project in `src`, planned for sm_90, with `k.o` for that GPU beside it.
fn planned_project() -> Option<Sandbox> {
    let sandbox = sandbox_with_compilers()?;
    sandbox.write("src/Makefile", "app:\n\t$(CC) ../main.c -o app\n");
    let cuda = tools::cuda()?;
    sandbox.planned(&format!("src --toolkit {} --arch sm_90", cuda.display()));
    build(&sandbox, "$NVCC -arch=sm_90 -Xcompiler -fPIC -c k.cu");
    Some(sandbox)
}

/// The codes of the findings, and the whole output. Only `gpu-code` alone may pass.
fn verdict(sandbox: &Sandbox) -> (String, String) {
    let outcome = check(sandbox, "--build-dir src");
    let codes = column(&outcome.json()["findings"], "code");
    assert_eq!(outcome.status == 0, codes == "gpu-code", "{codes}");
    (codes, outcome.stdout)
}

#[test]
fn a_cpu_build_fails_the_summarys_command_whatever_lies_around() {
    let Some(sandbox) = planned_project() else {
        return;
    };
    let checked = sandbox.run(&["check", "--build-dir", "src"]);
    checked.fails_with(&["holds no program, library or object file"]);
    build(&sandbox, "cp k.o src");
    assert_contains(&verdict(&sandbox).1, &["runs on sm_90 is in src/k.o"]);

    // Neither the object, which the program does not link, nor an environment's library counts.
    sandbox.write("src/.venv/pyvenv.cfg", "");
    build(
        &sandbox,
        "$NVCC -arch=sm_90 -shared k.o -o src/.venv/libtorch.so",
    );
    let cuda = tools::cuda().unwrap();
    let outcome = sandbox.configure(&format!("src --toolkit {} --arch sm_90", cuda.display()));
    let built = outcome.succeeds().follow(&sandbox);
    assert_eq!(built.status, 1);
    let expected = ["built for the CPU alone", "src/app", "-- USE_GPU=1"];
    assert_contains(&built.stdout, &expected);
}

#[test]
fn a_gpu_program_from_before_the_plan_does_not_cover_a_new_cpu_build() {
    let Some(sandbox) = planned_project() else {
        return;
    };
    build(
        &sandbox,
        "$NVCC -arch=sm_90 -shared k.o -o src/libsolver.so
         $NVCC -arch=sm_90 main.c k.o -o src/app_gpu
         touch -d yesterday src/libsolver.so src/app_gpu",
    );
    // make finds nothing to do after a plan that changes nothing.
    assert_eq!(verdict(&sandbox).0, "gpu-code");

    build(&sandbox, "cc main.c -o src/app");
    let (codes, text) = verdict(&sandbox);
    assert_eq!(codes, "gpu-code-missing");
    let expected = ["no GPU code in src/app,", "src/app_gpu", "before the plan"];
    assert_contains(&text, &expected);

    build(
        &sandbox,
        "cc -Wl,--no-as-needed,-rpath,$PWD/src -Lsrc main.c -lsolver -o src/app",
    );
    assert_eq!(verdict(&sandbox).0, "gpu-code");
}

#[test]
fn code_for_another_gpu_is_named() {
    let Some(sandbox) = planned_project() else {
        return;
    };
    build(
        &sandbox,
        "$NVCC -gencode arch=compute_80,code=sm_80 -c k.cu -o old.o; ar rc src/libold.a old.o",
    );
    let (codes, text) = verdict(&sandbox);
    assert_eq!(codes, "gpu-code-other-arch");
    assert_contains(&text, &["src/libold.a is for sm_80"]);

    build(&sandbox, "mkdir src/.libs; ar rc src/.libs/libnew.a k.o");
    let (codes, text) = verdict(&sandbox);
    assert_eq!(codes, "gpu-code gpu-code-partial");
    assert_contains(&text, &["runs on sm_90 is in src/.libs/libnew.a"]);
}

#[test]
fn only_a_library_that_the_program_names_itself_counts() {
    let Some(sandbox) = planned_project() else {
        return;
    };
    let link = "cc -Wl,--no-as-needed,-rpath,$PWD -L. main.c";
    build(
        &sandbox,
        &format!(
            "$NVCC -arch=sm_90 -shared k.o -o libsolver.so
             {link} -shared -lsolver -o libmpi.so
             {link} -lmpi -o src/app"
        ),
    );
    assert_eq!(verdict(&sandbox).0, "gpu-code-missing");

    build(&sandbox, &format!("{link} -lsolver -o src/app"));
    let (codes, text) = verdict(&sandbox);
    assert_eq!(codes, "gpu-code");
    assert_contains(&text, &["libsolver.so has code for sm_90"]);
}

/// The package needs no PyTorch, and decides as many do: by whether a GPU is visible.
#[test]
fn a_python_package_that_falls_back_to_the_cpu_is_refused() {
    let (Some(sandbox), Some(_)) = (planned_project(), program("pip3")) else {
        return;
    };
    let setup = "import os, setuptools\n\
                 CUDAExtension = setuptools.Extension\n\
                 objects = ['../k.o'] if os.path.exists('../gpu-is-visible') else []\n\
                 setuptools.setup(name='p', ext_modules=[CUDAExtension('p', ['p.c'], extra_objects=objects)])\n";
    sandbox.write("package/setup.py", setup);
    sandbox.write("package/p.c", "int p;\n");
    let cuda = tools::cuda().unwrap();
    let outcome = sandbox.configure(&format!(
        "package --toolkit {} --arch sm_90 -- --no-index --upgrade --target=site",
        cuda.display()
    ));
    let built = outcome.follow(&sandbox);
    assert_eq!(built.status, 1);
    assert_contains(&built.stdout, &["built for the CPU alone", "on a GPU node"]);

    sandbox.write("gpu-is-visible", "");
    fs::remove_dir_all(sandbox.path("package/build")).unwrap();
    let built = outcome.follow(&sandbox).succeeds();
    assert_contains(&built.stdout, &["Code that runs on sm_90 is in"]);
}
