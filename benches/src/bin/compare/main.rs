//! Runs wherenext and its peers in turn, and prints the ratios as Markdown. Arguments choose among
//! the parts in [`PARTS`] and [`posteriors`]; all run by default. `docs/performance.md` says what
//! must be installed.

mod bym2;
mod dijkstra;
mod fields;
mod libraries;
mod microdata;
mod posteriors;
mod samplers;
mod studies;
mod threads;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wherenext::numerics::stats::median;

type Part = fn() -> Result<()>;

const PARTS: [(&str, Part); 17] = [
    ("air", studies::air),
    ("hotspot", studies::hotspot),
    ("poverty", studies::poverty),
    ("bym2", bym2::compare),
    ("pymc", libraries::pymc),
    ("arviz", libraries::arviz),
    ("scipy", libraries::scipy),
    ("pyproj", libraries::pyproj),
    ("petgraph", dijkstra::compare),
    ("scikit-learn", libraries::scikit_learn),
    ("gpboost", fields::gpboost),
    ("gstat", fields::gstat),
    ("mgcv", libraries::mgcv),
    ("survey", microdata::survey),
    ("lme4", microdata::lme4),
    ("threads", threads::compare),
    ("nuts-rs", samplers::compare),
];

/// The part that has a table of its own, and takes all the arguments after its name.
const POSTERIORS: &str = "posteriors";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.is_empty() {
        run_parts(&PARTS.map(|(name, _)| name.to_string()))?;
        return posteriors::compare(&[]).context(POSTERIORS);
    }
    let Some(at) = arguments.iter().position(|word| word == POSTERIORS) else {
        return run_parts(&arguments);
    };
    if at > 0 {
        run_parts(&arguments[..at])?;
    }
    posteriors::compare(&arguments[at + 1..]).context(POSTERIORS)
}

fn run_parts(wanted: &[String]) -> Result<()> {
    let names = PARTS.map(|(name, _)| name);
    for word in wanted {
        ensure!(
            names.contains(&word.as_str()),
            "there is no part `{word}`: the parts are {}, {POSTERIORS}",
            names.join(", ")
        );
    }
    println!("| Job | Peer | Theirs | Ours | Ratio |\n|---|---|--:|--:|--:|");
    for (name, part) in PARTS {
        if wanted.iter().any(|word| word == name) {
            part().context(name)?;
        }
    }
    Ok(())
}

fn three_digits(value: f64) -> String {
    format!(
        "{value:.*}",
        (2.0 - value.log10().floor()).max(0.0) as usize
    )
}

fn print_seconds(job: &str, peer: &str, theirs: f64, ours: f64) {
    let [shown, own] = [theirs, ours].map(|seconds| match seconds {
        ..1.0 => format!("{} ms", three_digits(1e3 * seconds)),
        _ => format!("{} s", three_digits(seconds)),
    });
    println!(
        "| {job} | {peer} | {shown} | {own} | {} |",
        three_digits(theirs / ours)
    );
}

fn print_rates(job: &str, peer: &str, theirs: f64, ours: f64) {
    let [shown, own, ratio] = [theirs, ours, ours / theirs].map(three_digits);
    println!("| {job} | {peer} | {shown} ESS/s | {own} ESS/s | {ratio} |");
}

/// The median seconds of five runs, and the last one's result.
fn timed<T, E: Into<anyhow::Error>>(mut work: impl FnMut() -> Result<T, E>) -> Result<(f64, T)> {
    let mut seconds = Vec::new();
    loop {
        let began = Instant::now();
        let result = work().map_err(Into::into)?;
        seconds.push(began.elapsed().as_secs_f64());
        if seconds.len() == 5 {
            return Ok((median(&seconds), result));
        }
    }
}

fn reference() -> Result<PathBuf> {
    Ok(std::env::var_os("WHERENEXT_REFERENCE")
        .context("WHERENEXT_REFERENCE must name the reference folder")?
        .into())
}

fn own_script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("peers")
        .join(name)
}

fn python(script: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()));
    command.arg(script);
    command
}

/// What a program prints, if it succeeds.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
