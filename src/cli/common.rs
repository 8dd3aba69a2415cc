//! Flags that several commands share.

use std::path::PathBuf;

use clap::Args;

use crate::base::Result;
use crate::plan::{self, Plan};

#[derive(Args)]
pub struct PlanFlag {
    /// The folder that `configure` wrote
    #[arg(long, value_name = "DIR", env = "GPUTUNE_PLAN", default_value = plan::DEFAULT_FOLDER)]
    pub plan: PathBuf,
}

impl PlanFlag {
    pub fn load(&self) -> Result<Plan> {
        Plan::load(&self.plan)
    }
}

/// Splits the value of a flag such as `--set NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write it as NAME=VALUE".to_owned()),
    }
}
