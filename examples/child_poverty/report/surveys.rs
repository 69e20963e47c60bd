//! The section on why the recent survey alone misleads.

use anyhow::Result;
use wherenext::io::{Section, percent};
use wherenext::numerics::stats::{descending_order, quantile};
use wherenext::plot::{Axis, Chart};

use super::page::{Page, earlier_rate, poverty_axis, poverty_colours, share_axis};
use crate::country::select;
use crate::findings::estimates::moves;
use crate::models::Model;

/// The funnels' axis reaches at least this rate, so that it is never empty.
const FUNNEL_REACH: f64 = 0.01;
/// As many names as fit beside a slope chart of this height.
const MOVERS: usize = 14;
const MOVERS_HEIGHT: f64 = 250.0;
/// The table's rows for each of the two failures.
const EXAMPLES: usize = 4;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    section.heading("Why the survey alone misleads");
    funnels(page, section)?;
    survey_map(page, section)?;
    both_surveys(page, section)?;
    largest_moves(page, section)?;
    blending(page, section)?;
    failures_table(page, section);
    Ok(())
}

fn funnels(page: &Page, section: &mut Section) -> Result<()> {
    let surveys = funnel(page, &page.country.recent_rates()).title("The recent survey");
    section.figure(
        surveys.render(),
        "The extremes are small counties. The band is what sampling alone would give if all \
         counties were alike.",
    )?;
    let estimates = funnel(page, &page.best.medians()).title("The estimates");
    section.figure(
        estimates.render(),
        "Small counties are pulled in, unless both surveys agree that they are different.",
    )?;
    Ok(())
}

/// Some `rates` against the counties' sizes, on the recent survey's scale.
fn funnel(page: &Page, rates: &[f64]) -> Chart {
    let surveys = &page.findings.surveys;
    let national = surveys.national_rate.recent;
    let design_effect = surveys.typical_design_effect.unwrap_or(f64::NAN);
    let standard_error = |size: f64| (design_effect * national * (1.0 - national) / size).sqrt();
    let highest_survey = quantile(&page.country.recent_rates(), 1.0);

    Chart::funnel(&page.country.children(), rates, national, standard_error)
        .x(Axis::new("Children in the county").log())
        .y(poverty_axis().range(0.0, highest_survey.max(FUNNEL_REACH)))
}

fn survey_map(page: &Page, section: &mut Section) -> Result<()> {
    let map = page
        .atlas
        .choropleth(&page.country.recent_rates(), poverty_colours())
        .title("The recent survey, as it stands");
    section.figure(
        map.render(),
        "The palest and darkest counties are mostly those with the least reliable surveys.",
    )?;
    Ok(())
}

fn both_surveys(page: &Page, section: &mut Section) -> Result<()> {
    let mut earlier_rates = Vec::new();
    let mut recent_rates = Vec::new();
    for county in &page.country.counties {
        if let Some(earlier) = county.earlier {
            earlier_rates.push(earlier.estimate);
            recent_rates.push(county.recent.estimate);
        }
    }
    let chart = Chart::scatter(&earlier_rates, &recent_rates)
        .diagonal()
        .title("Two surveys of the same counties")
        .x(share_axis("Earlier survey: share poor"))
        .y(share_axis("Recent survey: share poor"));
    let caption = page.findings.disagreement.beyond_3.sentence();
    section.figure(chart.render(), &caption)?;
    Ok(())
}

fn largest_moves(page: &Page, section: &mut Section) -> Result<()> {
    let mut movers = descending_order(&moves(page.country, page.best));
    movers.truncate(MOVERS);
    let names = page.country.names(&movers);
    let surveys = select(&page.country.recent_rates(), &movers);
    let estimates = select(&page.best.medians(), &movers);

    let chart = Chart::slope(&names, &surveys, &estimates, ["Survey", "Estimate"])
        .title("The counties that move most")
        .y(poverty_axis())
        .height(MOVERS_HEIGHT);
    section.figure(
        chart.render(),
        "Their recent surveys disagree with the earlier ones, or rest on few children.",
    )?;
    Ok(())
}

fn blending(page: &Page, section: &mut Section) -> Result<()> {
    let shrinkage = &page.findings.shrinkage;
    let counties = &shrinkage.counties;
    let chart = Chart::scatter(&counties.truth, &counties.survey)
        .named("Survey")
        .dots(&counties.truth, &counties.blend)
        .named("Blend")
        .diagonal()
        .title("Blending, on simulated counties")
        .x(share_axis("True share poor"))
        .y(share_axis("Estimated share poor"));
    let caption = format!(
        "Where the truth is known, the typical error is {:.1} percentage points for a survey \
         alone, and {:.1} once it is blended with the other counties'.",
        100.0 * shrinkage.rmse.survey,
        100.0 * shrinkage.rmse.blend
    );
    section.figure(chart.render(), &caption)?;
    Ok(())
}

fn failures_table(page: &Page, section: &mut Section) {
    section.text(
        "With one survey, a model with normal errors can believe a zero that came by chance, and \
         a model that allows for wild errors (heavy tails) can dismiss real poverty as a fluke. \
         The second survey guards against both.",
    );
    let header = [
        "County",
        "Recent survey",
        "Earlier survey",
        "One survey, normal",
        "One survey, heavy tails",
        "Both surveys",
    ];
    let failures = &page.findings.failures;
    let zeros = failures.zeros.iter().take(EXAMPLES);
    let explained_away = failures.explained_away.iter().take(EXAMPLES);

    let mut rows = Vec::new();
    for example in zeros.chain(explained_away) {
        let county = &page.country.counties[example.index];
        let estimate_of = |model: Model| percent(page.fits[model].counties[example.index].median);
        rows.push([
            county.name.clone(),
            percent(county.recent.estimate),
            earlier_rate(county),
            estimate_of(Model::OneNormal),
            estimate_of(Model::OneT),
            estimate_of(Model::TwoSurveys),
        ]);
    }
    section.table(header, rows);
}
