//! What the example programs share: reading tables, showing progress and writing results.

mod atlas;
mod console;
mod output;
mod program;
mod report;
mod results;
mod table;

pub use atlas::{Atlas, Listed};
pub use console::Console;
pub use output::{Cell, Output};
pub use program::{Common, exit_code};
pub use report::{Lookup, Report, Section, fixed, percent};
pub use results::{Columns, Results};
pub use table::{LATITUDE, LONGITUDE, Row, Table, read_json};
