//! The file of a caller: a P-256 key and a certificate for it, in PEM, as curl and OpenSSL take them.

use std::path::Path;

use anyhow::{Context, Result};
use cleave_tls::certificate::{key_info, plain};
use cleave_verify::Caller;
use p256::ecdsa::SigningKey;
use p256::elliptic_curve::Generate;
use p256::pkcs8::der::pem;
use p256::pkcs8::{EncodePrivateKey, LineEnding};
use rustls::pki_types::pem::PemObject;
use sha2::{Digest, Sha256};

use crate::identity::keys;

/// Returns the file's text, and the hash of its key.
pub fn generate() -> Result<(String, [u8; 32])> {
    let key = SigningKey::try_generate()?;
    let certificate = pem::encode_string("CERTIFICATE", LineEnding::LF, &plain(&key))?;
    let hash = Sha256::digest(key_info(key.verifying_key()));

    let text = format!("{}{certificate}", *key.to_pkcs8_pem(LineEnding::LF)?);
    Ok((text, hash.into()))
}

pub fn read(path: &Path) -> Result<Caller> {
    let text = keys::pem(path)?;
    let lacks = |part| {
        format!(
            "{} has no {part}; make a caller with `cleave keygen --caller`",
            path.display()
        )
    };
    Ok(Caller {
        key: PemObject::from_pem_slice(text.as_bytes())
            .ok()
            .with_context(|| lacks("private key"))?,
        certificate: PemObject::from_pem_slice(text.as_bytes())
            .ok()
            .with_context(|| lacks("certificate"))?,
    })
}
