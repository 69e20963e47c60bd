//! Every public operation whose cost grows with its input.

mod files;
mod geo;
mod gp;
mod kinds_of_reading;
mod mcmc;
mod microdata;
mod numerics;
mod plot;
mod spatial_areas;
mod survey;
mod survey_models;
mod voi;

use std::hint::black_box;

use anyhow::{Context, Result};
use wherenext::traits::LogDensity;

pub use self::microdata::Records;

/// Operations that share an input.
#[derive(Debug, Clone, Copy)]
pub struct Suite {
    /// The crate that they are in.
    pub library: &'static str,
    /// What the size counts.
    pub unit: &'static str,
    /// The size that users bring.
    pub usual: usize,
    /// Prepares an input of some size, and hands each operation on it to the timer.
    pub run: fn(usize, &mut Timer<'_>) -> Result<()>,
}

impl Suite {
    /// A tenth of the usual size, that size, and ten times it.
    pub fn sizes(&self) -> [usize; 3] {
        [self.usual / 10, self.usual, self.usual * 10]
    }
}

/// The suites whose "library: unit" contains one of the program's plain arguments; all if it has none.
pub fn chosen() -> Vec<Suite> {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .take_while(|word| !word.starts_with('-'))
        .collect();
    let wanted = |suite: &Suite| {
        words.is_empty()
            || words
                .iter()
                .any(|word| format!("{}: {}", suite.library, suite.unit).contains(word))
    };
    let all = [
        numerics::SUITES,
        geo::SUITES,
        gp::SUITES,
        kinds_of_reading::SUITES,
        mcmc::SUITES,
        voi::SUITES,
        survey::SUITES,
        survey_models::SUITES,
        spatial_areas::SUITES,
        microdata::SUITES,
        plot::SUITES,
        files::SUITES,
    ];
    all.concat().into_iter().filter(wanted).collect()
}

/// One operation, ready to run again and again.
pub struct Operation<'a> {
    /// What it does.
    pub name: &'a str,
    /// The power of the size that its method's cost should grow as.
    pub power: u8,
    /// Runs it once.
    pub run: &'a mut dyn FnMut() -> Result<()>,
}

/// Whatever measures operations.
pub struct Timer<'a>(pub &'a mut dyn FnMut(Operation<'_>) -> Result<()>);

impl Timer<'_> {
    fn time<T, E: Into<anyhow::Error>>(
        &mut self,
        name: &str,
        power: u8,
        mut work: impl FnMut() -> Result<T, E>,
    ) -> Result<()> {
        let run = &mut || {
            work()
                .map(|result| drop(black_box(result)))
                .map_err(Into::into)
        };
        (self.0)(Operation { name, power, run }).with_context(|| name.to_string())
    }

    fn time_gradient(&mut self, name: &str, power: u8, mut model: impl LogDensity) -> Result<()> {
        let (position, mut slopes) = (vec![0.1; model.dimension()], vec![0.0; model.dimension()]);
        self.time_plain(name, power, || {
            model.value_and_gradient(&position, &mut slopes)
        })
    }

    /// For work that cannot fail.
    fn time_plain<T>(&mut self, name: &str, power: u8, mut work: impl FnMut() -> T) -> Result<()> {
        self.time(name, power, || anyhow::Ok(work()))
    }
}
