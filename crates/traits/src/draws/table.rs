//! The table itself: building it, and reading its rows and columns.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::error::DrawsError;
use crate::check;
use crate::variable::Variable;

/// A table of named random draws: a row per draw, in chains of equal length.
///
/// Where rows are numbered or listed, the first chain's come first. A clone shares the rows, so it is cheap.
///
/// ```
/// use wherenext_traits::{Draws, Variable};
///
/// let variables = vec![Variable::scalar("level"), Variable::vector("effect", 2)];
/// let chains = vec![vec![2.0, 0.1, 0.3], vec![2.2, 0.2, 0.4]];
/// let draws = Draws::new(variables, chains)?;
///
/// assert_eq!(draws.column("level")?, [2.0, 2.2]);
/// assert_eq!(draws.variable("effect")?, [[0.1, 0.3], [0.2, 0.4]]);
/// # Ok::<(), wherenext_traits::DrawsError>(())
/// ```
#[doc(alias = "trace", alias = "samples", alias = "InferenceData")]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Draws {
    pub(super) variables: Vec<Variable>,
    /// Each chain's rows, laid end to end.
    #[serde(serialize_with = "write_chains")]
    pub(super) chains: Arc<Vec<Vec<f64>>>,
    #[serde(skip_serializing)]
    pub(super) width: usize,
}

fn write_chains<S: Serializer>(
    chains: &Arc<Vec<Vec<f64>>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    crate::non_finite::serialize(&**chains, serializer)
}

#[derive(Deserialize)]
struct Unchecked {
    variables: Vec<Variable>,
    #[serde(with = "crate::non_finite")]
    chains: Vec<Vec<f64>>,
}

impl TryFrom<Unchecked> for Draws {
    type Error = DrawsError;

    fn try_from(raw: Unchecked) -> Result<Self, DrawsError> {
        Self::new(raw.variables, raw.chains)
    }
}

impl Draws {
    /// Builds a table from each chain's rows, laid end to end.
    ///
    /// Fails without a column or a chain, on a repeated name, or if the chains are ragged.
    pub fn new(variables: Vec<Variable>, chains: Vec<Vec<f64>>) -> Result<Self, DrawsError> {
        let width = check::count("columns", Variable::total_width(&variables), 1..=usize::MAX)?;
        check::not_empty("chains", &chains)?;

        let whole_rows = chains[0].len() / width;
        for chain in &chains {
            check::length("a chain", chain.len(), whole_rows * width)?;
        }
        check_names_are_distinct(&variables)?;

        Ok(Self {
            variables,
            chains: Arc::new(chains),
            width,
        })
    }

    /// The variables, in column order.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The name of each column.
    pub fn column_names(&self) -> Vec<String> {
        self.variables
            .iter()
            .flat_map(Variable::column_names)
            .collect()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    /// The number of rows in each chain.
    pub fn draws_per_chain(&self) -> usize {
        self.chains[0].len() / self.width
    }

    /// The number of rows in all chains together.
    pub fn len(&self) -> usize {
        self.chains() * self.draws_per_chain()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every row.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.chains
            .iter()
            .flat_map(|chain| chain.chunks_exact(self.width))
    }

    /// One row, if there are that many.
    #[inline]
    pub fn row(&self, row: usize) -> Option<&[f64]> {
        let mut start = row.checked_mul(self.width)?;
        for chain in self.chains.iter() {
            if start < chain.len() {
                return Some(&chain[start..start + self.width]);
            }
            start -= chain.len();
        }
        None
    }

    /// The columns that the variable `name` takes in a row.
    pub fn range_of(&self, name: &str) -> Result<Range<usize>, DrawsError> {
        let mut start = 0;
        for variable in &self.variables {
            let end = start + variable.width();
            if variable.name() == name {
                return Ok(start..end);
            }
            start = end;
        }
        Err(DrawsError::Missing(name.into()))
    }

    /// Every draw of one column, such as `level` or `slope[north]`.
    pub fn column(&self, name: &str) -> Result<Vec<f64>, DrawsError> {
        let missing = || DrawsError::Missing(name.into());
        let bracket = name.find('[').unwrap_or(name.len());
        let (stem, subscript) = name.split_at(bracket);

        let variable = self.find(stem).ok_or_else(missing)?;
        let element = variable.element_at(subscript).ok_or_else(missing)?;
        let column = self.range_of(stem)?.start + element;
        Ok(self.rows().map(|row| row[column]).collect())
    }

    /// Every draw of one variable, each as a slice of its elements.
    pub fn variable(&self, name: &str) -> Result<Vec<&[f64]>, DrawsError> {
        let range = self.range_of(name)?;
        Ok(self.rows().map(|row| &row[range.clone()]).collect())
    }

    /// Gives up the variables and each chain's rows, as [`new`](Self::new) takes them.
    pub fn into_parts(self) -> (Vec<Variable>, Vec<Vec<f64>>) {
        (self.variables, Arc::unwrap_or_clone(self.chains))
    }

    pub(super) fn find(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|own| own.name() == name)
    }
}

/// Requires that no two variables share a name, and that no variable repeats a label.
fn check_names_are_distinct(variables: &[Variable]) -> Result<(), DrawsError> {
    let mut names = HashSet::new();
    for variable in variables {
        let name = variable.name();
        if !names.insert(name) {
            return Err(DrawsError::Duplicate(name.into()));
        }

        let mut labels = HashSet::new();
        for label in variable.labels().unwrap_or_default() {
            if !labels.insert(label) {
                return Err(DrawsError::Duplicate(format!("{name}[{label}]")));
            }
        }
    }
    Ok(())
}
