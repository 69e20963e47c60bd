//! Estimates and errors as they were published, carried to a model's scale by the delta method.

use std::cell::LazyCell;

use super::{Reading, Survey};
use crate::{Error, Scale};

/// A `share` of a `size`, with half a unit added to each side.
fn moved_in(share: f64, size: f64) -> f64 {
    (share * size + 0.5) / (size + 1.0)
}

/// The standard error of a `share` of a simple random sample, kept above 0 at either end.
pub(super) fn binomial_error(share: f64, size: f64) -> f64 {
    (moved_in(share, size) * moved_in(1.0 - share, size) / size).sqrt()
}

impl Reading {
    /// The estimate and its standard error on `scale`.
    pub(super) fn on(self, scale: Scale, area: usize) -> Result<(f64, f64), Error> {
        let inside = match (scale, self.estimate, self.size) {
            (Scale::Identity, estimate, _) => Ok(estimate),
            (Scale::Log, estimate, _) if estimate > 0.0 => Ok(estimate),
            (Scale::Log, ..) => Err("the log scale needs a positive estimate"),
            (_, estimate, _) if estimate > 0.0 && estimate < 1.0 => Ok(estimate),
            (_, estimate @ (0.0 | 1.0), Some(size)) => Ok(moved_in(estimate, size)),
            (_, 0.0 | 1.0, None) => Err("a proportion of 0 or 1 needs the survey's `sizes`"),
            _ => Err("this scale needs a proportion from 0 to 1"),
        };
        let inside = inside.map_err(|problem| self.refuse(area, problem))?;
        let value = scale.forward(if scale == Scale::Arcsine {
            self.estimate
        } else {
            inside
        });
        Ok((value, self.standard_error * scale.slope(inside)))
    }

    pub(super) fn refuse(self, area: usize, problem: &str) -> Error {
        let problem = format!("the estimate is {}, but {problem}", self.estimate);
        Error::Area { area, problem }
    }
}

impl Survey {
    pub(super) fn is_of_proportions(&self) -> bool {
        let mut readings = self.readings.iter().flatten();
        !self.is_of_events && readings.all(|reading| (0.0..=1.0).contains(&reading.estimate))
    }

    /// Each estimate and standard error on `scale`.
    pub(crate) fn on(&self, scale: Scale) -> Result<Vec<Option<(f64, f64)>>, Error> {
        let is_of_proportions = self.is_of_proportions();
        let design_effect = LazyCell::new(|| self.typical_design_effect().unwrap_or(1.0));
        let convert = |area: usize, mut reading: Reading| {
            let is_at_an_end =
                reading.estimate == 0.0 || is_of_proportions && reading.estimate == 1.0;
            if self.is_exact(area) {
                reading.standard_error = 0.0;
            } else if is_at_an_end && reading.standard_error == 0.0 {
                // A sample without a case has a textbook error of 0, and yet proves nothing.
                let size = reading.size.ok_or_else(|| reading.refuse(area, NO_ERROR))?;
                reading.standard_error = design_effect.sqrt() * binomial_error(0.0, size);
            }
            reading.on(scale, area)
        };
        let each = self.readings.iter().enumerate();
        each.map(|(area, own)| own.map(|reading| convert(area, reading)).transpose())
            .collect()
    }
}

pub(super) const NO_ERROR: &str = "its standard error is 0, as from a single unit or a sample without a \
    case. Give the survey's `sizes`, so that it can borrow one, or name the area in `known_exactly`";
