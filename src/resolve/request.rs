//! What the user asked for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::{Finding, Version};
use crate::machine::Backend;
use crate::profile::FileTest;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub application: ApplicationRequest,
    pub site: Option<String>,
    pub backend: Option<Backend>,
    /// As typed.
    pub arch: Vec<String>,
    pub gpu: Option<String>,
    /// The machine was described by `--machine`.
    pub machine_from_file: bool,
    pub sets: Vec<(String, String)>,
    pub plan_folder: PathBuf,
}

/// The application, with all that rules can ask about its source tree.
#[derive(Clone, Debug, Default)]
pub struct ApplicationRequest {
    pub name: String,
    pub version: Option<Version>,
    pub tree: Option<PathBuf>,
    /// The folder to build, where that is not the top of the tree.
    pub source_folder: Option<PathBuf>,
    /// The file tests that hold in that tree.
    pub files: BTreeSet<FileTest>,
    /// The tree's commit, if it is a checkout.
    pub revision: Option<String>,
    pub findings: Vec<Finding>,
}
