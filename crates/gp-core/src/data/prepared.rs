//! The data as a solver needs them.

use std::ops::Range;

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_traits::check;

use super::{Layout, Observation, Outcome, Places, Points, Readings, Scale, Term, Trend};
use crate::Error;

/// A reading that is set aside gets noise this many times the spread of the others.
const SET_ASIDE_NOISE: f64 = 1e3;

/// Where readings only bound the field, flat priors become this many times as wide as its spread.
const PROPER_PRIOR_WIDTH: f64 = 5.0;

/// What a default fit has done about untidy readings. Readings are numbered through the main
/// quantity and then the others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cleaning {
    /// Each reading that repeats an earlier one, with that one, in order.
    pub repeats: Vec<(usize, usize)>,
    /// Each reading that is set aside, with a harmless latent value to stand in for it.
    pub set_aside: Vec<(usize, f64)>,
    /// Whether predictions on the readings' own scale are kept from going below 0.
    pub non_negative: bool,
}

/// A row for each reading that is not a repeat: the main quantity's, and then the others'.
#[derive(Debug, Clone)]
pub(crate) struct Data {
    pub layout: Layout,
    pub scale: Scale,
    pub points: Points,
    /// The latent values. Where an outcome does not show one, it is a rough guess.
    pub values: Vec<f64>,
    pub known_variances: Vec<f64>,
    pub outcomes: Vec<Outcome>,
    /// The position of each row's nugget.
    pub groups: Vec<usize>,
    pub group_count: usize,
    pub trend: Trend,
    /// The rows of each quantity.
    pub quantities: Vec<Range<usize>>,
    pub row_of_reading: Vec<usize>,
    pub reading_of_row: Vec<usize>,
    /// What turns a density of the latent values into one of the readings.
    pub log_jacobian: f64,
}

/// Places as a solver needs them.
#[derive(Debug, Clone)]
pub(crate) struct Targets {
    pub points: Points,
    /// The trend's covariates, with a row for each place.
    pub design: Mat<f64>,
}

/// One reading on its way to being a row.
#[derive(Clone, Copy)]
struct Row {
    value: f64,
    known_variance: f64,
    outcome: Outcome,
    group: usize,
    log_jacobian: f64,
}

impl Data {
    /// Checks the `readings`, and prepares them.
    pub fn new(readings: &Readings, cleaning: &Cleaning) -> Result<Self, Error> {
        readings.check()?;
        let mut sites = vec![&readings.sites];
        sites.extend(readings.others.iter().map(|other| &other.sites));
        let layout = Layout::new(&sites, readings.lon_lat)?;
        let scale = match readings.observation {
            Observation::Binomial(_) => Scale::Logit,
            Observation::Poisson(_) => Scale::Log { shift: 0.0 },
            _ => Scale::of(readings.transform, &readings.values)?,
        };

        let mut points = layout.embed("sites", &readings.sites, 0, -1)?;
        let mut rows = main_rows(readings, scale)?;
        let mut ends = vec![rows.len()];
        let group_count = readings.nugget_labels().len();
        for (quantity, other) in (1..).zip(&readings.others) {
            let embedded = layout.embed("sites", &other.sites, quantity, -1 - rows.len() as isize);
            points.append(&embedded.map_err(|error| error.in_quantity(&other.name))?);
            let group = group_count - readings.others.len() + quantity - 1;
            rows.extend(other.values.iter().map(|&value| Row::seen(value, group)));
            ends.push(rows.len());
        }

        let (kept, row_of_reading) = cleaning.rows(rows.len())?;
        for &(reading, stand_in) in &cleaning.set_aside {
            rows[reading] = Row::seen(stand_in, rows[reading].group);
        }
        let rows: Vec<Row> = kept.iter().map(|&reading| rows[reading]).collect();
        let mut quantities = Vec::new();
        for end in ends {
            let start = quantities
                .last()
                .map_or(0, |earlier: &Range<usize>| earlier.end);
            quantities.push(start..kept.partition_point(|&reading| reading < end));
        }
        for rows in &quantities {
            check::count("the readings of a quantity", rows.len(), 1..=usize::MAX)?;
        }

        let values: Vec<f64> = rows.iter().map(|row| row.value).collect();
        let spreads: Vec<f64> = quantities
            .iter()
            .map(|rows| raw_spread(&values[rows.clone()]))
            .collect();
        let mut data = Self {
            trend: trend(readings, &kept, &quantities, &values, spreads[0])?,
            layout,
            scale,
            points: points.select(&kept),
            values,
            known_variances: rows.iter().map(|row| row.known_variance).collect(),
            outcomes: rows.iter().map(|row| row.outcome).collect(),
            groups: rows.iter().map(|row| row.group).collect(),
            group_count,
            quantities,
            row_of_reading,
            reading_of_row: kept,
            log_jacobian: rows.iter().map(|row| row.log_jacobian).sum(),
        };

        for &(reading, _) in &cleaning.set_aside {
            let row = data.row_of_reading[reading];
            data.known_variances[row] = (SET_ASIDE_NOISE * spreads[data.quantity_of(row)]).powi(2);
        }
        if !data.is_normal() {
            let of_links = if data.is_counted() { 1.0 } else { 0.0 };
            let widest = spreads.into_iter().fold(of_links, f64::max);
            data.trend.make_proper(PROPER_PRIOR_WIDTH * widest);
        }
        Ok(data)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn quantity_of(&self, row: usize) -> usize {
        self.quantities.partition_point(|rows| rows.end <= row)
    }

    /// Whether every reading shows its latent value.
    pub fn is_normal(&self) -> bool {
        self.outcomes
            .iter()
            .all(|&outcome| outcome == Outcome::Seen)
    }

    /// Whether the main quantity's readings are counts.
    pub fn is_counted(&self) -> bool {
        self.outcomes[0].empirical().is_some()
    }

    /// Checks `places`, and prepares them for predicting the main quantity.
    pub fn targets(&self, terms: &[Term], places: &Places) -> Result<Targets, Error> {
        let first_unknown = -1 - self.row_of_reading.len() as isize;
        let points = self.layout.embed("places", places, 0, first_unknown)?;
        for (name, _) in &places.covariates {
            if terms.iter().all(|term| term.name() != name) {
                return Err(Error::term(
                    name,
                    "the places name it, but the trend has no such term",
                ));
            }
        }

        let mut columns = Vec::new();
        for term in terms {
            let given = places
                .covariates
                .iter()
                .find(|(name, _)| name == term.name());
            columns.extend(term.columns(given.map(|(_, given)| given), points.len())?);
        }
        // The other quantities' levels come last, and are no part of the main one.
        let entry = |place: usize, column: usize| columns.get(column).map_or(0.0, |own| own[place]);
        let design = Mat::from_fn(points.len(), self.trend.means.len(), entry);
        Ok(Targets { points, design })
    }

    /// Some of the rows, as places to predict.
    pub fn targets_at(&self, rows: &[usize]) -> Targets {
        let design = &self.trend.design;
        Targets {
            points: self.points.select(rows),
            design: Mat::from_fn(rows.len(), design.ncols(), |row, column| {
                design[(rows[row], column)]
            }),
        }
    }
}

impl Targets {
    pub fn len(&self) -> usize {
        self.points.len()
    }
}

impl Cleaning {
    /// Checks this against the number of readings. Returns those that are kept, and each one's row.
    fn rows(&self, readings: usize) -> Result<(Vec<usize>, Vec<usize>), Error> {
        let mut original_of: Vec<usize> = (0..readings).collect();
        for &(repeat, original) in &self.repeats {
            check::indices("a repeat", &[repeat], readings)?;
            check::indices("a repeat's original", &[original], repeat)?;
            original_of[repeat] = original;
        }
        for &(reading, stand_in) in &self.set_aside {
            check::indices("a reading set aside", &[reading], readings)?;
            check::BOUNDED.one("its stand-in", stand_in)?;
        }

        let mut kept = Vec::with_capacity(readings);
        let mut row_of_reading = Vec::with_capacity(readings);
        for (reading, original) in original_of.into_iter().enumerate() {
            if original == reading {
                row_of_reading.push(kept.len());
                kept.push(reading);
            } else {
                row_of_reading.push(row_of_reading[original]);
            }
        }
        Ok((kept, row_of_reading))
    }
}

impl Row {
    fn seen(value: f64, group: usize) -> Self {
        Self {
            value,
            known_variance: 0.0,
            outcome: Outcome::Seen,
            group,
            log_jacobian: 0.0,
        }
    }
}

fn main_rows(readings: &Readings, scale: Scale) -> Result<Vec<Row>, Error> {
    let row = |(index, &reading): (usize, &f64)| {
        let latent = scale.forward(reading);
        let outcome = match &readings.observation {
            Observation::Binomial(tested) => Outcome::Binomial {
                cases: reading,
                tested: tested[index],
            },
            Observation::Poisson(exposures) => Outcome::Poisson {
                count: reading,
                exposure: exposures[index],
            },
            Observation::Censored(is_below) if is_below[index] => Outcome::Below(latent),
            _ if reading == 0.0 && scale != Scale::Identity => Outcome::Below(latent),
            _ => Outcome::Seen,
        };
        Row {
            value: outcome.empirical().map_or(latent, |(guess, _)| guess),
            known_variance: readings
                .known_variances
                .as_ref()
                .map_or(0.0, |all| all[index]),
            outcome,
            group: readings
                .nugget_groups
                .as_ref()
                .map_or(0, |(_, all)| all[index]),
            log_jacobian: if outcome == Outcome::Seen {
                scale.log_jacobian(reading)
            } else {
                0.0
            },
        }
    };
    let rows: Vec<Row> = readings.values.iter().enumerate().map(row).collect();

    for row in &rows {
        check::BOUNDED.one("a transformed value", row.value)?;
    }
    if rows
        .iter()
        .all(|row| matches!(row.outcome, Outcome::Below(_)))
    {
        return Err(Error::Readings("every reading is below its limit".into()));
    }
    Ok(rows)
}

/// The trend at the `kept` readings, with a level of its own for each further quantity.
fn trend(
    readings: &Readings,
    kept: &[usize],
    quantities: &[Range<usize>],
    values: &[f64],
    spread: f64,
) -> Result<Trend, Error> {
    let mut terms = readings.terms.clone();
    let mut columns: Vec<Vec<f64>> = Vec::new();
    for term in &terms {
        for column in term.own_columns(readings.values.len())? {
            let entry = |&reading: &usize| column.get(reading).copied().unwrap_or(0.0);
            columns.push(kept.iter().map(entry).collect());
        }
    }
    for (other, rows) in readings.others.iter().zip(&quantities[1..]) {
        terms.push(Term::covariate(&format!("level of {}", other.name), &[]));
        columns.push(
            (0..kept.len())
                .map(|row| f64::from(rows.contains(&row)))
                .collect(),
        );
    }

    let size = columns.len();
    let request = format_args!("a trend of {size} coefficients");
    check::memory(request, &[32, size, size + kept.len()], "use fewer")?;
    Trend::new(&terms, &columns, values, spread)
}

/// The values' standard deviation, or something positive and negligible if they are all the same.
fn raw_spread(values: &[f64]) -> f64 {
    let least = (1e-12 * mean(values).abs()).max(1e-50);
    population_standard_deviation(values).max(least)
}
