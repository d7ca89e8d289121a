//! The evidence in a certificate. `cleave_tls::certificate` gives the format.

use cleave_tls::certificate::{EVIDENCE, KEY_CLAIM, QUOTE_TAG, SHA_256, STATEMENT_TAG, data_for};
use minicbor::Decoder;
use sha2::{Digest as _, Sha256};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use crate::{Digest, Enclave, Refusal};

pub struct Parts {
    pub evidence: Vec<u8>,
    claims: Vec<u8>,
    pub key_hash: Digest,
}

impl Parts {
    pub fn of(certificate: &[u8]) -> Result<Self, Refusal> {
        const DAMAGED: Refusal = Refusal::Malformed("the certificate is damaged");
        let certificate = Certificate::from_der(certificate).map_err(|_| DAMAGED)?;
        let body = certificate.tbs_certificate();
        let key = body
            .subject_public_key_info()
            .to_der()
            .map_err(|_| DAMAGED)?;
        let mut extensions = body.extensions().into_iter().flatten();
        let extension = extensions
            .find(|it| it.extn_id == EVIDENCE)
            .ok_or(Refusal::Malformed("the certificate has none in it"))?;
        let (evidence, claims) = split(extension.extn_value.as_bytes()).ok_or(DAMAGED)?;
        Ok(Self {
            evidence: evidence.into(),
            claims: claims.into(),
            key_hash: Digest(Sha256::digest(key).into()),
        })
    }

    pub fn check_binding(&self, enclave: &Enclave) -> Result<(), Refusal> {
        let is_bound = enclave.data == data_for(&self.claims)
            && claimed_key(&self.claims) == Some(&self.key_hash.0);
        is_bound.then_some(()).ok_or(Refusal::OtherKey)
    }
}

fn split(extension: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut decoder = Decoder::new(extension);
    let is_known = [QUOTE_TAG, STATEMENT_TAG].contains(&decoder.tag().ok()?.as_u64());
    (is_known && decoder.array().ok()? == Some(2)).then_some(())?;
    decoder.bytes().ok().zip(decoder.bytes().ok())
}

fn claimed_key(claims: &[u8]) -> Option<&[u8]> {
    let mut decoder = Decoder::new(claims);
    for _ in 0..decoder.map().ok()?? {
        let (name, value) = (decoder.str().ok()?, decoder.bytes().ok()?);
        if name == KEY_CLAIM {
            let mut entry = Decoder::new(value);
            (entry.array().ok()? == Some(2) && entry.u8().ok()? == SHA_256).then_some(())?;
            return entry.bytes().ok();
        }
    }
    None
}
