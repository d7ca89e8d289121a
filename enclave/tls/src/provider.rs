//! What rustls needs, from the crates that the runtime has anyway: TLS_AES_128_GCM_SHA256, X25519, and
//! ECDSA on P-256. Its own providers ask the kernel for random bytes.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use aes_gcm::aead::{AeadInOut, KeyInit};
use aes_gcm::aes::Aes128Enc;
use aes_gcm::aes::cipher::consts::U12;
use hmac::Mac;
use p256::ecdsa::DerSignature;
use p256::ecdsa::signature::Signer as _;
use rustls::crypto::cipher::*;
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{self, ActiveKeyExchange, CryptoProvider, SharedSecret, hash};
use rustls::pki_types::{PrivateKeyDer, UnixTime};
use rustls::sign::{Signer, SigningKey};
use rustls::{ContentType, Error, NamedGroup, ProtocolVersion, SignatureScheme};
use sha2::{Digest, Sha256};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

const TAG: usize = 16;

pub const SCHEME: SignatureScheme = SignatureScheme::ECDSA_NISTP256_SHA256;

static FILL_RANDOM: spin::Once<fn(&mut [u8])> = spin::Once::new();

static SUITE: rustls::Tls13CipherSuite = rustls::Tls13CipherSuite {
    common: crypto::CipherSuiteCommon {
        suite: rustls::CipherSuite::TLS13_AES_128_GCM_SHA256,
        hash_provider: &Provider,
        // Records under one key, from RFC 8446, section 5.5.
        confidentiality_limit: 1 << 24,
    },
    hkdf_provider: &HkdfUsingHmac(&Provider),
    aead_alg: &Provider,
    quic: None,
};

/// It stands for each algorithm.
#[derive(Debug)]
pub struct Provider;

pub fn with_randomness(fill: fn(&mut [u8])) -> CryptoProvider {
    FILL_RANDOM.call_once(|| fill);
    CryptoProvider {
        cipher_suites: vec![rustls::SupportedCipherSuite::Tls13(&SUITE)],
        kx_groups: vec![&Provider],
        signature_verification_algorithms: crypto::WebPkiSupportedAlgorithms {
            all: &[],
            mapping: &[],
        },
        secure_random: &Provider,
        key_provider: &Provider,
    }
}

impl crypto::SecureRandom for Provider {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), crypto::GetRandomFailed> {
        FILL_RANDOM
            .get()
            .map(|fill| fill(bytes))
            .ok_or(crypto::GetRandomFailed)
    }
}

/// Nothing here depends on the time: callers are known by their keys, and there are no tickets.
impl rustls::time_provider::TimeProvider for Provider {
    fn current_time(&self) -> Option<UnixTime> {
        Some(UnixTime::since_unix_epoch(Default::default()))
    }
}

impl crypto::KeyProvider for Provider {
    fn load_private_key(&self, _: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        Err(Error::General("an enclave makes its own key".into()))
    }
}

struct Hashing(Sha256);

impl hash::Hash for Provider {
    fn start(&self) -> Box<dyn hash::Context> {
        Box::new(Hashing(Sha256::new()))
    }

    fn hash(&self, data: &[u8]) -> hash::Output {
        hash::Output::new(&Sha256::digest(data))
    }

    fn output_len(&self) -> usize {
        Sha256::output_size()
    }

    fn algorithm(&self) -> hash::HashAlgorithm {
        hash::HashAlgorithm::SHA256
    }
}

impl hash::Context for Hashing {
    fn fork_finish(&self) -> hash::Output {
        hash::Output::new(&self.0.clone().finalize())
    }

    fn fork(&self) -> Box<dyn hash::Context> {
        Box::new(Self(self.0.clone()))
    }

    fn finish(self: Box<Self>) -> hash::Output {
        self.fork_finish()
    }

    fn update(&mut self, data: &[u8]) {
        Digest::update(&mut self.0, data);
    }
}

struct MacKey(hmac::Hmac<Sha256>);

impl crypto::hmac::Hmac for Provider {
    fn with_key(&self, key: &[u8]) -> Box<dyn crypto::hmac::Key> {
        Box::new(MacKey(
            KeyInit::new_from_slice(key).expect("a key may have any size"),
        ))
    }

    fn hash_output_len(&self) -> usize {
        Sha256::output_size()
    }
}

impl crypto::hmac::Key for MacKey {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> crypto::hmac::Tag {
        let mut mac = self.0.clone();
        ([first].iter().chain(middle).chain([&last])).for_each(|part| mac.update(part));
        crypto::hmac::Tag::new(&mac.finalize().into_bytes())
    }

    fn tag_len(&self) -> usize {
        Sha256::output_size()
    }
}

struct Records(aes_gcm::AesGcm<Aes128Enc, U12>, Iv);

impl Records {
    fn new(key: &AeadKey, iv: Iv) -> Box<Self> {
        Box::new(Self(
            KeyInit::new_from_slice(key.as_ref()).expect("it has `key_len` bytes"),
            iv,
        ))
    }
}

impl Tls13AeadAlgorithm for Provider {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Records::new(&key, iv)
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        Records::new(&key, iv)
    }

    fn key_len(&self) -> usize {
        16
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<rustls::ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

impl MessageEncrypter for Records {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        count: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let size = self.encrypted_payload_len(message.payload.len());
        let mut payload = PrefixedPayload::with_capacity(size);
        payload.extend_from_chunks(&message.payload);
        payload.extend_from_slice(&message.typ.to_array());
        let nonce = Nonce::new(&self.1, count).0.into();
        let tag =
            (self.0).encrypt_inout_detached(&nonce, &make_tls13_aad(size), payload.as_mut().into());
        payload.extend_from_slice(&tag.map_err(|_| Error::EncryptError)?);
        Ok(OutboundOpaqueMessage::new(
            ContentType::ApplicationData,
            ProtocolVersion::TLSv1_2,
            payload,
        ))
    }

    fn encrypted_payload_len(&self, size: usize) -> usize {
        size + 1 + TAG
    }
}

impl MessageDecrypter for Records {
    fn decrypt<'a>(
        &mut self,
        mut message: InboundOpaqueMessage<'a>,
        count: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let (header, nonce) = (
            make_tls13_aad(message.payload.len()),
            Nonce::new(&self.1, count).0.into(),
        );
        let (text, &mut tag) =
            (message.payload.split_last_chunk_mut::<TAG>()).ok_or(Error::DecryptError)?;
        let size = text.len();
        (self
            .0
            .decrypt_inout_detached(&nonce, &header, text.into(), &tag.into()))
        .map_err(|_| Error::DecryptError)?;
        message.payload.truncate(size);
        message.into_tls13_unpadded_message()
    }
}

struct Exchange {
    secret: [u8; 32],
    public: [u8; 32],
}

impl crypto::SupportedKxGroup for Provider {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut secret = [0; 32];
        crypto::SecureRandom::fill(self, &mut secret)?;
        let public = x25519(secret, X25519_BASEPOINT_BYTES);
        Ok(Box::new(Exchange { secret, public }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519
    }
}

impl ActiveKeyExchange for Exchange {
    /// A point of small order gives zeros, which RFC 8446 says to refuse.
    fn complete(self: Box<Self>, theirs: &[u8]) -> Result<SharedSecret, Error> {
        let shared = theirs
            .try_into()
            .ok()
            .map(|theirs| x25519(self.secret, theirs));
        let shared = shared.filter(|shared| shared.iter().fold(0, |all, byte| all | byte) != 0);
        Ok(shared
            .ok_or(rustls::PeerMisbehaved::InvalidKeyShare)?
            .as_slice()
            .into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::X25519
    }
}

/// The key of the enclave's certificate.
#[derive(Clone, Debug)]
pub struct OwnKey(pub p256::ecdsa::SigningKey);

impl SigningKey for OwnKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered
            .contains(&SCHEME)
            .then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> rustls::SignatureAlgorithm {
        rustls::SignatureAlgorithm::ECDSA
    }
}

impl Signer for OwnKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: DerSignature = self.0.sign(message);
        Ok(signature.as_bytes().into())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}
