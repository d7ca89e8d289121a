//! `cleave store`, `cleave witness`, `cleave seal` and `cleave unseal`.

pub mod blobs;
pub mod transfer;
pub mod witness;

use std::path::Path;

use anyhow::{Context, Result};
use cleave_store::Key;
use p256::pkcs8::LineEnding;
use p256::pkcs8::der::pem;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;

/// What comes before an X25519 key in PKCS #8 (RFC 8410).
const X25519: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x6e\x04\x22\x04\x20";

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).context("cannot get random bytes")?;
    Ok(bytes)
}

/// Returns the file's text, and the line for `cleave.toml`.
pub fn new_recovery_key() -> Result<(String, String)> {
    let secret = random()?;
    let text = pem::encode_string("PRIVATE KEY", LineEnding::LF, &[X25519, &secret].concat())?;
    let public = hex::encode(cleave_store::transfer::public_key(&secret));
    Ok((text, format!("recovery_key = \"{public}\"")))
}

fn read_recovery_key(path: &Path) -> Result<Key> {
    let der = PrivatePkcs8KeyDer::from_pem_slice(crate::identity::keys::pem(path)?.as_bytes());
    let key = der
        .ok()
        .and_then(|it| it.secret_pkcs8_der().strip_prefix(X25519)?.try_into().ok());
    key.with_context(|| {
        format!(
            "{} has no X25519 key; make one with `cleave keygen --recovery`",
            path.display()
        )
    })
}
