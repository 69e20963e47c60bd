//! The value of any set of readings of one Gaussian, worked out independently of the library.

use wherenext_numerics::quadrature::integrate;
use wherenext_voi::*;

use crate::common::{PLACES, people};

pub fn problem(field: &dyn FieldEnsemble) -> Placement<'_> {
    Placement::new(field, Threshold::above(0.0).weights(&people()), 0.3).unwrap()
}

pub fn subsets(sites: usize, keep: impl Fn(&[usize]) -> bool) -> Vec<Vec<usize>> {
    (0..1_usize << sites)
        .map(|bits| {
            (0..sites)
                .filter(|site| bits >> site & 1 == 1)
                .collect::<Vec<_>>()
        })
        .filter(|set| keep(set))
        .collect()
}

pub fn moments(field: &dyn FieldEnsemble, member: usize) -> (Vec<f64>, Vec<f64>) {
    let (all, mut means, mut covariances): (Vec<usize>, _, _) = (
        (0..PLACES).collect(),
        vec![0.0; PLACES],
        vec![0.0; PLACES * PLACES],
    );
    field.marginals(member, &mut means, &mut [0.0; PLACES]);
    field.covariances(member, &all, &all, &mut covariances);
    (means, covariances)
}

/// The value of `readings`, each a site and a noise variance, for one Gaussian field. It conditions one
/// reading at a time, and a call's chance of being wrong is then Owen's T function, by quadrature.
pub fn exact(field: &dyn FieldEnsemble, readings: &[(usize, f64)]) -> f64 {
    let (means, prior) = moments(field, 0);
    let after = readings.iter().fold(prior.clone(), |now, &(site, noise)| {
        let with = |place: usize| now[site * PLACES + place];
        (0..PLACES * PLACES)
            .map(|n| now[n] - with(n / PLACES) * with(n % PLACES) / (with(site) + noise))
            .collect()
    });
    let value = |(place, people): (usize, f64)| {
        let (variance, left) = (prior[place * (PLACES + 1)], after[place * (PLACES + 1)]);
        let score = means[place] / variance.sqrt();
        let angle = ((variance - left).max(0.0) / variance).sqrt().asin();
        people
            * integrate(
                |x| (-0.5 * (score / x.sin().max(1e-9)).powi(2)).exp(),
                0.0,
                angle,
                1e-8,
            )
            .unwrap()
            / std::f64::consts::PI
    };
    people().into_iter().enumerate().map(value).sum()
}

pub fn plain(sites: &[usize]) -> Vec<(usize, f64)> {
    sites.iter().map(|&site| (site, 0.3)).collect()
}

pub fn best(sets: &[Vec<usize>], value: impl Fn(&[usize]) -> f64) -> f64 {
    sets.iter().map(|set| value(set)).fold(f64::MIN, f64::max)
}
