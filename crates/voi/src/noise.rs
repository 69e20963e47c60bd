use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

/// The variance of normal noise about the field. A plain number converts to [`Noise::Variance`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Noise {
    /// One known variance.
    Variance(f64),
    /// A variance for each member of the field, as when the noise was fitted along with it.
    PerMember(Vec<f64>),
}

impl From<f64> for Noise {
    fn from(variance: f64) -> Self {
        Self::Variance(variance)
    }
}

impl Noise {
    /// The same noise with its variance multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        match self {
            Self::Variance(variance) => Self::Variance(variance * factor),
            Self::PerMember(variances) => Self::PerMember(variances.iter().map(|variance| variance * factor).collect()),
        }
    }

    pub(crate) fn of_members(&self, members: usize) -> Result<Vec<f64>, InvalidInput> {
        match self {
            Self::Variance(variance) => Ok(vec![check::AMOUNT.one("noise", *variance)?; members]),
            Self::PerMember(variances) => {
                check::length("noise", variances.len(), members)?;
                check::AMOUNT.all("noise", variances).map(|()| variances.clone())
            }
        }
    }
}
