//! Secrets that are sealed, so that the host can keep them.
//!
//! Each function runs in the enclave `C`, and releases whether it failed, and why. A blob opens
//! only with the `label` that it was sealed with. If `keys` is empty it is under the machine's key.
//! Otherwise the first of them seals, and each unseals the blobs that have its id.
//!
//! In a plain build each fails with [`Error::NOT_PARTITIONED`].

use std::ffi::CStr;

use crate::markers::place;
use crate::runtime::{cleave_reseal, cleave_seal, cleave_unseal, release_outcome};
use crate::{Color, Error, classify, declassify};

/// A blob is this much longer than its secret, which has up to 4 GiB.
pub const OVERHEAD: usize = 164;

/// A key that works on any machine. `cleave keygen --application` writes one.
#[derive(Clone)]
#[repr(C)]
pub struct ApplicationKey {
    /// Each blob names the key that it is under by this.
    pub id: u32,
    /// The key itself.
    pub key: [u8; 32],
}

impl ApplicationKey {
    /// `bytes` are those of the key's file.
    pub fn from_bytes(bytes: &[u8; 36]) -> Self {
        let [a, b, c, d, key @ ..] = *bytes;
        let id = u32::from_le_bytes([a, b, c, d]);
        Self { id, key }
    }
}

/// Seals `secret`, and releases the blob. That shows the secret's length.
#[inline(always)]
pub fn seal<C: Color>(
    secret: &[u8],
    label: &CStr,
    keys: &[ApplicationKey],
) -> Result<Vec<u8>, Error> {
    let capacity = secret.len() + OVERHEAD;
    let mut blob = vec![0; capacity];
    // SAFETY: each pointer has its slice's length beside it, and the label ends in a NUL.
    let size = unsafe {
        cleave_seal(
            place::<u8, C>(blob.as_mut_ptr()),
            capacity,
            secret.as_ptr(),
            secret.len(),
            label.as_ptr(),
            keys.as_ptr(),
            keys.len(),
        )
    };
    release_outcome(size < 0)?;
    Ok(declassify(blob))
}

/// Opens a `blob` of the host's. `secret` is replaced only if that succeeds.
///
/// Nothing notices if the host brings back an old blob.
// A `Result` that held the secret would itself be secret, and so of no use to the host.
#[inline(always)]
pub fn unseal<C: Color>(
    secret: &mut Vec<u8>,
    blob: &[u8],
    label: &CStr,
    keys: &[ApplicationKey],
) -> Result<(), Error> {
    let blob = classify(blob);
    let mut opened = vec![0; blob.len()];
    // SAFETY: each pointer has its slice's length beside it, and the label ends in a NUL.
    let size = unsafe {
        cleave_unseal(
            place::<u8, C>(opened.as_mut_ptr()),
            opened.len(),
            blob.as_ptr(),
            blob.len(),
            label.as_ptr(),
            keys.as_ptr(),
            keys.len(),
        )
    };
    release_outcome(size < 0)?;
    opened.truncate(size.cast_unsigned());
    *secret = opened;
    Ok(())
}

/// Seals a `blob` of the host's again, under the latest key and security version.
#[inline(always)]
pub fn reseal<C: Color>(
    blob: &[u8],
    label: &CStr,
    keys: &[ApplicationKey],
) -> Result<Vec<u8>, Error> {
    let mut blob = classify(blob);
    // SAFETY: each pointer has its slice's length beside it, and the label ends in a NUL.
    let status = unsafe {
        cleave_reseal(
            place::<u8, C>(blob.as_mut_ptr()),
            blob.len(),
            label.as_ptr(),
            keys.as_ptr(),
            keys.len(),
        )
    };
    release_outcome(status < 0)?;
    Ok(declassify(blob))
}
