//! One connection, whose calls wait for the wire.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use p256::ecdsa::SigningKey;
use rustls::crypto::CryptoProvider;
use rustls::server::{ServerConfig, UnbufferedServerConnection};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::unbuffered::{ConnectionState, UnbufferedStatus};

use crate::callers::Callers;
use crate::certificate::{self, KeyHash};
use crate::provider::{self, OwnKey, Provider};

/// The most plain bytes in a record.
const RECORD: usize = 16 << 10;
/// Room for a record, or for a handshake with the longest evidence.
const OUTGOING: usize = RECORD + 2048;
/// Room for rustls's longest handshake message, and the record after it.
const MOST_INCOMING: usize = 6 * RECORD;

/// To provision a secret, its owner sends its size in four bytes, highest first, and then the secret.
/// The enclave answers with this.
pub const STORED: &[u8] = b"stored\n";
/// Or with this.
pub const TOO_LONG: &[u8] = b"too long\n";

/// What carries the ciphertext.
pub trait Wire {
    /// Why it could not.
    type Error: Copy;
    /// Returns how many bytes came, which is 0 at the end.
    fn receive(&mut self, bytes: &mut [u8]) -> Result<usize, Self::Error>;
    /// Returns how many went.
    fn send(&mut self, bytes: &[u8]) -> Result<usize, Self::Error>;
}

/// Why a connection cannot go on.
#[derive(Clone, Copy, Debug)]
pub enum Failure<E> {
    /// The wire failed.
    Wire(E),
    /// It ended, though the client had not said that it would.
    Cut,
    /// The client does not have a caller's key.
    Stranger,
    /// A secret was longer than its place.
    TooLong,
    /// The client refused this enclave, or what came was not TLS, or had been changed.
    Protocol,
}

type Outcome<T, W> = Result<T, Failure<<W as Wire>::Error>>;

/// An enclave's key and certificate, for one run.
pub struct Identity {
    provider: Arc<CryptoProvider>,
    key: Arc<SingleCertAndKey>,
}

impl Identity {
    /// `attest` makes evidence for some data.
    pub fn new<E>(
        fill_random: fn(&mut [u8]),
        attest: impl FnOnce([u8; 64]) -> Result<Vec<u8>, E>,
    ) -> Result<Self, E> {
        let key = loop {
            let mut bytes = [0; 32];
            fill_random(&mut bytes);
            if let Ok(key) = SigningKey::from_slice(&bytes) {
                break key;
            }
        };
        let chain = vec![certificate::attested(&key, attest)?.into()];
        Ok(Self {
            provider: Arc::new(provider::with_randomness(fill_random)),
            key: Arc::new(CertifiedKey::new(chain, Arc::new(OwnKey(key))).into()),
        })
    }
}

/// A connection whose handshake is done.
pub struct Session<W: Wire> {
    wire: W,
    tls: UnbufferedServerConnection,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    /// The records of a flight go together, or TCP would hold all but the first for 40 ms.
    unsent: usize,
    plain: VecDeque<u8>,
    has_peer_closed: bool,
    /// Once a record may have been sent in part, nothing more can be.
    failure: Option<Failure<W::Error>>,
}

/// What to do once all that has come has been dealt with.
enum Goal<'a> {
    Handshake,
    Read,
    Write(&'a [u8]),
    Close,
}

impl<W: Wire> Session<W> {
    /// Also returns which of `callers` the client is. If there are none, anyone is caller 0.
    pub fn accept(identity: &Identity, wire: W, callers: &[KeyHash]) -> Outcome<(Self, usize), W> {
        let callers = Arc::new(Callers(callers.into()));
        let mut config =
            ServerConfig::builder_with_details(identity.provider.clone(), Arc::new(Provider))
                .with_protocol_versions(&[&rustls::version::TLS13])
                .map_err(|_| Failure::Protocol)?
                .with_client_cert_verifier(callers.clone())
                .with_cert_resolver(identity.key.clone());
        config.send_tls13_tickets = 0;
        let mut session = Self {
            wire,
            tls: UnbufferedServerConnection::new(config.into()).map_err(|_| Failure::Protocol)?,
            incoming: Vec::new(),
            outgoing: vec![0; OUTGOING],
            unsent: 0,
            plain: VecDeque::new(),
            has_peer_closed: false,
            failure: None,
        };
        session.pursue(&Goal::Handshake)?;
        let certificate = session.tls.peer_certificates().and_then(<[_]>::first);
        let caller = certificate
            .and_then(|it| callers.find(it))
            .map(|(position, _)| position);
        let caller = caller
            .or(callers.0.is_empty().then_some(0))
            .ok_or(Failure::Stranger)?;
        Ok((session, caller))
    }

    /// Waits for some bytes. Returns 0 only if the client has said that there are no more.
    pub fn read(&mut self, bytes: &mut [u8]) -> Outcome<usize, W> {
        if self.plain.is_empty() && !bytes.is_empty() {
            self.pursue(&Goal::Read)?;
        }
        let ready = self.plain.as_slices().0;
        let size = ready.len().min(bytes.len());
        bytes[..size].copy_from_slice(&ready[..size]);
        self.plain.drain(..size);
        Ok(size)
    }

    /// Sends all of them.
    pub fn write(&mut self, bytes: &[u8]) -> Outcome<(), W> {
        bytes
            .chunks(RECORD)
            .try_for_each(|record| self.pursue(&Goal::Write(record)))
    }

    /// Says that there is no more, if the client is still there.
    pub fn close(mut self) {
        let _ = self.pursue(&Goal::Close);
    }

    /// Takes one secret from its owner, and returns its size. `secret` changes only if all of it came.
    pub fn receive_secret(
        identity: &Identity,
        wire: W,
        owner: KeyHash,
        secret: &mut [u8],
    ) -> Outcome<usize, W> {
        let (mut session, _) = Self::accept(identity, wire, &[owner])?;
        let mut size = [0; 4];
        session.read_exactly(&mut size)?;
        let size = u32::from_be_bytes(size) as usize;
        let Some(secret) = secret.get_mut(..size) else {
            session.write(TOO_LONG)?;
            session.close();
            return Err(Failure::TooLong);
        };
        let mut whole = vec![0; size];
        session.read_exactly(&mut whole)?;
        secret.copy_from_slice(&whole);
        // The secret is in place whether or not its owner hears so.
        let _ = session.write(STORED);
        session.close();
        Ok(size)
    }

    /// An end before that many have come is a cut.
    pub fn read_exactly(&mut self, mut bytes: &mut [u8]) -> Outcome<(), W> {
        while !bytes.is_empty() {
            let size = Some(self.read(bytes)?).filter(|&size| size > 0);
            bytes = &mut bytes[size.ok_or(Failure::Cut)?..];
        }
        Ok(())
    }

    fn pursue(&mut self, goal: &Goal<'_>) -> Outcome<(), W> {
        while self.failure.is_none() {
            match self.step(goal) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(failure) => self.failure = Some(failure),
            }
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// Returns whether the goal has been reached.
    fn step(&mut self, goal: &Goal<'_>) -> Outcome<bool, W> {
        let UnbufferedStatus { discard, state } = self.tls.process_tls_records(&mut self.incoming);
        let (mut to_send, mut is_idle) = (0, false);
        match state {
            Ok(ConnectionState::ReadTraffic(mut records)) => {
                while let Some(record) = records.next_record() {
                    self.plain
                        .extend(record.map_err(|_| Failure::Protocol)?.payload);
                }
            }
            Ok(ConnectionState::EncodeTlsData(mut data)) => {
                let size = data.encode(&mut self.outgoing[self.unsent..]);
                self.unsent += size.map_err(|_| Failure::Protocol)?;
            }
            Ok(ConnectionState::TransmitTlsData(data)) => {
                to_send = core::mem::take(&mut self.unsent);
                data.done();
            }
            Ok(ConnectionState::PeerClosed) => self.has_peer_closed = true,
            Ok(ConnectionState::BlockedHandshake) => is_idle = true,
            Ok(ConnectionState::WriteTraffic(mut traffic)) => {
                is_idle = true;
                let encoded = match *goal {
                    Goal::Write(bytes) => traffic.encrypt(bytes, &mut self.outgoing),
                    Goal::Close => traffic.queue_close_notify(&mut self.outgoing),
                    Goal::Handshake | Goal::Read => Ok(0),
                };
                to_send = encoded.map_err(|_| Failure::Protocol)?;
            }
            Ok(_) => return Err(Failure::Protocol),
            Err(error) => {
                self.send_alert();
                use rustls::Error::{InvalidCertificate, NoCertificatesPresented};
                let is_stranger = matches!(error, InvalidCertificate(_) | NoCertificatesPresented);
                return Err(if is_stranger {
                    Failure::Stranger
                } else {
                    Failure::Protocol
                });
            }
        }
        self.incoming.drain(..discard);
        self.send(to_send)?;
        let is_reached = match goal {
            Goal::Handshake => !self.tls.is_handshaking(),
            Goal::Read => !self.plain.is_empty() || self.has_peer_closed,
            Goal::Write(_) | Goal::Close => is_idle && to_send > 0,
        };
        if is_idle && !is_reached {
            self.receive()?;
        }
        Ok(is_reached)
    }

    fn send_alert(&mut self) {
        let state = self.tls.process_tls_records(&mut []).state;
        if let Ok(ConnectionState::EncodeTlsData(mut data)) = state
            && let Ok(size) = data.encode(&mut self.outgoing)
        {
            let _ = self.send(size);
        }
    }

    fn send(&mut self, size: usize) -> Outcome<(), W> {
        let mut rest = &self.outgoing[..size];
        while !rest.is_empty() {
            let sent = self.wire.send(rest).map_err(Failure::Wire)?;
            rest = rest.get(sent..).filter(|_| sent > 0).ok_or(Failure::Cut)?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Outcome<(), W> {
        let had = self.incoming.len();
        if had > MOST_INCOMING {
            return Err(Failure::Protocol);
        }
        let size = self
            .wire
            .receive(&mut self.outgoing)
            .map_err(Failure::Wire)?;
        let bytes = self
            .outgoing
            .get(..size)
            .filter(|_| size > 0)
            .ok_or(Failure::Cut)?;
        self.incoming.extend(bytes);
        Ok(())
    }
}
