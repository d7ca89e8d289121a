//! What an owner has signed. An owner is known by the hash of its key, so the key goes along.

use alloc::vec::Vec;

use cleave_cloud_wire::charter::KeyHash;
use cleave_tls::certificate::key_info;
use p256::ecdsa::signature::{Signer, Verifier};
use p256::ecdsa::{self, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

const POINT: usize = 65;

/// The hash by which a key is known.
pub fn hash_of(key: &VerifyingKey) -> KeyHash {
    Sha256::digest(key_info(key)).into()
}

/// Each part is hashed by itself, so no two lists give the same message.
fn message(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(Sha256::digest).collect()
}

/// An uncompressed point on P-256, and its ECDSA signature. The first part names a purpose.
pub fn sign(key: &SigningKey, parts: &[&[u8]]) -> Vec<u8> {
    let signature: ecdsa::Signature = key.sign(&message(parts));
    [
        key.verifying_key().to_sec1_point(false).as_bytes(),
        &signature.to_bytes(),
    ]
    .concat()
}

/// Who has signed these parts, if anyone has.
pub fn signer(signature: &[u8], parts: &[&[u8]]) -> Option<KeyHash> {
    let (point, signature) = signature.split_at_checked(POINT)?;
    let key = VerifyingKey::from_sec1_bytes(point).ok()?;
    key.verify(
        &message(parts),
        &ecdsa::Signature::from_slice(signature).ok()?,
    )
    .ok()?;
    Some(hash_of(&key))
}
