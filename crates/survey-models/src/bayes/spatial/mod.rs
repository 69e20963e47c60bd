//! How areas vary with their neighbours: the BYM2 model.

mod guide;
mod map;

use std::f64::consts::FRAC_PI_2;

use wherenext_model::{Constraint, Distribution, Expr, HalfNormal, Icar, Model};

use self::guide::Guide;
pub(super) use self::map::Map;
use super::name;
use super::writer::{FREE, Writer};

/// A flat density over the fields that an ICAR allows.
struct AnyField<'a>(&'a Icar);

impl<'m> Distribution<'m> for AnyField<'_> {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        value.model().constant(0.0)
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        self.0.constraint(model)
    }
}

impl<'m> Writer<'m> {
    /// The spatial part of each area's effect, and the spread of the independent rest.
    ///
    /// `offsets` are the regression's coefficients, less the pilot's.
    pub fn spatial_effects(&self, map: &Map, offsets: Expr<'m>) -> [Expr<'m>; 2] {
        let m = self.m;
        let guide = Guide::new(map, self.specification, self.pilot);
        let guess = guide.spatial_spread.hypot(guide.local_spread);
        let prior = HalfNormal::new(self.specification.priors.area_spread);
        let spread = self.positive(name::AREA_SPREAD, guess, prior);

        // The squared sine of a uniform angle is Beta(½, ½).
        let guess = guide.spatial_spread.atan2(guide.local_spread) / FRAC_PI_2;
        let turns = self.uniform(name::SPATIAL_SHARE, guess);
        let [sine, cosine] = turns.map(|turn| (FRAC_PI_2 * turn).sin());
        m.derived(name::SPATIAL_SHARE, sine.square());
        let spatial_spread = spread * sine;
        let local_spread = spread * cosine;

        // The field's conditional mean and width move with the spreads and the coefficients. The
        // coordinates follow them to first order, which leaves the sampler nearly independent ones.
        // Each ratio is that of the logarithms near the guess, and stays bounded far from it.
        let ratio = |value: Expr<'m>, guess: f64| (value - guess) / (value + guess);
        let spatial_ratio = 2.0 * ratio(spatial_spread, guide.spatial_spread);
        let local_ratio = ratio(local_spread.square(), guide.local_spread.powi(2));
        let moves = [
            spatial_ratio,
            local_ratio,
            offsets.slice(0..guide.coefficients()),
        ];
        let mean = m.matrix(&guide.mean_gradients).dot(m.concat(&moves)) + &guide.mean;
        let [by_spatial, by_local] = guide.log_width_gradient;
        let log_width = by_spatial * spatial_ratio + by_local * local_ratio;

        let free = m.vector(
            &format!("{FREE}{}", name::SPATIAL),
            map.areas(),
            AnyField(&map.icar),
        );
        let field = mean + log_width.exp() * free;
        let log_jacobian = map.dimension() * log_width;
        self.prior(name::SPATIAL, map.icar.log_density(field) + log_jacobian);
        [
            m.derived(name::SPATIAL, spatial_spread * field),
            local_spread,
        ]
    }
}
