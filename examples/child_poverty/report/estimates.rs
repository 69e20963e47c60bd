//! The section on the estimates: a map of them all, and one state up close.

use anyhow::Result;
use wherenext::io::Section;
use wherenext::numerics::stats::descending_order;
use wherenext::plot::{Chart, area_cards};

use super::page::{Page, poverty_axis, poverty_colours, share_axis};
use crate::country::select;
use crate::findings::estimates::WIDTH_LIMITS;

/// Four rows of three cards.
const MAX_CARDS: usize = 12;
/// The cards' axis reaches at least this rate, so that small differences look small.
const CARDS_REACH: f64 = 0.1;
const SWARM_HEIGHT: f64 = 200.0;

/// One state, and the indices of its counties.
struct State<'a> {
    name: &'a str,
    members: Vec<usize>,
}

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    section.heading("The estimates");
    map(page, section)?;

    // The state that is shown is that of the most surprisingly poor county.
    let leader = descending_order(&page.findings.surprise.scores)[0];
    let name = &page.country.counties[leader].state;
    let members = page.country.indices_where(|county| county.state == *name);
    let state = State { name, members };
    cards(page, &state, section)?;
    swarms(page, &state, section)
}

fn map(page: &Page, section: &mut Section) -> Result<()> {
    let atlas = page.atlas;
    let map = atlas
        .basemap
        .value_suppressing(
            &atlas.arrange(&page.best.medians()),
            poverty_colours(),
            &atlas.arrange(&page.best.interval_widths()),
            share_axis("width"),
            WIDTH_LIMITS,
        )
        .title("Child poverty, and how well it is known");
    section.wide_figure(
        map.render(),
        "Colours fade as a county's 89% interval widens. The darkest colour includes everything \
         above 35%.",
    )?;
    Ok(())
}

/// Dotplots of counties that are evenly spaced in the state's order of poverty.
fn cards(page: &Page, state: &State, section: &mut Section) -> Result<()> {
    let poorest_first = descending_order(&select(&page.best.medians(), &state.members));
    let step = state.members.len().div_ceil(MAX_CARDS);
    let mut shown = Vec::new();
    let mut draws = Vec::new();
    for position in poorest_first.into_iter().step_by(step) {
        let index = state.members[position];
        shown.push(index);
        draws.push(page.findings.posterior.values(index)?);
    }

    let figure = area_cards(
        &format!("Counties of {}, from poorest to least poor", state.name),
        &page.country.names(&shown),
        &draws,
        &select(&page.country.recent_rates(), &shown),
        poverty_axis().range(0.0, CARDS_REACH),
    );
    section.figure(
        figure,
        "Each dot is one of 20 equally likely values. The dashed line is the recent survey.",
    )?;
    Ok(())
}

fn swarms(page: &Page, state: &State, section: &mut Section) -> Result<()> {
    let surveys = select(&page.country.recent_rates(), &state.members);
    let estimates = select(&page.best.medians(), &state.members);
    let chart = Chart::beeswarm(&["Survey", "Estimate"], &[surveys, estimates])
        .title(&format!("Every county of {}", state.name))
        .x(poverty_axis())
        .height(SWARM_HEIGHT);
    section.figure(
        chart.render(),
        "A small county's survey is pulled towards what the other survey and similar counties \
         show.",
    )?;
    Ok(())
}
