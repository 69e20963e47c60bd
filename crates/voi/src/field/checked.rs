//! The field as the rest of the crate sees it: checked, and with the noise of a new reading.

use std::sync::Arc;

use wherenext_numerics::slice::sum;
use wherenext_numerics::vectorized;
use wherenext_traits::{FieldEnsemble, check};

use super::pooled::Pooling;
use super::total::TotalPlace;
use super::{Marginals, Noise, Pick, RealValues, ScaleTable};
use crate::Error;

/// Rounding can take a correlation a little past 1. Only covariances that contradict the variances
/// take it past this.
const IMPOSSIBLE_CORRELATION: f64 = 1.01;

/// A variance below this share of another's is mostly rounding error.
const RESOLVED_SHARE: f64 = 1e-9;

/// A user's ensemble with its marginals. Clones are cheap.
#[derive(Clone)]
pub struct Field<'a> {
    source: &'a dyn FieldEnsemble,
    is_of_real_values: bool,
    /// `None` to take it from the source's own scatter.
    noise: Option<Arc<Noise>>,
    /// A total that is kept as one more place, after the source's own.
    total: Option<Arc<TotalPlace>>,
    pub(crate) marginals: Arc<Marginals>,
}

impl<'a> Field<'a> {
    pub(crate) fn new(source: &'a dyn FieldEnsemble, noise: Noise) -> Result<Self, Error> {
        Self::without_noise(source, false)?.with_noise(noise)
    }

    /// The smooth field or its real values, with the noise that the source states.
    pub(crate) fn with_own_scatter(
        source: &'a dyn FieldEnsemble,
        is_of_real_values: bool,
    ) -> Result<Self, Error> {
        let field = Self::without_noise(source, is_of_real_values)?;
        for member in 0..source.members() {
            for place in 0..source.places() {
                let scatter = source.scatter(member, place).ok_or(Error::UnknownNoise)?;
                check::AMOUNT.all("the field's scatter", &[scatter.nugget, scatter.sampling])?;
            }
        }
        Ok(field)
    }

    fn without_noise(
        source: &'a dyn FieldEnsemble,
        is_of_real_values: bool,
    ) -> Result<Self, Error> {
        let marginals = if is_of_real_values {
            Marginals::of(&RealValues::of(source))?
        } else {
            Marginals::of(source)?
        };
        Ok(Self {
            source,
            is_of_real_values,
            noise: None,
            total: None,
            marginals: Arc::new(marginals),
        })
    }

    pub(crate) fn with_noise(self, noise: Noise) -> Result<Self, Error> {
        noise.check(self.marginals.members(), self.places())?;
        Ok(Self {
            noise: Some(Arc::new(noise)),
            ..self
        })
    }

    /// Adds the places' sum under these `weights`, on the readings' own scale, as a last place.
    pub(crate) fn with_total(self, weights: &[f64]) -> Result<Self, Error> {
        let (total, marginals) = TotalPlace::new(&self, weights)?;
        Ok(Self {
            total: Some(Arc::new(total)),
            marginals: Arc::new(marginals),
            ..self
        })
    }

    /// The same field, in which a total's covariances come from all of its terms, not a sample.
    pub(crate) fn with_every_term(&self) -> Self {
        Self {
            total: self
                .total
                .as_ref()
                .map(|total| Arc::new(total.with_every_term())),
            ..self.clone()
        }
    }

    /// If there is a total, the standard deviation of each place's term in it.
    pub(crate) fn sizes_of_terms(&self) -> Option<&[f64]> {
        self.total.as_ref().map(|total| &*total.sizes)
    }

    /// The number of places that can be read.
    pub(crate) fn places(&self) -> usize {
        self.source.places()
    }

    /// Whether the members are several equally likely random draws.
    pub(crate) fn is_of_draws(&self) -> bool {
        self.source.weights().is_none() && self.marginals.members() > 1
    }

    pub(crate) fn source(&self) -> &'a dyn FieldEnsemble {
        self.source
    }

    /// The way back to the readings' scale, unless the field is on it.
    pub(crate) fn scale(&self) -> Option<ScaleTable> {
        ScaleTable::of(self.source, &self.marginals)
    }

    pub(crate) fn member(&self, member: usize) -> Gaussian<'_> {
        Gaussian {
            field: self,
            part: Part::Member(member),
            means: &self.marginals.means[member],
            variances: &self.marginals.variances[member],
        }
    }

    /// The one Gaussian with the mixture's means and variances. The correlations within members are
    /// averaged over at most `most_members` of them.
    pub(crate) fn pooled(&self, most_members: usize) -> Gaussian<'_> {
        if self.marginals.members() == 1 {
            return self.member(0);
        }
        Gaussian {
            field: self,
            part: Part::Pooled(Pooling::new(&self.marginals.weights, most_members)),
            means: &self.marginals.pooled_means,
            variances: &self.marginals.pooled_variances,
        }
    }

    pub(crate) fn noise(&self, member: usize, place: usize) -> f64 {
        if let Some(noise) = &self.noise {
            return noise.at(member, place);
        }
        let scatter = self.source.scatter(member, place).unwrap_or_default();
        if self.is_of_real_values {
            scatter.sampling
        } else {
            scatter.sampling + scatter.nugget
        }
    }

    /// One member's covariances, row by row, checked to be finite.
    pub(super) fn covariances(
        &self,
        member: usize,
        rows: &[usize],
        columns: &[usize],
    ) -> Result<Vec<f64>, Error> {
        match &self.total {
            Some(total) => total.covariances(self, member, rows, columns),
            None => self.source_covariances(member, rows, columns),
        }
    }

    pub(super) fn source_covariances(
        &self,
        member: usize,
        rows: &[usize],
        columns: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let mut block = vec![0.0; rows.len() * columns.len()];
        if block.is_empty() {
            return Ok(block);
        }
        if self.is_of_real_values {
            RealValues::of(self.source).covariances(member, rows, columns, &mut block);
        } else {
            self.source.covariances(member, rows, columns, &mut block);
        }

        for (row, &place) in block.chunks(columns.len()).zip(rows) {
            if !sum(row).is_finite() {
                return Err(Error::Field {
                    member,
                    place,
                    problem: "a covariance is not finite".into(),
                });
            }
        }
        Ok(block)
    }
}

/// One member of a field, or all of them pooled.
pub(crate) struct Gaussian<'a> {
    field: &'a Field<'a>,
    part: Part,
    pub means: &'a [f64],
    pub variances: &'a [f64],
}

enum Part {
    Member(usize),
    Pooled(Pooling),
}

impl Gaussian<'_> {
    /// Covariances, row by row.
    pub fn covariances(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<f64>, Error> {
        match &self.part {
            Part::Member(member) => self.field.covariances(*member, rows, columns),
            Part::Pooled(pooling) => pooling.covariances(self.field, rows, columns),
        }
    }

    /// Correlations, row by row. Those of a place that is known exactly are 0.
    pub fn correlations(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<f64>, Error> {
        let mut block = self.covariances(rows, columns)?;
        let inverse_sd = |&place: &usize| match self.variances[place] {
            0.0 => 0.0,
            variance => variance.sqrt().recip(),
        };
        let of_columns: Vec<f64> = columns.iter().map(inverse_sd).collect();

        // Places that are all but known may have any correlation, from rounding alone.
        let variances = rows.iter().chain(columns).map(|&at| self.variances[at]);
        let unresolved = (RESOLVED_SHARE * variances.fold(0.0, f64::max)).powf(-0.5);
        for (row, place) in block.chunks_mut(columns.len().max(1)).zip(rows) {
            let own = inverse_sd(place);
            let is_impossible = vectorized(
                #[inline(always)]
                || {
                    let mut is_impossible = false;
                    for (entry, &other) in row.iter_mut().zip(&of_columns) {
                        let correlation = *entry * own * other;
                        is_impossible |=
                            (correlation.abs() > IMPOSSIBLE_CORRELATION) & (other < unresolved);
                        *entry = correlation.clamp(-1.0, 1.0);
                    }
                    is_impossible
                },
            );
            if is_impossible && own < unresolved {
                let member = match self.part {
                    Part::Member(member) => member,
                    Part::Pooled(_) => 0,
                };
                return Err(Error::not_definite(member, *place));
            }
        }
        Ok(block)
    }

    /// The variance of a reading's noise.
    pub fn noise(&self, pick: Pick) -> f64 {
        let field = self.field;
        let usual = match self.part {
            Part::Member(member) => field.noise(member, pick.site),
            Part::Pooled(_) => {
                let weights = field.marginals.weights.iter().enumerate();
                weights
                    .map(|(member, weight)| weight * field.noise(member, pick.site))
                    .sum()
            }
        };
        pick.sensor.variance(usual)
    }

    /// The standard deviation of a reading. It is never 0, so that members can be weighed by it.
    pub fn reading_sd(&self, pick: Pick) -> f64 {
        let least = RESOLVED_SHARE * self.field.marginals.pooled_variances[pick.site];
        let variance = self.variances[pick.site] + self.noise(pick);
        variance.max(least).max(1e-200).sqrt()
    }

    /// The correlation of a reading with the field at its own site.
    pub fn signal(&self, pick: Pick) -> f64 {
        self.variances[pick.site].sqrt() / self.reading_sd(pick)
    }
}
