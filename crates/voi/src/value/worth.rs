use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::stats::{mean, variance};
use wherenext_traits::{Estimate, check};

use super::Sample;
use crate::Error;

/// The share of a value that single-precision covariances and quadrature leave in doubt.
const ARITHMETIC_ERROR: f64 = 1e-4;

/// The value of some readings, with its two standard errors. Both take the model as right.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Worth {
    /// The expected loss avoided.
    pub value: f64,
    /// The error of the calculation: from the simulations, and from sampling the places of a large
    /// map. A closed form has only that of its arithmetic, which is taken as 10⁻⁴ of the value.
    #[serde(with = "wherenext_traits::non_finite")]
    pub simulation_error: f64,
    /// The error from the field's finite number of members, by a jackknife over 20 runs of them.
    /// Only more draws shrink it. It is itself rough, and 0 where the simulation's noise hides it.
    /// `None` unless the members are several random draws.
    #[serde(default, with = "wherenext_traits::non_finite")]
    pub draw_error: Option<f64>,
}

impl Worth {
    /// The value with both errors combined.
    pub fn estimate(&self) -> Estimate {
        Estimate {
            value: self.value,
            standard_error: self.simulation_error.hypot(self.draw_error.unwrap_or(0.0)),
        }
    }

    /// The value and its errors, multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            simulation_error: self.simulation_error * factor.abs(),
            draw_error: self.draw_error.map(|error| error * factor.abs()),
        }
    }
}

impl std::fmt::Display for Worth {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.estimate().fmt(f)
    }
}

/// The values of several sets of sites on the same simulated readings, so that their differences
/// are paired and far more precise than the values.
#[derive(Debug, Clone, PartialEq)]
pub struct JointValues {
    pub(super) sets: Vec<SetValue>,
}

impl JointValues {
    /// What each set is worth, in the order given.
    pub fn values(&self) -> Vec<Worth> {
        self.sets.iter().map(SetValue::worth).collect()
    }

    /// How much more set number `set` is worth than set number `baseline`.
    pub fn difference(&self, set: usize, baseline: usize) -> Result<Worth, Error> {
        check::indices("sets", &[set, baseline], self.sets.len())?;
        Ok(self.sets[set].less(&self.sets[baseline]).worth())
    }
}

/// A value with what its errors are made of, so that those of a difference can be paired. A list is
/// empty where there is no such error.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct SetValue {
    pub value: f64,
    /// An error that the simulations cannot show.
    pub hidden_error: f64,
    /// Each simulation's departure from the value.
    pub residuals: Vec<f64>,
    /// For each group of members, each simulation's saving without it.
    pub left_out: Vec<Vec<f64>>,
    /// Terms whose squares add up to the variance from sampling the places.
    pub place_errors: Vec<f64>,
}

impl SetValue {
    /// A value in closed form.
    pub fn exact(value: f64) -> Self {
        Self {
            value,
            hidden_error: ARITHMETIC_ERROR * value,
            ..Self::default()
        }
    }

    /// Adds the error of a `sample` whose places contributed in these proportions. Neighbours in it
    /// competed with each other, so their differences give its variance.
    pub fn with_sampled_places(mut self, sample: &Sample, contributions: &[f64]) -> Self {
        let total: f64 = contributions.iter().map(|part| part.abs()).sum();
        let uncertain = (0..sample.len()).filter(|&at| sample.weights[at] > 1.0);
        let uncertain: Vec<usize> = uncertain.collect();
        let error = |pair: &[usize]| {
            let unsampled = 1.0 - 2.0 / (sample.weights[pair[0]] + sample.weights[pair[1]]);
            let gap = (contributions[pair[0]] - contributions[pair[1]]) / total.max(1e-200);
            self.value * gap * (0.5 * unsampled).sqrt()
        };
        self.place_errors = uncertain.windows(2).map(error).collect();
        self
    }

    fn less(&self, other: &Self) -> Self {
        let gaps = |one: &[f64], other: &[f64]| {
            let mut gaps = one.to_vec();
            gaps.resize(one.len().max(other.len()), 0.0);
            add_scaled(&mut gaps[..other.len()], -1.0, other);
            gaps
        };
        let left_out = |group: usize| {
            let [one, other] = [self, other].map(|set| set.left_out.get(group));
            gaps(
                one.map_or(&[], Vec::as_slice),
                other.map_or(&[], Vec::as_slice),
            )
        };
        let groups = self.left_out.len().max(other.left_out.len());
        Self {
            value: self.value - other.value,
            hidden_error: self.hidden_error - other.hidden_error,
            residuals: gaps(&self.residuals, &other.residuals),
            left_out: (0..groups).map(left_out).collect(),
            place_errors: gaps(&self.place_errors, &other.place_errors),
        }
    }

    fn worth(&self) -> Worth {
        let mut error = self.hidden_error.abs();
        if !self.residuals.is_empty() {
            error = error.hypot(Estimate::mean_of(&self.residuals).standard_error);
        }
        Worth {
            value: self.value,
            simulation_error: error.hypot(dot(&self.place_errors, &self.place_errors).sqrt()),
            draw_error: (!self.left_out.is_empty()).then(|| self.jackknife()),
        }
    }

    fn jackknife(&self) -> f64 {
        let groups = self.left_out.len() as f64;
        let mut centres = vec![0.0; self.left_out[0].len()];
        for savings in &self.left_out {
            add_scaled(&mut centres, 1.0 / groups, savings);
        }
        let squared_shift = |savings: &Vec<f64>| {
            let mut shifts = savings.clone();
            add_scaled(&mut shifts, -1.0, &centres);
            // Part of each shift is simulation noise, which would otherwise be counted twice.
            mean(&shifts).powi(2) - variance(&shifts) / shifts.len() as f64
        };
        let total: f64 = self.left_out.iter().map(squared_shift).sum();
        (total.max(0.0) * (groups - 1.0) / groups).sqrt()
    }
}
