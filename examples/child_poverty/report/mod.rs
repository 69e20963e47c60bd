//! The page for a planner, with a module for each of its sections.

mod decision;
mod diagnostics;
mod estimates;
mod page;
mod ranks;
mod surveys;

use anyhow::Result;
use wherenext::io::Report;

use crate::context::Study;
use crate::findings::Findings;
use crate::fits::Fits;
use crate::models::Model;
use page::Page;

pub fn write(study: &Study, fits: &Fits, findings: &Findings) -> Result<Report> {
    let page = Page {
        country: &study.country,
        atlas: &study.atlas,
        fits,
        best: &fits[Model::TwoSurveys],
        findings,
    };
    let mut report = Report {
        title: "Where is child poverty surprisingly high?".into(),
        limits: diagnostics::limits(&page),
        ..Report::default()
    };
    decision::write(&page, &mut report.decision)?;
    estimates::write(&page, &mut report.evidence)?;
    surveys::write(&page, &mut report.evidence)?;
    ranks::write(&page, &mut report.evidence)?;
    diagnostics::write(&page, &mut report.diagnostics)?;
    Ok(report)
}
