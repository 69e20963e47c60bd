//! The posterior as a density to sample.

use std::sync::Arc;

use wherenext_model::{CompiledModel, Model};
use wherenext_traits::{LogDensity, Rng, StartRegion, Variable};

use super::effects::Effects;
use super::effects::jump::{Jump, conflicted_areas};
use super::name;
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
    jumps: Option<Jumps>,
}

/// A second model over the same position, whose last output is some areas' coordinates after a [`Jump`].
#[derive(Debug, Clone)]
struct Jumps {
    model: CompiledModel,
    /// Where those coordinates are in a position.
    coordinates: Vec<usize>,
    row: Vec<f64>,
}

impl Jumps {
    fn new(model: CompiledModel, areas: &[usize]) -> Self {
        let outputs = model.outputs();
        let of_areas = format!("{FREE}{}", name::AREA);
        let free = outputs
            .iter()
            .filter(|variable| variable.name().starts_with(FREE));
        let first: usize = free
            .take_while(|variable| variable.name() != of_areas)
            .map(Variable::width)
            .sum();
        Self {
            coordinates: areas.iter().map(|area| first + area).collect(),
            row: vec![0.0; outputs.iter().map(Variable::width).sum()],
            model,
        }
    }
}

impl SmallAreaDensity {
    /// The scale that the model works on, and that its draws are on.
    pub fn scale(&self) -> Scale {
        self.specification.model.scale
    }

    pub(super) fn new(specification: Specification) -> Result<Self, Error> {
        let specification = Arc::new(specification);
        let pilot = Pilot::new(&specification)?;
        let compile = |jump: Option<&Jump>| {
            let m = Model::new();
            Writer {
                m: &m,
                specification: &specification,
                pilot: &pilot,
                jump,
            }
            .write();
            m.build()
                .map_err(|error| Error::Model(error.to_string().replace(FREE, "")))
        };
        let model = compile(None)?;

        let areas = conflicted_areas(&specification, &pilot);
        let mut jumps = None;
        if !areas.is_empty() {
            let effects = Effects::new(&specification, &pilot);
            let jump = Jump {
                effects,
                specification: specification.clone(),
                areas,
            };
            jumps = Some(Jumps::new(compile(Some(&jump))?, &jump.areas));
        }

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
            specification,
            jumps,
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

    fn jump(&mut self, position: &[f64], rng: &mut dyn Rng) -> Option<Vec<f64>> {
        let Jumps {
            model,
            coordinates,
            row,
        } = self.jumps.as_mut()?;
        model.write_outputs(position, rng, row);
        let mut moved = position.to_vec();
        for (&coordinate, &free) in coordinates
            .iter()
            .zip(&row[row.len() - coordinates.len()..])
        {
            moved[coordinate] = free;
        }
        Some(moved)
    }

    fn start_region(&mut self) -> Option<StartRegion> {
        self.model.start_region()
    }

    fn explain(&mut self, position: &[f64]) -> Option<String> {
        self.model.explain(position)
    }
}
