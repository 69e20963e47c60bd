//! How much the list depends on the objective and the assumptions.

use std::collections::BTreeSet;

use anyhow::Result;
use wherenext::io::Section;
use wherenext::plot::Chart;

use super::page::Page;
use crate::analysis::band::Shortlist;
use crate::analysis::objectives::Objective;
use crate::analysis::refits::Rerun;
use crate::words::people;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let findings = page.findings;
    let Some(objectives) = &findings.objectives else {
        return Ok(());
    };
    section.heading("How much the list depends on our choices");
    states_by_objective(&objectives.lists, section)?;

    if let Some(shortlist) = &findings.band {
        map_of_band(page, shortlist, section)?;
    }
    if let Some(refits) = &findings.refits {
        let header = [
            "Assumption",
            "People at risk",
            "Put right by the main moving-means list",
            "Put right by a list made for this assumption",
        ];
        section.table(header, refits.reruns().into_iter().map(row));
    }
    Ok(())
}

fn states_by_objective(objectives: &[Objective], section: &mut Section) -> Result<()> {
    let states: BTreeSet<&String> = objectives
        .iter()
        .flat_map(|objective| objective.list.states.keys())
        .collect();
    let states: Vec<&String> = states.into_iter().collect();
    let mut counts = Vec::new();
    for &state in &states {
        for objective in objectives {
            let count = objective.list.states.get(state).copied().unwrap_or(0);
            counts.push(count as f64);
        }
    }

    // The objectives' names are too long for column heads, so the caption explains letters.
    let mut letters = Vec::new();
    let mut key = Vec::new();
    for (letter, objective) in ('A'..).zip(objectives) {
        letters.push(letter.to_string());
        key.push(format!("{letter} counts {}.", objective.counted));
    }

    let chart = Chart::heatmap(&states, &letters, &counts, "Monitors placed")
        .title("Other goals pick other states")
        .x("What is counted");
    section.figure(chart.render(), &key.join(" "))?;
    Ok(())
}

fn map_of_band(page: &Page, shortlist: &Shortlist, section: &mut Section) -> Result<()> {
    let mut members = Vec::new();
    let mut sizes = Vec::new();
    for (county, &lists) in shortlist.lists_with.iter().enumerate() {
        if lists > 0 {
            members.push(county);
            sizes.push(lists as f64);
        }
    }

    let map = page
        .atlas
        .basemap
        .blank()
        .markers(
            "Larger rings are on more lists",
            &page.atlas.centres(&members),
            &sizes,
        )
        .title("The shortlist is a band of places")
        .scale_bar("km");
    section.figure(
        map.render(),
        "The moving-means search made one list for the main fit, and one for each assumption in \
         the next table.",
    )?;
    Ok(())
}

fn row(rerun: &Rerun) -> [String; 4] {
    [
        rerun.assumption.clone(),
        people(rerun.calls.people_at_risk),
        people(rerun.worth.main_moving_means.value),
        people(rerun.worth.own_moving_means.value),
    ]
}
