//! Views of a [`FieldEnsemble`](crate::FieldEnsemble), and what planned readings do to a Gaussian.

mod checked;
mod conditioning;
mod gaussian;
mod marginals;
mod noise;
mod observed;
mod pooled;
mod readings;
mod real_values;
mod sampled;
mod scale;
mod total;

pub use self::checked::Field;
pub(crate) use self::checked::Gaussian;
pub(crate) use self::conditioning::{Conditioning, Innovation};
pub use self::gaussian::GaussianField;
pub(crate) use self::marginals::Marginals;
pub use self::noise::{Noise, Pick, Sensor};
pub use self::observed::Observed;
pub(crate) use self::readings::{Readings, Whitener};
pub use self::real_values::RealValues;
pub use self::sampled::{SampledField, Scale};
pub(crate) use self::scale::ScaleTable;
