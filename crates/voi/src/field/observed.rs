use faer::{Mat, MatMut};
use rayon::prelude::*;
use wherenext_numerics::linalg::{add_product, column, column_mut};
use wherenext_numerics::slice::{dot, softmax};
use wherenext_traits::{FieldEnsemble, Scatter, check};

use super::{Field, Gaussian, Noise, Pick, Readings};
use crate::error::in_order;
use crate::{Error, Placement};

/// A field once some further readings have come in, without a refit. Use it to buy in stages: plan a
/// few sites, read them, and plan the next few on this.
///
/// Each member is conditioned exactly, and reweighted by how well it foresaw the readings. Refit
/// once [`effective_members`](Self::effective_members) has fallen far.
///
/// ```
/// use wherenext_voi::{GaussianField, Observed, Outlook, Threshold};
///
/// let field = GaussianField::new(&[0.0, 0.0], |a, b| if a == b { 1.0 } else { 0.6 })?;
/// let after = Observed::new(&field, &[0], &[2.0], 1.0)?;
/// let means = Outlook::of(&after, &Threshold::above(0.0))?.means;
/// assert!((means[0] - 1.0).abs() < 1e-12 && (means[1] - 0.6).abs() < 1e-12);
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
#[derive(Clone)]
pub struct Observed<'a> {
    field: &'a dyn FieldEnsemble,
    weights: Vec<f64>,
    members: Vec<Member>,
}

#[derive(Clone)]
struct Member {
    means: Vec<f64>,
    variances: Vec<f64>,
    /// A row for each place. The readings take the product of two rows off their covariance.
    loadings: Mat<f64>,
    log_likelihood: f64,
}

impl Member {
    fn new(before: &Gaussian<'_>, sites: &[usize], values: &[f64]) -> Result<Self, Error> {
        let places: Vec<usize> = (0..before.means.len()).collect();
        let positions: Vec<usize> = (0..sites.len()).collect();
        let readings = Readings::new(before, &Pick::each(sites), &places)?;
        let conditioning = readings.condition(&positions);
        let whitener = readings.whitener(&conditioning, &positions);
        let innovations = whitener.innovations(&[values.to_vec()]);

        let sds: Vec<f64> = before.variances.iter().map(|v| v.sqrt()).collect();
        let standardised = conditioning.loadings();
        let loadings = Mat::from_fn(places.len(), sites.len(), |place, reading| {
            sds[place] * standardised[(place, reading)]
        });
        let mut means = before.means.to_vec();
        add_product(
            column_mut(&mut means),
            1.0,
            loadings.as_ref(),
            column(&innovations),
        );

        let shares = before.variances.iter().zip(conditioning.explained());
        Ok(Self {
            means,
            variances: shares
                .map(|(before, share)| before * (1.0 - share))
                .collect(),
            loadings,
            log_likelihood: whitener.log_density(&innovations),
        })
    }
}

impl std::fmt::Debug for Observed<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Observed")
            .field("weights", &self.weights)
            .finish_non_exhaustive()
    }
}

impl<'a> Observed<'a> {
    /// `field` after reading `values` at `sites`, which may repeat, with this `noise` variance.
    ///
    /// It keeps 8 bytes for each member, place and reading. Fails past 5,000 readings, or if every
    /// member finds the values impossible.
    pub fn new(
        field: &'a dyn FieldEnsemble,
        sites: &[usize],
        values: &[f64],
        noise: impl Into<Noise>,
    ) -> Result<Self, Error> {
        let checked = Field::new(field, noise.into())?;
        check::count(
            "the number of sites",
            sites.len(),
            0..=Placement::MOST_SITES,
        )?;
        check::indices("sites", sites, field.places())?;
        check::length("values", values.len(), sites.len())?;
        let values: Vec<f64> = values.iter().map(|&x| field.latent_value(x)).collect();
        check::FINITE.all("values", &values)?;
        check::memory(
            format_args!("{} readings of {} members", sites.len(), field.members()),
            &[
                8,
                field.members() + 4,
                sites.len(),
                sites.len() + field.places(),
            ],
            "thin the draws, or fit again",
        )?;

        let condition = |member: usize| Member::new(&checked.member(member), sites, &values);
        let members = in_order((0..field.members()).into_par_iter().map(condition))?;
        let priors = checked.marginals.weights.iter().zip(&members);
        let mut weights: Vec<f64> = priors
            .map(|(prior, member)| prior.ln() + member.log_likelihood)
            .collect();
        softmax(&mut weights);
        check::FINITE.all(
            "the members' probabilities, after values so far from them,",
            &weights,
        )?;
        Ok(Self {
            field,
            weights,
            members,
        })
    }

    /// How many equally weighted members the reweighted ones are worth.
    pub fn effective_members(&self) -> f64 {
        1.0 / dot(&self.weights, &self.weights)
    }
}

impl FieldEnsemble for Observed<'_> {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.field.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        Some(&self.weights)
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.field.latent_value(value)
    }

    fn scatter(&self, member: usize, place: usize) -> Option<Scatter> {
        self.field.scatter(member, place)
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.members[member].means);
        variances.copy_from_slice(&self.members[member].variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.field.covariances(member, rows, columns, out);
        let loadings = &self.members[member].loadings;
        let [of_rows, of_columns] = [rows, columns].map(|places| {
            Mat::from_fn(places.len(), loadings.ncols(), |at, k| {
                loadings[(places[at], k)]
            })
        });
        add_product(
            MatMut::from_column_major_slice_mut(out, columns.len(), rows.len()),
            -1.0,
            of_columns.as_ref(),
            of_rows.transpose(),
        );
    }
}
