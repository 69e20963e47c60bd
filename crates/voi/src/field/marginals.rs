//! What a field says about each place on its own.

use rayon::prelude::*;
use wherenext_numerics::slice::{add_scaled, sum};
use wherenext_numerics::{map_over, sum_over, vectorized};
use wherenext_traits::{FieldEnsemble, check};

use crate::Error;

/// A parallel task takes members until it has this many places among them.
const PLACES_PER_TASK: usize = 20_000;

/// Every member's weight, means and variances, checked.
#[derive(Debug, Clone)]
pub(crate) struct Marginals {
    pub weights: Vec<f64>,
    pub means: Vec<Vec<f64>>,
    pub variances: Vec<Vec<f64>>,
    /// The mean and variance of the whole mixture at each place.
    pub pooled_means: Vec<f64>,
    pub pooled_variances: Vec<f64>,
}

impl Marginals {
    /// The members' weights alone, summing to 1.
    pub fn weights_of(field: &dyn FieldEnsemble) -> Result<Vec<f64>, Error> {
        let members = check::count("the field's members", field.members(), 1..=usize::MAX)?;
        let places = check::count("the field's places", field.places(), 1..=usize::MAX)?;
        check::memory(
            format_args!("a field of {members} members at {places} places"),
            &[32, members, places],
            "thin the draws",
        )?;

        let weights = field.weights().map_or(vec![1.0; members], <[f64]>::to_vec);
        check::length("the field's weights", weights.len(), members)?;
        check::NON_NEGATIVE.all("the field's weights", &weights)?;
        let total = check::POSITIVE.one("the sum of the field's weights", sum(&weights))?;
        Ok(weights.iter().map(|weight| weight / total).collect())
    }

    pub fn of(field: &dyn FieldEnsemble) -> Result<Self, Error> {
        let weights = Self::weights_of(field)?;
        let mut means = vec![vec![f64::NAN; field.places()]; field.members()];
        let mut variances = means.clone();
        let members = means.par_iter_mut().zip(&mut variances).enumerate();
        members
            .with_min_len(PLACES_PER_TASK.div_ceil(field.places()))
            .for_each(|(member, (means, variances))| field.marginals(member, means, variances));
        Self::new(weights, means, variances)
    }

    pub fn new(
        weights: Vec<f64>,
        means: Vec<Vec<f64>>,
        variances: Vec<Vec<f64>>,
    ) -> Result<Self, Error> {
        let mut pooled_means = vec![0.0; means[0].len()];
        for (member, &weight) in weights.iter().enumerate() {
            check_moments(member, &means[member], &variances[member])?;
            add_scaled(&mut pooled_means, weight, &means[member]);
        }

        let mut pooled_variances = vec![0.0; pooled_means.len()];
        for (member, &weight) in weights.iter().enumerate() {
            let moments = [&means[member][..], &variances[member], &pooled_means];
            let add = move |[mean, variance, pooled]: [f64; 3], [total]: [f64; 1]| {
                [total + weight * (variance + (mean - pooled).powi(2))]
            };
            vectorized(
                #[inline(always)]
                || map_over(moments, [&mut pooled_variances], add),
            );
        }
        check::FINITE.all("the field's variances", &pooled_variances)?;

        Ok(Self {
            weights,
            means,
            variances,
            pooled_means,
            pooled_variances,
        })
    }

    pub fn members(&self) -> usize {
        self.weights.len()
    }

    pub fn places(&self) -> usize {
        self.pooled_means.len()
    }
}

fn check_moments(member: usize, means: &[f64], variances: &[f64]) -> Result<(), Error> {
    let is_unsound =
        |mean: f64, variance: f64| !(mean.is_finite() & variance.is_finite() & (variance >= 0.0));
    let count = |[mean, variance]: [f64; 2]| f64::from(is_unsound(mean, variance));
    let faults = vectorized(
        #[inline(always)]
        || sum_over([means, variances], count),
    );

    if faults > 0.0
        && let Some(place) = (0..means.len()).find(|&at| is_unsound(means[at], variances[at]))
    {
        let problem = format!(
            "the mean is {} and the variance {}",
            means[place], variances[place]
        );
        return Err(Error::Field {
            member,
            place,
            problem,
        });
    }
    Ok(())
}
