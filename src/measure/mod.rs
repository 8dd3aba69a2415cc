//! Trials as data, and what follows from them. Nothing here runs a program or chooses what to run next.

pub mod decision;
mod design;
pub mod log;
mod record;
mod samples;
pub mod stats;

pub use design::{Design, Factor, Level, Metric, Settings, Variants, case_name, describe};
pub use record::{Failure, Header, Record, Round, Setup, Stage, Trial};
pub use samples::{Pairing, Samples};
