//! `cleave witness`: keeps the records of stores, for the enclaves that a policy accepts.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use cleave_boundary::PAGE;
use cleave_boundary::witness::{self, Record, Reply, Request};

use crate::attestation::{Trust, caller, prepare};
use crate::terminal;

const MOST_CONNECTIONS: usize = 512;

/// An enclave connects again when it next needs to.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

const EIO: u32 = 5;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    trust: Trust,
    /// From `cleave keygen --witness`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Where to keep the records. Stores are lost with them
    #[arg(long, value_name = "FOLDER")]
    records: PathBuf,
    /// Where to wait for enclaves
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7443")]
    listen: String,
}

pub fn run(options: &Options) -> Result<()> {
    // These are read again for each connection, so that they can be renewed.
    options.trust.verifier()?;
    caller::read(&options.key)?;
    let folder = &options.records;
    let made = std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder);
    made.with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let listener = TcpListener::bind(&options.listen)
        .with_context(|| format!("cannot listen on {}", options.listen))?;
    terminal::print(&format!("Listening on {}", listener.local_addr()?))?;

    let connections = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        loop {
            let Ok((wire, peer)) = listener.accept() else {
                std::thread::sleep(Duration::from_millis(100));
                continue;
            };
            if connections.load(Relaxed) >= MOST_CONNECTIONS {
                complain(&format!(
                    "{peer} is turned away: there are {MOST_CONNECTIONS} connections"
                ));
                continue;
            }
            connections.fetch_add(1, Relaxed);
            scope.spawn(move || {
                if let Err(error) = serve(options, wire, &peer.to_string()) {
                    complain(&format!("{error:#}"));
                }
                connections.fetch_sub(1, Relaxed);
            });
        }
    })
}

fn complain(text: &str) {
    terminal::show(format!("cleave: {}\n", terminal::printable(text)).as_bytes());
}

fn serve(options: &Options, wire: TcpStream, peer: &str) -> Result<()> {
    let own_key = Some(caller::read(&options.key)?);
    let (mut stream, enclave, _) = options.trust.greet(prepare(wire)?, peer, own_key)?;
    stream.sock.set_read_timeout(Some(LONGEST_SILENCE))?;
    let mut request = Request::zeroed();
    while stream.read_exact(bytes_of_mut(&mut request)).is_ok() {
        let name = witness::name(
            enclave.signer.0,
            enclave.product,
            enclave.is_debug,
            &request.store,
        );
        let path = options.records.join(name.to_string());
        let reply = answer(&path, enclave.version, &request.proposed).unwrap_or_else(|error| {
            complain(&format!("cannot use {}: {error}", path.display()));
            Reply::refusal(errno(&error))
        });
        stream
            .write_all(bytes_of(&reply))
            .and_then(|()| stream.flush())
            .with_context(|| format!("cannot answer {peer}"))?;
    }
    Ok(())
}

/// An enclave takes some numbers for a verdict, so a full disk is the only cause that it is told.
fn errno(error: &io::Error) -> u32 {
    let full = error
        .raw_os_error()
        .filter(|_| error.kind() == ErrorKind::StorageFull);
    full.map_or(EIO, i32::cast_unsigned)
}

struct RecordFile {
    file: File,
    bytes: [u8; PAGE],
    /// What the disk has.
    durable: [u8; PAGE],
}

impl witness::Page for RecordFile {
    fn bytes(&mut self) -> &mut [u8; PAGE] {
        &mut self.bytes
    }

    fn sync(&mut self) -> Result<(), u32> {
        let written = self
            .file
            .write_all_at(&self.bytes, 0)
            .and_then(|()| self.file.sync_data());
        written
            .map(|()| self.durable = self.bytes)
            .map_err(|error| errno(&error))
    }
}

fn answer(path: &Path, version: u16, proposed: &Record) -> io::Result<Reply> {
    let mut opening = File::options();
    opening
        .read(true)
        .write(true)
        .create(proposed.serial != 0)
        .mode(0o600);
    let file = match opening.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && proposed.serial == 0 => {
            return Ok(Reply::zeroed());
        }
        opened => opened?,
    };
    file.lock()?;
    let mut bytes = [0; PAGE];
    if file.metadata()?.len() == 0 {
        file.set_len(PAGE as u64)?;
        File::open(path.parent().unwrap_or(path))?.sync_all()?;
    }
    file.read_exact_at(&mut bytes, 0)?;
    let mut page = RecordFile {
        file,
        bytes,
        durable: bytes,
    };
    let reply = witness::answer(&mut page, version, proposed);
    if page.bytes != page.durable
        && let Err(errno) = witness::Page::sync(&mut page)
    {
        return Ok(Reply::refusal(errno));
    }
    Ok(reply)
}
