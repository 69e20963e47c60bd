//! Whether a fit can be trusted: cross-validation, the variogram, and the readings that it doubts.

use anyhow::Result;
use serde_json::json;
use wherenext::gp_core::{HeldOut, Lags, Scorecard, Transform};
use wherenext::io::percent;
use wherenext::numerics::stats::{descending_order, mean, median, standard_deviation};
use wherenext::plot::Chart;

use super::figures::{Figures, picked};
use super::fitted::Fitted;
use super::model::Kind;
use crate::run::Run;
use crate::words::{counted, exact, listed, number};

/// A chart shows at most this many readings, taken evenly through the file.
const MOST_DOTS: usize = 2000;
const MOST_TABLE_ROWS: usize = 15;
/// An error of this many of its own standard deviations is worth a look.
const SURPRISING_SDS: f64 = 4.0;
/// Intervals are called too narrow if they hold less than this, by more than chance.
const LEAST_COVERAGE: f64 = 0.85;
/// Positive values whose mean is this many times their median are far from normal.
const SKEWED_RATIO: f64 = 1.5;
/// With fewer readings, the map leans visibly on its priors.
const FEW_READINGS: usize = 20;

impl Fitted {
    /// Checks the fit, and adds what was found to the report and the summary.
    pub fn diagnose(&self, run: &mut Run, figures: &Figures<'_>) -> Result<()> {
        let (held_out, variogram) = run.console.stage("Cross-validating", || {
            rayon::join(|| self.cross_validate(), || self.fit.variogram(Lags::new()))
        });
        run.summary["readings"] = json!(self.readings.values.len());
        run.summary["rows_left_out"] = json!(self.readings.left_out);

        match &held_out {
            Ok(held_out) => self.add_cross_validation(run, figures, held_out)?,
            Err(error) => run.note(format!("The map could not be cross-validated: {error}.")),
        }
        match variogram {
            Ok(variogram) => {
                let chart = Chart::variogram(
                    &variogram.distances,
                    &variogram.semivariances,
                    &variogram.fitted,
                );
                let distance = format!("Distance apart ({})", self.readings.frame.distance_unit());
                run.report.diagnostics.figure(
                    chart.title("The variogram").x(distance.as_str()).render(),
                    "How much two readings differ, by their distance apart. The fitted line \
                     should pass through the dots at short distances, which are what a map \
                     relies on.",
                )?;
            }
            Err(error) => run.note(format!("There is no variogram: {error}.")),
        }
        self.add_doubts(run, held_out.as_ref().ok());
        run.report
            .diagnostics
            .details("The fitted model", self.fit.to_string());
        self.add_advice(run);
        Ok(())
    }

    /// Whether sites are read again and again. Each is then held out whole, since a map is used away from them.
    fn has_stations(&self) -> bool {
        let sites = &self.readings.sites;
        sites.times.is_some() && 2 * sites.latest_at_each_point().len() <= sites.points.len()
    }

    fn cross_validate(&self) -> Result<HeldOut, wherenext::gp_core::Error> {
        if !self.has_stations() {
            return self.fit.leave_one_out();
        }
        let sites = self
            .readings
            .sites
            .points
            .iter()
            .map(|point| point.map(f64::to_bits));
        self.fit.leave_groups_out(&Vec::from_iter(sites))
    }

    fn is_wild(&self) -> Vec<bool> {
        let mut is_wild = vec![false; self.readings.values.len()];
        for wild in self.fit.wild_readings() {
            if let Some(flag) = is_wild.get_mut(wild.index) {
                *flag = true;
            }
        }
        is_wild
    }

    fn add_cross_validation(
        &self,
        run: &mut Run,
        figures: &Figures<'_>,
        held_out: &HeldOut,
    ) -> Result<()> {
        let is_wild = self.is_wild();
        let Some(scores) = held_out.score(|index| !is_wild[index]) else {
            return Ok(());
        };
        let kept = Vec::from_iter((0..is_wild.len()).filter(|&index| !is_wild[index]));
        let values = Vec::from_iter(self.readings.values.iter().map(|own| own.value));
        let spread = standard_deviation(&picked(&values, &kept));
        run.answer("How sure it is.", &self.verdict(&scores, spread));
        run.summary["cross_validation"] = json!({
            "rmse": scores.rmse, "mean_error": scores.bias.value, "coverage_90": scores.coverage_90
        });

        let mut drawn =
            Vec::from_iter(kept.iter().copied().step_by(kept.len().div_ceil(MOST_DOTS)));
        drawn.retain(|&index| !self.readings.values[index].is_below_limit);
        let read = picked(&self.readings.rates(), &drawn);
        let predicted = |&index: &usize| {
            (values[index] - held_out.errors[index]) / self.readings.values[index].exposure
        };
        let predicted = Vec::from_iter(drawn.iter().map(predicted));
        let both = [read.as_slice(), &predicted].concat();
        let chart = Chart::scatter(&predicted, &read)
            .diagonal()
            .title("Each reading, against its prediction from the others")
            .x(figures.axis("Predicted", &both))
            .y(figures.axis("Read", &both));
        let caption = "Cross-validation. The dots should scatter evenly about the diagonal.";
        run.report.diagnostics.figure(chart.render(), caption)?;

        // Under a transform, or for counts, even a sound model has lopsided errors.
        if self.readings.kind == Kind::Measurements(Transform::Identity) {
            let scores = Vec::from_iter(
                kept.iter()
                    .map(|&index| held_out.errors[index] / held_out.sds[index]),
            );
            let chart = Chart::histogram(&scores).title("Were the errors as large as expected?");
            let chart = chart
                .x("Error, in its own standard deviations")
                .y("Readings");
            let caption = "About 19 in 20 should lie between −2 and 2.";
            run.report.diagnostics.figure(chart.render(), caption)?;
        }
        Ok(())
    }

    fn verdict(&self, scores: &Scorecard, spread: f64) -> String {
        let mut verdict = format!(
            "Predicting each {} from the others, the typical error is {} (root mean square), \
             against {} for a flat average, and {} of readings fall inside their 90% intervals.",
            if self.has_stations() {
                "site"
            } else {
                "reading"
            },
            number(scores.rmse),
            number(spread),
            percent(scores.coverage_90)
        );
        let chance_error = (LEAST_COVERAGE * (1.0 - LEAST_COVERAGE) / scores.sites as f64).sqrt();
        if scores.coverage_90 < LEAST_COVERAGE - chance_error {
            verdict += " That is too few: take the intervals as too narrow.";
        }
        if scores.rmse > 0.97 * spread {
            verdict += " So neighbouring readings say little about one another, and the map is \
                 nearly flat.";
        }
        verdict
    }

    /// Lists the readings that were set aside, and then those that were kept though surprising.
    fn add_doubts(&self, run: &mut Run, held_out: Option<&HeldOut>) {
        let readings = &self.readings;
        let row = |index: usize, expected: f64, outcome: &str| {
            [
                readings.origin(index),
                exact(readings.values[index].value),
                number(expected),
                outcome.into(),
            ]
        };
        let mut wild = self.fit.wild_readings().to_vec();
        wild.retain(|wild| wild.index < readings.values.len());
        let mut rows = Vec::from_iter(
            wild.iter()
                .map(|wild| row(wild.index, wild.expected, "set aside")),
        );
        run.summary["rows_set_aside"] = json!(Vec::from_iter(
            wild.iter().map(|wild| readings.values[wild.index].row)
        ));
        if !wild.is_empty() {
            let each = wild
                .iter()
                .map(|wild| format!("{} ({})", exact(wild.value), readings.origin(wild.index)));
            run.answer(
                &format!("Set aside: {}.", counted(wild.len(), "reading")),
                &format!(
                    "No neighbour comes near {}. A real hot spot with one reading looks the same \
                     as a slip, so look each up, or measure there again.",
                    listed(each)
                ),
            );
        }

        if let Some(held_out) = held_out {
            let is_wild = self.is_wild();
            let surprises = Vec::from_iter(
                held_out
                    .errors
                    .iter()
                    .zip(&held_out.sds)
                    .map(|(error, sd)| (error / sd).abs()),
            );
            let ranked = descending_order(&surprises)
                .into_iter()
                .filter(|&index| !is_wild[index] && surprises[index] > SURPRISING_SDS);
            let kept = |index: usize| {
                row(
                    index,
                    readings.values[index].value - held_out.errors[index],
                    "kept",
                )
            };
            rows.extend(ranked.take(MOST_TABLE_ROWS).map(kept));
        }
        rows.truncate(MOST_TABLE_ROWS);

        let section = &mut run.report.diagnostics;
        if rows.is_empty() {
            section.point(
                "No reading was doubted.",
                "None is far from what the others suggest.",
            );
        } else {
            section.point(
                "Readings that were doubted.",
                "These are the furthest from what the others suggest.",
            );
            section.table(["Where", "Read", "Expected", "It was"], rows);
        }
    }

    fn add_advice(&self, run: &mut Run) {
        let readings = &self.readings;
        let repeated = self.fit.repeated_readings();
        if repeated > 0 {
            run.note(format!(
                "Counted once: {} the same as an earlier one in every way.",
                counted(repeated, "row")
            ));
        }
        let below_limit = readings
            .values
            .iter()
            .filter(|own| own.is_below_limit)
            .count();
        if below_limit > 0 {
            run.note(format!(
                "Taken as somewhere below a limit of detection: {}.",
                counted(below_limit, "reading")
            ));
        }
        let is_wild = self.is_wild();
        let values = Vec::from_iter(
            readings
                .rates()
                .into_iter()
                .zip(is_wild)
                .filter(|(_, is_wild)| !is_wild)
                .map(|(value, _)| value),
        );
        let is_skewed = values.iter().all(|&value| value >= 0.0)
            && mean(&values) > SKEWED_RATIO * median(&values);
        if is_skewed && readings.kind == Kind::Measurements(Transform::Identity) {
            run.note(
                "The values are skewed. Try --scale log, or --counts or --presence if they \
                 are such, and compare the cross-validation."
                    .into(),
            );
        }

        let limits = &mut run.report.limits;
        limits.push(
            "The map takes the pattern to be of one kind everywhere. It knows of no wall, \
             river or source between readings."
                .into(),
        );
        limits.push(
            "Cross-validation tests the map as near to readings as they are to each other. \
             In a wide gap it is less sure than that."
                .into(),
        );
        if readings.values.len() < FEW_READINGS {
            limits.push(
                "With so few readings, how far each one reaches is itself uncertain. The \
                 intervals allow for that."
                    .into(),
            );
        }
        if readings.frame.crs.is_none() {
            limits.push(
                "The coordinates' place on the globe is not known, so the GIS files have \
                 none. --crs gives it."
                    .into(),
            );
        }
    }
}
