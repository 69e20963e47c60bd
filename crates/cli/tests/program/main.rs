//! The program, run as a user runs it. All data are simulated, except in `reference`.

mod areas;
mod demos;
mod maps;
mod mistakes;
mod plans;
mod reference;
mod surveys;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use wherenext::io::{Inputs, Table};
use wherenext::traits::check::FINITE;

/// A folder to work in. Results go to `out` inside it.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// What the program printed, or its error.
    fn attempt(&self, line: &str) -> Result<String, String> {
        let mut words = line.split_whitespace();
        let mut command = Command::new(env!("CARGO_BIN_EXE_wherenext"));
        command
            .args(words.next())
            .args(["--out", "out"])
            .args(words);
        let output = command.current_dir(self.0.path()).output().unwrap();
        let [said, complained] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!complained.contains("panicked"), "{complained}");
        if output.status.success() {
            Ok(said)
        } else {
            Err(complained)
        }
    }

    fn run(&self, line: &str) -> String {
        self.attempt(line)
            .unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    #[track_caller]
    fn assert_refused(&self, line: &str, phrases: &[&str]) {
        let error = self.attempt(line).expect_err(line);
        assert!(
            phrases.iter().all(|phrase| error.contains(phrase)),
            "{error}"
        );
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path("out").join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// A column of one of the results.
    fn numbers(&self, name: &str, column: &str) -> Vec<f64> {
        numbers(
            &Inputs::new()
                .table(&self.path("out").join(name), &[column])
                .unwrap(),
            column,
        )
    }
}

fn numbers(table: &Table, column: &str) -> Vec<f64> {
    table
        .rows()
        .map(|row| row.number(column, FINITE).unwrap())
        .collect()
}

/// Sixty sites spread over a square kilometre, in metres.
fn sites() -> Vec<[f64; 2]> {
    (0..60)
        .map(|i| [i * 618 % 1000, i * 16].map(f64::from))
        .collect()
}

/// A hundred places on a grid over the same ground.
fn places() -> Vec<[f64; 2]> {
    (0..100)
        .map(|i| [i % 10, i / 10].map(|step| f64::from(100 * step + 50)))
        .collect()
}

/// A smooth field from 30 to 70, with a little scatter.
fn level([x, y]: [f64; 2]) -> f64 {
    (50.0 + 20.0 * (x / 200.0).sin() * (y / 300.0).cos() + (x * y).sin()).round()
}

/// A table with this `header`, and the `row` that each of `points` gives.
fn table(header: &str, points: &[[f64; 2]], row: impl Fn([f64; 2]) -> String) -> String {
    points
        .iter()
        .fold(format!("{header}\n"), |mut text, &point| {
            writeln!(text, "{}", row(point)).unwrap();
            text
        })
}

fn readings() -> String {
    table("x,y,lead", &sites(), |[x, y]| {
        format!("{x},{y},{}", level([x, y]))
    })
}

/// A desk with `readings.csv` and `places.csv`.
fn usual_desk() -> Desk {
    let places = table("x,y", &places(), |[x, y]| format!("{x},{y}"));
    Desk::new()
        .with("readings.csv", readings())
        .with("places.csv", places)
}

fn root_mean_square_gap(found: &[f64], expected: impl IntoIterator<Item = f64>) -> f64 {
    let squares = found
        .iter()
        .zip(expected)
        .map(|(found, expected)| (found - expected).powi(2));
    (squares.sum::<f64>() / found.len() as f64).sqrt()
}
