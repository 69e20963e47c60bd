//! Simulated maps and surveys.

use rand::RngExt;
use rand_distr::{Binomial, Distribution, Poisson};
use wherenext_numerics::elementary::logistic;
use wherenext_numerics::stream::{Stream, standard_normal};
use wherenext_survey_models::{FayHerriot, Scale, Survey};

/// A square board whose cells are neighbours if they share a point, and then some islands.
pub struct Map {
    pub areas: usize,
    pub pairs: Vec<(usize, usize)>,
    pub lists: Vec<Vec<usize>>,
}

impl Map {
    pub fn new(side: usize, islands: usize) -> Self {
        let areas = side * side + islands;
        let mut pairs = Vec::new();
        let mut lists = vec![Vec::new(); areas];
        for area in 0..side * side {
            for other in [area + 1, area + side - 1, area + side, area + side + 1] {
                if other < side * side && (area % side).abs_diff(other % side) <= 1 {
                    pairs.push((area, other));
                    lists[area].push(other);
                    lists[other].push(area);
                }
            }
        }
        Self {
            areas,
            pairs,
            lists,
        }
    }

    pub fn covariate(&self) -> Vec<f64> {
        (0..self.areas)
            .map(|area| (2.3 * area as f64).sin())
            .collect()
    }

    /// A trend in the covariate, plus effects that are found by iterating their autoregression.
    pub fn truths(&self, sd: f64, rho: f64, rng: &mut Stream) -> Vec<f64> {
        let own: Vec<f64> = (0..self.areas).map(|_| sd * standard_normal(rng)).collect();
        let mut effects = own.clone();
        for _ in 0..200 {
            for (area, list) in self.lists.iter().enumerate() {
                let total: f64 = list.iter().map(|&other| effects[other]).sum();
                effects[area] = own[area] + rho * total / list.len().max(1) as f64;
            }
        }
        let each = effects.iter().zip(self.covariate());
        each.map(|(effect, x)| 0.4 * x + effect).collect()
    }

    pub fn model(&self, scale: Scale, survey: &Survey) -> FayHerriot {
        let model = FayHerriot::new(scale, survey).covariate("x", &self.covariate());
        model.neighbours(&self.pairs)
    }
}

pub fn is_unsampled(area: usize) -> bool {
    area % 7 == 2
}

pub const EXACT: [usize; 2] = [3, 11];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// Known errors, with two areas known exactly.
    Normal,
    /// Means of a few units from small populations, with their own noisy errors.
    Finite,
    Binomial,
    Poisson,
}

pub const KINDS: [Kind; 4] = [Kind::Normal, Kind::Finite, Kind::Binomial, Kind::Poisson];

impl Kind {
    pub fn scale(self) -> Scale {
        match self {
            Self::Normal | Self::Finite => Scale::Identity,
            Self::Binomial => Scale::Logit,
            Self::Poisson => Scale::Log,
        }
    }

    /// A survey of areas with these `values` on the model's scale, and what it should estimate.
    pub fn survey(self, values: &[f64], rng: &mut Stream) -> (Survey, Vec<f64>) {
        const POPULATION: usize = 25;
        let mut targets = Vec::new();
        let [mut reads, mut errors, mut sizes] = [const { Vec::new() }; 3];
        for (area, &value) in values.iter().enumerate() {
            let size: usize = rng.random_range(1..=12);
            let count = size as f64;
            let (target, read, error, size) = match self {
                Self::Normal => {
                    let error = f64::from(!EXACT.contains(&area)) / count.sqrt();
                    (value, value + error * standard_normal(rng), error, count)
                }
                Self::Finite => {
                    let units = [(); POPULATION].map(|()| value + standard_normal(rng));
                    let mean = units[..size].iter().sum::<f64>() / count;
                    let squares: f64 = units[..size].iter().map(|own| (own - mean).powi(2)).sum();
                    let unsampled = 1.0 - count / POPULATION as f64;
                    let error = (unsampled * squares / (count - 1.0).max(1.0) / count).sqrt();
                    (
                        units.iter().sum::<f64>() / POPULATION as f64,
                        mean,
                        error,
                        count,
                    )
                }
                Self::Binomial => {
                    let rate = logistic(value - 2.0);
                    let cases = Binomial::new(5 * size as u64, rate).unwrap().sample(rng);
                    (rate, cases as f64, 0.0, 5.0 * count)
                }
                Self::Poisson => {
                    let events = Poisson::new(0.5 * count * value.exp()).unwrap().sample(rng);
                    (value.exp(), events, 0.0, 0.5 * count)
                }
            };
            targets.push(target);
            reads.push(if is_unsampled(area) { 0.0 } else { read });
            errors.push(error);
            sizes.push(if is_unsampled(area) { 0.0 } else { size });
        }

        let estimate = |(area, &read)| (!is_unsampled(area)).then_some(read);
        let estimates: Vec<Option<f64>> = reads.iter().enumerate().map(estimate).collect();
        let populations = vec![POPULATION as f64; values.len()];
        let survey = match self {
            Self::Normal => {
                Survey::new(&estimates, &errors).and_then(|own| own.known_exactly(&EXACT))
            }
            Self::Finite => Survey::new(&estimates, &errors)
                .and_then(|own| own.sizes(&sizes)?.populations(&populations)),
            Self::Binomial => Survey::from_counts(&reads, &sizes),
            Self::Poisson => Survey::from_events(&reads, &sizes),
        };
        (survey.unwrap(), targets)
    }
}
