//! Files that are whole at every moment.

use std::io::{Result, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A file that is on the disk, and ready to be renamed to `path`. Only its owner can read it.
pub fn beside(path: &Path, contents: &[u8]) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    Ok(file)
}
