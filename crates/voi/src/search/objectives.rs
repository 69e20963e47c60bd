//! Ready objectives for [`greedy`](crate::greedy), for when there is no decision to serve.

use faer::{Mat, MatRef};
use wherenext_numerics::linalg::Cholesky;
use wherenext_numerics::{sum_over, vectorized};
use wherenext_traits::check;

use crate::field::{Conditioning, Innovation};
use crate::{Error, GaussianField, Objective};

/// Any function of a set, as an [`Objective`].
///
/// ```
/// use wherenext_voi::{Rescoring, SetFunction, greedy};
///
/// let heights = [3.0, 9.0, 4.0, 1.0];
/// let range = |set: &[usize]| set.iter().flat_map(|&a| set.iter().map(move |&b| heights[a] - heights[b] + 1.0)).fold(0.0, f64::max);
/// assert_eq!(greedy(&mut SetFunction::new(range), &[1, 0, 2, 3], 2, Rescoring::All)?.sites(), [1, 3]);
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SetFunction<F> {
    function: F,
    set: Vec<usize>,
    submodular: bool,
}

impl<F: FnMut(&[usize]) -> f64> SetFunction<F> {
    /// `function` gives the value of a whole set, the empty one included.
    pub fn new(function: F) -> Self {
        Self {
            function,
            set: Vec::new(),
            submodular: false,
        }
    }

    /// Vouches that it is [monotone and submodular](Objective::is_submodular).
    pub fn submodular(self) -> Self {
        Self {
            submodular: true,
            ..self
        }
    }
}

impl<F: FnMut(&[usize]) -> f64> Objective for SetFunction<F> {
    fn gains(&mut self, items: &[usize]) -> Result<Vec<f64>, Error> {
        let now = (self.function)(&self.set);
        Ok(items
            .iter()
            .map(|&item| (self.function)(&[&self.set[..], &[item]].concat()) - now)
            .collect())
    }

    fn add(&mut self, item: usize) -> Result<(), Error> {
        self.set.push(item);
        Ok(())
    }

    fn is_submodular(&self) -> bool {
        self.submodular
    }
}

/// Noise too small to tell from rounding is raised to this share of the largest variance.
const LEAST_NOISE: f64 = 1e-10;

/// Rows are loaded this many at a time.
const ROWS_AT_ONCE: usize = 64;

/// Noisy readings of a field whose whole covariance matrix is at hand.
#[derive(Debug, Clone)]
struct Dense {
    /// Column by column, a reading's correlations with the places.
    correlations: Mat<f64>,
    variances: Vec<f64>,
    noise: f64,
    read: Vec<usize>,
    conditioning: Conditioning<f64>,
}

impl Dense {
    fn of(field: &GaussianField, noise: f64) -> Result<Self, Error> {
        let covariance = field.lower_triangle();
        let largest = covariance.diagonal().column_vector().norm_max().max(1e-200);
        let noise = check::NON_NEGATIVE
            .one("noise", noise)?
            .max(LEAST_NOISE * largest);
        Ok(Self::new(covariance, noise))
    }

    fn new(lower: MatRef<'_, f64>, noise: f64) -> Self {
        let count = lower.nrows();
        let variances: Vec<f64> = (0..count).map(|at| lower[(at, at)].max(1e-200)).collect();
        let correlation = |place: usize, site: usize| {
            let sds = variances[place].sqrt() * (variances[site] + noise).sqrt();
            lower[(place.max(site), place.min(site))] / sds
        };
        Self {
            correlations: Mat::from_fn(count, count, correlation),
            variances,
            noise,
            read: Vec::new(),
            conditioning: Conditioning::new(count),
        }
    }

    fn with_earlier(&self, site: usize) -> Vec<f64> {
        let signal = (self.variances[site] / (self.variances[site] + self.noise)).sqrt();
        self.read
            .iter()
            .map(|&other| signal * self.correlations[(site, other)])
            .collect()
    }

    fn innovations(&self, sites: &[usize]) -> Result<Vec<Innovation>, Error> {
        check::indices("items", sites, self.variances.len())?;
        let innovation = |&site: &usize| self.conditioning.innovation(self.with_earlier(site));
        Ok(sites.iter().map(innovation).collect())
    }

    /// Half the log of the variance that a reading at each of `sites` still has.
    fn log_sds(&self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        check::indices("items", sites, self.variances.len())?;
        let explained = self.conditioning.explained();
        let left = |site: usize| (self.variances[site] * (1.0 - explained[site])).max(1e-200);
        Ok(sites
            .iter()
            .map(|&site| 0.5 * (left(site) + self.noise).ln())
            .collect())
    }

    fn read(&mut self, site: usize) -> Result<(), Error> {
        check::indices("item", &[site], self.variances.len())?;
        let with_earlier = self.with_earlier(site);
        let row = self.correlations.col_as_slice(site);
        self.conditioning.extend(1, |_| with_earlier.clone(), row);
        self.read.push(site);
        Ok(())
    }
}

/// The fall in the field's total variance (A-optimality). Gains can grow, so greedy search has no
/// guarantee. [`Precision`](crate::Precision) plans for the same end on a map of any size.
#[derive(Debug, Clone)]
pub struct VarianceReduction {
    readings: Dense,
    weighted_variances: Vec<f64>,
}

impl VarianceReduction {
    /// For readings with this `noise` variance. Every place counts once.
    pub fn new(field: &GaussianField, noise: f64) -> Result<Self, Error> {
        let readings = Dense::of(field, noise)?;
        Ok(Self {
            weighted_variances: readings.variances.clone(),
            readings,
        })
    }

    /// Multiplies each place's variance by a weight.
    pub fn weights(mut self, weights: &[f64]) -> Result<Self, Error> {
        check::length("weights", weights.len(), self.weighted_variances.len())?;
        check::NON_NEGATIVE.all("weights", weights)?;
        let each = weights.iter().zip(&self.readings.variances);
        self.weighted_variances = each.map(|(weight, variance)| weight * variance).collect();
        Ok(self)
    }
}

impl Objective for VarianceReduction {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let mut gains = Vec::with_capacity(sites.len());
        for some in sites.chunks(ROWS_AT_ONCE) {
            let innovations = self.readings.innovations(some)?;
            let rows = some
                .iter()
                .map(|&site| self.readings.correlations.col_as_slice(site));
            let mut loadings = rows.collect::<Vec<_>>().concat();
            self.readings.conditioning.load(&innovations, &mut loadings);
            for row in loadings.chunks(self.weighted_variances.len()) {
                let removed = |[loading, variance]: [f64; 2]| variance * loading * loading;
                gains.push(vectorized(
                    #[inline(always)]
                    || sum_over([row, &self.weighted_variances], removed),
                ));
            }
        }
        Ok(gains)
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        self.readings.read(site)
    }
}

/// The readings' entropy less their noise's, in nats: what they tell about the field (D-optimality).
/// It is monotone and submodular, and tends to put sites on the edges.
#[derive(Debug, Clone)]
pub struct Entropy(Dense);

impl Entropy {
    /// For readings with this `noise` variance.
    pub fn new(field: &GaussianField, noise: f64) -> Result<Self, Error> {
        Dense::of(field, noise).map(Self)
    }
}

impl Objective for Entropy {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let of_noise = 0.5 * self.0.noise.ln();
        Ok(self
            .0
            .log_sds(sites)?
            .into_iter()
            .map(|own| own - of_noise)
            .collect())
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        self.0.read(site)
    }

    fn is_submodular(&self) -> bool {
        true
    }
}

/// What the readings tell about readings at all the other places, in nats (Krause, Singh and Guestrin
/// 2008). Gains never grow, so lazy rescoring is exact. But it falls again once about half the places
/// are read, so greedy search has no guarantee.
#[derive(Debug, Clone)]
pub struct MutualInformation {
    covariance: Dense,
    /// Conditioning on a row of the inverse matrix leaves the inverse of the other readings' own.
    precision: Dense,
}

impl MutualInformation {
    /// For readings with this `noise` variance. It takes time cubic in the places.
    pub fn new(field: &GaussianField, noise: f64) -> Result<Self, Error> {
        let covariance = Dense::of(field, noise)?;
        let mut noisy = field.lower_triangle().to_owned();
        for place in 0..noisy.nrows() {
            noisy[(place, place)] += covariance.noise;
        }
        let (factor, _) = Cholesky::with_jitter(noisy.as_ref())
            .map_err(|failure| Error::not_definite(0, failure.pivot))?;
        Ok(Self {
            covariance,
            precision: Dense::new(factor.inverse().as_ref(), 0.0),
        })
    }
}

impl Objective for MutualInformation {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let each = self
            .covariance
            .log_sds(sites)?
            .into_iter()
            .zip(self.precision.log_sds(sites)?);
        Ok(each
            .map(|(given_read, inverse_given_rest)| given_read + inverse_given_rest)
            .collect())
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        self.covariance.read(site)?;
        self.precision.read(site)
    }
}
