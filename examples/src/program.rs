//! The options and the outer steps that every study has.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use wherenext::io::{Console, Inputs, ResultsFolder, TableOptions};
use wherenext::mcmc::{Summary, Warning};

use crate::outlines::Outlines;
use crate::results::{Results, SHARED_FILES};

/// Among thousands of columns, the largest R-hat of a sound fit can reach this.
const R_HAT_BY_CHANCE: f64 = 1.02;

/// The options that every study has. None of them changes the numbers.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Common {
    /// A folder for the results and report.html. Without it, only the account is printed.
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,

    /// Outlines as GeoJSON or a shapefile, in degrees. Counties need their FIPS codes, as ids or as a property.
    #[arg(long, value_name = "FILE", requires = "data")]
    pub shapes: Option<PathBuf>,

    /// How tables are read.
    #[command(flatten)]
    pub tables: TableOptions,

    /// Threads to use; all cores by default. The results do not depend on it.
    #[arg(long, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub threads: Option<usize>,

    /// Prints nothing but errors.
    #[arg(long)]
    pub quiet: bool,
}

impl Common {
    /// Reads the outlines, if `--shapes` names any.
    pub fn outlines(&self, inputs: &mut Inputs) -> Result<Option<Outlines>> {
        let path = self.shapes.as_deref();
        path.map(|path| Outlines::read(inputs, path)).transpose()
    }

    /// Does a study's long work, saves its results, and returns its account.
    ///
    /// It takes the `inputs` for good, since everything must have been read and checked by now.
    /// `result_names` lists every file that the study can write under any options, apart from the
    /// report, `study.json`, `account.txt` and `seconds.json`.
    pub fn run(
        &self,
        inputs: Inputs,
        console: &Console,
        result_names: &[&str],
        analyse: impl FnOnce() -> Result<Results> + Send,
    ) -> Result<String> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .build()?;
        let Some(path) = &self.out else {
            pool.install(analyse)?;
            return Ok(console.account());
        };

        let names = [result_names, &SHARED_FILES].concat();
        let folder = ResultsFolder::prepare(path, &names, inputs.paths())?;
        let results = pool.install(analyse)?;
        let set_aside = folder.save(&results.into_output(console)?)?;

        console.say(format!("\nThe full results are in {}.", path.display()));
        if let Some(subfolder) = set_aside {
            console.say(format!(
                "Files that were in their way, and that this program did not write as they \
                 stood, were moved to {}.",
                subfolder.display()
            ));
        }
        Ok(console.account())
    }
}

/// Says the warnings about a fit, except for an R-hat that is high only by chance.
pub fn warn_about(console: &Console, model: &str, summary: &Summary) {
    let is_within_chance = summary.max_r_hat() < Some(R_HAT_BY_CHANCE);
    for warning in &summary.warnings {
        if !(is_within_chance && matches!(warning, Warning::NotConverged(_))) {
            console.say(format!("Warning, {model}: {warning}"));
        }
    }
}
