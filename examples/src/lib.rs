//! What the example programs share: reading tables, showing progress and writing results.

mod console;
mod output;
mod program;
mod results;
mod table;

pub use console::Console;
pub use output::{Cell, Output};
pub use program::{Common, exit_code};
pub use results::Results;
pub use table::{LATITUDE, LONGITUDE, Row, Table, read_json};
