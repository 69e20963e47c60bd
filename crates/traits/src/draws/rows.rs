//! Thinning and merging tables.

use super::error::DrawsError;
use super::table::Draws;
use crate::check;

impl Draws {
    /// One chain of `count` rows, evenly spaced through all chains. Fails if there are fewer.
    pub fn thin_to(&self, count: usize) -> Result<Self, DrawsError> {
        let mut sets = self.disjoint_sets(1, count)?;
        Ok(sets.remove(0))
    }

    /// `sets` tables of `count` rows each, evenly spaced through the chains and sharing no row.
    ///
    /// Fails if there are too few rows for that.
    pub fn disjoint_sets(&self, sets: usize, count: usize) -> Result<Vec<Self>, DrawsError> {
        check::count("sets", sets, 1..=usize::MAX)?;
        check::count("count", count, 1..=self.len() / sets)?;

        // Evenly spaced rows are dealt to the sets in turn, like cards.
        let rows: Vec<&[f64]> = self.rows().collect();
        let picks = count * sets;
        let mut tables = Vec::with_capacity(sets);
        for set in 0..sets {
            let mut chain = Vec::with_capacity(count * self.width);
            for pick in (set..picks).step_by(sets) {
                chain.extend_from_slice(rows[pick * rows.len() / picks]);
            }
            tables.push(Self::new(self.variables.clone(), vec![chain])?);
        }
        Ok(tables)
    }

    /// The chains of this table followed by those of `other`.
    pub fn merge(&self, other: &Self) -> Result<Self, DrawsError> {
        if self.variables != other.variables {
            return Err(DrawsError::DifferentVariables);
        }

        let mut chains = self.chains.to_vec();
        chains.extend_from_slice(&other.chains);
        Self::new(self.variables.clone(), chains)
    }
}
