//! A results folder holds one run, and nothing in it is lost.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::tempdir;
use wherenext_io::{Output, ResultsFolder};

const RESULT_NAMES: [&str; 2] = ["map.csv", "plan.csv"];

/// A run that could write any of the `declared` files, and writes `text` to those `written`.
fn run(folder: &Path, declared: &[&str], written: &[&str], text: &str) -> Result<Option<PathBuf>> {
    let mut output = Output::default();
    for name in written {
        output.add(name, text);
    }
    Ok(ResultsFolder::prepare(folder, declared, &[])?.save(&output)?)
}

/// The files that a user sees in a folder, as `name: text`.
fn contents(folder: &Path) -> Vec<String> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_file() && !name.starts_with('.') {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    let describe = |(name, text)| format!("{name}: {text}");
    files.into_iter().map(describe).collect()
}

#[test]
fn a_second_run_removes_all_of_the_first_and_nothing_else() -> Result<()> {
    let folder = tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("notes.txt"), "mine")?;
    run(folder, &RESULT_NAMES, &RESULT_NAMES, "first")?;

    assert_eq!(run(folder, &RESULT_NAMES, &["map.csv"], "second")?, None);
    assert_eq!(contents(folder), ["map.csv: second", "notes.txt: mine"]);

    run(folder, &["cells.csv"], &["cells.csv"], "another study")?;
    assert_eq!(
        contents(folder),
        ["cells.csv: another study", "notes.txt: mine"]
    );
    let is_folder = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().path().is_dir();
    assert!(!folder.read_dir()?.any(is_folder));
    Ok(())
}

#[test]
fn edited_results_and_their_namesakes_are_set_aside() -> Result<()> {
    let folder = tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("plan.csv"), "from elsewhere")?;
    let first = run(folder, &RESULT_NAMES, &["map.csv"], "first")?.unwrap();
    fs::write(folder.join("map.csv"), "first, with my notes")?;
    let second = run(folder, &RESULT_NAMES, &["map.csv"], "second")?.unwrap();

    assert_eq!(contents(folder), ["map.csv: second"]);
    assert_eq!(contents(&first), ["plan.csv: from elsewhere"]);
    assert_eq!(contents(&second), ["map.csv: first, with my notes"]);
    Ok(())
}

#[test]
fn an_input_is_never_displaced() -> Result<()> {
    let folder = tempdir()?;
    let folder = folder.path();
    run(folder, &["draws.csv"], &["draws.csv"], "an earlier run's")?;
    fs::write(folder.join("map.csv"), "mine")?;
    fs::write(folder.join("data.csv"), "mine")?;
    fs::create_dir(folder.join("inner"))?;

    let prepare =
        |input: &str| ResultsFolder::prepare(folder, &RESULT_NAMES, &[folder.join(input)]);
    for input in ["map.csv", "inner/../map.csv", "draws.csv"] {
        let message = prepare(input).unwrap_err().to_string();
        assert!(message.contains("would replace the input"), "{message}");
    }
    prepare("data.csv")?;
    Ok(())
}

#[test]
fn results_are_written_whole_or_not_at_all() -> Result<()> {
    let folder = tempdir()?;
    let folder = folder.path();
    run(folder, &RESULT_NAMES, &["map.csv"], "old")?;
    let prepared = ResultsFolder::prepare(folder, &RESULT_NAMES, &[])?;
    let mut output = Output::default();
    for name in RESULT_NAMES {
        output.add(name, "new");
    }

    fs::create_dir(folder.join("plan.csv"))?;
    let message = prepared.save(&output).unwrap_err().to_string();
    assert!(message.contains("plan.csv"), "{message}");
    assert_eq!(contents(folder), ["map.csv: old"]);

    fs::remove_dir(folder.join("plan.csv"))?;
    prepared.save(&output)?;
    assert_eq!(contents(folder), ["map.csv: new", "plan.csv: new"]);
    Ok(())
}
