//! What is believed about each of some places, one at a time.

use std::sync::LazyLock;

use rayon::prelude::*;
use wherenext_numerics::normal;
use wherenext_numerics::optimize::root;
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::dot;
use wherenext_traits::check;

use super::counts::Count;
use crate::data::Scale;
use crate::{Error, Prediction};

/// For the variance of a field whose every value is itself a mean over the noise.
const OUTER_NODES: usize = 12;
static OUTER_RULE: LazyLock<Rule> = LazyLock::new(|| Rule::gauss_hermite(OUTER_NODES));

/// The distribution of the field, and of a new reading, at each of some places.
///
/// Everything is on the readings' own scale. Under a transform, the *field* at a place is the mean of
/// the readings that could be taken there. So the field and a new reading have the same mean, and the
/// reading is the less certain. For counts the field is a rate or a prevalence, and a new reading is a
/// count over the place's [exposure](crate::Places::exposures).
///
/// ```
/// use wherenext_gp_core::{MarginalGp, Places, Transform};
///
/// // Simulated rainfall along a coast, with some dry gauges.
/// let gauges: Vec<[f64; 1]> = (0..12).map(|km| [f64::from(km)]).collect();
/// let rain = [0.0, 0.0, 0.0, 0.4, 1.1, 4.0, 9.5, 14.0, 8.0, 5.5, 1.0, 0.0];
/// let fit = MarginalGp::kriging(&gauges, &rain)?.transform(Transform::Sqrt)?.fit()?;
///
/// let predictive = fit.predictive(&Places::new(&[[0.5], [6.5]]))?;
/// let [dry, wet] = predictive.reading_intervals(0.9)?[..] else { unreachable!() };
/// assert!(dry[0] == 0.0 && wet[0] > 4.0);
/// assert!(predictive.probabilities_above(5.0)?[1] > 0.95);
/// # Ok::<(), wherenext_gp_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Predictive {
    pub(super) scale: Scale,
    pub(super) non_negative: bool,
    /// For counts, each place's exposure.
    pub(super) exposures: Option<Vec<f64>>,
    pub(super) components: Vec<Component>,
}

/// One normal part of the mixture, on the latent scale.
#[derive(Debug, Clone)]
pub(super) struct Component {
    pub weight: f64,
    pub latent: Prediction,
    pub noise_variance: f64,
    /// Under a proportional effect, what the noise's sd is multiplied by at each place.
    pub noise_factors: Option<Vec<f64>>,
}

/// What a question is about.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Field,
    Reading,
}

/// The least value that a prediction may have.
pub(super) fn floor(non_negative: bool) -> f64 {
    if non_negative { 0.0 } else { f64::NEG_INFINITY }
}

impl Component {
    fn mean_and_sd(&self, place: usize, subject: Subject) -> (f64, f64) {
        let noise = if subject == Subject::Reading {
            let factor = self.noise_factors.as_ref().map_or(1.0, |all| all[place]);
            factor * factor * self.noise_variance
        } else {
            0.0
        };
        (
            self.latent.means[place],
            (self.latent.latent_variances[place] + noise).sqrt(),
        )
    }

    /// The field's moments on the readings' scale.
    pub fn moments(&self, scale: Scale) -> Prediction {
        if scale == Scale::Identity {
            return self.latent.clone();
        }
        let at_place = |place: usize| {
            let (latent, sd) = self.mean_and_sd(place, Subject::Field);
            let fields = field_at_nodes(scale, latent, sd, self.noise_variance);
            let centre = dot(&fields, OUTER_RULE.weights());
            let squares = fields.map(|field| (field - centre).powi(2));
            (
                scale.mean(latent, sd * sd + self.noise_variance),
                dot(&squares, OUTER_RULE.weights()),
            )
        };
        let (means, latent_variances) = places(self.latent.means.len()).map(at_place).unzip();
        Prediction {
            means,
            latent_variances,
        }
    }

    /// The field at one place as a series in the Hermite polynomials of its standardised latent value:
    /// the coefficients from the first on, scaled so that their squares add up to its variance.
    pub fn hermite_series<const N: usize>(&self, scale: Scale, place: usize) -> [f64; N] {
        let (latent, sd) = self.mean_and_sd(place, Subject::Field);
        let mut series = [0.0; N];
        if scale == Scale::Identity {
            series[0] = sd;
            return series;
        }
        let fields = field_at_nodes(scale, latent, sd, self.noise_variance);
        for ((node, weight), field) in OUTER_RULE.points().zip(fields) {
            let mut previous = 0.0;
            let mut polynomial = 1.0;
            for (degree, coefficient) in series.iter_mut().enumerate() {
                let next = (node * polynomial - (degree as f64).sqrt() * previous)
                    / (degree as f64 + 1.0).sqrt();
                (previous, polynomial) = (polynomial, next);
                *coefficient += weight * field * polynomial;
            }
        }
        series
    }
}

fn field_at_nodes(scale: Scale, latent: f64, sd: f64, noise_variance: f64) -> [f64; OUTER_NODES] {
    std::array::from_fn(|node| scale.mean(latent + sd * OUTER_RULE.nodes()[node], noise_variance))
}

fn places(count: usize) -> impl IndexedParallelIterator<Item = usize> {
    (0..count).into_par_iter().with_min_len(256)
}

/// A mixture's mean and variance, held near those of the `pooled` distribution. Among the readings the
/// two are much the same, and the cap does nothing.
fn capped((mean, variance): (f64, f64), pooled: (f64, f64)) -> (f64, f64) {
    const MOST_MEAN_RATIO: f64 = 1.25;
    const MOST_SD_RATIO: f64 = 10.0;
    (
        mean.min(MOST_MEAN_RATIO * pooled.0.abs()),
        variance.min(MOST_SD_RATIO.powi(2) * pooled.1),
    )
}

impl Predictive {
    fn len(&self) -> usize {
        self.components[0].latent.means.len()
    }

    fn noise_variance(&self) -> f64 {
        self.components
            .iter()
            .map(|part| part.weight * part.noise_variance)
            .sum()
    }

    /// On the log scale, the one normal distribution with the mixture's moments, by which those on the
    /// readings' scale are [capped]. `None` if they need no cap.
    pub(super) fn pooled(&self) -> Option<Self> {
        if self.components.len() == 1 || !matches!(self.scale, Scale::Log { .. }) {
            return None;
        }
        let parts = self.components.iter().map(|part| {
            (
                part.weight,
                &part.latent.means[..],
                &part.latent.latent_variances[..],
            )
        });
        let component = Component {
            weight: 1.0,
            latent: Prediction::of_mixture(self.len(), parts),
            noise_variance: self.noise_variance(),
            // A proportional effect is not sought under a transform.
            noise_factors: None,
        };
        Some(Self {
            components: vec![component],
            exposures: self.exposures.clone(),
            ..*self
        })
    }

    /// The field's mean and variance at each place.
    ///
    /// Under logarithms and far from the readings, one unlikely setting of the parameters can make these
    /// absurdly large. So the mean is held within 1.25 times that of a single lognormal distribution with
    /// the same spread, and the standard deviation within 10 times.
    pub fn moments(&self) -> Result<Prediction, Error> {
        let own: Vec<Prediction> = self
            .components
            .iter()
            .map(|part| part.moments(self.scale))
            .collect();
        let parts = self.components.iter().zip(&own);
        let parts =
            parts.map(|(part, own)| (part.weight, &own.means[..], &own.latent_variances[..]));
        let mut moments = Prediction::of_mixture(self.len(), parts).checked()?;
        if let Some(pooled) = self.pooled() {
            let pooled = pooled.moments()?;
            for place in 0..self.len() {
                let of = |own: &Prediction| (own.means[place], own.latent_variances[place]);
                (moments.means[place], moments.latent_variances[place]) =
                    capped(of(&moments), of(&pooled));
            }
        }
        for mean in &mut moments.means {
            *mean = mean.max(floor(self.non_negative));
        }
        Ok(moments)
    }

    /// The variance of a new reading at each place: the field's, and the scatter about it.
    pub fn reading_variances(&self) -> Result<Vec<f64>, Error> {
        let pooled = self.pooled();
        let variances: Vec<f64> = places(self.len())
            .map(|place| self.reading_moments(place, pooled.as_ref()).1)
            .collect();
        check::FINITE.all("the readings' variances", &variances)?;
        Ok(variances)
    }

    /// The central interval that holds the field at each place with this probability, such as 0.9.
    #[doc(alias = "credible interval")]
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        let noise_variance = self.noise_variance();
        self.central(probability, |place, share| {
            self.scale.mean(
                self.latent_quantile(place, Subject::Field, share),
                noise_variance,
            )
        })
    }

    /// The central interval that holds a new reading at each place with this probability. For counts
    /// it has at least that probability.
    #[doc(alias = "prediction interval")]
    pub fn reading_intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        self.central(probability, |place, share| match self.count_at(place) {
            Some(count) => count.quantile(share),
            None => self
                .scale
                .mean(self.latent_quantile(place, Subject::Reading, share), 0.0),
        })
    }

    /// The probability that the field is above `line` at each place.
    #[doc(alias = "exceedance")]
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        let latent = self.latent_line(line, self.noise_variance())?;
        Ok(places(self.len())
            .map(|place| self.chance_above(place, Subject::Field, latent))
            .collect())
    }

    /// The probability that a new reading would be above `line` at each place. Where much of the nugget
    /// is real variation over short distances, this is the chance that matters on the ground.
    pub fn reading_probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        let latent = self.latent_line(line, 0.0)?;
        let chance = |place: usize| match self.count_at(place) {
            Some(count) => 1.0 - count.cdf(line.floor()),
            None => self.chance_above(place, Subject::Reading, latent),
        };
        Ok(places(self.len()).map(chance).collect())
    }

    /// Where `line` is on the latent scale.
    fn latent_line(&self, line: f64, noise_variance: f64) -> Result<f64, Error> {
        if check::FINITE.one("line", line)? < floor(self.non_negative) {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(self.scale.latent_with_mean(line, noise_variance))
    }

    fn central(
        &self,
        probability: f64,
        quantile: impl Fn(usize, f64) -> f64 + Sync,
    ) -> Result<Vec<[f64; 2]>, Error> {
        let tail = 0.5 * (1.0 - check::FRACTION.one("probability", probability)?).max(1e-12);
        let ends = |place: usize| {
            [tail, 1.0 - tail].map(|share| quantile(place, share).max(floor(self.non_negative)))
        };
        let intervals: Vec<[f64; 2]> = places(self.len()).map(ends).collect();
        check::FINITE.rows("the intervals", intervals.as_flattened(), 2)?;
        Ok(intervals)
    }

    fn chance_above(&self, place: usize, subject: Subject, latent: f64) -> f64 {
        let chance = |part: &Component| {
            let (mean, sd) = part.mean_and_sd(place, subject);
            part.weight
                * if sd > 0.0 {
                    normal::cdf((mean - latent) / sd)
                } else {
                    f64::from(mean > latent)
                }
        };
        self.components.iter().map(chance).sum::<f64>().min(1.0)
    }

    /// The latent value that has this `share` of the mixture below it.
    fn latent_quantile(&self, place: usize, subject: Subject, share: f64) -> f64 {
        // It lies between the least and the greatest of the parts' own.
        let score = normal::quantile(share);
        let mut low = f64::INFINITY;
        let mut high = f64::NEG_INFINITY;
        for part in &self.components {
            let (mean, sd) = part.mean_and_sd(place, subject);
            (low, high) = (low.min(mean + score * sd), high.max(mean + score * sd));
        }
        if low >= high {
            return low;
        }

        let excess = |latent: f64| 1.0 - self.chance_above(place, subject, latent) - share;
        match [low, high].map(|end| (end, excess(end))) {
            [(_, at_low), _] if at_low >= 0.0 => low,
            [_, (_, at_high)] if at_high <= 0.0 => high,
            [one, other] => root(excess, one, other, 1e-8 * (high - low)),
        }
    }

    /// The latent value of a new reading at one place, as a mean and a variance.
    fn latent_reading(&self, place: usize) -> (f64, f64) {
        let parts = self
            .components
            .iter()
            .map(|part| (part.weight, part.mean_and_sd(place, Subject::Reading)));
        let mean: f64 = parts.clone().map(|(weight, (mean, _))| weight * mean).sum();
        (
            mean,
            parts
                .map(|(weight, (own, sd))| weight * (sd * sd + (own - mean).powi(2)))
                .sum(),
        )
    }

    fn count_at(&self, place: usize) -> Option<Count> {
        let exposure = self.exposures.as_ref()?[place];
        let (mean, variance) = self.latent_reading(place);
        Some(Count::new(self.scale, exposure, mean, variance))
    }

    /// The mean and variance of a new reading at one place.
    pub(super) fn reading_moments(&self, place: usize, pooled: Option<&Self>) -> (f64, f64) {
        let own = self.mixed_reading_moments(place);
        pooled.map_or(own, |pooled| {
            capped(own, pooled.mixed_reading_moments(place))
        })
    }

    fn mixed_reading_moments(&self, place: usize) -> (f64, f64) {
        let of_part = |part: &Component| {
            let (latent, sd) = part.mean_and_sd(place, Subject::Reading);
            (
                part.weight,
                self.scale.mean(latent, sd * sd),
                self.scale.variance(latent, sd * sd),
            )
        };
        let parts: Vec<(f64, f64, f64)> = self.components.iter().map(of_part).collect();
        let mean: f64 = parts.iter().map(|(weight, mean, _)| weight * mean).sum();
        let variance: f64 = parts
            .iter()
            .map(|(weight, own, variance)| weight * (variance + (own - mean).powi(2)))
            .sum();

        let Some(exposure) = self.exposures.as_ref().map(|all| all[place]) else {
            return (mean.max(floor(self.non_negative)), variance);
        };
        let of_one_trial = if self.scale == Scale::Logit {
            mean - mean * mean - variance
        } else {
            mean
        };
        (
            exposure * mean,
            exposure * (of_one_trial.max(0.0) + exposure * variance),
        )
    }
}
