//! SIGSTRUCTs, and their keys: RSA of 3,072 bits with the exponent 3, as SGX requires.

use cleave_boundary::image::Config;
use cleave_sgx::gate::{ALL_STATE, BASIC_STATE};
use cleave_sgx::measure::Measurement;
use cleave_sgx::pages::Form;
use rsa::BoxedUint;
use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, LineEnding};
use rsa::traits::PublicKeyParts;
use sgx_isa::{
    Attributes, AttributesFlags, Miscselect, SIGSTRUCT_HEADER1, SIGSTRUCT_HEADER2, Sigstruct,
};
use sha2::{Digest, Sha256};

use crate::Error;

const KEY_BYTES: usize = 384;
const EXPONENT: u32 = 3;

/// 2000-01-01. The processor ignores it, and a fixed one keeps builds reproducible.
const DATE: u32 = 0x2000_0101;

/// A signing key.
pub struct PrivateKey(rsa::PrivateKey);

/// Its public half.
pub struct PublicKey(rsa::PublicKey);

impl PrivateKey {
    /// A new one.
    pub fn generate() -> Result<Self, Error> {
        let key =
            rsa::PrivateKey::new_with_exp(&mut getrandom::SysRng, 8 * KEY_BYTES, EXPONENT.into());
        key.map(Self).map_err(|_| Error::Key("could not be made"))
    }

    /// From PKCS #8 or PKCS #1.
    pub fn from_pem(text: &str) -> Result<Self, Error> {
        let key = rsa::PrivateKey::from_pkcs8_pem(text).ok();
        let key = key.or_else(|| rsa::PrivateKey::from_pkcs1_pem(text).ok());
        let key = key.ok_or(Error::Key("is not an unencrypted private RSA key in PEM"))?;
        PublicKey::check(key.to_public_key()).map(|_| Self(key))
    }

    /// As PKCS #8.
    pub fn to_pem(&self) -> Result<impl AsRef<str> + use<>, Error> {
        (self.0.to_pkcs8_pem(LineEnding::LF)).map_err(|_| Error::Key("could not be encoded"))
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.to_public_key())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        (self.0.pkcs1v15_sign::<Sha256>(message)).map_err(|_| Error::Key("could not sign"))
    }
}

impl PublicKey {
    /// From SPKI or PKCS #1.
    pub fn from_pem(text: &str) -> Result<Self, Error> {
        let key = rsa::PublicKey::from_public_key_pem(text).ok();
        let key = key.or_else(|| rsa::PublicKey::from_pkcs1_pem(text).ok());
        Self::check(key.ok_or(Error::Key("is not a public RSA key in PEM"))?)
    }

    fn check(key: rsa::PublicKey) -> Result<Self, Error> {
        let fits =
            key.n().bit_width() as usize == 8 * KEY_BYTES && *key.e() == BoxedUint::from(EXPONENT);
        (fits.then_some(Self(key))).ok_or(Error::Key("does not have 3,072 bits and the exponent 3"))
    }

    /// MRSIGNER.
    pub fn signer(&self) -> [u8; 32] {
        Sha256::digest(little_endian(self.0.n())).into()
    }
}

fn little_endian(number: &BoxedUint) -> [u8; KEY_BYTES] {
    let mut bytes = [0; KEY_BYTES];
    bytes
        .iter_mut()
        .zip(number.to_le_bytes())
        .for_each(|(to, from)| *to = from);
    bytes
}

/// The loader has no say in any attribute but the vector state.
pub fn unsigned(config: &Config, form: Form, measurement: Measurement, product: u16) -> Sigstruct {
    let mut flags = AttributesFlags::MODE64BIT;
    flags.set(AttributesFlags::DEBUG, config.is_debug != 0);
    let mut miscselect = Miscselect::empty();
    miscselect.set(Miscselect::EXINFO, form == Form::Growing);
    Sigstruct {
        header: SIGSTRUCT_HEADER1,
        date: DATE,
        header2: SIGSTRUCT_HEADER2,
        exponent: EXPONENT,
        miscselect,
        miscmask: !0,
        attributes: Attributes {
            flags,
            xfrm: BASIC_STATE,
        },
        attributemask: [!0, !ALL_STATE | BASIC_STATE],
        enclavehash: measurement,
        isvprodid: product,
        ..Sigstruct::default()
    }
}

pub fn message(signature: &Sigstruct) -> Vec<u8> {
    let (head, body) = signature.signature_data();
    [head, body].concat()
}

/// Adds a PKCS #1 v1.5 signature, if it is right, and the quotients that the processor checks it with.
pub fn complete(unsigned: Sigstruct, key: &PublicKey, signature: &[u8]) -> Option<Sigstruct> {
    (key.0
        .pkcs1v15_verify::<Sha256>(&message(&unsigned), signature))
    .ok()?;
    let number =
        BoxedUint::from_be_slice(signature, u32::try_from(2 * 8 * KEY_BYTES).ok()?).ok()?;
    let (q1, rest) = number.wrapping_mul(&number).div_rem_vartime(key.0.n());
    let (q2, _) = number.wrapping_mul(&rest).div_rem_vartime(key.0.n());
    Some(Sigstruct {
        modulus: little_endian(key.0.n()),
        signature: little_endian(&number),
        q1: little_endian(&q1),
        q2: little_endian(&q2),
        ..unsigned
    })
}

/// MRSIGNER, if the processor would accept the signature.
pub fn signer(signed: &Sigstruct) -> Option<[u8; 32]> {
    let modulus = BoxedUint::from_le_slice_vartime(&signed.modulus);
    let key = PublicKey::check(rsa::PublicKey::new(modulus, signed.exponent.into()).ok()?).ok()?;
    let signature: Vec<_> = signed.signature.into_iter().rev().collect();
    (complete(signed.clone(), &key, &signature)? == *signed).then(|| key.signer())
}
