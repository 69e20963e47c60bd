//! Direct estimates from a survey's own records.

use anyhow::Result;
use wherenext::io::{MissingCode, Row};
use wherenext::survey_models::{SampleDesign, Survey};
use wherenext::traits::check::{MODERATE, NON_NEGATIVE};

use super::Options;
use super::listing::{Listing, key};
use crate::run::Run;
use crate::words::{counted, listed};

pub fn of_records(
    run: &mut Run,
    rows: &[Row<'_>],
    column: &str,
    options: &Options,
    listing: &Listing,
) -> Result<Survey> {
    let given = &options.records;
    let areas = rows
        .iter()
        .map(|&row| listing.area_of(row, &options.area))
        .collect::<Result<Vec<_>>>()?;
    let mut design = SampleDesign::new(&areas);
    if let Some(weights) = &given.weight {
        design = design.weights(
            &rows
                .iter()
                .map(|row| row.number(weights, NON_NEGATIVE))
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
    if let Some(strata) = &given.stratum {
        design = design.strata(&labels(rows, strata)?);
    }
    if let Some(clusters) = &given.cluster {
        design = design.clusters(&labels(rows, clusters)?);
    }

    let code = MissingCode::find(rows, column);
    let has_answer = |row: &Row<'_>| {
        !row.is_missing(column) && !code.as_ref().is_some_and(|code| code.is_in(*row))
    };
    let answered = Vec::from_iter(rows.iter().filter(|row| has_answer(row)));
    let is_flag = |row: &&Row<'_>| row.flag(column).is_ok();
    let is_word = |row: &&Row<'_>| is_flag(row) && row.number(column, MODERATE).is_err();
    let is_yes_or_no = options.estimates.proportion
        || answered.iter().any(is_word)
        || answered.iter().all(is_flag);
    let direct = if is_yes_or_no {
        let answer = |row: &Row<'_>| has_answer(row).then(|| row.flag(column)).transpose();
        design.proportions(&rows.iter().map(answer).collect::<Result<Vec<_>, _>>()?)?
    } else {
        design.means(
            &rows
                .iter()
                .map(|row| {
                    has_answer(row)
                        .then(|| row.number(column, MODERATE))
                        .transpose()
                })
                .collect::<Result<Vec<_>, _>>()?,
        )?
    };

    let unanswered = rows.len() - answered.len();
    if unanswered > 0 {
        let or_code = code.map_or(String::new(), |code| {
            format!(
                ", or with {}, which was taken as a code for that",
                code.value
            )
        });
        run.note(format!(
            "Left out {} with no `{column}`{or_code}.",
            counted(unanswered, "record")
        ));
    }
    let lonely = direct.single_cluster_strata();
    if !lonely.is_empty() {
        run.note(format!(
            "The errors are rough for strata with one sampled cluster: {}.",
            listed(lonely)
        ));
    }
    Ok(direct.survey(&Vec::from_iter(0..listing.count()))?)
}

/// Each row's label in a `column`, in the form in which labels are compared.
fn labels(rows: &[Row<'_>], column: &str) -> Result<Vec<String>> {
    let label = |row: &Row<'_>| match row.text(column) {
        "" => Err(row.unexpected(column, "a name or a code").into()),
        text => Ok(key(text)),
    };
    rows.iter().map(label).collect()
}
