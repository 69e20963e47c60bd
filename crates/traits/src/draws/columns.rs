//! Matching columns by name, and making tables of chosen columns.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::error::DrawsError;
use super::table::Draws;
use crate::check;
use crate::variable::Variable;

impl Draws {
    /// Builds a table from column names such as `level` and `slope[north]`, in any order.
    ///
    /// Columns that share the name before the bracket are gathered into one variable.
    pub fn from_columns(
        names: &[impl AsRef<str>],
        chains: Vec<Vec<f64>>,
    ) -> Result<Self, DrawsError> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let variables = gather_variables(&names);

        let scalars = names.into_iter().map(Variable::scalar).collect();
        let in_given_order = Self::new(scalars, chains)?;
        in_given_order.project(&variables)
    }

    /// The position in a row of each column of `variables`, matched by column name.
    ///
    /// A numbered variable of the same name and shape stands in for a labelled one, element by
    /// element, because formats such as Stan's have no labels.
    pub fn locate(&self, variables: &[Variable]) -> Result<Vec<usize>, DrawsError> {
        let first_columns = self.first_columns();
        // Naming every column is slow for a wide table, and often not needed.
        let columns_by_name = LazyCell::new(|| self.columns_by_name());

        let mut columns = Vec::new();
        for wanted in variables {
            let numbered = Variable::array(wanted.name(), &wanted.shape());
            if let Some(&first) = first_columns.get(&numbered) {
                columns.extend(first..first + wanted.width());
                continue;
            }

            for name in wanted.column_names() {
                match columns_by_name.get(&name) {
                    Some(&column) => columns.push(column),
                    None => return Err(DrawsError::Missing(name)),
                }
            }
        }
        Ok(columns)
    }

    /// A table of just `variables`, matched as in [`locate`](Self::locate).
    pub fn project(&self, variables: &[Variable]) -> Result<Self, DrawsError> {
        let columns = self.locate(variables)?;

        let mut chains = Vec::with_capacity(self.chains());
        for chain in self.chains.iter() {
            let mut kept = Vec::with_capacity(self.draws_per_chain() * columns.len());
            for row in chain.chunks_exact(self.width) {
                kept.extend(columns.iter().map(|&column| row[column]));
            }
            chains.push(kept);
        }
        Self::new(variables.to_vec(), chains)
    }

    /// A table of just the variables `names`.
    pub fn select(&self, names: &[&str]) -> Result<Self, DrawsError> {
        let mut variables = Vec::with_capacity(names.len());
        for &name in names {
            match self.find(name) {
                Some(variable) => variables.push(variable.clone()),
                None => return Err(DrawsError::Missing(name.into())),
            }
        }
        self.project(&variables)
    }

    /// The same table with one column held at `value` in every row, for a what-if.
    pub fn with_constant(mut self, column: &str, value: f64) -> Result<Self, DrawsError> {
        check::FINITE.one("value", value)?;
        let position = self.locate(&[Variable::scalar(column)])?[0];

        for chain in std::sync::Arc::make_mut(&mut self.chains) {
            for row in chain.chunks_exact_mut(self.width) {
                row[position] = value;
            }
        }
        Ok(self)
    }

    /// The position in a row at which each variable starts.
    fn first_columns(&self) -> HashMap<&Variable, usize> {
        let mut first_columns = HashMap::with_capacity(self.variables.len());
        let mut next = 0;
        for variable in &self.variables {
            first_columns.insert(variable, next);
            next += variable.width();
        }
        first_columns
    }

    fn columns_by_name(&self) -> HashMap<String, usize> {
        self.column_names().into_iter().zip(0..).collect()
    }
}

/// The variables that these column names describe, in the order in which each first appears.
fn gather_variables(column_names: &[&str]) -> Vec<Variable> {
    let mut labels_by_stem: HashMap<&str, Vec<&str>> = HashMap::new();
    for name in column_names {
        if let Some((stem, label)) = stem_and_label(name) {
            labels_by_stem.entry(stem).or_default().push(label);
        }
    }

    let mut variables = Vec::new();
    for &name in column_names {
        let Some((stem, _)) = stem_and_label(name) else {
            variables.push(Variable::scalar(name));
            continue;
        };
        // A stem's first column takes all of its labels, and leaves none for the later ones.
        if let Some(labels) = labels_by_stem.remove(stem) {
            variables.push(Variable::labelled(stem, labels));
        }
    }
    variables
}

/// Splits `slope[north]` into `slope` and `north`.
fn stem_and_label(column_name: &str) -> Option<(&str, &str)> {
    column_name.strip_suffix(']')?.split_once('[')
}
