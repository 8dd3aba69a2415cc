//! What a configured folder will compile and link, from CMake's file API.
//!
//! The file API is used instead of `compile_commands.json`, since it also gives the link lines and
//! the custom rules, works with every generator, and changes no entry of the user's cache.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::{Error, Result, files};

/// `templates/plan/cache.cmake.j2` makes the same files, for folders that are configured by hand.
const QUERY_FOLDER: &str = ".cmake/api/v1/query/client-gputune";
const QUERIES: [&str; 2] = ["codemodel-v2", "toolchains-v1"];
const REPLIES: &str = ".cmake/api/v1/reply";
/// The group in which CMake lists the objects that a target takes from other targets.
const OTHER_TARGETS_OBJECTS: &str = "Object Libraries";
/// Files that only a compiler makes.
const COMPILED_FILES: [&str; 6] = [".o", ".ptx", ".cubin", ".fatbin", ".hsaco", ".co"];

#[derive(Deserialize)]
struct Index {
    objects: Vec<IndexEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexEntry {
    kind: String,
    json_file: String,
}

#[derive(Default, Deserialize)]
struct Toolchains {
    toolchains: Vec<Toolchain>,
}

#[derive(Deserialize)]
struct Toolchain {
    language: String,
    compiler: ToolchainCompiler,
}

#[derive(Deserialize)]
struct ToolchainCompiler {
    path: Option<String>,
}

#[derive(Deserialize)]
struct CodeModel {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    targets: Vec<TargetEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetEntry {
    json_file: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Target {
    pub name: String,
    pub compile_groups: Vec<CompileGroup>,
    link: Link,
    sources: Vec<Source>,
    source_groups: Vec<SourceGroup>,
}

/// Sources that are compiled with the same flags.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CompileGroup {
    pub language: String,
    /// It differs from the cache's if the project sets its own after `project()`, as many do for
    /// hipcc. CMake tells it from 3.20 on.
    #[serde(skip)]
    pub compiler: Option<String>,
    compile_command_fragments: Vec<Fragment>,
    pub source_indexes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Link {
    command_fragments: Vec<Fragment>,
}

/// A part of a command line, quoted for the shell.
#[derive(Deserialize)]
struct Fragment {
    fragment: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Source {
    path: String,
    is_generated: bool,
    source_group_index: Option<usize>,
}

#[derive(Deserialize)]
struct SourceGroup {
    name: String,
}

impl Index {
    fn file_of(&self, kind: &str) -> Option<&str> {
        let entry = self.objects.iter().find(|entry| entry.kind == kind)?;
        Some(&entry.json_file)
    }
}

impl Toolchains {
    fn compiler_of(&self, language: &str) -> Option<String> {
        let mut toolchains = self.toolchains.iter();
        let toolchain = toolchains.find(|toolchain| toolchain.language == language)?;
        toolchain.compiler.path.clone()
    }
}

impl CompileGroup {
    pub fn flags(&self) -> Vec<String> {
        words(&self.compile_command_fragments)
    }
}

impl Target {
    /// Whether it stands for another project, which is configured only during the build.
    pub fn is_external_project(&self) -> bool {
        let mut paths = self.sources.iter().map(|source| &source.path);
        paths.any(|path| path.ends_with("-configure.rule"))
    }

    /// Whether it runs a compiler through a custom rule, as FindCUDA and FindHIP do. CMake does not
    /// report the commands of such rules.
    pub fn compiles_by_custom_rule(&self) -> bool {
        self.sources.iter().any(|source| {
            let output = source.path.trim_end_matches(".rule");
            let group = source
                .source_group_index
                .and_then(|index| self.source_groups.get(index));
            source.is_generated
                && COMPILED_FILES.iter().any(|end| output.ends_with(end))
                && group.is_none_or(|group| group.name != OTHER_TARGETS_OBJECTS)
        })
    }

    /// The libraries from outside the build: those given by path, and those that `-l` finds in a
    /// folder given by `-L`.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let words = words(&self.link.command_fragments);
        let folders: Vec<&str> = words
            .iter()
            .filter_map(|word| word.strip_prefix("-L"))
            .collect();
        let mut libraries = Vec::new();
        for word in &words {
            if let Some(name) = word.strip_prefix("-l") {
                libraries.extend(find_library(name, &folders));
            } else if word.starts_with('/') && Path::new(word).is_file() {
                libraries.push(PathBuf::from(word));
            }
        }
        libraries
    }
}

fn find_library(name: &str, folders: &[&str]) -> Option<PathBuf> {
    for folder in folders {
        for extension in ["so", "a"] {
            let path = Path::new(folder).join(format!("lib{name}.{extension}"));
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}

fn words(fragments: &[Fragment]) -> Vec<String> {
    let split = fragments.iter().map(|part| shlex::split(&part.fragment));
    split.flatten().flatten().collect()
}

/// Makes every later run of CMake in that folder describe its targets.
pub fn ask_for_commands(folder: &Path) -> Result<()> {
    let folder = folder.join(QUERY_FOLDER);
    files::create_folder(&folder)?;
    for name in QUERIES {
        let query = folder.join(name);
        if !query.exists() {
            fs::write(&query, "").map_err(|error| Error::io("write", &query, &error))?;
        }
    }
    Ok(())
}

/// The targets of a folder. `None` if CMake was not asked for them, or did not finish.
pub fn read(folder: &Path) -> Result<Option<Vec<Target>>> {
    let replies = folder.join(REPLIES);
    // The names of index files sort by their time.
    let Some(index_file) = crate::detect::expand(&replies, "index-*.json")
        .into_iter()
        .max()
    else {
        return Ok(None);
    };
    let index: Index = read_json(&index_file)?;
    let Some(model_file) = index.file_of("codemodel") else {
        return Ok(None);
    };
    let model: CodeModel = read_json(&replies.join(model_file))?;
    let toolchains = match index.file_of("toolchains") {
        Some(file) => read_json(&replies.join(file))?,
        None => Toolchains::default(),
    };
    let mut targets = Vec::new();
    // The configurations of one folder differ in optimisation, so the first stands for all.
    if let Some(configuration) = model.configurations.first() {
        for entry in &configuration.targets {
            let mut target: Target = read_json(&replies.join(&entry.json_file))?;
            for group in &mut target.compile_groups {
                group.compiler = toolchains.compiler_of(&group.language);
            }
            targets.push(target);
        }
    }
    Ok(Some(targets))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| Error::io("read", path, &error))?;
    serde_json::from_str(&String::from_utf8_lossy(&bytes)).map_err(|error| {
        Error::new(format!("{} is damaged: {error}", path.display()))
            .fix("delete its folder, and configure again")
    })
}
