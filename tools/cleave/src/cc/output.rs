//! An output file appears whole, or not at all.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::arguments::{Input, Invocation, Source};

/// Runs `build`. If that fails, an older `output` goes too, so that nobody takes it for the new.
pub fn make(output: &Path, invocation: &Invocation, build: impl Fn() -> Result<()>) -> Result<()> {
    let name = output.display();
    let existing = file_identity(output);
    for input in &invocation.inputs {
        if let Input::File(path) | Input::Source(Source { path, .. }) = input {
            ensure!(
                existing.is_none() || existing != file_identity(path),
                "{name} is both an input and the output; give -o another name"
            );
        }
    }
    // `cc -o main.c util.c` is a slip that would cost the user a file.
    ensure!(
        existing.is_none() || output.extension().is_none_or(|extension| extension != "c"),
        "the output would replace the source file {name}; give -o another name"
    );
    build().inspect_err(|_| {
        if existing.is_some() {
            // The build's own error is the one to report.
            let _ = fs::remove_file(output);
        }
    })
}

pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        // Build systems probe with `-o /dev/null`, which must not be replaced.
        if path.exists() && !path.is_file() {
            return fs::write(path, contents);
        }
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn file_identity(path: &Path) -> Option<(u64, u64)> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((file.dev(), file.ino()))
}
