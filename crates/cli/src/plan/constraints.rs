//! What a plan must respect, from the options and the table of places.

use anyhow::{Result, ensure};
use wherenext::io::Row;
use wherenext::traits::check::{NON_NEGATIVE, POSITIVE};
use wherenext::voi::Terms;

use super::Options;
use crate::field::{Readings, Targets};

pub struct Constraints {
    pub weights: Vec<f64>,
    /// The places that can be read.
    pub allowed: Vec<usize>,
    pub costs: Option<Vec<f64>>,
    pub terms: Terms,
}

impl Constraints {
    pub fn read(options: &Options, readings: &Readings, targets: &Targets) -> Result<Self> {
        let given = &options.terms;
        let weights = targets.column(options.weight.as_ref(), |row, column| {
            row.number(column, NON_NEGATIVE)
        })?;
        let weights = weights.unwrap_or_else(|| vec![1.0; targets.count()]);
        ensure!(
            weights.iter().any(|&weight| weight > 0.0),
            "every --weight is 0, so no place matters"
        );

        let allowed = marked(targets, given.allowed.as_ref())?
            .unwrap_or_else(|| (0..targets.count()).collect());
        ensure!(!allowed.is_empty(), "no place is --allowed");

        ensure!(
            given.cost_column().is_none() || targets.located.is_some(),
            "--cost must be a number, or a column of the table of places that --at names"
        );
        let cost = |row: Row<'_>, column: &str| match &given.allowed {
            // Nobody has priced a place that cannot be read.
            Some(allowed) if row.is_missing(column) && !says_yes(row, allowed)? => Ok(1.0),
            _ => row.number(column, NON_NEGATIVE),
        };
        let costs = match given.flat_cost() {
            Some(cost) => Some(vec![POSITIVE.one("--cost", cost)?; targets.count()]),
            None => targets.column(given.cost_column(), cost)?,
        };

        let mut terms = Terms::new();
        if let Some(count) = given.count {
            terms = terms.count(count);
        }
        if let Some(budget) = given.budget {
            terms = terms.budget(budget);
        }
        if let Some(costs) = &costs {
            terms = terms.site_costs(costs);
        }
        if let Some(required) = marked(targets, given.required.as_ref())? {
            terms = terms.require(&required);
        }
        if let Some(spacing) = given.spacing {
            let points = &targets.sites.points;
            terms = terms.spacing(spacing, &readings.frame.plane(points)?.forward(points)?);
        }
        Ok(Self {
            weights,
            allowed,
            costs,
            terms,
        })
    }
}

/// An empty cell is a no.
fn says_yes(row: Row<'_>, column: &str) -> Result<bool, wherenext::io::Error> {
    Ok(!row.is_missing(column) && row.flag(column)?)
}

/// The places at which a `column` says yes, if one is named.
fn marked(targets: &Targets, column: Option<&String>) -> Result<Option<Vec<usize>>> {
    let flags = targets.column(column, says_yes)?;
    Ok(flags.map(|flags| (0..flags.len()).filter(|&place| flags[place]).collect()))
}
