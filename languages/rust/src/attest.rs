//! An enclave's evidence and sealing keys.
//!
//! Each function runs in the enclave `C`, and releases whether it failed, and why. In a plain build
//! each fails with [`Error::NOT_PARTITIONED`].

use crate::markers::place;
use crate::runtime::{self, release_outcome};
use crate::{Color, Error, classify, declassify};

const MAX_EVIDENCE: usize = 16384;

/// Who can get a sealing key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// This signer's product, at this security version or a later one.
    ThisProduct = 1,
    /// Only this measurement.
    ThisBuild = 2,
}

/// Names a sealing key, and is not secret. Store it beside what the key protects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyId(pub [u8; 52]);

/// Releases evidence that this enclave vouches for `data`, for `cleave verify` to check.
///
/// The host gets the quote, so this releases `data` too. Classify a challenge of the host's first.
#[inline(always)]
pub fn evidence<C: Color>(data: &[u8; 32]) -> Result<Vec<u8>, Error> {
    // The host sees these bytes even if the call fails, so the checker must count a release.
    declassify(data);
    let mut evidence = vec![0; MAX_EVIDENCE];
    let start = place::<u8, C>(evidence.as_mut_ptr());
    // SAFETY: the buffer has that capacity, and the data has the 32 bytes that are read.
    let size = unsafe { runtime::__cleave_evidence(start, MAX_EVIDENCE, data.as_ptr()) };
    release_outcome(size < 0)?;
    evidence.truncate(size.cast_unsigned());
    Ok(declassify(evidence))
}

/// Makes a `key` to seal new data with, and releases its id.
#[inline(always)]
pub fn new_sealing_key<C: Color>(key: &mut [u8; 32], binding: Binding) -> Result<KeyId, Error> {
    let mut id = runtime::KeyId([0; _]);
    // SAFETY: the id has the layout of C's, and is ours to write.
    let status = unsafe { runtime::cleave_new_key_id(place::<_, C>(&mut id), binding as _) };
    release_outcome(status < 0)?;
    derive::<C>(key, &id)?;
    Ok(KeyId(declassify(&id.0)))
}

/// Finds the `key` that an `id` of the host's names: the same one, in any run on this machine.
///
/// The host can name an older version's key, so use this one only to open data.
#[inline(always)]
pub fn sealing_key<C: Color>(key: &mut [u8; 32], id: &KeyId) -> Result<(), Error> {
    derive::<C>(key, &runtime::KeyId(classify(&id.0)))
}

#[inline(always)]
fn derive<C: Color>(key: &mut [u8; 32], id: &runtime::KeyId) -> Result<(), Error> {
    // SAFETY: the key has the 32 bytes that are written, and the id has the layout of C's.
    let status = unsafe { runtime::cleave_sealing_key(place::<u8, C>(key.as_mut_ptr()), id) };
    release_outcome(status < 0)
}
