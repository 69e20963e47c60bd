//! The posterior in the model language: the priors and the regression, around the areas' own terms.

use rand::RngExt;
use wherenext_model::{
    Distribution, Expr, Flat, Gamma, Generator, HalfNormal, Model, Normal, Shape, ZeroSumNormal,
};
use wherenext_numerics::normal;
use wherenext_numerics::stream::fill_standard_normal;

use super::effects::Effects;
use super::effects::jump::Jump;
use super::law::Law;
use super::pilot::{DEGREES_OF_FREEDOM, Pilot};
use super::specification::Specification;
use super::{GroupSpread, Tails, name};

/// The free coordinates' names begin with this, and are not recorded.
pub(super) const FREE: &str = "free__";

pub(super) struct Writer<'m> {
    pub m: &'m Model,
    pub specification: &'m Specification,
    pub pilot: &'m Pilot,
    /// If this is given, the model gives its result as its last output, in place of the areas' terms.
    pub jump: Option<&'m Jump>,
}

impl<'m> Writer<'m> {
    pub fn write(&self) {
        let rows = self.pilot.root.row_iter();
        let root: Vec<Vec<f64>> = rows.map(|row| row.iter().copied().collect()).collect();
        let offsets = self
            .m
            .matrix(&root)
            .dot(self.free(name::INTERCEPT, self.pilot.root.ncols()));
        let regression = self.regression(offsets);

        let [centres, spread] = if let Some(map) = &self.specification.map {
            let [spatial, spread] = self.spatial_effects(map, offsets);
            [regression + spatial, spread]
        } else {
            let prior = HalfNormal::new(self.specification.priors.area_spread);
            [
                regression,
                self.positive(name::AREA_SPREAD, self.pilot.area_spread, prior),
            ]
        };
        match &self.specification.links {
            Some(links) => self.linked_areas(links, centres, spread),
            None => self.independent_areas(centres, spread),
        }
    }

    pub fn free(&self, name: &str, len: usize) -> Expr<'m> {
        self.m.vector(&format!("{FREE}{name}"), len, Flat)
    }

    fn free_scalar(&self, name: &str) -> Expr<'m> {
        self.m.param(&format!("{FREE}{name}"), Flat)
    }

    pub fn prior(&self, name: &str, log_density: Expr<'m>) {
        self.m.term(&format!("prior__{name}"), log_density);
    }

    /// A parameter whose free coordinate is 0 at `guess`, so that chains start near it.
    fn real(&self, name: &str, guess: f64, step: f64, prior: impl Distribution<'m>) -> Expr<'m> {
        let value = self.m.derived(name, guess + step * self.free_scalar(name));
        self.prior(name, prior.log_density(value));
        value
    }

    pub fn positive(&self, name: &str, guess: f64, prior: impl Distribution<'m>) -> Expr<'m> {
        let logarithm = guess.ln() + 0.1 * self.free_scalar(name);
        let value = self.m.derived(name, logarithm.exp());
        self.prior(name, prior.log_density(value) + logarithm);
        value
    }

    /// A number with a uniform prior from 0 to 1, and 1 less it. It is the distribution function of a
    /// standard normal coordinate, whose tails suit the sampler better than those of log odds.
    pub fn uniform(&self, name: &str, guess: f64) -> [Expr<'m>; 2] {
        let score = normal::quantile(guess) + 0.2 * self.free_scalar(name);
        self.prior(name, Normal::new(0.0, 1.0).log_density(score));
        [score.normal_cdf(), (-score).normal_cdf()]
    }

    /// They are infinite for normal tails.
    pub fn degrees_of_freedom(&self, name: &str, tails: Tails) -> Expr<'m> {
        match tails {
            Tails::StudentT => self.positive(name, DEGREES_OF_FREEDOM, Gamma::new(2.0, 0.1)),
            Tails::Normal => self.m.constant(f64::INFINITY),
        }
    }

    /// The level, slope and degrees of freedom of a survey's variance function; zeros if it has none.
    pub fn variance_function(&self, survey: usize) -> [Expr<'m>; 3] {
        let own = &self.specification.surveys[survey];
        if !own.law.has_variance_function() {
            return [self.m.constant(0.0); 3];
        }
        let guess = self.pilot.surveys[survey].errors;
        let [mean, sd] = self.specification.priors.design_level;
        [
            self.real(
                &own.name(name::DESIGN_LEVEL),
                guess.design_level,
                0.05,
                Normal::new(mean, sd),
            ),
            self.real(
                &own.name(name::DESIGN_SLOPE),
                guess.design_slope,
                0.05,
                Normal::new(0.0, 0.5),
            ),
            self.positive(&own.name(name::DESIGN_FREEDOM), 10.0, Gamma::new(2.0, 0.05)),
        ]
    }

    pub fn shift(&self, survey: usize) -> Expr<'m> {
        let name = self.specification.surveys[survey].name(name::SHIFT);
        let guess = &self.pilot.surveys[survey];
        let prior = Normal::new(0.0, self.specification.priors.shift);
        self.real(&name, guess.shift, 0.1 * guess.change_spread, prior)
    }

    pub fn change_spread(&self, survey: usize) -> Expr<'m> {
        let name = self.specification.surveys[survey].name(name::CHANGE_SPREAD);
        let prior = HalfNormal::new(self.specification.priors.change_spread);
        self.positive(&name, self.pilot.surveys[survey].change_spread, prior)
    }

    /// Each area's regression, where the coefficients are the pilot's plus these `offsets`.
    fn regression(&self, offsets: Expr<'m>) -> Expr<'m> {
        let m = self.m;
        let regression = &self.specification.regression;
        let priors = regression.priors();
        let coefficient = |at: usize| offsets.at(at) + self.pilot.coefficients[at];
        let coefficients: Vec<Expr<'m>> = (0..priors.len()).map(coefficient).collect();
        for (at, [mean, sd]) in priors.into_iter().enumerate() {
            let log_density = Normal::new(mean, sd).log_density(coefficients[at]);
            m.term(&format!("coefficient_prior__{at}"), log_density);
        }

        let (level, mut of_columns) =
            coefficients.split_at(usize::from(regression.intercept.is_some()));
        let mut total = level.first().copied().unwrap_or_else(|| m.constant(0.0));
        let mut intercept = total;
        for (column, &coefficient) in regression.columns.iter().zip(of_columns) {
            total = total + coefficient * &column.centred();
            intercept = intercept - coefficient * column.centre;
        }
        if regression.intercept.is_some() {
            m.derived(name::INTERCEPT, intercept);
        }
        for variable in &regression.variables {
            let (own, rest) = of_columns.split_at(variable.width());
            let value = if own.len() == 1 {
                own[0]
            } else {
                m.concat(own)
            };
            m.derived(variable.name(), value);
            of_columns = rest;
        }

        let total = self.add_groups(total, offsets, coefficients.len());
        // An intercept alone is still needed once for each area.
        match total.shape() {
            Shape::Scalar => total + &vec![0.0; self.specification.areas],
            _ => total,
        }
    }

    /// Group effects are scaled with their spread as the areas' effects are, so that they have no
    /// funnel either. Theirs are the `offsets` from `start` on.
    fn add_groups(&self, mut total: Expr<'m>, offsets: Expr<'m>, mut start: usize) -> Expr<'m> {
        let groupings = &self.specification.regression.groupings;
        for (grouping, &(guess, precision)) in groupings.iter().zip(&self.pilot.groups) {
            let range = start..start + grouping.labels.len();
            let spread = match grouping.spread {
                GroupSpread::Fixed(sd) => self.m.constant(sd),
                GroupSpread::Learned(scale) => {
                    self.positive(&grouping.spread_name(), guess, HalfNormal::new(scale))
                }
            };
            let widening = (guess.powi(-2) + precision) / (spread.square().recip() + precision);
            let means = widening * &self.pilot.coefficients[range.clone()];
            let effects = means + widening.sqrt() * offsets.slice(range.clone());
            let effects = self.m.derived(&grouping.name, effects);

            let log_jacobian = 0.5 * (range.len() - 1) as f64 * widening.ln();
            self.prior(
                &grouping.name,
                ZeroSumNormal::new(spread).log_density(effects) + log_jacobian,
            );
            total = total + effects.gather(&grouping.of_area);
            start = range.end;
        }
        total
    }

    /// A free coordinate for each area, as the density has them and as the draws do.
    ///
    /// If all is normal the pilot is exact, and they are standard normal whatever the rest is. The sampler
    /// is then spared them: the density takes them as 0, and each draw gets new ones.
    pub fn area_coordinates(&self, name: &str) -> [Expr<'m>; 2] {
        let Specification {
            model,
            surveys,
            areas,
            ..
        } = self.specification;
        let is_exact = [model.area_effects, model.survey_errors] == [Tails::Normal; 2]
            && surveys.iter().all(|survey| survey.law == Law::Linear);
        if !is_exact {
            return [self.free(name, *areas); 2];
        }
        let normals = Generator::new(Vec::new(), |_, rng, out| fill_standard_normal(rng, out));
        [
            self.m.constant(&vec![0.0; *areas]),
            self.m.random(Shape::Vector(*areas), normals),
        ]
    }

    /// Writes areas that are independent about these `centres`, with independent changes, and the
    /// surveys' likelihoods. They make one fused operation.
    fn independent_areas(&self, centres: Expr<'m>, spread: Expr<'m>) {
        let m = self.m;
        let Specification {
            model,
            surveys,
            areas,
            ..
        } = self.specification;
        let both = |expr| [expr; 2];

        // Each input of `Effects`, as the density has it and as the draws do.
        let mut inputs = vec![
            both(centres),
            both(spread),
            both(self.degrees_of_freedom(name::AREA_FREEDOM, model.area_effects)),
            both(self.degrees_of_freedom(name::ERROR_FREEDOM, model.survey_errors)),
            self.area_coordinates(name::AREA),
        ];
        for (number, survey) in surveys.iter().enumerate() {
            inputs.extend(self.variance_function(number).map(both));
            if number == 0 {
                inputs.extend([both(m.constant(0.0)); 3]);
            } else {
                inputs.push(both(self.shift(number)));
                inputs.push(both(self.change_spread(number)));
                inputs.push(self.area_coordinates(&survey.name(name::CHANGE)));
            }
        }
        let side = |side: usize| inputs.iter().map(|pair| pair[side]).collect::<Vec<_>>();

        if let Some(jump) = self.jump {
            let uniforms = Generator::new(Vec::new(), |_, rng, out| out.fill_with(|| rng.random()));
            let mut inputs = side(0);
            inputs.push(m.random(Shape::Vector(jump.uniforms()), uniforms));
            m.derived("jump", m.apply(jump.clone(), &inputs));
            return;
        }

        let effects = Effects::new(self.specification, self.pilot);
        self.prior(name::AREA, m.apply(effects.clone(), &side(0)));
        let recorded = m.apply(effects.recording(), &side(1));
        m.derived(name::AREA, recorded.slice(0..*areas));
        for (number, survey) in surveys.iter().enumerate().skip(1) {
            let changes = recorded.slice(number * areas..(number + 1) * areas);
            m.derived(&survey.name(name::CHANGE), changes);
        }
    }
}
