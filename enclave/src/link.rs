//! Words from one enclave to another, through memory that the host can read and write.
//!
//! Each is sealed with Ascon-AEAD128 (NIST SP 800-232), which needs no processor feature. The nonce
//! holds the sender, the lane and a counter, so a message opens in one place only. The associated
//! data, which is never sent, holds the activation, its entry, the site, and a keyed hash of all
//! that the host has told both enclaves in this activation.
//!
//! Only the three link calls lead here, so the linker drops this code from images without links.

use core::cell::Cell;
use core::hash::Hasher;

use ascon_aead::AsconAead128;
use ascon_aead::aead::{AeadInOut, KeyInit};
use cleave_boundary::WORD;
use cleave_boundary::platform::{LinkKey, Stop};
use cleave_boundary::ring::{Message, Reader, Writer};
use siphasher::sip128::{Hasher128, SipHasher24};

use crate::fiber::Fiber;
use crate::start::{self, config, platform};
use crate::{executor, stop};

const TAG: usize = 16;

/// No message has this nonce, since no enclave has this index.
const WITNESS_KEY_NONCE: [u8; 16] = [0xff; 16];

/// A fiber's state for one peer. All zeros is a link that has not been used.
pub struct Link {
    writer: Writer,
    reader: Reader,
    sent: Cell<usize>,
    received: Cell<usize>,
    /// The activation that `witnessed` belongs to.
    serial: Cell<usize>,
    witnessed: Cell<SipHasher24>,
}

/// The running fiber's end of a link.
pub struct End {
    fiber: &'static Fiber,
    link: &'static Link,
    peer: usize,
}

impl End {
    pub fn to(peer: usize) -> Self {
        if !config().is_linked_to(peer) || peer >= platform().layout.enclaves {
            stop(Stop::BrokenProtocol);
        }
        let fiber = executor::current();
        let end = Self {
            fiber,
            link: &fiber.links[peer],
            peer,
        };
        if end.link.serial.replace(fiber.serial.get()) != fiber.serial.get() {
            let mut key = [0; 16];
            end.seal(WITNESS_KEY_NONCE, &[], &mut key);
            end.link.witnessed.set(SipHasher24::new_with_key(&key));
        }
        end
    }

    pub fn witness(&self, site: u32, value: usize) {
        let mut hasher = self.link.witnessed.get();
        hasher.write_usize(site as usize);
        hasher.write_usize(value);
        self.link.witnessed.set(hasher);
    }

    pub fn send(&self, site: u32, value: usize) {
        let mut sealed = [0; WORD + TAG];
        let (text, tag) = sealed.split_at_mut(WORD);
        text.copy_from_slice(&value.to_le_bytes());
        let nonce = self.next_nonce(config().index, &self.link.sent);
        tag.copy_from_slice(&self.seal(nonce, self.context(site).as_flattened(), text));

        let ring = self.fiber.lane.link(config().index, self.peer);
        let message = Message {
            words: &[],
            bytes: &sealed,
        };
        self.fiber.write(
            &self.link.writer,
            ring,
            &start::hubs()[self.peer].bell,
            message,
        );
    }

    pub fn receive(&self, site: u32) -> usize {
        let (mut text, mut tag) = ([0; WORD], [0; TAG]);
        self.read(&mut text);
        self.read(&mut tag);
        let opened = self.cipher().decrypt_inout_detached(
            &self.next_nonce(self.peer, &self.link.received).into(),
            self.context(site).as_flattened(),
            text.as_mut_slice().into(),
            &tag.into(),
        );
        if opened.is_err() {
            stop(Stop::BrokenLink);
        }
        usize::from_le_bytes(text)
    }

    fn read(&self, bytes: &mut [u8]) {
        let (reader, ring) = (
            &self.link.reader,
            self.fiber.lane.link(self.peer, config().index),
        );
        reader.bytes(ring, bytes, || {
            if reader.release(ring) {
                start::hubs()[self.peer].bell.ring(platform());
            }
            while !reader
                .open(ring, |_| true)
                .unwrap_or_else(|_| stop(Stop::BrokenLink))
            {
                executor::block_until(self.fiber, &|| reader.has_frame(ring));
            }
        });
    }

    fn seal(&self, nonce: [u8; 16], context: &[u8], text: &mut [u8]) -> [u8; TAG] {
        let tag = self
            .cipher()
            .encrypt_inout_detached(&nonce.into(), context, text.into());
        tag.unwrap_or_else(|_| stop(Stop::Internal)).into()
    }

    fn cipher(&self) -> AsconAead128 {
        let mut key = LinkKey::default();
        (platform().link_key)(self.peer, &mut key);
        AsconAead128::new(&key.into())
    }

    fn next_nonce(&self, sender: usize, counter: &Cell<usize>) -> [u8; 16] {
        let stream = sender << 32 | self.fiber.number;
        let count = counter.replace(counter.get() + 1);
        ((stream as u128) << 64 | count as u128).to_le_bytes()
    }

    fn context(&self, site: u32) -> [[u8; WORD]; 4] {
        let place = u64::from(self.fiber.entry.get()) << 32 | u64::from(site);
        let hash = self.link.witnessed.get().finish128();
        [self.fiber.serial.get() as u64, place, hash.h1, hash.h2].map(u64::to_le_bytes)
    }
}
