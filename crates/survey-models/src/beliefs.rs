//! What a fit believes about each area on its own: a mixture of normal distributions on the model's
//! scale, and the way from there to the area's actual mean.

use std::sync::LazyLock;

use rayon::prelude::*;
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::stream::{Stream, categorical, standard_normal, stream};
use wherenext_numerics::{normal, optimize};
use wherenext_traits::check;

use crate::survey::{Sampling, Unit, Unsampled, case_chances};
use crate::{Error, Scale};

static NORMAL_RULE: LazyLock<Rule> = LazyLock::new(|| Rule::gauss_hermite(40));

/// The cases among up to this many unsampled units are counted. More are as good as continuous.
const MOST_COUNTED: f64 = 5000.0;

/// One normal distribution for every area.
#[derive(Debug, Clone)]
pub(crate) struct Component {
    pub weight: f64,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Beliefs {
    pub scale: Scale,
    pub sampling: Sampling,
    pub components: Vec<Component>,
}

/// A mean and a variance.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    /// Those of a mixture, from each part's weight and own.
    pub fn of_mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self {
        let parts: Vec<(f64, Self)> = parts.collect();
        let mean = parts.iter().map(|(weight, own)| weight * own.mean).sum();
        let spread = |(weight, own): &(f64, Self)| weight * own.squared_error(mean);
        Self {
            mean,
            variance: parts.iter().map(spread).sum(),
        }
    }

    /// The mean squared error of an `estimate`.
    pub fn squared_error(self, estimate: f64) -> f64 {
        self.variance + (self.mean - estimate).powi(2)
    }

    /// Those on the natural scale, if these are a normal distribution's on `scale`.
    pub fn back_from(self, scale: Scale) -> Self {
        if scale == Scale::Identity {
            return self;
        }
        if scale == Scale::Log {
            let mean = (self.mean + 0.5 * self.variance).exp();
            return Self {
                mean,
                variance: mean * mean * self.variance.exp_m1(),
            };
        }
        let sd = self.variance.sqrt();
        let at_node = |(node, weight): (f64, f64)| {
            (
                weight,
                Self {
                    mean: scale.back(self.mean + sd * node),
                    variance: 0.0,
                },
            )
        };
        Self::of_mixture(NORMAL_RULE.points().map(at_node))
    }
}

impl Beliefs {
    pub fn areas(&self) -> usize {
        self.sampling.observations.len()
    }

    fn parts(&self, area: usize) -> impl Iterator<Item = (f64, Moments)> + Clone {
        self.components.iter().map(move |own| {
            (
                own.weight,
                Moments {
                    mean: own.means[area],
                    variance: own.variances[area],
                },
            )
        })
    }

    /// The moments of the model's value, on its own scale.
    pub fn scaled(&self, area: usize) -> Moments {
        Moments::of_mixture(self.parts(area))
    }

    /// The same on the natural scale.
    pub fn natural(&self, area: usize) -> Moments {
        self.natural_after(area, 0.0)
    }

    fn natural_after(&self, area: usize, shift: f64) -> Moments {
        let back = |(weight, own): (f64, Moments)| {
            (
                weight,
                Moments {
                    mean: own.mean + shift,
                    ..own
                }
                .back_from(self.scale),
            )
        };
        Moments::of_mixture(self.parts(area).map(back))
    }

    /// The moments of an area's actual mean, once the model's value is moved by `shift` on its own scale.
    pub fn shifted(&self, area: usize, shift: f64) -> Moments {
        self.actual(area, self.natural_after(area, shift))
    }

    /// The shift that moves an area's actual mean by about its variance.
    pub fn response(&self, area: usize) -> f64 {
        let natural = self.natural(area);
        let share = self.unsampled(area).map_or(1.0, |own| own.share);
        let shift = self.actual(area, natural).variance * self.scale.slope(natural.mean) / share;
        if shift.is_finite() { shift } else { 0.0 }
    }

    fn unsampled(&self, area: usize) -> Option<Unsampled> {
        Some(self.sampling.unsampled.as_ref()?[area])
    }

    /// The least and greatest values that an area can have.
    pub fn range(&self) -> [f64; 2] {
        match self.sampling.units.as_deref() {
            Some([Unit::DesignEffect(_), ..]) => [0.0, 1.0],
            _ => self.scale.range(),
        }
    }

    fn within_range(&self, value: f64) -> f64 {
        let [least, greatest] = self.range();
        value.clamp(least, greatest)
    }

    /// The moments of an area's actual mean, if those of the model's value are `natural`.
    pub fn actual(&self, area: usize, natural: Moments) -> Moments {
        let Moments { mean, variance } = natural;
        let mean = self.within_range(mean);
        let Some(unsampled) = self.unsampled(area) else {
            return Moments { mean, variance };
        };
        let scatter = unsampled.scatter(self.scale, Moments { mean, variance });
        Moments {
            mean: unsampled.whole(mean),
            variance: unsampled.share.powi(2) * (variance + scatter),
        }
    }

    /// The distribution of the mean of an area's unsampled units, or of the model's value if they are endless.
    fn remainder(&self, area: usize) -> Remainder {
        let blurred = |blur: f64| {
            let part =
                |(weight, own): (f64, Moments)| [weight, own.mean, (own.variance + blur).sqrt()];
            Remainder::Continuous(self.scale, self.parts(area).map(part).collect())
        };
        let Some(unsampled) = self.unsampled(area) else {
            return blurred(0.0);
        };
        let count = unsampled.count.max(1.0);
        if let Unit::Variance(variance) = unsampled.unit {
            return blurred(variance / count);
        }

        let Moments { mean, variance } = self.natural(area);
        if count <= MOST_COUNTED {
            return Remainder::Cases(
                case_chances(count.round() as usize, mean, variance).collect(),
            );
        }
        let mean = mean.clamp(1.0 / count, 1.0 - 1.0 / count);
        blurred(
            unsampled.scatter(self.scale, Moments { mean, variance })
                * self.scale.slope(mean).powi(2),
        )
    }

    /// Each area's central interval.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        let tail = 0.5 - 0.5 * check::FRACTION.one("probability", probability)?;
        let interval = |area: usize| {
            let remainder = self.remainder(area);
            let ends = [tail, 1.0 - tail.max(f64::EPSILON)].map(|share| remainder.quantile(share));
            let ends = ends.map(|end| self.within_range(end));
            self.unsampled(area)
                .map_or(ends, |unsampled| ends.map(|end| unsampled.whole(end)))
        };
        let intervals: Vec<[f64; 2]> = (0..self.areas()).into_par_iter().map(interval).collect();
        check::FINITE.rows("the intervals", intervals.as_flattened(), 2)?;
        Ok(intervals)
    }

    /// One draw of each area's actual mean for each of `count` rounds, every area on its own.
    pub fn draws(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let of_area = |area: usize| {
            let remainder = self.remainder(area);
            let mut rng = stream(seed, area);
            let draw = |_| {
                let theirs = self.within_range(remainder.draw(&mut rng));
                self.unsampled(area)
                    .map_or(theirs, |unsampled| unsampled.whole(theirs))
            };
            (0..count).map(draw).collect()
        };
        let by_area: Vec<Vec<f64>> = (0..self.areas()).into_par_iter().map(of_area).collect();
        let of_round = |round: usize| by_area.iter().map(|own| own[round]).collect();
        (0..count).into_par_iter().map(of_round).collect()
    }

    /// Each area's chance of being above `line`.
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        check::FINITE.one("line", line)?;
        let [least, greatest] = self.range();
        let chance = |area: usize| match self.unsampled(area).map_or(line, |own| own.theirs(line)) {
            theirs if theirs < least => 1.0,
            theirs if theirs >= greatest => 0.0,
            theirs => self.remainder(area).chance_above(theirs).clamp(0.0, 1.0),
        };
        Ok((0..self.areas()).into_par_iter().map(chance).collect())
    }
}

enum Remainder {
    /// Each normal part's weight, mean and standard deviation on a scale.
    Continuous(Scale, Vec<[f64; 3]>),
    /// The chances of 0, 1, 2 and more cases, up to all.
    Cases(Vec<f64>),
}

fn mixture_above(parts: &[[f64; 3]], value: f64) -> f64 {
    let above = |&[weight, mean, sd]: &[f64; 3]| match sd > 0.0 {
        true => weight * normal::cdf((mean - value) / sd),
        false => weight * f64::from(mean > value),
    };
    parts.iter().map(above).sum()
}

impl Remainder {
    fn chance_above(&self, value: f64) -> f64 {
        match self {
            Self::Continuous(scale, parts) => mixture_above(parts, scale.of_line(value)),
            Self::Cases(chances) => {
                // A line that is a whole number of cases, rounding aside, is not passed by that number.
                let most_below = (value * (chances.len() - 1) as f64 + 1e-9) as usize;
                chances.iter().skip(most_below + 1).sum()
            }
        }
    }

    fn draw(&self, rng: &mut Stream) -> f64 {
        let score = standard_normal(rng);
        let Self::Continuous(scale, parts) = self else {
            return self.quantile(normal::cdf(score));
        };
        let weights: Vec<f64> = parts.iter().map(|[weight, ..]| *weight).collect();
        let [_, mean, sd] = parts[categorical(rng, &weights)];
        scale.back(mean + score * sd)
    }

    fn quantile(&self, share: f64) -> f64 {
        match self {
            Self::Continuous(scale, parts) => {
                // The mixture's lies among those of its parts.
                let score = normal::quantile(share);
                let own = parts.iter().map(|[_, mean, sd]| mean + score * sd);
                let low = own.clone().fold(f64::INFINITY, f64::min);
                let high = own.fold(f64::NEG_INFINITY, f64::max);
                let excess = |value: f64| 1.0 - share - mixture_above(parts, value);
                let ends = [low, high].map(|end| (end, excess(end)));
                if ends[0].1 >= 0.0 || ends[1].1 <= 0.0 {
                    return scale.back(if ends[0].1 >= 0.0 { low } else { high });
                }
                scale.back(optimize::root(
                    excess,
                    ends[0],
                    ends[1],
                    1e-8 * (high - low),
                ))
            }
            Self::Cases(chances) => {
                // Each count is spread over half a case to either side, or intervals would hold too much.
                let mut below = 0.0;
                let count = (chances.len() - 1) as f64;
                for (cases, chance) in chances.iter().enumerate() {
                    if below + chance >= share {
                        return (cases as f64 - 0.5 + (share - below) / chance) / count;
                    }
                    below += chance;
                }
                1.0
            }
        }
    }
}
