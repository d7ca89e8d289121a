//! Keys in files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cleave_image::{PrivateKey, PublicKey};

use crate::attestation::caller;
use crate::{draft, source_text, storage};

#[derive(clap::Args)]
pub struct Options {
    /// Make the key and certificate of a TLS client, and print its `struct cleave_caller`
    #[arg(long, group = "kind")]
    caller: bool,
    /// Make the same, and print the owner that `cleave node` and a script's `provisioned` take
    #[arg(long, group = "kind")]
    owner: bool,
    /// Make those of a witness, and print its line for cleave.toml
    #[arg(long, group = "kind")]
    witness: bool,
    /// Make a key that can recover sealed stores, and print its line for cleave.toml
    #[arg(long, group = "kind")]
    recovery: bool,
    /// Make a `struct cleave_application_key`, and print its id
    #[arg(long, group = "kind")]
    application: bool,
    /// Where to write the key. An existing file is never replaced
    file: PathBuf,
}

pub fn generate(options: &Options) -> Result<()> {
    let name = options.file.display();
    let as_bytes = |(text, public): (String, String)| (text.into_bytes(), public);
    let (bytes, public) = if options.caller {
        let (text, hash) = caller::generate()?;
        let bytes = hash.map(|byte| format!("{byte:#04x}"));
        (text.into(), format!("{{{{{}}}}}", bytes.join(", ")))
    } else if options.owner {
        let (text, hash) = caller::generate()?;
        (text.into(), hex::encode(hash))
    } else if options.witness {
        let (text, hash) = caller::generate()?;
        (
            text.into(),
            format!("witness_key = \"{}\"", hex::encode(hash)),
        )
    } else if options.recovery {
        as_bytes(storage::new_recovery_key()?)
    } else if options.application {
        storage::blobs::new_key()?
    } else {
        as_bytes(signing_key()?)
    };
    if !create(&options.file, &bytes)? {
        bail!("{name} exists, and may be the only copy of a key; give another name");
    }
    crate::terminal::print(&public)
}

/// Returns the file's text, and the line for a policy.
fn signing_key() -> Result<(String, String)> {
    let key = PrivateKey::generate()?;
    let line = format!("signer = \"{}\"", hex::encode(key.public().signer()));
    Ok((key.to_pem()?.as_ref().into(), line))
}

pub fn read(path: &Path) -> Result<PrivateKey> {
    PrivateKey::from_pem(&pem(path)?).with_context(|| format!("cannot use {}", path.display()))
}

pub fn read_public(path: &Path) -> Result<PublicKey> {
    PublicKey::from_pem(&pem(path)?).with_context(|| format!("cannot use {}", path.display()))
}

pub fn pem(path: &Path) -> Result<String> {
    let text =
        source_text::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(tidy_pem(&text))
}

/// The parser allows no space round the text or at the end of a line, which editors and mail add.
pub fn tidy_pem(text: &str) -> String {
    let lines = text
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Where Cleave keeps what belongs to this user.
pub fn data_folder() -> Result<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    let data = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    Ok(data
        .context("neither HOME nor XDG_DATA_HOME names a folder; set one")?
        .join("cleave"))
}

/// This user's own, which the first build makes.
pub fn development() -> Result<PrivateKey> {
    let key = own_file("development-key.pem", || Ok(signing_key()?.0)).and_then(|it| read(&it));
    key.context("no development key to sign with; give one with --key")
}

/// The path of a key in the data folder, which is made if it is not there.
pub fn own_file(name: &str, generate: impl FnOnce() -> Result<String>) -> Result<PathBuf> {
    let folder = data_folder()?;
    let path = folder.join(name);
    if !path.exists() {
        super::make_folder(&folder)?;
        create(&path, generate()?.as_bytes())?;
    }
    Ok(path)
}

/// Returns false if the file exists. Only its owner can read it.
fn create(path: &Path, bytes: &[u8]) -> Result<bool> {
    let unwritable = || format!("cannot write {}", path.display());
    let file = draft::beside(path, bytes).with_context(unwritable)?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        persisted => persisted.map(|_| true).with_context(unwritable),
    }
}
