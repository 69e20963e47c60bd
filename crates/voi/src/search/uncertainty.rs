//! Choosing by uncertainty alone, and measuring how much of it readings remove.

use wherenext_traits::check;

use crate::field::{Conditioning, Gaussian, Pick, Readings};
use crate::loss::Valuation;
use crate::value::POOLED_MEMBERS;
use crate::{Error, Objective, Placement, Plan, Rescoring};

/// A map is taken this many places at a time.
const PLACES_AT_ONCE: usize = 16_384;

struct Uncertainty<'a> {
    gaussian: Gaussian<'a>,
    scales: &'a [f64],
    /// The conditioning covers these places, which are the candidates in order.
    places: Vec<usize>,
    picked: Vec<usize>,
    conditioning: Conditioning<f32>,
}

impl Objective for Uncertainty<'_> {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let scaled_sd = |&site: &usize| {
            let at = self.places.partition_point(|&place| place < site);
            let left = 1.0 - f64::from(self.conditioning.explained()[at]);
            self.scales[site] * (self.gaussian.variances[site] * left).sqrt()
        };
        Ok(sites.iter().map(scaled_sd).collect())
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        let signal = |site: usize| self.gaussian.signal(Pick::at(site));
        let correlations = self.gaussian.correlations(&[site], &self.places)?;
        let with_pick = |&other: &usize| {
            let at = self.places.partition_point(|&place| place < other);
            signal(site) * signal(other) * correlations[at]
        };
        let with_earlier = |_| self.picked.iter().map(with_pick).collect();
        let own = signal(site);
        let row: Vec<f32> = correlations.iter().map(|x| (own * x) as f32).collect();
        self.conditioning.extend(1, with_earlier, &row);
        self.picked.push(site);
        Ok(())
    }
}

impl<L: Valuation> Placement<'_, L> {
    /// The usual rule of thumb, for comparison: each pick is the candidate whose standard deviation,
    /// given the picks before it, is the largest once multiplied by that place's entry of `scales`.
    /// The plan's gains are those products. A mixture is taken as one Gaussian.
    pub fn most_uncertain(&self, count: usize, scales: &[f64]) -> Result<Plan, Error> {
        check::length("scales", scales.len(), self.problem.field.places())?;
        check::NON_NEGATIVE.all("scales", scales)?;
        let mut places = self.candidate_sites().to_vec();
        places.sort_unstable();
        check::memory(
            format_args!("ranking {count} of {} candidates", places.len()),
            &[8, count.min(places.len()), places.len()],
            "use fewer",
        )?;

        let uncertainty = Uncertainty {
            gaussian: self.problem.field.pooled(POOLED_MEMBERS),
            scales,
            conditioning: Conditioning::new(places.len()),
            places,
            picked: Vec::new(),
        };
        self.problem.greedy(uncertainty, count, Rescoring::All, 0.0)
    }

    /// The share of each place's variance that readings at `sites` would remove. A mixture is taken as
    /// one Gaussian.
    pub fn variance_removed(&self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        self.problem.check_sites(sites)?;
        let pooled = self.problem.field.pooled(POOLED_MEMBERS);
        let positions: Vec<usize> = (0..sites.len()).collect();
        let mut shares = Vec::new();
        for some in Vec::from_iter(0..self.problem.field.places()).chunks(PLACES_AT_ONCE) {
            let readings = Readings::new(&pooled, &Pick::each(sites), some)?;
            shares.extend(readings.condition(&positions).explained());
        }
        Ok(shares)
    }
}
