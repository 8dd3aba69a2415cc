//! Finds why a program would fail or crawl: in the environment, on this node, in the program and its
//! libraries, and in what no longer matches a plan.

mod code;
mod environment;
mod gpu_state;
mod gpus;
mod knowledge;
mod libraries;
mod listing;
mod loader;
mod modules;
mod node;
mod processes;
mod program;
mod software;
mod tables;
mod target;
mod variables;
mod verdict;
mod watch;

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::Path;

use crate::base::{Error, Finding, Result, parallel};
use crate::detect::{self, Options};
use crate::launch::run::Start;
use crate::launch::{Invocation, transport};
use crate::machine::Machine;
use crate::plan::Plan;
use crate::probe::Tree;
use crate::profile::schedulers::SchedulerTable;
use crate::profile::{BuildSystemRow, Catalog};
use crate::tables::Tables;
use crate::{build_dir, configure};
pub use environment::before_start;
pub use gpu_state::{GpuState, gpu_states};
use knowledge::CheckTable;
use program::Program;
pub use program::libraries_of;
pub use tables::table_faults;
use target::Target;
pub use verdict::{Checked, Coverage, Part};

const CONFIGURE_AGAIN: &str = "run `gputune configure` again and rebuild in an empty folder";

/// What to examine, and for which GPUs.
pub struct Request<'a> {
    pub plan: Option<&'a Plan>,
    /// The folder or the file that the plan was read from.
    pub plan_path: &'a Path,
    pub options: Options,
    pub site: Option<&'a str>,
    /// As typed.
    pub arch: &'a [String],
    pub build_folder: Option<&'a Path>,
    pub program: Option<&'a Path>,
    /// A command to run and watch, or none.
    pub command: &'a [OsString],
    /// Sends the command's standard output to standard error.
    pub keeps_stdout_clean: bool,
}

pub fn run(request: &Request<'_>) -> Result<Checked> {
    let plan = request.plan;
    refuse_impossible(request)?;
    if let Some((plan, folder)) = plan.zip(request.build_folder) {
        let mut files = plan.saved_request().profiles.clone();
        files.retain(|file| file.is_file());
        let tables = Tables::find(&files)?;
        let system = BuildSystemRow::find(&tables, &plan.application.build)?;
        if system.reader.is_none() {
            if request.program.is_some() || !request.command.is_empty() {
                let cause = format!("for {}, --build-dir is a check of its own", system.title);
                return Err(Error::usage(cause).fix("check the program in a second command"));
            }
            return examine_built_files(plan, request.plan_path, &system, folder, &tables);
        }
    }
    // The plan's toolkit is looked at even if nothing in this environment leads to it.
    let toolkit = plan.and_then(|plan| plan.toolkit.as_ref());
    let options = Options {
        toolkit: toolkit.map(|toolkit| toolkit.root.clone()),
        // What is built already needs no compiler, unless there is a plan to compare with.
        skips_software: plan.is_none()
            && (request.program.is_some() || !request.command.is_empty()),
        ..request.options.clone()
    };
    let (detected, program) = parallel::both(
        || detect::with_catalog(&options, &[]),
        || request.program.map(Program::read).transpose(),
    );
    let ((catalog, here), program) = (detected?, program?);
    let is_inside_job = catalog.tables.get::<SchedulerTable>()?.is_inside_job();
    let table = catalog.tables.get::<CheckTable>()?;
    let start = Start::new(plan, &[], request.command.to_vec(), Some(&request.options))?.invocation;
    let target = Target::choose(request, &catalog, &here, is_inside_job, &start)?;

    let mut checked = Checked::new();
    checked.examined(Part::Target, target.description());
    checked.findings.extend(here.findings.iter().cloned());
    examine_environment(request, &start, &catalog, &here, &mut checked)?;
    match plan {
        Some(plan) => {
            let findings = against_plan(plan, request, &catalog, &here, is_inside_job)?;
            checked.findings.extend(findings);
            checked.examined(
                Part::Plan,
                "its variables, GPUs and software against those here",
            );
        }
        None => checked.skipped(Part::Plan, "there is none"),
    }
    if let Some(folder) = request.build_folder {
        checked.examined(Part::BuildFolder, folder.display().to_string());
    }

    let tree = Tree::new(options.root.as_deref())?;
    let live_tree = if options.machine.is_none() {
        Some(&tree)
    } else {
        None
    };
    node::examine(&here, live_tree, &target, &table, &mut checked);
    if let Some(tree) = live_tree {
        // Asking nvidia-smi takes longer than reading the largest library.
        if request.command.is_empty() && program.as_ref().is_some_and(Program::is_library) {
            checked.skipped(Part::GpuState, "a library was named, and no program");
        } else {
            node::examine_gpu_state(&here, tree, &target, &mut checked);
        }
    }

    let compiler = plan.and_then(|plan| plan.compiler.as_ref());
    let mut offloads = compiler.is_some_and(|compiler| compiler.offload_flags.is_some());
    match program {
        Some(program) => {
            offloads |= program::examine(program, plan, &target, &catalog.tables, &mut checked)?
        }
        None => checked.skipped(Part::DeviceCode, "no program was named"),
    }
    let may_offload = plan.is_none() && request.program.is_none();
    checked.findings.extend(gpus::check_visibility(
        &target,
        &here,
        offloads,
        may_offload,
    ));

    if !request.command.is_empty() {
        checked.findings.extend_from_slice(&start.findings);
        watch::run(
            &start,
            request.keeps_stdout_clean,
            &tree,
            &here.gpus,
            &table,
            &mut checked,
        )?;
    }
    checked
        .findings
        .sort_by_key(|finding| Reverse(finding.level));
    Ok(checked)
}

fn refuse_impossible(request: &Request<'_>) -> Result<()> {
    match request.plan {
        Some(plan) if !request.command.is_empty() => plan.refuse_preview("run a command"),
        None if request.build_folder.is_some() => {
            let cause = "--build-dir compares a folder with a plan, and there is none";
            Err(Error::new(cause)
                .fix("name the plan's folder with --plan, or name the built program instead"))
        }
        _ => Ok(()),
    }
}

fn examine_environment(
    request: &Request<'_>,
    start: &Invocation,
    catalog: &Catalog,
    here: &Machine,
    checked: &mut Checked,
) -> Result<()> {
    let no_plan = Plan::default();
    let findings = &mut checked.findings;
    findings.extend(variables::compare(
        request.plan.unwrap_or(&no_plan),
        catalog,
    ));
    findings.extend(environment::slow_variables(start, &catalog.tables)?);
    findings.extend(environment::ambiguous_numbers(start, &here.gpus));
    // This process's CPUs say nothing about another machine's.
    let is_elsewhere = request.options.machine.is_some() || request.site.is_some();
    if is_elsewhere {
        checked.examined(Part::Environment, "this process's variables");
    } else {
        findings.extend(environment::too_many_threads(start, None));
        checked.examined(Part::Environment, "this process's variables and CPUs");
    }
    Ok(())
}

fn against_plan(
    plan: &Plan,
    request: &Request<'_>,
    catalog: &Catalog,
    here: &Machine,
    is_inside_job: bool,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(gpus::compare(plan, here, is_inside_job));
    findings.extend(software::compare(plan, here));
    if request.program.is_none() {
        findings.extend(transport::check_plan(plan));
    }
    // A program is built already, and the compilers under --root are another machine's.
    if request.program.is_none() && request.command.is_empty() && request.options.root.is_none() {
        findings.extend(crate::try_compile::check(plan, catalog, is_inside_job)?);
    }
    if let Some(folder) = request.build_folder {
        findings.extend(build_dir::compare(plan, folder)?);
        findings.extend(configure::check_gpu_code(plan, folder, &catalog.tables)?);
    }
    Ok(findings)
}

/// The last step of a build by make or its like. Nothing else is examined, since the shell of a
/// build need not be fit for a run.
fn examine_built_files(
    plan: &Plan,
    plan_path: &Path,
    system: &BuildSystemRow,
    folder: &Path,
    tables: &Tables,
) -> Result<Checked> {
    let mut checked = Checked::new();
    checked.findings = build_dir::prove_from_built_files(
        plan,
        &crate::plan::file_of(plan_path),
        system,
        folder,
        tables,
        loader::direct_libraries,
    )?;
    let what = format!("the device code of what was built in {}", folder.display());
    checked.examined(Part::BuildFolder, what);
    for part in [Part::Environment, Part::Node] {
        checked.skipped(part, "leave out --build-dir for it");
    }
    Ok(checked)
}
