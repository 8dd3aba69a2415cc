//! The plan: everything that was decided, and why. Every output file is a view of it.

mod arguments;
mod build_environment;
mod declaration;
mod facts;
mod origin;
mod relocate;
mod saved_request;
mod setting;
mod stored;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Finding, Result, Version, files, process};
use crate::machine::{Arch, Backend, Compiler, CompilerFamily, Language, Mpi, Toolkit, Wrapper};
use crate::profile::{BuildSystem, Kind, Launch, Leftover, Phase};
pub use arguments::{PlannedArguments, end_of_phrase};
pub use build_environment::BuildEnvironment;
pub use declaration::{declaration_in_force, declaring_profile};
pub use facts::values_of;
pub use origin::{Origins, SettingOrigin};
pub use saved_request::SavedRequest;
pub use setting::{Action, Overridden, Setting};

/// The largest plan that is read.
pub const SIZE_LIMIT: u64 = 64 * files::MIB;
pub const DEFAULT_FOLDER: &str = ".gputune";
/// Names the plan's folder in place of `--plan`.
pub const VARIABLE: &str = "GPUTUNE_PLAN";
pub const FILE: &str = "plan.json";
/// The application profile that stands for the bundled kernels.
pub const BUNDLED_KERNELS: &str = "kernels";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::Plan", into = "stored::Plan")]
pub struct Plan {
    pub format: u32,
    /// The toolkit is not here: versions are assumed, there are no toolkit paths, and nothing may be built or run.
    pub preview: bool,
    /// What a preview takes on the profiles' word, as in `ROCm 6.3.1`.
    pub assumed: Vec<String>,
    pub backend: Backend,
    pub arch: Vec<Arch>,
    /// Where the backend and architectures came from, in words.
    pub target_origin: String,
    /// The GPU model, as in `MI250X`.
    pub gpu: Option<String>,
    /// The toolkit's version; in a preview, an assumed one.
    pub toolkit_version: Option<Version>,
    pub driver_version: Option<Version>,
    pub toolkit: Option<Toolkit>,
    pub compiler: Option<Compiler>,
    /// The host compiler given to nvcc.
    pub cuda_host_compiler: Option<Compiler>,
    /// Only for an application that has Fortran sources.
    pub fortran_compiler: Option<Compiler>,
    /// The C++ compiler's family; in a preview, an assumed one.
    pub compiler_family: Option<CompilerFamily>,
    /// Whether that compiler has LLVM's OpenMP offload runtime.
    pub offload: Option<bool>,
    /// Whether the machine has an MPI compiler wrapper that works.
    pub mpi: Option<bool>,
    /// The MPI that the build gets; in a preview, the site's.
    pub mpi_library: Option<Mpi>,
    /// The machine has several models of the vendor's GPUs.
    pub mixed_gpus: bool,
    /// How many GPUs of its architectures the machine had. A plan for a site has the site's number instead.
    pub gpus_on_node: Option<u32>,
    pub application: PlannedApplication,
    pub site: Option<PlannedSite>,
    /// The GPUs and cores of the saved machine that the plan was made for.
    pub saved_node: Option<Launch>,
    /// The modules that were loaded when the plan was made.
    pub loaded_modules: Vec<String>,
    pub build_environment: BuildEnvironment,
    /// What the application's programs need on their command lines.
    pub arguments: Vec<PlannedArguments>,
    /// The profiles that applied, in the order they did.
    pub profiles: Vec<String>,
    pub settings: Vec<Setting>,
    /// Settings that a rule leaves at their default on purpose.
    pub left_alone: Vec<Setting>,
    pub forbidden: Vec<Forbidden>,
    pub findings: Vec<Finding>,
    /// How it was asked for. See [`Plan::saved_request`].
    pub request: Option<SavedRequest>,
}

impl files::Document for Plan {
    fn format(&self) -> u32 {
        self.format
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlannedApplication {
    pub name: String,
    pub title: String,
    pub version: Option<Version>,
    /// The folder that holds its top `CMakeLists.txt` or makefile.
    pub source: Option<PathBuf>,
    pub build: BuildSystem,
    /// The generated header that shows what a build got, relative to the build folder.
    pub header: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlannedSite {
    pub name: String,
    pub title: String,
    /// The profiles that the site extends, and the aliases of all of them.
    pub other_names: Vec<String>,
    /// The compiler wrapper that the site builds with.
    pub wrapper: Option<Wrapper>,
    /// What the profiles say to load.
    pub modules: Vec<String>,
    /// The profiles' entries in order, with those that unload a module or add a folder.
    pub module_steps: Vec<String>,
    pub launch: Launch,
}

/// A CMake cache entry that must not be left in a build folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Forbidden {
    /// `*` stands for any text.
    pub name: String,
    pub when: Leftover,
    pub reason: String,
}

/// The folder of a plan that was named by its folder or by its file.
pub fn folder_of(path: &Path) -> &Path {
    if path.is_file() {
        files::folder_of(path)
    } else {
        path
    }
}

/// The file of such a plan.
pub fn file_of(path: &Path) -> PathBuf {
    if path.is_file() {
        path.to_owned()
    } else {
        path.join(FILE)
    }
}

impl Plan {
    /// Reads the plan in a folder, or a plan file itself.
    pub fn load(path: &Path) -> Result<Self> {
        let file = file_of(path);
        if matches!(file.try_exists(), Ok(false)) {
            return Err(Error::new(format!("there is no plan in {}", path.display()))
                .fix("run `gputune configure`, or name the plan's folder with --plan or GPUTUNE_PLAN"));
        }
        Self::from_text(&files::read_text(&file, SIZE_LIMIT)?, &file)
    }

    /// Reads a plan from the text of `file`.
    pub fn from_text(text: &str, file: &Path) -> Result<Self> {
        let mut plan: Self = files::parse_document(text, file, "a plan")?;
        if plan.application.name.is_empty() {
            return Err(Error::new(format!(
                "{} is not a plan: it names no application",
                file.display()
            ))
            .fix("name a folder that `gputune configure` wrote"));
        }
        plan.settings
            .iter()
            .try_for_each(Setting::check)
            .map_err(|error| error.at(file.display()))?;
        // Under another name it is a copy of the file alone, which has no folder of its own.
        if file.ends_with(FILE) {
            relocate::follow_folder(&mut plan, files::folder_of(file))?;
        }
        Ok(plan)
    }

    /// Fails for a preview; `action` completes "cannot ...".
    pub fn refuse_preview(&self, action: &str) -> Result<()> {
        if !self.preview {
            return Ok(());
        }
        let toolkit = self.backend.title();
        Err(Error::new(format!(
            "cannot {action}: the plan is a preview, made without {toolkit} at hand"
        ))
        .fix(format!(
            "run `gputune configure` again where {toolkit} is installed or loaded"
        )))
    }

    /// Whether `loaded_modules` is the whole list that the build had, even if it is empty.
    pub fn states_modules(&self) -> bool {
        !self.loaded_modules.is_empty() || self.build_environment.has_module_system
    }

    pub fn setting(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.name == name)
    }

    /// Whether the choice `fortran` says that the application has Fortran sources.
    pub fn has_fortran(&self) -> bool {
        let mut choices = self.choices();
        choices.any(|choice| choice == (Language::FORTRAN.as_str(), "true"))
    }

    /// What is written out for one phase: build options, or environment variables.
    pub fn variables(&self, phase: Phase) -> impl Iterator<Item = &Setting> {
        self.settings
            .iter()
            .filter(move |setting| setting.phase == phase && setting.kind == Kind::Variable)
    }

    /// Gives a command the plan's run-time variables, on top of this process's.
    pub fn apply_to(&self, command: &mut Command) {
        let environment = Setting::applied_here(self.variables(Phase::Run));
        process::set_variables(command, environment);
    }

    /// Choices such as `host-register`, which the bundled kernels take as parameters.
    pub fn choices(&self) -> impl Iterator<Item = (&str, &str)> {
        let choices = self
            .settings
            .iter()
            .filter(|setting| setting.kind == Kind::Choice);
        choices.filter_map(|setting| Some((setting.name.as_str(), setting.value.as_deref()?)))
    }
}
