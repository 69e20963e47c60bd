//! Choosing new sites, and showing them.

use anyhow::Result;
use serde_json::json;
use wherenext::io::{Columns, percent};
use wherenext::plot::{Axis, Chart};
use wherenext::voi::{Goal, Recommendation, Stop, Worth};

use super::Setting;
use crate::field::picked;
use crate::run::Run;
use crate::words::{counted, exact, number};

/// The plan is valued after each of this many equal parts, for the curve of worth against number.
const CURVE_STEPS: usize = 4;
const MOST_LABELS: usize = 25;
const MOST_PRINTED: usize = 20;

pub fn choose(run: &mut Run, setting: &Setting<'_>, goal: impl Goal) -> Result<()> {
    let progress = |progress| run.console.progress(progress);
    let (plan, mut curve) = run.console.stage("Choosing where to measure", || {
        let field = setting
            .fitted
            .fit
            .field(&setting.targets.sites.to_places())?;
        let problem = setting.problem(&field, goal, run.seed, &progress)?;
        let plan = problem.recommend(&setting.constraints.terms)?;

        let sites = plan.sites();
        let mut counts =
            Vec::from_iter((1..CURVE_STEPS).map(|step| sites.len() * step / CURVE_STEPS));
        counts.retain(|&count| count > 0);
        counts.dedup();
        let beginnings = Vec::from_iter(counts.iter().map(|&count| &sites[..count]));
        let worths = if counts.is_empty() {
            Vec::new()
        } else {
            problem.joint_values(&beginnings)?.values()
        };
        anyhow::Ok((plan, Vec::from_iter(counts.into_iter().zip(worths))))
    })?;
    curve.push((plan.sites().len(), plan.worth()));

    run.report.title = format!("Where to measure next, {}", setting.purpose());
    describe(run, setting, &plan);
    add_figures(run, setting, &plan, &curve)?;
    add_tables(run, setting, &plan)
}

fn describe(run: &mut Run, setting: &Setting<'_>, plan: &Recommendation) {
    if plan.sites().is_empty() {
        return run.answer(
            "No new reading is advised.",
            &format!("The search stopped because {}.", plan.stop()),
        );
    }
    let mut text = setting.describe_worth(plan.worth(), plan.ceiling());
    if setting.constraints.costs.is_some() {
        text += &format!(" It costs {}.", exact(plan.cost()));
    }
    if plan.stop() == Stop::NoCandidatesLeft && setting.options.terms.spacing.is_some() {
        text += " The --spacing leaves no room for more.";
    } else if !matches!(plan.stop(), Stop::Complete | Stop::BudgetSpent) {
        text += &format!(" There are no more because {}.", plan.stop());
    }
    run.answer(
        &format!("Take {}.", counted(plan.sites().len(), "new reading")),
        &text,
    );
}

fn add_figures(
    run: &mut Run,
    setting: &Setting<'_>,
    plan: &Recommendation,
    curve: &[(usize, Worth)],
) -> Result<()> {
    let figures = setting.figures;
    let points = figures
        .screen
        .place_all(&picked(&setting.targets.sites.points, plan.sites()))?;
    let mut map = figures
        .stakes(setting.surface, setting.options.cutoff())
        .rings("New readings", &points);
    for (rank, &point) in (1..=MOST_LABELS).zip(&points) {
        map = map.label(point, &rank.to_string());
    }
    let caption = match setting.surface.line {
        Some(_) => {
            "The darkest places are surely so. New readings go to wide stretches of \
                 close calls, where blue meets orange."
        }
        None => "New readings go where they tell about the most uncertain ground.",
    };
    run.report.decision.figure(map.render(), caption)?;
    if plan.sites().is_empty() {
        return Ok(());
    }

    let mut counts = vec![0.0];
    let mut shares = vec![0.0];
    for (count, worth) in curve {
        counts.push(*count as f64);
        shares.push(worth.value / plan.ceiling());
    }
    let chart = Chart::curve(&counts, &shares).title("What the first few are worth");
    let chart = chart
        .x("Readings, in order of rank")
        .y(Axis::new("Share of the worth of knowing everything").percent());
    let caption =
        "If the line is still steep at its end, more readings would be worth nearly as much each.";
    Ok(run.report.decision.figure(chart.render(), caption)?)
}

fn add_tables(run: &mut Run, setting: &Setting<'_>, plan: &Recommendation) -> Result<()> {
    let Setting {
        targets,
        surface,
        constraints,
        ..
    } = setting;
    let sites = plan.sites();
    let (names, coordinates) = targets.as_given(&setting.fitted.readings)?;
    let chances = surface.chances();

    let mut header = vec![
        "Rank",
        "Row of map.csv",
        &names[0],
        &names[1],
        "Estimate",
        "90% interval",
    ];
    let chance_header = surface.line.map(|line| format!("Chance {}", line.phrase()));
    header.extend(chance_header.as_deref());
    let mut rows = Vec::new();
    for (rank, &site) in (1..).zip(sites) {
        let [x, y] = coordinates[site].map(exact);
        if rank <= MOST_PRINTED {
            run.console
                .say(format!("{rank:>4}. {} {x}, {} {y}", names[0], names[1]));
        }
        let [low, high] = surface.intervals[site].map(number);
        let mut row = vec![
            rank.to_string(),
            (site + 1).to_string(),
            x,
            y,
            number(surface.means[site]),
            format!("{low} to {high}"),
        ];
        row.extend(chances.get(site).map(|&chance| percent(chance)));
        rows.push(row);
    }
    if !rows.is_empty() {
        run.report.evidence.heading("The new readings");
        run.report.evidence.text(
            "Each adds the most, of those left, to the ones above it. If you can take only \
             some, take the first.",
        );
        run.report.evidence.table(header, rows);
    }

    let mut table = Columns::new()
        .with("rank", 1..=sites.len())
        .with("place", sites.iter().map(|site| site + 1));
    for (axis, name) in names.iter().enumerate() {
        table = table.with(name, sites.iter().map(|&site| coordinates[site][axis]));
    }
    if let Some(costs) = &constraints.costs {
        table = table.with("cost", picked(costs, sites));
        run.summary["cost"] = json!(plan.cost());
    }
    setting.save(
        run,
        &table,
        &picked(&targets.sites.points, sites),
        plan.worth(),
        plan.ceiling(),
    )
}
