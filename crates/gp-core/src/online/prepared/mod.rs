//! A prior that is ready for use: its members, its covariances and its draws.

mod covariances;

use std::sync::{Arc, OnceLock};

use faer::Mat;
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{Stream, fill_standard_normal, standard_normal};
use wherenext_traits::{InvalidInput, check};

use self::covariances::Row;
use super::once::get_or_make;
use super::root::Root;
use super::source::Source;
use super::sparse_root::{Families, SparseRoot};
use super::table::Correlations;
use super::update::check_memory;
use super::{FieldPrior, ScaleGrid};
use crate::data::{Points, check_joint_draw};
use crate::kernel::Evaluator;
use crate::{Covariance, Error};

/// One member's place on the grid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setting {
    pub amplitude: f64,
    pub lengthscale: f64,
    /// The lengthscale's position in its grid.
    pub shape: usize,
    log_prior: f64,
}

/// A checked prior, with what every copy of a belief can share.
#[derive(Debug)]
pub(super) struct Prepared {
    pub prior: FieldPrior,
    pub settings: Vec<Setting>,
    log_weights: Vec<f64>,
    /// What the parts that all members share add to each place's variance.
    common_variances: Vec<f64>,
    least_noise: f64,
    points: Points,
    /// The plain kernel, at each lengthscale and then at the detail's.
    kernels: Vec<Evaluator>,
    /// For each axis, each place's offset from the middle, times the tilt's standard deviation.
    tilts: Vec<Vec<f64>>,
    /// Each place's covariances, worked out when first needed. Empty if they would not all fit.
    rows: Vec<OnceLock<Row>>,
    /// The factors of the correlations, for each lengthscale and then for the detail.
    roots: Vec<OnceLock<Option<Root>>>,
    families: OnceLock<Arc<Families>>,
}

/// Rows are kept for reuse up to this many bytes.
const CACHE_BYTES: usize = 256 << 20;

/// Draws are exact at up to this many places, where a factorisation takes about a tenth of a second.
const MOST_DENSE_PLACES: usize = 2048;

/// Noise below this share of the prior's variance would be lost in a factorisation's rounding.
pub(super) const LEAST_NOISE_SHARE: f64 = 1e-10;

/// Every pair of an amplitude and a lengthscale.
fn settings(amplitudes: &ScaleGrid, lengthscales: &ScaleGrid) -> Vec<Setting> {
    let mut settings = Vec::new();
    for (shape, &lengthscale) in lengthscales.values().iter().enumerate() {
        for (&amplitude, weight) in amplitudes.values().iter().zip(&amplitudes.weights) {
            settings.push(Setting {
                amplitude,
                lengthscale,
                shape,
                log_prior: lengthscales.weights[shape].ln() + weight.ln(),
            });
        }
    }
    settings
}

impl Prepared {
    pub fn new(mut prior: FieldPrior) -> Result<Self, Error> {
        let points = Points::from_rows("places", &prior.places)?;
        prior.check()?;
        let settings = settings(&prior.amplitudes, &prior.lengthscales);

        let count = points.len();
        let shapes = prior.lengthscales.values().len();
        let at_lengthscales = |kernel: &Covariance, lengthscales: &[f64]| {
            let at = |&lengthscale: &f64| {
                Evaluator::correlation(kernel, points.dimension(), lengthscale)
            };
            lengthscales.iter().map(at).collect::<Result<Vec<_>, _>>()
        };
        if let Some(kernel) = prior.own.take() {
            let kernels = at_lengthscales(&kernel, prior.lengthscales.values())?;
            check_joint_draw(count, (3 * shapes).div_ceil(2))?;
            prior.tables = Some(
                kernels
                    .iter()
                    .map(|own| Correlations::of(own, &points))
                    .collect(),
            );
        }
        let mut lengthscales = prior.lengthscales.values().to_vec();
        lengthscales.extend(prior.detail.map(|[_, lengthscale]| lengthscale));
        let kernels = at_lengthscales(&prior.kernel.into(), &lengthscales)?;
        if let Some(tables) = &prior.tables {
            check::length("the kernel's tables", tables.len(), shapes)?;
            tables.iter().try_for_each(|table| table.check(count))?;
        }
        let tilt = |axis: &Vec<f64>| {
            let middle = mean(axis);
            axis.iter().map(|x| prior.tilt_sd * (x - middle)).collect()
        };
        let tilts: Vec<Vec<f64>> = points.axes().iter().map(tilt).collect();
        let untilted = prior.level_sd.powi(2)
            + prior.scatter_sd.powi(2)
            + prior.detail.map_or(0.0, |[amplitude, _]| amplitude.powi(2));
        let common_variances: Vec<f64> = (0..count)
            .map(|place| {
                tilts
                    .iter()
                    .fold(untilted, |sum, tilt| sum + tilt[place].powi(2))
            })
            .collect();
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        let widest = largest(&common_variances) + largest(prior.amplitudes.values()).powi(2);
        let rows_fit = count <= CACHE_BYTES / (8 * count * (shapes + 1));
        let kept_rows = if rows_fit { count } else { 0 };
        let prepared = Self {
            log_weights: settings.iter().map(|setting| setting.log_prior).collect(),
            least_noise: LEAST_NOISE_SHARE * check::POSITIVE.one("the prior's variance", widest)?,
            rows: (0..kept_rows).map(|_| OnceLock::new()).collect(),
            roots: (0..=shapes).map(|_| OnceLock::new()).collect(),
            families: OnceLock::new(),
            prior,
            settings,
            common_variances,
            points,
            kernels,
            tilts,
        };
        check_memory(prepared.settings.len(), count, 0)?;
        // A user's own kernel may not be positive definite, which is better found now than at the first draw.
        if prepared.prior.tables.is_some() {
            for (shape, &lengthscale) in prepared.prior.lengthscales.values().iter().enumerate() {
                prepared.root(shape, lengthscale)?;
            }
        }
        Ok(prepared)
    }

    fn table(&self, shape: usize) -> Option<&Correlations> {
        self.prior.tables.as_ref()?.get(shape)
    }

    fn is_dense(&self, shape: usize) -> bool {
        self.places() <= MOST_DENSE_PLACES || self.table(shape).is_some()
    }

    fn work_out_root(&self, shape: usize) -> Option<Root> {
        if let Some(table) = self.table(shape) {
            return table.root().map(Root::Dense);
        }
        let kernel = &self.kernels[shape];
        if self.is_dense(shape) {
            return kernel.factor(&self.points).ok().map(Root::Dense);
        }
        let families = get_or_make(&self.families, || Arc::new(Families::of(&self.points)));
        let root = SparseRoot::of(kernel, &self.points, families)?;
        Some(Root::Sparse(families.clone(), root))
    }

    fn root(&self, shape: usize, lengthscale: f64) -> Result<&Root, InvalidInput> {
        let work = || self.work_out_root(shape);
        // A dense root is too large for every thread to make its own, and is made without rayon.
        let root = if self.is_dense(shape) {
            self.roots[shape].get_or_init(work)
        } else {
            get_or_make(&self.roots[shape], work)
        };
        root.as_ref().ok_or_else(|| InvalidInput::Value {
            argument: "a lengthscale",
            index: None,
            value: lengthscale,
            expected: "one at which the kernel is positive definite on the places".into(),
        })
    }
}

impl Source for Prepared {
    fn places(&self) -> usize {
        self.points.len()
    }

    fn log_weights(&self) -> &[f64] {
        &self.log_weights
    }

    fn least_noise(&self) -> f64 {
        self.least_noise
    }

    fn mean(&self, _: usize, _: usize) -> f64 {
        self.prior.level
    }

    fn variance(&self, member: usize, place: usize) -> f64 {
        self.common_variances[place] + self.settings[member].amplitude.powi(2)
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.fill(self.prior.level);
        let smooth = self.settings[member].amplitude.powi(2);
        for (variance, common) in variances.iter_mut().zip(&self.common_variances) {
            *variance = common + smooth;
        }
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.fill_block(&self.settings[member], rows, columns, out);
    }

    fn append_rows(&self, member: usize, rows: &[usize], out: &mut Vec<f64>) {
        self.append_whole_rows(&self.settings[member], rows, out);
    }

    fn grid(&self) -> Option<&Prepared> {
        Some(self)
    }

    fn coordinates(&self, place: usize) -> Option<&[f64]> {
        Some(&self.prior.places[place])
    }

    fn draw(
        &self,
        member: usize,
        count: usize,
        rng: &mut Stream,
    ) -> Result<Mat<f64>, InvalidInput> {
        let setting = &self.settings[member];
        let places = self.places();
        let mut white = Mat::zeros(places, count);
        let mut fields = Mat::zeros(places, count);
        for draw in 0..count {
            let field = fields.col_as_slice_mut(draw);
            if self.prior.scatter_sd > 0.0 {
                fill_standard_normal(rng, field);
            }
            let level = self.prior.level_sd * standard_normal(rng);
            for value in field.iter_mut() {
                *value = level + self.prior.scatter_sd * *value;
            }
            for tilt in &self.tilts {
                add_scaled(field, standard_normal(rng), tilt);
            }
        }

        let mut parts = vec![(setting.shape, [setting.amplitude, setting.lengthscale])];
        if let Some(scales) = self.prior.detail {
            parts.push((self.roots.len() - 1, scales));
        }
        for (shape, [amplitude, lengthscale]) in parts {
            let root = self.root(shape, lengthscale)?;
            for draw in 0..count {
                fill_standard_normal(rng, white.col_as_slice_mut(draw));
            }
            root.add_draws(&mut fields, amplitude, &mut white);
        }
        Ok(fields)
    }
}
