//! Reading the survey: estimates, counts or records.

use anyhow::{Result, anyhow, bail, ensure};
use wherenext::io::{MissingCode, Row};
use wherenext::survey_models::{self, Scale, Survey, margins};
use wherenext::traits::InvalidInput;
use wherenext::traits::check::{MODERATE, NON_NEGATIVE, POSITIVE, Requirement};

use super::Options;
use super::listing::{Listing, listed_twice, rows_of_areas};
use super::records::of_records;
use crate::run::Run;
use crate::words::number;

const PROPORTION: Requirement =
    Requirement::new("from 0 to 1. For percentages, use --percent", |share| {
        (0.0..=1.0).contains(&share)
    });
const PERCENTAGE: Requirement =
    Requirement::new("from 0 to 100", |percent| (0.0..=100.0).contains(&percent));
/// Expected cases usually add up to about those that were seen.
const LIKELY_OVERALL_RISKS: std::ops::Range<f64> = 0.2..5.0;

/// The survey as the model takes it.
pub struct Surveyed {
    pub survey: Survey,
    pub scale: Scale,
    pub listing: Listing,
    /// What is estimated.
    pub name: String,
}

impl Surveyed {
    pub fn read(run: &mut Run, options: &Options) -> Result<Self> {
        let Options {
            estimates,
            counts,
            records,
            known,
            ..
        } = options;
        let own = [
            &estimates.estimate,
            &estimates.se,
            &estimates.margin,
            &estimates.sampled,
            &counts.cases,
            &counts.expected,
            &records.value,
            &records.weight,
            &records.stratum,
            &records.cluster,
        ];
        let mut columns = vec![options.area.as_str()];
        let listing_columns = Vec::from_iter(columns.iter().copied().chain(known.columns()));
        columns.extend(own.into_iter().flatten().map(String::as_str));
        if known.areas.is_none() {
            columns.extend(known.columns());
        }
        let table = run.inputs.table(&options.table, &columns)?;
        let holds_records = records.value.is_some();
        let rows = rows_of_areas(run, &table, options, holds_records);
        let listing = match &known.areas {
            Some(path) => {
                let table = run.inputs.table(path, &listing_columns)?;
                Listing::read(
                    &table,
                    &rows_of_areas(run, &table, options, false),
                    options,
                    false,
                )?
            }
            None => Listing::read(&table, &rows, options, holds_records)?,
        };

        let (survey, name) = match (&estimates.estimate, &counts.cases, &records.value) {
            (Some(column), ..) => (
                of_estimates(run, &by_area(&rows, &listing, options)?, column, options),
                column,
            ),
            (_, Some(column), _) => (
                of_counts(
                    run,
                    &by_area(&rows, &listing, options)?,
                    column,
                    options,
                    &listing,
                ),
                column,
            ),
            (.., Some(column)) => (of_records(run, &rows, column, options, &listing), column),
            _ => bail!("name a column with --estimate, --cases or --value"),
        };
        let mut survey = survey.map_err(|error| in_the_users_terms(error, &listing))?;

        let is_of_events = counts.cases.is_some() && estimates.sampled.is_none();
        if let Some(populations) = listing.populations.as_ref().filter(|_| !is_of_events) {
            survey = with_populations(run, survey, populations, &listing)?;
        }
        let scale = if is_of_events || estimates.log {
            Scale::Log
        } else if estimates.proportion || estimates.percent || counts.cases.is_some() {
            Scale::Logit
        } else {
            Scale::Identity
        };
        let name = table.spelling(name).unwrap_or(name);
        let name = match (&counts.cases, &counts.expected) {
            (Some(_), Some(_)) => format!("the relative risk of {name}"),
            (Some(_), None) => format!("the rate of {name}"),
            _ => name.into(),
        };
        Ok(Self {
            survey,
            scale,
            listing,
            name,
        })
    }
}

/// An error of the library, with any area called by its name and not its number.
pub fn in_the_users_terms(error: anyhow::Error, listing: &Listing) -> anyhow::Error {
    match error.downcast_ref() {
        Some(survey_models::Error::Area { area, problem }) => {
            anyhow!("area `{}`: {problem}", listing.names[*area])
        }
        Some(survey_models::Error::Input(InvalidInput::Value {
            argument,
            index: Some(area),
            value,
            expected,
        })) if *area < listing.count() => {
            anyhow!(
                "area `{}`: its entry in the {argument} is {value}, but must be {expected}",
                listing.names[*area]
            )
        }
        _ => error,
    }
}

/// Each area's one row, if it has one.
fn by_area<'a>(
    rows: &[Row<'a>],
    listing: &Listing,
    options: &Options,
) -> Result<Vec<Option<Row<'a>>>> {
    let mut by_area = vec![None; listing.count()];
    for &row in rows {
        if let Some(first) = by_area[listing.area_of(row, &options.area)?].replace(row) {
            bail!(listed_twice(row, first.position(), &options.area));
        }
    }
    Ok(by_area)
}

fn of_estimates(
    run: &mut Run,
    rows: &[Option<Row<'_>>],
    column: &str,
    options: &Options,
) -> Result<Survey> {
    let given = &options.estimates;
    let requirement = match given {
        _ if given.proportion => PROPORTION,
        _ if given.percent => PERCENTAGE,
        _ if given.log => POSITIVE,
        _ => MODERATE,
    };
    let error_column = given
        .se
        .as_ref()
        .or(given.margin.as_ref())
        .map_or("", String::as_str);

    let code = MissingCode::find(&Vec::from_iter(rows.iter().flatten().copied()), column);
    if let Some(code) = &code {
        run.note(format!(
            "An estimate of {} was taken as a code for a missing one.",
            code.value
        ));
    }
    if given.sampled.is_none() {
        run.note(
            "The errors are taken as exact. Those of small samples are noisy, and the \
             intervals are then too narrow: name the numbers --sampled if you can."
                .into(),
        );
    }
    let has_estimate = |row: &Row<'_>| {
        !row.is_missing(column) && !code.as_ref().is_some_and(|code| code.is_in(*row))
    };

    let mut estimates = vec![None; rows.len()];
    let mut errors = vec![0.0; rows.len()];
    let mut sizes = vec![0.0; rows.len()];
    for (area, row) in rows.iter().enumerate() {
        let Some(row) = row.filter(has_estimate) else {
            continue;
        };
        // With sizes, an error that could not be worked out is pooled, as one of 0 is.
        let mut error = row
            .optional_number(error_column, NON_NEGATIVE)?
            .unwrap_or(0.0);
        match &given.sampled {
            Some(sampled) => sizes[area] = row.number(sampled, NON_NEGATIVE)?,
            None => ensure!(
                error > 0.0,
                row.unexpected(
                    error_column,
                    "above 0, unless --sampled names the sample sizes, from which it can be mended"
                )
            ),
        }
        if given.sampled.is_some() && sizes[area] == 0.0 {
            continue;
        }
        if let Some(confidence) = given.confidence {
            error = margins::to_standard_error(error, confidence / 100.0)?;
        }
        estimates[area] = Some(row.number(column, requirement)? / options.unit());
        errors[area] = error / options.unit();
    }
    let survey = Survey::new(&estimates, &errors)?;
    Ok(if given.sampled.is_some() {
        survey.sizes(&sizes)?
    } else {
        survey
    })
}

fn of_counts(
    run: &mut Run,
    rows: &[Option<Row<'_>>],
    column: &str,
    options: &Options,
    listing: &Listing,
) -> Result<Survey> {
    let sampled = options.estimates.sampled.as_ref();
    let base_column = sampled.or(options.counts.expected.as_ref());

    // A base of 0 stands for an area with no count.
    let mut cases = vec![0.0; rows.len()];
    let mut bases = vec![0.0; rows.len()];
    for (area, row) in rows.iter().enumerate() {
        let Some(row) = row.filter(|row| !row.is_missing(column)) else {
            continue;
        };
        cases[area] = row.number(column, NON_NEGATIVE)?;
        bases[area] = match (base_column, &listing.populations) {
            (Some(base), _) => row.number(base, NON_NEGATIVE)?,
            (None, populations) => populations.as_ref().map_or(0.0, |all| all[area]),
        };
        if let Some(sampled) = sampled {
            ensure!(
                cases[area] <= bases[area],
                row.unexpected(column, format!("at most {sampled}"))
            );
        }
    }
    let overall = cases.iter().sum::<f64>() / bases.iter().sum::<f64>();
    if options.counts.expected.is_some() && !LIKELY_OVERALL_RISKS.contains(&overall) {
        run.note(format!(
            "The cases are {} times those --expected in all. If that column counts people, \
             pass it as --population.",
            number(overall)
        ));
    }
    Ok(match sampled {
        Some(_) => Survey::from_counts(&cases, &bases)?,
        None => Survey::from_events(&cases, &bases)?,
    })
}

fn with_populations(
    run: &mut Run,
    survey: Survey,
    populations: &[f64],
    listing: &Listing,
) -> Result<Survey> {
    if survey
        .readings()
        .iter()
        .flatten()
        .any(|reading| reading.size.is_none())
    {
        run.note("The populations are not used, since that needs the numbers --sampled.".into());
        return Ok(survey);
    }
    survey
        .populations(populations)
        .map_err(|error| in_the_users_terms(error.into(), listing))
}
