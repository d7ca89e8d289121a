//! The last program that was built of each function.
//!
//! Sources are always read again, which is quick. It is the link that optimises and generates code,
//! and that is skipped only if all that it would read is the same.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::identity::keys;
use crate::settings::Settings;
use crate::{draft, toolchain};

/// All that a link reads, besides the toolchain.
pub struct Inputs<'a> {
    pub object: &'a [u8],
    pub options: &'a [String],
    pub settings: &'a Settings,
    pub key: Option<&'a Path>,
}

/// Its file holds the hash of a link's inputs, that of the program, and then the program.
pub struct Entry {
    path: PathBuf,
    inputs: [u8; 32],
}

impl Entry {
    pub fn new(path: PathBuf, inputs: &Inputs<'_>) -> Result<Self> {
        let key = inputs.key.map_or_else(keys::development, keys::read)?;
        let hash = Sha256::new_with_prefix(key.public().signer())
            .chain_update(toolchain::stamp(system_files(inputs.options)?)?)
            .chain_update(Sha256::digest(inputs.object))
            .chain_update(format!("{:?} {:?}", inputs.options, inputs.settings));
        let inputs = hash.finalize().into();
        Ok(Self { path, inputs })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = std::fs::read(&self.path).ok()?;
        let (hash, program) = bytes.strip_prefix(&self.inputs)?.split_at_checked(32)?;
        (*hash == *Sha256::digest(program)).then(|| program.into())
    }

    pub fn write(&self, program: &[u8]) -> Result<()> {
        let contents = [&self.inputs, &*Sha256::digest(program), program].concat();
        draft::beside(&self.path, &contents)
            .and_then(|file| Ok(file.persist(&self.path).map(drop)?))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Those outside Cleave that shape an image.
fn system_files(options: &[String]) -> Result<Vec<PathBuf>> {
    let mut clang = toolchain::clang();
    clang.args(options.iter().filter(|it| super::chooses_gcc(it)));
    let cxx = toolchain::run_quietly(clang.arg("-print-file-name=libstdc++.a"))?;
    Ok(vec![
        String::from_utf8_lossy(&cxx).trim_end().into(),
        toolchain::find_program(clang.get_program())?,
        toolchain::find_program("ld.lld-22".as_ref())?,
    ])
}
