//! The further columns that the user asks to regress on.

use anyhow::{Result, bail, ensure};
use wherenext::io::{MissingCode, Row};
use wherenext::numerics::stats::{correlation, mean, population_standard_deviation};
use wherenext::survey_models::Scale;
use wherenext::traits::check::MODERATE;

use super::cells::{Entry, gap_in, optional_number};
use super::checks::MIN_COUNTIES;
use super::notes::Notes;
use super::readings::{EARLIER, RECENT};
use crate::country::{County, Covariate, MIN_SPREAD, POPULATION_PARAMETER};

/// A correlation beyond this marks a copy, even one in other units and rounded to a few digits.
const COPY_CORRELATION: f64 = 0.9999;
/// A column whose standard deviation is under this share of its mean varies only by rounding.
const ROUNDING: f64 = 1e-12;

/// A covariate as the table has it, with its gaps.
pub struct Column {
    name: String,
    values: Vec<Option<f64>>,
}

/// Something that a covariate must not copy.
struct Original {
    description: String,
    values: Vec<Option<f64>>,
}

impl Column {
    /// Reads the column called `name`. There is one of the `rows` for each of the `counties`.
    pub fn read(
        name: &str,
        rows: &[Row<'_>],
        counties: &[County],
        notes: &mut Notes,
    ) -> Result<Self> {
        let consequence = format!("the mean of {name} stands in");
        let code = own_code(name, rows);
        let mut values = Vec::new();
        for (&row, county) in rows.iter().zip(counties) {
            let entry = if is_earlier_survey(name) {
                earlier_survey_of(county)
            } else if code.is_some_and(|code| code.is_in(row)) {
                let text = row.text(name);
                Entry::Missing(format!("{name} is `{text}` (a code for a missing value)"))
            } else {
                optional_number(row, name, MODERATE)?
            };
            values.push(notes.value_of(entry, &county.name_and_code(), &consequence));
        }
        Ok(Self {
            name: name.into(),
            values,
        })
    }

    fn known(&self) -> Vec<f64> {
        self.values.iter().flatten().copied().collect()
    }

    fn with_gaps_filled(&self) -> Covariate {
        let centre = mean(&self.known());
        let filled = self.values.iter().map(|value| value.unwrap_or(centre));
        Covariate {
            parameter: format!("b_{}", self.name.replace(is_punctuation, "_")),
            values: filled.collect(),
            is_earlier_survey: is_earlier_survey(&self.name),
        }
    }

    fn check_variation(&self) -> Result<()> {
        let known = self.known();
        ensure!(
            known.len() >= MIN_COUNTIES,
            "the covariate `{}` needs a value in {MIN_COUNTIES} counties, and has one in {}",
            self.name,
            known.len()
        );
        let least_spread = MIN_SPREAD.max(ROUNDING * mean(&known).abs());
        ensure!(
            population_standard_deviation(&known) > least_spread,
            "the covariate `{}` does not vary",
            self.name
        );
        Ok(())
    }

    /// Whether it is a linear function of the `original`, wherever both are known.
    fn is_copy_of(&self, original: &Original) -> bool {
        let pairs = self.values.iter().zip(&original.values);
        let (ours, theirs): (Vec<f64>, Vec<f64>) =
            pairs.filter_map(|(ours, theirs)| ours.zip(*theirs)).unzip();
        let correlation = correlation(&ours, &theirs).unwrap_or(0.0);
        ours.len() >= MIN_COUNTIES && correlation.abs() > COPY_CORRELATION
    }
}

/// Checks that each column adds something to the model, and fills its gaps with its mean.
pub fn checked(columns: &[Column], counties: &[County]) -> Result<Vec<Covariate>> {
    let mut originals = built_in(counties);
    let second_survey = second_survey(counties);
    let mut covariates: Vec<Covariate> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let name = &column.name;
        let is_repeat = |earlier: &Column| earlier.name.eq_ignore_ascii_case(name);
        ensure!(
            !columns[..index].iter().any(is_repeat),
            "the covariate `{name}` is given twice"
        );
        column.check_variation()?;

        if let Some(original) = originals.iter().find(|other| column.is_copy_of(other)) {
            bail!(
                "the covariate `{name}` is a copy of {}, so leave it out",
                original.description
            );
        }
        ensure!(
            is_earlier_survey(name) || !column.is_copy_of(&second_survey),
            "the covariate `{name}` is a copy of {}",
            second_survey.description
        );

        let covariate = column.with_gaps_filled();
        let parameter = &covariate.parameter;
        let is_taken = covariates.iter().any(|other| other.parameter == *parameter);
        ensure!(
            !is_taken && parameter != POPULATION_PARAMETER,
            "the coefficient of `{name}` would be called {parameter}, as another is, so rename \
             the column"
        );
        covariates.push(covariate);
        originals.push(Original {
            description: format!("the covariate `{name}`"),
            values: column.values.clone(),
        });
    }
    Ok(covariates)
}

/// What every model has already.
fn built_in(counties: &[County]) -> Vec<Original> {
    let original = |description: &str, value_of: fn(&County) -> f64| Original {
        description: description.into(),
        values: counties.iter().map(value_of).map(Some).collect(),
    };
    let population = "the population, whose logarithm every model has";
    let rurality = "the rural-urban code, which every model has";
    let outcome = format!("{}, which the models are to explain", RECENT.rate);
    vec![
        original(population, |county| county.population),
        original(population, |county| county.population.ln()),
        original(rurality, |county| county.rurality.into()),
        original(&outcome, |county| county.recent.estimate),
    ]
}

/// The earlier survey, which the last model leaves out of its regression only if it is named.
fn second_survey(counties: &[County]) -> Original {
    let rate_of = |county: &County| county.earlier.map(|reading| reading.estimate);
    Original {
        description: format!(
            "the earlier survey, which would then count twice: use `--covariate {}`",
            EARLIER.rate
        ),
        values: counties.iter().map(rate_of).collect(),
    }
}

/// A code of the user's own, such as -999, among the cells that have none of the Census Bureau's.
fn own_code<'a>(name: &'a str, rows: &[Row<'_>]) -> Option<MissingCode<'a>> {
    let mut numbers = rows.to_vec();
    numbers.retain(|&row| gap_in(row, name).is_none());
    MissingCode::find(&numbers, name)
}

fn is_earlier_survey(name: &str) -> bool {
    name.eq_ignore_ascii_case(EARLIER.rate)
}

/// The earlier rate on the arcsine scale, where a rate of 0 is finite.
fn earlier_survey_of(county: &County) -> Entry<f64> {
    match county.earlier {
        Some(reading) => Entry::Known(Scale::Arcsine.forward(reading.estimate)),
        None => Entry::Missing("the earlier survey is missing".into()),
    }
}

fn is_punctuation(character: char) -> bool {
    !character.is_alphanumeric()
}
