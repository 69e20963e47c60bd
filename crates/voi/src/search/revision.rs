//! The questions of those who run a network: what to close, what to move, and how many are enough.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use super::run::search;
use super::{Across, Terms};
use crate::field::Pick;
use crate::loss::Valuation;
use crate::{Error, Placement, Worth};

/// A change to a network of stations, and what it costs or gains.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// The stations that stay, in the order given.
    pub kept: Vec<usize>,
    /// Those that go.
    pub closed: Vec<usize>,
    /// The new sites.
    pub opened: Vec<usize>,
    /// What a round of readings from the network is worth as it stands.
    pub before: Worth,
    /// The same after the change.
    pub after: Worth,
    /// Their paired difference, which is negative for a loss.
    pub change: Worth,
}

/// What the first sites of one list are worth, for each number of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorthCurve {
    /// Each site adds the most of any in the list to those before it.
    pub sites: Vec<usize>,
    /// The worth of the first site, of the first two, and so on.
    pub worths: Vec<Worth>,
    /// The value of perfect information, which no number can exceed.
    pub ceiling: f64,
}

impl WorthCurve {
    /// The fewest sites that are worth at least `value`, if any number on the curve is.
    pub fn enough_for(&self, value: f64) -> Option<usize> {
        let reaches = |worth: &Worth| worth.value >= value;
        self.worths.iter().position(reaches).map(|at| at + 1)
    }

    /// The number whose worth most exceeds its cost, if a site costs this much in the loss's units.
    pub fn best_at_price(&self, price_per_site: f64) -> usize {
        let nets = (1..)
            .zip(&self.worths)
            .map(|(count, worth): (usize, _)| (count, worth.value - price_per_site * count as f64));
        nets.fold(
            (0, 0.0),
            |best, next| if next.1 > best.1 { next } else { best },
        )
        .0
    }
}

impl<L: Valuation> Placement<'_, L> {
    /// The `count` of today's `stations` that can close with the least loss.
    ///
    /// The stations are places of the field, and their worth is that of their *next* readings. So the
    /// field must be of a time to come, such as `GpFit::later_field` in `wherenext-gp-core` gives. On a
    /// field that their past readings have settled, closing any of them loses almost nothing.
    ///
    /// ```
    /// use wherenext_voi::{GaussianField, Placement, Precision};
    ///
    /// // Two of four stations along a river stand side by side.
    /// let river = GaussianField::new(&[0.0; 30], |a, b| 0.85_f64.powi((a - b) as i32))?;
    /// let problem = Placement::new(&river, Precision::everywhere(), 0.05)?;
    /// let stations = [4, 14, 15, 25];
    ///
    /// let fewer = problem.close(&stations, 1)?;
    /// assert!(matches!(fewer.closed[..], [14 | 15]) && fewer.change.value < 0.0);
    /// assert!(problem.relocate(&stations, 1)?.change.value > 0.0);
    /// # Ok::<(), wherenext_voi::Error>(())
    /// ```
    #[doc(alias("network thinning", "rationalisation"))]
    pub fn close(&self, stations: &[usize], count: usize) -> Result<Revision, Error> {
        check::count("count", count, 0..=stations.len())?;
        self.revise(
            stations,
            &Terms::new().count(stations.len() - count).most_new(0),
        )
    }

    /// The best move of up to `count` of today's `stations` to other candidates. See [`close`](Self::close).
    #[doc(alias = "move")]
    pub fn relocate(&self, stations: &[usize], count: usize) -> Result<Revision, Error> {
        self.revise(
            stations,
            &Terms::new().count(stations.len()).most_new(count),
        )
    }

    /// The best network within any `terms`, [starting from](Terms::starting_from) today's `stations`:
    /// under a smaller budget, say, with some stations required. See [`close`](Self::close).
    pub fn revise(&self, stations: &[usize], terms: &Terms) -> Result<Revision, Error> {
        let terms = terms.clone().starting_from(stations);
        let found = search(&[&self.problem], Across::Average, &terms)?;
        let chosen = found.market.picks(&found.offers);
        let sites: HashSet<usize> = chosen.iter().map(|pick| pick.site).collect();
        let (kept, closed) = stations.iter().partition(|site| sites.contains(site));
        let mut opened: Vec<usize> = chosen.iter().map(|pick| pick.site).collect();
        opened.retain(|site| !stations.contains(site));

        let pending: Vec<Pick> = terms.pending_picks().collect();
        let sets =
            [Vec::new(), Pick::each(stations), chosen].map(|set| [&pending[..], &set].concat());
        let values = self.problem.reported_values(&sets, None)?;
        Ok(Revision {
            kept,
            closed,
            opened,
            before: values.difference(1, 0)?,
            after: values.difference(2, 0)?,
            change: values.difference(2, 1)?,
        })
    }

    /// How many sites are enough: the worth of each number of them up to `most`, along one list.
    ///
    /// The list is the best `most` sites, so a smaller plan can be worth a little more than its start.
    /// [`choose`](Self::choose) that number once it is settled.
    ///
    /// For a mixture, each number takes as long as a [`joint_value`](Self::joint_value). For a long list,
    /// give [`joint_curve`](Self::joint_curve) a few sizes instead.
    ///
    /// ```
    /// use wherenext_voi::{GaussianField, Placement, Precision};
    ///
    /// let field = GaussianField::new(&[0.0; 40], |a, b| 0.9_f64.powi((a - b) as i32))?;
    /// let curve = Placement::new(&field, Precision::everywhere(), 0.1)?.worth_curve(10)?;
    /// assert_eq!(curve.enough_for(0.5 * curve.ceiling), Some(3));
    /// # Ok::<(), wherenext_voi::Error>(())
    /// ```
    #[doc(alias = "sample size")]
    pub fn worth_curve(&self, most: usize) -> Result<WorthCurve, Error> {
        let sites = self.choose(most)?.sites().to_vec();
        let sizes: Vec<usize> = (1..=sites.len()).collect();
        Ok(WorthCurve {
            worths: self.joint_curve(&sites, &sizes)?.values(),
            ceiling: self.evpi(),
            sites,
        })
    }
}
