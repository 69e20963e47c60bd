//! The error of a new reading about the real value at its place.

use wherenext_numerics::elementary::{exp, logistic};
use wherenext_numerics::stats::median;

use crate::Places;
use crate::data::{Data, Outcome, Scale};

/// A count is taken as a normal reading of the latent value, with the inverse of its expected Fisher
/// information for a variance.
#[derive(Debug, Clone)]
pub(super) enum Sampling {
    /// The median of the readings' known variances.
    Known(f64),
    Binomial(Exposures),
    Poisson(Exposures),
}

/// The number tested, or the exposure, at each place.
#[derive(Debug, Clone)]
pub(super) enum Exposures {
    Given(Vec<f64>),
    /// The median of the readings'.
    Typical(f64),
}

/// Keeps the variance finite where a case is all but impossible.
const LEAST_INFORMATION: f64 = 1e-50;

impl Sampling {
    pub fn of(data: &Data, places: &Places) -> Self {
        let rows = data.quantities[0].clone();
        if !data.is_counted() {
            return Self::Known(median(&data.known_variances[rows]));
        }
        let exposure = |outcome: &Outcome| match *outcome {
            Outcome::Binomial { tested, .. } => Some(tested),
            Outcome::Poisson { exposure, .. } => Some(exposure),
            Outcome::Seen | Outcome::Below(_) => None,
        };
        let of_readings: Vec<f64> = data.outcomes[rows].iter().filter_map(exposure).collect();
        let exposures = match &places.exposures {
            Some(given) => Exposures::Given(given.clone()),
            None => Exposures::Typical(median(&of_readings)),
        };
        if data.scale == Scale::Logit {
            Self::Binomial(exposures)
        } else {
            Self::Poisson(exposures)
        }
    }

    /// The error's variance at a `place` whose latent value has this `mean` and `variance`.
    pub fn variance(&self, place: usize, mean: f64, variance: f64) -> f64 {
        let (exposures, per_exposure) = match self {
            Self::Known(known) => return *known,
            Self::Poisson(exposures) => (exposures, exp(mean + 0.5 * variance)),
            Self::Binomial(exposures) => {
                // The logistic curve averaged over a normal is nearly a flatter logistic curve.
                let flattening = (1.0 + std::f64::consts::FRAC_PI_8 * variance)
                    .sqrt()
                    .recip();
                let log_odds = flattening * mean;
                (
                    exposures,
                    flattening * logistic(log_odds) * logistic(-log_odds),
                )
            }
        };
        let exposure = match exposures {
            Exposures::Given(each) => each[place],
            Exposures::Typical(typical) => *typical,
        };
        (exposure * per_exposure).max(LEAST_INFORMATION).recip()
    }
}
