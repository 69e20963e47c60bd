//! What is believed about a field before any reading, as a user describes it.

use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

use super::ScaleGrid;
use super::table::Correlations;
use crate::{Covariance, Kernel};

/// What is believed about a field before any reading: a level, a tilt, a smooth Gaussian process,
/// finer detail, and scatter from place to place, added together. It is checked when an
/// [`OnlineBelief`](super::OnlineBelief) is made from it.
///
/// # A kernel of your own
///
/// Any [`Covariance`] will do that has one parameter, which takes each of the lengthscales in turn,
/// and is 1 between a place and itself. The belief tabulates it, and so can still be saved, though the
/// prior alone cannot. For each lengthscale, that takes 12 bytes for each pair of places, and cubic time.
///
/// ```
/// use wherenext_gp_core::{Covariance, FieldPrior, OnlineBelief};
/// use wherenext_traits::Belief;
///
/// // A plume reaches ten times as far along the wind as across it.
/// let plume = Covariance::custom(&[("reach", 5.0)], |reach, a, b| (-(a[0] - b[0]).hypot(10.0 * (a[1] - b[1])) / reach[0]).exp());
/// let places = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
/// let mut belief = OnlineBelief::new(FieldPrior::new(plume, &places, 1.0, 5.0, [0.0, 0.0]), 1.0)?;
///
/// belief.observe(0, 2.0)?;
/// let means = belief.prediction().means;
/// assert!((means[1] - (-0.2_f64).exp()).abs() < 1e-12 && (means[2] - (-2.0_f64).exp()).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct FieldPrior {
    pub(super) kernel: Kernel,
    pub(super) places: Vec<Vec<f64>>,
    pub(super) amplitudes: ScaleGrid,
    pub(super) lengthscales: ScaleGrid,
    pub(super) level: f64,
    pub(super) level_sd: f64,
    pub(super) tilt_sd: f64,
    pub(super) scatter_sd: f64,
    pub(super) detail: Option<[f64; 2]>,
    /// For each lengthscale, if the kernel is the user's own.
    pub(super) tables: Option<Vec<Correlations>>,
    /// That kernel, until it is tabulated.
    #[serde(
        skip_deserializing,
        skip_serializing_if = "Option::is_none",
        serialize_with = "refuse"
    )]
    pub(super) own: Option<Covariance>,
}

fn refuse<S: serde::Serializer>(_: &Option<Covariance>, _: S) -> Result<S::Ok, S::Error> {
    Err(serde::ser::Error::custom(
        "a prior with a kernel of your own cannot be saved: save the belief instead",
    ))
}

/// A rough idea of a field before any reading, for [`FieldPrior::guessing`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Guess {
    /// How far it typically strays from its level: its standard deviation.
    pub amplitude: f64,
    /// The distance over which it changes.
    pub lengthscale: f64,
    /// Its average.
    pub level: f64,
    /// How far off that average may be, as a standard deviation.
    pub level_sd: f64,
}

impl FieldPrior {
    /// A field at `places`, whose level is `level` give or take `level_sd`, with no tilt, detail or scatter.
    /// Every pair of an amplitude and a lengthscale becomes a member of the belief.
    pub fn new<const D: usize>(
        kernel: impl Into<Covariance>,
        places: &[[f64; D]],
        amplitudes: impl Into<ScaleGrid>,
        lengthscales: impl Into<ScaleGrid>,
        [level, level_sd]: [f64; 2],
    ) -> Self {
        let covariance = kernel.into();
        let (kernel, own) = match covariance.plain() {
            Some(plain) => (plain, None),
            None => (Kernel::Matern52, Some(covariance)),
        };
        let places = places.iter().map(|place| place.to_vec()).collect();
        let amplitudes = amplitudes.into();
        let lengthscales = lengthscales.into();
        Self {
            kernel,
            places,
            amplitudes,
            lengthscales,
            level,
            level_sd,
            tilt_sd: 0.0,
            scatter_sd: 0.0,
            detail: None,
            tables: None,
            own,
        }
    }

    /// The prior to use when the `amplitude` and `lengthscale` come from somewhere else, such as a
    /// quiet district next door, and this field may hold something much larger.
    ///
    /// The borrowed field stays as [`detail`](Self::detail), at a third of its amplitude. Under it lies
    /// a broad one with 0.7 to 2.8 times the amplitude and 1.5 to 5 times the lengthscale: 20 members
    /// in all, of Matérn 5/2. One field alone must choose between missing local peaks and never
    /// ruling out distant ground.
    pub fn around<const D: usize>(
        places: &[[f64; D]],
        amplitude: f64,
        lengthscale: f64,
        level: [f64; 2],
    ) -> Self {
        let amplitudes = ScaleGrid::log_spaced(0.7 * amplitude, 2.8 * amplitude, 4)
            .log_normal(1.4 * amplitude, 0.5);
        let lengthscales = ScaleGrid::log_spaced(1.5 * lengthscale, 5.0 * lengthscale, 5)
            .log_normal(2.5 * lengthscale, 0.6);
        Self::new(Kernel::Matern52, places, amplitudes, lengthscales, level)
            .detail(amplitude / 3.0, lengthscale)
    }

    /// [`around`](Self::around), with each number named.
    ///
    /// ```
    /// use wherenext_gp_core::{FieldPrior, Guess, OnlineBelief};
    ///
    /// let guess = Guess { amplitude: 0.8, lengthscale: 2.0, level: 5.0, level_sd: 1.0 };
    /// let prior = FieldPrior::guessing(&[[0.0, 0.0], [3.0, 1.0]], guess);
    /// assert!(OnlineBelief::new(prior, 0.01).is_ok());
    /// ```
    pub fn guessing<const D: usize>(places: &[[f64; D]], guess: Guess) -> Self {
        Self::around(
            places,
            guess.amplitude,
            guess.lengthscale,
            [guess.level, guess.level_sd],
        )
    }

    /// Adds a second field with known scales. It has the same kernel, or Matérn 5/2 beside one of your own.
    pub fn detail(self, amplitude: f64, lengthscale: f64) -> Self {
        Self {
            detail: Some([amplitude, lengthscale]),
            ..self
        }
    }

    /// Lets the level slope about the middle of the places. `sd` is the slope's prior standard
    /// deviation along each axis, per unit of distance.
    pub fn tilt(self, sd: f64) -> Self {
        Self {
            tilt_sd: sd,
            ..self
        }
    }

    /// Gives each place an independent offset of this standard deviation. Unlike noise it is part
    /// of the truth, and the same in every reading there.
    pub fn scatter(self, sd: f64) -> Self {
        Self {
            scatter_sd: sd,
            ..self
        }
    }

    /// Checks its numbers. Its places and its kernel are checked as they are prepared.
    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        self.amplitudes.check("amplitudes")?;
        self.lengthscales.check("lengthscales")?;
        if let Some(scales) = &self.detail {
            check::SCALE.all("the detail's scales", scales)?;
        }
        check::MODERATE.one("level", self.level)?;
        let sds = [
            ("level_sd", self.level_sd),
            ("the tilt", self.tilt_sd),
            ("the scatter", self.scatter_sd),
        ];
        for (name, sd) in sds {
            check::NON_NEGATIVE.one(name, check::MODERATE.one(name, sd)?)?;
        }
        Ok(())
    }
}
