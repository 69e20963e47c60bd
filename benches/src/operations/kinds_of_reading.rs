//! Default fits to readings that are not plain measurements.

use anyhow::Result;
use wherenext::gp_core::{MarginalGp, Places, Transform};

use super::{Suite, Timer};
use crate::inputs::{points, readings};

pub const SUITES: &[Suite] = &[Suite {
    library: "gp-core",
    unit: "readings of other kinds",
    usual: 3000,
    run: fits,
}];

fn fits(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let sites = points::<2>(count, 0);
    let values = readings(&sites);
    let kriging = |each: fn(f64) -> f64| {
        MarginalGp::kriging(
            &sites,
            &Vec::from_iter(values.iter().map(|&value| each(value))),
        )
    };
    let is_below = Vec::from_iter(values.iter().map(|&value| value < -0.5));
    let times = Vec::from_iter((0..count).map(|reading| (reading % 20) as f64));
    let others = points::<2>(count, 1);

    timer.time("Logarithms", 1, || {
        kriging(f64::exp)?.transform(Transform::Log)?.fit()
    })?;
    timer.time("Degrees and times", 1, || {
        kriging(|value| value)?.lon_lat()?.times(&times)?.fit()
    })?;
    timer.time("Detection limits", 1, || {
        kriging(|value| value.max(-0.5))?
            .detection_limits(&is_below)?
            .fit()
    })?;
    timer.time("Presences", 1, || {
        kriging(|value| f64::from(value > 0.0))?.presences()?.fit()
    })?;
    timer.time("Counts", 1, || {
        kriging(|value| (3.0 * value.exp()).round())?
            .counts(&vec![1.0; count])?
            .fit()
    })?;
    timer.time("Co-kriging", 1, || {
        kriging(|value| value)?
            .cokriging("other", &Places::new(&others), &readings(&others))?
            .fit()
    })?;

    let fit = kriging(|value| value)?.fit()?;
    let blocks = Vec::from_iter(
        others
            .iter()
            .map(|[x, y]| (x / 2.0) as usize + 5 * (y / 2.0) as usize),
    );
    // Every pair of places in a block counts, until the block has over 512.
    timer.time("GpFit::averages, of 25 blocks", 2, || {
        fit.averages(&Places::new(&others), &blocks)
    })
}
