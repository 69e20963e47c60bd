mod fit;
mod variance;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

pub use self::fit::{AreaEstimate, Coefficient, FayHerriotFit};
use self::variance::Problem;
use crate::basis::Basis;
use crate::{Error, Scale, Survey};

/// How the variance between areas is estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VarianceMethod {
    /// Restricted maximum likelihood.
    #[default]
    Reml,
    /// Maximum likelihood.
    MaximumLikelihood,
    /// Fay and Herriot's own moment equation, which does not assume normality.
    Moments,
    /// The restricted likelihood times the variance (Li and Lahiri 2010). It is never 0, so use it
    /// when another method ends [at the boundary](FayHerriotFit::is_at_boundary).
    AdjustedReml,
}

/// The model of Fay and Herriot (1979), fitted without sampling.
///
/// Each survey is its area's true value plus a normal error of known variance. Each true value is a
/// regression plus a normal area effect. An estimate blends the two by their precision. Time and
/// memory are linear in the number of areas. See the [crate's front page](crate) for an example.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FayHerriot {
    survey: Survey,
    covariates: Vec<(String, Vec<f64>)>,
    scale: Scale,
    method: VarianceMethod,
}

impl FayHerriot {
    /// A model with only an intercept, on the natural scale, fitted by REML.
    pub fn new(survey: &Survey) -> Self {
        Self { survey: survey.clone(), covariates: Vec::new(), scale: Scale::Identity, method: VarianceMethod::Reml }
    }

    /// Adds a covariate, with a value for every area.
    pub fn covariate(mut self, name: &str, values: &[f64]) -> Self {
        self.covariates.push((name.into(), values.to_vec()));
        self
    }

    /// Adds an indicator for each of the areas' labels but the smallest, as R's `factor` does.
    pub fn factor(self, name: &str, labels: &[impl Ord + std::fmt::Display]) -> Self {
        // More levels than a fit accepts would only use up memory before it refuses them.
        let levels = labels
            .iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .skip(1)
            .take(((1 << 29) / labels.len().max(1)).min(5000));
        levels.fold(self, |model, level| {
            model.covariate(
                &format!("{name}[{level}]"),
                &labels.iter().map(|label| f64::from(label == level)).collect::<Vec<_>>(),
            )
        })
    }

    /// Sets the scale of the model. Standard errors are carried to it by the delta method.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// Sets how the variance between areas is estimated.
    pub fn method(self, method: VarianceMethod) -> Self {
        Self { method, ..self }
    }

    /// Fits the model.
    ///
    /// Fails, naming the column or the area, on a covariate that is not finite or repeats others, an
    /// estimate outside the scale, or no more surveyed areas than coefficients.
    pub fn fit(&self) -> Result<FayHerriotFit, Error> {
        let readings = self.survey.on(self.scale)?;
        let surveyed: Vec<bool> = readings.iter().map(Option::is_some).collect();
        let spare = if self.method == VarianceMethod::AdjustedReml { 4 } else { 2 };
        check::count(
            "the number of surveyed areas",
            readings.iter().flatten().count(),
            self.covariates.len() + spare..=usize::MAX,
        )?;
        let (values, variances) = readings
            .iter()
            .map(|reading| reading.map_or((0.0, f64::INFINITY), |(value, error)| (value, error * error)))
            .unzip();
        FayHerriotFit::new(
            Problem { basis: Basis::new(&self.covariates, &surveyed)?, variances, method: self.method },
            values,
            self.scale,
        )
    }
}
