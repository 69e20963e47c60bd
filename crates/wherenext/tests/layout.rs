//! How the workspace is laid out.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const FOUNDATIONS: [&str; 3] = ["wherenext-traits", "wherenext-numerics", "wherenext-model"];
/// These stand above the domain crates, and may use any of them.
const UPPER_LAYERS: [&str; 3] = ["wherenext", "wherenext-cli", "wherenext-io"];

#[test]
fn no_library_depends_on_a_domain_crate() {
    let output = Command::new(env!("CARGO"))
        .args([
            "metadata",
            "--format-version",
            "1",
            "--no-deps",
            "--offline",
        ])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let is_library = |package: &&Value| {
        package["publish"].is_null() && UPPER_LAYERS.iter().all(|name| package["name"] != *name)
    };
    let libraries: Vec<&Value> = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_library)
        .collect();
    assert!(libraries.len() > FOUNDATIONS.len());
    for package in libraries {
        for dependency in package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|dependency| dependency["kind"] != "dev")
        {
            let name = dependency["name"].as_str().unwrap();
            assert!(
                !name.starts_with("wherenext") || FOUNDATIONS.contains(&name),
                "{} depends on {name}",
                package["name"]
            );
        }
    }
}

fn assert_no_links_in(folder: &Path) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        assert!(!kind.is_symlink(), "{}", entry.path().display());
        if kind.is_dir() {
            assert_no_links_in(&entry.path());
        }
    }
}

/// Git on Windows, and a downloaded archive, turn a symbolic link into a file that holds a path.
#[test]
fn each_crate_holds_its_own_files_and_the_whole_licence() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    assert_no_links_in(crates);

    let licence_in = |folder: &Path| std::fs::read_to_string(folder.join("LICENSE")).unwrap();
    let licence = licence_in(crates.parent().unwrap());
    for entry in crates.read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            assert_eq!(licence_in(&entry.path()), licence, "{entry:?}");
        }
    }
}
