use crate::{InvalidInput, check};

/// What is believed about a quantity at a fixed list of places: a mixture of Gaussian fields.
///
/// Each *member* of the mixture is one Gaussian field, usually the exact conditional given one
/// posterior draw. Callers ask for covariances a block at a time, so an implementation never needs
/// a whole matrix. Indices passed in are always in range.
///
/// ```
/// use wherenext_traits::FieldEnsemble;
///
/// /// Ten places in a row, each correlated with its neighbours.
/// struct Transect;
///
/// impl FieldEnsemble for Transect {
///     fn members(&self) -> usize { 1 }
///     fn places(&self) -> usize { 10 }
///
///     fn marginals(&self, _member: usize, means: &mut [f64], variances: &mut [f64]) {
///         means.fill(0.0);
///         variances.fill(1.0);
///     }
///
///     fn covariances(&self, _member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
///         for (i, &row) in rows.iter().enumerate() {
///             for (j, &column) in columns.iter().enumerate() {
///                 let distance = row.abs_diff(column) as i32;
///                 out[i * columns.len() + j] = 0.5_f64.powi(distance);
///             }
///         }
///     }
/// }
///
/// let mut covariances = [0.0; 3];
/// Transect.covariances(0, &[4], &[4, 5, 6], &mut covariances);
/// assert_eq!(covariances, [1.0, 0.5, 0.25]);
/// ```
#[doc(alias = "random field", alias = "Gaussian mixture")]
pub trait FieldEnsemble: Sync {
    /// The number of Gaussian fields in the mixture.
    fn members(&self) -> usize;

    /// The number of places.
    fn places(&self) -> usize;

    /// The members' relative probabilities, or `None` if they are equally likely random draws.
    fn weights(&self) -> Option<&[f64]> {
        None
    }

    /// Writes one member's mean and variance at every place.
    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]);

    /// Writes one member's covariances between the places `rows` and `columns`, row by row.
    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]);

    /// Where a `value` of the quantity falls on the scale of the Gaussian fields, if those are of its
    /// logarithm or the like. It never falls as the value rises, and is infinite out of the quantity's range.
    fn latent_value(&self, value: f64) -> f64 {
        value
    }

    /// How a new reading at `place` would differ from one member's field there, if the field knows.
    fn scatter(&self, _member: usize, _place: usize) -> Option<Scatter> {
        None
    }
}

/// The two reasons why a reading differs from a smooth field, as variances on the field's scale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Scatter {
    /// The variance of a place's real value about the field: variation over distances too short to
    /// map, with any measurement error that cannot be told from it.
    pub nugget: f64,
    /// The variance of a reading about that real value, such as the sampling error of a count.
    pub sampling: f64,
}

/// A subset of an ensemble's members, which is itself a [`FieldEnsemble`].
///
/// Repeat a calculation on different subsets to see how much it depends on the posterior draws.
#[derive(Debug, Clone)]
pub struct Members<'a, F: ?Sized> {
    field: &'a F,
    members: Vec<usize>,
    weights: Option<Vec<f64>>,
}

impl<'a, F: FieldEnsemble + ?Sized> Members<'a, F> {
    /// Keeps `members` of `field`, in that order. Fails if there are none or one is out of range.
    pub fn of(field: &'a F, members: &[usize]) -> Result<Self, InvalidInput> {
        check::not_empty("members", members)?;
        check::indices("members", members, field.members())?;

        let mut weights = None;
        if let Some(all_weights) = field.weights() {
            check::length("field weights", all_weights.len(), field.members())?;
            weights = Some(members.iter().map(|&member| all_weights[member]).collect());
        }

        Ok(Self {
            field,
            members: members.to_vec(),
            weights,
        })
    }
}

impl<F: FieldEnsemble + ?Sized> FieldEnsemble for Members<'_, F> {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.field.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.field.marginals(self.members[member], means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.field
            .covariances(self.members[member], rows, columns, out);
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.field.latent_value(value)
    }

    fn scatter(&self, member: usize, place: usize) -> Option<Scatter> {
        self.field.scatter(self.members[member], place)
    }
}
