use anyhow::Result;
use wherenext::geo::StraightLines;
use wherenext::gp_core::{FieldPrior, MarginalGp, OnlineBelief, Places};
use wherenext::numerics::stream::standard_normal;
use wherenext::voi::survey::{
    Balanced, Baseline, Budget, Lookahead, Policy, Replays, Rules, Straddle, Survey, Thompson,
    UpperBound,
};
use wherenext::voi::table::NetBenefits;
use wherenext::voi::{
    Action, Decision, Entropy, GaussianField, MutualInformation, Observed, Outlook, Placement,
    Precision, Rescoring, Search, Terms, Threshold, Total, VarianceReduction, greedy,
};

use super::{Suite, Timer};
use crate::inputs::{field, normals, points, readings};

pub const SUITES: &[Suite] = &[
    Suite {
        library: "voi",
        unit: "places, most undecided",
        usual: 150,
        run: |count, timer| placement(count, 20, 0.0, 2, timer),
    },
    Suite {
        library: "voi",
        unit: "places, few undecided",
        usual: 150,
        run: |count, timer| placement(count, 20, 1.8, 2, timer),
    },
    Suite {
        library: "voi",
        unit: "cells of a map",
        usual: 50_000,
        run: maps,
    },
    Suite {
        library: "voi",
        unit: "members",
        usual: 30,
        run: |count, timer| placement(150, count, 0.5, 1, timer),
    },
    Suite {
        library: "voi",
        unit: "sites to choose",
        usual: 10,
        run: plans,
    },
    Suite {
        library: "voi",
        unit: "places of one Gaussian",
        usual: 200,
        run: objectives,
    },
    Suite {
        library: "voi",
        unit: "places to survey",
        usual: 300,
        run: surveys,
    },
    Suite {
        library: "voi",
        unit: "draws in a table",
        usual: 10_000,
        run: tables,
    },
];

/// `power` is that of work on every pair of places: 2 if the places grow, and 1 if the members do.
fn placement(
    places: usize,
    members: usize,
    line: f64,
    power: u8,
    timer: &mut Timer<'_>,
) -> Result<()> {
    let (field, threshold, sites) = (
        field(places, members)?,
        Threshold::above(line),
        [0, 1, 2, 3, 4],
    );
    let problem = || Placement::new(&field, threshold.clone(), 0.05);
    timer.time("Outlook::of", 1, || Outlook::of(&field, &threshold))?;
    timer.time("Observed::new", 1, || {
        Observed::new(&field, &sites, &[0.1; 5], 0.05)
    })?;
    timer.time("Placement::site_values", power, || problem()?.site_values())?;
    timer.time("Placement::joint_value, 5", 1, || {
        problem()?.joint_value(&sites)
    })?;
    timer.time("Placement::brute_force", 1, || problem()?.brute_force(0))?;
    timer.time("Placement::reading_strip", 1, || {
        problem()?.reading_strip(0, &normals(100, 0))
    })?;
    timer.time("Placement::most_uncertain, 5", 1, || {
        problem()?.most_uncertain(5, &vec![1.0; places])
    })?;
    timer.time("Placement::search, moving means, 5", power, || {
        problem()?.search(5, Search::MovingMeans, Rescoring::All)
    })?;
    timer.time("Placement::search, fixed means, 5", power, || {
        problem()?.search(5, Search::FixedMeans, Rescoring::All)
    })?;
    timer.time("Placement::choose, 5", 1, || problem()?.choose(5))?;
    let actions = [
        Action::steps(&[line], &[0.0, 4.0])?,
        Action::linear(1.0, 0.2)?,
        Action::linear(1.2, 0.0)?,
    ];
    timer.time("Decision::choose, 5", 1, || {
        Decision::new(&field, &actions, 0.05)?.choose(5)
    })
}

fn maps(cells: usize, timer: &mut Timer<'_>) -> Result<()> {
    let sites = points::<2>(500, 0);
    let fit = MarginalGp::kriging(&sites, &readings(&sites))?.fit()?;
    let places = Places::new(&points::<2>(cells, 1));
    let field = fit.field(&places)?;
    let line = || Placement::for_real_values(&field, Threshold::above(0.3));
    timer.time("GpFit::field", 1, || fit.field(&places))?;
    timer.time("choose 20, for a line", 1, || line()?.choose(20))?;
    timer.time("choose 20, for precision", 1, || {
        Placement::for_real_values(&field, Precision::everywhere())?.choose(20)
    })?;
    timer.time("choose 20, for the average", 1, || {
        Placement::for_real_values(&field, Total::average())?.choose(20)
    })?;
    timer.time("worth_curve, to 20", 1, || line()?.worth_curve(20))?;

    let stations: Vec<usize> = (0..100).collect();
    timer.time("close 20 of 100", 1, || line()?.close(&stations, 20))?;
    timer.time("relocate 5 of 100", 1, || line()?.relocate(&stations, 5))
}

fn plans(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let field = field(400, 20)?;
    let (problem, sites) = (
        Placement::new(&field, Threshold::above(0.3), 0.05)?,
        (0..count).collect::<Vec<_>>(),
    );
    let costs: Vec<f64> = normals(400, 0)
        .into_iter()
        .map(|z| (0.3 * z).exp())
        .collect();
    timer.time("Placement::joint_value", 1, || problem.joint_value(&sites))?;
    timer.time("Placement::choose", 2, || problem.choose(count))?;
    timer.time("Placement::recommend, on a budget", 2, || {
        problem.recommend(&Terms::new().budget(count as f64).site_costs(&costs))
    })
}

fn objectives(places: usize, timer: &mut Timer<'_>) -> Result<()> {
    let (members, all) = (field(places, 5)?, (0..places).collect::<Vec<_>>());
    let field = GaussianField::pooled(&members)?;
    timer.time("GaussianField::pooled", 3, || {
        GaussianField::pooled(&members)
    })?;
    timer.time("greedy variance reduction, 10", 2, || {
        greedy(
            &mut VarianceReduction::new(&field, 0.05)?,
            &all,
            10,
            Rescoring::All,
        )
    })?;
    timer.time("greedy entropy, 10", 2, || {
        greedy(&mut Entropy::new(&field, 0.05)?, &all, 10, Rescoring::Lazy)
    })?;
    timer.time("greedy mutual information, 10", 3, || {
        greedy(
            &mut MutualInformation::new(&field, 0.05)?,
            &all,
            10,
            Rescoring::Lazy,
        )
    })
}

fn surveys(places: usize, timer: &mut Timer<'_>) -> Result<()> {
    let points = points::<2>(places, 0);
    let (truth, travel) = (readings(&points), StraightLines::between(&points)?);
    let rules = Rules::new(&travel, Threshold::above(0.6), Budget::stops(25))?.longest_hop(3.0)?;
    let belief = OnlineBelief::new(FieldPrior::around(&points, 0.7, 1.5, [0.0, 1.0]), 0.09)?;
    let mut survey = Survey::new(belief.clone(), &rules, 0)?;
    (0..20).try_for_each(|site| survey.tell(site, truth[site]))?;
    let policies: [(&str, u8, &dyn Policy); 5] = [
        ("UpperBound", 1, &UpperBound::anywhere(2.0)),
        ("Straddle", 1, &Straddle::Anywhere),
        ("Thompson", 2, &Thompson),
        ("Lookahead::exact", 2, &Lookahead::exact()),
        ("Balanced", 2, &Balanced::new(50.0)),
    ];
    for (name, power, policy) in policies {
        timer.time(&format!("Survey::ask, {name}"), power, || {
            survey.ask(policy)
        })?;
    }
    timer.time("Survey::findings", 2, || survey.findings(200))?;
    timer.time("Survey::baseline", 1, || {
        survey.baseline(Baseline::InverseDistance { offset: 0.1 })
    })?;
    let past: Vec<[f64; 1]> = truth.iter().map(|&value| [value]).collect();
    timer.time("Replays::run, 4", 2, || {
        Replays::new(&rules, &truth, &past)?
            .numbers(0..4)?
            .run(&belief, &UpperBound::anywhere(2.0))
    })
}

fn tables(draws: usize, timer: &mut Timer<'_>) -> Result<()> {
    let inputs: Vec<Vec<f64>> = (0..6).map(|index| normals(draws, index)).collect();
    let gains: Vec<f64> = (0..draws)
        .map(|draw| inputs[0][draw] * (1.0 + inputs[1][draw]) + inputs[5][draw].sin())
        .collect();
    let table = NetBenefits::new(&[vec![0.0; draws], gains])?;
    timer.time_plain("NetBenefits::evpi", 1, || table.evpi())?;
    for count in [1, 2, 4, 6] {
        timer.time(&format!("NetBenefits::evppi, of {count}"), 1, || {
            table.evppi(&inputs[..count])
        })?;
    }
    timer.time("NetBenefits::evsi", 1, || {
        table.evsi(1, |draw, rng| [inputs[0][draw] + standard_normal(rng)])
    })
}
