//! The tables among the results.

use anyhow::Result;
use wherenext::geo::TravelCost;
use wherenext::io::{Cell, Columns, Geometry, Output};

use crate::curves::CurvePoint;
use crate::decision::Day;
use crate::radiation::dose;
use crate::trial::Trial;

/// Every file of the study's own that it can write.
pub const RESULT_NAMES: [&str; 6] = [
    "summary.json",
    "cells.csv",
    "cells.geojson",
    "plan.csv",
    "plan.geojson",
    "curves.csv",
];

/// Adds a day's stops.
pub fn add_plan(trial: &Trial<'_>, day: &Day, files: &mut Output) -> Result<()> {
    let mut rows = Vec::new();
    let mut points = Vec::new();
    for (index, (cell, log_cpm)) in day.logbook.readings().enumerate() {
        let stop = index + 1;
        let place = trial.setting.places[cell];
        let [longitude, latitude] = place;
        let reading = dose(log_cpm);
        rows.push(vec![
            stop.into(),
            longitude.into(),
            latitude.into(),
            reading.into(),
        ]);
        points.push(Some(Geometry::Point(place)));
    }
    let header = ["stop", "longitude", "latitude", "dose_usv_h"];
    Ok(files.places("plan", &Columns::from_rows(&header, rows)?, points)?)
}

/// Adds the district's cells, with a `day`'s map of them if there is one.
pub fn add_cells(trial: &Trial<'_>, day: Option<&Day>, files: &mut Output) -> Result<()> {
    let world = trial.world;
    let areas = &trial.setting.areas;
    let mut header = vec![
        "x_km",
        "y_km",
        "truth",
        "km_from_first",
        "longitude",
        "latitude",
    ];
    if day.is_some() {
        header.extend(["mean", "sd", "p_above", "closed"]);
    }
    if areas.is_some() {
        header.push("area");
    }

    let mut rows = Vec::new();
    let mut points = Vec::new();
    for (cell, &place) in trial.setting.places.iter().enumerate() {
        let [east, north] = world.centres[cell];
        let [longitude, latitude] = place;
        let mut entries: Vec<Cell> = vec![
            east.into(),
            north.into(),
            world.truth[cell].into(),
            world.road_km.cost(0, cell).into(),
            longitude.into(),
            latitude.into(),
        ];
        if let Some(day) = day {
            let outlook = &day.findings.outlook;
            entries.extend([
                outlook.means[cell].into(),
                outlook.sds[cell].into(),
                outlook.probabilities[cell].into(),
                usize::from(outlook.flagged[cell]).into(),
            ]);
        }
        if let Some(areas) = areas {
            entries.push(areas[cell].as_deref().unwrap_or("").into());
        }
        rows.push(entries);
        points.push(Some(Geometry::Point(place)));
    }
    Ok(files.places("cells", &Columns::from_rows(&header, rows)?, points)?)
}

/// Adds each policy's scores, stop by stop.
pub fn add_curves(points: &[CurvePoint], files: &mut Output) -> Result<()> {
    let mut header = vec!["policy".to_owned(), "stops".to_owned()];
    for score in ["found", "share_of_max", "missed", "loss", "km"] {
        header.extend([score.to_owned(), format!("{score}_se")]);
    }

    let mut rows = Vec::new();
    for point in points {
        let mut row: Vec<Cell> = vec![point.strategy.label().into(), point.stops.into()];
        for score in [
            point.found,
            point.share_of_max,
            point.missed,
            point.loss,
            point.km,
        ] {
            row.extend([score.value.into(), score.standard_error.into()]);
        }
        rows.push(row);
    }
    files.add("curves.csv", Columns::from_rows(&header, rows)?.to_csv()?);
    Ok(())
}
