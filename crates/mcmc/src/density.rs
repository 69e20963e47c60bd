use wherenext_traits::{LogDensity, StartRegion, Variable, check};

use crate::error::Error;

/// The step of a central difference, as a share of its coordinate: the cube root of the rounding
/// error, which balances that against the error from curvature.
const RELATIVE_STEP: f64 = 1e-5;

/// A closure as a [`LogDensity`]. See the [crate's front page](crate) for an example.
#[derive(Debug, Clone)]
#[must_use]
pub struct Density<F> {
    outputs: Vec<Variable>,
    region: Option<StartRegion>,
    function: F,
}

/// A closure that gives the log density and its gradient.
#[derive(Debug, Clone)]
pub struct WithGradient<F>(F);

/// A closure that gives the log density alone.
#[derive(Debug, Clone)]
pub struct ValueOnly<F>(F);

impl<F: FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync> Density<WithGradient<F>> {
    /// `function(position, gradient)` returns the log density and overwrites the gradient.
    pub fn new(dimension: usize, function: F) -> Self {
        Self::of(dimension, WithGradient(function))
    }
}

impl<F: FnMut(&[f64]) -> f64 + Clone + Send + Sync> Density<ValueOnly<F>> {
    /// `function(position)` returns the log density, whose gradient is taken by finite differences.
    ///
    /// This suits [`Independence`](crate::Independence), which needs one only to find the peaks.
    pub fn without_gradient(dimension: usize, function: F) -> Self {
        Self::of(dimension, ValueOnly(function))
    }
}

impl<F> Density<F> {
    fn of(dimension: usize, function: F) -> Self {
        Self {
            outputs: vec![Variable::vector("x", dimension)],
            region: None,
            function,
        }
    }

    /// Names the coordinates, in order, in place of `x[0]`, `x[1]` and so on.
    pub fn named(mut self, variables: Vec<Variable>) -> Result<Self, Error> {
        let dimension = Variable::total_width(&self.outputs);
        check::length("variables", Variable::total_width(&variables), dimension)?;
        self.outputs = variables;
        Ok(self)
    }

    /// Says which positions are plausible, as a prior's means and standard deviations would.
    ///
    /// The main peak is found without this. Give it so that any others in the region are too.
    #[doc(alias = "start_region")]
    pub fn search_around(mut self, centre: &[f64], scales: &[f64]) -> Self {
        self.region = Some(StartRegion {
            centre: centre.to_vec(),
            scales: scales.to_vec(),
        });
        self
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync> LogDensity
    for Density<WithGradient<F>>
{
    fn dimension(&self) -> usize {
        Variable::total_width(&self.outputs)
    }

    fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.function.0(position, gradient)
    }

    fn outputs(&self) -> Vec<Variable> {
        self.outputs.clone()
    }

    fn start_region(&mut self) -> Option<StartRegion> {
        self.region.clone()
    }
}

impl<F: FnMut(&[f64]) -> f64 + Clone + Send + Sync> LogDensity for Density<ValueOnly<F>> {
    fn dimension(&self) -> usize {
        Variable::total_width(&self.outputs)
    }

    fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        finite_differences(self, position, RELATIVE_STEP, gradient);
        self.value(position)
    }

    fn value(&mut self, position: &[f64]) -> f64 {
        self.function.0(position)
    }

    fn outputs(&self) -> Vec<Variable> {
        self.outputs.clone()
    }

    fn start_region(&mut self) -> Option<StartRegion> {
        self.region.clone()
    }
}

/// Overwrites `gradient` with central differences.
pub(crate) fn finite_differences(
    density: &mut impl LogDensity,
    position: &[f64],
    relative_step: f64,
    gradient: &mut [f64],
) {
    let mut moved = position.to_vec();
    for (index, derivative) in gradient.iter_mut().enumerate() {
        let step = relative_step * position[index].abs().max(1.0);
        let [ahead, behind] = [step, -step].map(|step| {
            moved[index] = position[index] + step;
            density.value(&moved)
        });
        moved[index] = position[index];
        *derivative = (ahead - behind) / (2.0 * step);
    }
}
