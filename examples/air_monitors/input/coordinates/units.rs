//! Whether the counties' coordinates are kilometres.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use wherenext::geo::{distance, great_circle};
use wherenext::io::Row;
use wherenext::numerics::stats::{median, quantile};

use super::spacing::{KM_PER_MILE, are_degrees, ranges, typical_spacing, typical_width};
use crate::input::records::Records;
use crate::region::County;

/// Each county's distance is measured to this many others, spread through the table.
const PARTNERS: usize = 7;
/// A median over fewer partners cannot tell which county of a pair is the misplaced one.
const MIN_PARTNERS: usize = 5;
/// Over a shorter distance, the rounding of `lon` and `lat` could matter.
const MIN_KM: f64 = 5.0;
/// A projection that suits a continent is within a few percent, and miles are off by 1.6.
const MAX_DISTORTION: f64 = 1.25;
/// One county may be off by more, since it may lie far outside the projection's own area.
const MAX_DISTORTION_OF_ONE: f64 = 1.5;
/// A degree is 111 km or less, so distances in degrees are about this share of those in km.
const DEGREES_PER_KM: f64 = 0.011;
/// Neighbours are 1,000 widths apart in metres. Even a sparse sample in km is well under this.
const MAX_WIDTHS_APART: f64 = 200.0;

/// Holds the coordinates against `lon` and `lat`, or else against the counties' areas.
pub fn check(counties: &Records<'_, County>, sites_path: &Path) -> Result<()> {
    let remedy = format!(
        "Give x_km and y_km in kilometres, on one map projection here and in {}",
        sites_path.display()
    );
    let comparisons = compare_with_globe(counties)?;
    if comparisons.is_empty() {
        return check_against_areas(counties, &remedy);
    }
    check_whole_table(counties, &comparisons, &remedy)?;
    check_each_county(&comparisons)
}

/// One county's distances to some others on the map, each over the same distance on the globe.
struct Comparison<'a> {
    row: Row<'a>,
    ratios: Vec<f64>,
}

struct Located<'a> {
    row: Row<'a>,
    km: [f64; 2],
    degrees: [f64; 2],
}

fn compare_with_globe<'a>(counties: &Records<'a, County>) -> Result<Vec<Comparison<'a>>> {
    let mut located = Vec::new();
    for (row, county) in counties.iter() {
        if let Some(degrees) = county.place {
            located.push(Located {
                row,
                km: county.km,
                degrees,
            });
        }
    }

    let step = (located.len() / (PARTNERS + 1)).max(1);
    let mut comparisons = Vec::new();
    for (index, county) in located.iter().enumerate() {
        let mut ratios = Vec::new();
        for offset in (step..located.len()).step_by(step).take(PARTNERS) {
            let partner = &located[(index + offset) % located.len()];
            let on_globe = great_circle(county.degrees, partner.degrees)?;
            if on_globe >= MIN_KM {
                ratios.push(distance(county.km, partner.km) / on_globe);
            }
        }
        if !ratios.is_empty() {
            comparisons.push(Comparison {
                row: county.row,
                ratios,
            });
        }
    }
    Ok(comparisons)
}

fn is_within_factor(ratio: f64, factor: f64) -> bool {
    (1.0 / factor..=factor).contains(&ratio)
}

fn points(counties: &Records<'_, County>) -> Vec<[f64; 2]> {
    counties.items.iter().map(|county| county.km).collect()
}

fn check_whole_table(
    counties: &Records<'_, County>,
    comparisons: &[Comparison<'_>],
    remedy: &str,
) -> Result<()> {
    let ratios: Vec<f64> = comparisons
        .iter()
        .flat_map(|county| &county.ratios)
        .copied()
        .collect();
    let lower_quartile = quantile(&ratios, 0.25);
    let upper_quartile = quantile(&ratios, 0.75);
    if is_within_factor(lower_quartile, MAX_DISTORTION)
        && is_within_factor(upper_quartile, MAX_DISTORTION)
    {
        return Ok(());
    }

    let typical = median(&ratios);
    let is_about = |expected: f64| is_within_factor(typical / expected, MAX_DISTORTION);
    let cause = if is_within_factor(typical / DEGREES_PER_KM, 2.0) {
        "as if they were in degrees"
    } else if is_about(1.0 / KM_PER_MILE) {
        "as if they were in miles"
    } else if is_about(1000.0) {
        "as if they were in metres"
    } else {
        "as if their unit or projection were unsuitable, or lon and lat were swapped"
    };
    bail!(
        "{}: distances by x_km and y_km are mostly {lower_quartile:.3} to {upper_quartile:.3} \
         times the kilometres by lon and lat, {cause} ({}). {remedy}",
        counties.path.display(),
        ranges(&points(counties))
    )
}

fn check_each_county(comparisons: &[Comparison<'_>]) -> Result<()> {
    for Comparison { row, ratios } in comparisons {
        let ratio = median(ratios);
        ensure!(
            ratios.len() < MIN_PARTNERS || is_within_factor(ratio, MAX_DISTORTION_OF_ONE),
            row.error(format!(
                "x_km and y_km ({}, {}) are not the place at lon and lat ({}, {}): they put it \
                 {ratio:.2} times as far from other counties",
                row.text("x_km"),
                row.text("y_km"),
                row.text("lon"),
                row.text("lat")
            ))
        );
    }
    Ok(())
}

/// Areas are rough evidence: they tell kilometres from degrees and metres, but not from miles.
fn check_against_areas(counties: &Records<'_, County>, remedy: &str) -> Result<()> {
    let points = points(counties);
    let Some(spacing) = typical_spacing(&points) else {
        return Ok(());
    };
    let width = typical_width(&counties.items);

    let unit = if are_degrees(&points, width) {
        "degrees"
    } else if spacing > MAX_WIDTHS_APART * width {
        "metres"
    } else {
        return Ok(());
    };
    bail!(
        "{}: by x_km and y_km, neighbouring counties are {spacing:.2} apart, as if they were in \
         {unit} ({}): population and log_density make a county {width:.1} km wide. {remedy}. If \
         they are so already, add the columns lon and lat to show it",
        counties.path.display(),
        ranges(&points)
    )
}
