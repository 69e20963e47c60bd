//! Reading a run's files, and remembering which they were.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;

use crate::Error;

/// The largest file, once unpacked. A table of this size has about twenty million rows.
const MAX_BYTES: u64 = 1 << 30;

/// The files that a run reads.
///
/// Read every file through here, and a [`ResultsFolder`](crate::ResultsFolder) can be told what it
/// must not overwrite. A name that ends in `.gz` is unpacked, and more than 1 GiB is refused.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    #[cfg_attr(not(any(feature = "tables", feature = "gis")), expect(dead_code))]
    pub(crate) encoding: Option<&'static Encoding>,
    paths: Vec<PathBuf>,
}

impl Inputs {
    /// Inputs whose tables are UTF-8, or start with a byte-order mark.
    pub fn new() -> Self {
        Self::default()
    }

    /// Inputs whose tables have this encoding, unless they start with a byte-order mark.
    pub fn with_encoding(encoding: &'static Encoding) -> Self {
        Self {
            encoding: Some(encoding),
            paths: Vec::new(),
        }
    }

    /// The paths of the files read so far.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Reads a JSON file.
    pub fn json<T: DeserializeOwned>(&mut self, path: &Path) -> Result<T, Error> {
        let text = self.json_text(path)?;
        serde_json::from_str(&text).map_err(|fault| Error::in_file(path, fault))
    }

    /// JSON is UTF-8 by definition (RFC 8259), whatever the tables beside it are.
    pub(crate) fn json_text(&mut self, path: &Path) -> Result<String, Error> {
        self.text(path, UTF_8).map_err(|error| match error {
            Error::Encoding { .. } => Error::in_file(
                path,
                "it is not UTF-8 text: save it as UTF-8, which JSON requires",
            ),
            other => other,
        })
    }

    /// A file's text. A byte-order mark overrules `encoding`.
    pub(crate) fn text(
        &mut self,
        path: &Path,
        encoding: &'static Encoding,
    ) -> Result<String, Error> {
        let bytes = self.bytes(path)?;
        let (text, encoding, is_malformed) = encoding.decode(&bytes);
        if is_malformed {
            return Err(Error::Encoding {
                path: path.into(),
                encoding: encoding.name(),
            });
        }
        Ok(text.into_owned())
    }

    pub(crate) fn bytes(&mut self, path: &Path) -> Result<Vec<u8>, Error> {
        let bytes = unpacked_bytes(path).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::in_file(path, "it is larger than 1 GiB"));
        }
        self.paths.push(path.into());
        Ok(bytes)
    }
}

/// A file's bytes, up to one past the limit.
fn unpacked_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let is_packed = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let reader: Box<dyn Read> = if is_packed {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
