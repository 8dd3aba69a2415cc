//! The proof for a build whose compile commands cannot be read: the device code of what it has built.
//!
//! Programs and libraries decide. Object files count only where there is nothing else, since a
//! `kernel.o` can be left from an earlier build that the new program no longer links. For a like
//! reason, a file from before the plan proves nothing once another has been built after it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::PROVED;
use super::libraries::{self, Linked};
use crate::base::list::first_few;
use crate::base::{Error, Finding, Result, parallel};
use crate::device_code::{self, Contents, Form, Image};
use crate::plan::Plan;
use crate::probe::files::is_program;
use crate::profile::BuildSystemRow;
use crate::tables::Tables;

/// A folder with more files than this is no single project's.
const MOST_FILES: usize = 500_000;
/// Folders that hold no result of the build. CMake keeps its test programs in the second.
const SKIPPED_FOLDERS: [&str; 2] = [".git", "CMakeFiles"];
/// What marks a Python or conda environment, whose packages have GPU code of their own.
const MARKS_OF_ENVIRONMENTS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

/// Gives the libraries that a program or a shared library names itself.
pub type DirectLibraries = fn(&Path, &Contents) -> Vec<PathBuf>;

struct Built {
    path: PathBuf,
    contents: Contents,
    is_older_than_plan: bool,
}

impl Built {
    fn is_object(&self) -> bool {
        self.contents.form == Form::Unlinked && !has_extension(&self.path, "a")
    }

    fn images(&self) -> Vec<Image> {
        self.contents.units.iter().flatten().cloned().collect()
    }
}

/// An error if the files under `folder` have no code for the plan's GPUs, and the note [`PROVED`]
/// if they have. Files that cannot tell get only a note, since some compilers leave such files after
/// every good build. A CPU plan has no findings.
pub fn prove_from_built_files(
    plan: &Plan,
    plan_file: &Path,
    system: &BuildSystemRow,
    folder: &Path,
    tables: &Tables,
    direct_libraries: DirectLibraries,
) -> Result<Vec<Finding>> {
    let mut files = read_files(folder, changed_at(plan_file)?)?;
    if files.is_empty() {
        let cause = format!(
            "{} holds no program, library or object file",
            folder.display()
        );
        return Err(Error::new(cause).fix("build first, and name the folder that it builds in"));
    }
    if plan.arch.is_empty() {
        return Ok(Vec::new());
    }
    if !files.iter().all(Built::is_object) {
        files.retain(|file| !file.is_object());
    }

    let table = tables.get()?;
    let has_new_files = files.iter().any(|file| !file.is_older_than_plan);
    let (mut fitting, mut stale, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let mut without_code = Vec::new();
    for file in &files {
        let images = file.images();
        let is_stale = has_new_files && file.is_older_than_plan;
        if libraries::runs_on_planned_gpus(plan, &images, &table) {
            if is_stale {
                stale.push(file);
            } else {
                fitting.push(file);
            }
        } else if !images.is_empty() {
            others.push(file);
        } else if !is_stale {
            without_code.push(file);
        }
    }
    let mut findings = Vec::new();
    if !fitting.is_empty() {
        let (planned, names) = (plan.arch.join(", "), some_of(&fitting));
        let message = format!("Code that runs on {planned} is in {names}.");
        findings.push(Finding::note(PROVED, message));
    }
    if !others.is_empty() {
        findings.push(for_other_gpus(plan, &others, !fitting.is_empty()));
    }
    if findings.is_empty() {
        let libraries = libraries_of(&without_code, direct_libraries);
        let linked = libraries::examine(plan, &libraries, tables)?;
        let mut finding = judge_without_code(plan, system, folder, &without_code, &linked);
        if finding.code != PROVED && !stale.is_empty() {
            let names = some_of(&stale);
            finding.message +=
                &format!(" The GPU code in {names} was built before the plan was made.");
        }
        findings.push(finding);
    }
    Ok(findings)
}

fn for_other_gpus(plan: &Plan, files: &[&Built], has_planned_code: bool) -> Finding {
    let (planned, names) = (plan.arch.join(", "), some_of(files));
    let images = Vec::from_iter(files.iter().flat_map(|file| file.images()));
    let archs = images.iter().map(Image::arch_name).unique().join(", ");
    let message = format!("The GPU code of {names} is for {archs}, and does not run on {planned}.");
    let finding = if has_planned_code {
        Finding::warning("gpu-code-partial", message)
    } else {
        Finding::error("gpu-code-other-arch", message)
    };
    finding.fix(
        "delete what an earlier build left, and build again. If the project names an architecture \
         itself, give its option for that after `--` of `gputune configure`",
    )
}

/// The verdict on files that hold no device code that can be read.
fn judge_without_code(
    plan: &Plan,
    system: &BuildSystemRow,
    folder: &Path,
    files: &[&Built],
    linked: &Linked<'_>,
) -> Finding {
    if let Some(finding) = linked.proof(plan) {
        return finding;
    }
    let (place, planned) = (folder.display(), plan.arch.join(", "));
    if let Some(reason) = why_unknown(files, linked) {
        let message =
            format!("The files in {place} cannot tell whether they use {planned}: {reason}.");
        return Finding::note("gpu-code-unknown", message)
            .fix("see whether it uses a GPU with `gputune check --run -- COMMAND`");
    }
    if let Some(finding) = linked.mismatch(plan, folder) {
        return finding;
    }
    let names = some_of(files);
    let message = format!(
        "{place} was built for the CPU alone: there is no GPU code in {names}, or in a library that is linked and found here."
    );
    let finding = Finding::error("gpu-code-missing", message);
    match &system.without_gpu_code {
        Some(advice) => finding.fix(advice),
        None => finding,
    }
}

fn why_unknown(files: &[&Built], linked: &Linked<'_>) -> Option<String> {
    for Built { path, contents, .. } in files {
        let name = path.display();
        if let Some(what) = contents.unread.first() {
            return Some(format!("{name} has a part that cannot be read ({what})"));
        }
        if contents.loads_kernels {
            return Some(format!("{name} loads or compiles kernels while it runs"));
        }
    }
    linked.run_time_compiler()
}

/// The many test programs of a project name the same libraries, so the loader is asked once for them.
fn libraries_of(files: &[&Built], direct_libraries: DirectLibraries) -> BTreeSet<PathBuf> {
    let different = files.iter().unique_by(|file| &file.contents.loading.needed);
    let lists = parallel::on_cores(&Vec::from_iter(different), |file| {
        direct_libraries(&file.path, &file.contents)
    });
    lists.into_iter().flatten().collect()
}

/// The programs, libraries and object files under `folder`, in the order of their names.
fn read_files(folder: &Path, planned_at: SystemTime) -> Result<Vec<Built>> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for (count, entry) in walk.filter_entry(|entry| !is_skipped(entry)).enumerate() {
        if count == MOST_FILES {
            let cause = format!("{} holds more than {MOST_FILES} files", folder.display());
            return Err(Error::new(cause).fix("name the folder with the build's results"));
        }
        let entry = entry.map_err(|error| {
            Error::new(error.to_string())
                .fix("name a folder with the build's results that you may read")
        })?;
        if entry.file_type().is_file() && may_be_built(entry.path()) {
            paths.push(entry.into_path());
        }
    }
    let all = parallel::on_cores(&paths, |path| device_code::read(path));
    let mut files = Vec::new();
    for (path, contents) in paths.into_iter().zip(all) {
        let contents = contents?;
        if matches!(contents.form, Form::Linked | Form::Unlinked) {
            files.push(Built {
                is_older_than_plan: changed_at(&path)? < planned_at,
                path,
                contents,
            });
        }
    }
    Ok(files)
}

fn changed_at(path: &Path) -> Result<SystemTime> {
    let time = fs::metadata(path).and_then(|file| file.modified());
    time.map_err(|error| Error::io("read", path, &error))
}

fn is_skipped(entry: &DirEntry) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return false;
    }
    let mut marks = MARKS_OF_ENVIRONMENTS.iter();
    SKIPPED_FOLDERS
        .iter()
        .any(|name| entry.file_name() == *name)
        || marks.any(|mark| entry.path().join(mark).exists())
}

fn may_be_built(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["o", "a", "so"].iter().any(|end| has_extension(path, end))
        || name.contains(".so.")
        || is_program(path)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

fn some_of(files: &[&Built]) -> String {
    first_few(files.iter().map(|file| file.path.display()), "more files")
}
