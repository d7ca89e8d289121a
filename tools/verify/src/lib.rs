//! Checks an enclave's evidence against a policy. It uses neither the network nor the clock, except
//! that [`connect`] talks on the stream that it is given.

mod certificate;
mod connection;
mod evidence;
mod policy;

use cleave_boundary::evidence::PROGRAMS_OWN;
pub use dcap_qvl::QuoteCollateralV3 as Collateral;

pub use self::connection::{Caller, ConnectionError, Stream, connect, provider};
pub use self::evidence::{Enclave, Platform, PlatformFamily, authenticate, quote_in};
pub use self::policy::{Digest, Policy, PolicyError};

/// Why an enclave is not to be trusted.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Refusal {
    #[error("this is not evidence: {0}")]
    Malformed(&'static str),
    #[error("the evidence is not authentic: {0}")]
    Forged(String),
    #[error("a quote needs Intel's collateral; get it with `cleave collateral fetch`")]
    NoCollateral,
    #[error(
        "the collateral has expired, or is not valid yet ({0}); check the clock, and run `cleave collateral fetch`"
    )]
    Expired(String),
    #[error("the platform's state is {0}, which `states` does not list")]
    State(String),
    #[error("the platform is affected by {0}, which `advisories` does not list")]
    Advisory(String),
    #[error(
        "the enclave is a process, which root can read, on platform {0}; `process_platforms` does not list that"
    )]
    Process(Digest),
    #[error("it is a debug enclave, which keeps no secret")]
    Debug,
    #[error("it is a development build; build it with --release, or set `allow_development`")]
    Development,
    #[error("its measurement is {0}, which the policy does not list")]
    Measurement(Digest),
    #[error("its signer is {0}, which is not the policy's")]
    Signer(Digest),
    #[error("it is product {0}, which is not the policy's")]
    Product(u16),
    #[error("its security version is {0}, which is below `minimum_version`")]
    Version(u16),
    #[error("the evidence is for another key than the certificate's, as from a relay")]
    OtherKey,
    #[error("the evidence vouches for other data")]
    OtherData,
}

/// What evidence is judged by.
#[derive(Clone, Debug)]
pub struct Verifier {
    /// Which enclaves and platforms to trust.
    pub policy: Policy,
    /// Only quotes need it.
    pub collateral: Option<Collateral>,
    /// Seconds since 1970.
    pub now: u64,
}

impl Verifier {
    /// Whatever it vouches for. Anyone who has seen such evidence can show it again.
    pub fn evidence(&self, evidence: &[u8]) -> Result<Enclave, Refusal> {
        let enclave = authenticate(evidence, self.collateral.as_ref(), self.now)?;
        self.policy.check(&enclave)?;
        Ok(enclave)
    }

    /// What `cleave_evidence` made of `data`.
    pub fn evidence_for(&self, evidence: &[u8], data: &[u8; 32]) -> Result<Enclave, Refusal> {
        let enclave = self.evidence(evidence)?;
        let is_for_data = enclave.data == [*data, *PROGRAMS_OWN].as_flattened();
        is_for_data.then_some(enclave).ok_or(Refusal::OtherData)
    }

    /// One in DER. Also returns the hash of its key, which only the enclave has.
    pub fn certificate(&self, certificate: &[u8]) -> Result<(Enclave, Digest), Refusal> {
        let parts = certificate::Parts::of(certificate)?;
        let enclave = self.evidence(&parts.evidence)?;
        parts.check_binding(&enclave)?;
        Ok((enclave, parts.key_hash))
    }
}
