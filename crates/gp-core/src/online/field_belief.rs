use std::sync::Arc;

use wherenext_traits::{Belief, FieldEnsemble, InvalidInput, NoiseModel, Rng};

use super::OnlineBelief;
use super::earlier::Earlier;
use crate::{Error, GpFit, Places};

/// A belief that starts from an earlier fit, or from any other [`FieldEnsemble`], and then takes
/// readings one at a time as an [`OnlineBelief`] does.
///
/// Each member of the field is conditioned on the readings, and weighed by how well it foresaw them.
/// Readings are given on their own scale, and go through the field's
/// [transform](FieldEnsemble::latent_value). Noise, means and draws are on the transformed scale.
///
/// ```
/// use wherenext_gp_core::{FieldBelief, MarginalGp, Places, Transform};
/// use wherenext_traits::{Belief, FieldEnsemble};
///
/// // Simulated concentrations from last year.
/// let sites = [[0.0], [1.0], [2.5], [3.0], [4.5], [6.0]];
/// let gp = MarginalGp::kriging(&sites, &[31.0, 39.0, 52.0, 50.0, 41.0, 27.0])?;
/// let fit = gp.transform(Transform::Log)?.fit()?;
///
/// let mut belief = FieldBelief::from_fit(&fit, &Places::new(&[[2.0], [9.0]]))?;
/// belief.observe(1, 60.0)?;
/// assert_eq!(belief.latent_readings(), [(1, belief.latent_value(60.0))]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Limits
///
/// The field is taken not to have changed since the fit. The belief cannot be saved: save the fit and
/// the survey's logbook instead.
///
/// Joint draws are exact at up to 2,000 places. Past that they come from the covariances with a
/// sample of the places, and those within small blocks of neighbouring ones.
#[derive(Debug, Clone)]
pub struct FieldBelief<N = f64>(OnlineBelief<N>);

impl FieldBelief {
    /// The belief that `fit` leaves about `places`, with the fit's own noise.
    ///
    /// For other noise, as with a fit to counts, pass the fit's [`field`](GpFit::field) to
    /// [`new`](Self::new).
    pub fn from_fit(fit: &GpFit, places: &Places) -> Result<Self, Error> {
        Self::new(fit.field(places)?, fit.noise_variance())
    }
}

impl<N: NoiseModel> FieldBelief<N> {
    /// The belief that starts from `field`. `noise` is a variance, or any other [`NoiseModel`].
    ///
    /// Fails if a weight, mean or variance of the field is out of range, or the noise variance is
    /// below 10⁻¹⁰ of the field's.
    pub fn new(field: impl FieldEnsemble + Send + 'static, noise: N) -> Result<Self, Error> {
        let source = Arc::new(Earlier::new(field)?);
        Ok(Self(OnlineBelief::starting_from(source, noise)?))
    }

    /// The places where agreeing readings overruled the field. See [`OnlineBelief::anomalies`].
    pub fn anomalies(&self) -> Vec<usize> {
        self.0.anomalies()
    }
}

impl<N: NoiseModel> FieldEnsemble for FieldBelief<N> {
    fn members(&self) -> usize {
        self.0.members()
    }

    fn places(&self) -> usize {
        self.0.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.0.weights()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.0.marginals(member, means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.0.covariances(member, rows, columns, out);
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.0.prior.source.latent_value(value)
    }
}

impl<N: NoiseModel> Belief for FieldBelief<N> {
    fn noise_variance(&self) -> f64 {
        self.0.noise_variance()
    }

    fn observe(&mut self, place: usize, value: f64) -> Result<(), InvalidInput> {
        let latent = self.latent_value(value);
        if !latent.is_finite() {
            return Err(InvalidInput::Value {
                argument: "value",
                index: None,
                value,
                expected: "a number that is finite on the field's transformed scale".into(),
            });
        }
        self.0.observe(place, latent)
    }

    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput> {
        self.0.draw(count, rng)
    }

    fn latent_readings(&self) -> Vec<(usize, f64)> {
        self.0.latent_readings()
    }
}
