use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::median;
use wherenext_traits::{InvalidInput, check};

use crate::Error;

/// One setting of a Gaussian process's parameters. It is checked when it is used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// The field's standard deviation.
    pub amplitude: f64,
    /// The distance over which the field changes.
    pub lengthscale: f64,
    /// The standard deviation of a reading about the field, for each group of sites.
    pub nuggets: Vec<f64>,
    /// The trend's coefficients, term after term. With `None` they are integrated out over their prior.
    pub coefficients: Option<Vec<f64>>,
}

impl Parameters {
    pub(crate) fn check(&self, groups: usize, coefficients: usize) -> Result<(), InvalidInput> {
        let squarable = check::Requirement::new("between 0 and 10^150", |x| (0.0..=1e150).contains(&x));
        squarable.one("amplitude", self.amplitude)?;
        check::POSITIVE.one("lengthscale", self.lengthscale)?;
        check::length("nuggets", self.nuggets.len(), groups)?;
        squarable.all("nuggets", &self.nuggets)?;
        self.coefficients.iter().try_for_each(|known| {
            check::length("coefficients", known.len(), coefficients).and(check::FINITE.all("coefficients", known))
        })
    }

    /// The median of each parameter over some settings of the same shape.
    pub fn median(settings: &[Self]) -> Result<Self, Error> {
        check::not_empty("settings", settings)?;
        let (groups, known) =
            (settings[0].nuggets.len(), settings.iter().map(|p| p.coefficients.as_deref()).collect::<Option<Vec<_>>>());
        let width = settings[0].coefficients.as_ref().map_or(0, Vec::len);
        settings
            .iter()
            .enumerate()
            .try_for_each(|(i, p)| p.check(groups, width).map_err(|error| Error::from(error).in_draw(i)))?;
        let over = |part: &dyn Fn(&Self) -> f64| median(&settings.iter().map(part).collect::<Vec<_>>());
        Ok(Self {
            amplitude: over(&|p| p.amplitude),
            lengthscale: over(&|p| p.lengthscale),
            nuggets: (0..groups).map(|group| over(&|p| p.nuggets[group])).collect(),
            coefficients: known
                .map(|rows| (0..width).map(|j| median(&rows.iter().map(|row| row[j]).collect::<Vec<_>>())).collect()),
        })
    }
}
