//! The page for a planner.

mod maps;
mod policies;
mod readings;

use anyhow::Result;
use wherenext::io::{Report, Section, percent};

use crate::checks::Checks;
use crate::comparison::{Measure, Outcomes};
use crate::curves::CurvePoint;
use crate::decision::{Day, GridSurvey};
use crate::drift::{Drift, Tails};
use crate::neighbour::Fitted;
use crate::strategies::{CLOSING_CHANCE, MISS_COST, Strategy};
use crate::trial::{FOUND_KM, Trial};
use maps::Maps;

/// If the basis's correlations are further than this from the kernel's, the report says so.
const TOLERABLE_BASIS_ERROR: f64 = 0.1;

/// What the report shows.
pub struct Exhibits<'a> {
    /// One day under the recommended policy.
    pub day: Day,
    pub outcomes: &'a Outcomes,
    pub curves: Vec<CurvePoint>,
    pub grid_survey: GridSurvey,
    pub tails: Tails,
    pub drift: Vec<Drift>,
    /// The trip model's fit.
    pub trips: &'a Fitted,
    pub checks: Checks,
}

impl Exhibits<'_> {
    fn recommended_mean(&self, measure: Measure) -> f64 {
        measure.mean(&self.outcomes[&Strategy::Recommended]).value
    }
}

pub fn write(trial: &Trial<'_>, exhibits: &Exhibits) -> Result<Report> {
    let maps = Maps::of(trial)?;
    let mut report = Report {
        title: "Which roads should close, and where is the hotspot?".into(),
        limits: limits(trial, exhibits),
        ..Report::default()
    };

    advice(trial, exhibits, &mut report.decision)?;
    maps.day(&exhibits.day, &mut report.decision)?;

    let evidence = &mut report.evidence;
    policies::compare(exhibits.outcomes, evidence)?;
    policies::curves(&exhibits.curves, evidence)?;
    evidence.heading("What a model adds to the readings");
    maps.truth(evidence)?;
    maps.closures(&exhibits.grid_survey, evidence)?;
    evidence.heading("How far one reading can be trusted");
    readings::tails(&exhibits.tails, evidence)?;
    readings::drift(&exhibits.drift, evidence)?;

    readings::fit(exhibits.trips, &exhibits.checks, &mut report.diagnostics)?;
    Ok(report)
}

fn advice(trial: &Trial<'_>, exhibits: &Exhibits, section: &mut Section) -> Result<()> {
    let options = trial.setting.options;
    section.point("After one day's survey:", exhibits.day.words(trial));

    let rule = format!(
        "A cell is closed once its chance of being hot (above {} µSv/h) reaches {}, because \
         leaving a hot cell open is taken to be {MISS_COST} times as bad as closing a safe one.",
        options.threshold,
        percent(CLOSING_CHANCE),
    );
    let record = format!(
        "Over {} replayed days, this way of surveying left {:.1} hot cells open and closed {:.0} \
         safe ones on average. On {} of the days, its hotspot was within {:.0} m of the hottest \
         cell. On average, the true dose rate at its hotspot was {} of the highest.",
        options.replays,
        exhibits.recommended_mean(Measure::Missed),
        exhibits.recommended_mean(Measure::ClosedSafe),
        percent(exhibits.recommended_mean(Measure::Found)),
        1000.0 * FOUND_KM,
        percent(exhibits.recommended_mean(Measure::ShareOfMax)),
    );
    let verdict = exhibits.day.verdict(trial);
    section.point("How sure we are.", format!("{rule} {verdict} {record}"));
    section.point("When this holds.", trial.setting.season.words()?);
    Ok(())
}

fn limits(trial: &Trial<'_>, exhibits: &Exhibits) -> Vec<String> {
    let mut limits = vec![
        format!(
            "The 90% interval for the highest dose rate held the truth on {} of the replayed \
             days. A peak narrower than one cell is not modelled.",
            percent(exhibits.recommended_mean(Measure::MaxCovered))
        ),
        "The day above is a replay on past readings, not a new survey.".into(),
        "The truth is itself a median of a few trips in each cell, and only cells driven on more \
         than one day are mapped."
            .into(),
        "Travel is measured along the cells that were driven, not on a road map.".into(),
    ];
    if let Some(overlap) = trial.setting.overlap() {
        limits.push(overlap);
    }
    if exhibits.trips.record.basis_error > TOLERABLE_BASIS_ERROR {
        limits.push(
            "The approximation used to fit the district next door suits it poorly, so the \
             amplitude and lengthscale borrowed from there are rough."
                .into(),
        );
    }
    limits
}
