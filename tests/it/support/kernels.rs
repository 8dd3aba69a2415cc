//! The bundled kernels for tests. All tests share one build cache, so each family compiles once per target.

use std::path::Path;

use super::{Outcome, Sandbox, program};

/// A sandbox with a CPU plan, that uses the shared cache and takes compiler warnings as errors, or `None` after saying that the
/// test is skipped.
pub fn sandbox() -> Option<Sandbox> {
    let cmake = program("cmake")?;
    let mut sandbox = Sandbox::new();
    sandbox.script("bin/cmake", &format!("exec '{}' \"$@\"", cmake.display()));
    sandbox.set("GPUTUNE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    // Two threads show races, and leave cores for the tests beside this one.
    sandbox.set("GPUTUNE_WERROR", "ON").set("OMP_NUM_THREADS", "2").set("OMP_WAIT_POLICY", "passive");
    sandbox.run(&["configure", "--backend", "cpu", "--no-kernels"]).succeeds();
    Some(sandbox)
}

/// Runs `gputune bench` with these arguments on the CPU.
pub fn bench(arguments: &[&str]) -> Option<Outcome> {
    Some(sandbox()?.run(&[&["bench"], arguments].concat()))
}

/// The verified result of one kernel on the CPU, timed as briefly as can be. `params` are written `NAME=VALUE`.
#[track_caller]
pub fn verified(kernel: &str, params: &[&str]) -> Option<serde_json::Value> {
    let params = ["samples=1", "ceilings=false"].iter().chain(params).flat_map(|param| ["--param", param]);
    let arguments: Vec<&str> = [kernel, "--json"].into_iter().chain(params).collect();
    let result = bench(&arguments)?.succeeds().json()["results"][0].take();
    assert_eq!(result["verified"], true, "{result}");
    Some(result)
}
