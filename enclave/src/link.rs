//! Words from one slice of a program to another.
//!
//! Each is sealed. The associated data, which is never sent, holds the activation, its entry, the
//! site, and a keyed hash of all that the host has told both enclaves in this activation.
//!
//! Only the three link calls lead here, so the linker drops this code from images without links.

use core::cell::Cell;
use core::hash::Hasher;

use cleave_boundary::platform::Stop;
use cleave_boundary::ring::{Message, Reader, Writer};
use cleave_mail::{block, words};
use cleave_sealing::{Context, Progress, Stream};
use siphasher::sip128::{Hasher128, SipHasher24};

use crate::fiber::Fiber;
use crate::start::{commons, config, platform};
use crate::{executor, keys, stop};

/// A fiber's state for one peer. All zeros is a link that has not been used.
pub struct Link {
    writer: Writer,
    reader: Reader,
    sent: Progress,
    received: Progress,
    /// The activation that `witnessed` belongs to.
    serial: Cell<usize>,
    witnessed: Cell<SipHasher24>,
    /// Its digest, or 0 if that is to be worked out again.
    digest: Cell<u128>,
}

/// The running fiber's end of a link.
pub struct End {
    fiber: &'static Fiber,
    link: &'static Link,
    peer: usize,
}

impl End {
    #[inline]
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
            let key = end.outgoing().key.derive(keys::NO_STREAM);
            end.link.witnessed.set(SipHasher24::new_with_key(&key));
            end.link.digest.set(0);
        }
        end
    }

    pub fn witness(&self, site: u32, value: usize) {
        let mut hasher = self.link.witnessed.get();
        hasher.write_usize(site as usize);
        hasher.write_usize(value);
        self.link.witnessed.set(hasher);
        self.link.digest.set(0);
    }

    pub fn send(&self, site: u32, value: usize) {
        crate::system::inside::commit_before_output();
        let stream = self.outgoing();
        let sealed = stream.seal(self.context(site), block(value, 0)).map(words);
        self.fiber.write(
            &self.link.writer,
            self.fiber.lane.link(config().index, self.peer),
            &commons().hub(self.peer, self.fiber.number).bell,
            Message {
                words: sealed.as_flattened(),
                bytes: &[],
            },
        );
        stream.prepare();
    }

    pub fn receive(&self, site: u32) -> usize {
        let (fiber, reader) = (self.fiber, &self.link.reader);
        let stream = keys::stream(self.peer, self.peer, fiber.number, &self.link.received);
        let (ring, context) = (
            fiber.lane.link(self.peer, config().index),
            self.context(site),
        );
        stream.prepare();
        let broken = || stop(Stop::BrokenLink);
        while !reader.open(ring, |_| true).unwrap_or_else(|_| broken()) {
            executor::block_until(fiber, &|| reader.has_frame(ring));
        }
        // A message has a frame to itself.
        let word = || reader.word(ring, || _ = broken());
        let sealed = [block(word(), word()), block(word(), word())];
        if reader.release(ring) {
            commons().hub(self.peer, fiber.number).bell.ring(platform());
        }
        words(keys::authentic(stream.open(context, sealed)))[0]
    }

    fn outgoing(&self) -> Stream<'static> {
        let (sender, lane) = (config().index, self.fiber.number);
        keys::stream(self.peer, sender, lane, &self.link.sent)
    }

    fn context(&self, site: u32) -> Context {
        let Link {
            digest, witnessed, ..
        } = self.link;
        if digest.get() == 0 {
            digest.set(witnessed.get().finish128().as_u128());
        }
        let place = (self.fiber.entry.get() as usize) << 32 | site as usize;
        [block(self.fiber.serial.get(), place), digest.get()]
    }
}
