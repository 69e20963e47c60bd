//! One page that needs no network and no script.

mod numbers;
mod section;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use numbers::{fixed, percent, significant};
pub use section::Section;

/// The browser is to fetch nothing and run nothing, whatever text a user's table put on the page.
const NOTHING_FROM_OUTSIDE: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A report in one HTML file: the answer first, and then how sure it is. It fits a desk or a phone.
///
/// ```
/// use wherenext_io::Report;
/// use wherenext_plot::Chart;
///
/// let mut report = Report { title: "Is the river rising?".into(), is_simulated: true, ..Report::default() };
/// report.decision.point("Yes.", "It has risen for <three> days.");
/// report.evidence.figure(Chart::curve(&[1.0, 2.0, 3.0], &[0.4, 0.5, 0.9]).render(), "Depth by day.")?;
/// assert!(report.to_html().contains("&lt;three&gt;"));
/// # Ok::<(), wherenext_io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Report {
    /// The question that it answers.
    pub title: String,
    /// Whether the data were simulated, which the page then says first.
    pub is_simulated: bool,
    /// What to do, and how sure that is.
    pub decision: Section,
    /// The figures and tables behind that.
    pub evidence: Section,
    /// Whether the fits can be trusted.
    pub diagnostics: Section,
    /// What the results do not show.
    pub limits: Vec<String>,
    /// The name and value of each setting that is needed to repeat the run.
    pub settings: Vec<(String, String)>,
    /// What the program printed.
    pub account: String,
}

impl Report {
    /// The page.
    pub fn to_html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                (self.head())
                body {
                    @if self.is_simulated {
                        p.simulated { "Simulated data. No measurement on this page is real." }
                    }
                    h1 { (self.title) }
                    section.decision { (self.decision.markup()) }
                    (self.evidence.markup())
                    h2 { "Can the fit be trusted?" }
                    (self.diagnostics.markup())
                    h2 { "Limits" }
                    ul { @for limit in &self.limits { li { (limit) } } }
                    h2 { "Seed and settings" }
                    ul.settings {
                        @for (name, value) in &self.settings { li { (name) ": " code { (value) } } }
                    }
                    details { summary { "What the program printed" } pre { (self.account) } }
                }
            }
        };
        page.into_string()
    }

    fn head(&self) -> Markup {
        html! {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(NOTHING_FROM_OUTSIDE);
                link rel="icon" href="data:,";
                title { (self.title) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
        }
    }
}
