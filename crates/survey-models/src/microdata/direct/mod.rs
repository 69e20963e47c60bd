//! Design-based estimates for each area, from its own units alone.

mod estimates;
mod stages;

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use self::estimates::Statistic;
pub use self::estimates::{DirectEstimate, DirectEstimates};
use self::stages::Stages;
use super::check_values;
use super::grouping::Grouping;
use crate::Error;

/// What to do with a stratum in which only one of several clusters was sampled, so that their spread
/// cannot be seen. In a two-stage design, the same goes for a cluster with one sampled unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias("lonely PSU", "survey.lonely.psu", "singleunit"))]
pub enum SingleCluster {
    /// Its whole linearised total counts as a deviation. The expected square of that is its variance
    /// plus its squared mean, so the error tends to be too large, and for totals much too large. For
    /// means, this is R survey's `"adjust"`.
    #[default]
    Conservative,
    /// It adds no variance, which is right only if it was bound to be sampled. R's `"certainty"`.
    Certainty,
    /// It is an error that names the stratum. R's `"fail"`.
    Refuse,
}

/// How a sample's units were drawn, and which area each is in. It gives direct estimates by area, with
/// standard errors by Taylor linearisation
/// ([Lumley 2004](https://doi.org/10.18637/jss.v009.i08)), as R survey's `svyby` does.
///
/// An area's total is Σ *w y* over its units, and its mean is that over Σ *w*. A unit's linearised
/// value is *w y* for the total, *w* (*y* − mean) / Σ *w* for the mean, and 0 outside the area. If *t*
/// is a cluster's sum of those, and a stratum has *n* sampled clusters of *N*, the variance is
///
/// ```text
/// Σ over strata of (1 − n/N) · n/(n − 1) · Σ over its clusters of (t − mean t)².
/// ```
///
/// Areas may cut across strata and clusters. Time is linear in the number of units, however many areas
/// there are.
///
/// ```
/// use wherenext_survey_models::SampleDesign;
///
/// // Six simulated households. One did not answer.
/// let districts = ["north", "north", "north", "south", "south", "south"];
/// let incomes = [Some(20.0), Some(30.0), None, Some(40.0), Some(44.0), Some(60.0)];
/// let direct = SampleDesign::new(&districts)
///     .weights(&[10.0, 30.0, 20.0, 20.0, 20.0, 20.0])
///     .means(&incomes)?;
///
/// let north = &direct.areas()[0];
/// assert_eq!((north.estimate, north.size), (27.5, 2));
/// assert!((north.standard_error - 2.905).abs() < 1e-3);
///
/// // For a model, which also estimates the district that has no sample.
/// let survey = direct.survey(&["north", "south", "west"])?;
/// assert!(survey.readings()[2].is_none());
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
///
/// # Limits
///
/// - The error of a mean is too small in an area with few clusters. With just one it is 0, apart from
///   rounding, and means "unknown". A model mends those errors from the sizes and clusters that
///   [`DirectEstimates::survey`] passes on.
/// - A stratum with one sampled cluster is treated [conservatively](SingleCluster::Conservative), and
///   [listed](DirectEstimates::single_cluster_strata) in the result.
/// - Weights are taken as fixed: the errors allow for neither calibration nor imputation.
/// - Give the whole sample. To estimate for part of the population, make the other units' values `None`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
#[doc(alias("svydesign", "svyby", "domain estimation", "Taylor linearization"))]
pub struct SampleDesign {
    areas: Grouping,
    weights: Option<Vec<f64>>,
    strata: Option<Grouping>,
    clusters: Option<Grouping>,
    stratum_populations: Option<Vec<f64>>,
    cluster_populations: Option<Vec<f64>>,
    single_cluster: SingleCluster,
}

impl SampleDesign {
    /// A simple random sample, with replacement, whose units are in these `areas`. Every other list
    /// has an entry for each unit too, and is checked when an estimate is made.
    pub fn new(areas: &[impl Hash + Ord + ToString]) -> Self {
        Self {
            areas: Grouping::of(areas),
            weights: None,
            strata: None,
            clusters: None,
            stratum_populations: None,
            cluster_populations: None,
            single_cluster: SingleCluster::default(),
        }
    }

    /// Sets how many of the population each unit stands for. A unit of weight 0 counts as missing.
    /// Without weights, they follow from any populations that are given, or else are 1.
    pub fn weights(mut self, weights: &[f64]) -> Self {
        self.weights = Some(weights.to_vec());
        self
    }

    /// Sets each unit's stratum. Strata are sampled independently.
    pub fn strata(mut self, strata: &[impl Hash + Ord + ToString]) -> Self {
        self.strata = Some(Grouping::of(strata));
        self
    }

    /// Sets each unit's first-stage cluster. The same label in two strata means two clusters. Without
    /// clusters, each unit is its own.
    ///
    /// They are taken as drawn with replacement, which allows for any later stages, and overstates the
    /// error if a large share of them was drawn.
    #[doc(alias("PSU", "primary sampling unit", "ultimate cluster"))]
    pub fn clusters(mut self, clusters: &[impl Hash + Ord + ToString]) -> Self {
        self.clusters = Some(Grouping::of(clusters));
        self
    }

    /// Corrects for sampling without replacement. For each unit, give the number of clusters in its
    /// stratum's population, or of units if there are no clusters. It is a count, never a fraction.
    ///
    /// If clusters were not sampled whole, give [`cluster_populations`](Self::cluster_populations) too,
    /// or the errors are too small.
    #[doc(alias("fpc", "finite population correction"))]
    pub fn stratum_populations(mut self, populations: &[f64]) -> Self {
        self.stratum_populations = Some(populations.to_vec());
        self
    }

    /// Adds the variance of a second stage. For each unit, give the number of units in its cluster's
    /// population. This needs the [`stratum_populations`](Self::stratum_populations).
    #[doc(alias("two-stage", "multistage"))]
    pub fn cluster_populations(mut self, populations: &[f64]) -> Self {
        self.cluster_populations = Some(populations.to_vec());
        self
    }

    /// Sets what is done with a stratum that has one sampled cluster.
    pub fn single_cluster(mut self, rule: SingleCluster) -> Self {
        self.single_cluster = rule;
        self
    }

    /// Each area's weighted mean. `values` holds numbers, or options with `None` where one is missing.
    /// Such a unit stays in the design but is in no area, as with R's `na.rm = TRUE`.
    ///
    /// Fails on a list of the wrong length, a value that is not finite, a negative weight, or a
    /// population that is below its sample or differs within its stratum or cluster.
    #[doc(alias("svymean", "Hajek"))]
    pub fn means(
        &self,
        values: &[impl Into<Option<f64>> + Copy],
    ) -> Result<DirectEstimates, Error> {
        self.estimate(Statistic::Mean, values.iter().map(|&value| value.into()))
    }

    /// Each area's weighted share of units that are `cases`: the [mean](Self::means) of ones and zeros.
    #[doc(alias = "prevalence")]
    pub fn proportions(
        &self,
        cases: &[impl Into<Option<bool>> + Copy],
    ) -> Result<DirectEstimates, Error> {
        let indicators = cases.iter().map(|&case| case.into().map(f64::from));
        self.estimate(Statistic::Mean, indicators)
    }

    /// Each area's weighted total. It fails as [`means`](Self::means) does. A missing value adds
    /// nothing, so the total is too low unless the weights make up for it.
    #[doc(alias("svytotal", "Horvitz-Thompson"))]
    pub fn totals(
        &self,
        values: &[impl Into<Option<f64>> + Copy],
    ) -> Result<DirectEstimates, Error> {
        self.estimate(Statistic::Total, values.iter().map(|&value| value.into()))
    }

    fn estimate(
        &self,
        statistic: Statistic,
        values: impl Iterator<Item = Option<f64>>,
    ) -> Result<DirectEstimates, Error> {
        let values: Vec<Option<f64>> = values.collect();
        let stages = Stages::of(self)?;
        check_values(&values, self.areas.of_unit.len())?;
        DirectEstimates::new(statistic, &self.areas, &stages, &values)
    }
}
