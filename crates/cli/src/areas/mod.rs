//! `wherenext areas`: small-area estimates, ranks and the next survey.

mod listing;
mod options;
mod outlines;
mod records;
mod report;
mod survey;

use anyhow::{Context, Result, ensure};
use wherenext::io::Columns;
use wherenext::numerics::stats::descending_order;
use wherenext::survey_models::{FayHerriot, FayHerriotFit, Reading, SurveyPlan};

use crate::run::Run;
use crate::words::counted;
pub use options::Options;
use outlines::Outlines;
use survey::{Surveyed, in_the_users_terms};

const CSV: &str = "areas.csv";
const GEOJSON: &str = "areas.geojson";
/// The probability of every interval.
const PROBABILITY: f64 = 0.9;
/// Past this many areas, fewer draws and folds do as well, and keep the run short.
const MANY_AREAS: usize = 1000;

/// All that was found, in the unit of the user's table.
struct Findings {
    fit: FayHerriotFit,
    estimates: Vec<f64>,
    sds: Vec<f64>,
    intervals: Vec<[f64; 2]>,
    /// Each area's own survey.
    direct: Vec<Option<Reading>>,
    /// The areas, from the highest estimate.
    order: Vec<usize>,
    rank_intervals: Vec<[f64; 2]>,
    chances_above: Option<Vec<f64>>,
    /// The chance that each survey would have read lower, going by the other areas.
    held_out: Vec<Option<f64>>,
    plan: Option<SurveyPlan>,
}

pub fn run(options: &Options, mut run: Run) -> Result<()> {
    let surveyed = Surveyed::read(&mut run, options)?;
    let listing = &surveyed.listing;
    let outlines = options
        .known
        .outlines
        .as_ref()
        .map(|path| Outlines::read(&mut run, path, options, listing));
    let outlines = outlines.transpose()?;
    if options.aim().is_some() {
        let has_sizes = options.estimates.sampled.is_some() || options.records.value.is_some();
        ensure!(
            has_sizes,
            "to plan a survey, name the numbers --sampled: they say what an interview tells"
        );
        let has_limit = listing.populations.is_some() || options.next.most_interviews.is_some();
        ensure!(
            has_limit,
            "to plan a survey, name the --population of each area, or give --most-interviews"
        );
    }
    let folder = run.prepare_folder(&[CSV, GEOJSON])?;

    let mut model = FayHerriot::new(surveyed.scale, &surveyed.survey);
    for covariate in &listing.covariates {
        model = model.trend(covariate.term())?;
    }
    if let Some(outlines) = outlines.as_ref().filter(|_| !options.known.no_neighbours) {
        let pairs = outlines.neighbours()?;
        if pairs.is_empty() {
            run.note("No two outlines touch, so no area borrows from a neighbour.".into());
        } else {
            model = model.neighbours(&pairs);
        }
    }
    let findings = Findings::of(&run, options, &surveyed, &model)
        .map_err(|error| in_the_users_terms(error, listing))?;

    report::write(&mut run, options, &surveyed, &findings, outlines.as_ref())?;
    let table = findings.table(&listing.names);
    run.output.add(CSV, table.to_csv()?);
    if let Some(outlines) = &outlines {
        run.output.add(GEOJSON, outlines.geojson(&table)?);
    }
    run.finish(&folder)
}

impl Findings {
    fn of(run: &Run, options: &Options, surveyed: &Surveyed, model: &FayHerriot) -> Result<Self> {
        let areas = surveyed.listing.count();
        let (draws, folds) = if areas > MANY_AREAS {
            (100, 2)
        } else {
            (1000, 10)
        };
        let console = &run.console;
        let fit = console.stage(&format!("Fitting {}", counted(areas, "area")), || {
            model.fit()
        })?;
        let ranking = console.stage("Ranking", || fit.ranking(draws, run.seed))?;
        let held_out = console.stage("Cross-validating", || model.cross_validate(folds))?;
        let plan = options.aim().map(|aim| {
            console.stage("Planning the next survey", || {
                fit.plan(&options.fieldwork(aim))
            })
        });

        let unit = options.unit();
        let estimates = Vec::from_iter(fit.areas().iter().map(|area| unit * area.estimate));
        let in_unit = |reading: Reading| Reading {
            estimate: unit * reading.estimate,
            standard_error: unit * reading.standard_error,
            ..reading
        };
        Ok(Self {
            sds: fit
                .areas()
                .iter()
                .map(|area| unit * area.mse.sqrt())
                .collect(),
            intervals: fit
                .intervals(PROBABILITY)?
                .iter()
                .map(|ends| ends.map(|end| unit * end))
                .collect(),
            direct: surveyed
                .survey
                .readings()
                .iter()
                .map(|reading| reading.map(in_unit))
                .collect(),
            order: descending_order(&estimates),
            rank_intervals: ranking
                .intervals(PROBABILITY)?
                .iter()
                .map(|[low, high]| [low.floor(), high.ceil()])
                .collect(),
            chances_above: options
                .next
                .line
                .map(|line| fit.probabilities_above(line / unit))
                .transpose()?,
            plan: plan
                .transpose()
                .context("the next survey cannot be planned")?,
            held_out,
            estimates,
            fit,
        })
    }

    fn table(&self, names: &[String]) -> Columns {
        let mut ranks = vec![0; names.len()];
        for (rank, &area) in (1_usize..).zip(&self.order) {
            ranks[area] = rank;
        }
        let mut table = Columns::new()
            .with("area", names.iter().map(String::as_str))
            .with("estimate", self.estimates.iter().copied())
            .with("low", self.intervals.iter().map(|ends| ends[0]))
            .with("high", self.intervals.iter().map(|ends| ends[1]))
            .with("sd", self.sds.iter().copied())
            .with("rank", ranks)
            .with(
                "rank_low",
                self.rank_intervals.iter().map(|ends| ends[0] as usize),
            )
            .with(
                "rank_high",
                self.rank_intervals.iter().map(|ends| ends[1] as usize),
            )
            .with(
                "direct",
                self.direct
                    .iter()
                    .map(|own| own.map(|reading| reading.estimate)),
            )
            .with(
                "direct_se",
                self.direct
                    .iter()
                    .map(|own| own.map(|reading| reading.standard_error)),
            )
            .with(
                "direct_weight",
                self.fit.areas().iter().map(|area| area.survey_weight),
            )
            .identified_by("area");
        if let Some(chances) = &self.chances_above {
            table = table.with("p_above", chances.iter().copied());
        }
        if let Some(plan) = &self.plan {
            table = table.with(
                "interviews",
                plan.interviews.iter().map(|&count| count as usize),
            );
        }
        table
    }
}
