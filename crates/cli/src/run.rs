//! What every command has: its common options, and the way from findings to files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde_json::{Value, json};
use wherenext::io::{Console, Inputs, Output, Report, ResultsFolder, TableOptions};

use crate::demo::Demo;

const REPORT: &str = "report.html";
const SUMMARY: &str = "summary.json";

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunOptions {
    /// The folder for the results, which replace those of the run before [default: results/COMMAND]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,

    /// Run on simulated data, which are saved with the results as examples of the input
    #[arg(long)]
    demo: bool,

    #[command(flatten)]
    tables: TableOptions,

    /// The seed of anything that is simulated
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Threads to use, which do not change the results [default: all cores]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub threads: Option<usize>,

    /// Print nothing but errors
    #[arg(long)]
    quiet: bool,
}

/// One run of a command, and all that it has found so far.
pub struct Run {
    pub console: Console,
    pub inputs: Inputs,
    pub seed: u64,
    pub output: Output,
    pub report: Report,
    /// What goes in `summary.json`.
    pub summary: Value,
    notes: Vec<String>,
    out: PathBuf,
}

impl Run {
    /// `words` is the whole command line.
    pub fn begin(options: &RunOptions, words: &[OsString], demo: Option<&Demo>) -> Self {
        let command = words
            .get(1)
            .map_or("".into(), |word| word.to_string_lossy());
        let mut run = Self {
            console: Console::new(options.quiet),
            inputs: options.tables.inputs(),
            seed: options.seed,
            output: Output::default(),
            report: Report {
                is_simulated: options.demo,
                ..Report::default()
            },
            summary: json!({ "command": command, "simulated": options.demo }),
            notes: Vec::new(),
            out: options
                .out
                .clone()
                .unwrap_or_else(|| Path::new("results").join(&*command)),
        };

        let mut command_line = as_typed(words);
        if let Some(demo) = demo {
            command_line = demo.without_its_folder(&command_line);
            run.console.say(format!(
                "Simulated data, as if you had typed\n  {command_line}\n"
            ));
            demo.add_files_to(&mut run.output);
        }
        run.report.settings = vec![
            ("command".into(), command_line),
            ("seed".into(), options.seed.to_string()),
            ("version".into(), env!("CARGO_PKG_VERSION").into()),
        ];
        run
    }

    /// Says something about the input or the fit that the reader should know.
    pub fn note(&mut self, text: String) {
        self.console.say(format!("Note: {text}"));
        self.notes.push(text);
    }

    /// Says so if a `line` is outside every one of some `intervals`, as one in another unit would be.
    pub fn note_on_line(&mut self, line: f64, intervals: &[[f64; 2]]) {
        if intervals.iter().all(|&[_, high]| high < line)
            || intervals.iter().all(|&[low, _]| low > line)
        {
            self.note("Nowhere comes near the --line. Is it in the unit of the results?".into());
        }
    }

    /// Says part of the answer, which also opens the report.
    pub fn answer(&mut self, lead: &str, text: &str) {
        self.console.say(format!("{lead} {text}"));
        self.report.decision.point(lead, text);
    }

    /// Checks, before the long work, that files of these `names` can be saved. Every input must have
    /// been read by now.
    pub fn prepare_folder(&self, names: &[&str]) -> Result<ResultsFolder> {
        let mut names = [names, &[REPORT, SUMMARY]].concat();
        names.extend(self.output.names());
        Ok(ResultsFolder::prepare(
            &self.out,
            &names,
            self.inputs.paths(),
        )?)
    }

    pub fn finish(mut self, folder: &ResultsFolder) -> Result<()> {
        for note in &self.notes {
            self.report.diagnostics.point("Note.", note);
        }
        self.summary["notes"] = json!(self.notes);
        self.report.account = self.console.account();
        self.output.json(SUMMARY, &self.summary)?;
        let others = Vec::from_iter(self.output.names()).join(", ");
        self.output.add(REPORT, self.report.to_html());

        let set_aside = folder.save(&self.output)?;
        let report = self.out.join(REPORT);
        self.console.say(format!(
            "\nOpen {}. Beside it are {others}.",
            report.display()
        ));
        if let Some(subfolder) = set_aside {
            self.console.say(format!(
                "Files of those names that were not this program's as they stood are now in {}.",
                subfolder.display()
            ));
        }
        Ok(())
    }
}

/// The command line, as it could be typed again.
fn as_typed(words: &[OsString]) -> String {
    let mut line = String::from("wherenext");
    for word in words.iter().skip(1).map(|word| word.to_string_lossy()) {
        let needs_quotes = word.contains([' ', '(', ')', '<', '>', '&', ';']);
        line += &if needs_quotes {
            format!(" \"{word}\"")
        } else {
            format!(" {word}")
        };
    }
    line
}
