use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use wherenext_traits::InvalidInput;

/// The most columns of a header that a message lists.
const MOST_LISTED: usize = 20;

/// Why a file could not be read or written. Rows are numbered as a spreadsheet numbers them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error(transparent)]
    Input(#[from] InvalidInput),
    /// A file could not be opened or unpacked.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A table's bytes are not text in the encoding that it was read with.
    #[error(
        "{} is not {encoding} text: save it as \"CSV UTF-8\", or name its encoding",
        path.display()
    )]
    Encoding {
        /// The file.
        path: PathBuf,
        /// The encoding's name.
        encoding: &'static str,
    },
    /// Something is wrong with a file as a whole.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// A table lacks some columns.
    #[error(
        "{}, row {row}: the header has no column `{}`.{}",
        path.display(),
        lacking.join("`, `"),
        alternatives(nearest.as_deref(), header)
    )]
    NoColumn {
        /// The file.
        path: PathBuf,
        /// The row that is, or is most like, the header.
        row: usize,
        /// The columns that it lacks.
        lacking: Vec<String>,
        /// The column whose name is most like one of those, if any is close.
        nearest: Option<String>,
        /// The columns that it has.
        header: Vec<String>,
    },
    /// Something is wrong with one row of a table.
    #[error("{}, row {row}: {problem}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The row.
        row: usize,
        /// What is wrong. For one cell, it names the column and the value.
        problem: String,
    },
    /// Results could not be saved.
    #[error("cannot {action} {}: {cause}", path.display())]
    Write {
        /// What was being done, such as "replace".
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Saving results would overwrite a file that they were made from.
    #[error("the results would replace the input {}: choose another folder for them", .0.display())]
    WouldReplaceInput(PathBuf),
    /// A result cannot be put in its format.
    #[error("{0}")]
    Format(String),
    /// A coordinate system is not known, or a point is not in it.
    #[error("{0}")]
    Crs(String),
    /// A figure of a report could not be drawn.
    #[cfg(feature = "reports")]
    #[error(transparent)]
    Figure(#[from] wherenext_plot::Error),
}

impl Error {
    /// An error about a file as a whole.
    pub fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::File {
            path: path.into(),
            problem: problem.to_string(),
        }
    }

    /// An error about one row of a table.
    pub fn in_row(path: &Path, row: usize, problem: impl Display) -> Self {
        Self::Row {
            path: path.into(),
            row,
            problem: problem.to_string(),
        }
    }

    pub(crate) fn format(cause: impl Display) -> Self {
        Self::Format(cause.to_string())
    }
}

fn alternatives(nearest: Option<&str>, header: &[String]) -> String {
    let mut text = String::new();
    if let Some(nearest) = nearest {
        text += &format!(" Did you mean `{nearest}`?");
    }
    if !header.is_empty() {
        let listed = &header[..header.len().min(MOST_LISTED)];
        let more = if listed.len() < header.len() {
            " and more"
        } else {
            ""
        };
        text += &format!(" It has `{}`{more}.", listed.join("`, `"));
    }
    text
}
