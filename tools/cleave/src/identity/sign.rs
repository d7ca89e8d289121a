//! `cleave sign`: makes a release of a program that has been built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{Program, keys, make_folder, stem};
use crate::program_file;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("step").required(true))]
pub struct Options {
    /// Sign with this key, from `cleave keygen`
    #[arg(long, value_name = "FILE", group = "step")]
    key: Option<PathBuf>,
    /// For a key that is held elsewhere: write each message to sign in this folder
    #[arg(long, value_name = "FOLDER", group = "step")]
    prepare: Option<PathBuf>,
    /// Then: take the signature of each NAME.message from NAME.signature in this folder
    #[arg(long, value_name = "FOLDER", group = "step", requires = "public_key")]
    signatures: Option<PathBuf>,
    /// The key that made those
    #[arg(long, value_name = "FILE", requires = "signatures")]
    public_key: Option<PathBuf>,
    /// From 1. Raise it with each release that mends a flaw
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u16).range(1..))]
    security_version: u16,
    /// A program or shared library built by `cleave cc`. It is changed in place
    program: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let (mut program, name) = (Program::read(&options.program)?, options.program.display());
    let (identities, version) = (program.bundle.identities(), options.security_version);
    ensure!(
        identities.iter().all(|identity| identity.signer.is_some()),
        "{name} has been changed since it was linked; build it again"
    );
    ensure!(
        identities.iter().all(|identity| !identity.is_debug),
        "{name} is a debug build, which keeps no secret; link it without --debug"
    );
    let paths = |folder: &Path, extension: &str| {
        Vec::from_iter(
            identities
                .iter()
                .map(|it| folder.join(format!("{}.{extension}", stem(it)))),
        )
    };

    if let Some(folder) = &options.prepare {
        make_folder(folder)?;
        for (path, message) in paths(folder, "message")
            .iter()
            .zip(program.bundle.messages(version))
        {
            std::fs::write(path, message)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        return Ok(());
    }
    if let Some(key) = &options.key {
        program.bundle.sign(version, &keys::read(key)?)?;
    }
    if let (Some(folder), Some(key)) = (&options.signatures, &options.public_key) {
        let paths = paths(folder, "signature");
        let read = |path: &PathBuf| {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let signatures = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        (program
            .bundle
            .attach(version, &keys::read_public(key)?, &signatures))
        .map_err(|position| {
            anyhow!(
                "{} is not this key's signature of this program at version {version}; sign its \
                 message with RSA PKCS #1 v1.5 and SHA-256",
                paths[position].display()
            )
        })?;
    }
    program.bytes[program.place].copy_from_slice(program.bundle.bytes());
    program_file::replace(&options.program, &program.bytes)
        .with_context(|| format!("cannot write {name}"))
}
