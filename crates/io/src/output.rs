//! Result files, built in memory.

use serde::Serialize;

use crate::Error;

#[derive(Debug)]
pub(crate) struct ResultFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Result files, held until all are ready for a [`ResultsFolder`](crate::ResultsFolder).
#[derive(Debug, Default)]
pub struct Output {
    pub(crate) files: Vec<ResultFile>,
}

impl Output {
    /// Adds a file of text or bytes.
    pub fn add(&mut self, name: &str, contents: impl Into<Vec<u8>>) {
        self.files.push(ResultFile {
            name: name.into(),
            bytes: contents.into(),
        });
    }

    /// Adds a JSON file, laid out for people to read.
    pub fn json(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(value).map_err(Error::format)?;
        self.add(name, text + "\n");
        Ok(())
    }

    /// The files' names, in the order that they were added.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }
}
