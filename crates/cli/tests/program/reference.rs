//! Other people's real data, with no options beyond naming columns.

use std::path::{Path, PathBuf};

use anyhow::Result;
use wherenext::gp_core::{MarginalGp, Places, Term};
use wherenext::io::{Inputs, Table};

use crate::{Desk, numbers, root_mean_square_gap};

fn data() -> PathBuf {
    let folder = std::env::var_os("WHERENEXT_REFERENCE")
        .expect("WHERENEXT_REFERENCE must name the reference folder");
    Path::new(&folder).join("data")
}

fn points(table: &Table) -> Vec<[f64; 2]> {
    let names = if table.has_column("lon") {
        ["lon", "lat"]
    } else {
        ["x", "y"]
    };
    let [east, north] = names.map(|name| numbers(table, name));
    east.into_iter().zip(north).map(Into::into).collect()
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn every_field_is_mapped_as_the_library_maps_it() -> Result<()> {
    for name in [
        "swiss_rain",
        "cadmium",
        "walker",
        "summer_rain",
        "ozone",
        "walker_dense",
        "ocean",
        "satellite",
    ] {
        let [train, test] = ["train", "test"]
            .map(|part| std::fs::read(data().join(format!("fields/{name}_{part}.csv.gz"))));
        let desk = Desk::new()
            .with("train.csv.gz", train?)
            .with("test.csv.gz", test?);
        let train = Inputs::new().table(&desk.path("train.csv.gz"), &["value"])?;
        let test = Inputs::new().table(&desk.path("test.csv.gz"), &["value"])?;

        let mut line = String::from("map train.csv.gz --value value --at test.csv.gz");
        let mut gp = MarginalGp::kriging(&points(&train), &numbers(&train, "value"))?;
        let mut places = Places::new(&points(&test));
        if train.has_column("lon") {
            gp = gp.lon_lat()?;
        }
        if train.has_column("day") {
            line += " --time day";
            gp = gp.times(&numbers(&train, "day"))?;
            places = places.times(&numbers(&test, "day"));
        }
        if train.has_column("elevation") {
            line += " --covariate elevation";
            gp = gp.trend(Term::covariate("elevation", &numbers(&train, "elevation")))?;
            places = places.covariate("elevation", &numbers(&test, "elevation"));
        }
        desk.run(&line);
        assert!(
            desk.numbers("map.csv", "mean") == gp.fit()?.predict(&places)?.means,
            "{name}"
        );
        assert!(desk.text("report.html").len() < 5_000_000);
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn the_schools_counties_are_estimated_well_and_honestly() -> Result<()> {
    const SAMPLES: usize = 100;
    let direct = Inputs::new().table(&data().join("areas/school_direct.csv.gz"), &["sample"])?;
    let counties = Inputs::new().table(&data().join("areas/school_counties.csv"), &["county"])?;
    for (column, most_error) in [("score", 28.5), ("low", 0.14)] {
        let truths = numbers(&counties, column);
        let (mut squared_error, mut covered) = (0.0, 0);
        for sample in 1..=SAMPLES {
            let mut text = direct.header().join(",") + "\n";
            for row in direct
                .rows()
                .filter(|row| row.text("sample") == sample.to_string())
            {
                text += &(Vec::from_iter(direct.header().iter().map(|name| row.text(name)))
                    .join(",")
                    + "\n");
            }
            let desk = Desk::new().with("table.csv", text);
            desk.run(&format!(
                "areas table.csv --area county --estimate {column} --se {column}_se \
                     --sampled sampled --population schools --covariate meals"
            ));
            let [estimates, lows, highs] =
                ["estimate", "low", "high"].map(|name| desk.numbers("areas.csv", name));
            squared_error += root_mean_square_gap(&estimates, truths.iter().copied()).powi(2);
            covered += (0..truths.len())
                .filter(|&area| (lows[area]..=highs[area]).contains(&truths[area]))
                .count();
        }
        let error = (squared_error / SAMPLES as f64).sqrt();
        let coverage = covered as f64 / (SAMPLES * truths.len()) as f64;
        println!("{column}: RMSE {error:.4}, coverage {coverage:.3}");
        assert!(error <= most_error && (0.85..=0.95).contains(&coverage));
    }
    Ok(())
}
