//! The file that holds a program's enclaves: the program itself, or the library in a jar or a
//! built script.

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::{ZipArchive, ZipWriter};

use crate::draft;

/// Where the Maven plugin puts it.
const LIBRARY_IN_JAR: &str = "META-INF/cleave/libenclaves.so";
const MAX_LIBRARY_BYTES: u64 = 2 << 30;
const JAR_MAGIC: &[u8] = b"PK";

/// A built script is a folder.
fn within(path: &Path) -> PathBuf {
    let library = path.join(crate::script::LIBRARY);
    if library.is_file() {
        library
    } else {
        path.to_owned()
    }
}

/// The ELF file that is, or is in, the one at `path`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (name, path) = (path.display(), &within(path));
    let unreadable = || format!("cannot read {name}");
    let is_file = path.metadata().with_context(unreadable)?.is_file();
    ensure!(is_file, "{name} is not a file; name a program");
    let bytes = std::fs::read(path).with_context(unreadable)?;
    if !bytes.starts_with(JAR_MAGIC) {
        return Ok(bytes);
    }
    let mut jar = ZipArchive::new(Cursor::new(bytes)).with_context(unreadable)?;
    let library = jar.by_name(LIBRARY_IN_JAR).ok().with_context(|| {
        format!("{name} has no enclaves; name a jar that cleave-maven-plugin has partitioned")
    })?;
    let mut elf = Vec::new();
    (library.take(MAX_LIBRARY_BYTES + 1).read_to_end(&mut elf)).with_context(unreadable)?;
    ensure!(
        elf.len() as u64 <= MAX_LIBRARY_BYTES,
        "the enclaves in {name} are larger than 2 GiB"
    );
    Ok(elf)
}

/// Changes what [`read`] gives. The program is whole at every moment, even while it runs.
pub fn replace(path: &Path, elf: &[u8]) -> Result<()> {
    let path = within(path).canonicalize()?;
    let old = std::fs::read(&path)?;
    let file = if old.starts_with(JAR_MAGIC) {
        draft::beside(&path, &with_library(&old, elf)?)?
    } else {
        draft::beside(&path, elf)?
    };
    file.as_file()
        .set_permissions(path.metadata()?.permissions())?;
    file.persist(path)?;
    Ok(())
}

fn with_library(jar: &[u8], elf: &[u8]) -> Result<Vec<u8>> {
    let mut old = ZipArchive::new(Cursor::new(jar))?;
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    let library = old.index_for_name(LIBRARY_IN_JAR);
    for index in 0..old.len() {
        let member = old.by_index_raw(index)?;
        if library == Some(index) {
            new.start_file(LIBRARY_IN_JAR, member.options())?;
            new.write_all(elf)?;
        } else {
            new.raw_copy_file(member)?;
        }
    }
    Ok(new.finish()?.into_inner())
}
