//! Direct estimates and the unit-level model against R, on a million simulated units.

use std::process::Command;

use anyhow::Result;
use wherenext_benches::operations::Records;

use crate::libraries::{race, report_of};
use crate::{own_script, timed};

const UNITS: usize = 1_000_000;

/// Few areas favour `svyby`, whose time grows with their number.
const AREAS: usize = 100;

/// The seconds that an R `package` takes, and a sum of its answers.
fn in_r(package: &str, records: &Records) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("units.csv");
    let mut table = csv::Writer::from_path(&path)?;
    table.write_record(["area", "stratum", "cluster", "weight", "x", "y"])?;
    for unit in 0..records.values.len() {
        table.serialize((
            records.areas[unit],
            records.strata[unit],
            records.clusters[unit],
            records.weights[unit],
            records.covariate[unit],
            records.values[unit],
        ))?;
    }
    table.flush()?;
    report_of(
        Command::new("Rscript")
            .arg(own_script("microdata.R"))
            .arg(package)
            .arg(path),
    )
}

pub fn survey() -> Result<()> {
    let records = Records::simulate(UNITS, AREAS);
    let (seconds, direct) = timed(|| records.design().means(&records.values))?;
    let errors = direct.areas().iter().map(|own| own.standard_error).sum();
    let job = "Direct means of 100 areas, from a million units";
    race(
        job,
        "R's survey",
        in_r("survey", &records)?,
        (seconds, errors),
    )
}

pub fn lme4() -> Result<()> {
    let records = Records::simulate(UNITS, AREAS);
    let (seconds, fit) = timed(|| records.model()?.fit())?;
    let estimates = fit.areas().iter().map(|own| own.estimate).sum();
    let job = "A unit-level model of 100 areas, from a million units";
    race(
        job,
        "R's lme4",
        in_r("lme4", &records)?,
        (seconds, estimates),
    )
}
