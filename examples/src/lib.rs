//! What the three studies share: their options, their results, and maps of US counties.
//!
//! A study runs in two steps. It reads and checks everything through
//! [`Inputs`](wherenext::io::Inputs). It then hands those to [`Common::run`], which makes sure that
//! the results can be saved without harming any of them, and only then starts the long work.

mod atlas;
mod outlines;
mod program;
mod results;

pub use atlas::{Atlas, Listed};
pub use outlines::Outlines;
pub use program::{Common, warn_about};
pub use results::Results;
