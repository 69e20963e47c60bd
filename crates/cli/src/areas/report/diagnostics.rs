//! Whether the estimates can be trusted.

use anyhow::Result;
use serde_json::json;
use wherenext::io::{Section, percent};
use wherenext::numerics::stats::{descending_order, median};
use wherenext::plot::{Axis, Chart};
use wherenext::survey_models::Scale;

use super::{MOST_NAMED, Page};
use crate::run::Run;
use crate::words::{counted, listed, number};

/// Of a sound model's areas, this many are expected to be doubted by chance, however many there are.
const DOUBTED_BY_CHANCE: f64 = 0.1;

impl Page<'_> {
    pub fn add_cross_validation(&self, run: &mut Run) -> Result<()> {
        let held_out = &self.findings.held_out;
        let chances = Vec::from_iter(held_out.iter().flatten().copied());
        if chances.is_empty() {
            run.note("There are too few surveyed areas to cross-validate the model.".into());
            return Ok(());
        }
        let tail = |chance: f64| 2.0 * chance.min(1.0 - chance);
        let coverage = chances
            .iter()
            .filter(|&&chance| tail(chance) >= 0.1)
            .count() as f64
            / chances.len() as f64;
        let weights = self.findings.fit.areas().iter().zip(&self.findings.direct);
        let weights = Vec::from_iter(
            weights
                .filter(|(_, direct)| direct.is_some())
                .map(|(area, _)| area.survey_weight),
        );
        run.answer(
            "How sure it is.",
            &format!(
                "Foretelling each area's survey from other areas, {} fall inside their \
                     90% intervals. A typical estimate rests {} on the area's own survey.",
                percent(coverage),
                percent(median(&weights))
            ),
        );
        run.summary["cross_validation"] = json!({ "coverage_90": coverage });

        let section = &mut run.report.diagnostics;
        let chart =
            Chart::histogram(&chances).title("Where each survey fell in what the others foretold");
        let chart = chart
            .x(Axis::new("Chance of reading lower")
                .percent()
                .range(0.0, 1.0))
            .y("Areas");
        section.figure(
            chart.render(),
            "Cross-validation. About level is right. High ends mean that the intervals are \
             too narrow.",
        )?;

        let surprises = Vec::from_iter(
            held_out
                .iter()
                .map(|chance| chance.map_or(0.0, |chance| 1.0 - tail(chance))),
        );
        let mut doubted = descending_order(&surprises);
        doubted.retain(|&area| 1.0 - surprises[area] < DOUBTED_BY_CHANCE / chances.len() as f64);
        if doubted.is_empty() {
            section.point(
                "No area's survey was doubted.",
                "None is far from what the others suggest.",
            );
            return Ok(());
        }
        let note = format!(
            "The surveys of {} are far from what the others suggest, and were kept. \
                 Check them for slips: {}.",
            counted(doubted.len(), "area"),
            listed(self.names(&doubted))
        );
        section.point(
            "Surveys that were doubted.",
            "These are the furthest from what the other areas suggest.",
        );
        let rows = doubted.iter().take(MOST_NAMED).map(|&area| {
            [
                self.name(area).into(),
                self.own_survey(area),
                self.with_interval(area),
            ]
        });
        section.table(["Area", "Its own survey", "Estimate (90%)"], rows);
        run.note(note);
        Ok(())
    }

    pub fn add_model(&self, section: &mut Section) {
        let fit = &self.findings.fit;
        let scale = match fit.scale() {
            Scale::Logit => "on the scale of log odds",
            Scale::Log => "on the scale of logarithms",
            _ => "in the estimates' own unit",
        };
        let mut text = format!(
            "Areas differ from the regression below by a standard deviation of {}, {scale}.",
            number(fit.area_variance().sqrt())
        );
        if let Some(correlation) = fit.spatial_correlation() {
            text += &format!(
                " Each also takes on {} times its neighbours' mean difference.",
                number(correlation)
            );
        }
        section.point("The fitted model.", text);
        let rows = fit.coefficients().iter().take(2 * MOST_NAMED).map(|own| {
            [
                own.name.clone(),
                number(own.estimate.value),
                number(own.estimate.standard_error),
            ]
        });
        section.table(["Term", "Coefficient", "Standard error"], rows);
    }
}
