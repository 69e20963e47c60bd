//! Pooling the variances that small samples give.
//!
//! Each area's *unit variance* is its sampling variance times its size. The true ones scatter about a
//! power of the size, as scaled inverse chi-squares, and each estimate is chi-square about its own. So
//! estimates follow an F distribution, whose parameters are fitted to them all. Each is then shrunk
//! towards the curve by its degrees of freedom, as in
//! [Smyth (2004)](https://doi.org/10.2202/1544-6115.1027).

use wherenext_numerics::elementary::{exp, logistic, softplus};
use wherenext_numerics::gamma::{digamma, ln_gamma};
use wherenext_numerics::optimize::Lbfgs;
use wherenext_numerics::stats::{mean, median};

/// The normal prior of each parameter, as a mean and a standard deviation:
/// - the log of the curve's level, over the estimates' median, about which little is assumed;
/// - its power of the size, which is 0 in simple random samples;
/// - the log of the true variances' degrees of freedom about it, so that they differ by about a third;
/// - the log odds of the share of an estimate's nominal degrees of freedom that it really has. That is
///   small if units come in clusters, or if the sizes count populations.
const PRIORS: [[f64; 2]; 4] = [[0.0, 5.0], [0.0, 0.1], [3.0, 1.0], [1.0, 2.5]];

/// The parameters are fitted to at most this many areas, evenly spaced.
const MOST_FITTED: usize = 5000;

/// An estimate this far below the median is taken at that, since a tie can leave it all but 0.
const LEAST_SHARE: f64 = 1e-3;

/// An area's estimate of its unit variance.
#[derive(Clone, Copy)]
pub(super) struct Estimated {
    pub variance: f64,
    pub size: f64,
    pub degrees_of_freedom: f64,
}

pub(super) struct Pool {
    /// The curve's level at a central size, its power, and the sizes that it was fitted between.
    level: f64,
    log_centre: f64,
    power: f64,
    sizes: [f64; 2],
    prior_degrees: f64,
    share_of_degrees: f64,
}

impl Pool {
    /// `None` if there are no estimates to pool.
    pub fn of(estimates: &[Estimated]) -> Option<Self> {
        let step = estimates.len().div_ceil(MOST_FITTED).max(1);
        let column = |part: fn(&Estimated) -> f64| -> Vec<f64> {
            estimates.iter().step_by(step).map(part).collect()
        };
        let variances = column(|own| own.variance);
        let sizes = column(|own| own.size);
        let degrees = column(|own| own.degrees_of_freedom);
        if variances.is_empty() {
            return None;
        }
        let typical = median(&variances);
        let log_centre = mean(&column(|own| own.size.ln()));

        let log_posterior = |parameters: &[f64], gradient: &mut [f64]| {
            let mut total = 0.0;
            for (at, [centre, sd]) in PRIORS.into_iter().enumerate() {
                let score = (parameters[at] - centre) / sd;
                total -= 0.5 * score * score;
                gradient[at] = -score / sd;
            }
            for (at, variance) in variances.iter().enumerate() {
                let log_variance = (variance / typical).max(LEAST_SHARE).ln();
                let log_size = sizes[at].ln() - log_centre;
                total +=
                    log_likelihood(parameters, [log_variance, log_size, degrees[at]], gradient);
            }
            total
        };
        let start = PRIORS.map(|[centre, _]| centre);
        let climb = Lbfgs {
            max_steps: 200,
            tolerance: 1e-9,
        };
        let best = climb.maximize(&start, log_posterior).ok()?.position;
        Some(Self {
            level: typical * best[0].exp(),
            log_centre,
            power: best[1],
            sizes: [f64::min, f64::max].map(|end| sizes.iter().copied().fold(sizes[0], end)),
            prior_degrees: best[2].exp(),
            share_of_degrees: logistic(best[3]),
        })
    }

    /// The unit variance of an area of this `size`, given any `own` estimate of it.
    pub fn variance(&self, size: f64, own: Option<Estimated>) -> f64 {
        let log_size = size.clamp(self.sizes[0], self.sizes[1]).ln() - self.log_centre;
        let curve = self.level * exp(self.power * log_size);
        let Some(own) = own else { return curve };
        let degrees = self.share_of_degrees * own.degrees_of_freedom;
        (self.prior_degrees * curve + degrees * own.variance) / (self.prior_degrees + degrees)
    }
}

/// The log density of one estimate's logarithm. Its gradient is added to `gradient`.
fn log_likelihood(
    parameters: &[f64],
    [log_variance, log_size, degrees]: [f64; 3],
    gradient: &mut [f64],
) -> f64 {
    // Half of each side's degrees of freedom are the shapes of a beta distribution.
    let share = logistic(parameters[3]);
    let own = 0.5 * share * degrees;
    let prior = 0.5 * exp(parameters[2]);
    let log_odds = log_variance - parameters[0] - parameters[1] * log_size + (own / prior).ln();
    let [log_below, log_above] = [-softplus(-log_odds), -softplus(log_odds)];

    let in_log_odds = own - (own + prior) * logistic(log_odds);
    let of_both = digamma(own + prior);
    gradient[0] -= in_log_odds;
    gradient[1] -= in_log_odds * log_size;
    gradient[2] += prior * (log_above + of_both - digamma(prior)) - in_log_odds;
    gradient[3] += (1.0 - share) * (own * (log_below + of_both - digamma(own)) + in_log_odds);
    own * log_below + prior * log_above + ln_gamma(own + prior) - ln_gamma(own) - ln_gamma(prior)
}
