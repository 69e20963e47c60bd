//! The area-level model, fitted without sampling.

mod bootstrap;
mod classic;
mod design;
mod fit;
mod integrated;
mod propagation;

use serde::{Deserialize, Serialize};
use wherenext_traits::{Term, check};

use self::design::Covariate;
pub use self::fit::{AreaEstimate, Coefficient, FayHerriotFit};
use crate::{Error, Scale, Survey, Variances};

/// How the variance between areas is dealt with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VarianceMethod {
    /// It is integrated out by quadrature, so that intervals allow for not knowing it. They keep their
    /// width even where the other methods estimate it as 0. Its root has a half-normal prior, whose scale
    /// is the estimates' own standard deviation, or 1 for counts.
    #[default]
    #[doc(alias("hierarchical Bayes", "HB"))]
    Integrated,
    /// Restricted maximum likelihood.
    #[doc(alias = "EBLUP")]
    Reml,
    /// Maximum likelihood.
    MaximumLikelihood,
    /// Fay and Herriot's own moment equation, which does not assume normality.
    Moments,
    /// The restricted likelihood times the variance (Li and Lahiri 2010). It is never 0.
    AdjustedReml,
}

/// The area-level model of [Fay and Herriot (1979)](https://doi.org/10.1080/01621459.1979.10482505),
/// fitted without sampling.
///
/// Each area's true value is a regression plus a normal area effect, and its survey reads that value
/// with error. An estimate blends the survey and the regression by their precision. Time and memory are
/// linear in the number of areas. See the [crate's front page](crate) for an example.
///
/// By default the errors are [pooled](Variances::Pooled), proportions are taken as counts, and the
/// variance between areas is [integrated out](VarianceMethod::Integrated). [`classic`](Self::classic)
/// gives the textbook estimator instead.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
#[doc(alias("eblupFH", "mseFH", "area-level model"))]
pub struct FayHerriot {
    survey: Survey,
    terms: Vec<(String, Covariate)>,
    scale: Scale,
    method: VarianceMethod,
    #[serde(default = "Variances::of_first_format")]
    variances: Variances,
    #[serde(default)]
    lacks_intercept: bool,
}

impl FayHerriot {
    /// A model with only an intercept. Use [`Scale::Logit`] for proportions, and [`Scale::Log`] for
    /// events and for skewed positive quantities.
    pub fn new(scale: Scale, survey: &Survey) -> Self {
        Self {
            survey: survey.clone(),
            terms: Vec::new(),
            scale,
            method: VarianceMethod::default(),
            variances: Variances::default(),
            lacks_intercept: false,
        }
    }

    /// Adds a [`Term::covariate`] or [`Term::categories`], with an entry for every area. Fails on a term
    /// that has a prior, since this model's coefficients have none.
    pub fn trend(mut self, term: Term) -> Result<Self, Error> {
        self.terms.push((term.name().into(), Covariate::of(&term)?));
        Ok(self)
    }

    /// Short for a [`trend`](Self::trend) of one covariate.
    pub fn covariate(mut self, name: &str, values: &[f64]) -> Self {
        self.terms
            .push((name.into(), Covariate::Numbers(values.to_vec())));
        self
    }

    /// Adds an indicator for each of the areas' labels but the smallest, as R's `factor` does. Unlike the
    /// groups of a Bayesian model, their effects are not drawn together.
    pub fn factor(mut self, name: &str, labels: &[impl Ord + ToString]) -> Self {
        self.terms.push((name.into(), Covariate::factor(labels)));
        self
    }

    /// Leaves out the intercept. The first factor then keeps all its labels.
    pub fn without_intercept(self) -> Self {
        Self {
            lacks_intercept: true,
            ..self
        }
    }

    /// Sets how the variance between areas is dealt with.
    pub fn method(self, method: VarianceMethod) -> Self {
        Self { method, ..self }
    }

    /// Sets where the sampling variances come from.
    pub fn variances(self, variances: Variances) -> Self {
        Self { variances, ..self }
    }

    /// Takes the [published](Variances::Published) variances as known, and estimates the one between areas
    /// by [REML](VarianceMethod::Reml). That is the EBLUP of R's sae. It suits large samples in many areas.
    pub fn classic(self) -> Self {
        self.variances(Variances::Published)
            .method(VarianceMethod::Reml)
    }

    /// Fits the model.
    ///
    /// Fails, naming the column or the area, on a covariate that is not finite or repeats others, an
    /// estimate outside the scale, an error of 0 that cannot be pooled, or no more surveyed areas than
    /// coefficients.
    pub fn fit(&self) -> Result<FayHerriotFit, Error> {
        if self.variances == Variances::Smoothed {
            return Err(Error::Model(
                "smoothed variances need a `SmallAreaModel`".into(),
            ));
        }
        let scale = self.survey.working_scale(self.scale, self.variances);
        let sampling = self.survey.sampling(scale, self.variances)?;
        let surveyed: Vec<bool> = sampling.observations.iter().map(Option::is_some).collect();
        let columns = design::columns(&self.terms, !self.lacks_intercept, surveyed.len())?;

        // The adjusted likelihood has no peak with fewer.
        let spare = if self.method == VarianceMethod::AdjustedReml {
            3
        } else {
            1
        };
        let count = sampling.observations.iter().flatten().count();
        check::count(
            "the number of surveyed areas",
            count,
            columns.len() + spare..=usize::MAX,
        )?;
        let basis = crate::basis::Basis::of(columns, &surveyed)?;
        FayHerriotFit::new(basis, sampling, scale, self.method)
    }
}
