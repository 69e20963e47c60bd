//! Drives to test on, and ways to run the first steps of the study on them.

use std::io::Write;

use anyhow::Result;
use clap::Parser;
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Span;
use tempfile::NamedTempFile;
use wherenext::io::{Console, Inputs};

use crate::drives::{Log, Logged};
use crate::options::Options;
use crate::setting::Setting;
use crate::simulated;

pub const HEADER: &str = "captured_at,latitude,longitude,cpm,import_id\n";

pub fn saved(text: &str, suffix: &str) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    if suffix == ".gz" {
        let mut packer = GzEncoder::new(&file, Compression::fast());
        packer.write_all(text.as_bytes()).unwrap();
    } else {
        std::fs::write(&file, text).unwrap();
    }
    file
}

pub fn options(arguments: &str) -> Options {
    let command = format!("hotspot_survey --quiet {arguments}");
    Options::parse_from(command.split_whitespace())
}

/// The simulator's drives of February to December 2012, under these options.
pub fn simulated_drives(arguments: &str) -> Vec<Logged> {
    simulated::drives(&options(arguments)).unwrap()
}

/// The default simulated drives, with the same counts some years later.
pub fn drives_in(year: i16) -> Vec<Logged> {
    let mut drives = simulated_drives("");
    for row in &mut drives {
        row.time += Span::new().years(year - 2012);
    }
    drives
}

pub fn as_csv(drives: &[Logged]) -> String {
    let mut text = HEADER.to_owned();
    for row in drives {
        let [longitude, latitude] = row.place;
        let log = match row.log {
            Log::Numbered(number) => number,
            Log::Unnumbered(_) => -1,
        };
        text += &format!("{},{latitude},{longitude},{},{log}\n", row.time, row.cpm);
    }
    text
}

/// Reads and checks `drives` as the program does, and hands the setting to `inspect`.
pub fn with_setting<T>(
    drives: &[Logged],
    arguments: &str,
    inspect: impl FnOnce(&Setting) -> T,
) -> Result<T> {
    let file = saved(&as_csv(drives), ".csv");
    let mut options = options(arguments);
    options.data = Some(file.path().into());
    let console = Console::new(true);
    let setting = Setting::read(&options, &console, &mut Inputs::default())?;
    Ok(inspect(&setting))
}

#[track_caller]
pub fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no `{phrase}` in: {text}");
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, cause: &str) {
    let error = outcome.err().expect("it should be refused");
    assert_says(&format!("{error:#}"), cause);
}
