//! The way back from a field's latent scale to that of the readings.

use wherenext_traits::FieldEnsemble;

use super::Marginals;

/// The table has this many steps, and reaches this many standard deviations past every mean.
const STEPS: usize = 512;
const REACH: f64 = 6.0;

/// The values of the quantity at evenly spaced latent ones.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ScaleTable {
    lowest: f64,
    step: f64,
    values: Vec<f64>,
}

impl ScaleTable {
    /// `None` if the field is on the readings' own scale.
    pub fn of(field: &dyn FieldEnsemble, marginals: &Marginals) -> Option<Self> {
        let mut lowest = f64::INFINITY;
        let mut highest = f64::NEG_INFINITY;
        for (mean, variance) in marginals
            .pooled_means
            .iter()
            .zip(&marginals.pooled_variances)
        {
            lowest = lowest.min(mean - REACH * variance.sqrt());
            highest = highest.max(mean + REACH * variance.sqrt());
        }
        let step = ((highest - lowest) / STEPS as f64).max(1e-12 * highest.abs().max(1e-100));
        let latents = (0..=STEPS).map(|at| lowest + step * at as f64);
        if latents
            .clone()
            .all(|value| field.latent_value(value) == value)
        {
            return None;
        }

        Some(Self {
            lowest,
            step,
            values: latents.map(|latent| inverted(field, latent)).collect(),
        })
    }

    /// The latent values at which the table's ends lie.
    pub fn range(&self) -> [f64; 2] {
        [self.lowest, self.lowest + self.step * STEPS as f64]
    }

    /// The quantity at a `latent` value. The table's ends hold beyond it.
    pub fn value(&self, latent: f64) -> f64 {
        let position = ((latent - self.lowest) / self.step).clamp(0.0, STEPS as f64);
        let at = (position as usize).min(STEPS - 1);
        self.values[at] + (position - at as f64) * (self.values[at + 1] - self.values[at])
    }

    /// The reverse of [`value`](Self::value), which is infinite beyond the table.
    pub fn latent(&self, value: f64) -> f64 {
        match self.values.partition_point(|&other| other <= value) {
            0 => f64::NEG_INFINITY,
            above if above > STEPS => f64::INFINITY,
            above => {
                let [low, high] = [self.values[above - 1], self.values[above]];
                self.lowest + self.step * ((above - 1) as f64 + (value - low) / (high - low))
            }
        }
    }
}

/// The least value that is at or above `latent` on the field's scale. Bisecting the arcsinh takes
/// few steps at any magnitude.
fn inverted(field: &dyn FieldEnsemble, latent: f64) -> f64 {
    const SMALLEST: f64 = 1e-100;
    const WIDEST: f64 = 460.0;
    let value_at = |position: f64| SMALLEST * position.sinh();

    let mut below = -WIDEST;
    let mut above = WIDEST;
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = 0.5 * (below + above);
        if field.latent_value(value_at(middle)) >= latent {
            above = middle;
        } else {
            below = middle;
        }
    }
    value_at(above)
}
