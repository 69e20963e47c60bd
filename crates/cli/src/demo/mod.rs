//! `--demo`: simulated files, and the command line that reads them.
//!
//! A demonstration goes through the same files and options as any other run, and the user's own
//! options follow its own, so that they can overrule them.

mod island;

use std::ffi::OsString;
use std::path::MAIN_SEPARATOR;

use anyhow::Result;
use tempfile::TempDir;
use wherenext::io::Output;

use island::Island;

const FLAG: &str = "--demo";
const SOIL: &str = "demo-soil.csv --outline demo-coast.geojson";
const SURVEY: &str = "demo-stops.csv --roads demo-roads.geojson --stops 40 --hop 1500";
const LEAD: &str = "--value lead --scale log --line 100 --crs 32631";
const DISTRICTS: &str = "demo-districts.csv --area district --cases smokers --sampled interviewed \
                         --population adults --covariate deprivation --outlines demo-districts.geojson \
                         --line 0.25 --budget 20000 --per-interview 15 --per-area 400";
/// The options that say how large a plan is, other than its count.
const PLAN_SIZES: [&str; 3] = ["--budget", "--close", "--move"];

pub struct Demo {
    arguments: Vec<&'static str>,
    files: Vec<(&'static str, Vec<u8>)>,
    folder: TempDir,
}

impl Demo {
    /// The demonstration of the command that was `typed`, if that asks for one.
    pub fn asked_for_in(typed: &[OsString]) -> Result<Option<Self>> {
        let Some(command) = typed
            .get(1)
            .filter(|_| typed.iter().any(|word| word == FLAG))
        else {
            return Ok(None);
        };
        let has_own_size = typed
            .iter()
            .any(|word| PLAN_SIZES.iter().any(|option| word == option));
        let arguments: &[&str] = match command.to_str() {
            Some("map") => &[SOIL, LEAD],
            Some("plan") if has_own_size => &[SOIL, LEAD],
            Some("plan") => &[SOIL, LEAD, "--count 10"],
            Some("next") => &[SURVEY, LEAD],
            Some("areas") => &[DISTRICTS],
            _ => return Ok(None),
        };
        let arguments = Vec::from_iter(arguments.iter().flat_map(|part| part.split_whitespace()));

        let island = Island::new()?;
        let folder = tempfile::tempdir()?;
        let mut files = Vec::new();
        for &name in arguments.iter().filter(|word| word.starts_with("demo-")) {
            let bytes = island.file(name)?;
            std::fs::write(folder.path().join(name), &bytes)?;
            files.push((name, bytes));
        }
        Ok(Some(Self {
            arguments,
            files,
            folder,
        }))
    }

    /// The `typed` command line, with the demonstration's own arguments after the command.
    pub fn fill_in(&self, typed: &[OsString]) -> Vec<OsString> {
        let own = self.arguments.iter().map(|&word| {
            match self.files.iter().any(|(name, _)| *name == word) {
                true => self.folder.path().join(word).into(),
                false => word.into(),
            }
        });
        let (program_and_command, rest) = typed.split_at(2);
        program_and_command
            .iter()
            .cloned()
            .chain(own)
            .chain(rest.iter().cloned())
            .collect()
    }

    /// A command line as it would be typed beside the saved files.
    pub fn without_its_folder(&self, line: &str) -> String {
        let folder = format!("{}{MAIN_SEPARATOR}", self.folder.path().display());
        line.replace(&folder, "").replace(&format!(" {FLAG}"), "")
    }

    pub fn add_files_to(&self, output: &mut Output) {
        for (name, bytes) in &self.files {
            output.add(name, bytes.as_slice());
        }
    }
}
