//! Finds the application that a command runs, and the runtimes that it loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use crate::base::glob::Patterns;
use crate::base::{Error, Result};
use crate::check;
use crate::device_code::{self, Model};
use crate::probe::files::file_name;
use crate::profile::tuning::{Application, Runtime, TuningTable};
use crate::tune::experiment::Experiment;
use crate::tune::extract;
use crate::tune::store::scan::{self, Scan};
use crate::tune::study::Context;
use crate::tune::workload::shell::values_of_options;

/// Each costs a run of `ldd`, and a script may mention many programs that it hardly uses.
const MOST_PROGRAMS_EXAMINED: usize = 8;

pub struct Recognised<'a> {
    pub application: Option<&'a Application>,
    /// The place of its program among the command's words. `None` if a script starts it.
    pub program_at: Option<usize>,
    pub runtimes: Vec<&'a Runtime>,
    /// Whether a trial may have more than one rank.
    pub has_several_ranks: bool,
    /// The ranks that the command or the launcher's line asks for.
    pub stated_ranks: Option<usize>,
    pub words: Vec<String>,
    /// The words, and the scripts and inputs that they lead to.
    texts: Vec<String>,
}

/// What the command's programs hold and load.
#[derive(Default)]
struct Loaded {
    /// The file names of the programs and of their libraries.
    names: BTreeSet<String>,
    models: BTreeSet<Model>,
}

impl Loaded {
    fn has_any(&self, patterns: &Patterns) -> bool {
        self.names.iter().any(|name| patterns.any_matches(name))
    }

    fn holds(&self, device_code: Option<&str>) -> bool {
        match device_code {
            Some("cuda") => self.models.contains(&Model::Cuda),
            Some("hip") => self.models.contains(&Model::Hip),
            _ => false,
        }
    }
}

impl<'a> Recognised<'a> {
    pub fn new(experiment: &Experiment, context: &Context, table: &'a TuningTable) -> Result<Self> {
        let words = &experiment.command.0;
        let scan = Scan::of_command(experiment, context);
        if context.layout.launcher.is_none() && scan.on_path(&words[0]).is_none() {
            return Err(Error::new(format!("there is no program {}", words[0]))
                .fix("check its spelling, load its module, or make it executable"));
        }
        let mut found = Self {
            application: None,
            program_at: None,
            runtimes: Vec::new(),
            has_several_ranks: context.layout.launcher.is_some() && !context.layout.is_first_rank(),
            stated_ranks: None,
            words: words.clone(),
            texts: words.clone(),
        };
        let mut programs: Vec<PathBuf> =
            words.iter().filter_map(|word| scan.on_path(word)).collect();
        for name in scan.files.keys() {
            let path = Path::new(name);
            if let Some(text) = scan::text_of(path) {
                found.texts.push(text);
            }
            if !name.contains(".so") && rustix::fs::access(path, Access::EXEC_OK).is_ok() {
                programs.push(Path::new(".").join(path));
            }
        }
        programs.extend(scan.system_programs.iter().cloned());
        let loaded = examine(&programs, context);
        found.find_application(words, &loaded, table)?;
        found.count_ranks(words, context, table);
        for runtime in &table.runtimes {
            let is_opened = found
                .application
                .is_some_and(|application| application.runtimes.contains(&runtime.title));
            let is_loaded = runtime.always
                || is_opened
                || loaded.has_any(&runtime.libraries)
                || loaded.holds(runtime.device_code.as_deref());
            if is_loaded && context.obstacle(&runtime.when).is_none() {
                found.runtimes.push(runtime);
            }
        }
        Ok(found)
    }

    fn find_application(
        &mut self,
        words: &[String],
        loaded: &Loaded,
        table: &'a TuningTable,
    ) -> Result<()> {
        for application in &table.applications {
            let place = (0..words.len()).find(|&at| starts_with_program(&words[at..], application));
            if place.is_some() && self.input_matches(application.input_matches.as_deref())? {
                self.application = Some(application);
                self.program_at = place;
                return Ok(());
            }
        }
        for application in &table.applications {
            let is_started = loaded.has_any(&application.programs);
            if (is_started || loaded.has_any(&application.libraries))
                && self.input_matches(application.input_matches.as_deref())?
            {
                self.application = Some(application);
                // A hook in Python reaches the program through any script.
                if application.shorten.python_hook.is_some() {
                    self.program_at = Some(0);
                }
                return Ok(());
            }
        }
        Ok(())
    }

    /// A launcher may be the layout's, or stand at the start of the command.
    fn count_ranks(&mut self, words: &[String], context: &Context, table: &TuningTable) {
        let mut launching = match &context.layout.launcher {
            Some(launcher) => launcher.words.clone(),
            None => Vec::new(),
        };
        if context.starts_with_launcher(words) {
            self.has_several_ranks = true;
            launching.extend_from_slice(&words[..self.program_at.unwrap_or(words.len())]);
        }
        if words.iter().any(|word| {
            table
                .parallel_programs
                .any_matches(file_name(Path::new(word)))
        }) {
            self.has_several_ranks = true;
        }
        let mut values = values_of_options(&launching, &table.rank_options).into_iter();
        self.stated_ranks = values.find_map(|value| value.parse().ok());
        if self.stated_ranks == Some(1) {
            self.has_several_ranks = false;
        }
    }

    /// It holds where there is no pattern.
    pub fn input_matches(&self, pattern: Option<&str>) -> Result<bool> {
        let Some(pattern) = pattern else {
            return Ok(true);
        };
        let pattern = extract::pattern(pattern)?;
        Ok(self.texts.iter().any(|text| pattern.is_match(text)))
    }

    pub fn titles(&self) -> Vec<String> {
        let application = self.application.map(|row| row.title.clone());
        let runtimes = self.runtimes.iter().map(|row| row.title.clone());
        application.into_iter().chain(runtimes).collect()
    }
}

fn starts_with_program(words: &[String], application: &Application) -> bool {
    let has_subcommand = match &application.subcommand {
        Some(subcommand) => words.contains(subcommand),
        None => true,
    };
    let first = Path::new(&words[0]);
    let is_folder = first.is_dir() && words[0].contains('/');
    application.programs.any_matches(file_name(first)) && has_subcommand && !is_folder
}

/// A program that cannot be read adds nothing, and its first trial will say what is wrong with it.
fn examine(programs: &[PathBuf], context: &Context) -> Loaded {
    let mut loaded = Loaded::default();
    let mut examined = BTreeSet::new();
    for program in programs {
        loaded.names.insert(file_name(program).to_owned());
        let real = program.canonicalize().unwrap_or(program.clone());
        if examined.len() >= MOST_PROGRAMS_EXAMINED || !examined.insert(real) {
            continue;
        }
        if let Ok(Some(libraries)) = check::libraries_of(program, &context.catalog.tables) {
            loaded.names.extend(libraries);
        }
        if let Ok(contents) = device_code::read(program) {
            loaded
                .models
                .extend(contents.images.iter().map(|image| image.model));
        }
    }
    loaded
}
