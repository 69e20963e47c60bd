//! Posterior draws from elsewhere, laid out like `draws.csv`.

use std::path::Path;

use anyhow::{Result, ensure};
use wherenext::io::{Inputs, Table};
use wherenext::traits::check::Requirement;
use wherenext::traits::{Draws, Generative, Variable};

use crate::model::{AirModel, PARAMETERS};

// All but the lengthscale are on the log scale, where 50 is far beyond any real value.
const COEFFICIENT: Requirement =
    Requirement::new("between -50 and 50", |value| value.abs() <= 50.0);
const STANDARD_DEVIATION: Requirement =
    Requirement::new("positive, and at most 50", |sd| sd > 0.0 && sd <= 50.0);
const LENGTHSCALE: Requirement =
    Requirement::new("in kilometres, positive and at most 1000000", |km| {
        km > 0.0 && km <= 1e6
    });

struct Column {
    name: String,
    requirement: Requirement,
}

/// The file's rows as one chain of the `model`'s parameters, with the lengthscale held if asked.
pub fn read(
    files: &mut Inputs,
    path: &Path,
    model: &AirModel,
    held_lengthscale: Option<f64>,
) -> Result<Draws> {
    let mut variables = model.compiled.parameters();
    if held_lengthscale.is_some() {
        variables.push(Variable::scalar("ell"));
    }
    let columns = columns(&variables);
    let names: Vec<&str> = columns.iter().map(|column| &*column.name).collect();
    let table = files.table(path, &names)?;
    ensure_no_other_parameters(&table, &names)?;

    let mut values = Vec::new();
    for row in table.rows() {
        for column in &columns {
            values.push(row.number(&column.name, column.requirement)?);
        }
    }

    let draws = Draws::new(variables, vec![values])?;
    match held_lengthscale {
        Some(km) => Ok(draws.with_constant("ell", km)?),
        None => Ok(draws),
    }
}

fn columns(variables: &[Variable]) -> Vec<Column> {
    let mut columns = Vec::new();
    for variable in variables {
        let requirement = match variable.name() {
            "ell" => LENGTHSCALE,
            "eta" | "tau" => STANDARD_DEVIATION,
            _ => COEFFICIENT,
        };
        for name in variable.column_names() {
            columns.push(Column { name, requirement });
        }
    }
    columns
}

/// Draws with a year or an instrument that the sites lack were fitted to other data.
fn ensure_no_other_parameters(table: &Table, expected: &[&str]) -> Result<()> {
    let comparable = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
    let expected: Vec<String> = expected.iter().map(|name| comparable(name)).collect();
    for column in table.header() {
        let name = comparable(column);
        let is_parameter = name
            .split_once('[')
            .is_some_and(|(stem, _)| PARAMETERS.contains(&stem));
        ensure!(
            !is_parameter || expected.contains(&name),
            "{}: the column `{column}` is no parameter of the model of these sites, so the draws \
             were fitted to other data",
            table.path().display()
        );
    }
    Ok(())
}
