//! Labels, such as those of areas, strata or clusters, as numbers.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use crate::Error;

/// The distinct labels in increasing order, and each unit's position among them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Grouping {
    pub labels: Vec<String>,
    pub of_unit: Vec<usize>,
}

impl Grouping {
    pub fn of(labels: &[impl Hash + Ord + ToString]) -> Self {
        // Number the labels as they come, so that only the distinct ones need sorting.
        let mut numbers = HashMap::new();
        let mut of_unit = Vec::with_capacity(labels.len());
        for label in labels {
            let next = numbers.len();
            of_unit.push(*numbers.entry(label).or_insert(next));
        }

        let mut distinct = Vec::from_iter(numbers);
        distinct.sort_unstable();
        let mut positions = vec![0; distinct.len()];
        for (position, &(_, number)) in distinct.iter().enumerate() {
            positions[number] = position;
        }
        for group in &mut of_unit {
            *group = positions[*group];
        }
        let labels = distinct.iter().map(|(label, _)| label.to_string());
        Self {
            labels: labels.collect(),
            of_unit,
        }
    }

    pub fn check(&self, argument: &'static str, units: usize) -> Result<(), Error> {
        check::length(argument, self.of_unit.len(), units)?;
        check::indices(argument, &self.of_unit, self.labels.len())?;
        Ok(())
    }

    /// Some `units` in order of their groups, by a stable counting sort.
    pub fn sort(&self, units: &[usize]) -> Vec<usize> {
        let mut starts = vec![0; self.labels.len() + 1];
        for &unit in units {
            starts[self.of_unit[unit] + 1] += 1;
        }
        for group in 1..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut sorted = vec![0; units.len()];
        for &unit in units {
            let next = &mut starts[self.of_unit[unit]];
            sorted[*next] = unit;
            *next += 1;
        }
        sorted
    }
}

/// Each label's position in the list of all areas. Fails if one is listed twice.
pub(super) fn positions(all_areas: &[String]) -> Result<HashMap<&str, usize>, Error> {
    check::not_empty("all_areas", all_areas)?;
    let mut positions = HashMap::with_capacity(all_areas.len());
    for (index, label) in all_areas.iter().enumerate() {
        if positions.insert(label.as_str(), index).is_some() {
            return Err(Error::Label {
                argument: "all_areas",
                index,
                label: label.clone(),
                problem: "is listed twice",
            });
        }
    }
    Ok(positions)
}

/// The error for a sampled area that the list of all areas lacks.
pub(super) fn unlisted(index: usize, label: &str) -> Error {
    Error::Label {
        argument: "areas",
        index,
        label: label.into(),
        problem: "is not in `all_areas`",
    }
}
