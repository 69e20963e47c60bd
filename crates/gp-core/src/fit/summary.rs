//! A fit in words and named figures.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::GpFit;
use crate::data::{Observation, Scale};
use crate::kernel::Role;
use crate::{Anisotropy, Parameters};

/// At most this many wild readings are listed in a summary.
const MOST_LISTED: usize = 5;

/// One of a fit's parameters or coefficients.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NamedValue {
    /// What it is. No two of a fit's are the same: like names are numbered.
    pub name: String,
    /// Its most probable value, or for a coefficient its mean.
    pub value: f64,
    /// The least and the greatest value among the settings that are averaged over, if there are several.
    pub range: Option<[f64; 2]>,
}

/// A number to four significant figures.
pub(super) struct Figure(pub f64);

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.abs();
        let text = if size == 0.0 || !size.is_finite() {
            self.0.to_string()
        } else if (1e-4..1e9).contains(&size) {
            let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
            format!("{:.decimals$}", self.0)
        } else {
            format!("{:.3e}", self.0)
        };
        f.pad(&text)
    }
}

impl GpFit {
    /// The amplitude, the shape and the nuggets by name, and then the trend's coefficients.
    pub fn estimates(&self) -> Vec<NamedValue> {
        let mut names = vec!["amplitude".to_owned()];
        names.extend(
            self.problem
                .plan
                .parameters
                .iter()
                .map(|own| own.name.clone()),
        );
        let nugget =
            |label: Option<&str>| label.map_or("nugget".into(), |label| format!("nugget[{label}]"));
        names.extend(self.readings.nugget_labels().into_iter().map(nugget));
        names.extend(self.problem.data.trend.names.iter().cloned());

        let mut values = self.parameters().listed();
        values.extend(self.coefficients());
        let settings: Vec<Vec<f64>> = self
            .settings()
            .iter()
            .map(|(_, own)| Parameters::listed(own))
            .collect();

        let named = |(at, value): (usize, f64)| {
            let like =
                |others: &[String]| others.iter().filter(|other| **other == names[at]).count();
            let name = match like(&names) {
                1 => names[at].clone(),
                _ => format!("{} {}", names[at], like(&names[..=at])),
            };
            let over_settings = settings
                .iter()
                .filter_map(|setting| setting.get(at).copied());
            let range = over_settings
                .clone()
                .reduce(f64::min)
                .zip(over_settings.reduce(f64::max));
            NamedValue {
                name,
                value,
                range: range.filter(|_| settings.len() > 1).map(Into::into),
            }
        };
        values.into_iter().enumerate().map(named).collect()
    }

    /// The direction in which the field reaches furthest, if the kernel is
    /// [rotated](crate::Covariance::rotated).
    pub fn anisotropy(&self) -> Option<Anisotropy> {
        let parameters = &self.problem.plan.parameters;
        let first = parameters
            .iter()
            .position(|own| own.role == Role::Stretch)?;
        let shape = &self.parameters().shape;
        Some(Anisotropy::from_stretches([shape[first], shape[first + 1]]))
    }

    fn latent_scale(&self) -> Option<String> {
        Some(
            match (self.problem.data.scale, &self.readings.observation) {
                (Scale::Identity, _) => return None,
                (Scale::Logit, _) => "log odds".into(),
                (_, Observation::Poisson(_)) => "log rate".into(),
                (Scale::Log { shift: 0.0 }, _) => "ln(value)".into(),
                (Scale::Log { shift }, _) => format!("ln(value + {})", Figure(shift)),
                (
                    Scale::Power {
                        offset: 0.0,
                        exponent,
                        ..
                    },
                    _,
                ) => format!("value^{exponent}"),
                (Scale::Power { exponent, .. }, _) => format!("Box-Cox with exponent {exponent}"),
            },
        )
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let estimates = self.estimates();
        let width = estimates
            .iter()
            .map(|own| own.name.chars().count())
            .max()
            .unwrap_or(0);
        let heading = if self.settings().len() > 1 {
            "  range over the settings"
        } else {
            ""
        };
        writeln!(f, "{:width$}  {:>10}{heading}", "", "estimate")?;
        for NamedValue { name, value, range } in &estimates {
            write!(f, "{name:width$}  {:>10}", Figure(*value))?;
            match range {
                Some([low, high]) => writeln!(f, "  {} to {}", Figure(*low), Figure(*high))?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }

    fn write_cleaning(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.repeated_readings() > 0 {
            write!(
                f,
                "\nRepeated rows, counted once: {}",
                self.repeated_readings()
            )?;
        }
        for wild in self.wild_readings().iter().take(MOST_LISTED) {
            let quantity = wild
                .quantity
                .as_ref()
                .map_or(String::new(), |name| format!(" of {name}"));
            let index = wild.index;
            let value = wild.value;
            let expected = Figure(wild.expected);
            write!(
                f,
                "\nSet aside: reading {index}{quantity} is {value}, where the others suggest {expected}"
            )?;
        }
        match self.wild_readings().len().saturating_sub(MOST_LISTED) {
            0 => Ok(()),
            more => write!(f, "\nSet aside: {more} more"),
        }
    }
}

impl fmt::Display for GpFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Gaussian process on {} readings",
            self.readings.values.len()
        )?;
        for other in &self.readings.others {
            write!(f, " and {} of {}", other.values.len(), other.name)?;
        }
        match self.engine.neighbours() {
            Some((count, _)) => write!(f, ", by {count} nearest neighbours")?,
            None => write!(f, ", solved exactly")?,
        }
        if self.settings().len() > 1 {
            write!(f, ", averaged over {} settings", self.settings().len())?;
        }
        writeln!(f, "\nKernel: {}", self.covariance())?;
        if let Some(scale) = self.latent_scale() {
            writeln!(f, "Scale: {scale}")?;
        }
        if self.readings.lon_lat {
            writeln!(f, "Lengthscales are in kilometres")?;
        }

        writeln!(f)?;
        self.write_table(f)?;
        if let Some(Anisotropy { ratio, azimuth }) = self.anisotropy() {
            write!(
                f,
                "\nThe field reaches {ratio:.1} times as far along azimuth {azimuth:.0}° as across it"
            )?;
        }
        if let Some(effect) = self.effect() {
            let [low, high] = effect.ends();
            write!(
                f,
                "\nProportional effect: sds are multiplied by {:.2} where the map is below {}, and by {:.2} above {}",
                low.factor,
                Figure(low.mean),
                high.factor,
                Figure(high.mean)
            )?;
        }
        write!(f, "\nLog likelihood: {:.2}", self.log_likelihood)?;
        self.write_cleaning(f)
    }
}
