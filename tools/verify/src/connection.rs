//! A TLS client that trusts evidence, in place of a certificate authority.

use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, Error, SignatureScheme,
};

use crate::{Digest, Enclave, Refusal, Verifier};

/// A connection to an enclave that has been verified.
pub type Stream<T> = rustls::StreamOwned<ClientConnection, T>;

/// Who a client is to an enclave.
pub struct Caller {
    /// Any that has the key.
    pub certificate: CertificateDer<'static>,
    /// On P-256.
    pub key: PrivateKeyDer<'static>,
}

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
pub enum ConnectionError {
    /// The evidence was refused.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's key is unusable.
    #[error(transparent)]
    Caller(#[from] Error),
    /// The handshake failed.
    #[error(transparent)]
    Handshake(#[from] io::Error),
}

#[derive(Debug)]
struct ByEvidence {
    verifier: Verifier,
    algorithms: WebPkiSupportedAlgorithms,
    verdict: OnceLock<Result<(Enclave, Digest), Refusal>>,
}

impl ServerCertVerifier for ByEvidence {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = self.verifier.certificate(certificate);
        if verdict.is_ok() & self.verdict.set(verdict).is_ok() {
            return Ok(ServerCertVerified::assertion());
        }
        Err(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The algorithms of a client.
#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, and so do enclaves"
)]
pub fn provider() -> rustls::crypto::CryptoProvider {
    ring::default_provider()
}

/// Shakes hands on `wire`. Also returns the enclave, and the hash of its key.
pub fn connect<T: Read + Write>(
    verifier: Verifier,
    mut wire: T,
    caller: Option<Caller>,
) -> Result<(Stream<T>, Enclave, Digest), ConnectionError> {
    let provider = provider();
    let judge = Arc::new(ByEvidence {
        verifier,
        algorithms: provider.signature_verification_algorithms,
        verdict: OnceLock::new(),
    });
    let config = ClientConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(judge.clone());
    let config = match caller {
        Some(caller) => config.with_client_auth_cert(vec![caller.certificate], caller.key)?,
        None => config.with_no_client_auth(),
    };
    // An enclave has no name, and for an address none is sent.
    let mut tls = ClientConnection::new(config.into(), Ipv4Addr::UNSPECIFIED.into())?;
    let handshake = tls.complete_io(&mut wire);
    let verdict = judge.verdict.get().cloned().transpose()?;
    handshake?;
    let (enclave, key) = verdict
        .filter(|_| !tls.is_handshaking())
        .ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
    Ok((Stream::new(tls, wire), enclave, key))
}
