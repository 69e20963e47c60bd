//! The value of one reading, for calls about a line.
//!
//! An area's probability is a martingale, and the loss of a fixed call is linear in it. So a reading
//! gains exactly nothing unless it flips the call, and the value is an integral over the readings
//! that do. The ends of that region are located, and the integral between them is a bivariate normal
//! probability in each member.

use wherenext_numerics::slice::{self, dot};
use wherenext_numerics::{bivariate, normal, optimize};

use super::forecast::Forecast;
use super::{Network, Row, Site, Update};
use crate::loss::Rule;
use crate::{Error, Placement, Threshold};

/// Flips are looked for at these steps, out to 6 standard deviations, past which lies a chance of 10⁻⁹.
const SCAN_STEP: f64 = 0.5;
const SCAN_STEPS: i32 = 12;

impl Placement<'_> {
    /// The expected value of one reading at each of the [candidates](Self::candidate_sites), over the
    /// whole mixture.
    ///
    /// The reading moves every member's field and reweights the members. The integral over it is
    /// converged: typically to a millionth of a place's weight, and to 10⁻⁴ of it for a reading without
    /// noise. Time grows as members × candidates × undecided places, so on a large map name the
    /// [`candidates`](Self::candidates) that you want to see. [`choose`](Self::choose) does not need this.
    ///
    /// ```
    /// use wherenext_voi::{GaussianField, Placement, Threshold};
    ///
    /// // A coin-toss call, and a reading as noisy as the field is uncertain: one error in four is left.
    /// let field = GaussianField::new(&[0.0], |_, _| 1.0)?;
    /// let values = Placement::new(&field, Threshold::above(0.0), 1.0)?.site_values()?;
    /// assert!((values[0] - 0.25).abs() < 1e-7);
    /// # Ok::<(), wherenext_voi::Error>(())
    /// ```
    pub fn site_values(&self) -> Result<Vec<f64>, Error> {
        let candidates = self.candidate_sites();
        let network = self.network();
        let valuer = SiteValuer::new(&self.loss.threshold, &network);
        let rows = |sites: &[usize], done| {
            self.problem.report(done, candidates.len())?;
            network.rows(sites)
        };
        let value = |update: &mut Update, site: &Site, row: &Row| {
            update.fill(&network, site, row, (0..network.places.len()).collect());
            valuer.value(update, &site.forecast)
        };
        network.map_sites(candidates, rows, value)
    }

    pub(super) fn network(&self) -> Network<'_> {
        Network::new(
            &self.problem.field,
            &self.loss.threshold,
            self.problem.undecided(),
        )
    }
}

/// Values sites against one state of a network.
pub(crate) struct SiteValuer {
    pub rule: Rule,
    /// For each area.
    pub weights: Vec<f64>,
    pub probabilities: Vec<f64>,
}

impl SiteValuer {
    pub fn new(threshold: &Threshold, network: &Network<'_>) -> Self {
        Self {
            rule: threshold.rule(),
            weights: network
                .places
                .iter()
                .map(|&place| threshold.weight(place))
                .collect(),
            probabilities: network.probabilities(),
        }
    }

    /// The value of the reading that `update` was filled for. It may drop areas from `update`.
    pub fn value(&self, update: &mut Update, forecast: &Forecast) -> f64 {
        if update.areas.is_empty() {
            return 0.0;
        }
        let steps = (-SCAN_STEPS..=SCAN_STEPS).map(|step| f64::from(step) * SCAN_STEP);
        let mut readings = forecast.at_scores(&steps.collect::<Vec<_>>());
        forecast.fill_gaps(&mut readings);
        let ends = [readings[0], readings[readings.len() - 1]];
        update.retain_flippable(forecast, ends, normal::quantile(self.rule.cutoff) as f32);

        let table = update.probabilities(forecast, &readings);
        let mut total = 0.0;
        for (at, &area) in update.areas.iter().enumerate() {
            let after = table[at..]
                .iter()
                .step_by(update.stride())
                .map(|&p| f64::from(p));
            let scan = readings.iter().copied().zip(after);
            let path = || Path::new(forecast, update.of_area(at));
            total += self.weights[area] * self.gain_from_flips(area, scan, path);
        }
        total
    }

    /// One area's gain, given a `scan` of readings with its probability after each.
    fn gain_from_flips<'a>(
        &self,
        area: usize,
        mut scan: impl Iterator<Item = (f64, f64)>,
        new_path: impl Fn() -> Path<'a>,
    ) -> f64 {
        let rule = self.rule;
        let sign = |probability: f64| if rule.flags(probability) { 1.0 } else { -1.0 };
        let Some(first) = scan.next() else { return 0.0 };

        let mut before = first;
        let mut gain = 0.0;
        let mut path = None;
        for next in scan {
            if sign(next.1) != sign(before.1) {
                let path: &mut Path<'_> = path.get_or_insert_with(&new_path);
                let tolerance = 1e-5 * path.forecast.finest_scale();
                let [low, high] = [before, next].map(|(value, p)| (value, p - rule.cutoff));
                let excess = |value| path.probability(value) - rule.cutoff;
                let crossing = optimize::root(excess, low, high, tolerance);
                gain += sign(next.1) * path.advantage_above(rule, crossing);
            }
            before = next;
        }

        // Each flip was counted from the call after the lowest reading, which may not be today's.
        if let Some(path) = &mut path
            && sign(first.1) != sign(self.probabilities[area])
        {
            gain += sign(first.1) * path.advantage_above(rule, f64::NEG_INFINITY);
        }
        gain
    }
}

/// One area's probability as a function of the reading, in double precision.
struct Path<'a> {
    forecast: &'a Forecast,
    intercepts: Vec<f64>,
    slopes: Vec<f64>,
    surprises: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Path<'a> {
    fn new(forecast: &'a Forecast, members: impl Iterator<Item = (f64, f64)>) -> Self {
        let (intercepts, slopes): (Vec<f64>, Vec<f64>) = members.unzip();
        Self {
            forecast,
            surprises: slopes.clone(),
            scratch: slopes.clone(),
            intercepts,
            slopes,
        }
    }

    fn probability(&mut self, value: f64) -> f64 {
        self.forecast.surprises(value, &mut self.surprises);
        self.forecast.posterior(&self.surprises, &mut self.scratch);
        let members = self.intercepts.iter().zip(&self.slopes);
        for (surprise, (intercept, slope)) in self.surprises.iter_mut().zip(members) {
            *surprise = intercept + slope * *surprise;
        }
        slice::normal_cdf(&mut self.surprises);
        dot(&self.surprises, &self.scratch)
    }

    /// What flagging the area saves, over all readings above `value`.
    fn advantage_above(&mut self, rule: Rule, value: f64) -> f64 {
        self.forecast.surprises(value, &mut self.surprises);
        let standardised = |(intercept, slope): (&f64, &f64)| {
            let scale = 1.0 / (1.0 + slope * slope).sqrt();
            (-intercept * scale, (slope * scale).clamp(-1.0, 1.0))
        };
        let members = self.intercepts.iter().zip(&self.slopes);
        let (limits, correlations): (Vec<f64>, Vec<f64>) = members.map(standardised).unzip();
        bivariate::upper_orthant(&self.surprises, &limits, &correlations, &mut self.scratch);
        slice::map(
            &mut self.surprises,
            #[inline(always)]
            |surprise| normal::cdf(-surprise),
        );

        let weights = &self.forecast.weights;
        rule.advantage(dot(&self.surprises, weights), dot(&self.scratch, weights))
    }
}
