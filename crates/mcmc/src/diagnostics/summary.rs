use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wherenext_traits::{Draws, DrawsError, check};

use super::chains;
use super::column::ColumnSummary;
use super::parallel::map_columns;
use super::sampler::SamplerSummary;
use super::warning::{HIGHEST_R_HAT, LEAST_ESS, Warning};
use crate::error::Error;

/// Each half of a chain needs two draws to have a variance.
const FEWEST_DRAWS: usize = 4;

/// A table of every column's posterior and diagnostics, with warnings. Print it to read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias("R-hat", "az.summary"))]
pub struct Summary {
    /// The probability inside each interval.
    pub probability: f64,
    /// A row for each column of the draws.
    pub columns: Vec<ColumnSummary>,
    /// The sampler's own diagnostics, if they came with the draws in a [`Fit`](crate::Fit).
    pub sampler: Option<SamplerSummary>,
    /// Reasons for doubt. With none, the checks found nothing wrong.
    pub warnings: Vec<Warning>,
}

impl Summary {
    /// Summarises draws from anywhere, with 90% intervals.
    pub fn of(draws: &Draws) -> Self {
        Self::new(draws, 0.9)
    }

    /// Like [`of`](Self::of), with intervals that hold this `probability`.
    pub fn at(draws: &Draws, probability: f64) -> Result<Self, Error> {
        check::FRACTION.one("probability", probability)?;
        Ok(Self::new(draws, probability))
    }

    fn new(draws: &Draws, probability: f64) -> Self {
        let names = draws.column_names();
        let examined = map_columns(draws, |mixing, number, values| {
            let summary = ColumnSummary::new(mixing, names[number].clone(), values, probability);
            Examined::new(summary, values, draws.draws_per_chain())
        });
        let warnings = if draws.draws_per_chain() < FEWEST_DRAWS {
            vec![Warning::TooFewDraws]
        } else {
            warnings_about(&examined)
        };
        Self {
            probability,
            columns: examined.into_iter().map(|column| column.summary).collect(),
            sampler: None,
            warnings,
        }
    }

    /// Adds what a sampler's own `statistics` show.
    pub(crate) fn add_sampler(&mut self, statistics: &Draws) {
        let sampler = SamplerSummary::new(statistics);
        self.warnings.extend(sampler.warnings(statistics));
        self.sampler = Some(sampler);
    }

    /// The row of one column, such as `level` or `slope[north]`.
    pub fn column(&self, name: &str) -> Result<&ColumnSummary, DrawsError> {
        self.columns
            .iter()
            .find(|column| column.name == name)
            .ok_or_else(|| DrawsError::Missing(name.into()))
    }

    /// The smallest bulk effective sample size that is defined.
    pub fn min_ess_bulk(&self) -> Option<f64> {
        self.columns
            .iter()
            .filter_map(|column| column.ess_bulk)
            .reduce(f64::min)
    }

    /// The largest R-hat that is defined.
    pub fn max_r_hat(&self) -> Option<f64> {
        self.columns
            .iter()
            .filter_map(|column| column.r_hat)
            .reduce(f64::max)
    }
}

/// A column's summary, and what its chains show if they disagree.
struct Examined {
    summary: ColumnSummary,
    still_chains: Vec<usize>,
    has_separate_peaks: bool,
}

impl Examined {
    fn new(summary: ColumnSummary, values: &[f64], draws_per_chain: usize) -> Self {
        let mut disagreeing: Vec<&[f64]> = Vec::new();
        if summary.r_hat > Some(HIGHEST_R_HAT) {
            disagreeing.extend(values.chunks_exact(draws_per_chain));
        }
        Self {
            summary,
            still_chains: chains::standing_still(&disagreeing),
            has_separate_peaks: chains::have_settled_apart(&disagreeing),
        }
    }

    fn least_ess(&self) -> Option<f64> {
        let tail = self.summary.ess_tail.unwrap_or(f64::INFINITY);
        Some(self.summary.ess_bulk?.min(tail))
    }
}

fn warnings_about(columns: &[Examined]) -> Vec<Warning> {
    let names_where = |has_fault: fn(&Examined) -> bool| {
        let faulty = columns.iter().filter(|column| has_fault(column));
        faulty.map(|column| column.summary.name.clone()).collect()
    };
    let not_finite = names_where(|column| !column.summary.sd.is_finite());
    let constant =
        names_where(|column| column.summary.sd.is_finite() && column.summary.r_hat.is_none());
    let separated = names_where(|column| column.has_separate_peaks);
    let stuck: BTreeSet<usize> = columns
        .iter()
        .flat_map(|column| column.still_chains.clone())
        .collect();
    let disagreeing = worst_first(columns, |column| {
        Some(column.summary.r_hat? - HIGHEST_R_HAT)
    });
    let rough = worst_first(columns, |column| Some(LEAST_ESS - column.least_ess()?));

    let warnings = [
        unless_empty(not_finite, Warning::NotFinite),
        unless_empty(constant, Warning::Constant),
        unless_empty(Vec::from_iter(stuck), Warning::StuckChains),
        unless_empty(separated, Warning::SeparatePeaks),
        unless_empty(disagreeing, Warning::NotConverged),
        unless_empty(rough, Warning::FewEffectiveDraws),
    ];
    warnings.into_iter().flatten().collect()
}

/// The names of the columns whose `excess` over a limit is positive, the largest first.
fn worst_first(columns: &[Examined], excess: fn(&Examined) -> Option<f64>) -> Vec<String> {
    let mut faulty: Vec<(f64, &String)> = Vec::new();
    for column in columns {
        if let Some(excess) = excess(column).filter(|&excess| excess > 0.0) {
            faulty.push((excess, &column.summary.name));
        }
    }
    faulty.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    faulty.into_iter().map(|(_, name)| name.clone()).collect()
}

fn unless_empty<T>(culprits: Vec<T>, warning: fn(Vec<T>) -> Warning) -> Option<Warning> {
    (!culprits.is_empty()).then(|| warning(culprits))
}
