//! What a command-line program needs around its files.

mod console;

use std::process::ExitCode;

use encoding_rs::Encoding;

pub use console::Console;

use crate::{Error, Inputs};

/// The command-line options that say how tables are read.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct TableOptions {
    /// The tables' text encoding, if it is not UTF-8: windows-1252 for Excel's plain CSV in
    /// western Europe and the Americas, shift_jis in Japan.
    #[arg(long, value_name = "NAME", value_parser = encoding_named)]
    pub encoding: Option<&'static Encoding>,
}

impl TableOptions {
    /// Inputs that read tables as these options say.
    pub fn inputs(&self) -> Inputs {
        self.encoding
            .map_or_else(Inputs::new, Inputs::with_encoding)
    }
}

fn encoding_named(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("expected the name of an encoding, such as windows-1252, macintosh or shift_jis")
}

/// Prints a program's error, if it has one, and says how it ended.
///
/// The error may be an `anyhow::Error` or a boxed one.
pub fn exit_code<T>(
    outcome: Result<T, impl AsRef<dyn std::error::Error + Send + Sync>>,
) -> ExitCode {
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    let outermost: &dyn std::error::Error = error.as_ref();
    let causes: Vec<_> = std::iter::successors(Some(outermost), |&cause| cause.source()).collect();
    let messages: Vec<String> = causes.iter().map(ToString::to_string).collect();
    eprintln!("error: {}", messages.join(": "));

    if causes
        .iter()
        .any(|cause| matches!(cause.downcast_ref(), Some(Error::Encoding { .. })))
    {
        eprintln!("For Excel's plain CSV, `--encoding windows-1252` is often right.");
    }
    ExitCode::FAILURE
}
