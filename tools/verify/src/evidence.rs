//! Whether evidence is authentic, and what it says.

use cleave_boundary::evidence::Statement;
use dcap_qvl::quote::Quote;
use dcap_qvl::verify::QuoteVerifier;
use ed25519_dalek::VerifyingKey;
use sgx_isa::{AttributesFlags, Report};

use crate::{Collateral, Digest, Refusal, certificate};

/// Where a quote has the body of the enclave's report.
const REPORT_BODY: std::ops::Range<usize> = 48..432;

/// What has vouched for an enclave.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    /// An Intel processor.
    Sgx {
        /// Intel's name for how well it is patched.
        state: String,
        /// Those of Intel's that apply.
        advisories: Vec<String>,
    },
    /// Whoever has this key.
    Process(Digest),
}

/// What authentic evidence says.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as in a policy")]
pub struct Enclave {
    pub platform: Platform,
    pub measurement: Digest,
    pub signer: Digest,
    pub product: u16,
    pub version: u16,
    pub is_debug: bool,
    pub data: [u8; 64],
}

/// Checks the signatures alone. That says nothing of whether the enclave is one to trust.
pub fn authenticate(
    evidence: &[u8],
    collateral: Option<&Collateral>,
    now: u64,
) -> Result<Enclave, Refusal> {
    if evidence.starts_with(&Statement::MAGIC) {
        return from_statement(evidence);
    }
    parse_quote(evidence)?;
    // The policy decides about debug enclaves, for both kinds of evidence.
    let verifier = QuoteVerifier::new_prod().allow_debug(true);
    let verified = verifier.verify(evidence, collateral.ok_or(Refusal::NoCollateral)?, now);
    let verified = verified.map_err(|error| {
        // The library's errors have no types.
        let text = format!("{error:#}");
        let is_about_time = ["expired", "in the future", "notvalidyet"]
            .iter()
            .any(|it| text.to_lowercase().contains(it));
        if is_about_time {
            Refusal::Expired(text)
        } else {
            Refusal::Forged(text)
        }
    })?;
    let platform = Platform::Sgx {
        state: verified.status,
        advisories: verified.advisory_ids,
    };
    Ok(described(&evidence[REPORT_BODY], platform))
}

fn parse_quote(evidence: &[u8]) -> Result<Quote, Refusal> {
    let quote = Quote::parse(evidence)
        .ok()
        .filter(|quote| quote.report.is_sgx());
    quote.ok_or(Refusal::Malformed(
        "it is neither an SGX quote nor a platform's statement",
    ))
}

fn from_statement(evidence: &[u8]) -> Result<Enclave, Refusal> {
    let statement: Statement = bytemuck::try_pod_read_unaligned(evidence)
        .map_err(|_| Refusal::Malformed("the statement has the wrong size"))?;
    let enclave = described(
        &statement.identity,
        Platform::Process(Digest(statement.platform)),
    );
    let check = |key: &[u8], signed, signature, whose| {
        let checked = VerifyingKey::try_from(key)
            .and_then(|key| key.verify_strict(signed, &From::from(signature)));
        checked.map_err(|_| Refusal::Forged(format!("the {whose}'s signature is wrong")))
    };
    check(
        &statement.platform,
        statement.signed_by_platform(),
        statement.platform_signature,
        "platform",
    )?;
    check(
        &enclave.data[..32],
        statement.signed_by_enclave(),
        statement.signature,
        "enclave",
    )?;
    Ok(Enclave {
        data: statement.data,
        ..enclave
    })
}

fn described(body: &[u8], platform: Platform) -> Enclave {
    let mut padded = body.to_vec();
    padded.resize(Report::UNPADDED_SIZE, 0);
    let report = Report::try_copy_from(&padded).expect("it has a report's size");
    Enclave {
        platform,
        measurement: Digest(report.mrenclave),
        signer: Digest(report.mrsigner),
        product: report.isvprodid,
        version: report.isvsvn,
        is_debug: report.attributes.flags.contains(AttributesFlags::DEBUG),
        data: report.reportdata,
    }
}

/// The evidence in a certificate, unchecked, or else these very bytes.
pub fn quote_in(bytes: &[u8]) -> Vec<u8> {
    certificate::Parts::of(bytes).map_or_else(|_| bytes.into(), |parts| parts.evidence)
}

/// Which collateral a quote needs.
pub struct PlatformFamily {
    /// In hexadecimal.
    pub fmspc: String,
    /// `processor` or `platform`.
    pub authority: String,
}

impl PlatformFamily {
    /// It does not check the quote.
    pub fn of(quote: &[u8]) -> Result<Self, Refusal> {
        let quote = parse_quote(quote)?;
        let found = dcap_qvl::intel::quote_fmspc(&quote)
            .ok()
            .zip(dcap_qvl::intel::quote_ca(&quote).ok());
        let (fmspc, authority) = found.ok_or(Refusal::Malformed(
            "the quote has no certificate of its platform",
        ))?;
        Ok(Self {
            fmspc: hex::encode_upper(fmspc),
            authority: authority.as_id_str().into(),
        })
    }
}
