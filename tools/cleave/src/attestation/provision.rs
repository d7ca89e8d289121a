//! `cleave provision`.

use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use cleave_tls::{STORED, TOO_LONG};

use super::{Trust, caller, read};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    trust: Trust,
    /// Where the enclave waits in `cleave_provision`
    #[arg(long, value_name = "HOST:PORT")]
    connect: String,
    /// The key of the owner that the enclave expects, from `cleave keygen --caller`
    #[arg(long, value_name = "FILE")]
    owner: PathBuf,
    /// The enclave gets the bytes of this file, as they are
    secret: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let (secret, name, address) = (
        read(&options.secret)?,
        options.secret.display(),
        &options.connect,
    );
    ensure!(!secret.is_empty(), "{name} is empty, and so no secret");
    let (mut stream, ..) = options
        .trust
        .connect(address, Some(caller::read(&options.owner)?))?;
    let size = u32::try_from(secret.len())?.to_be_bytes();
    let sent = stream
        .write_all(&[&size, &*secret].concat())
        .and_then(|()| stream.flush());
    // An enclave that stops reading may have said why.
    let mut answer = Vec::new();
    let heard = stream.take(64).read_to_end(&mut answer);
    match &*answer {
        STORED => crate::terminal::print(&format!(
            "The enclave has the {} bytes of {name}",
            secret.len()
        )),
        TOO_LONG => bail!(
            "the enclave has no room for the {} bytes of {name}",
            secret.len()
        ),
        _ => {
            let doubt = format!(
                "{address} did not confirm the secret; check that it expects this owner, and has room"
            );
            heard.and(sent).context(doubt.clone())?;
            bail!(doubt)
        }
    }
}
