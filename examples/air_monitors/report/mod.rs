//! The page for a planner, with a file for each of its parts.

mod decision;
mod diagnostics;
mod network;
mod page;
mod robustness;
mod sets;
mod single_sites;
mod stakes;

use anyhow::Result;
use wherenext::io::Report;
use wherenext_examples::Atlas;

use crate::analysis::Findings;
use crate::context::Study;
use page::Page;

pub fn write(study: &Study, atlas: &Atlas, findings: &Findings) -> Result<Report> {
    let page = Page {
        study,
        atlas,
        findings,
    };
    let mut report = Report {
        title: "Where should the next air monitors go?".into(),
        limits: diagnostics::limits(&page),
        ..Report::default()
    };
    decision::write(&page, &mut report.decision)?;
    stakes::write(&page, &mut report.evidence)?;
    single_sites::write(&page, &mut report.evidence)?;
    sets::write(&page, &mut report.evidence)?;
    robustness::write(&page, &mut report.evidence)?;
    network::write(&page, &mut report.evidence)?;
    diagnostics::write(&page, &mut report.diagnostics)?;
    Ok(report)
}
