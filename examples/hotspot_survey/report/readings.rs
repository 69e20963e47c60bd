//! The report's account of the readings, and of the models fitted to them.

use anyhow::Result;
use jiff::civil::Date;
use wherenext::io::{Section, fixed};
use wherenext::plot::{Axis, Chart};

use crate::checks::Checks;
use crate::drift::{Drift, Tails};
use crate::neighbour::{FitRecord, Fitted, name};

/// The histogram ends here, in log units, so that a few strays do not squash the rest.
const HISTOGRAM_END: f64 = 1.5;

pub fn tails(tails: &Tails, section: &mut Section) -> Result<()> {
    let clamp = |residual: &f64| residual.clamp(-HISTOGRAM_END, HISTOGRAM_END);
    let residuals: Vec<f64> = tails.residuals.iter().map(clamp).collect();
    let chart = Chart::histogram(&residuals)
        .title("One reading against its cell")
        .x("Log of the reading over its cell's median")
        .y("Readings");
    let caption = format!(
        "{} The end bars hold everything beyond ±{HISTOGRAM_END}.",
        tails.words()
    );
    section.figure(chart.render(), &caption)?;
    Ok(())
}

pub fn drift(months: &[Drift], section: &mut Section) -> Result<()> {
    let names: Vec<String> = months.iter().map(|drift| drift.month.to_string()).collect();
    let years: Vec<f64> = months.iter().map(|drift| in_years(drift.month)).collect();
    let changes: Vec<f64> = months.iter().map(|drift| drift.change).collect();
    let mut chart = Chart::scatter(&years, &changes)
        .tips(&names)
        .named("Measured");

    if months.iter().any(|drift| drift.decay_alone.is_some()) {
        let or_gap = |drift: &Drift| drift.decay_alone.unwrap_or(f64::NAN);
        let decay: Vec<f64> = months.iter().map(or_gap).collect();
        chart = chart.line(&years, &decay).named("Decay alone");
    }
    let chart = chart
        .title("The dose rate, month by month")
        .x("Year")
        .y("Change on repeat cells (log units)");
    section.figure(
        chart.render(),
        "Each month against the season's best-covered month, on the cells driven in both. Decay, \
         rain, clean-up and snow all change the dose rate, which is why one season is used.",
    )?;
    Ok(())
}

fn in_years(day: Date) -> f64 {
    f64::from(day.year()) + f64::from(day.day_of_year()) / 365.0
}

/// Adds the diagnostics of the trip model's fit.
pub fn fit(trips: &Fitted, checks: &Checks, section: &mut Section) -> Result<()> {
    section.chains(trips.fit.draws(), name::LENGTHSCALE, "Lengthscale (km)")?;
    predictive_checks(checks, section)?;
    parameters(&trips.record, section)?;

    let record = &trips.record;
    section.text(format!(
        "The smallest effective sample size is {} (over 400 is good), the largest R-hat is {} \
         (near 1 is good), and {} of the sampler's steps diverged (none is good). The field is \
         approximated, with correlations that are off by at most {}.",
        fixed(record.min_bulk_ess.unwrap_or(f64::NAN), 0),
        fixed(record.max_r_hat.unwrap_or(f64::NAN), 3),
        record.divergences,
        fixed(record.basis_error, 2)
    ));
    Ok(())
}

fn predictive_checks(checks: &Checks, section: &mut Section) -> Result<()> {
    let mut models = Vec::new();
    let mut trip_spreads = Vec::new();
    let mut stray_shares = Vec::new();
    for replicated in &checks.replicated {
        models.push(replicated.model);
        trip_spreads.push(&replicated.statistics.trip_spread);
        stray_shares.push(&replicated.statistics.stray_share);
    }
    let caption =
        "Each dot is a data set simulated from a model. The observed value should lie among them.";

    let trips = Chart::beeswarm(&models, &trip_spreads)
        .at_x(checks.observed.trip_spread)
        .named("Observed")
        .title("Do the models know about trips?")
        .x(Axis::new("Spread of trips within a cell (log units)"));
    section.figure(trips.render(), caption)?;

    let strays = Chart::beeswarm(&models, &stray_shares)
        .at_x(checks.observed.stray_share)
        .named("Observed")
        .title("Do they know about stray readings?")
        .x(Axis::new("Share of readings far from their cell").percent());
    section.figure(strays.render(), caption)?;
    Ok(())
}

fn parameters(record: &FitRecord, section: &mut Section) -> Result<()> {
    let mut rows = Vec::new();
    for (parameter, meaning) in [
        (name::LENGTHSCALE, "Lengthscale (km)"),
        (name::AMPLITUDE, "Amplitude (log units)"),
        (name::CELL_SCATTER, "Cell scatter (log units)"),
        (name::TRIP_SD, "Spread of trips (log units)"),
        (name::NOISE_SCALE, "Scale of a reading's error (log units)"),
        (name::DEGREES_OF_FREEDOM, "Its degrees of freedom"),
    ] {
        let column = record.parameters.column(parameter)?;
        let [low, high] = column.equal_tailed.map(|end| fixed(end, 3));
        let interval = format!("{low} to {high}");
        rows.push([meaning.into(), fixed(column.mean, 3), interval]);
    }
    section.table(["The district next door", "Mean", "90% interval"], rows);
    Ok(())
}
