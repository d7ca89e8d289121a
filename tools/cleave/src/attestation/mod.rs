//! `cleave verify`, `cleave provision` and `cleave collateral`.

pub mod caller;
pub mod collateral;
pub mod http;
pub mod provision;
pub mod verify;

use std::net::{TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow};
use cleave_verify::{Caller, ConnectionError, Digest, Enclave, Policy, Stream, Verifier};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::identity::keys::{data_folder, tidy_pem};
use crate::source_text;

const PATIENCE: Duration = Duration::from_secs(30);
const MOST_BYTES: u64 = 1 << 20;
const SERVICE_FOLDER: &str = "/var/lib/cleave";

/// A connection, its enclave, and the hash of that one's key.
type Verified = (Stream<TcpStream>, Enclave, Digest);

#[derive(clap::Args)]
pub struct Clock {
    /// Judge collateral at this time in UTC, such as 2027-01-31T12:00:00Z, in place of now
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_rfc3339_weak)]
    at: Option<SystemTime>,
}

impl Clock {
    fn verifier(&self, policy: Policy, collateral: Option<&Path>) -> Result<Verifier> {
        let collateral =
            collateral.map(|path| parsed(path, |text| Ok(serde_json::from_str(text)?)));
        Ok(Verifier {
            policy,
            collateral: collateral.transpose()?,
            now: self.now()?,
        })
    }

    fn now(&self) -> Result<u64> {
        Ok(self
            .at
            .unwrap_or_else(SystemTime::now)
            .duration_since(UNIX_EPOCH)?
            .as_secs())
    }
}

#[derive(clap::Args)]
pub struct Trust {
    /// Which enclaves and platforms to trust
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// For a quote: what `cleave collateral fetch` wrote
    #[arg(long, value_name = "FILE")]
    collateral: Option<PathBuf>,
    #[command(flatten)]
    clock: Clock,
}

impl Trust {
    pub fn verifier(&self) -> Result<Verifier> {
        self.verifier_with(None, None)
    }

    /// With other files in place of its own.
    pub fn verifier_with(
        &self,
        policy: Option<&Path>,
        collateral: Option<&Path>,
    ) -> Result<Verifier> {
        let policy = parsed(policy.unwrap_or(&self.policy), |text| {
            Ok(Policy::parse(text, this_machine())?)
        })?;
        self.clock
            .verifier(policy, collateral.or(self.collateral.as_deref()))
    }

    /// Its policy need not name an enclave, since a group's statement does.
    fn group_verifier(&self) -> Result<Verifier> {
        let policy = parsed(&self.policy, |text| {
            Ok(Policy::parse_for_group(text, this_machine())?)
        })?;
        self.clock.verifier(policy, self.collateral.as_deref())
    }

    fn connect(&self, address: &str, caller: Option<Caller>) -> Result<Verified> {
        connect(self.verifier()?, address, caller)
    }

    /// The enclave is the server of TLS, whichever side has made the connection.
    pub fn greet(
        &self,
        wire: TcpStream,
        address: &str,
        caller: Option<Caller>,
    ) -> Result<Verified> {
        greet(self.verifier()?, wire, address, caller)
    }
}

/// For the text of a policy that need not name an enclave.
pub fn group_verifier(policy: &str, collateral: Option<&Path>) -> Result<Verifier> {
    Clock { at: None }.verifier(Policy::parse_for_group(policy, this_machine())?, collateral)
}

pub fn connect(verifier: Verifier, address: &str, caller: Option<Caller>) -> Result<Verified> {
    let wire = dial(address).with_context(|| format!("cannot connect to {address}"))?;
    greet(verifier, wire, address, caller)
}

fn greet(
    verifier: Verifier,
    wire: TcpStream,
    address: &str,
    caller: Option<Caller>,
) -> Result<Verified> {
    cleave_verify::connect(verifier, wire, caller).map_err(|error| match error {
        ConnectionError::Refused(refusal) => {
            anyhow!(refusal).context(format!("{address} is refused"))
        }
        ConnectionError::Caller(error) => anyhow!(error).context("cannot use the caller's key"),
        ConnectionError::Handshake(error) => {
            anyhow!(error).context(format!("no TLS 1.3 handshake with {address}"))
        }
    })
}

fn dial(address: &str) -> Result<TcpStream> {
    let mut wire = Err(std::io::ErrorKind::AddrNotAvailable.into());
    for address in address
        .to_socket_addrs()
        .context("expected a known HOST:PORT")?
    {
        wire = wire.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
    }
    prepare(wire?)
}

pub fn prepare(wire: TcpStream) -> Result<TcpStream> {
    wire.set_nodelay(true)?;
    wire.set_read_timeout(Some(PATIENCE))?;
    wire.set_write_timeout(Some(PATIENCE))?;
    Ok(wire)
}

/// The public key of the platform service, or without one that of this user's platform.
pub fn this_machine() -> Option<Digest> {
    let folders = [SERVICE_FOLDER.into()].into_iter().chain(data_folder());
    let key = |folder: PathBuf| read(&folder.join("platform-key.pub")).ok()?.try_into().ok();
    folders.filter_map(key).map(Digest).next()
}

fn parsed<T>(path: &Path, parse: impl Fn(&str) -> Result<T>) -> Result<T> {
    let outcome = source_text::read_text(path).and_then(|text| parse(&text));
    outcome.with_context(|| format!("cannot use {}", path.display()))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    source_text::read_at_most(path, MOST_BYTES)
        .with_context(|| format!("cannot read {}", path.display()))
}

/// What is in a file that a user has named as evidence.
enum Shown {
    Certificate(Vec<u8>),
    Evidence(Vec<u8>),
}

impl Shown {
    fn read(path: &Path) -> Result<Self> {
        const DER_SEQUENCE: u8 = 0x30;
        let bytes = read(path)?;
        let text = tidy_pem(&source_text::decode(&bytes).unwrap_or_default());
        Ok(match CertificateDer::from_pem_slice(text.as_bytes()) {
            // A quote has its platform's certificates in it, in PEM, but is no text.
            Ok(certificate) if !text.contains('\0') => Self::Certificate(certificate.to_vec()),
            _ if bytes.first() == Some(&DER_SEQUENCE) => Self::Certificate(bytes),
            _ => Self::Evidence(bytes),
        })
    }
}
