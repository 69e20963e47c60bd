//! The text, figures and tables of a report.

use maud::{Markup, PreEscaped, html};
use wherenext_plot::{self as plot, Chart, Svg};
use wherenext_traits::Draws;

use crate::Error;

/// A run of text, figures and tables. Text is escaped, so whatever a user's table holds stays text.
#[derive(Debug, Default)]
pub struct Section(Vec<Markup>);

impl Section {
    /// Adds a heading.
    pub fn heading(&mut self, text: &str) {
        self.0.push(html! { h2 { (text) } });
    }

    /// Adds a paragraph that opens with a few bold words.
    pub fn point(&mut self, lead: &str, text: impl AsRef<str>) {
        self.0
            .push(html! { p { strong { (lead) } " " (text.as_ref()) } });
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: impl AsRef<str>) {
        self.0.push(html! { p { (text.as_ref()) } });
    }

    /// Adds text whose spaces and line breaks matter, folded away under a `summary`.
    pub fn details(&mut self, summary: &str, text: impl AsRef<str>) {
        self.0
            .push(html! { details { summary { (summary) } pre { (text.as_ref()) } } });
    }

    fn framed(
        &mut self,
        figure: Result<Svg, plot::Error>,
        caption: &str,
        wide: bool,
    ) -> Result<(), Error> {
        let svg = match figure {
            Err(plot::Error::NothingToDraw) => return Ok(()),
            figure => figure?,
        };
        self.0.push(html! {
            figure.wide[wide] {
                (PreEscaped(svg.as_str()))
                figcaption { (caption) }
            }
        });
        Ok(())
    }

    /// Adds a figure, unless it has nothing to show. Two go side by side where there is room.
    pub fn figure(&mut self, figure: Result<Svg, plot::Error>, caption: &str) -> Result<(), Error> {
        self.framed(figure, caption, false)
    }

    /// Likewise, across the whole page.
    pub fn wide_figure(
        &mut self,
        figure: Result<Svg, plot::Error>,
        caption: &str,
    ) -> Result<(), Error> {
        self.framed(figure, caption, true)
    }

    /// Adds a table, unless it has no rows.
    pub fn table<'a>(
        &mut self,
        header: impl IntoIterator<Item = &'a str>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
    ) {
        let rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() {
            return;
        }
        self.0.push(html! {
            .scroll {
                table {
                    thead { tr { @for name in header { th { (name) } } } }
                    tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
                }
            }
        });
    }

    /// Adds the trace and the ranks of one `column` of some draws.
    pub fn chains(&mut self, draws: &Draws, column: &str, label: &str) -> Result<(), Error> {
        let values = draws.column(column).map_err(Error::format)?;
        let chains: Vec<&[f64]> = values.chunks(draws.draws_per_chain().max(1)).collect();
        let trace = Chart::trace(&chains).title("The sampler's path").y(label);
        self.figure(trace.render(), "Chains that agree overlap in one band.")?;
        let ranks = Chart::ranks(&chains).title("The same draws, by rank");
        self.figure(ranks.render(), "Chains that agree are about flat.")
    }

    pub(super) fn markup(&self) -> Markup {
        html! { @for block in &self.0 { (block) } }
    }
}
