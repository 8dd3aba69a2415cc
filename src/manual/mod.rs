//! `docs`: manual sections from the profiles that `configure` uses, and gputune's own reference pages.
//! Nothing here looks at the machine.

mod advice;
pub mod man;
mod markup;
pub mod reference;
mod region;
mod scope;
mod section;
mod writer;

pub use markup::{Format, Markup};
pub use region::Page;
pub use section::section;
pub use writer::Writer;
