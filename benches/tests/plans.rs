//! Plans on Walker Lake, whose true value is known in every cell. Run with `--nocapture` for the table
//! of docs/performance.md.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rand::seq::index::sample;
use wherenext::gp_core::{MarginalGp, Places};
use wherenext::numerics::stats::mean;
use wherenext::numerics::stream::stream;
use wherenext::voi::{Placement, Threshold};
use wherenext_benches::fields::Field;

const LINES: [f64; 3] = [300.0, 500.0, 800.0];
const SITES: usize = 20;
const RANDOM_PLANS: usize = 10;

struct Lake {
    sites: Vec<[f64; 2]>,
    values: Vec<f64>,
    cells: Vec<[f64; 2]>,
    truth: Vec<f64>,
}

impl Lake {
    fn read() -> Result<Self> {
        let reference = std::env::var_os("WHERENEXT_REFERENCE").context("no reference folder")?;
        let Field { train, test, .. } = Field::read(&PathBuf::from(reference), "walker")?;
        Ok(Self {
            sites: train.points()?,
            values: train.column("value")?.to_vec(),
            cells: test.points()?,
            truth: test.column("value")?.to_vec(),
        })
    }

    /// The cells called wrongly at each line, once the truth at some `revealed` ones is fitted too.
    fn wrong_cells(&self, revealed: &[usize]) -> Result<Vec<f64>> {
        let mut sites = self.sites.clone();
        let mut values = self.values.clone();
        sites.extend(revealed.iter().map(|&cell| self.cells[cell]));
        values.extend(revealed.iter().map(|&cell| self.truth[cell]));
        let map = MarginalGp::kriging(&sites, &values)?
            .fit()?
            .predictive(&Places::new(&self.cells))?;

        let wrong = |&line: &f64| {
            let chances = map.reading_probabilities_above(line)?;
            let flagged: Vec<bool> = chances.into_iter().map(|chance| chance >= 0.5).collect();
            Ok(Threshold::above(line).mistakes(&flagged, &self.truth)?.loss)
        };
        LINES.iter().map(wrong).collect()
    }

    /// Each time, the cell furthest from every site so far.
    fn space_filling(&self) -> Vec<usize> {
        let mut distances = vec![f64::INFINITY; self.cells.len()];
        let mut sites = self.sites.clone();
        let mut chosen = Vec::new();
        while chosen.len() < SITES {
            for [x, y] in sites.drain(..) {
                for (distance, cell) in distances.iter_mut().zip(&self.cells) {
                    *distance = distance.min((cell[0] - x).hypot(cell[1] - y));
                }
            }
            let furthest =
                (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]));
            chosen.extend(furthest);
            sites.extend(furthest.map(|cell| self.cells[cell]));
        }
        chosen
    }
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn a_plan_knows_how_wrong_the_map_is_and_puts_more_right_than_rules_of_thumb() -> Result<()> {
    let lake = Lake::read()?;
    let field = MarginalGp::kriging(&lake.sites, &lake.values)?
        .fit()?
        .field(&Places::new(&lake.cells))?;
    let problem = |line: f64| Placement::for_real_values(&field, Threshold::above(line));
    let wrong = lake.wrong_cells(&[])?;

    let uncertain = problem(LINES[0])?.most_uncertain(SITES, &vec![1.0; lake.cells.len()])?;
    let random = |seed| sample(&mut stream(1, seed), lake.cells.len(), SITES).into_vec();
    let rules = [
        vec![uncertain.sites().to_vec()],
        vec![lake.space_filling()],
        (0..RANDOM_PLANS).map(random).collect(),
    ];
    let mut after_rules = Vec::new();
    for plans in &rules {
        after_rules.push(
            plans
                .iter()
                .map(|sites| lake.wrong_cells(sites))
                .collect::<Result<Vec<_>>>()?,
        );
    }

    println!(
        "line | wrong (expected) | right (promised): plan | uncertain | space-filling | random"
    );
    let mut totals = [0.0; 4];
    let mut promises = [0.0; 4];
    for (at, line) in LINES.into_iter().enumerate() {
        let problem = problem(line)?;
        let plan = problem.choose(SITES)?;
        let put_right = wrong[at] - lake.wrong_cells(plan.sites())?[at];
        totals[0] += put_right;
        promises[0] += plan.worth().value;
        print!(
            "{line} | {} ({:.0}) | {put_right} ({:.0})",
            wrong[at],
            problem.evpi(),
            plan.worth().value
        );

        for (rule, (plans, after)) in rules.iter().zip(&after_rules).enumerate() {
            let promised: Vec<f64> = problem
                .joint_values(plans)?
                .values()
                .iter()
                .map(|own| own.value)
                .collect();
            let put_right = wrong[at] - mean(&after.iter().map(|own| own[at]).collect::<Vec<_>>());
            totals[1 + rule] += put_right;
            promises[1 + rule] += mean(&promised);
            print!(" | {put_right:.0} ({:.0})", mean(&promised));
        }
        println!();
        assert!((problem.evpi() / wrong[at] - 1.0).abs() <= 0.25);
    }
    // The one real outcome falls short of a lead of 1.5 times, as docs/performance.md says.
    let lead = |[plan, rules @ ..]: [f64; 4]| plan / rules.into_iter().fold(0.0, f64::max);
    assert!(lead(promises) >= 1.5, "{promises:?}");
    assert!(lead(totals) > 1.0, "{totals:?}");
    Ok(())
}
