//! Tables as people and spreadsheets save them.

mod contents;
mod header;
mod missing;
mod records;
mod row;
mod time;

use std::path::Path;

use encoding_rs::UTF_8;
use wherenext_traits::check;

use crate::{Error, Inputs};
use contents::Contents;
pub use missing::MissingCode;
pub use row::{LATITUDE, LONGITUDE, Row, padded_code};

const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xls", "ods", "numbers"];

/// A table of text, read by [`Inputs::table`].
///
/// The first row that names the required columns, in any case and order, settles where the table
/// starts and whether commas, semicolons or tabs separate its cells. Below it, every row that is
/// not blank is either read or refused.
#[derive(Debug)]
pub struct Table(Contents);

impl Inputs {
    /// Reads a table, which must have the `required` columns and at least one row.
    #[doc(alias("csv", "read_csv", "spreadsheet"))]
    pub fn table(&mut self, path: &Path, required: &[&str]) -> Result<Table, Error> {
        self.table_in_any_layout(path, &[required])
    }

    /// Reads a table that has every column of at least one of the `layouts`.
    /// [`Table::layout`] then says which.
    pub fn table_in_any_layout(
        &mut self,
        path: &Path,
        layouts: &[&[&str]],
    ) -> Result<Table, Error> {
        let extension = path.extension().unwrap_or_default();
        if WORKBOOKS
            .iter()
            .any(|kind| extension.eq_ignore_ascii_case(kind))
        {
            return Err(Error::in_file(
                path,
                "workbooks are not read: save the sheet as \"CSV UTF-8\"",
            ));
        }
        let text = self.text(path, self.encoding.unwrap_or(UTF_8))?;
        Table::parse(path, &text, layouts)
    }
}

impl Table {
    /// Like [`Inputs::table_in_any_layout`], for `text` that is already in memory. Errors call it
    /// by `path`.
    pub fn parse(path: &Path, text: &str, layouts: &[&[&str]]) -> Result<Self, Error> {
        check::not_empty("layouts", layouts)?;
        Contents::parse(path, text, layouts).map(Self)
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Which of the layouts that it was read with the table has, counting from 0.
    pub fn layout(&self) -> usize {
        self.0.layout
    }

    /// The columns' names, as the file spells them.
    pub fn header(&self) -> &[String] {
        &self.0.header.names
    }

    /// Whether there is a column of this name.
    pub fn has_column(&self, name: &str) -> bool {
        self.0.header.position(name).is_some()
    }

    /// How the file spells the column of this name, if it has one.
    pub fn spelling(&self, name: &str) -> Option<&str> {
        Some(&self.header()[self.0.header.position(name)?])
    }

    /// What follows `prefix` in each column name that begins with it.
    pub fn suffixes(&self, prefix: &str) -> Vec<String> {
        self.header()
            .iter()
            .filter(|name| header::key(name).starts_with(prefix))
            .map(|name| name.chars().skip(prefix.chars().count()).collect())
            .collect()
    }

    /// The rows that are not blank.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let table = &self.0;
        table
            .records
            .iter()
            .map(move |record| Row { table, record })
    }
}
