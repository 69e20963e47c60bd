//! The nested-error regression of units' values.

mod fit;
mod likelihood;
mod mixture;
mod summary;
mod weighted;

use std::collections::BTreeMap;
use std::hash::Hash;

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, Term, check};

pub use self::fit::UnitLevelFit;
use self::summary::Summary;
use super::check_values;
use super::grouping::{Grouping, positions, unlisted};
use crate::Error;
use crate::basis::{Basis, check_memory};
use crate::fay_herriot::design::{self, Covariate};

/// The unit-level model of
/// [Battese, Harter and Fuller (1988)](https://doi.org/10.1080/01621459.1988.10478561), fitted by REML.
///
/// A unit's value is *y* = *x*′β + *u* + *e*, where *u* is its area's effect and *e* its own error. They
/// are normal, with variances σ²ᵤ and σ²ₑ. An area with *n* sampled units, whose means are ȳ and x̄, and
/// whose whole population has covariates with mean X̄, gets the EBLUP
///
/// ```text
/// X̄′β + γ (ȳ − x̄′β),   where γ = σ²ᵤ / (σ²ᵤ + σ²ₑ/n).
/// ```
///
/// An area without a sample gets X̄′β. Time is linear in the numbers of units and areas.
///
/// ```
/// use wherenext_survey_models::{Term, UnitLevelModel};
///
/// // Nine simulated farms in three counties. A fourth county has no sample.
/// let counties = ["a", "a", "a", "b", "b", "b", "c", "c", "c"];
/// let hectares = [10.0, 20.0, 30.0, 15.0, 25.0, 35.0, 10.0, 25.0, 40.0];
/// let harvests = [24.0, 46.0, 64.0, 27.0, 45.0, 67.0, 21.0, 49.0, 80.0];
/// let fit = UnitLevelModel::new(&["a", "b", "c", "d"], &counties, &harvests)
///     .trend(Term::covariate("hectares", &hectares))?
///     .population_means("hectares", &[22.0, 24.0, 30.0, 25.0])
///     .populations(&[40.0, 55.0, 12.0, 30.0])
///     .fit()?;
///
/// assert!((fit.coefficients()[1].estimate.value - 2.0).abs() < 0.05);
/// assert!((fit.areas()[3].estimate - 50.0).abs() < 1.0);
/// assert!(fit.probabilities_above(55.0)?[2] > 0.95);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
///
/// # Survey weights
///
/// Unless it is given [`weights`](Self::weights), every unit counts the same. That is right only if,
/// given the covariates, a unit's chance of being sampled says nothing about its value. Otherwise the
/// estimates lean towards the kinds of unit that were sampled most, and the intervals miss too often.
/// So if strata were sampled at different rates, give the weights, or add the strata as
/// [`Term::categories`] with their shares of each area.
///
/// # Limits
///
/// The units' errors are independent, with one variance in all areas. If units come in clusters within
/// areas, give the estimates of a [`SampleDesign`](crate::SampleDesign) to
/// [`FayHerriot`](crate::FayHerriot) instead. The model is linear, so an estimated proportion can fall
/// outside 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
#[doc(alias("BHF", "Battese-Harter-Fuller", "eblupBHF", "nested error"))]
#[doc(alias("lmer", "random intercept", "mixed model"))]
pub struct UnitLevelModel {
    all_areas: Vec<String>,
    areas: Grouping,
    values: Vec<Option<f64>>,
    weights: Option<Vec<f64>>,
    terms: Vec<(String, Covariate)>,
    population_means: BTreeMap<String, Vec<f64>>,
    populations: Option<Vec<f64>>,
}

impl UnitLevelModel {
    /// A model with only an intercept, whose results are for `all_areas`, in that order.
    ///
    /// `areas` and `values` have an entry for each sampled unit. Labels are matched as text. `values`
    /// holds numbers, or options; a unit with `None` counts as not sampled.
    pub fn new(
        all_areas: &[impl ToString],
        areas: &[impl Hash + Ord + ToString],
        values: &[impl Into<Option<f64>> + Copy],
    ) -> Self {
        Self {
            all_areas: all_areas.iter().map(ToString::to_string).collect(),
            areas: Grouping::of(areas),
            values: values.iter().map(|&value| value.into()).collect(),
            weights: None,
            terms: Vec::new(),
            population_means: BTreeMap::new(),
            populations: None,
        }
    }

    /// Adds a [`Term::covariate`] or [`Term::categories`], with an entry for every unit. It needs its
    /// [`population_means`](Self::population_means) too. Fails on a term that has a prior.
    pub fn trend(mut self, term: Term) -> Result<Self, Error> {
        self.terms.push((term.name().into(), Covariate::of(&term)?));
        Ok(self)
    }

    /// Gives a covariate's mean over all the units of each area, sampled or not, as from a register.
    ///
    /// For categories, give each one's share of every area, under a name such as `"type[high]"`. The
    /// first in alphabetical order is the baseline, and may be left out.
    pub fn population_means(mut self, name: &str, means: &[f64]) -> Self {
        self.population_means.insert(name.into(), means.to_vec());
        self
    }

    /// Gives each unit's survey weight, which must be positive. Only their ratios matter.
    ///
    /// The result is the pseudo-EBLUP of [You and Rao (2002)](https://doi.org/10.2307/3316146): ȳ, x̄
    /// and β are weighted, and *n* is the effective size (Σ *w*)² / Σ *w*². The errors allow for the
    /// weights. The two variances are still estimated without them.
    #[doc(alias("pseudo-EBLUP", "informative sampling"))]
    pub fn weights(mut self, weights: &[f64]) -> Self {
        self.weights = Some(weights.to_vec());
        self
    }

    /// Gives the number of units in each area, sampled or not.
    ///
    /// The model then estimates the mean of those very units. The sampled share *f* is known, so γ
    /// becomes *f* + (1 − *f*) γ, and the scatter of the rest adds to the error.
    #[doc(alias("fpc", "finite population"))]
    pub fn populations(mut self, populations: &[f64]) -> Self {
        self.populations = Some(populations.to_vec());
        self
    }

    /// Fits the model.
    ///
    /// Fails, naming the culprit, on an area that is not listed, a covariate that is not finite, repeats
    /// others or lacks its population means, or a population below its sample. It also fails if the
    /// covariates leave no variation within areas, or no degree of freedom between them.
    pub fn fit(&self) -> Result<UnitLevelFit, Error> {
        let area_of_unit = self.area_of_unit()?;
        check_values(&self.values, area_of_unit.len())?;
        let is_present: Vec<bool> = self.values.iter().map(Option::is_some).collect();
        let columns = design::columns(&self.terms, true, is_present.len())?;
        let basis = Basis::of(columns, &is_present)?;

        let means = self.means_of(&basis.names)?;
        let weights = self.weights.as_deref();
        if let Some(weights) = weights {
            check::length("weights", weights.len(), is_present.len())?;
            check::SCALE.all("weights", weights)?;
        }
        let summary = Summary::new(&basis, &area_of_unit, &self.values, weights, means)?;
        if let Some(populations) = &self.populations {
            check_populations(populations, &summary.sizes)?;
        }
        UnitLevelFit::new(&summary, basis.names, self.populations.as_deref())
    }

    /// Each unit's position in the list of all areas.
    fn area_of_unit(&self) -> Result<Vec<usize>, Error> {
        self.areas.check("areas", self.areas.of_unit.len())?;
        let positions = positions(&self.all_areas)?;
        let labels = &self.areas.labels;
        let of_group: Vec<_> = labels
            .iter()
            .map(|own| positions.get(own.as_str()))
            .collect();
        let position = |(unit, &group): (usize, &usize)| {
            of_group[group]
                .copied()
                .ok_or_else(|| unlisted(unit, &labels[group]))
        };
        self.areas
            .of_unit
            .iter()
            .enumerate()
            .map(position)
            .collect()
    }

    /// The population means of the columns with these `names`, with a row for each area.
    fn means_of(&self, names: &[String]) -> Result<Mat<f64>, Error> {
        let areas = self.all_areas.len();
        check_memory(areas, names.len())?;
        for (name, means) in &self.population_means {
            let requirement = if self.is_category(name) {
                check::PROBABILITY
            } else if names[1..].contains(name) {
                check::MODERATE
            } else {
                let problem = format!("`{name}` has population means, but is not in the trend");
                return Err(Error::Model(problem));
            };
            check::length("population_means", means.len(), areas)
                .and(requirement.all("population_means", means))
                .map_err(Error::column(name))?;
        }

        let mut means = Mat::ones(areas, names.len());
        for (at, name) in names.iter().enumerate().skip(1) {
            if names[..at].contains(name) {
                return Err(Error::Model(format!("two columns are called `{name}`")));
            }
            let Some(given) = self.population_means.get(name) else {
                return Err(Error::Model(format!(
                    "give the `population_means` of `{name}`"
                )));
            };
            means.col_as_slice_mut(at).copy_from_slice(given);
        }
        Ok(means)
    }

    fn is_category(&self, column: &str) -> bool {
        self.terms.iter().any(|(name, term)| match term {
            Covariate::Factor { levels, .. } => levels
                .iter()
                .any(|level| column == format!("{name}[{level}]")),
            Covariate::Numbers(_) => false,
        })
    }
}

fn check_populations(populations: &[f64], sizes: &[f64]) -> Result<(), InvalidInput> {
    check::length("populations", populations.len(), sizes.len())?;
    check::SCALE.all("populations", populations)?;
    for (area, (&population, &size)) in populations.iter().zip(sizes).enumerate() {
        if population < size {
            return Err(InvalidInput::Value {
                argument: "populations",
                index: Some(area),
                value: population,
                expected: format!("at least the {size} sampled"),
            });
        }
    }
    Ok(())
}
