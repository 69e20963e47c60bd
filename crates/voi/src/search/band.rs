use std::collections::{BTreeMap, BTreeSet};

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::check;

use crate::Error;

/// The number of sites that two lists share.
pub fn overlap(left: &[usize], right: &[usize]) -> usize {
    left.iter()
        .collect::<BTreeSet<_>>()
        .intersection(&right.iter().collect())
        .count()
}

/// The sites that several plans picked, each with the number that picked it.
///
/// The tail of a ranked list changes with the random draws and with the model. Search under each
/// defensible assumption, and report the band instead.
///
/// ```
/// let band = wherenext_voi::Band::of(&[[4, 7, 1], [7, 1, 9], [7, 2, 3]]);
/// assert_eq!(band.on_at_least(2), [1, 7]);
/// assert_eq!(band.lists_with(7), 3);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Band {
    counts: BTreeMap<usize, usize>,
}

impl Band {
    /// Counts the sites on `lists`, each at most once a list.
    pub fn of(lists: &[impl AsRef<[usize]>]) -> Self {
        let mut counts = BTreeMap::new();
        for site in lists
            .iter()
            .flat_map(|list| list.as_ref().iter().collect::<BTreeSet<_>>())
        {
            *counts.entry(*site).or_default() += 1;
        }
        Self { counts }
    }

    /// How many lists have `site`.
    pub fn lists_with(&self, site: usize) -> usize {
        self.counts.get(&site).copied().unwrap_or(0)
    }

    /// The sites on at least this many lists, in increasing order of index.
    pub fn on_at_least(&self, lists: usize) -> Vec<usize> {
        self.counts
            .iter()
            .filter(|&(_, &count)| count >= lists)
            .map(|(&site, _)| site)
            .collect()
    }

    /// `count` random sets of `size` different sites from the band. If they are worth nearly as much
    /// as the best plan, the exact choice within the band matters little.
    pub fn random_sets(
        &self,
        count: usize,
        size: usize,
        seed: u64,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let sites = self.on_at_least(1);
        check::count("size", size, 0..=sites.len())?;
        check::count("count", count, 0..=1_000_000)?;
        Ok((0..count)
            .map(|number| {
                sites
                    .sample(&mut stream(subseed(seed, "band"), number), size)
                    .copied()
                    .collect()
            })
            .collect())
    }
}
