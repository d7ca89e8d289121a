//! `cleave seal` and `cleave unseal`: blobs under an application key, outside an enclave.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cleave_store::blob::{self, ApplicationKey, Keys, LONGEST, Locked, OVERHEAD};

use super::random;
use crate::{draft, source_text};

#[derive(clap::Args)]
pub struct Options {
    /// From `cleave keygen --application`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// A blob opens only with the label that it was sealed with
    #[arg(long, value_name = "TEXT")]
    label: String,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    input: PathBuf,
}

/// Returns the file's bytes, which are a `struct cleave_application_key`, and a line with its id.
pub fn new_key() -> Result<(Vec<u8>, String)> {
    let (id, key) = (random::<4>()?, random::<32>()?);
    Ok((
        [&id[..], &key].concat(),
        format!("id = {}", u32::from_le_bytes(id)),
    ))
}

fn read(path: &Path, most: usize) -> Result<Vec<u8>> {
    source_text::read_at_most(path, most as u64)
        .with_context(|| format!("cannot read {}", path.display()))
}

impl Options {
    fn key(&self) -> Result<[ApplicationKey; 1]> {
        let bytes = read(&self.key, 1 << 20)?;
        let key = bytes.split_first_chunk().and_then(|(&id, key)| {
            Some([ApplicationKey {
                id: u32::from_le_bytes(id),
                key: key.try_into().ok()?,
            }])
        });
        key.with_context(|| {
            format!(
                "{} is no application key; make one with `cleave keygen --application`",
                self.key.display()
            )
        })
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        let written =
            draft::beside(&self.output, bytes).and_then(|it| Ok(it.persist(&self.output)?));
        written
            .map(drop)
            .with_context(|| format!("cannot write {}", self.output.display()))
    }
}

pub fn seal(options: &Options) -> Result<()> {
    let (key, mut blob) = (options.key()?, read(&options.input, LONGEST)?);
    let size = blob.len();
    blob.resize(size + OVERHEAD, 0);
    blob.copy_within(..size, blob::TEXT_START);
    blob::seal(
        &mut blob,
        Keys::Application(&key),
        options.label.as_bytes(),
        random()?,
    )?;
    options.write(&blob)
}

pub fn unseal(options: &Options) -> Result<()> {
    let (key, mut blob) = (options.key()?, read(&options.input, LONGEST + OVERHEAD)?);
    let locked = Locked::new(&blob, Keys::Application(&key), options.label.as_bytes());
    let opened = locked.and_then(|it| it.open(blob::text_in(&mut blob)));
    opened.with_context(|| format!("cannot unseal {}", options.input.display()))?;
    options.write(blob::text_in(&mut blob))
}
