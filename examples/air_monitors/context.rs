//! What every step of the analysis works from, and the placement problems that they pose.

use anyhow::Result;
use wherenext::io::Console;
use wherenext::mcmc::Fit;
use wherenext::numerics::stream::subseed;
use wherenext::traits::ProgressCallback;
use wherenext::voi::{
    FieldEnsemble, Noise, Placement, Plan, Published, Rescoring, Search, Shortcuts, Threshold,
};

use crate::model::{AirModel, CountyField};
use crate::options::{Extent, Options};
use crate::region::Region;

/// A county is undecided if its chance of being above the line is further than this from 0 and 1.
pub const UNDECIDED_MARGIN: f64 = 0.01;

/// The simulations behind a joint value, where a step asks for no other number.
const SIMULATIONS: usize = 800;
/// The whole country's field takes most of 3 GB, so fewer of its covariances are kept.
const WHOLE_COUNTRY_CACHE_BYTES: usize = 128 << 20;

// The study's shortcuts, which its two searches keep so that their lists compare with its own.
const READING_MIDPOINTS: usize = 16;
const SHIFT_MIDPOINTS: usize = 32;
const MEMBER_STRIDE: usize = 5;
const REACH_IN_LENGTHSCALES: f64 = 3.0;
const CANDIDATES_RESCORED: usize = 50;

pub struct Study<'a> {
    pub options: &'a Options,
    pub console: &'a Console,
    pub region: &'a Region,
    /// The counties that could get a monitor.
    pub candidates: &'a [usize],
    /// The people of each county.
    pub people: Vec<f64>,
    /// The people of each county that has no monitor, and 0 for the others.
    pub people_if_empty: Vec<f64>,
    progress: ProgressCallback<'a>,
}

impl<'a> Study<'a> {
    pub fn new(
        options: &'a Options,
        console: &'a Console,
        region: &'a Region,
        candidates: &'a [usize],
        progress: ProgressCallback<'a>,
    ) -> Self {
        let people_if_empty = region.of_counties(|county| {
            if county.monitored {
                0.0
            } else {
                county.population
            }
        });
        Self {
            options,
            console,
            region,
            candidates,
            people: region.of_counties(|county| county.population),
            people_if_empty,
            progress,
        }
    }

    /// Adds a line to the account.
    pub fn say(&self, line: impl std::fmt::Display) {
        self.console.say(line);
    }

    /// The entries that belong to candidates, out of one for each county.
    pub fn of_candidates(&self, values: &[f64]) -> Vec<f64> {
        self.candidates
            .iter()
            .map(|&county| values[county])
            .collect()
    }

    /// Fits a model, with random draws that belong to this `purpose` alone.
    pub fn fit(&self, model: &AirModel, purpose: &str) -> Result<Fit> {
        model.fit(subseed(self.options.seed, purpose), self.progress)
    }

    /// The decision that the options describe, counting these people.
    pub fn threshold(&self, people: &[f64]) -> Threshold {
        Threshold::above(self.options.line.ln()).weights(people)
    }

    /// The placement problem, with no shortcuts. `noise` is a neighbourhood monitor's.
    pub fn exact_problem<'f>(
        &self,
        field: &'f dyn FieldEnsemble,
        noise: &Noise,
    ) -> Result<Placement<'f>>
    where
        'a: 'f,
    {
        let sensor_noise = noise.scaled(self.options.noise_scale);
        let problem = Placement::new(field, self.threshold(&self.people), sensor_noise)?;
        Ok(problem
            .candidates(self.candidates)?
            .seed(self.options.seed)
            .simulations(SIMULATIONS)?
            .on_progress(self.progress))
    }

    /// The approximations under which the published lists were found.
    pub fn shortcuts(&self, air: &CountyField) -> Shortcuts {
        let points = self.region.of_counties(|county| county.km);
        Shortcuts::none()
            .reading_midpoints(READING_MIDPOINTS)
            .shift_midpoints(SHIFT_MIDPOINTS)
            .undecided_margin(UNDECIDED_MARGIN)
            .member_stride(MEMBER_STRIDE)
            .within(REACH_IN_LENGTHSCALES * air.lengthscale, &points)
    }

    /// The placement problem, with those approximations.
    pub fn published_problem<'f>(&self, air: &'f CountyField) -> Result<Published<'f>>
    where
        'a: 'f,
    {
        let exact = self.exact_problem(&air.field, &air.noise())?;
        let published = exact.shortcuts(self.shortcuts(air))?;
        if self.options.region == Extent::All {
            return Ok(published.memory_budget(WHOLE_COUNTRY_CACHE_BYTES));
        }
        Ok(published)
    }

    /// The search that assumes that each new monitor reads just what is expected.
    pub fn fixed_means(&self, problem: &Published<'_>) -> Result<Plan> {
        self.search_with_fixed_means(problem, false)
    }

    /// The same, with a check of its last pick against every candidate.
    pub fn audited_fixed_means(&self, problem: &Published<'_>) -> Result<Plan> {
        self.search_with_fixed_means(problem, true)
    }

    fn search_with_fixed_means(&self, problem: &Published<'_>, audit: bool) -> Result<Plan> {
        let rescoring = Rescoring::Best {
            count: CANDIDATES_RESCORED,
            audit,
        };
        Ok(problem.search(self.options.monitors, Search::FixedMeans, rescoring)?)
    }

    /// The search that allows for each reading to move the estimates.
    pub fn moving_means(&self, problem: &Published<'_>) -> Result<Plan> {
        Ok(problem.search(self.options.monitors, Search::MovingMeans, Rescoring::All)?)
    }
}
