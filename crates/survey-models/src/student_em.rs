use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::{self, dot, sum};
use wherenext_numerics::{optimize, student};
use wherenext_traits::{NoiseModel, check};

use crate::Error;
use crate::basis::Basis;

/// Past these degrees of freedom, the t distribution is taken as normal.
const MOST_DEGREES: f64 = 1e6;

/// The fewest degrees of freedom that are tried. With fewer, even a few ties collapse the scale.
const FEWEST_DEGREES: f64 = 0.2;

/// The degrees of freedom start here: tails heavy enough to resist outliers, with a finite variance.
const STARTING_DEGREES: f64 = 4.0;

/// The logarithm of the degrees of freedom is found to within this, far inside its standard error.
const DEGREES_TOLERANCE: f64 = 1e-9;

/// Noise with fewer degrees of freedom has a huge variance or none, and starts with the one it has here.
const FEWEST_DEGREES_FOR_VARIANCE: f64 = 2.1;

/// EM converges linearly, and near a collapse only creeps, so it is stopped after this many steps.
const MOST_STEPS: usize = 2000;

/// A gain in log likelihood below this, for each value, is near rounding, and ends the fit.
const LEAST_GAIN: f64 = 1e-13;

/// A scale has collapsed if it is below this share of the fitted values' size, and so mere rounding.
const LEAST_RELATIVE_SCALE: f64 = 1e-12;

/// It has also collapsed below this, where its square is near underflow.
const LEAST_SCALE: f64 = 1e-100;

/// Fits a location, or a regression, with Student-t errors, so that outliers lose their weight
/// (Lange, Little and Taylor 1989).
///
/// Each step is EM for the coefficients and the scale, and then maximises the likelihood itself over
/// the degrees of freedom (Liu and Rubin 1995). The likelihood never falls.
///
/// ```
/// use wherenext_survey_models::StudentEm;
///
/// let fit = StudentEm::new(&[9.8, 10.3, 10.1, 9.6, 10.2, 55.0]).freedom(3.0).fit()?;
/// assert!((fit.coefficients[0] - 10.0).abs() < 0.1 && fit.weights[5] < 0.001);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias("robust regression", "ECME"))]
#[must_use]
pub struct StudentEm {
    values: Vec<f64>,
    covariates: Vec<(String, Vec<f64>)>,
    freedom: Option<f64>,
}

/// How a [`StudentEm`] fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// At a peak of the likelihood.
    Converged,
    /// The tails are no heavier than normal, so this is least squares, with 10⁶ degrees of freedom.
    GaussianLimit,
    /// So many values are tied, or fitted exactly, that the scale falls to 0 and the likelihood has no peak.
    Collapsed,
    /// It was still creeping upwards after 2,000 steps.
    OutOfSteps,
}

/// The result of [`StudentEm`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StudentFit {
    /// The location or intercept, and then each covariate's coefficient.
    pub coefficients: Vec<f64>,
    /// The errors' scale.
    pub scale: f64,
    /// Their degrees of freedom.
    pub freedom: f64,
    /// Each value's weight: about 1 for an ordinary one, and near 0 for an outlier.
    pub weights: Vec<f64>,
    /// The log likelihood after each step.
    pub log_likelihoods: Vec<f64>,
    /// How it ended.
    pub outcome: Outcome,
}

/// The log likelihood of standardised residuals.
fn log_likelihood(standardised: &[f64], degrees_of_freedom: f64) -> f64 {
    let mut densities = standardised.to_vec();
    student::log_density_in_place(&mut densities, degrees_of_freedom);
    sum(&densities)
}

/// The E step: each residual's expected precision, relative to the scale's.
fn weights(standardised: &[f64], degrees_of_freedom: f64) -> Vec<f64> {
    let weight = |z: &f64| (degrees_of_freedom + 1.0) / (degrees_of_freedom + z * z);
    standardised.iter().map(weight).collect()
}

fn weighted_root_mean_square(values: &[f64], weights: &[f64]) -> f64 {
    let pairs = values.iter().zip(weights);
    let squares: f64 = pairs.map(|(value, weight)| weight * value * value).sum();
    (squares / sum(weights)).sqrt()
}

/// The mean log likelihood's derivative in the degrees of freedom, times their square so that it does
/// not vanish in the normal limit.
fn scaled_gradient(standardised: &[f64], degrees_of_freedom: f64) -> f64 {
    let ratio = |z: &f64| z * z / degrees_of_freedom;
    let mut ratios: Vec<f64> = standardised.iter().map(ratio).collect();
    let weighted_sum = dot(&ratios, &weights(standardised, degrees_of_freedom));
    slice::ln_1p(&mut ratios);
    let of_kernel = 0.5 * (weighted_sum - sum(&ratios)) / ratios.len() as f64;
    let gradient = student::log_peak_derivative(degrees_of_freedom) + of_kernel;
    degrees_of_freedom * degrees_of_freedom * gradient
}

/// The degrees of freedom at which the likelihood peaks, or `current` if that is no better.
fn best_degrees_of_freedom(standardised: &[f64], current: f64) -> f64 {
    let gradient = |log_degrees: f64| scaled_gradient(standardised, log_degrees.exp());
    let [low, high] = [FEWEST_DEGREES.ln(), MOST_DEGREES.ln()];
    let [at_low, at_high] = [low, high].map(gradient);
    let found = if at_low > 0.0 && at_high < 0.0 {
        optimize::root(gradient, (low, at_low), (high, at_high), DEGREES_TOLERANCE).exp()
    } else if at_high < 0.0 {
        FEWEST_DEGREES
    } else {
        MOST_DEGREES
    };
    if log_likelihood(standardised, found) >= log_likelihood(standardised, current) {
        found
    } else {
        current
    }
}

impl StudentEm {
    /// Fits the location, scale and degrees of freedom of `values`.
    pub fn new(values: &[f64]) -> Self {
        Self {
            values: values.to_vec(),
            covariates: Vec::new(),
            freedom: None,
        }
    }

    /// Adds a covariate.
    pub fn covariate(mut self, name: &str, values: &[f64]) -> Self {
        self.covariates.push((name.into(), values.to_vec()));
        self
    }

    /// Holds the degrees of freedom, instead of estimating them from 0.2 up.
    #[doc(alias("degrees of freedom", "df"))]
    pub fn freedom(self, freedom: f64) -> Self {
        Self {
            freedom: Some(freedom),
            ..self
        }
    }

    /// Runs the fit. Fails on a value that is not finite, a covariate that repeats others, or no more
    /// values than coefficients.
    pub fn fit(&self) -> Result<StudentFit, Error> {
        let values = &self.values;
        let fewest = self.covariates.len() + 2;
        let count = check::count("the number of values", values.len(), fewest..=usize::MAX)?;
        check::BOUNDED.all("values", values)?;
        let start = check::SCALE.one("freedom", self.freedom.unwrap_or(STARTING_DEGREES))?;
        let basis = Basis::new(&self.covariates, &vec![true; count])?;

        let mut fit = StudentFit {
            coefficients: Vec::new(),
            scale: f64::INFINITY,
            freedom: start,
            weights: vec![1.0; count],
            log_likelihoods: Vec::new(),
            outcome: Outcome::OutOfSteps,
        };
        for _ in 0..MOST_STEPS {
            if let Some(outcome) = self.step(&basis, &mut fit)? {
                fit.outcome = outcome;
                break;
            }
        }
        Ok(fit)
    }

    /// Improves `fit` by one step, and returns the outcome if that was the last.
    fn step(&self, basis: &Basis, fit: &mut StudentFit) -> Result<Option<Outcome>, Error> {
        let regression = basis.regress(&self.values, &fit.weights)?;
        fit.coefficients = basis.coefficients(&regression);
        let pairs = self.values.iter().zip(&regression.fitted);
        let residuals: Vec<f64> = pairs.map(|(value, fitted)| value - fitted).collect();

        // Dividing by the weights' sum, not their count, converges faster (Kent, Tyler and Vardi 1994).
        fit.scale = weighted_root_mean_square(&residuals, &fit.weights);
        let size = weighted_root_mean_square(&regression.fitted, &fit.weights);
        if fit.scale <= (LEAST_RELATIVE_SCALE * size).max(LEAST_SCALE) {
            fit.scale = 0.0;
            return Ok(Some(Outcome::Collapsed));
        }

        let standardised: Vec<f64> = residuals.iter().map(|own| own / fit.scale).collect();
        let estimates_degrees = self.freedom.is_none();
        if estimates_degrees {
            fit.freedom = best_degrees_of_freedom(&standardised, fit.freedom);
        }
        fit.weights = weights(&standardised, fit.freedom);

        let count = self.values.len() as f64;
        let reached = log_likelihood(&standardised, fit.freedom) - count * fit.scale.ln();
        let previous = fit.log_likelihoods.last();
        let has_settled = previous.is_some_and(|previous| reached - previous < LEAST_GAIN * count);
        fit.log_likelihoods.push(reached);
        if !has_settled {
            Ok(None)
        } else if estimates_degrees && fit.freedom >= MOST_DEGREES {
            Ok(Some(Outcome::GaussianLimit))
        } else {
            Ok(Some(Outcome::Converged))
        }
    }
}

impl StudentFit {
    /// The fitted errors as a [`NoiseModel`]. Fails if the scale collapsed.
    pub fn noise(&self) -> Result<StudentNoise, Error> {
        StudentNoise::new(self.freedom, self.scale)
    }
}

/// Student-t noise on readings.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct StudentNoise {
    freedom: f64,
    scale: f64,
    #[serde(skip)]
    log_peak: f64,
}

#[derive(Deserialize)]
struct Unchecked {
    freedom: f64,
    scale: f64,
}

impl TryFrom<Unchecked> for StudentNoise {
    type Error = Error;

    fn try_from(raw: Unchecked) -> Result<Self, Error> {
        Self::new(raw.freedom, raw.scale)
    }
}

impl StudentNoise {
    /// Noise with these positive degrees of freedom and scale. The scale is in the readings' units, and is
    /// not a variance: that is scale² · freedom / (freedom − 2).
    pub fn new(freedom: f64, scale: f64) -> Result<Self, Error> {
        check::SCALE.one("freedom", freedom)?;
        check::POSITIVE.one("scale", scale)?;
        Ok(Self {
            freedom,
            scale,
            log_peak: student::log_peak(freedom) - scale.ln(),
        })
    }
}

impl NoiseModel for StudentNoise {
    /// The noise's variance. With too few degrees of freedom for one, 21 times the squared scale.
    fn initial_variance(&self) -> f64 {
        self.scale.powi(2) / (1.0 - 2.0 / self.freedom.max(FEWEST_DEGREES_FOR_VARIANCE))
    }

    fn variance(&self, squared_residual: f64) -> f64 {
        self.scale.powi(2) + (squared_residual - self.scale.powi(2)) / (self.freedom + 1.0)
    }

    fn log_density(&self, squared_residual: f64) -> Option<f64> {
        let tail = (squared_residual / (self.freedom * self.scale * self.scale)).ln_1p();
        Some(self.log_peak - 0.5 * (self.freedom + 1.0) * tail)
    }
}
