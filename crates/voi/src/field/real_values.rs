use wherenext_traits::{FieldEnsemble, Scatter};

/// The real value at each place of a field: its smooth part, plus the [nugget](Scatter::nugget).
///
/// A fitted field leaves out whatever varies over distances too short to map. That variation is
/// there on the ground, so far more places are over a high line than the smooth part suggests.
/// [`Placement::for_real_values`](crate::Placement::for_real_values) plans on this view. Use it
/// yourself for an [`Outlook`](crate::Outlook), or under an [`Observed`](crate::Observed).
///
/// Each place's nugget is independent of every other's. A field that states none is unchanged.
#[derive(Clone, Copy)]
#[doc(alias("nugget", "microscale variation"))]
pub struct RealValues<'a> {
    field: &'a dyn FieldEnsemble,
}

impl<'a> RealValues<'a> {
    /// The real values about `field`.
    pub fn of(field: &'a dyn FieldEnsemble) -> Self {
        Self { field }
    }

    fn nugget(&self, member: usize, place: usize) -> f64 {
        let scatter = self.field.scatter(member, place);
        scatter.map_or(0.0, |scatter| scatter.nugget)
    }
}

impl std::fmt::Debug for RealValues<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RealValues").finish_non_exhaustive()
    }
}

impl FieldEnsemble for RealValues<'_> {
    fn members(&self) -> usize {
        self.field.members()
    }

    fn places(&self) -> usize {
        self.field.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.field.weights()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.field.marginals(member, means, variances);
        for (place, variance) in variances.iter_mut().enumerate() {
            *variance += self.nugget(member, place);
        }
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.field.covariances(member, rows, columns, out);
        for (covariances, &place) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            let nugget = self.nugget(member, place);
            for (covariance, &column) in covariances.iter_mut().zip(columns) {
                *covariance += if column == place { nugget } else { 0.0 };
            }
        }
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.field.latent_value(value)
    }

    fn scatter(&self, member: usize, place: usize) -> Option<Scatter> {
        let scatter = self.field.scatter(member, place)?;
        Some(Scatter {
            nugget: 0.0,
            ..scatter
        })
    }
}
