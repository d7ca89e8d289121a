//! A grant on its way from the root: sealed with HPKE to the key in a member's offer, and signed.

use alloc::vec::Vec;

use cleave_cloud_wire::charter::KeyHash;
use cleave_cloud_wire::grant::Grant;
use cleave_cloud_wire::{decode, encode};
use hpke::aead::AesGcm256;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as Curve;
use hpke::rand_core::CryptoRng;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use p256::ecdsa::SigningKey;
use serde::{Deserialize, Serialize};

use crate::signed;

const PURPOSE: &[u8] = b"Cleave: a member's grant, form 1";

#[derive(Serialize, Deserialize)]
struct Parcel<'a> {
    ephemeral_key: &'a [u8],
    sealed: &'a [u8],
    signature: &'a [u8],
}

/// What the evidence in an offer of this key vouches for.
pub fn data_for(key: &[u8; 32]) -> [u8; 64] {
    bytemuck::cast([*key, *b"Cleave: a member's offer, form 1"])
}

/// Nothing, if the member's key is of low order.
pub fn seal(
    grant: &Grant,
    to: &[u8; 32],
    owner: &SigningKey,
    random: &mut impl CryptoRng,
) -> Option<Vec<u8>> {
    let (key, text) = (
        <Curve as Kem>::PublicKey::from_bytes(to).ok()?,
        encode(grant),
    );
    let (ephemeral_key, sealed) = &hpke::single_shot_seal_with_rng::<AesGcm256, HkdfSha256, Curve>(
        &OpModeS::Base,
        &key,
        PURPOSE,
        &text,
        &[],
        random,
    )
    .ok()?;
    let ephemeral_key = &ephemeral_key.to_bytes();
    let signature = &signed::sign(owner, &[PURPOSE, to, ephemeral_key, sealed]);
    Some(encode(&Parcel {
        ephemeral_key,
        sealed,
        signature,
    }))
}

/// A member that has no keys yet.
pub struct Applicant {
    secret: <Curve as Kem>::PrivateKey,
    /// For its offer.
    pub key: [u8; 32],
}

impl Applicant {
    /// `seed` is random.
    pub fn new(seed: &[u8; 32]) -> Self {
        let (secret, key) = Curve::derive_keypair(seed);
        Self {
            secret,
            key: key.to_bytes().into(),
        }
    }

    /// The encoding of a [`Grant`], or why this is not one.
    pub fn open(&self, parcel: &[u8], owner: &KeyHash) -> Result<Vec<u8>, &'static str> {
        const DAMAGED: &str = "the grant is damaged";
        let Parcel {
            ephemeral_key,
            sealed,
            signature,
        } = decode(parcel).ok_or(DAMAGED)?;
        if signed::signer(signature, &[PURPOSE, &self.key, ephemeral_key, sealed]) != Some(*owner) {
            return Err("the grant is not one that this function's owner has made for this run");
        }
        let ephemeral_key = Deserializable::from_bytes(ephemeral_key).or(Err(DAMAGED))?;
        hpke::single_shot_open::<AesGcm256, HkdfSha256, Curve>(
            &OpModeR::Base,
            &self.secret,
            &ephemeral_key,
            PURPOSE,
            sealed,
            &[],
        )
        .or(Err(DAMAGED))
    }
}
