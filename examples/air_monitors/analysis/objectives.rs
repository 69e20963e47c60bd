//! How the fixed-means list changes with what is counted as a loss.

use anyhow::Result;
use serde::{Serialize, Serializer};
use wherenext::voi::{Loss, Plan, Published, Threshold, Worth};

use super::listing::Listing;
use crate::context::{Study, UNDECIDED_MARGIN};
use crate::words;

/// The annual standard before 2024, as a line in µg/m³.
const OLD_LINE: f64 = 12.05;

#[derive(Serialize)]
pub struct Objectives {
    /// The study's own objective comes first.
    #[serde(serialize_with = "by_key")]
    pub lists: Vec<Objective>,
    list_for_empty_counties: ListForEmptyCounties,
    old_standard: OldStandard,
}

pub struct Objective {
    /// Its name in `study.json`.
    key: &'static str,
    /// Completes "if we count".
    pub counted: &'static str,
    pub list: Listing,
}

fn by_key<S: Serializer>(objectives: &[Objective], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(
        objectives
            .iter()
            .map(|objective| (objective.key, &objective.list)),
    )
}

/// What the list made for the counties without a monitor is worth, in them and in all counties.
#[derive(Serialize)]
struct ListForEmptyCounties {
    there: Worth,
    overall: Worth,
}

#[derive(Serialize)]
struct OldStandard {
    undecided: Vec<String>,
    people_at_risk: f64,
}

pub fn compare(study: &Study, problem: &Published<'_>, main_list: &Plan) -> Result<Objectives> {
    let with = |threshold: Threshold| problem.clone().threshold(threshold);
    let search = |threshold: Threshold| study.fixed_means(&with(threshold)?);

    let empty_counties = with(study.threshold(&study.people_if_empty))?;
    let old_standard = with(Threshold::above(OLD_LINE.ln()).weights(&study.people))?;
    let for_empty_counties = study.fixed_means(&empty_counties)?;
    let for_missed = search(study.threshold(&study.people).loss(Loss::MissedOnly))?;
    let for_false = search(study.threshold(&study.people).loss(Loss::FalseOnly))?;
    let for_counties = search(Threshold::above(study.options.line.ln()))?;
    let for_old_standard = study.fixed_means(&old_standard)?;

    let objective = |key, counted, plan: &Plan| Objective {
        key,
        counted,
        list: Listing::new(study.region, plan.sites(), main_list),
    };
    let lists = vec![
        objective(
            "people",
            "all people in counties that are called wrongly",
            main_list,
        ),
        objective(
            "missed exceedances",
            "only people whose air is above the line but is called below it",
            &for_missed,
        ),
        objective(
            "false exceedances",
            "only people whose air is below the line but is called above it",
            &for_false,
        ),
        objective(
            "counties, unweighted",
            "every county equally, whatever its population",
            &for_counties,
        ),
        objective(
            "people in empty counties",
            "only people in counties that have no monitor today",
            &for_empty_counties,
        ),
        objective(
            "people, 12.0 standard",
            "wrong calls against the older standard of 12.0 µg/m³",
            &for_old_standard,
        ),
    ];
    say_overlaps(study, main_list, &lists[1..]);

    let old_outlook = old_standard.outlook();
    Ok(Objectives {
        lists,
        list_for_empty_counties: ListForEmptyCounties {
            there: empty_counties.joint_value(for_empty_counties.sites())?,
            overall: problem.joint_value(for_empty_counties.sites())?,
        },
        old_standard: OldStandard {
            undecided: study.region.names(&old_outlook.undecided(UNDECIDED_MARGIN)),
            people_at_risk: old_outlook.total_risk(),
        },
    })
}

fn say_overlaps(study: &Study, main_list: &Plan, others: &[Objective]) {
    let picked = main_list.sites().len();
    study.say(format!(
        "\nAnother goal can pick other counties. Of the {} on the fixed-means list, the same \
         search keeps:",
        words::counties(picked)
    ));
    for objective in others {
        let kept = objective.list.shared_with_main_list;
        study.say(format!(
            "  {kept} of {picked}, if we count {}",
            objective.counted
        ));
    }
}
