use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::mean;
use wherenext_traits::check;

use crate::{Error, Survey, margins};

/// How estimates compare with an outside source. If the two share data, agreement proves less.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// The number of areas compared.
    pub areas: usize,
    /// The mean absolute gap.
    pub mean_gap: f64,
    /// The mean of estimate less source.
    pub bias: f64,
    /// The share of areas whose gap is within the two margins combined.
    pub share_agreeing: f64,
}

impl Agreement {
    /// Compares the areas that both lists have and that pass `include`, with margins at this
    /// `confidence`; `None` if there are no such areas.
    pub fn between(
        estimates: &Survey,
        source: &Survey,
        confidence: f64,
        include: impl Fn(usize) -> bool,
    ) -> Result<Option<Self>, Error> {
        check::length("source", source.areas(), estimates.areas())?;
        let critical_value = margins::from_standard_error(1.0, confidence)?;

        let mut gaps = Vec::new();
        let mut agreeing = 0_usize;
        for area in (0..estimates.areas()).filter(|&area| include(area)) {
            let Some((ours, theirs)) = estimates.readings()[area].zip(source.readings()[area])
            else {
                continue;
            };
            let gap = ours.estimate - theirs.estimate;
            let margin = critical_value * ours.standard_error.hypot(theirs.standard_error);
            if gap.abs() <= margin {
                agreeing += 1;
            }
            gaps.push(gap);
        }
        if gaps.is_empty() {
            return Ok(None);
        }

        let absolute_gaps: Vec<f64> = gaps.iter().map(|gap| gap.abs()).collect();
        Ok(Some(Self {
            areas: gaps.len(),
            mean_gap: mean(&absolute_gaps),
            bias: mean(&gaps),
            share_agreeing: agreeing as f64 / gaps.len() as f64,
        }))
    }
}
