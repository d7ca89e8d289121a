//! Sending.

use core::cell::Cell;
use core::ffi::c_int;

use cleave_boundary::WORD;
use cleave_boundary::channel::{HostRing, Lane, MAX_PARTIES};
use cleave_boundary::post::Source;
use cleave_boundary::ring::{Message, Writer};
use linux_raw_sys::errno::{EINVAL, ENOBUFS};

use crate::{CHUNK, Envelope, Office, Outcome, Seal, TAG, party_from, words};

/// One party's ends of a lane's rings. They pass with the lane from thread to thread. All zeros is
/// their first state.
pub struct Outlet<O: Office>([End<O>; MAX_PARTIES]);

struct End<O: Office> {
    writer: Writer,
    is_enrolled: Cell<bool>,
    progress: O::Progress,
}

impl<O: Office> Default for Outlet<O> {
    fn default() -> Self {
        Self(core::array::from_fn(|_| End {
            writer: Writer::default(),
            is_enrolled: Cell::new(false),
            progress: O::Progress::default(),
        }))
    }
}

impl<O: Office> Outlet<O> {
    /// Sends `bytes` if there are any, and otherwise `word`. It waits while the ring is full.
    #[inline]
    pub fn send(
        &self,
        (number, lane): (usize, &Lane),
        (to, id): (c_int, c_int),
        word: usize,
        bytes: &[u8],
    ) -> Outcome {
        let to = party_from::<O>(to)?;
        let envelope = Envelope {
            sender: 0,
            id: id.try_into().map_err(|_| EINVAL)?,
            word,
            size: bytes.len(),
        };
        let from = Source {
            party: O::party(),
            lane: number,
        };
        let (end, ring) = (&self.0[to], lane.mail(from.party, to));
        if !end.is_enrolled.get() && !O::commons().posts[to].enrol(from) {
            return Err(ENOBUFS);
        }
        end.is_enrolled.set(true);

        let Some(seal) = O::seal(from, to, &end.progress) else {
            end.write(ring, to, &words(envelope.encode()), bytes);
            return Ok(());
        };
        let sealed = seal.seal(envelope.encode()).map(words);
        end.write(ring, to, sealed.as_flattened(), &[]);
        if !bytes.is_empty() {
            end.write_sealed(ring, to, seal, bytes);
        }
        seal.prepare();
        Ok(())
    }
}

impl<O: Office> End<O> {
    /// The tag is made of private bytes, since the host could change those in the ring.
    #[inline(never)]
    fn write_sealed(&self, ring: &HostRing, to: usize, seal: impl Seal, bytes: &[u8]) {
        let mut scratch = [0; CHUNK + TAG];
        for chunk in bytes.chunks(CHUNK) {
            let (text, rest) = scratch.split_at_mut(chunk.len());
            text.copy_from_slice(chunk);
            let padding = chunk.len().next_multiple_of(WORD) - chunk.len();
            rest[..padding].fill(0);
            rest[padding..][..TAG].copy_from_slice(&seal.seal_bytes(text));
            self.write(ring, to, &[], &scratch[..chunk.len() + padding + TAG]);
        }
    }

    #[inline]
    fn write(&self, ring: &HostRing, to: usize, words: &[usize], bytes: &[u8]) {
        (self.writer).write(ring, Message { words, bytes }, || O::ring(to), O::wait);
    }
}
