//! Self-signed certificates for P-256 keys, and the evidence in them.
//!
//! ```text
//! extension 2.23.133.5.4.9:  TAG([evidence, claims])                  in CBOR, as byte strings
//! claims:                    {"pubkey-hash": [1, SHA-256 of the key]}  the array as a byte string
//! the evidence's data:       SHA-256 of the claims, then zeros
//! ```

use alloc::vec::Vec;

use cleave_boundary::evidence::Statement;
use der::asn1::{Any, ObjectIdentifier};
use der::{Encode, Tag, TagNumber};
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{DerSignature, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

/// The SHA-256 of a SubjectPublicKeyInfo.
pub type KeyHash = [u8; 32];

/// TCG DICE's extension for evidence.
pub const EVIDENCE: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.23.133.5.4.9");
/// The CBOR tag of an Intel quote.
pub const QUOTE_TAG: u64 = 60000;
/// That of a [`Statement`]. It is not registered, and spells "Clvp".
pub const STATEMENT_TAG: u64 = 0x436c_7670;
/// The name of the claim.
pub const KEY_CLAIM: &str = "pubkey-hash";
/// IANA's number for SHA-256 among named hashes.
pub const SHA_256: u8 = 1;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const EC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const P_256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const ECDSA_WITH_SHA_256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.4.3.2");

fn element(tag: Tag, parts: &[&[u8]]) -> Vec<u8> {
    let element = Any::new(tag, parts.concat()).and_then(|it| it.to_der());
    element.expect("certificates are short")
}

fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    element(Tag::Sequence, parts)
}

fn identifier(it: ObjectIdentifier) -> Vec<u8> {
    element(Tag::ObjectIdentifier, &[it.as_bytes()])
}

fn explicit(number: u32, inner: &[u8]) -> Vec<u8> {
    let (constructed, number) = (true, TagNumber(number));
    element(
        Tag::ContextSpecific {
            constructed,
            number,
        },
        &[inner],
    )
}

/// A key's SubjectPublicKeyInfo.
pub fn key_info(key: &VerifyingKey) -> Vec<u8> {
    let algorithm = sequence(&[&identifier(EC_KEY), &identifier(P_256)]);
    sequence(&[
        &algorithm,
        &element(Tag::BitString, &[&[0], key.to_sec1_point(false).as_bytes()]),
    ])
}

/// What evidence must vouch for, for these claims.
pub fn data_for(claims: &[u8]) -> [u8; 64] {
    let mut data = [0; 64];
    data[..32].copy_from_slice(&Sha256::digest(claims));
    data
}

fn cbor(write: impl FnOnce(&mut minicbor::Encoder<Vec<u8>>) -> Option<()>) -> Vec<u8> {
    let mut encoder = minicbor::Encoder::new(Vec::new());
    write(&mut encoder).expect("a vector takes any bytes");
    encoder.into_writer()
}

/// One whose extension holds what `attest` makes of its argument.
pub fn attested<E>(
    key: &SigningKey,
    attest: impl FnOnce([u8; 64]) -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    let hash = Sha256::digest(key_info(key.verifying_key()));
    let entry = cbor(|it| {
        it.array(2)
            .ok()?
            .u8(SHA_256)
            .ok()?
            .bytes(&hash)
            .ok()
            .map(drop)
    });
    let claims = cbor(|it| {
        it.map(1)
            .ok()?
            .str(KEY_CLAIM)
            .ok()?
            .bytes(&entry)
            .ok()
            .map(drop)
    });
    let evidence = attest(data_for(&claims))?;
    let tag = if evidence.starts_with(&Statement::MAGIC) {
        STATEMENT_TAG
    } else {
        QUOTE_TAG
    };
    let value = cbor(|it| {
        let it = it.tag(minicbor::data::Tag::new(tag)).ok()?.array(2).ok()?;
        it.bytes(&evidence).ok()?.bytes(&claims).ok().map(drop)
    });
    let extension = sequence(&[&identifier(EVIDENCE), &element(Tag::OctetString, &[&value])]);
    Ok(self_signed(
        key,
        "Cleave enclave",
        &explicit(3, &sequence(&[&extension])),
    ))
}

/// One for a caller, which enclaves know by its key alone.
pub fn plain(key: &SigningKey) -> Vec<u8> {
    self_signed(key, "Cleave caller", &[])
}

/// An enclave has no clock, so it never expires.
fn self_signed(key: &SigningKey, name: &str, extensions: &[u8]) -> Vec<u8> {
    let name = sequence(&[
        &identifier(COMMON_NAME),
        &element(Tag::Utf8String, &[name.as_bytes()]),
    ]);
    let name = sequence(&[&element(Tag::Set, &[&name])]);
    let (algorithm, info) = (
        sequence(&[&identifier(ECDSA_WITH_SHA_256)]),
        key_info(key.verifying_key()),
    );
    let body = sequence(&[
        &explicit(0, &element(Tag::Integer, &[&[2]])),
        // Browsers refuse two certificates with one issuer and one serial number.
        &element(Tag::Integer, &[&[1], &Sha256::digest(&info)[..15]]),
        &algorithm,
        &name,
        &sequence(&[
            &element(Tag::UtcTime, &[b"000101000000Z"]),
            &element(Tag::GeneralizedTime, &[b"99991231235959Z"]),
        ]),
        &name,
        &info,
        extensions,
    ]);
    let signature: DerSignature = key.sign(&body);
    sequence(&[
        &body,
        &algorithm,
        &element(Tag::BitString, &[&[0], signature.as_bytes()]),
    ])
}
