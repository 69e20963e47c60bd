use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, Par};
use serde::{Deserialize, Serialize};
use wherenext_numerics::linalg::Cholesky;
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{Stream, fill_standard_normal, standard_normal};
use wherenext_numerics::vectorized;
use wherenext_traits::InvalidInput;
use wherenext_traits::check::{self, Requirement};

use super::ScaleGrid;
use crate::points::Points;
use crate::{Kernel, MarginalGp};

/// What is believed about a field before any reading: a level, a tilt, a smooth Gaussian process,
/// finer detail, and scatter from place to place, added together. It is checked when an
/// [`OnlineBelief`](super::OnlineBelief) is made from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldPrior {
    kernel: Kernel,
    places: Vec<Vec<f64>>,
    amplitudes: ScaleGrid,
    lengthscales: ScaleGrid,
    level: f64,
    level_sd: f64,
    tilt_sd: f64,
    scatter_sd: f64,
    detail: Option<[f64; 2]>,
}

impl FieldPrior {
    /// A field at `places`, whose level is `level` give or take `level_sd`, with no tilt, detail or scatter.
    /// Every pair of an amplitude and a lengthscale becomes a member of the belief.
    pub fn new<const D: usize>(
        kernel: Kernel,
        places: &[[f64; D]],
        amplitudes: impl Into<ScaleGrid>,
        lengthscales: impl Into<ScaleGrid>,
        [level, level_sd]: [f64; 2],
    ) -> Self {
        let (places, amplitudes, lengthscales) =
            (places.iter().map(|place| place.to_vec()).collect(), amplitudes.into(), lengthscales.into());
        Self { kernel, places, amplitudes, lengthscales, level, level_sd, tilt_sd: 0.0, scatter_sd: 0.0, detail: None }
    }

    /// The prior to use when the `amplitude` and `lengthscale` come from somewhere else, such as a
    /// quiet district next door, and this field may hold something much larger.
    ///
    /// The borrowed field stays as [`detail`](Self::detail), at a third of its amplitude. Under it lies
    /// a broad one with 0.7 to 2.8 times the amplitude and 1.5 to 5 times the lengthscale: 20 members
    /// in all, of Matérn 5/2. One field alone must choose between missing local peaks and never
    /// ruling out distant ground.
    pub fn around<const D: usize>(places: &[[f64; D]], amplitude: f64, lengthscale: f64, level: [f64; 2]) -> Self {
        let amplitudes = ScaleGrid::log_spaced(0.7 * amplitude, 2.8 * amplitude, 4).log_normal(1.4 * amplitude, 0.5);
        let lengthscales =
            ScaleGrid::log_spaced(1.5 * lengthscale, 5.0 * lengthscale, 5).log_normal(2.5 * lengthscale, 0.6);
        Self::new(Kernel::Matern52, places, amplitudes, lengthscales, level).detail(amplitude / 3.0, lengthscale)
    }

    /// Adds a second field, of the same kernel and with known scales.
    pub fn detail(self, amplitude: f64, lengthscale: f64) -> Self {
        Self { detail: Some([amplitude, lengthscale]), ..self }
    }

    /// Lets the level slope about the middle of the places. `sd` is the slope's prior standard
    /// deviation along each axis, per unit of distance.
    pub fn tilt(self, sd: f64) -> Self {
        Self { tilt_sd: sd, ..self }
    }

    /// Gives each place an independent offset of this standard deviation. Unlike noise it is part
    /// of the truth, and the same in every reading there.
    pub fn scatter(self, sd: f64) -> Self {
        Self { scatter_sd: sd, ..self }
    }
}

/// One member's place on the grid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Setting {
    pub amplitude: f64,
    pub lengthscale: f64,
    /// The lengthscale's position in its grid.
    pub shape: usize,
    pub log_prior: f64,
}

/// One place's prior covariances with every place.
#[derive(Debug)]
pub(super) struct Row {
    /// The smooth part's correlations, for each lengthscale.
    pub smooth: Vec<Vec<f64>>,
    /// What the parts that all members share add.
    pub common: Vec<f64>,
}

impl Row {
    #[inline(always)]
    pub fn covariance(&self, setting: &Setting, place: usize) -> f64 {
        setting.amplitude * setting.amplitude * self.smooth[setting.shape][place] + self.common[place]
    }

    /// Appends [`covariance`](Self::covariance) at every place.
    pub fn append_covariances(&self, setting: &Setting, out: &mut Vec<f64>) {
        let (variance, parts) =
            (setting.amplitude * setting.amplitude, self.smooth[setting.shape].iter().zip(&self.common));
        vectorized(
            #[inline(always)]
            move || out.extend(parts.map(move |(smooth, common)| variance * smooth + common)),
        );
    }
}

/// A checked prior, with what every copy of a belief can share.
#[derive(Debug)]
pub(super) struct Prepared {
    pub prior: FieldPrior,
    pub settings: Vec<Setting>,
    /// What the parts that all members share add to each place's variance.
    pub common_variances: Vec<f64>,
    /// No reading's variance can be below this, or the factorisation would lose it in the prior's.
    pub least_noise: f64,
    points: Points,
    /// For each axis, each place's offset from the middle, times the tilt's standard deviation.
    levers: Vec<Vec<f64>>,
    rows: Vec<OnceLock<Arc<Row>>>,
    /// The factors of the correlations, for each lengthscale and then for the detail.
    roots: Vec<OnceLock<Option<Cholesky>>>,
}

/// Rows are kept for reuse up to this many bytes.
const CACHE_BYTES: usize = 256 << 20;

pub(super) const VALUE: Requirement = Requirement::new("a number within ±10^50", |x| x.abs() <= 1e50);

impl Prepared {
    pub fn new(prior: FieldPrior) -> Result<Self, InvalidInput> {
        let points = Points::from_rows("places", &prior.places)?;
        prior.amplitudes.check("amplitudes")?;
        prior.lengthscales.check("lengthscales")?;
        prior.detail.iter().try_for_each(|scales| ScaleGrid::new(scales, &[1.0; 2]).check("the detail's scales"))?;
        VALUE.one("level", prior.level)?;
        for (name, sd) in [("level_sd", prior.level_sd), ("the tilt", prior.tilt_sd), ("the scatter", prior.scatter_sd)]
        {
            check::NON_NEGATIVE.one(name, VALUE.one(name, sd)?)?;
        }
        let mut settings = Vec::new();
        for (shape, (&lengthscale, reach)) in
            prior.lengthscales.values().iter().zip(&prior.lengthscales.weights).enumerate()
        {
            for (&amplitude, size) in prior.amplitudes.values().iter().zip(&prior.amplitudes.weights) {
                settings.push(Setting { amplitude, lengthscale, shape, log_prior: reach.ln() + size.ln() });
            }
        }
        let (count, shapes) = (points.len(), prior.lengthscales.values().len());
        check::count("the number of places, for this many members,", count, 1..=(1 << 28) / settings.len())?;
        let lever = |axis: &Vec<f64>| {
            let middle = mean(axis);
            axis.iter().map(|x| prior.tilt_sd * (x - middle)).collect()
        };
        let levers: Vec<Vec<f64>> = points.axes().iter().map(lever).collect();
        let untilted = prior.level_sd.powi(2)
            + prior.scatter_sd.powi(2)
            + prior.detail.map_or(0.0, |[amplitude, _]| amplitude.powi(2));
        let common_variances: Vec<f64> =
            (0..count).map(|place| levers.iter().fold(untilted, |sum, lever| sum + lever[place].powi(2))).collect();
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        let widest = largest(&common_variances) + largest(prior.amplitudes.values()).powi(2);
        Ok(Self {
            least_noise: 1e-10 * check::POSITIVE.one("the prior's variance", widest)?,
            rows: vec![OnceLock::new(); count.min(CACHE_BYTES / (8 * count * (shapes + 1)))],
            roots: vec![OnceLock::new(); shapes + 1],
            prior,
            settings,
            common_variances,
            points,
            levers,
        })
    }

    pub fn places(&self) -> usize {
        self.points.len()
    }

    pub fn level(&self) -> f64 {
        self.prior.level
    }

    pub fn row(&self, place: usize) -> Cow<'_, Arc<Row>> {
        let compute = || {
            let FieldPrior { kernel, lengthscales, level_sd, scatter_sd, .. } = &self.prior;
            let (mut gaps, mut common) = (vec![0.0; self.places()], vec![level_sd * level_sd; self.places()]);
            self.points.squared_distances(0, &self.points, place, &mut gaps);
            self.levers.iter().for_each(|lever| add_scaled(&mut common, lever[place], lever));
            common[place] += scatter_sd * scatter_sd;
            let correlations = |&lengthscale: &f64| {
                let mut values = gaps.clone();
                kernel.covariances(1.0, lengthscale, &mut values);
                values
            };
            self.prior.detail.iter().for_each(|[amplitude, lengthscale]| {
                add_scaled(&mut common, amplitude.powi(2), &correlations(lengthscale))
            });
            Arc::new(Row { smooth: lengthscales.values().iter().map(correlations).collect(), common })
        };
        self.rows.get(place).map_or_else(|| Cow::Owned(compute()), |kept| Cow::Borrowed(kept.get_or_init(compute)))
    }

    /// Draws `count` fields about the level, a column each, from one member's prior.
    pub fn draw(&self, setting: &Setting, count: usize, rng: &mut Stream) -> Result<Mat<f64>, InvalidInput> {
        let places =
            check::count("the number of places, for a joint draw,", self.places(), 1..=MarginalGp::MOST_SITES)?;
        let (mut white, mut fields) = (Mat::zeros(places, count), Mat::zeros(places, count));
        for draw in 0..count {
            let field = fields.col_as_slice_mut(draw);
            if self.prior.scatter_sd > 0.0 {
                fill_standard_normal(rng, field);
            }
            let level = self.prior.level_sd * standard_normal(rng);
            field.iter_mut().for_each(|value| *value = level + self.prior.scatter_sd * *value);
            self.levers.iter().for_each(|lever| add_scaled(field, standard_normal(rng), lever));
        }
        let detail = self.prior.detail.map(|scales| (self.roots.len() - 1, scales));
        for (shape, [amplitude, lengthscale]) in
            [(setting.shape, [setting.amplitude, setting.lengthscale])].into_iter().chain(detail)
        {
            let root = self.roots[shape].get_or_init(|| self.prior.kernel.root(&self.points, lengthscale).ok());
            let root = root.as_ref().ok_or_else(|| InvalidInput::Value {
                argument: "a lengthscale",
                index: None,
                value: lengthscale,
                expected: "one at which the places' correlations can be factored".into(),
            })?;
            (0..count).for_each(|draw| fill_standard_normal(rng, white.col_as_slice_mut(draw)));
            let (whole, lower) = (BlockStructure::Rectangular, BlockStructure::TriangularLower);
            matmul(&mut fields, whole, Accum::Add, root.lower(), lower, &white, whole, amplitude, Par::Seq);
        }
        Ok(fields)
    }
}
