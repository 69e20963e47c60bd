//! The posterior as a density to sample.

use std::sync::Arc;

use wherenext_model::{CompiledModel, Model};
use wherenext_traits::{LogDensity, Rng, StartRegion, Variable};

use super::pilot::Pilot;
use super::specification::Specification;
use super::writer::{FREE, Writer};
use crate::{Error, Scale};

/// A built [`SmallAreaModel`](crate::SmallAreaModel). Sample it, and then read the draws with
/// [`posterior`](Self::posterior).
#[derive(Debug, Clone)]
pub struct SmallAreaDensity {
    pub(super) specification: Arc<Specification>,
    model: CompiledModel,
    outputs: Arc<[Variable]>,
    /// The ranges of the model's outputs that are recorded, and room for all of them.
    recorded: Arc<[std::ops::Range<usize>]>,
    row: Vec<f64>,
}

impl SmallAreaDensity {
    /// The scale that the model works on, and that its draws are on.
    pub fn scale(&self) -> Scale {
        self.specification.model.scale
    }

    pub(super) fn new(specification: Specification) -> Result<Self, Error> {
        let m = Model::new();
        Writer {
            m: &m,
            specification: &specification,
            pilot: &Pilot::new(&specification)?,
        }
        .write();
        let model = m
            .build()
            .map_err(|error| Error::Model(error.to_string().replace(FREE, "")))?;

        // The regression's variables carry labels, which the model language does not know.
        let labelled = specification.regression.all_variables();
        let mut outputs = Vec::new();
        let mut recorded = Vec::new();
        let mut width = 0;
        for variable in model.outputs() {
            width += variable.width();
            if !variable.name().starts_with(FREE) {
                recorded.push(width - variable.width()..width);
                let with_labels = labelled.iter().find(|own| own.name() == variable.name());
                outputs.push(with_labels.cloned().unwrap_or(variable));
            }
        }
        Ok(Self {
            specification: Arc::new(specification),
            model,
            outputs: outputs.into(),
            recorded: recorded.into(),
            row: vec![0.0; width],
        })
    }
}

impl LogDensity for SmallAreaDensity {
    fn dimension(&self) -> usize {
        self.model.dimension()
    }

    fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.model.value_and_gradient(position, gradient)
    }

    fn value(&mut self, position: &[f64]) -> f64 {
        self.model.value(position)
    }

    fn outputs(&self) -> Vec<Variable> {
        self.outputs.to_vec()
    }

    fn write_outputs(&mut self, position: &[f64], rng: &mut dyn Rng, mut row: &mut [f64]) {
        self.model.write_outputs(position, rng, &mut self.row);
        for range in self.recorded.iter() {
            let own;
            (own, row) = row.split_at_mut(range.len());
            own.copy_from_slice(&self.row[range.clone()]);
        }
    }

    fn start_region(&mut self) -> Option<StartRegion> {
        self.model.start_region()
    }

    fn explain(&mut self, position: &[f64]) -> Option<String> {
        self.model.explain(position)
    }
}
