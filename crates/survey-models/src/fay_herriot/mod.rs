//! The area-level model, fitted without sampling.

mod bootstrap;
mod classic;
pub(crate) mod design;
mod effects;
mod fit;
mod held_out;
mod integrated;
mod propagation;
mod solution;
mod spatial;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wherenext_traits::{Term, check};

use self::design::Covariate;
use self::effects::Effects;
pub use self::fit::{AreaEstimate, Coefficient, FayHerriotFit};
use self::spatial::Sar;
use crate::basis::Basis;
use crate::survey::Sampling;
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
/// linear in the number of areas, unless they have [`neighbours`](Self::neighbours). See
/// the [crate's front page](crate) for an example.
///
/// By default the errors are [pooled](Variances::Pooled), proportions are taken as counts, and the
/// variance between areas is [integrated out](VarianceMethod::Integrated). [`classic`](Self::classic)
/// gives the textbook estimator instead.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
#[doc(alias("eblupFH", "mseFH", "area-level model"))]
#[doc(alias = "SAE")]
pub struct FayHerriot {
    survey: Survey,
    terms: Vec<(String, Covariate)>,
    scale: Scale,
    method: VarianceMethod,
    #[serde(default = "Variances::of_first_format")]
    variances: Variances,
    #[serde(default)]
    lacks_intercept: bool,
    #[serde(default)]
    neighbours: Option<Vec<(usize, usize)>>,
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
            neighbours: None,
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

    /// Lets areas borrow from their neighbours: the spatial Fay-Herriot model of
    /// [Pratesi and Salvati (2008)](https://doi.org/10.1007/s10260-007-0061-9).
    ///
    /// `pairs` number the areas from 0, as `wherenext_geo::neighbours` gives them. A pair counts both ways,
    /// and once however often it is listed. The area effects are a simultaneous autoregression,
    ///
    /// uᵢ = ρ · (the mean of u over the neighbours of i) + eᵢ,
    ///
    /// where the eᵢ are independent and normal with variance σ². An island's effect is its eᵢ alone. Read
    /// ρ from [`spatial_correlation`](FayHerriotFit::spatial_correlation), and σ² from
    /// [`area_variance`](FayHerriotFit::area_variance).
    ///
    /// By default both are integrated out. ρ lies within ±0.999, with a prior density like 1 − ρ². The
    /// likelihood [methods](Self::method) estimate both, and give the second-order errors of R's `mseSFH`.
    /// Those are unreliable where σ² is near 0, since ρ is then barely known.
    ///
    /// ```
    /// use wherenext_survey_models::{FayHerriot, Scale, Survey};
    ///
    /// // Thirty simulated districts along a coast. The one at the crest has no survey.
    /// let truth = |at: usize| 10.0 + 3.0 * (at as f64 / 4.0).sin();
    /// let estimates: Vec<_> = (0..30).map(|at| (at != 6).then(|| truth(at))).collect();
    /// let survey = Survey::new(&estimates, &[0.5; 30])?;
    /// let pairs: Vec<_> = (1..30).map(|at| (at - 1, at)).collect();
    ///
    /// let fit = FayHerriot::new(Scale::Identity, &survey).neighbours(&pairs).fit()?;
    /// assert!(fit.spatial_correlation().is_some_and(|rho| rho > 0.8));
    /// assert!((fit.areas()[6].estimate - truth(6)).abs() < 0.5);
    /// # Ok::<(), wherenext_survey_models::Error>(())
    /// ```
    ///
    /// The algebra is sparse: on a map of n areas, time grows about as n^1.5.
    ///
    /// [`fit`](Self::fit) fails if there are no pairs, on a pair that is out of range or names one area
    /// twice, and under [`VarianceMethod::Moments`], which has no equation for ρ. On the log scale the
    /// default method also refuses a linked group of areas without any survey: its variance grows without
    /// bound as ρ nears 1, and takes its mean with it.
    #[doc(alias("neighbors", "SAR", "eblupSFH", "mseSFH", "SEBLUP", "proxmat"))]
    pub fn neighbours(self, pairs: &[(usize, usize)]) -> Self {
        Self {
            neighbours: Some(pairs.to_vec()),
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
        let (scale, sampling) = self.sampling()?;
        let surveyed: Vec<bool> = sampling.observations.iter().map(Option::is_some).collect();
        let columns = design::columns(&self.terms, !self.lacks_intercept, surveyed.len())?;
        let basis = self.basis(columns, &surveyed)?;
        let effects = self.effects(scale, &surveyed)?;
        FayHerriotFit::new(basis, effects, sampling, scale, self.method)
    }

    /// The scale to work on, and the survey as the model takes it there.
    fn sampling(&self) -> Result<(Scale, Sampling), Error> {
        if self.variances == Variances::Smoothed {
            return Err(Error::Model(
                "smoothed variances need a `SmallAreaModel`".into(),
            ));
        }
        let scale = self.survey.working_scale(self.scale, self.variances);
        Ok((scale, self.survey.sampling(scale, self.variances)?))
    }

    fn basis(&self, columns: Vec<(String, Vec<f64>)>, surveyed: &[bool]) -> Result<Basis, Error> {
        // The adjusted likelihood has no peak with fewer.
        let spare = if self.method == VarianceMethod::AdjustedReml {
            3
        } else {
            1
        };
        let count = surveyed.iter().filter(|&&is_surveyed| is_surveyed).count();
        check::count(
            "the number of surveyed areas",
            count,
            columns.len() + spare..=usize::MAX,
        )?;
        Basis::of(columns, surveyed)
    }

    fn effects(&self, scale: Scale, surveyed: &[bool]) -> Result<Effects, Error> {
        let Some(pairs) = &self.neighbours else {
            return Ok(Effects::Independent);
        };
        if self.method == VarianceMethod::Moments {
            return Err(Error::Model(
                "`VarianceMethod::Moments` cannot estimate a spatial correlation, so choose another \
                 method or leave out the `neighbours`".into(),
            ));
        }
        let sar = Sar::new(surveyed.len(), pairs)?;
        if scale == Scale::Log
            && self.method == VarianceMethod::Integrated
            && let Some(area) = sar.cut_off(surveyed)
        {
            let problem = "neither it nor any area linked to it has a survey, so its mean is \
                           unbounded on the log scale. Leave their pairs out of `neighbours`"
                .into();
            return Err(Error::Area { area, problem });
        }
        Ok(Effects::Spatial(Arc::new(sar)))
    }
}
