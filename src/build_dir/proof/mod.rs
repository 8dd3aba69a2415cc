//! Whether a configured folder will build code for the plan's GPUs.
//!
//! That every option took is no proof of it, since a project's own switch may be off. So this reads
//! the compile commands. If one of them names each planned architecture, that is the proof. If none
//! does, the linked libraries are searched for device code. If they have none either, the build is
//! for the CPU, unless something hides its commands from CMake, as a superbuild does.

mod built;
mod flags;
mod libraries;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cache::Cache;
use super::switches::{self, Switch};
use crate::base::list::first_few;
use crate::base::{Finding, Result, quote};
use crate::machine::{Arch, Backend, Wrapper};
use crate::plan::Plan;
use crate::probe::files::file_name;
use crate::resolve::Compatibility;
use crate::tables::Tables;
pub use built::prove_from_built_files;
use flags::Compiled;
use libraries::Linked;
use targets::Target;
pub(super) use targets::ask_for_commands;

/// The code of the note that says what proves a GPU build.
pub const PROVED: &str = "gpu-code";

/// What all compile commands of a folder ask for. The sets hold names of targets.
#[derive(Default)]
struct Commands<'a> {
    sources: usize,
    /// Sources that are compiled for every planned architecture.
    planned_sources: usize,
    /// Whether any of those is optimised.
    optimises: bool,
    by_architecture: BTreeMap<Arch, BTreeSet<&'a str>>,
    /// GPU code that lacks a planned architecture.
    for_other_gpus: BTreeSet<&'a str>,
    for_unnamed_gpus: BTreeSet<&'a str>,
    has_openmp: bool,
}

/// Errors if the folder builds nothing for the plan's GPUs or names an architecture that the
/// toolkit lacks, a warning if its commands cannot tell, and otherwise the note [`PROVED`].
/// `command_with` spells the command that configures the folder with one more option for CMake.
pub fn prove_gpu_code(
    plan: &Plan,
    folder: &Path,
    tables: &Tables,
    command_with: &dyn Fn(&str) -> String,
) -> Result<Vec<Finding>> {
    let Some(cache) = Cache::read(folder)? else {
        return Ok(Vec::new());
    };
    if plan.arch.is_empty() {
        return Ok(Vec::new());
    }
    let (place, planned) = (folder.display(), plan.arch.join(", "));
    let Some(targets) = targets::read(folder)? else {
        let message = format!(
            "CMake has not described the commands of {place}, so nothing shows code for {planned}."
        );
        let finding = Finding::warning("gpu-code-unknown", message);
        return Ok(vec![
            finding.fix("run `gputune configure` with --build-dir"),
        ]);
    };
    let commands = read_commands(plan, &cache, &targets);
    let mut unwanted = Vec::from_iter(commands.by_architecture.keys().cloned());
    unwanted.retain(|arch| !arch.is_among(&plan.arch));
    let architecture_options = switches::of_architecture(plan, &cache, &unwanted);
    let with_architecture_fix = |finding: Finding| {
        let finding = finding.fix(advice_on_architecture(plan));
        with_switches(
            finding,
            "hold that architecture",
            &architecture_options,
            command_with,
        )
    };
    let unsupported = unsupported_architectures(plan, &commands, tables)?;
    let mut findings = Vec::from_iter(unsupported.into_iter().map(with_architecture_fix));

    if commands.planned_sources > 0 {
        let (count, all) = (commands.planned_sources, commands.sources);
        let message = format!("{count} of {all} sources are compiled for {planned}.");
        findings.push(Finding::note(PROVED, message));
        if is_unoptimised_by_accident(plan, &cache, &commands) {
            let message = format!("In {place}, the GPU code is compiled without optimisation.");
            let finding = Finding::warning("gpu-code-unoptimised", message);
            findings.push(finding.fix(command_with("-DCMAKE_BUILD_TYPE=Release")));
        }
        if !commands.for_other_gpus.is_empty() {
            let names = some_of(&commands.for_other_gpus);
            let message =
                format!("In {place}, the GPU code of {names} is not compiled for {planned}.");
            let finding = Finding::warning("gpu-code-partial", message);
            findings.push(with_architecture_fix(finding));
        }
    } else if !commands.for_other_gpus.is_empty() {
        let others = commands.by_architecture.keys().join(", ");
        let instead = match others.as_str() {
            "" => "the compiler's default architecture",
            others => others,
        };
        let names = some_of(&commands.for_other_gpus);
        let message = format!(
            "In {place}, the GPU code of {names} is compiled for {instead}, and not for {planned}."
        );
        findings.push(with_architecture_fix(Finding::error(
            "gpu-code-other-arch",
            message,
        )));
    } else {
        let libraries: BTreeSet<PathBuf> = targets.iter().flat_map(Target::libraries).collect();
        let linked = libraries::examine(plan, &libraries, tables)?;
        let mut finding = judge_without_gpu_commands(plan, folder, &commands, &targets, &linked);
        if finding.code != PROVED {
            finding = with_switches(
                finding,
                "may switch its GPU code on",
                &switches::likely(plan, &cache),
                command_with,
            );
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// A build type is someone's choice, even if it is Debug. nvcc optimises device code without one.
fn is_unoptimised_by_accident(plan: &Plan, cache: &Cache, commands: &Commands<'_>) -> bool {
    let has_build_type = ["CMAKE_BUILD_TYPE", "CMAKE_CONFIGURATION_TYPES"]
        .iter()
        .any(|name| cache.get(name).is_some_and(|value| !value.is_empty()));
    plan.backend == Backend::Rocm && !commands.optimises && !has_build_type
}

/// The verdict on a folder none of whose commands names an architecture.
fn judge_without_gpu_commands(
    plan: &Plan,
    folder: &Path,
    commands: &Commands<'_>,
    targets: &[Target],
    linked: &Linked<'_>,
) -> Finding {
    let (place, planned) = (folder.display(), plan.arch.join(", "));
    if let Some(finding) = linked.proof(plan) {
        return finding;
    }
    if let Some(reason) = why_unknown(plan, commands, targets, linked) {
        let message = format!(
            "The commands of {place} cannot tell whether it builds for {planned}: {reason}."
        );
        let mut advice = "after the build, run `gputune check PROGRAM`".to_owned();
        if plan.backend == Backend::Rocm && !commands.for_unnamed_gpus.is_empty() {
            advice += &format!(". {}", advice_on_hipcc(plan));
        }
        return Finding::warning("gpu-code-unknown", message).fix(advice);
    }
    if let Some(finding) = linked.mismatch(plan, folder) {
        return finding;
    }
    let count = commands.sources;
    let message = format!(
        "{place} would build for the CPU alone: none of its {count} sources is compiled for {planned}."
    );
    Finding::error("gpu-code-missing", message).fix(advice_without_switch(plan))
}

fn read_commands<'a>(plan: &Plan, cache: &Cache, targets: &'a [Target]) -> Commands<'a> {
    let mut commands = Commands::default();
    for target in targets {
        let name = target.name.as_str();
        for group in &target.compile_groups {
            let count = group.source_indexes.len();
            commands.sources += count;
            let cached = cache.get(&format!("CMAKE_{}_COMPILER", group.language));
            let path = group.compiler.as_deref().or(cached).unwrap_or_default();
            let (compiler, flags) = (file_name(Path::new(path)), group.flags());
            let compiled = flags::interpret(&group.language, compiler, &flags);
            tracing::debug!("{name}: {count} {} sources: {compiled:?}", group.language);
            match compiled {
                Compiled::ForCpu => {}
                Compiled::WithOpenMp => commands.has_openmp = true,
                Compiled::ForEveryGpu => commands.planned_sources += count,
                Compiled::ForUnnamedGpu => commands.for_unnamed_gpus.extend([name]),
                Compiled::ForDefaultGpu => commands.for_other_gpus.extend([name]),
                Compiled::ForGpus(archs) => {
                    let archs = Vec::from_iter(archs);
                    if plan.arch.iter().all(|arch| arch.is_among(&archs)) {
                        commands.planned_sources += count;
                        commands.optimises |= flags::optimises(compiler, &flags);
                    } else {
                        commands.for_other_gpus.insert(name);
                    }
                    for arch in archs {
                        commands
                            .by_architecture
                            .entry(arch)
                            .or_default()
                            .insert(name);
                    }
                }
            }
        }
    }
    commands
}

/// The architectures at which the build would stop.
fn unsupported_architectures(
    plan: &Plan,
    commands: &Commands<'_>,
    tables: &Tables,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let Some(toolkit) = &plan.toolkit else {
        return Ok(findings);
    };
    for (arch, targets) in &commands.by_architecture {
        // Another vendor's code has another toolkit, and no table lists a family such as gfx9-generic.
        if toolkit.kind.vendor() != Some(arch.vendor()) || arch.as_str().contains("generic") {
            continue;
        }
        if let Err(error) = Compatibility::new(arch.vendor(), tables)?.check_builds(toolkit, arch) {
            let message = format!(
                "The project compiles {} for {arch}, and {}.",
                some_of(targets),
                error.cause
            );
            findings.push(Finding::error("gpu-code-unsupported", message));
        }
    }
    Ok(findings)
}

/// What could give the build GPU code that its commands do not show.
fn why_unknown(
    plan: &Plan,
    commands: &Commands<'_>,
    targets: &[Target],
    linked: &Linked<'_>,
) -> Option<String> {
    if !commands.for_unnamed_gpus.is_empty() {
        let names = some_of(&commands.for_unnamed_gpus);
        return Some(format!(
            "the GPU code of {names} names no architecture, so the build node or the environment decides it"
        ));
    }
    if let Some(target) = targets.iter().find(|target| target.is_external_project()) {
        return Some(format!(
            "{} is a project of its own, which is configured during the build",
            target.name
        ));
    }
    if let Some(target) = targets
        .iter()
        .find(|target| target.compiles_by_custom_rule())
    {
        return Some(format!(
            "{} is compiled by custom rules, which CMake does not report",
            target.name
        ));
    }
    if commands.sources == 0 {
        return Some("it compiles nothing, as with a library of headers alone".to_owned());
    }
    if let Some(reason) = linked.run_time_compiler() {
        return Some(reason);
    }
    let wrapper = plan.compiler.as_ref().and_then(|compiler| compiler.wrapper);
    let mut modules = plan.loaded_modules.iter();
    let has_accelerator_module = modules.any(|name| name.starts_with("craype-accel-"));
    if commands.has_openmp && wrapper == Some(Wrapper::Cray) && has_accelerator_module {
        return Some(
            "it uses OpenMP, to which Cray's wrappers add the GPU of a craype-accel module"
                .to_owned(),
        );
    }
    None
}

/// Lists `switches` in the finding's message, and makes the command that sets the first its fix.
/// `purpose` ends the sentence "These options of the project ...".
fn with_switches(
    mut finding: Finding,
    purpose: &str,
    switches: &[Switch],
    command_with: &dyn Fn(&str) -> String,
) -> Finding {
    let Some(likeliest) = switches.first() else {
        return finding;
    };
    finding.message += &format!(" These options of the project {purpose}:");
    for switch in switches {
        finding.message += format!("\n    {switch}").trim_end();
        finding = finding.about(&switch.name);
    }
    finding.fix(command_with(&format!(
        "-D{}={}",
        likeliest.name, likeliest.value
    )))
}

fn advice_without_switch(plan: &Plan) -> String {
    let mut advice = "look for the project's GPU option in its manual, and pass it after `--`. A library \
                      that brings the GPU code, such as Kokkos, must itself be built for these GPUs. "
        .to_owned();
    if plan.backend == Backend::Rocm {
        advice += &format!("{}. ", advice_on_hipcc(plan));
    }
    advice + "For a CPU build, pass --backend cpu"
}

fn advice_on_hipcc(plan: &Plan) -> String {
    let archs = plan.arch.join(",");
    format!("If the project compiles HIP as C++, set CXX=hipcc and CXXFLAGS=--offload-arch={archs}")
}

fn advice_on_architecture(plan: &Plan) -> String {
    let source = plan.application.source.as_deref().unwrap_or(Path::new("."));
    format!(
        "the project chooses architectures itself; find where with `grep -rnE 'ARCH|sm_|compute_|gfx' \
         --include=CMakeLists.txt --include='*.cmake' {}`, and set that option after `--` or edit that line",
        quote::command(&[&source.to_string_lossy()])
    )
}

fn some_of(targets: &BTreeSet<&str>) -> String {
    first_few(targets.iter(), "more targets")
}
