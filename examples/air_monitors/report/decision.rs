//! What to do, and how sure that is.

use anyhow::Result;
use wherenext::io::{Section, fixed, percent};
use wherenext::plot::Colours;

use super::page::{Page, interval};
use crate::analysis::recommended::Recommended;
use crate::analysis::refits::Rerun;
use crate::words::{self, counted, people};

/// More names than this would crowd the map.
const LABELLED_PICKS: usize = 5;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let picks: &[usize] = match &page.findings.recommended {
        Some(plan) if !plan.list.picks.is_empty() => {
            advise(page, plan, section);
            say_how_sure(page, plan, section);
            &plan.list.picks
        }
        _ => {
            advise_nothing(page, section);
            &[]
        }
    };
    map(page, picks, section)?;
    table(page, picks, section);
    Ok(())
}

fn people_at_risk(page: &Page) -> String {
    people(page.findings.calls.truth_is_the_smooth_field.people_at_risk)
}

fn advise_nothing(page: &Page, section: &mut Section) {
    let text = format!(
        "No new reading is expected to change whether a county is called above or below {} µg/m³. \
         About {} people are expected to live in counties that are called wrongly.",
        page.study.options.line,
        people_at_risk(page)
    );
    section.point("Add no monitor for this purpose.", text);
}

fn advise(page: &Page, plan: &Recommended, section: &mut Section) {
    let picks = &plan.list.picks;
    let lead = format!(
        "Place {}, starting in {}.",
        counted(picks.len(), "new monitor", "new monitors"),
        page.study.region.counties[picks[0]].name
    );
    let by_state: Vec<String> = plan
        .list
        .states
        .iter()
        .map(|(state, count)| format!("{count} in {state}"))
        .collect();
    let text = format!(
        "That is {}. Each county is called above or below {} µg/m³, whichever is more likely. \
         Today about {} people are expected to live in counties that are called wrongly. The new \
         readings would put the call right for about {} of them.",
        by_state.join(", "),
        page.study.options.line,
        people_at_risk(page),
        people(plan.worth.value)
    );
    section.point(&lead, text);
}

fn say_how_sure(page: &Page, plan: &Recommended, section: &mut Section) {
    let [low, high] = interval(plan.worth);
    let mut sentences = vec![format!(
        "If the model is right, the expected gain is {} to {} people (two standard errors either \
         way).",
        people(low.max(0.0)),
        people(high.max(0.0))
    )];

    if let Some(worst) = least_favourable_rerun(page)
        && worst.worth.main_moving_means.value < low
    {
        sentences.push(format!(
            "But {}, a similar list puts the call right for only {} people.",
            worst.assumption,
            people(worst.worth.main_moving_means.value)
        ));
    }

    if let Some(band) = &page.findings.band
        && let counts @ [at_least_once, .., every_time] =
            &band.counties_on_at_least_1_2_and_so_on[..]
    {
        sentences.push(format!(
            "The general area is surer than the exact counties: searches under {} sets of \
             assumptions picked {} in all, and {every_time} of them every time.",
            counts.len(),
            words::counties(*at_least_once)
        ));
    }
    section.point("How sure we are.", sentences.join(" "));
}

fn least_favourable_rerun<'a>(page: &Page<'a>) -> Option<&'a Rerun> {
    let worth = |rerun: &Rerun| rerun.worth.main_moving_means.value;
    let reruns = page.findings.refits.as_ref()?.reruns();
    reruns
        .into_iter()
        .min_by(|one, other| worth(one).total_cmp(&worth(other)))
}

fn map(page: &Page, picks: &[usize], section: &mut Section) -> Result<()> {
    let legend = format!(
        "Chance that the air is above {} µg/m³",
        page.study.options.line
    );
    let chances = &page.findings.calls.outlook.probabilities;
    let centres = page.atlas.centres(picks);
    let names = page.study.region.names(picks);

    let mut map = page
        .atlas
        .choropleth(chances, Colours::close_call(&legend, 0.5))
        .rings("New monitor", &centres);
    for (&centre, name) in centres.iter().zip(&names).take(LABELLED_PICKS) {
        map = map.label(centre, name);
    }
    section.wide_figure(
        map.title("The plan, on the map of today's calls")
            .scale_bar("km")
            .render(),
        "The darkest counties are surely over, and the close calls lie where blue meets orange. Hover over a county for its number.",
    )?;
    Ok(())
}

fn table(page: &Page, picks: &[usize], section: &mut Section) {
    let findings = page.findings;
    let mut rows = Vec::new();
    for (position, &pick) in picks.iter().enumerate() {
        let county = &page.study.region.counties[pick];
        let worth_alone = findings
            .single_sites
            .as_ref()
            .and_then(|single| single.evsi[pick]);
        let lists = findings
            .band
            .as_ref()
            .map(|band| band.lists_with[pick] as f64);
        rows.push([
            format!("{}. {}", position + 1, county.name),
            people(county.population),
            percent(findings.calls.outlook.probabilities[pick]),
            people(worth_alone.unwrap_or(0.0)),
            fixed(lists.unwrap_or(f64::NAN), 0),
        ]);
    }
    let header = [
        "County",
        "People",
        "Chance above the line",
        "People put right by this monitor alone",
        "Sets of assumptions that pick it",
    ];
    section.table(header, rows);
}
