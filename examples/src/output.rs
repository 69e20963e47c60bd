use std::path::Path;

use anyhow::{Context, Result};

/// One entry of a CSV file.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell(String);

impl From<&str> for Cell {
    /// Text that a spreadsheet would run as a formula gets a leading apostrophe.
    fn from(text: &str) -> Self {
        let risky = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
        Self(if risky { format!("'{text}") } else { text.into() })
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self(format!("{value:?}"))
    }
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self(String::new()), Self::from)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self(count.to_string())
    }
}

/// Result files, held until all are ready.
#[derive(Debug, Default)]
pub struct Output {
    files: Vec<(String, Vec<u8>)>,
}

impl Output {
    /// Adds a text file.
    pub fn text(&mut self, name: &str, text: String) {
        self.files.push((name.into(), text.into()));
    }

    /// Adds a JSON file.
    pub fn json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        self.text(name, serde_json::to_string_pretty(value)? + "\n");
        Ok(())
    }

    /// Adds a CSV file.
    pub fn csv(
        &mut self,
        name: &str,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Result<()> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [header.iter().map(|name| name.as_ref().into()).collect()].into_iter().chain(rows) {
            writer.write_record(row.into_iter().map(|cell: Cell| cell.0))?;
        }
        self.files.push((name.into(), writer.into_inner()?));
        Ok(())
    }

    /// Writes every file into `folder`. None replaces an older one until all are on the disk.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let attempt = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let staging = tempfile::tempdir_in(folder)?;
            self.files.iter().try_for_each(|(name, bytes)| std::fs::write(staging.path().join(name), bytes))?;
            self.files.iter().try_for_each(|(name, _)| std::fs::rename(staging.path().join(name), folder.join(name)))
        };
        attempt().with_context(|| format!("cannot write the results to {}", folder.display()))
    }
}
