//! The value of a whole set of readings, by simulating them.

mod calls;
mod conditioned;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use wherenext_numerics::stream::{categorical, standard_normal, stream, subseed};
use wherenext_traits::check;

use self::calls::Calls;
use self::conditioned::{Conditioned, Union};
use crate::error::in_order;
use crate::{Error, JointValues, Placement, Shortcuts, Worth};

/// Simulations are worked on this many at a time.
const BLOCK: usize = 32;

impl Placement<'_> {
    /// What readings at all of `sites` are worth together. They need not be candidates.
    ///
    /// Each simulation draws the readings jointly, updates and reweights every member on all of
    /// them, and makes the calls. It counts what the flipped calls save under that posterior, which
    /// has the same mean as the fall in expected loss and far less noise.
    pub fn joint_value(&self, sites: &[usize]) -> Result<Worth, Error> {
        Ok(self.joint_values(&[sites])?.values()[0])
    }

    /// The joint value of the first k `sites`, for each k in `sizes`. A set of any size sees the
    /// same readings at its sites, so steps along the curve are paired.
    pub fn joint_curve(&self, sites: &[usize], sizes: &[usize]) -> Result<JointValues, Error> {
        check::indices("sizes", sizes, sites.len() + 1)?;
        self.joint_values(&sizes.iter().map(|&size| &sites[..size]).collect::<Vec<_>>())
    }

    /// The joint value of each of `sets`, on common readings.
    pub fn joint_values(&self, sets: &[impl AsRef<[usize]>]) -> Result<JointValues, Error> {
        sets.iter().try_for_each(|set| self.check_sites(set.as_ref()))?;
        check::count("the number of sets, for this many simulations,", sets.len(), 0..=50_000_000 / self.simulations)?;
        let mut seen = std::collections::HashSet::new();
        let sites: Vec<usize> =
            sets.iter().flat_map(AsRef::as_ref).copied().filter(|&site| seen.insert(site)).collect();
        self.check_sites(&sites)?;
        let problem = self.clone().shortcuts(Shortcuts::none())?;
        let union = Union::new(&problem, sites)?;

        let (marginals, seed) = (&self.frame.marginals, subseed(self.seed, "joint value"));
        let simulate = |number| {
            let mut rng = stream(seed, number);
            let member = categorical(&mut rng, &marginals.weights);
            let field = union.factors[member].draw(&mut rng).into_iter().zip(&union.sites);
            field
                .map(|(gap, &site)| {
                    marginals.means[member][site] + gap + union.noise(member, site).sqrt() * standard_normal(&mut rng)
                })
                .collect()
        };
        let readings: Vec<Vec<f64>> = (0..self.simulations).into_par_iter().map(simulate).collect();

        let (done, total, mut samples) = (AtomicUsize::new(0), sets.len() * self.simulations, Vec::new());
        for set in sets {
            let conditioned = Conditioned::new(&union, set.as_ref())?;
            let calls = Calls::new(&problem, &conditioned);
            let gains = in_order(readings.par_chunks(BLOCK).map_init(Default::default, |scratch, block| {
                self.report(done.fetch_add(block.len(), Relaxed) + block.len(), total)?;
                Ok(calls.gains(block, scratch))
            }))?;
            samples.push(gains.concat());
        }
        Ok(JointValues { groups: calls::jackknife_groups(&problem), samples })
    }
}
