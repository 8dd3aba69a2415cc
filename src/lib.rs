//! gputune decides how a GPU application should be built and run on a machine, and says how it knows.
//! `docs/architecture.md` maps the modules.

pub mod base;
pub mod cli;
pub mod detect;
pub mod kernels;
pub mod machine;
pub mod plan;
pub mod profile;
