use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::{Belief, ProgressCallback, check};

use super::{Next, Policy, Replay, Replayed, Rules, Score, Survey};
use crate::error::report;
use crate::{Error, Outlook};

/// Enough to tell policies apart by a third of the spread between days.
const USUAL_REPLAYS: usize = 40;
const MOST_REPLAYS: usize = 1_000_000;
/// Draws of the whole field behind each replay's interval for the peak.
const DRAWS: usize = 200;
/// The probability of the intervals that are scored, and their half-width in standard deviations.
const INTERVAL_PROBABILITY: f64 = 0.9;
const INTERVAL_SDS: f64 = 1.645;

/// Tries policies on readings that were already taken, and scores them against a known truth.
///
/// A stop reveals one of its site's past readings, without replacement. A site with none left is
/// excluded. A replay's start, and the order in which each site gives up its readings, depend only
/// on the seed and the replay's number. So every policy meets the same luck, differences between
/// them are paired, and ranges of replays can be run apart.
///
/// ```
/// use wherenext_geo::StraightLines;
/// use wherenext_gp_core::{FieldPrior, Kernel, OnlineBelief};
/// use wherenext_voi::Threshold;
/// use wherenext_voi::survey::{Budget, Random, Replays, Rules, Straddle};
///
/// // A simulated transect, with three past readings at each site.
/// let sites: Vec<[f64; 2]> = (0..60).map(|km| [f64::from(km), 0.0]).collect();
/// let truth: Vec<f64> = sites.iter().map(|[km, _]| (km / 6.0).sin()).collect();
/// let readings: Vec<[f64; 3]> = truth.iter().map(|truth| [truth - 0.1, *truth, truth + 0.1]).collect();
///
/// let travel = StraightLines::between(&sites)?;
/// let rules = Rules::new(&travel, Threshold::above(0.5), Budget::stops(12))?;
/// let belief = OnlineBelief::new(FieldPrior::new(Kernel::Matern52, &sites, 1.0, 12.0, [0.0, 1.0]), 0.01)?;
///
/// let replays = Replays::new(&rules, &truth, &readings)?;
/// let aimed = replays.run(&belief, &Straddle::Nearby)?;
/// let aimless = replays.run(&belief, &Random)?;
/// let saved = aimless.minus(&aimed, |replay| replay.score.loss)?;
/// assert!(saved.value > 2.0 * saved.standard_error);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Replays<'a> {
    rules: &'a Rules<'a>,
    truth: &'a [f64],
    readings: Vec<&'a [f64]>,
    numbers: Range<usize>,
    seed: u64,
    start: Option<usize>,
    found_within: f64,
    curves: bool,
    progress: Option<ProgressCallback<'a>>,
}

impl std::fmt::Debug for Replays<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replays")
            .field("numbers", &self.numbers)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl<'a> Replays<'a> {
    /// Forty replays with seed 0. Each site has its `truth`, and a list of `readings`, which may be empty.
    pub fn new(
        rules: &'a Rules<'a>,
        truth: &'a [f64],
        readings: &'a [impl AsRef<[f64]>],
    ) -> Result<Self, Error> {
        check::length("truth", truth.len(), rules.sites())?;
        check::FINITE.all("truth", truth)?;
        check::length("readings", readings.len(), rules.sites())?;
        let readings: Vec<&[f64]> = readings.iter().map(AsRef::as_ref).collect();
        for of_site in &readings {
            check::FINITE.all("a site's readings", of_site)?;
        }
        Ok(Self {
            rules,
            truth,
            readings,
            numbers: 0..USUAL_REPLAYS,
            seed: 0,
            start: None,
            found_within: 0.0,
            curves: false,
            progress: None,
        })
    }

    /// Sets which replays to run, such as `0..200`; up to a million.
    pub fn numbers(self, numbers: Range<usize>) -> Result<Self, Error> {
        check::count("the number of replays", numbers.len(), 1..=MOST_REPLAYS)?;
        Ok(Self { numbers, ..self })
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts every replay at `site`. By default they take all the sites in turn, in a random order.
    pub fn start(self, site: usize) -> Self {
        Self {
            start: Some(site),
            ..self
        }
    }

    /// Counts the peak as found from this travel cost away; 0 by default.
    pub fn found_within(self, cost: f64) -> Result<Self, Error> {
        Ok(Self {
            found_within: check::NON_NEGATIVE.one("cost", cost)?,
            ..self
        })
    }

    /// Sets whether to score after every stop, and not only the last.
    pub fn curves(self, curves: bool) -> Self {
        Self { curves, ..self }
    }

    /// Reports each replay to `callback`, which can cancel.
    pub fn on_progress(self, callback: ProgressCallback<'a>) -> Self {
        Self {
            progress: Some(callback),
            ..self
        }
    }

    /// Replays `policy` from `belief`, in parallel.
    pub fn run<B: Belief + Clone>(
        &self,
        belief: &B,
        policy: &(impl Policy + Sync),
    ) -> Result<Replayed, Error> {
        self.run_with(belief, |_| Ok(policy))
    }

    /// Likewise, with a policy made for each replay from that replay's own seed, so that a random
    /// design can differ between them.
    pub fn run_with<B: Belief + Clone, P: Policy, E: From<Error> + Send>(
        &self,
        belief: &B,
        policy: impl Fn(u64) -> Result<P, E> + Sync,
    ) -> Result<Replayed, E> {
        let mut starts: Vec<usize> = (0..self.truth.len()).collect();
        starts.shuffle(&mut stream(subseed(self.seed, "starts"), 0));
        let begun = AtomicUsize::new(0);
        let one = |number: usize| {
            report(
                self.progress,
                begun.fetch_add(1, Relaxed),
                self.numbers.len(),
            )?;
            let start = self.start.unwrap_or(starts[number % starts.len()]);
            let seed = stream(subseed(self.seed, "replay"), number).next_u64();
            let survey = Survey::new(belief.clone(), self.rules, start)?.seed(seed);
            Ok(self.replay(survey, &policy(seed)?)?)
        };
        let replays: Vec<Result<Replay, E>> = self
            .numbers
            .clone()
            .into_par_iter()
            .with_max_len(1)
            .map(one)
            .collect();
        Ok(Replayed {
            replays: replays.into_iter().collect::<Result<_, _>>()?,
        })
    }

    fn replay<B: Belief>(
        &self,
        mut survey: Survey<'_, B>,
        policy: &impl Policy,
    ) -> Result<Replay, Error> {
        for (site, readings) in self.readings.iter().enumerate() {
            if readings.is_empty() {
                survey.exclude(site)?;
            }
        }
        let seed = subseed(survey.logbook.seed, "readings");
        let mut unread = HashMap::new();
        let mut curve = Vec::new();
        let end = loop {
            let site = match survey.ask(policy)? {
                Next::Go { site, .. } => site,
                Next::Done(end) => break end,
            };
            let (left, rng) = unread
                .entry(site)
                .or_insert_with(|| (self.readings[site].to_vec(), stream(seed, site)));
            let reading = left.swap_remove(rng.random_range(0..left.len()));
            survey.tell(site, reading)?;
            if left.is_empty() {
                survey.exclude(site)?;
            }
            if self.curves {
                curve.push(self.score(&survey, &survey.outlook()?)?);
            }
        };
        let findings = survey.findings(DRAWS)?;
        let peak_interval = findings.peak_interval(INTERVAL_PROBABILITY)?;
        let peak = survey.peak_of(self.truth);
        Ok(Replay {
            score: self.score(&survey, &findings.outlook)?,
            found_by_draws: self.is_near(findings.hotspots.by_draws, peak),
            peak_covered: (peak_interval[0]..=peak_interval[1]).contains(&self.truth[peak]),
            weights: survey.belief.weights().unwrap_or_default().to_vec(),
            logbook: survey.logbook,
            peak_interval,
            end,
            curve,
        })
    }

    fn is_near(&self, site: usize, peak: usize) -> bool {
        self.rules
            .travel
            .cost(site, peak)
            .is_some_and(|cost| cost <= self.found_within)
    }

    fn score<B: Belief>(&self, survey: &Survey<'_, B>, outlook: &Outlook) -> Result<Score, Error> {
        let peak = survey.peak_of(self.truth);
        let declared = survey.peak_of(&outlook.means);
        let threshold = &self.rules.threshold;
        let mistakes = threshold.mistakes(&outlook.flagged, self.truth)?;

        let on_latent_scale = |&value: &f64| survey.belief.latent_value(value);
        let latent_truth: Vec<f64> = self.truth.iter().map(on_latent_scale).collect();
        check::FINITE.all("the truth, on the belief's scale", &latent_truth)?;
        let is_covered = |&site: &usize| {
            (latent_truth[site] - outlook.means[site]).abs() < INTERVAL_SDS * outlook.sds[site]
        };
        let covered = (0..self.truth.len()).filter(is_covered).count();
        Ok(Score {
            stops: survey.logbook.visits.len(),
            travelled: survey.travelled(),
            found: self.is_near(declared, peak),
            found_by_reading: survey
                .site_of_peak_reading()
                .is_some_and(|site| self.is_near(site, peak)),
            shortfall: (self.truth[peak] - self.truth[declared]).abs(),
            missed: mistakes.missed,
            false_alarms: mistakes.false_alarms,
            loss: mistakes.loss,
            coverage: covered as f64 / self.truth.len() as f64,
            level_error: (mean(&outlook.means) - mean(&latent_truth)).abs(),
        })
    }
}
