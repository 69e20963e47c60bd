//! A design's strata and clusters, and the variance that they give to a sum.

use wherenext_traits::InvalidInput;
use wherenext_traits::check::{self, Requirement};

use super::{SampleDesign, SingleCluster};
use crate::Error;

const WEIGHT: Requirement = Requirement::new("0, or between 10^-50 and 10^50", |weight| {
    weight == 0.0 || check::SCALE.holds(weight)
});

/// The clusters drawn from one stratum, or the units drawn from one cluster.
#[derive(Clone, Copy)]
struct Draw {
    count: usize,
    /// Their share of those that there are. It is 0 for a draw with replacement.
    fraction: f64,
}

impl Draw {
    /// A draw of `count` things, which hold these `units`.
    fn new(
        count: usize,
        units: &[usize],
        argument: &'static str,
        populations: Option<&[f64]>,
    ) -> Result<Self, InvalidInput> {
        let Some(populations) = populations else {
            return Ok(Self {
                count,
                fraction: 0.0,
            });
        };
        let refuse = |unit: usize, expected: String| InvalidInput::Value {
            argument,
            index: Some(unit),
            value: populations[unit],
            expected,
        };
        let first = units[0];
        let population = populations[first];
        if let Some(&unit) = units.iter().find(|&&unit| populations[unit] != population) {
            let expected = format!("{population}, as for unit {first} of the same group");
            return Err(refuse(unit, expected));
        }
        if population < count as f64 {
            return Err(refuse(first, format!("at least the {count} sampled")));
        }
        let fraction = count as f64 / population;
        Ok(Self { count, fraction })
    }

    /// Whether it has a variance, but too few members to show it.
    fn is_single(self) -> bool {
        self.count == 1 && self.fraction < 1.0
    }

    /// How many each member stands for, as far as that is known.
    fn weight(self) -> f64 {
        if self.fraction > 0.0 {
            self.fraction.recip()
        } else {
            1.0
        }
    }

    /// The variance of the sum of its members' totals. Those not among `totals` are 0.
    fn variance(self, totals: &[f64], rule: SingleCluster) -> f64 {
        let correction = 1.0 - self.fraction;
        if self.count == 1 {
            return match rule {
                SingleCluster::Certainty => 0.0,
                _ => correction * totals[0].powi(2),
            };
        }
        let count = self.count as f64;
        let mean = totals.iter().sum::<f64>() / count;
        let of_listed: f64 = totals.iter().map(|total| (total - mean).powi(2)).sum();
        let of_zeros = (self.count - totals.len()) as f64 * mean * mean;
        correction * count / (count - 1.0) * (of_listed + of_zeros)
    }
}

/// A unit's linearised value, with its place in the design.
pub(super) struct Linearised {
    pub place: Place,
    pub value: f64,
}

/// A unit's stratum and cluster. No two strata share a cluster's number.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    stratum: usize,
    pub cluster: usize,
}

/// A design that has been checked.
pub(super) struct Stages {
    /// The units, in order of stratum and then of cluster.
    pub order: Vec<usize>,
    pub places: Vec<Place>,
    pub weights: Vec<f64>,
    pub single_cluster_strata: Vec<String>,
    strata: Vec<Draw>,
    /// For each cluster, if the second stage counts.
    clusters: Option<Vec<Draw>>,
    rule: SingleCluster,
}

impl SampleDesign {
    fn check(&self) -> Result<(), Error> {
        check::not_empty("areas", &self.areas.of_unit)?;
        let units = self.areas.of_unit.len();
        self.areas.check("areas", units)?;
        for (argument, grouping) in [("strata", &self.strata), ("clusters", &self.clusters)] {
            if let Some(grouping) = grouping {
                grouping.check(argument, units)?;
            }
        }
        for (argument, numbers, requirement) in [
            ("weights", &self.weights, WEIGHT),
            (
                "stratum_populations",
                &self.stratum_populations,
                check::SCALE,
            ),
            (
                "cluster_populations",
                &self.cluster_populations,
                check::SCALE,
            ),
        ] {
            if let Some(numbers) = numbers {
                check::length(argument, numbers.len(), units)?;
                requirement.all(argument, numbers)?;
            }
        }
        let has_first_stage = self.clusters.is_some() && self.stratum_populations.is_some();
        if self.cluster_populations.is_some() && !has_first_stage {
            let problem = "`cluster_populations` needs `clusters` and `stratum_populations`";
            return Err(Error::Model(problem.into()));
        }
        Ok(())
    }

    fn stratum_of(&self, unit: usize) -> usize {
        self.strata.as_ref().map_or(0, |own| own.of_unit[unit])
    }

    fn cluster_of(&self, unit: usize) -> usize {
        self.clusters.as_ref().map_or(unit, |own| own.of_unit[unit])
    }

    /// The label of a `unit`'s stratum, which has one cluster, unless that is refused.
    fn allow_single_cluster(&self, unit: usize) -> Result<String, Error> {
        let label = match &self.strata {
            Some(strata) => strata.labels[strata.of_unit[unit]].clone(),
            None => "the whole sample".into(),
        };
        if self.single_cluster == SingleCluster::Refuse {
            return Err(Error::Label {
                argument: "strata",
                index: unit,
                label,
                problem: "has one sampled cluster, or a cluster with one sampled unit",
            });
        }
        Ok(label)
    }
}

impl Stages {
    pub fn of(design: &SampleDesign) -> Result<Self, Error> {
        design.check()?;
        let units = design.areas.of_unit.len();
        let mut order: Vec<usize> = (0..units).collect();
        for grouping in [&design.clusters, &design.strata].into_iter().flatten() {
            order = grouping.sort(&order);
        }

        let mut stages = Self {
            order: Vec::new(),
            places: vec![Place::default(); units],
            weights: vec![1.0; units],
            single_cluster_strata: Vec::new(),
            strata: Vec::new(),
            clusters: design.cluster_populations.as_ref().map(|_| Vec::new()),
            rule: design.single_cluster,
        };
        let mut clusters = 0;
        for stratum in order.chunk_by(|&a, &b| design.stratum_of(a) == design.stratum_of(b)) {
            clusters += stages.add_stratum(design, stratum, clusters)?;
        }
        stages.order = order;
        if let Some(weights) = &design.weights {
            stages.weights.copy_from_slice(weights);
        }
        Ok(stages)
    }

    /// Adds the stratum of these `units`, and returns its number of clusters.
    fn add_stratum(
        &mut self,
        design: &SampleDesign,
        units: &[usize],
        first_cluster: usize,
    ) -> Result<usize, Error> {
        let clusters = units.chunk_by(|&a, &b| design.cluster_of(a) == design.cluster_of(b));
        let count = clusters.clone().count();
        let populations = design.stratum_populations.as_deref();
        let first_stage = Draw::new(count, units, "stratum_populations", populations)?;
        let mut has_single = first_stage.is_single();

        let stratum = self.strata.len();
        for (cluster, members) in (first_cluster..).zip(clusters) {
            let populations = design.cluster_populations.as_deref();
            let second_stage =
                Draw::new(members.len(), members, "cluster_populations", populations)?;
            for &unit in members {
                self.places[unit] = Place { stratum, cluster };
                self.weights[unit] = first_stage.weight() * second_stage.weight();
            }
            if let Some(draws) = &mut self.clusters {
                has_single |= second_stage.is_single();
                draws.push(second_stage);
            }
        }
        if has_single {
            let label = design.allow_single_cluster(units[0])?;
            self.single_cluster_strata.push(label);
        }
        self.strata.push(first_stage);
        Ok(count)
    }

    /// What the variance of a mean over some clustered `units` must be multiplied by to be unbiased.
    ///
    /// Its k clusters are compared with their own mean, which hides 1/k of their spread. The design's
    /// formula allows for that only as far as they make up their strata.
    pub fn few_clusters_factor(&self, units: &[Linearised]) -> f64 {
        let clusters = units.chunk_by(|a, b| a.place.cluster == b.place.cluster);
        let count = clusters.clone().count();
        if count < 2 || count == units.len() {
            return 1.0;
        }
        let not_allowed_for =
            |cluster: &[Linearised]| 1.0 - 1.0 / self.strata[cluster[0].place.stratum].count as f64;
        (clusters.map(not_allowed_for).sum::<f64>() / (count - 1) as f64).max(1.0)
    }

    /// The variance of the sum of some `units`, which are in the design's order. All others are 0.
    pub fn variance(&self, units: &[Linearised]) -> f64 {
        let mut variance = 0.0;
        let mut totals = Vec::new();
        let mut values = Vec::new();
        for stratum in units.chunk_by(|a, b| a.place.stratum == b.place.stratum) {
            let first_stage = self.strata[stratum[0].place.stratum];
            totals.clear();
            for cluster in stratum.chunk_by(|a, b| a.place.cluster == b.place.cluster) {
                values.clear();
                values.extend(cluster.iter().map(|unit| unit.value));
                totals.push(values.iter().sum());
                if let Some(draws) = &self.clusters {
                    // The spread between clusters already holds all but this share of that within them.
                    let within = draws[cluster[0].place.cluster].variance(&values, self.rule);
                    variance += first_stage.fraction * within;
                }
            }
            variance += first_stage.variance(&totals, self.rule);
        }
        variance
    }
}
