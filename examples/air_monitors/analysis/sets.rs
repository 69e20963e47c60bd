//! What the two searches' lists are worth, beside each other and beside rules of thumb.

use anyhow::Result;
use serde::Serialize;
use wherenext::numerics::stats::descending_order;
use wherenext::voi::{Placement, Plan, Worth};
use wherenext_examples::Results;

use super::listing::{FIRST_FEW, Listing, first, sizes_up_to};
use super::searches::Plans;
use super::splits::{Agreement, Splits};
use crate::context::Study;
use crate::model::CountyField;
use crate::words::{self, TWO_SEARCHES, people, people_with_errors};

/// `areas.csv` maps the variance removed by this many picks, and by the whole list.
const MAPPED_SIZES: [usize; 2] = [5, 10];
/// The list is valued again with this multiple of the noise, in case new sensors are worse.
const A_FIFTH_MORE: f64 = 1.2;

#[derive(Serialize)]
pub struct Sets {
    pub fixed_means: FixedMeans,
    moving_means: MovingMeans,
    splits: Agreement,
    pub rules_of_thumb: Vec<RuleOfThumb>,
    with_a_fifth_more_noise: Worth,
}

#[derive(Serialize)]
pub struct FixedMeans {
    pub list: Listing,
    audit: Option<Audit>,
    pub curve: Vec<CurvePoint>,
    /// The share of each county's variance that the whole list would remove.
    #[serde(skip)]
    pub variance_removed: Vec<f64>,
}

/// How the last pick fares when every candidate is scored, and not only the promising ones.
#[derive(Serialize)]
struct Audit {
    rank_of_last_pick: usize,
    best: String,
    rescored: usize,
}

/// The fixed-means list, cut to one length.
#[derive(Serialize)]
pub struct CurvePoint {
    pub monitors: usize,
    pub worth: Worth,
    in_empty_counties: Worth,
    pub sum_of_gains: f64,
    /// Since the length before.
    pub per_extra_monitor: Worth,
    added_by_the_rest: Worth,
}

#[derive(Serialize)]
struct MovingMeans {
    list: Listing,
    in_empty_counties: Option<Worth>,
    ahead_of_fixed_means: Worth,
}

#[derive(Serialize)]
pub struct RuleOfThumb {
    pub rule: &'static str,
    list: Listing,
    first_five: Worth,
    pub all: Worth,
}

/// Returns nothing if either list is empty.
pub fn describe(
    study: &Study,
    air: &CountyField,
    problem: &Placement<'_>,
    plans: &Plans,
    splits: &Splits,
    results: &mut Results,
) -> Result<Option<Sets>> {
    let Plans { fixed, moving, .. } = plans;
    let Some(&moving_worth) = moving.worths.last() else {
        study.say(format!("\nThe plan is empty: {}.", moving.plan.stop()));
        return Ok(None);
    };
    let Some(&fixed_worth) = fixed.worths.last() else {
        study.say(format!(
            "\nThe fixed-means plan is empty: {}.",
            fixed.plan.stop()
        ));
        return Ok(None);
    };

    let lead = plans.lead_of_moving_means()?;
    study.say(format!("\n{TWO_SEARCHES}"));
    say_moving_means(study, &moving.plan, moving_worth);
    say_fixed_means(study, &fixed.plan, fixed_worth, lead);

    let console = study.console;
    let noisier = air.noise().scaled(A_FIFTH_MORE * study.options.noise_scale);
    let noisier = problem.clone().noise(noisier)?;
    Ok(Some(Sets {
        fixed_means: fixed_means(study, problem, plans, results)?,
        moving_means: MovingMeans {
            list: Listing::new(study.region, moving.picks(), &fixed.plan),
            in_empty_counties: moving.worths_in_empty_counties.last().copied(),
            ahead_of_fixed_means: lead,
        },
        splits: console.stage("joint value", || {
            splits.agreement(study, problem, &fixed.plan)
        })?,
        rules_of_thumb: rules_of_thumb(study, problem, &fixed.plan)?,
        with_a_fifth_more_noise: console.stage("joint value", || {
            anyhow::Ok(noisier.joint_value(fixed.picks())?)
        })?,
    }))
}

fn say_moving_means(study: &Study, plan: &Plan, worth: Worth) {
    let names = study.region.names(plan.sites());
    study.say(format!(
        "The moving-means search picks {}.",
        names.join(", ")
    ));
    if names.len() < study.options.monitors {
        let picked = words::counties(names.len());
        study.say(format!("It stops at {picked}, because {}.", plan.stop()));
    }
    study.say(format!("That list is worth {}.", people_with_errors(worth)));
}

fn say_fixed_means(study: &Study, plan: &Plan, worth: Worth, lead_of_moving_means: Worth) {
    study.say(format!(
        "The fixed-means list is worth {} people. Adding up its picks one by one would give {}, \
         because that counts some calls twice.",
        people(worth.value),
        people(plan.gains().iter().sum())
    ));
    let side = if lead_of_moving_means.value < 0.0 {
        "behind"
    } else {
        "ahead"
    };
    let margin = Worth {
        value: lead_of_moving_means.value.abs(),
        ..lead_of_moving_means
    };
    study.say(format!(
        "The moving-means list is {side} by {}.",
        people_with_errors(margin)
    ));
}

fn fixed_means(
    study: &Study,
    problem: &Placement<'_>,
    plans: &Plans,
    results: &mut Results,
) -> Result<FixedMeans> {
    let plan = &plans.fixed.plan;

    // The last size is the whole list's, so its map is the one that stays for the report.
    let mut variance_removed = Vec::new();
    for size in sizes_up_to(&MAPPED_SIZES, plan.sites()) {
        variance_removed = problem.variance_removed(first(plan.sites(), size))?;
        results.area_column(
            format!("variance_removed_by_{size}"),
            variance_removed.clone(),
        );
    }

    let audit = plan.audit().map(|audit| Audit {
        rank_of_last_pick: audit.rank,
        best: study.region.counties[audit.best].name.clone(),
        rescored: audit.rescored,
    });
    Ok(FixedMeans {
        list: Listing::new(study.region, plan.sites(), plan),
        audit,
        curve: curve(plans)?,
        variance_removed,
    })
}

fn curve(plans: &Plans) -> Result<Vec<CurvePoint>> {
    let fixed = &plans.fixed;
    let last = fixed.sizes.len() - 1;
    let mut points = Vec::new();
    for (position, &size) in fixed.sizes.iter().enumerate() {
        let per_extra_monitor = match position.checked_sub(1) {
            None => fixed.worths[0],
            Some(previous) => {
                let extra_monitors = size - fixed.sizes[previous];
                let growth = plans.fixed_means_growth(previous, position)?;
                growth.scaled(1.0 / extra_monitors as f64)
            }
        };
        points.push(CurvePoint {
            monitors: size,
            worth: fixed.worths[position],
            in_empty_counties: fixed.worths_in_empty_counties[position],
            sum_of_gains: fixed.plan.gains()[..size].iter().sum(),
            per_extra_monitor,
            added_by_the_rest: plans.fixed_means_growth(position, last)?,
        });
    }
    Ok(points)
}

/// A way to choose without valuing anything.
struct Rule {
    name: &'static str,
    /// Completes "if placed".
    description: &'static str,
    picks: Vec<usize>,
}

fn rules(study: &Study, problem: &Placement<'_>) -> Result<[Rule; 3]> {
    let count = study.options.monitors;
    // Scaling by the level turns a standard deviation of logs into one in µg/m³.
    let levels: Vec<f64> = problem
        .outlook()
        .means
        .iter()
        .map(|log| log.exp())
        .collect();
    let exposures: Vec<f64> = levels
        .iter()
        .zip(&study.people)
        .map(|(level, people)| level * people)
        .collect();
    let by_people = descending_order(&study.of_candidates(&study.people));
    let most_populous = first(&by_people, count).iter();

    Ok([
        Rule {
            name: "most uncertain",
            description: "where the air is most uncertain",
            picks: problem.most_uncertain(count, &levels)?.sites().to_vec(),
        },
        Rule {
            name: "uncertainty times people",
            description: "where uncertainty times population is highest",
            picks: problem.most_uncertain(count, &exposures)?.sites().to_vec(),
        },
        Rule {
            name: "most populous",
            description: "in the most populous counties",
            picks: most_populous
                .map(|&position| study.candidates[position])
                .collect(),
        },
    ])
}

fn rules_of_thumb(
    study: &Study,
    problem: &Placement<'_>,
    main_list: &Plan,
) -> Result<Vec<RuleOfThumb>> {
    let console = study.console;
    let rules = console.stage("rules of thumb", || rules(study, problem))?;
    let mut sets = Vec::new();
    for rule in &rules {
        sets.push(first(&rule.picks, FIRST_FEW));
        sets.push(&rule.picks);
    }
    let worths = console.stage("joint value", || {
        anyhow::Ok(problem.joint_values(&sets)?.values())
    })?;

    study.say("By a rule of thumb instead, the same number of monitors would be worth:");
    let mut valued = Vec::new();
    for (rule, &[first_five, all]) in rules.iter().zip(worths.as_chunks().0) {
        study.say(format!(
            "  {} people, if placed {}",
            people(all.value),
            rule.description
        ));
        valued.push(RuleOfThumb {
            rule: rule.name,
            list: Listing::new(study.region, &rule.picks, main_list),
            first_five,
            all,
        });
    }
    Ok(valued)
}
