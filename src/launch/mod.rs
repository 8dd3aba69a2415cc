//! Starting programs with a plan: one rank at a time, or as a batch job.

mod bind;
pub mod job;
mod placement;
mod rank;
pub mod run;
pub mod transport;
