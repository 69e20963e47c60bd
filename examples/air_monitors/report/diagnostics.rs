//! Whether the fit can be trusted, and what the results do not show.

use anyhow::Result;
use wherenext::io::{Section, fixed, percent};
use wherenext::plot::Chart;

use super::page::Page;
use crate::analysis::posterior::{Correlation, Health};
use crate::analysis::statistics::Check;
use crate::analysis::validation::{NewSite, Validation, typical_error};

const STANDING_LIMITS: [&str; 3] = [
    "A county's true air is taken to be the model's smooth map at its population centre. A legal \
     designation uses the highest monitor instead.",
    "The values say what new monitors would have shown in the years measured. Other years bring \
     other smoke.",
    "Nothing models where monitors tend to be sited, or what one costs.",
];

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let posterior = &page.findings.posterior;
    let validation = &page.findings.checks;
    if page.study.options.lengthscale.is_none() {
        section.chains(&posterior.draws, "ell", "Lengthscale (km)")?;
    }
    correlation(&posterior.correlation, section)?;
    new_sites(&validation.each_new_site, section)?;
    held_out_scores(validation, section);

    let header = ["Check", "Observed", "The model expects", "Verdict"];
    section.table(header, validation.replicated.iter().map(check_row));
    sampler_health(&posterior.health, section);
    Ok(())
}

pub fn limits(page: &Page) -> Vec<String> {
    let mut limits = Vec::new();
    for check in &page.findings.checks.replicated {
        if !check.passes() {
            limits.push(format!(
                "The model does not reproduce the {}.",
                check.description
            ));
        }
    }
    if let Some(note) = &page.atlas.note {
        limits.push(note.clone());
    }
    limits.extend(STANDING_LIMITS.map(String::from));
    limits
}

fn correlation(correlation: &Correlation, section: &mut Section) -> Result<()> {
    let mut chart = Chart::new();
    for (name, band) in [
        ("Fitted", &correlation.posterior),
        ("Prior", &correlation.prior),
    ] {
        let intervals: Vec<[f64; 2]> = band
            .low
            .iter()
            .zip(&band.high)
            .map(|(&low, &high)| [low, high])
            .collect();
        chart = chart
            .line(&correlation.km, &band.median)
            .band(&intervals)
            .named(name);
    }
    let chart = chart
        .title("How far one monitor can see")
        .x("Distance (km)")
        .y("Correlation (0 to 1)");
    section.figure(
        chart.render(),
        "How alike the air is at two places, before the data (prior) and after (fitted). The \
         shading holds 90% of the probability.",
    )?;
    Ok(())
}

fn new_sites(sites: &[NewSite], section: &mut Section) -> Result<()> {
    let ids: Vec<&str> = sites.iter().map(|site| &*site.site).collect();
    let observed: Vec<f64> = sites.iter().map(|site| site.observed).collect();
    let intervals: Vec<[f64; 2]> = sites.iter().map(|site| [site.low, site.high]).collect();
    // An interval is symmetric in logs, so its middle is the geometric mean of its ends.
    let predicted: Vec<f64> = sites
        .iter()
        .map(|site| (site.low * site.high).sqrt())
        .collect();

    let chart = Chart::scatter(&observed, &predicted)
        .tips(&ids)
        .band(&intervals)
        .diagonal()
        .title("New sites, predicted from older ones")
        .x("Observed (µg/m³)")
        .y("Predicted (µg/m³)");
    section.figure(
        chart.render(),
        "Nine bars in ten should cross the dashed line.",
    )?;
    Ok(())
}

fn held_out_scores(validation: &Validation, section: &mut Section) {
    let mut rows = Vec::new();
    for (hidden, score) in [
        ("One site at a time", validation.one_site),
        ("All sites in a 200 km square", validation.blocks_of_200_km),
        ("The newest sites", validation.new_sites),
    ] {
        if let Some(score) = score {
            rows.push([
                hidden.into(),
                score.sites.to_string(),
                percent(typical_error(&score)),
                percent(score.coverage_90),
            ]);
        }
    }
    let header = [
        "Hidden from the model",
        "Sites",
        "Typical error",
        "Inside the 90% interval",
    ];
    section.table(header, rows);
}

fn check_row(check: &Check) -> [String; 4] {
    let verdict = if check.passes() { "passes" } else { "fails" };
    [
        check.description.into(),
        fixed(check.observed, 2),
        format!("{} to {}", fixed(check.low, 2), fixed(check.high, 2)),
        verdict.into(),
    ]
}

fn sampler_health(health: &Health, section: &mut Section) {
    if let Some(effective_draws) = health.min_bulk_ess {
        let mut text = format!(
            "The posterior draws are as good as {effective_draws:.0} independent ones (the \
             smallest effective sample size)."
        );
        if let Some(r_hat) = health.max_r_hat {
            text += &format!(
                " The largest R-hat is {r_hat:.3}, and under 1.01 means that the chains agree."
            );
        }
        section.text(text);
    }
}
