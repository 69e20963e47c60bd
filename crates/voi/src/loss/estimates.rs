//! The loss of estimates that are off: their squared error.

use serde::{Deserialize, Serialize};
use wherenext_numerics::{map_over, vectorized};
use wherenext_traits::check;

use super::{Goal, Normals, Prospect, Valuation, check_weights};
use crate::Error;
use crate::field::Field;

/// The goal of a precise map, with no decision in view: the least total variance over the places.
///
/// Variances are on the field's latent scale, so for a field of logarithms it is relative errors that
/// count.
///
/// ```
/// use wherenext_voi::{GaussianField, Placement, Precision};
///
/// // Along a transect, one reading tells most from the middle.
/// let field = GaussianField::new(&[0.0; 9], |a, b| 0.8_f64.powi((a - b) as i32))?;
/// let plan = Placement::new(&field, Precision::everywhere(), 0.1)?.choose(1)?;
/// assert_eq!((plan.sites(), plan.ceiling()), (&[4][..], 9.0));
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[doc(alias("A-optimal", "mean kriging variance", "IMSE"))]
pub struct Precision {
    weights: Option<Vec<f64>>,
}

impl Precision {
    /// Every place counts once.
    pub fn everywhere() -> Self {
        Self::default()
    }

    /// Each place's variance is multiplied by a weight.
    pub fn weighted(weights: &[f64]) -> Self {
        Self {
            weights: Some(weights.to_vec()),
        }
    }
}

/// The goal of pinning down one total or average, on the readings' own scale.
///
/// A plan's ceiling is the total's variance today, and its worth is the part that the readings
/// remove. Past 1,024 places that variance is estimated from a sample of them, to a few per cent.
///
/// On a field of logarithms or the like, both figures cover only the part of the total that is linear
/// in the latent values. They are too low once a logarithm's standard deviation nears 1.
///
/// ```
/// use wherenext_voi::{GaussianField, Placement, Total};
///
/// // Four independent plots, and exact readings: two of them halve the average's variance.
/// let field = GaussianField::new(&[0.0; 4], |a, b| f64::from(a == b))?;
/// let plan = Placement::new(&field, Total::average(), 0.0)?.choose(2)?;
/// let variance_left = plan.ceiling() - plan.worth().value;
/// assert!((variance_left - 0.125).abs() < 1e-9);
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias("block kriging", "spatial mean", "c-optimal"))]
pub struct Total(Terms);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Terms {
    Average,
    AverageOver(Vec<usize>),
    Weighted(Vec<f64>),
}

impl Total {
    /// The average over all places.
    pub fn average() -> Self {
        Self(Terms::Average)
    }

    /// The average over some places, such as those within an outline.
    pub fn average_over(places: &[usize]) -> Self {
        Self(Terms::AverageOver(places.to_vec()))
    }

    /// The sum of each place's value times a weight, such as its area. Weights may be negative, for a
    /// difference between regions.
    pub fn weighted(weights: &[f64]) -> Self {
        Self(Terms::Weighted(weights.to_vec()))
    }

    fn weights(&self, count: usize) -> Result<Vec<f64>, Error> {
        match &self.0 {
            Terms::Average => Ok(vec![1.0 / count as f64; count]),
            Terms::AverageOver(places) => {
                check::not_empty("places", places)?;
                check::indices("places", places, count)?;
                check::distinct("places", places)?;
                let mut weights = vec![0.0; count];
                for &place in places {
                    weights[place] = 1.0 / places.len() as f64;
                }
                Ok(weights)
            }
            Terms::Weighted(weights) => {
                check::length("weights", weights.len(), count)?;
                check::MODERATE.all("weights", weights)?;
                Ok(weights.clone())
            }
        }
    }
}

/// A [`Precision`] or a [`Total`] set against a field: today's estimates, with their variances.
#[derive(Debug, Clone)]
pub struct Estimates {
    means: Vec<f64>,
    variances: Vec<f64>,
    stakes: Vec<f64>,
}

impl Goal for Precision {
    type Loss = Estimates;

    fn assess(&self, field: &mut Field<'_>) -> Result<Estimates, Error> {
        let weights = self.weights.clone().unwrap_or(vec![1.0; field.places()]);
        check_weights(&weights, field.places())?;
        Estimates::new(field, &weights)
    }
}

impl Goal for Total {
    type Loss = Estimates;

    fn assess(&self, field: &mut Field<'_>) -> Result<Estimates, Error> {
        *field = field.clone().with_total(&self.weights(field.places())?)?;
        let mut only_the_total = vec![0.0; field.places()];
        only_the_total.push(1.0);
        Estimates::new(field, &only_the_total)
    }
}

impl Estimates {
    fn new(field: &Field<'_>, weights: &[f64]) -> Result<Self, Error> {
        let variances = field.marginals.pooled_variances.clone();
        let stakes: Vec<f64> = weights.iter().zip(&variances).map(|(w, v)| w * v).collect();
        check::AMOUNT.all("the weighted variances", &stakes)?;
        Ok(Self {
            means: field.marginals.pooled_means.clone(),
            variances,
            stakes,
        })
    }

    /// How far each mean is from today's estimate, and its sd, both over today's sd.
    fn standardised(&self, normals: &Normals) -> impl Iterator<Item = [f64; 2]> {
        normals.places.iter().enumerate().map(|(at, &place)| {
            let unit = self.variances[place].sqrt().recip();
            let gap = normals.means[at] - self.means[place];
            [gap * unit, normals.variances[at].sqrt() * unit]
        })
    }
}

impl Valuation for Estimates {
    fn stakes(&self) -> &[f64] {
        &self.stakes
    }

    fn values(&self, normals: &Normals, shares: &[f64]) -> Vec<f64> {
        let value = |(at, [gap, sd]): (usize, [f64; 2])| {
            self.stakes[normals.places[at]] * (gap * gap + shares[at] * sd * sd)
        };
        self.standardised(normals).enumerate().map(value).collect()
    }

    fn prospect(&self, normals: &Normals, _: &[f64]) -> Box<dyn Prospect + '_> {
        let single = |[gap, sd]: [f64; 2]| (gap.clamp(-1e10, 1e10) as f32, sd.min(1e10) as f32);
        let (gaps, sds) = self.standardised(normals).map(single).unzip();
        Box::new(Corrections { gaps, sds })
    }
}

/// A place's summary is the correction to today's estimate, which saves its own square.
struct Corrections {
    gaps: Vec<f32>,
    sds: Vec<f32>,
}

impl Prospect for Corrections {
    fn summarise(&self, shifts: &[f32], summaries: &mut [f32]) {
        let correction = |[gap, sd, shift]: [f32; 3], _: [f32; 1]| [sd.mul_add(shift, gap)];
        vectorized(
            #[inline(always)]
            || map_over([&self.gaps, &self.sds, shifts], [summaries], correction),
        );
    }

    fn save(&self, summaries: &[f32], mass: f32, savings: &mut [f32]) {
        const LEAST_MASS: f32 = 1e-6;
        for (saving, summary) in savings.iter_mut().zip(summaries) {
            *saving = summary * summary / mass.max(LEAST_MASS);
        }
    }
}
