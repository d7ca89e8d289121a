//! `cleave verify`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use base64ct::{Base64, Encoding};
use cleave_verify::{Digest, Enclave, Platform};

use super::{Shown, Trust, caller};
use crate::cloud::statement::Statement;
use crate::terminal;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Options {
    #[command(flatten)]
    trust: Trust,
    /// Check the enclave that serves TLS there
    #[arg(long, value_name = "HOST:PORT", group = "subject")]
    connect: Option<String>,
    /// It is a cloud function of this owner's: check its whole group, each member by the policy
    #[arg(long, value_name = "HEX", requires = "connect")]
    group_of: Option<Digest>,
    /// The key to ask it with, if not anyone may call
    #[arg(long, value_name = "FILE", requires = "group_of")]
    caller: Option<PathBuf>,
    /// The 32 bytes that `cleave_evidence` must have been given, in hexadecimal
    #[arg(long, value_name = "HEX", conflicts_with = "connect")]
    data: Option<Digest>,
    /// A quote, a platform's statement, or an enclave's certificate
    #[arg(group = "subject")]
    evidence: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some((address, owner)) = options.connect.as_ref().zip(options.group_of) {
        return check_group(options, address, owner);
    }
    let (enclave, key) = match (&options.connect, &options.evidence) {
        (Some(address), _) => options
            .trust
            .connect(address, None)
            .map(|(_, enclave, key)| (enclave, Some(key)))?,
        (None, path) => check_file(options, path.as_deref().context("name some evidence")?)?,
    };
    terminal::print(&describe(&enclave, key))
}

fn check_group(options: &Options, address: &str, owner: Digest) -> Result<()> {
    let verifier = options.trust.group_verifier()?;
    let (policy, caller) = (
        verifier.policy.clone(),
        options.caller.as_deref().map(caller::read),
    );
    let (mut connection, enclave, key) = super::connect(verifier, address, caller.transpose()?)?;
    let fetched = Statement::fetch(&mut connection, &enclave, &owner.0, &policy);
    let (statement, function) = fetched.with_context(|| format!("{address} is refused"))?;
    let (own, group) = (describe(&enclave, Some(key)), statement.describe()?);
    terminal::print(&format!(
        "{own}\nfunction = {function:?}\n{}",
        group.trim_end()
    ))
}

fn check_file(options: &Options, path: &Path) -> Result<(Enclave, Option<Digest>)> {
    let verifier = options.trust.verifier()?;
    let verdict = match (Shown::read(path)?, options.data) {
        (Shown::Certificate(_), Some(_)) => {
            bail!("a certificate vouches for its key alone; leave out --data")
        }
        (Shown::Certificate(bytes), None) => verifier
            .certificate(&bytes)
            .map(|(enclave, key)| (enclave, Some(key))),
        (Shown::Evidence(bytes), Some(data)) => {
            verifier.evidence_for(&bytes, &data.0).map(|it| (it, None))
        }
        (Shown::Evidence(bytes), None) => verifier.evidence(&bytes).map(|it| (it, None)),
    };
    verdict.with_context(|| format!("{} is refused", path.display()))
}

/// In TOML.
fn describe(enclave: &Enclave, key: Option<Digest>) -> String {
    let Enclave {
        measurement,
        signer,
        product,
        version,
        is_debug,
        ..
    } = enclave;
    let platform = match &enclave.platform {
        Platform::Sgx { state, advisories } => {
            format!("backend = \"sgx\"\nstate = {state:?}\nadvisories = {advisories:?}")
        }
        Platform::Process(key) => format!("backend = \"process\"\nplatform = \"{key}\""),
    };
    let vouched = match key {
        Some(key) => format!("pinned_key = \"sha256//{}\"", Base64::encode_string(&key.0)),
        None => format!("data = \"{}\"", hex::encode(enclave.data)),
    };
    format!(
        "# Accepted\n{platform}\nmeasurement = \"{measurement}\"\nsigner = \"{signer}\"\nproduct = {product}\nsecurity_version = {version}\ndebug = {is_debug}\n{vouched}"
    )
}
