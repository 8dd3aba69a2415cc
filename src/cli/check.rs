//! `gputune check`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::common::PlanFlag;
use super::console;
use super::detect::HardwareFlags;
use crate::base::{Error, Result};
use crate::check::{self, Coverage};

/// Find why a program would fail or crawl: in its GPU code, its libraries, the environment or the node
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gputune check ./app\n  gputune check --site frontier ./app\n  \
                  srun -n1 gputune check --run -- ./app input.xml"
)]
pub struct Args {
    #[command(flatten)]
    plan: PlanFlag,
    /// Read no plan, even if there is one
    #[arg(long)]
    no_plan: bool,
    /// Without a plan: judge for this site's compute nodes; `none` ignores a recognised site
    #[arg(long, value_name = "NAME")]
    site: Option<String>,
    /// Without a plan: judge for these architectures, such as gfx90a or sm_80,sm_90
    #[arg(long)]
    arch: Vec<String>,
    /// Also check that this CMake folder, or what another build left in this folder, fits the plan
    #[arg(long, value_name = "DIR")]
    build_dir: Option<PathBuf>,
    /// Run the command after `--` once, and say what it did with the GPUs and cores
    #[arg(long, conflicts_with_all = ["machine", "log"])]
    run: bool,
    #[command(flatten)]
    hardware: HardwareFlags,
    /// Explain the known failures in build logs or a job's output instead; `-` is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["program", "build_dir", "root", "machine", "arch", "command"])]
    log: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// A program or library, whose GPU code and libraries are examined without running it
    program: Option<PathBuf>,
    /// With --run: the command and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        if self.run && self.command.is_empty() {
            return Err(Error::usage("--run needs a command after `--`")
                .fix("write it as in `gputune check --run -- ./app input.xml`"));
        }
        if !self.run && !self.command.is_empty() {
            self.program = Some(self.program_after_dashes()?);
            self.command.clear();
        }
        let plan = if self.no_plan {
            None
        } else {
            self.plan.load_if_any()?
        };
        if !self.log.is_empty() {
            return super::check_log::run(&self.log, plan, self.site.as_deref(), self.json);
        }
        let checked = check::run(&check::Request {
            plan: plan.as_ref(),
            plan_path: &self.plan.plan,
            options: self.hardware.options(),
            site: self.site.as_deref(),
            arch: &self.arch,
            build_folder: self.build_dir.as_deref(),
            program: self.program.as_deref(),
            command: &self.command,
            keeps_stdout_clean: self.json,
        })?;
        if self.json {
            console::print_json(&checked)?;
        } else {
            console::print(&as_text(&checked))?;
        }
        Ok(ExitCode::from(u8::from(checked.problems() > 0)))
    }

    /// `check -- PROGRAM` means `check PROGRAM`.
    fn program_after_dashes(&self) -> Result<PathBuf> {
        match (&self.program, &self.command[..]) {
            (None, [program]) => Ok(program.into()),
            _ => Err(Error::usage("a command after `--` needs --run")
                .fix("add --run, or name the program alone")),
        }
    }
}

fn as_text(checked: &check::Checked) -> String {
    let mut text = listed("Examined", &checked.examined);
    text += &listed("Not examined", &checked.not_examined);
    for finding in &checked.findings {
        text += &format!("{finding}\n");
    }
    match checked.problems() {
        0 => text + "No problem found in what was examined.\n",
        1 => text + "1 problem found.\n",
        count => text + &format!("{count} problems found.\n"),
    }
}

fn listed(heading: &str, parts: &[Coverage]) -> String {
    if parts.is_empty() {
        return String::new();
    }
    let mut text = format!("{heading}\n");
    for Coverage { part, detail } in parts {
        text += &format!("  {:<14}{detail}\n", part.title());
    }
    text + "\n"
}
