//! How a survey reads each area: the likelihood that a model gives its estimate.

use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{median, standard_deviation};

use super::pooling::{Estimated, Pool};
use super::published::NO_ERROR;
use super::{Reading, Survey, Unsampled};
use crate::{Error, Scale};

/// A standard error below this share of the estimates' size is a rounded 0.
const ROUNDING: f64 = 1e-9;

/// Estimates from 0 to 1 whose typical design effect is below this are means of some measure, and not
/// shares of the units.
const LEAST_DESIGN_EFFECT: f64 = 0.25;

/// A proportion that is known exactly counts as one from a sample this large.
const CENSUS_SIZE: f64 = 1e8;

/// A proportion that is taken as normal gets the variance of a rate that is shrunk towards the overall
/// one, as if by this many cases. Its own rate would give the most weight to the lowest estimates.
const STEADYING_CASES: f64 = 100.0;

/// Where the sampling variances come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variances {
    /// The published ones, mended by what all the areas say.
    ///
    /// A small sample's error is itself noisy, and 0 if it has one unit, one cluster or no case. Given
    /// the survey's [sizes](Survey::sizes), each is shrunk towards what its size suggests, and a 0 is
    /// replaced. Without them the errors stand as published, and a 0 is refused.
    ///
    /// Estimates that all lie from 0 to 1, with errors like binomial ones, are taken as proportions. It is
    /// their design effects that are pooled. They get a binomial likelihood on their effective counts, so zeros
    /// need no patch. For that, a model that was asked for the natural or the arcsine scale works on the
    /// logit scale instead, unless you gave it priors. On the log scale the likelihood is Poisson.
    #[default]
    #[doc(alias("GVF", "generalized variance function", "effective sample size"))]
    Pooled,
    /// The published ones are taken as known, as in R's sae, and carried to the model's scale by the
    /// delta method. An error of 0 means that the area is known exactly, unless its proportion is 0 or 1.
    /// In a `SmallAreaModel` on the logit scale with normal errors, [counts](Survey::from_counts) keep
    /// their binomial likelihood.
    Published,
    /// For a `SmallAreaModel` of proportions with sizes, on the logit scale: a generalised variance
    /// function (Wolter 2007) that is fitted along with the rest.
    ///
    /// A survey's arcsine has variance c / (4 · size), where ln c is linear in standardised log size. The
    /// published design effects are chi-square data about c (after You and Chapman 2006). Estimates of 0
    /// and 1 are censored: they say only that the survey fell at or past the end. With only a few cases
    /// in each sample, it runs several percent low.
    Smoothed,
}

/// One area's likelihood, in its true value on the model's scale.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Observation {
    /// The variance is 0 for an area that is known exactly.
    Normal { value: f64, variance: f64 },
    /// The value is the log odds. The size is an effective one.
    Binomial { share: f64, size: f64 },
    /// The value is the log of the rate.
    Poisson { count: f64, exposure: f64 },
}

/// A survey as a model takes it.
#[derive(Debug, Clone)]
pub(crate) struct Sampling {
    /// Either all normal, all binomial or all Poisson.
    pub observations: Vec<Option<Observation>>,
    /// For each area, if the survey has sizes: what one unit adds to an estimate's variance.
    pub units: Option<Vec<Unit>>,
    /// For each area, if the survey has populations.
    pub unsampled: Option<Vec<Unsampled>>,
}

/// The variance of an estimate from one unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    /// On the model's scale.
    Variance(f64),
    /// That of a simple random sample at the area's rate, times this.
    DesignEffect(f64),
}

impl Survey {
    fn has_sizes(&self) -> bool {
        self.readings.iter().flatten().all(|own| own.size.is_some())
    }

    fn is_of_shares_of_units(&self) -> bool {
        let is_binomial_like = |effect: f64| effect >= LEAST_DESIGN_EFFECT;
        self.is_of_proportions() && self.typical_design_effect().is_none_or(is_binomial_like)
    }

    /// The scale to work on, if this one is `asked` for. Counts need one that keeps a rate in range.
    pub(crate) fn working_scale(&self, asked: Scale, variances: Variances) -> Scale {
        let are_counted =
            variances == Variances::Pooled && self.has_sizes() && self.is_of_shares_of_units();
        match asked {
            Scale::Identity if self.is_of_events => Scale::Log,
            Scale::Identity | Scale::Arcsine if are_counted => Scale::Logit,
            _ => asked,
        }
    }

    /// Smoothed variances are a Bayesian model's own affair, and are taken here as published.
    pub(crate) fn sampling(&self, scale: Scale, variances: Variances) -> Result<Sampling, Error> {
        if self.is_of_events && scale != Scale::Log {
            return Err(Error::Model("counts of events need the log scale".into()));
        }

        let units = if self.has_sizes() {
            self.units(scale)
        } else {
            Ok(None)
        };
        let (observations, units) = match (variances, units) {
            _ if self.is_of_events => (self.each(|_, reading| Ok(events(reading)))?, None),
            (Variances::Pooled, units) => {
                let units = units?;
                (self.pooled(scale, units.as_deref())?, units)
            }
            (_, units) => (self.as_published(scale)?, units.ok().flatten()),
        };

        let unsampled = match (&self.populations, &units) {
            (Some(populations), Some(units)) => {
                let of_area =
                    |area: usize| Unsampled::new(self, area, populations[area], units[area]);
                Some((0..self.areas()).map(of_area).collect())
            }
            (Some(_), None) => return Err(Error::Model(NOTHING_TO_POOL.into())),
            (None, _) => None,
        };
        Ok(Sampling {
            observations,
            units,
            unsampled,
        })
    }

    fn each(
        &self,
        observe: impl Fn(usize, Reading) -> Result<Observation, Error>,
    ) -> Result<Vec<Option<Observation>>, Error> {
        let each = self.readings.iter().enumerate();
        each.map(|(area, own)| own.map(|reading| observe(area, reading)).transpose())
            .collect()
    }

    fn as_published(&self, scale: Scale) -> Result<Vec<Option<Observation>>, Error> {
        let normal = |(value, error): (f64, f64)| Observation::Normal {
            value,
            variance: error * error,
        };
        Ok(self
            .on(scale)?
            .into_iter()
            .map(|own| own.map(normal))
            .collect())
    }

    /// A test of whether a reading's standard error is more than a rounded 0.
    fn has_error(&self) -> impl Fn(Reading) -> bool + use<> {
        let estimates: Vec<f64> = self
            .readings
            .iter()
            .flatten()
            .map(|own| own.estimate)
            .collect();
        let spread = standard_deviation(&estimates).max(0.0);
        move |reading| reading.standard_error > ROUNDING * spread.max(1e-3 * reading.estimate.abs())
    }

    /// Each area's pooled unit variance, or `None` if no area has an error to pool.
    fn units(&self, scale: Scale) -> Result<Option<Vec<Unit>>, Error> {
        let is_of_proportions = self.is_of_shares_of_units();
        let has_error = self.has_error();
        let mut own = vec![None; self.areas()];
        for (area, reading) in self.readings.iter().enumerate() {
            let Some(
                reading @ Reading {
                    size: Some(size), ..
                },
            ) = *reading
            else {
                continue;
            };
            let clusters = self.clusters.as_ref().map(|all| all[area]);
            let draws = clusters.map_or(size, |own| size.min(own.count as f64));
            if reading.counted || draws <= 1.0 || self.is_exact(area) || !has_error(reading) {
                continue;
            }
            let unsampled = 1.0 - self.sampled_share(area);
            let estimated = |variance: f64, degrees_of_freedom| Estimated {
                variance: variance * clusters.map_or(1.0, |own| own.correction) / unsampled,
                size,
                degrees_of_freedom,
            };
            own[area] = if is_of_proportions {
                // A design effect rests on the cases alone where those are few, and likewise on the others.
                let rarer = size * reading.estimate.min(1.0 - reading.estimate);
                reading
                    .design_effect()
                    .map(|effect| estimated(effect, (draws - 1.0).min(2.0 * rarer)))
            } else {
                Some(estimated(
                    size * reading.on(scale, area)?.1.powi(2),
                    draws - 1.0,
                ))
            };
        }

        if is_of_proportions {
            undo_divisor_of_one_less(&mut own);
        }
        let pool = Pool::of(&own.iter().flatten().copied().collect::<Vec<_>>());
        let sizes = || {
            self.readings
                .iter()
                .map(|own| own.and_then(|reading| reading.size))
        };
        let typical_size = median(&sizes().flatten().collect::<Vec<_>>());
        let unit = |(size, own): (Option<f64>, _)| {
            let variance = pool
                .as_ref()
                .map(|pool| pool.variance(size.unwrap_or(typical_size), own));
            match is_of_proportions {
                true => Some(Unit::DesignEffect(variance.unwrap_or(1.0))),
                false => variance.map(Unit::Variance),
            }
        };
        Ok(sizes().zip(own).map(unit).collect())
    }

    fn pooled(
        &self,
        scale: Scale,
        units: Option<&[Unit]>,
    ) -> Result<Vec<Option<Observation>>, Error> {
        let Some(units) = units else {
            return self.without_pooling(scale);
        };
        let sized = self
            .readings
            .iter()
            .flatten()
            .map(|own| (own.estimate, own.size.unwrap_or(1.0)));
        let cases: f64 = sized.clone().map(|(share, size)| share * size).sum();
        let overall = (cases + 0.5) / (sized.map(|(_, size)| size).sum::<f64>() + 1.0);

        self.each(|area, reading| {
            // A census still reads the model's value with error: its units are a sample of what might be.
            let is_known = self.exact.binary_search(&area).is_ok();
            let size = reading.size.unwrap_or(1.0);
            match units[area] {
                Unit::Variance(unit) => Ok(Observation::Normal {
                    value: reading.on(scale, area)?.0,
                    variance: if is_known { 0.0 } else { unit / size },
                }),
                Unit::DesignEffect(effect) => {
                    let size = if is_known { CENSUS_SIZE } else { size / effect };
                    Ok(proportion(scale, reading.estimate, size, overall))
                }
            }
        })
    }

    fn without_pooling(&self, scale: Scale) -> Result<Vec<Option<Observation>>, Error> {
        let has_error = self.has_error();
        self.each(|area, reading| {
            let is_known = self.is_exact(area);
            if !is_known && !has_error(reading) {
                let problem = if reading.size.is_some() {
                    NOTHING_TO_POOL
                } else {
                    NO_ERROR
                };
                return Err(reading.refuse(area, problem));
            }
            let (value, error) = reading.on(scale, area)?;
            let variance = if is_known { 0.0 } else { error * error };
            if scale != Scale::Logit {
                return Ok(Observation::Normal { value, variance });
            }
            let share = reading.estimate;
            let size = (variance * share * (1.0 - share)).recip().min(CENSUS_SIZE);
            Ok(Observation::Binomial { share, size })
        })
    }
}

const NOTHING_TO_POOL: &str =
    "no area has two units and a standard error above 0, to pool the others with";

/// Some sources divide a proportion's variance by the sample less one, which makes a simple random
/// sample's design effect n / (n − 1). In small samples that excess would be taken from the variance
/// between areas. It is undone if that brings the design `effects` nearer to 1.
fn undo_divisor_of_one_less(effects: &mut [Option<Estimated>]) {
    let undone = |own: &Estimated| own.variance * (own.size - 1.0) / own.size;
    let gain = |own: &Estimated| own.variance.ln().powi(2) - undone(own).ln().powi(2);
    if effects.iter().flatten().map(gain).sum::<f64>() > 0.0 {
        for own in effects.iter_mut().flatten() {
            own.variance = undone(own);
        }
    }
}

fn events(reading: Reading) -> Observation {
    let exposure = reading.size.unwrap_or(1.0);
    Observation::Poisson {
        count: reading.estimate * exposure,
        exposure,
    }
}

/// The likelihood of a `share` of an effective `size`, where all areas together have an `overall` one.
fn proportion(scale: Scale, share: f64, size: f64, overall: f64) -> Observation {
    let steadying = STEADYING_CASES / overall.min(1.0 - overall);
    let steady = (size * share + steadying * overall) / (size + steadying);
    match scale {
        Scale::Logit => Observation::Binomial { share, size },
        Scale::Log => {
            let exposure = size / (1.0 - steady);
            Observation::Poisson {
                count: share * exposure,
                exposure,
            }
        }
        Scale::Identity | Scale::Arcsine => {
            let gradient = scale.slope(steady);
            Observation::Normal {
                value: scale.forward(steady) + gradient * (share - steady),
                variance: gradient * gradient * steady * (1.0 - steady) / size,
            }
        }
    }
}

impl Variances {
    /// What a saved model has if it names none.
    pub(crate) fn of_first_format() -> Self {
        Self::Published
    }
}

impl Observation {
    /// All the areas' counts as one, if they are counts.
    pub fn merged(observations: &[Option<Self>]) -> Option<Self> {
        let add = |all: Self, own: Self| match (all, own) {
            (
                Self::Binomial { share, size },
                Self::Binomial {
                    share: more,
                    size: added,
                },
            ) => Self::Binomial {
                share: (share * size + more * added) / (size + added),
                size: size + added,
            },
            (
                Self::Poisson { count, exposure },
                Self::Poisson {
                    count: more,
                    exposure: added,
                },
            ) => Self::Poisson {
                count: count + more,
                exposure: exposure + added,
            },
            _ => all,
        };
        let all = observations.iter().flatten().copied().reduce(add)?;
        (!matches!(all, Self::Normal { .. })).then_some(all)
    }
}
