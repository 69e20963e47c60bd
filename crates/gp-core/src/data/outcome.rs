//! One reading's likelihood, as a function of its latent value.

use wherenext_numerics::elementary::{exp, logistic, softplus};
use wherenext_numerics::gamma::ln_gamma;
use wherenext_numerics::normal;
use wherenext_numerics::optimize::root;
use wherenext_numerics::slice::{dot, map, softmax};

use super::scale::{NODES, NORMAL_RULE};

/// What a reading says about its latent value: the field, the trend and the nugget's scatter together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    /// It is the reading, give or take any known variance.
    Seen,
    /// It is below a limit.
    Below(f64),
    /// It is the log odds of a case.
    Binomial { cases: f64, tested: f64 },
    /// It is the log of the rate.
    Poisson { count: f64, exposure: f64 },
}

/// A normal belief about a latent value, once it has taken in a reading.
pub(crate) struct Update {
    /// The log probability of the reading.
    pub log_evidence: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Outcome {
    /// A rough latent value and its variance, from a count alone.
    pub fn empirical(self) -> Option<(f64, f64)> {
        match self {
            Self::Seen | Self::Below(_) => None,
            Self::Binomial { cases, tested } => {
                let [cases, others] = [cases + 0.5, tested - cases + 0.5];
                Some(((cases / others).ln(), 1.0 / cases + 1.0 / others))
            }
            Self::Poisson { count, exposure } => {
                Some((((count + 0.5) / exposure).ln(), 1.0 / (count + 0.5)))
            }
        }
    }

    /// Updates a normal belief with this `mean` and `variance`. A reading that is seen needs none.
    pub fn update(self, mean: f64, variance: f64) -> Option<Update> {
        match self {
            Self::Seen => None,
            Self::Below(limit) => Some(truncate(limit, mean, variance)),
            Self::Binomial { cases, tested } => {
                let constant =
                    ln_gamma(tested + 1.0) - ln_gamma(cases + 1.0) - ln_gamma(tested - cases + 1.0);
                let log_likelihood =
                    move |latent: f64| constant + cases * latent - tested * softplus(latent);
                let derivatives = |latent: f64| {
                    let chance = logistic(latent);
                    (cases - tested * chance, tested * chance * (1.0 - chance))
                };
                Some(self.integrate(mean, variance, log_likelihood, derivatives))
            }
            Self::Poisson { count, exposure } => {
                let constant = count * exposure.ln() - ln_gamma(count + 1.0);
                let log_likelihood =
                    move |latent: f64| constant + count * latent - exposure * exp(latent);
                let derivatives = |latent: f64| {
                    let expected = exposure * exp(latent.min(200.0));
                    (count - expected, expected)
                };
                Some(self.integrate(mean, variance, log_likelihood, derivatives))
            }
        }
    }

    /// Gauss-Hermite quadrature about the posterior's peak. `derivatives` gives the log likelihood's
    /// gradient and its curvature, downwards.
    fn integrate(
        self,
        mean: f64,
        variance: f64,
        log_likelihood: impl Fn(f64) -> f64,
        derivatives: impl Fn(f64) -> (f64, f64),
    ) -> Update {
        // The likelihood is log-concave, so the peak is no further off than its gradient would push
        // it. Nor is it far past the value that the reading alone suggests.
        const FURTHEST_PAST_READING: f64 = 50.0;
        let gradient = |latent: f64| derivatives(latent).0 - (latent - mean) / variance;
        let (suggested, noise) = self.empirical().unwrap_or((mean, variance));
        let reach = (suggested - mean).abs() + FURTHEST_PAST_READING;
        let far = mean + (variance * gradient(mean)).clamp(-reach, reach);
        let ends = [mean, far].map(|end| (end, gradient(end)));
        let peak = if ends[0].1 * ends[1].1 < 0.0 {
            root(
                gradient,
                ends[0],
                ends[1],
                1e-3 * variance.min(noise).sqrt(),
            )
        } else {
            far
        };
        let width = (derivatives(peak).1 + 1.0 / variance).sqrt().recip();

        let nodes = NORMAL_RULE.nodes();
        let mut weights: [f64; NODES] = std::array::from_fn(|node| nodes[node]);
        map(
            &mut weights,
            #[inline(always)]
            |node| {
                let latent = peak + width * node;
                let gap = latent - mean;
                log_likelihood(latent) + 0.5 * (node * node - gap * gap / variance)
            },
        );
        let log_total = softmax(&mut weights);
        for (weight, of_rule) in weights.iter_mut().zip(NORMAL_RULE.weights()) {
            *weight *= of_rule;
        }

        let mass: f64 = weights.iter().sum();
        let centre = dot(&weights, nodes) / mass;
        let squares: [f64; NODES] = std::array::from_fn(|node| (nodes[node] - centre).powi(2));
        Update {
            log_evidence: log_total + (mass * width / variance.sqrt()).ln(),
            mean: peak + width * centre,
            variance: width * width * dot(&weights, &squares) / mass,
        }
    }
}

/// The moments of a normal distribution that is cut off above `limit`.
fn truncate(limit: f64, mean: f64, variance: f64) -> Update {
    // Far in the tail the share that is kept is lost in rounding, but is never 0.
    const LEAST_SHARE_KEPT: f64 = 1e-6;
    let sd = variance.sqrt();
    let score = (limit - mean) / sd;
    let hazard = normal::log_cdf_derivative(score);
    Update {
        log_evidence: normal::log_cdf(score),
        mean: mean - sd * hazard,
        variance: variance * (1.0 - hazard * (hazard + score)).clamp(LEAST_SHARE_KEPT, 1.0),
    }
}
