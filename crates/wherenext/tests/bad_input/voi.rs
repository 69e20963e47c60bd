use wherenext::geo::StraightLines;
use wherenext::gp_core::{FieldPrior, Kernel, OnlineBelief, ScaleGrid};
use wherenext::numerics::stream::standard_normal;
use wherenext::voi::survey::*;
use wherenext::voi::table::{NetBenefits, NormalPayoff};
use wherenext::voi::*;

use crate::gp_core::look_at;
use crate::source::{Outcome, Source, withstands};
use crate::{SITES, VALUES, WEIGHTS};

/// A user's own field, which nothing has checked: two members on a line.
struct Field {
    means: Vec<f64>,
    weights: Vec<f64>,
    variance: f64,
    covariance: f64,
    scatter: Scatter,
}

impl Field {
    #[track_caller]
    fn new(s: &Source) -> Self {
        Self {
            means: s.list(&VALUES),
            weights: s.list(&[1.0, 2.0]),
            variance: s.number(1.0),
            covariance: s.number(1.0),
            scatter: Scatter {
                nugget: s.number(0.1),
                sampling: s.number(0.1),
            },
        }
    }
}

impl FieldEnsemble for Field {
    fn members(&self) -> usize {
        2
    }

    fn places(&self) -> usize {
        self.means.len()
    }

    fn weights(&self) -> Option<&[f64]> {
        Some(&self.weights)
    }

    fn scatter(&self, _: usize, _: usize) -> Option<Scatter> {
        Some(self.scatter)
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means
            .iter_mut()
            .zip(&self.means)
            .for_each(|(out, mean)| *out = mean + 0.2 * member as f64);
        variances.fill(self.variance);
    }

    fn covariances(&self, _: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let pairs = rows
            .iter()
            .flat_map(|&row| columns.iter().map(move |&column| row.abs_diff(column)));
        for (out, gap) in out.iter_mut().zip(pairs) {
            *out = self.variance * self.covariance * 0.5_f64.powi(gap as i32);
        }
    }
}

#[track_caller]
fn threshold(s: &Source) -> Outcome<Threshold> {
    s.stored(&Threshold::above(1.0).weights(&WEIGHTS).loss(Loss::Costs {
        miss: 3.0,
        false_alarm: 1.0,
    }))
}

#[test]
fn values() {
    withstands(|s| {
        let (field, threshold) = (Field::new(s), threshold(s)?);
        s.sound(
            Outlook::with_scatter(&field, &threshold, s.number(0.1))
                .map(|all| (all.total_risk(), all.undecided(s.number(0.1)), all)),
        );
        s.sound(threshold.risks(&s.list(&[0.3; 8])));
        s.sound(threshold.mistakes(&s.items(&[true; 8]), &s.list(&VALUES)));
        s.sound(Members::of(&field, &s.indices(&[1])).map(|part| part.members()));
        s.sound(
            Observed::new(
                &field,
                &s.indices(&[0, 3]),
                &s.list(&[0.5, 1.0]),
                s.number(0.1),
            )
            .map(|after| look_at(s, &after)),
        );
        let problem = Placement::new(&field, threshold, Noise::PerMember(s.list(&[0.1, 0.2])))?;
        let problem = problem
            .candidates(&s.indices(&[0, 1, 4]))?
            .simulations(s.count(20))?;
        s.plain(problem.evpi());
        s.sound(
            problem
                .clone()
                .noise(Noise::PerPlace(s.list(&WEIGHTS)))
                .and_then(|problem| problem.site_values()),
        );
        s.sound(problem.site_values());
        s.sound(problem.brute_force(s.count(1)));
        s.sound(problem.reading_strip(s.count(1), &s.list(&VALUES)));
        s.sound(problem.variance_removed(&s.indices(&[0, 1])));
        let curve = problem.joint_curve(&s.indices(&[0, 1]), &s.indices(&[1, 2]))?;
        s.plain(curve.values());
        s.sound(curve.difference(s.count(1), s.count(0)));
        Ok(())
    });
}

#[test]
fn searches() {
    withstands(|s| {
        let field = Field::new(s);
        let shortcuts = Shortcuts::none()
            .reading_midpoints(8)
            .shift_midpoints(8)
            .undecided_margin(0.01)
            .member_stride(1);
        let exact = Placement::new(&field, threshold(s)?, s.number(0.1))?;
        for problem in [
            exact
                .clone()
                .shortcuts(Shortcuts::none())?
                .memory_budget(s.count(1000)),
            exact.shortcuts(s.stored(&shortcuts.within(2.0, &s.points(&SITES)))?)?,
        ] {
            s.sound(problem.most_uncertain(s.count(2), &s.list(&WEIGHTS)));
            s.sound(problem.search(s.count(2), Search::MovingMeans, Rescoring::Lazy));
            let plan = problem.search(
                s.count(2),
                Search::FixedMeans,
                Rescoring::Best {
                    count: s.count(2),
                    audit: true,
                },
            )?;
            s.plain(&plan);
            let band = s.stored(&Band::of(
                &s.items(&[s.stored(&plan)?.sites(), &s.indices(&[1, 2])]),
            ))?;
            s.plain((band.on_at_least(s.count(1)), band.lists_with(s.count(1))));
            s.sound(band.random_sets(s.count(2), s.count(2), 1));
        }
        Ok(())
    });
}

#[test]
fn recommendations() {
    withstands(|s| {
        let field = Field::new(s);
        let problem = Placement::new(&field, threshold(s)?, s.number(0.1))?.simulations(20)?;
        let terms = Terms::new()
            .count(3)
            .budget(6.0)
            .price(0.01)
            .site_costs(&WEIGHTS)
            .spacing(0.5, &SITES)
            .effort(0.001);
        let terms = terms
            .sensors(&[Sensor::new(0.5), Sensor::new(0.1).cost(1.0)])
            .require(&[0])
            .forbid(&[5])
            .pending(&[7]);
        let plan = problem.recommend_across(&[&problem], Across::WorstCase, &s.stored(&terms)?)?;
        s.plain(&plan);
        s.sound(
            problem.recommend(
                &Terms::new()
                    .count(s.count(1))
                    .effort(0.0)
                    .after(&s.stored(&plan)?),
            ),
        );
        Ok(())
    });
}

#[test]
fn estimates_and_networks() {
    withstands(|s| {
        let field = Field::new(s);
        let precision = s.stored(&Precision::weighted(&s.list(&WEIGHTS)))?;
        let totals = [
            Total::weighted(&s.list(&WEIGHTS)),
            Total::average_over(&s.indices(&[1, 2])),
        ];
        for total in totals {
            let problem =
                Placement::for_smooth_field(&field, s.stored(&total)?)?.simulations(20)?;
            s.sound(problem.joint_value(&s.indices(&[0, 1])));
        }

        let problem = Placement::for_real_values(&field, precision)?.simulations(20)?;
        let terms = Terms::new()
            .count(s.count(2))
            .most_new(s.count(1))
            .effort(0.001);
        s.sound(problem.revise(&s.indices(&[0, 3, 4]), &terms));
        s.sound(problem.close(&s.indices(&[0, 3]), s.count(2)));
        Ok(())
    });
}

#[test]
fn decisions() {
    withstands(|s| {
        let (field, height) = (Field::new(s), s.number(1.0));
        let actions = [
            s.stored(&Action::steps(&s.list(&[1.0]), &s.list(&[0.0, 4.0]))?)?,
            Action::linear(s.number(1.0), s.number(0.2))?,
            Action::through(&s.list(&[-1.0, 0.5, 3.0]), |x| height * x * x)?,
        ];
        let decision =
            Decision::new(&field, &s.items(&actions), s.number(0.1))?.weights(&s.list(&WEIGHTS))?;
        let decision = decision
            .candidates(&s.indices(&[0, 1, 4]))?
            .simulations(s.count(20))?;
        s.plain((decision.expected_loss(), decision.evpi()));
        s.sound(decision.joint_value(&s.indices(&[0, 1])));
        s.sound(decision.recommend(&Terms::new().count(1).effort(0.0)));
        Ok(())
    });
}

#[test]
fn objectives() {
    withstands(|s| {
        let (variance, correlation, scale) = (s.number(1.0), s.number(0.5), s.number(1.0));
        let field = GaussianField::new(&s.list(&VALUES), |a, b| {
            variance * correlation.powi((a - b) as i32)
        })?;
        s.sound(GaussianField::pooled(&Field::new(s)));
        let mut reduction =
            VarianceReduction::new(&field, s.number(0.1))?.weights(&s.list(&WEIGHTS))?;
        s.sound(greedy(
            &mut reduction,
            &s.indices(&[0, 1, 4]),
            s.count(2),
            Rescoring::All,
        ));
        s.sound(greedy(
            &mut Entropy::new(&field, s.number(0.1))?,
            &s.indices(&[0, 1, 4]),
            2,
            Rescoring::Lazy,
        ));
        let mut information = MutualInformation::new(&field, s.number(0.1))?;
        s.sound(greedy_within_budget(
            &mut information,
            &s.indices(&[0, 1, 4]),
            &s.list(&[1.0, 2.0, 1.5]),
            s.number(3.0),
            Rescoring::Lazy,
        ));
        let mut own =
            SetFunction::new(|set: &[usize]| scale * (set.len() as f64).sqrt()).submodular();
        s.sound(greedy(
            &mut own,
            &s.indices(&[0, 1, 4]),
            2,
            Rescoring::Stochastic {
                shortfall: s.number(0.1),
                seed: 1,
            },
        ));
        Ok(())
    });
}

#[test]
fn tables() {
    withstands(|s| {
        let input: Vec<f64> = (0..200).map(|draw| (1.7 * f64::from(draw)).sin()).collect();
        let table = s.stored(&NetBenefits::new(
            &s.items(&[s.list(&input), vec![0.1; 200]]),
        )?)?;
        s.plain((table.best_option(), table.evpi()));
        s.sound(table.evppi(&s.items(&[s.list(&input), input.iter().rev().copied().collect()])));
        let (noise, price) = (s.number(1.0), s.number(0.1));
        let cost = |size: usize| price * size as f64;
        s.sound(table.study_sizes(
            &s.indices(&[10, 20]),
            s.number(100.0),
            cost,
            1,
            |draw, _, rng| [input[draw % 200] + noise * standard_normal(rng)],
        ));
        let payoff = s.stored(&NormalPayoff::new(s.number(0.5), s.number(1.0))?)?;
        s.plain(payoff.evpi());
        s.sound(payoff.evsi(s.number(1.0), s.count(10)));
        s.sound(payoff.log_evsi(s.number(1.0), s.count(10)));
        s.sound(payoff.study_sizes(&s.indices(&[10, 20]), s.number(100.0), cost, s.number(1.0)));
        Ok(())
    });
}

#[test]
fn surveys() {
    withstands(|s| {
        let travel = StraightLines::between(&s.points(&SITES))?;
        let budget = s.stored(&Budget::new(s.number(4.0), s.number(1.0), s.number(0.1)))?;
        let rules = Rules::new(&travel, threshold(s)?, budget)?.longest_hop(s.number(1.5))?;
        let prior = FieldPrior::new(
            Kernel::Matern52,
            &SITES,
            ScaleGrid::log_spaced(s.number(0.5), 2.0, 2),
            1.0,
            [s.number(0.0), 1.0],
        );
        let belief = OnlineBelief::new(prior, s.number(0.1))?;
        let mut survey = Survey::new(belief.clone(), &rules, s.count(0))?;
        s.sound(survey.tell(s.count(1), s.number(1.2)));
        s.sound(survey.exclude(s.count(6)));
        let survey = Survey::resume(belief.clone(), &rules, &s.stored(survey.logbook())?)?;
        s.plain((survey.spent(), survey.travelled()));
        let policies: [&dyn Policy; 7] = [
            &Tour::of(&s.indices(&[5, 2])).then(s.number(0.5), Random),
            &UpperBound::anywhere(s.number(2.0)),
            &Straddle::Anywhere,
            &Thompson,
            &Lookahead::exact(),
            &Lookahead::within_members(s.count(7)),
            &Balanced::new(s.number(5.0)),
        ];
        policies
            .into_iter()
            .for_each(|policy| s.sound(survey.ask(policy)));
        for baseline in [
            Baseline::ReadingsAlone,
            Baseline::Buffer(s.number(1.0)),
            Baseline::InverseDistance {
                offset: s.number(0.1),
            },
        ] {
            s.sound(survey.baseline(baseline));
        }
        let findings = survey.findings(s.count(5))?;
        s.plain(&findings);
        s.sound(s.stored(&findings)?.peak_interval(s.number(0.9)));

        let (truth, past) = (s.list(&VALUES), s.points(&VALUES.map(|value| [value])));
        let replays = Replays::new(&rules, &truth, &past)?
            .numbers(s.count(0)..s.count(2))?
            .start(s.count(0));
        let replayed = replays
            .found_within(s.number(1.0))?
            .curves(true)
            .run(&belief, &Random)?;
        s.plain((
            replayed.mean(|replay| replay.score.loss),
            replayed.curve(|score| score.shortfall),
            &replayed,
        ));
        s.sound(Rules::new(&travel, Threshold::below(1.0), Budget::stops(s.count(3))).map(drop));
        Ok(())
    });
}
