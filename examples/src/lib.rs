//! What the example programs share: reading tables, showing progress and writing results.

mod console;
mod output;
mod table;

pub use console::Console;
pub use output::{Cell, Output};
pub use table::{Row, Table, read_text};
