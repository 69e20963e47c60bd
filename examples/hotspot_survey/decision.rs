//! Parts E and H of the study: what a model adds to one survey, and what the team hands over.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wherenext::geo::Neighbours;
use wherenext::voi::Mistakes;
use wherenext::voi::survey::{Baseline, Findings, Logbook, Survey};

use crate::archive::CELL_KM;
use crate::comparison::{self, Means, Measure, Outcomes};
use crate::radiation::dose;
use crate::strategies::{Belief, STOPS, Strategy};
use crate::trial::Trial;

/// The surveys that are shown up close start at the cell nearest this point, in km from the
/// origin. It is on the western road of the study's district.
const START: [f64; 2] = [-6.0, 2.0];
/// Draws of the whole field behind the interval for the highest dose rate.
const FIELD_DRAWS: usize = 400;
/// The study's rule of thumb closes every cell this close to a hot reading.
const BUFFER_KM: f64 = 1.0;
/// Added to distances, so that a reading in the cell itself has a finite weight.
const DISTANCE_OFFSET_KM: f64 = 0.1;

/// One way to turn a survey's readings into closures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum ClosureRule {
    #[serde(rename = "readings alone")]
    ReadingsAlone,
    #[serde(rename = "1 km buffer")]
    Buffer,
    #[serde(rename = "inverse distance")]
    InverseDistance,
    #[serde(rename = "borrowed belief")]
    BorrowedBelief,
    #[serde(rename = "fused belief")]
    FusedBelief,
}

impl ClosureRule {
    const ALL: [Self; 5] = [
        Self::ReadingsAlone,
        Self::Buffer,
        Self::InverseDistance,
        Self::BorrowedBelief,
        Self::FusedBelief,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::ReadingsAlone => "readings alone",
            Self::Buffer => "1 km buffer",
            Self::InverseDistance => "inverse distance",
            Self::BorrowedBelief => "model, borrowed amplitude",
            Self::FusedBelief => "model, learned amplitude",
        }
    }

    /// Whether it closes each cell.
    fn apply(self, trial: &Trial<'_>, survey: &Survey<'_, Belief>) -> Result<Vec<bool>> {
        Ok(match self {
            Self::ReadingsAlone => survey.baseline(Baseline::ReadingsAlone)?,
            Self::Buffer => survey.baseline(Baseline::Buffer(BUFFER_KM))?,
            Self::InverseDistance => survey.baseline(Baseline::InverseDistance {
                offset: DISTANCE_OFFSET_KM,
            })?,
            Self::BorrowedBelief => {
                let belief = trial.beliefs.borrowed.clone();
                let retold = Survey::retell(belief, &trial.rules, survey.logbook())?;
                retold.outlook()?.flagged
            }
            Self::FusedBelief => survey.outlook()?.flagged,
        })
    }
}

#[derive(Debug, Serialize)]
pub struct ClosureList {
    pub rule: ClosureRule,
    pub mistakes: Mistakes,
    pub closed: Vec<usize>,
}

/// One grid survey, and what each rule closes from its readings.
pub struct GridSurvey {
    pub logbook: Logbook,
    pub closure_lists: Vec<ClosureList>,
}

impl GridSurvey {
    pub fn of(trial: &Trial<'_>) -> Result<Self> {
        let console = trial.setting.console;
        let survey = one_survey(trial, Strategy::Grid)?;
        console.say(format!(
            "\nOne grid survey makes {} stops in {:.0} km, and learns an amplitude of {:.2}. \
             Five ways to choose closures from its readings:\n  \
             {:26} hot left open  safe closed   loss",
            survey.logbook().visits.len(),
            survey.travelled(),
            survey.belief().mean_amplitude(),
            ""
        ));

        let mut closure_lists = Vec::new();
        for rule in ClosureRule::ALL {
            let is_closed = rule.apply(trial, &survey)?;
            let mistakes = mistakes(trial, &is_closed)?;
            console.say(format!(
                "  {:26} {:13} {:12} {:6.0}",
                rule.label(),
                mistakes.missed,
                mistakes.false_alarms,
                mistakes.loss
            ));
            let cells = 0..is_closed.len();
            closure_lists.push(ClosureList {
                rule,
                mistakes,
                closed: cells.filter(|&cell| is_closed[cell]).collect(),
            });
        }
        Ok(Self {
            logbook: survey.logbook().clone(),
            closure_lists,
        })
    }
}

fn one_survey<'a>(trial: &'a Trial<'_>, strategy: Strategy) -> Result<Survey<'a, Belief>> {
    let start = Neighbours::of(&trial.world.centres)?.nearest(START)?.index;
    let one_replay = trial.replays(&trial.rules)?.numbers(0..1)?.start(start);
    let replayed = trial.replay(strategy, &one_replay)?;

    let belief = strategy.belief(&trial.beliefs).clone();
    let logbook = &replayed.replays[0].logbook;
    Ok(Survey::resume(belief, &trial.rules, logbook)?)
}

fn mistakes(trial: &Trial<'_>, is_closed: &[bool]) -> Result<Mistakes> {
    let threshold = trial.rules.threshold();
    Ok(threshold.mistakes(is_closed, &trial.world.truth)?)
}

/// The grid and the lookahead again, with the neighbour's amplitude taken as known.
pub fn without_learning(
    trial: &Trial<'_>,
    outcomes: &Outcomes,
) -> Result<BTreeMap<Strategy, Means>> {
    let replays = trial.replays(&trial.rules)?;
    let mut means = BTreeMap::new();
    for strategy in [Strategy::Grid, Strategy::Lookahead] {
        let borrowing = strategy.replay(&replays, trial.world, &trial.beliefs.borrowed, STOPS)?;
        let mut gain = borrowing.minus(&outcomes[&strategy], |replay| Measure::Loss.of(replay))?;
        let direction = if gain.value < 0.0 { "raises" } else { "lowers" };
        gain.value = gain.value.abs();
        trial.setting.console.say(format!(
            "Over all the days, learning the amplitude instead of borrowing it {direction} the \
             {}'s loss by {gain:.1}.",
            strategy.label()
        ));
        means.insert(strategy, comparison::means(&borrowing));
    }
    Ok(means)
}

/// One day's survey, and its answers.
pub struct Day {
    pub logbook: Logbook,
    pub findings: Findings,
    /// A 90% interval for the district's highest dose rate, in µSv/h.
    highest_dose: [f64; 2],
    mistakes: Mistakes,
}

impl Day {
    /// Replays one day, and says how it went.
    pub fn of(trial: &Trial<'_>, strategy: Strategy) -> Result<Self> {
        let survey = one_survey(trial, strategy)?;
        let findings = survey.findings(FIELD_DRAWS)?;
        let day = Self {
            highest_dose: findings.peak_interval(0.9)?.map(dose),
            mistakes: mistakes(trial, &findings.outlook.flagged)?,
            logbook: survey.logbook().clone(),
            findings,
        };
        trial.setting.console.say(format!(
            "\nOne day under \"{}\": {}\n{}",
            strategy.label(),
            day.words(trial),
            day.verdict(trial)
        ));
        Ok(day)
    }

    /// The cell with the highest estimate.
    pub fn hotspot(&self) -> usize {
        self.findings.hotspots.by_mean
    }

    /// The day's answers in plain words.
    pub fn words(&self, trial: &Trial<'_>) -> String {
        let closed = self.findings.flagged_sites.len();
        let [longitude, latitude] = trial.setting.places[self.hotspot()];
        let place = format!("latitude {latitude:.4}, longitude {longitude:.4}");
        let advice = match closed {
            0 => format!("No cell needs closing. The hottest looks to be at {place}"),
            _ => format!(
                "Close {closed} cells, about {:.1} km of road. Start decontamination at {place}",
                closed as f64 * CELL_KM
            ),
        };

        let estimate = dose(self.findings.outlook.means[self.hotspot()]);
        let [low, high] = self.highest_dose;
        format!(
            "{advice}, estimated at {estimate:.1} µSv/h. With 90% probability, the highest dose \
             rate in the district is between {low:.1} and {high:.1} µSv/h."
        )
    }

    /// How those answers fare against the truth.
    pub fn verdict(&self, trial: &Trial<'_>) -> String {
        format!(
            "Checked against all the logged readings, this day leaves {} of the hot cells open \
             and closes {} of the safe ones. The cell that it calls the hotspot is really at \
             {:.1} µSv/h, and the hottest cell is at {:.1} µSv/h.",
            self.mistakes.missed,
            self.mistakes.false_alarms,
            dose(trial.world.truth[self.hotspot()]),
            trial.world.highest_dose(),
        )
    }

    /// Its entry in `study.json`.
    pub fn record(&self, trial: &Trial<'_>) -> Value {
        json!({
            "plain_words": self.words(trial),
            "stops": self.logbook.visits,
            "closures": self.findings.flagged_sites,
            "hotspots": self.findings.hotspots,
            "highest_dose": self.highest_dose,
            "mistakes": self.mistakes,
        })
    }
}
