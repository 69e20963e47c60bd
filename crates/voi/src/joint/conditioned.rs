//! Each member, prepared to take readings at a set of sites.

use faer::{Mat, MatRef};
use rayon::prelude::*;
use wherenext_numerics::linalg::{Cholesky, product};
use wherenext_numerics::normal;
use wherenext_numerics::slice::{add_scaled, normal_cdf};

use crate::error::in_order;
use crate::network::{LEAST_LEFT, RESOLUTION};
use crate::update::LANES;
use crate::{Error, Placement};

/// The covariances of every site that any of the sets uses.
pub(super) struct Union<'a> {
    problem: &'a Placement<'a>,
    pub sites: Vec<usize>,
    /// For each member, the factor of the field's covariance at the sites.
    pub factors: Vec<Cholesky>,
    /// For each member and site, its covariance with each area, over that area's standard deviation.
    with_areas: Vec<Vec<f64>>,
}

impl<'a> Union<'a> {
    pub fn new(problem: &'a Placement<'a>, sites: Vec<usize>) -> Result<Self, Error> {
        let frame = &problem.frame;
        let size = frame.marginals.members() * sites.len() * (sites.len() + frame.areas.len());
        wherenext_traits::check::count("members × sites × undecided places", size, 0..=1 << 31)?;
        let members = in_order((0..frame.marginals.members()).into_par_iter().map(|member| {
            let mut block = Vec::new();
            frame.covariances(member, &sites, &frame.areas, &mut block)?;
            for row in block.chunks_mut(frame.areas.len().max(1)) {
                row.iter_mut().zip(&frame.inverse_sds[member]).for_each(|(value, inverse_sd)| *value *= inverse_sd);
            }
            Ok((frame.factor(member, &sites)?, block))
        }))?;
        let (factors, with_areas) = members.into_iter().unzip();
        Ok(Self { problem, sites, factors, with_areas })
    }

    pub fn noise(&self, member: usize, site: usize) -> f64 {
        self.problem.noise[member].max(RESOLUTION * self.problem.frame.marginals.pooled_variances[site]).max(1e-200)
    }
}

/// After readings whose whitened surprises are e, the areas are beyond the line with probability
/// Φ(intercepts + slopes · e).
pub(super) struct Member {
    pub means: Vec<f64>,
    /// Whitens the readings' gaps from `means`.
    pub inverse_factor: Mat<f64>,
    /// The log of the member's weight over the volume of its readings' covariance.
    pub log_height: f64,
    pub intercepts: Vec<f32>,
    pub slopes: Mat<f32>,
}

pub(super) struct Conditioned {
    /// The set's positions among the union's sites.
    pub positions: Vec<usize>,
    /// The areas whose call these readings could flip, as positions among the frame's.
    pub areas: Vec<usize>,
    pub members: Vec<Member>,
}

impl Conditioned {
    pub fn new(union: &Union<'_>, set: &[usize]) -> Result<Self, Error> {
        let (problem, frame) = (union.problem, &union.problem.frame);
        let (marginals, rule, count) = (&frame.marginals, problem.threshold.rule(), frame.areas.len());
        let positions: Vec<usize> =
            set.iter().filter_map(|site| union.sites.iter().position(|other| other == site)).collect();
        let cutoff_score = normal::quantile(rule.cutoff);
        let flagged: Vec<bool> = frame.areas.iter().map(|&place| problem.outlook().flagged[place]).collect();

        let solved = in_order((0..marginals.members()).into_par_iter().map(|member| {
            let root =
                Mat::from_fn(set.len(), union.sites.len(), |i, j| union.factors[member].lower()[(positions[i], j)]);
            let mut covariance = product(root.as_ref(), root.transpose());
            (0..set.len()).for_each(|i| covariance[(i, i)] += union.noise(member, set[i]));
            let factor =
                Cholesky::of(covariance.as_ref()).map_err(|failure| Error::not_definite(member, set[failure.pivot]))?;
            let mut inverse_factor = Mat::zeros(set.len(), set.len());
            factor.invert_factor(inverse_factor.as_mut());
            let rows: Vec<f64> = positions
                .iter()
                .map(|&at| &union.with_areas[member][at * count..][..count])
                .collect::<Vec<_>>()
                .concat();
            let loadings =
                product(MatRef::from_column_major_slice(&rows, count, set.len()), inverse_factor.transpose());
            let mut explained = vec![0.0; count];
            (0..set.len()).for_each(|k| {
                explained.iter_mut().zip(loadings.col_as_slice(k)).for_each(|(sum, loading)| *sum += loading * loading)
            });

            // The mixture cannot cross the cutoff unless some member does.
            let crossing = |area: usize| {
                let beyond =
                    f64::from(frame.scores[member][area]) - cutoff_score * (1.0 - explained[area]).max(0.0).sqrt();
                (if flagged[area] { -beyond } else { beyond }) / explained[area].sqrt().max(1e-100)
            };
            let mut chances: Vec<f64> = (0..count).map(crossing).collect();
            normal_cdf(&mut chances);
            Ok((inverse_factor, factor.log_determinant(), loadings, explained, chances))
        }))?;
        let mut chances = vec![0.0; count];
        solved.iter().zip(&marginals.weights).for_each(|((.., own), &weight)| add_scaled(&mut chances, weight, own));
        let areas: Vec<usize> = (0..count)
            .filter(|&area| {
                chances[area] > 10.0 * rule.negligible() && problem.threshold.weight(frame.areas[area]) > 0.0
            })
            .collect();

        let stride = areas.len().next_multiple_of(LANES);
        let member = |(number, (inverse_factor, log_determinant, loadings, explained, _)): (
            usize,
            (_, f64, Mat<f64>, Vec<f64>, _),
        )| {
            let sharpness: Vec<f64> =
                areas.iter().map(|&area| 1.0 / (1.0 - explained[area]).max(LEAST_LEFT.into()).sqrt()).collect();
            let scaled = |at: usize, value: &dyn Fn(usize) -> f64| {
                areas.get(at).map_or(0.0, |&area| (value(area) * sharpness[at]) as f32)
            };
            Member {
                means: set.iter().map(|&site| marginals.means[number][site]).collect(),
                inverse_factor,
                log_height: marginals.weights[number].ln() - 0.5 * log_determinant,
                intercepts: (0..stride).map(|at| scaled(at, &|area| frame.scores[number][area].into())).collect(),
                slopes: Mat::from_fn(stride, set.len(), |at, k| scaled(at, &|area| loadings[(area, k)])),
            }
        };
        let members = solved.into_par_iter().enumerate().map(member).collect();
        Ok(Self { positions, areas, members })
    }
}
