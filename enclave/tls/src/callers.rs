//! Clients are known by their keys. Nothing else in their certificates counts.

use alloc::vec;
use alloc::vec::Vec;

use p256::ecdsa::signature::Verifier;
use p256::ecdsa::{Signature, VerifyingKey};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};
use sha2::{Digest, Sha256};

use crate::certificate::{KeyHash, key_info};
use crate::provider::SCHEME;

/// An uncompressed point, with which a key's SubjectPublicKeyInfo ends.
const POINT: usize = 65;

/// If there are none, anyone may call.
#[derive(Debug)]
pub struct Callers(pub Vec<KeyHash>);

impl Callers {
    /// Its position among them, and its key.
    pub fn find(&self, certificate: &CertificateDer<'_>) -> Option<(usize, VerifyingKey)> {
        let info = ParsedCertificate::try_from(certificate)
            .ok()?
            .subject_public_key_info();
        let key = VerifyingKey::from_sec1_bytes(info.last_chunk::<POINT>()?).ok()?;
        let hash: KeyHash = Sha256::digest(key_info(&key)).into();
        Some((self.0.iter().position(|known| *known == hash)?, key))
    }
}

impl ClientCertVerifier for Callers {
    fn offer_client_auth(&self) -> bool {
        !self.0.is_empty()
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.find(certificate)
            .ok_or(CertificateError::ApplicationVerificationFailure)?;
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let signature = Signature::from_der(signed.signature())
            .ok()
            .filter(|_| signed.scheme == SCHEME);
        let verified = (self.find(certificate).zip(signature))
            .and_then(|((_, key), it)| key.verify(message, &it).ok());
        verified.ok_or(CertificateError::BadSignature)?;
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SCHEME]
    }
}
