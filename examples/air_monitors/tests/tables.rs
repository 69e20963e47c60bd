//! Input tables made from the simulated region, for the tests to spoil.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::Parser;
use tempfile::{TempDir, tempdir};
use wherenext::io::Inputs;

use super::assert_has;
use crate::input::Input;
use crate::options::Options;
use crate::region::{Region, SCALES};
use crate::simulated;

pub const SITES: &str = "e89_sites.csv";
pub const COUNTIES: &str = "e89_counties.csv";

/// The simulated counties and 60 of their sites, with codes that start with a zero.
pub fn region() -> Region {
    let mut region = simulated::region().unwrap();
    region.sites.truncate(60);
    for site in &mut region.sites {
        site.id.replace_range(..1, "0");
        site.fips.replace_range(..1, "0");
    }
    for county in &mut region.counties {
        county.fips.replace_range(..1, "0");
    }
    region
}

/// The same with no longitudes and latitudes.
pub fn region_without_degrees() -> Region {
    let mut region = region();
    for county in &mut region.counties {
        county.place = None;
    }
    region
}

/// The options of a quiet run with these `arguments`, and these paths after their flags.
pub fn options(arguments: &str, paths: &[(&str, &Path)]) -> Options {
    let mut words: Vec<OsString> = vec!["air_monitors".into(), "--quiet".into()];
    words.extend(arguments.split_whitespace().map(OsString::from));
    for &(flag, path) in paths {
        words.extend([flag.into(), path.into()]);
    }
    Options::try_parse_from(words).unwrap()
}

/// A folder for `--data`.
pub struct Tables(TempDir);

impl Tables {
    pub fn new() -> Self {
        Self::of(&region_without_degrees())
    }

    pub fn of(region: &Region) -> Self {
        Self(tempdir().unwrap())
            .with(SITES, &sites(region))
            .with(COUNTIES, &counties(region))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Adds a file, or replaces it.
    pub fn with(self, name: &str, text: &str) -> Self {
        std::fs::write(self.path().join(name), text).unwrap();
        self
    }

    /// Passes the text of both tables through `edit`.
    pub fn edited(self, edit: impl Fn(String) -> String) -> Self {
        let sites = edit(self.text(SITES));
        let counties = edit(self.text(COUNTIES));
        self.with(SITES, &sites).with(COUNTIES, &counties)
    }

    /// Sets one cell. The header is row 1.
    pub fn with_cell(self, name: &str, row: usize, column: &str, value: &str) -> Self {
        let text = self.text(name);
        let mut rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        let position = rows[0].iter().position(|&header| header == column).unwrap();
        rows[row - 1][position] = value;
        let lines: Vec<String> = rows.iter().map(|cells| cells.join(",") + "\n").collect();
        self.with(name, &lines.concat())
    }

    /// Does all that a run does before its long work, with each of the `files` after its flag.
    pub fn read_with(&self, files: &[(&str, &str)]) -> Result<Input> {
        let paths: Vec<_> = files
            .iter()
            .map(|(_, name)| self.path().join(name))
            .collect();
        let mut flags = vec![("--data", self.path())];
        for ((flag, _), path) in files.iter().zip(&paths) {
            flags.push((flag, path));
        }
        Input::read(&options("", &flags), &mut Inputs::default())
    }

    pub fn read(&self) -> Result<Input> {
        self.read_with(&[])
    }

    /// What the account would say is left out.
    pub fn notes(&self) -> String {
        self.read().unwrap().region.notes.join("\n")
    }

    #[track_caller]
    pub fn assert_refused(&self, expected: &[&str]) {
        assert_refused(self.read(), expected);
    }
}

/// Asserts that reading failed, with each of the `expected` phrases in its message.
#[track_caller]
pub fn assert_refused(outcome: Result<Input>, expected: &[&str]) {
    let Err(error) = outcome else {
        panic!("accepted, instead of {expected:?}");
    };
    for phrase in expected {
        assert_has(&format!("{error:#}"), phrase);
    }
}

fn sites(region: &Region) -> String {
    let mut text = String::from(
        "site,fips,x_km,y_km,log_mean,var_log,log_density,days,first_year,scale,conus,small_crop,\
         has_2023,has_2024,share_FRM,share_BAM\n",
    );
    for (number, site) in region.sites.iter().enumerate() {
        let [x, y] = site.km;
        let variance = 0.001 * (number + 1) as f64;
        let scale = SCALES[site.scale].replace("unknown", "");
        let has_2024 = number % 5 > 0;
        let bam = site.method_shares[1];
        let frm = 1.0 - bam;
        writeln!(
            text,
            "{},{},{x},{y},{},{variance},{},{},{},{scale},True,True,True,{has_2024},{frm},{bam}",
            site.id, site.fips, site.log_mean, site.log_density, site.days, site.first_year
        )
        .unwrap();
    }
    text
}

fn counties(region: &Region) -> String {
    let mut text = String::from(
        "fips,state,county,population,x_km,y_km,log_density,monitored,small_crop,registered_only",
    );
    if region.counties[0].place.is_some() {
        text += ",lon,lat";
    }
    for county in &region.counties {
        let [x, y] = county.km;
        write!(
            text,
            "\n{},Ohio,{},{},{x},{y},{},{},True,False",
            county.fips, county.name, county.population, county.log_density, county.monitored
        )
        .unwrap();
        if let Some([longitude, latitude]) = county.place {
            write!(text, ",{longitude},{latitude}").unwrap();
        }
    }
    text + "\n"
}
