//! A folder that holds the results of one run, beside whatever else its owner keeps there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{Error, Output};

/// Lists the last run's files with their checksums, so that the next can tell them from others.
const MANIFEST: &str = ".wherenext-results.json";
/// Held while results are swapped, so that two runs that end together take turns.
const LOCK: &str = ".wherenext-lock";

/// The checksum of each file, by name.
type Manifest = BTreeMap<String, u32>;

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// Where a run's results go.
///
/// Saving removes every result of the run before, so the folder never mixes two. Only a file that
/// is still as that run wrote it is deleted. One that was edited since, or that has a result's name
/// but came from elsewhere, moves to a subfolder. Other files are not touched.
#[derive(Debug)]
pub struct ResultsFolder {
    path: PathBuf,
    result_names: Vec<String>,
    inputs: Vec<PathBuf>,
}

/// A file that must leave the folder before new results go in.
struct Outgoing {
    name: String,
    recorded_checksum: Option<u32>,
}

impl ResultsFolder {
    /// Makes the folder, and checks that files called `result_names` can be saved in it without
    /// displacing any of the `inputs`.
    pub fn prepare(path: &Path, result_names: &[&str], inputs: &[PathBuf]) -> Result<Self, Error> {
        let folder = Self {
            path: path.into(),
            result_names: result_names.iter().map(|&name| name.into()).collect(),
            inputs: inputs.into(),
        };
        fs::create_dir_all(path)
            .and_then(|()| tempfile::tempdir_in(path))
            .map_err(|cause| folder.cannot_write(cause))?;
        folder.outgoing()?;
        Ok(folder)
    }

    /// Replaces the earlier results with `output`, once all of it is on the disk. Returns the
    /// subfolder that files were moved to, if any were.
    pub fn save(&self, output: &Output) -> Result<Option<PathBuf>, Error> {
        for file in &output.files {
            if !self.result_names.contains(&file.name) {
                return Err(Error::Format(format!(
                    "{} is not among the results that the program declared",
                    file.name
                )));
            }
        }
        let cannot_write = |cause| self.cannot_write(cause);
        let staging = self.stage(output).map_err(cannot_write)?;
        let _lock = self.lock().map_err(cannot_write)?;
        let outgoing = self.outgoing()?;

        // The old all leave before the new arrive, so even a crash here mixes nothing.
        let set_aside = self.clear(&outgoing).map_err(cannot_write)?;
        for name in [MANIFEST].into_iter().chain(output.names()) {
            fs::rename(staging.path().join(name), self.path.join(name)).map_err(cannot_write)?;
        }
        Ok(set_aside)
    }

    fn cannot_write(&self, cause: io::Error) -> Error {
        Error::Write {
            action: "write the results to",
            path: self.path.clone(),
            cause,
        }
    }

    /// Writes the files and their manifest to a temporary folder inside this one.
    fn stage(&self, output: &Output) -> io::Result<tempfile::TempDir> {
        let staging = tempfile::tempdir_in(&self.path)?;
        let mut manifest = Manifest::new();
        for file in &output.files {
            fs::write(staging.path().join(&file.name), &file.bytes)?;
            manifest.insert(file.name.clone(), checksum(&file.bytes));
        }
        fs::write(
            staging.path().join(MANIFEST),
            serde_json::to_vec(&manifest)?,
        )?;
        Ok(staging)
    }

    fn lock(&self) -> io::Result<File> {
        let file = File::create(self.path.join(LOCK))?;
        // Some network drives have no locks, which is no reason to lose the results.
        _ = file.lock();
        Ok(file)
    }

    /// The last run's manifest. Without one that can be read, no file counts as that run's.
    fn manifest(&self) -> Manifest {
        let bytes = fs::read(self.path.join(MANIFEST)).unwrap_or_default();
        let mut manifest: Manifest = serde_json::from_slice(&bytes).unwrap_or_default();
        manifest.retain(|name, _| Path::new(name).file_name() == Some(name.as_ref()));
        manifest
    }

    /// The files that have to make way, or an error if one of them cannot.
    fn outgoing(&self) -> Result<Vec<Outgoing>, Error> {
        let manifest = self.manifest();
        let mut names: Vec<&String> = self.result_names.iter().chain(manifest.keys()).collect();
        names.sort();
        names.dedup();

        let mut outgoing = Vec::new();
        for name in names {
            let path = self.path.join(name);
            if path.exists() {
                self.check_replaceable(&path)?;
                outgoing.push(Outgoing {
                    name: name.clone(),
                    recorded_checksum: manifest.get(name).copied(),
                });
            }
        }
        Ok(outgoing)
    }

    fn check_replaceable(&self, path: &Path) -> Result<(), Error> {
        for input in &self.inputs {
            // Opening a pipe a second time could wait for ever, so only plain files are compared.
            let is_input = input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
            if is_input {
                return Err(Error::WouldReplaceInput(input.clone()));
            }
        }
        // This fails on a file that a spreadsheet holds open.
        File::options()
            .write(true)
            .open(path)
            .map_err(|cause| Error::Write {
                action: "replace",
                path: path.into(),
                cause,
            })?;
        Ok(())
    }

    /// Deletes the untouched results, and moves the rest to a new subfolder, which it returns.
    fn clear(&self, outgoing: &[Outgoing]) -> io::Result<Option<PathBuf>> {
        let mut to_keep = Vec::new();
        for file in outgoing {
            let path = self.path.join(&file.name);
            if file.recorded_checksum == Some(checksum(&fs::read(&path)?)) {
                fs::remove_file(path)?;
            } else {
                to_keep.push(&file.name);
            }
        }
        if to_keep.is_empty() {
            return Ok(None);
        }
        let subfolder = self.new_subfolder()?;
        for name in to_keep {
            fs::rename(self.path.join(name), subfolder.join(name))?;
        }
        Ok(Some(subfolder))
    }

    fn new_subfolder(&self) -> io::Result<PathBuf> {
        let mut number = 1;
        loop {
            let subfolder = self.path.join(format!("set-aside-{number}"));
            match fs::create_dir(&subfolder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                outcome => return outcome.map(|()| subfolder),
            }
        }
    }
}
