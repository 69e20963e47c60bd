//! The end of the report: whether the fits can be trusted, and what they do not show.

use anyhow::Result;
use wherenext::io::{Section, fixed};
use wherenext::plot::{Axis, Chart};

use super::page::{Page, share_axis};
use crate::findings::official::Agreements;
use crate::fits::TRACED_PARAMETER;

/// The usual least effective sample size: 100 for each of four chains.
const MIN_EFFECTIVE_DRAWS: f64 = 400.0;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let label = "Spread of the county effects (logit units)";
    section.chains(&page.best.trace, TRACED_PARAMETER, label)?;
    replicated_disagreement(page, section)?;
    against_official(page, section)?;
    sampler_table(page, section);
    Ok(())
}

fn replicated_disagreement(page: &Page, section: &mut Section) -> Result<()> {
    let shares = &page.findings.replicated_disagreement;
    let axis = share_axis("Share of counties over three standard errors apart");
    let chart = Chart::histogram(&shares.replicates)
        .named("Simulated by the model")
        .at_x(shares.observed)
        .named("Observed")
        .title("Does the model expect the surveys to disagree this much?")
        .x(axis)
        .y("Simulations");
    section.figure(
        chart.render(),
        "The observed share should lie among the simulated ones.",
    )?;
    Ok(())
}

fn against_official(page: &Page, section: &mut Section) -> Result<()> {
    let official = &page.findings.against_official;
    let fifths = [1.0, 2.0, 3.0, 4.0, 5.0];
    let chart = Chart::new()
        .line(&fifths, &mean_gaps(&official.two_surveys.medians))
        .named("Both surveys")
        .line(&fifths, &mean_gaps(&official.survey))
        .named("Survey alone")
        .line(&fifths, &mean_gaps(&official.classic.medians))
        .named("Classic model")
        .title("Against the official estimates")
        .x("Fifth of counties by size (1 is the smallest)")
        .y(Axis::new("Mean gap (percentage points)").range(0.0, 1.0));
    section.figure(
        chart.render(),
        "The official estimates use part of the same data, so this is not a fully independent \
         check.",
    )?;
    Ok(())
}

/// Each fifth's mean gap in percentage points, or NaN, which is not drawn.
fn mean_gaps(agreements: &Agreements) -> Vec<f64> {
    let by_fifth = agreements.by_fifth.iter();
    by_fifth
        .map(|fifth| fifth.map_or(f64::NAN, |agreement| 100.0 * agreement.mean_gap))
        .collect()
}

fn sampler_table(page: &Page, section: &mut Section) {
    let header = [
        "Model",
        "Smallest effective sample size",
        "Largest R-hat",
        "Divergences",
    ];
    let mut rows = Vec::new();
    for fit in page.fits.iter() {
        let record = &fit.record;
        rows.push([
            fit.model.name().into(),
            fixed(record.min_bulk_ess.unwrap_or(f64::NAN), 0),
            fixed(record.max_r_hat.unwrap_or(f64::NAN), 3),
            fixed(record.divergences.map_or(f64::NAN, |count| count as f64), 0),
        ]);
    }
    section.table(header, rows);
}

/// What a reader should not conclude, and what was left out.
pub fn limits(page: &Page) -> Vec<String> {
    let mut limits = Vec::new();
    for fit in page.fits.iter() {
        if let Some(effective_draws) = fit.record.min_bulk_ess
            && effective_draws < MIN_EFFECTIVE_DRAWS
        {
            limits.push(format!(
                "The fit of {} has under {MIN_EFFECTIVE_DRAWS} effective draws, so figures from \
                 that model are rough.",
                fit.model.name()
            ));
        }
    }
    limits.extend_from_slice(&page.country.notes);
    if let Some(note) = &page.atlas.note {
        limits.push(note.clone());
    }
    limits.push(sensitivity(page));
    limits.push("A bias that both surveys share would not show in any model.".into());
    limits.push(
        "Surprise says that a county is unlike its peers. It does not say why, or that need is \
         greatest there."
            .into(),
    );
    limits
}

fn sensitivity(page: &Page) -> String {
    let mut counts = Vec::new();
    for alternative in &page.findings.surprise.sensitivity {
        let standouts = alternative.counts.higher + alternative.counts.lower;
        counts.push(format!("{standouts} ({})", alternative.choice));
    }
    format!(
        "The number of counties that stand out depends on what is expected of them, and on the \
         spread about that which counts as normal: {}.",
        counts.join("; ")
    )
}
