//! The intrinsic conditional autoregression on a graph of areas.

mod graph;

use std::sync::Arc;

use self::graph::Graph;
use super::multivariate::has_total;
use crate::{Constraint, Distribution, Error, Expr, Generator, Model, Shape};

/// The scaled intrinsic conditional autoregression (ICAR): a vector with an entry for each area, in
/// which neighbours are alike.
///
/// Each connected component of the graph sums to zero, and has a density proportional to
///
/// exp(−½ s Σ (xᵢ − xⱼ)²), summed over its pairs of neighbours.
///
/// Its [`scaling`](Self::scaling) s makes the geometric mean of its marginal variances 1, so a
/// standard deviation that multiplies the vector means the same on any map. An area with no
/// neighbours is standard normal. The density is normalised over the vectors with those zero sums.
///
/// The BYM2 model of disease counts mixes it with independent effects. On simulated data, with a
/// mainland of four areas and an island:
///
/// ```
/// use wherenext_model::{Beta, HalfNormal, Icar, Model, Normal, Poisson};
///
/// let cases = [3_u32, 9, 14, 6, 2];
/// let expected = [5.1, 8.0, 9.6, 7.2, 2.4];
/// let icar = Icar::new(5, &[(0, 1), (1, 2), (2, 3), (3, 0)])?;
/// assert!((icar.scaling()[0] - 5.0 / 16.0).abs() < 1e-12);
///
/// let m = Model::new();
/// let level = m.param("level", Normal::new(0.0, 1.0));
/// let sd = m.param("sd", HalfNormal::new(1.0));
/// let share = m.param("spatial_share", Beta::new(0.5, 0.5));
/// let spatial = m.vector("spatial", 5, icar);
/// let local = m.vector("local", 5, Normal::new(0.0, 1.0));
///
/// let effect = share.sqrt() * spatial + (1.0 - share).sqrt() * local;
/// let risk = m.derived("risk", (level + sd * effect).exp());
/// m.observe("cases", &cases, Poisson::new(risk * &expected));
/// m.build()?;
/// # Ok::<(), wherenext_model::Error>(())
/// ```
///
/// A gradient takes time in proportion to the pairs. The scaling and the draws use a sparse
/// Cholesky factor, which [`new`](Self::new) computes once and clones share. It stays sparse for
/// maps, but not for a large graph whose pairs join distant areas at random.
///
/// Sources: the scaling is from [Sørbye and Rue (2014)][scaling], the treatment of islands from
/// [Freni-Sterrantino, Ventrucci and Rue (2018)][islands], and BYM2 from
/// [Riebler and others (2016)][bym2].
///
/// [scaling]: https://doi.org/10.1016/j.spasta.2013.06.004
/// [islands]: https://doi.org/10.1016/j.sste.2018.04.002
/// [bym2]: https://doi.org/10.1177/0962280216660421
#[derive(Clone)]
#[doc(alias("CAR", "Besag", "BYM", "BYM2", "GMRF"))]
pub struct Icar {
    graph: Arc<Graph>,
}

impl Icar {
    /// The ICAR on this many `areas`, numbered from 0. A pair of `neighbours` that is listed twice,
    /// or both ways, counts once.
    ///
    /// Fails if there are no areas, if a pair names an area that does not exist or the same area
    /// twice, or if the factor would not fit in memory.
    pub fn new(areas: usize, neighbours: &[(usize, usize)]) -> Result<Self, Error> {
        let graph = Graph::new(areas, neighbours).map_err(|problem| Error::Invalid {
            variable: "neighbours".into(),
            problem,
        })?;
        Ok(Self {
            graph: Arc::new(graph),
        })
    }

    /// Each pair of neighbours once, in order, with the lower number first.
    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.graph.pairs
    }

    /// The areas of each connected component. An area with no neighbours is one by itself.
    pub fn components(&self) -> impl Iterator<Item = &[usize]> {
        self.graph.components.iter().map(|own| own.areas.as_slice())
    }

    /// For each area, the scaling factor of its component: the geometric mean of the marginal
    /// variances that the unscaled ICAR has there. It is 1 for an area with no neighbours.
    pub fn scaling(&self) -> Vec<f64> {
        let areas = 0..self.graph.areas();
        areas.map(|area| self.graph.scaling_at(area)).collect()
    }

    /// The sum over pairs of the scaled squared differences.
    fn squared_differences<'m>(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        if self.graph.pairs.is_empty() {
            return model.constant(0.0);
        }

        let (ones, others): (Vec<usize>, Vec<usize>) = self.graph.pairs.iter().copied().unzip();
        let precisions = ones.iter().map(|&area| self.graph.scaling_at(area));
        let precisions: Vec<f64> = precisions.collect();

        let differences = value.gather(&ones) - value.gather(&others);
        let squares = differences.weighted_square(model.constant(&precisions));
        squares.sum()
    }

    /// The sum of the squares of the areas that have no neighbours.
    fn lone_squares<'m>(&self, value: Expr<'m>) -> Expr<'m> {
        let lone = self.graph.components.iter().filter(|c| c.is_lone());
        let areas: Vec<usize> = lone.map(|component| component.areas[0]).collect();
        if areas.is_empty() {
            return value.model().constant(0.0);
        }
        value.gather(&areas).square().sum()
    }

    fn sums_to_zero(&self, values: &[f64]) -> bool {
        let mut connected = self.graph.components.iter().filter(|c| !c.is_lone());
        connected.all(|component| has_total(&component.entries(values), 0.0))
    }
}

impl std::fmt::Debug for Icar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Icar")
            .field("areas", &self.graph.areas())
            .field("pairs", &self.graph.pairs.len())
            .field("components", &self.graph.components.len())
            .finish()
    }
}

impl<'m> Distribution<'m> for Icar {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        let areas = self.graph.areas();
        if value.shape() != Shape::Vector(areas) {
            let shape = value.shape();
            return model.invalid(format!("it is {shape}, but the graph has {areas} areas"));
        }

        // A parameter has the right sums by construction.
        if let Some(data) = value.fixed_values()
            && !self.sums_to_zero(&data)
        {
            return model.constant(f64::NEG_INFINITY);
        }

        let squares = self.squared_differences(value) + self.lone_squares(value);
        self.graph.log_peak() - 0.5 * squares
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        let numbers = self.graph.component_of_area.iter();
        let numbers: Vec<f64> = numbers.map(|&number| number as f64).collect();
        Constraint::ZeroSumWithin(model.constant(&numbers))
    }

    fn generator(&self, _: &'m Model) -> Option<Generator<'m>> {
        let graph = Arc::clone(&self.graph);
        Some(Generator::new(Vec::new(), move |_, rng, out| {
            if out.len() == graph.areas() {
                out.copy_from_slice(&graph.draw(rng));
            } else {
                out.fill(f64::NAN);
            }
        }))
    }
}
