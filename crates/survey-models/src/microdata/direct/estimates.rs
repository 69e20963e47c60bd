//! Each area's direct estimate, and the way from there to a model.

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use super::stages::{Linearised, Stages};
use crate::microdata::grouping::{Grouping, positions, unlisted};
use crate::survey::Clusters;
use crate::{Error, Reading, Survey};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Statistic {
    Mean,
    Total,
}

/// One area's mean, proportion or total, from its own units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DirectEstimate {
    /// The area's label.
    pub label: String,
    /// The estimate.
    pub estimate: f64,
    /// Its standard error. That of a mean says nothing unless there are several `clusters`.
    pub standard_error: f64,
    /// The number of units that have a value, and a weight above 0.
    pub size: usize,
    /// The number of clusters that those are in.
    pub clusters: usize,
}

/// The direct estimates that a [`SampleDesign`](crate::SampleDesign) gives. See there for an example.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DirectEstimates {
    statistic: Statistic,
    areas: Vec<DirectEstimate>,
    single_cluster_strata: Vec<String>,
    /// For each area, what its mean's variance is multiplied by for a model.
    few_clusters_factors: Vec<f64>,
}

impl DirectEstimates {
    pub(super) fn new(
        statistic: Statistic,
        areas: &Grouping,
        stages: &Stages,
        values: &[Option<f64>],
    ) -> Result<Self, Error> {
        let counts = |unit: &usize| values[*unit].is_some() && stages.weights[*unit] > 0.0;
        let counted: Vec<usize> = stages.order.iter().copied().filter(counts).collect();
        let argument = "the number of units with a value and a weight";
        check::count(argument, counted.len(), 1..=usize::MAX)?;

        let sorted = areas.sort(&counted);
        let mut estimates = Vec::new();
        let mut few_clusters_factors = Vec::new();
        for units in sorted.chunk_by(|&a, &b| areas.of_unit[a] == areas.of_unit[b]) {
            let (estimate, linearised) = linearise(statistic, units, stages, values);
            let clusters = linearised.chunk_by(|a, b| a.place.cluster == b.place.cluster);
            few_clusters_factors.push(match statistic {
                Statistic::Mean => stages.few_clusters_factor(&linearised),
                Statistic::Total => 1.0,
            });
            estimates.push(DirectEstimate {
                label: areas.labels[areas.of_unit[units[0]]].clone(),
                estimate,
                standard_error: stages.variance(&linearised).sqrt(),
                size: units.len(),
                clusters: clusters.count(),
            });
        }
        let errors: Vec<f64> = estimates.iter().map(|own| own.standard_error).collect();
        check::FINITE.all("the standard errors", &errors)?;
        Ok(Self {
            statistic,
            areas: estimates,
            few_clusters_factors,
            single_cluster_strata: stages.single_cluster_strata.clone(),
        })
    }

    /// The areas that have a unit with a value, in order of their labels.
    pub fn areas(&self) -> &[DirectEstimate] {
        &self.areas
    }

    /// The strata to which the rule for a [`SingleCluster`](crate::SingleCluster) was applied. If there
    /// are many, merge each with a similar stratum.
    pub fn single_cluster_strata(&self) -> &[String] {
        &self.single_cluster_strata
    }

    /// The estimates as a [`Survey`] of `all_areas`, sampled or not, in that order. Labels are matched
    /// as text. Fails if one is listed twice, or a sampled one is not listed.
    ///
    /// The error of a mean from few clusters runs low, by half in variance with two, and is very noisy.
    /// The survey remembers the clusters, so that a model can allow for both.
    ///
    /// Means and proportions come with their [sizes](Survey::sizes). Totals do not, since their
    /// variances grow with the size, and cannot be pooled as those of means are. It is usually better to
    /// model the means, and multiply by the populations.
    pub fn survey(&self, all_areas: &[impl ToString]) -> Result<Survey, Error> {
        let all_areas: Vec<String> = all_areas.iter().map(ToString::to_string).collect();
        let positions = positions(&all_areas)?;
        let mut readings = vec![None; all_areas.len()];
        let mut clusters = vec![Clusters::default(); all_areas.len()];
        for (index, area) in self.areas.iter().enumerate() {
            let Some(&position) = positions.get(area.label.as_str()) else {
                return Err(unlisted(index, &area.label));
            };
            clusters[position] = Clusters {
                count: area.clusters,
                correction: self.few_clusters_factors.get(index).copied().unwrap_or(1.0),
            };
            readings[position] = Some(Reading {
                estimate: area.estimate,
                standard_error: area.standard_error,
                size: (self.statistic == Statistic::Mean).then_some(area.size as f64),
                counted: false,
            });
        }
        Survey::try_from(readings)?.clusters(clusters)
    }
}

/// The estimate from one area's `units`, and their linearised values.
fn linearise(
    statistic: Statistic,
    units: &[usize],
    stages: &Stages,
    values: &[Option<f64>],
) -> (f64, Vec<Linearised>) {
    let value = |unit: usize| values[unit].unwrap_or(0.0);
    let weight = |unit: usize| stages.weights[unit];
    let total: f64 = units.iter().map(|&unit| weight(unit) * value(unit)).sum();
    let population: f64 = units.iter().map(|&unit| weight(unit)).sum();
    let estimate = match statistic {
        Statistic::Mean => total / population,
        Statistic::Total => total,
    };
    let linearised = |&unit: &usize| Linearised {
        place: stages.places[unit],
        value: match statistic {
            Statistic::Mean => weight(unit) / population * (value(unit) - estimate),
            Statistic::Total => weight(unit) * value(unit),
        },
    };
    (estimate, units.iter().map(linearised).collect())
}
