//! What a built script was made from, so that `cleave run` can tell when to build again.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Script;

const FILE: &str = "inputs.json";

#[derive(Deserialize, Serialize)]
pub struct Stamp {
    /// From the script's folder. The first is the script.
    inputs: Vec<(PathBuf, State)>,
    /// Whether it was given options that a rebuild would lack.
    pub has_options: bool,
}

/// A file's size and the time of its last change, unless it is absent.
type State = Option<(u64, i64, i64)>;

fn state(path: &Path) -> State {
    let found = path.metadata().ok()?;
    Some((found.len(), found.mtime(), found.mtime_nsec()))
}

impl Stamp {
    pub fn new(
        script: &Script,
        inputs: impl IntoIterator<Item = PathBuf>,
        has_options: bool,
    ) -> Self {
        let with_state = |path: PathBuf| (path.clone(), state(&script.folder().join(path)));
        let inputs = inputs.into_iter().map(with_state).collect();
        Self {
            inputs,
            has_options,
        }
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE).is_file()
    }

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        Ok(std::fs::write(
            folder.join(FILE),
            serde_json::to_vec(self)?,
        )?)
    }

    pub fn is_fresh(&self, script: &Script) -> bool {
        let is_its = self.inputs.first().map(|it| it.0.as_os_str()) == script.path.file_name();
        is_its && (self.inputs.iter()).all(|(path, old)| state(&script.folder().join(path)) == *old)
    }
}
