//! `cleave collateral fetch`: a client of version 4 of Intel's PCS, and of a PCCS.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cleave_verify::{Collateral, PlatformFamily};
use serde_json::value::RawValue;
use ureq::http::Response;
use ureq::tls::{Certificate, TlsConfig};

use super::{Clock, MOST_BYTES, PATIENCE, Shown};
use crate::draft;
use crate::identity::keys;

const PCS: &str = "https://api.trustedservices.intel.com";
/// The PCS does not serve the root's revocation list itself.
const ROOT_LIST: &str = "https://certificates.trustedservices.intel.com/IntelSGXRootCA.der";
const API: &str = "/sgx/certification/v4";

#[derive(clap::Subcommand)]
pub enum Action {
    /// Get what is needed to verify a machine's quotes offline
    Fetch(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// A PCCS, in place of Intel's service
    #[arg(long, value_name = "URL", default_value = PCS)]
    from: String,
    /// Trust this certificate for the service's TLS, and no other
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// It is replaced only by collateral that verifies the quote
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    clock: Clock,
    /// A quote or an enclave's certificate from that machine
    evidence: PathBuf,
}

pub fn run(Action::Fetch(options): &Action) -> Result<()> {
    let (Shown::Certificate(bytes) | Shown::Evidence(bytes)) = Shown::read(&options.evidence)?;
    let quote = cleave_verify::quote_in(&bytes);
    let family = PlatformFamily::of(&quote)
        .with_context(|| format!("{} has no quote", options.evidence.display()))?;
    let collateral = Service::new(options)?.collateral(&family)?;
    cleave_verify::authenticate(&quote, Some(&collateral), options.clock.now()?)
        .with_context(|| format!("what {} gave does not verify the quote", options.from))?;
    let write = || -> Result<()> {
        let file = draft::beside(&options.output, &serde_json::to_vec_pretty(&collateral)?)?;
        file.as_file()
            .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        Ok(file.persist(&options.output).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", options.output.display()))
}

struct Service {
    agent: ureq::Agent,
    origin: String,
}

/// A JSON document, as the very bytes that were signed.
struct Signed {
    text: String,
    signature: Vec<u8>,
    issuers: String,
}

impl Service {
    fn new(options: &Options) -> Result<Self> {
        let provider = cleave_verify::provider();
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into());
        if let Some(path) = &options.ca {
            let root = Certificate::from_pem(keys::pem(path)?.as_bytes());
            tls = tls.root_certs(
                [root.with_context(|| format!("cannot use {}", path.display()))?].into(),
            );
        }
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(PATIENCE))
            .tls_config(tls.build());
        let origin = options
            .from
            .trim_end_matches('/')
            .trim_end_matches(API)
            .into();
        Ok(Self {
            agent: config.build().into(),
            origin,
        })
    }

    fn collateral(&self, family: &PlatformFamily) -> Result<Collateral> {
        let list = self.get(&format!("pckcrl?ca={}&encoding=der", family.authority))?;
        let levels = self.signed(
            &format!("tcb?fmspc={}", family.fmspc),
            "tcbInfo",
            "TCB-Info-Issuer-Chain",
        )?;
        let quoter = self.signed(
            "qe/identity",
            "enclaveIdentity",
            "SGX-Enclave-Identity-Issuer-Chain",
        )?;
        let root_ca_crl = match &*self.origin {
            PCS => self.get_url(ROOT_LIST)?.into_body(),
            _ => hex::decode(self.get("rootcacrl")?.body().trim_ascii())
                .context("the answer to rootcacrl is not hexadecimal")?,
        };
        Ok(Collateral {
            pck_crl_issuer_chain: issuers(&list, "SGX-PCK-CRL-Issuer-Chain")?,
            root_ca_crl,
            pck_crl: list.into_body(),
            tcb_info_issuer_chain: levels.issuers,
            tcb_info: levels.text,
            tcb_info_signature: levels.signature,
            qe_identity_issuer_chain: quoter.issuers,
            qe_identity: quoter.text,
            qe_identity_signature: quoter.signature,
            pck_certificate_chain: None,
        })
    }

    fn signed(&self, resource: &str, field: &str, header: &str) -> Result<Signed> {
        let answer = self.get(resource)?;
        let parts = || {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_slice(answer.body()).ok()?;
            let signature = hex::decode(fields.get("signature")?.get().trim_matches('"')).ok()?;
            Some((fields.get(field)?.get().into(), signature))
        };
        let (text, signature) =
            parts().with_context(|| format!("the answer to {resource} is not a signed {field}"))?;
        Ok(Signed {
            text,
            signature,
            issuers: issuers(&answer, header)?,
        })
    }

    fn get(&self, resource: &str) -> Result<Response<Vec<u8>>> {
        self.get_url(&format!("{}{API}/{resource}", self.origin))
    }

    fn get_url(&self, url: &str) -> Result<Response<Vec<u8>>> {
        let answer = self.agent.get(url).call().and_then(|answer| {
            let (head, body) = answer.into_parts();
            Ok(Response::from_parts(
                head,
                body.into_with_config().limit(MOST_BYTES).read_to_vec()?,
            ))
        });
        answer.with_context(|| format!("cannot get {url}"))
    }
}

fn issuers(answer: &Response<Vec<u8>>, header: &str) -> Result<String> {
    let value = answer
        .headers()
        .get(header)
        .with_context(|| format!("the service sent no {header}"))?;
    Ok(percent_encoding::percent_decode(value.as_bytes())
        .decode_utf8()?
        .into())
}
