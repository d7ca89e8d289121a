//! Sealing packets. The key follows from the pair's, and from a random *run* that each end has chosen.
//!
//! ```text
//! packet:  header,  AES-256-GCM(body, trailer),  tag        the header is associated data
//! nonce:   kind, count
//! ```

use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use cleave_cloud_wire::node::Count;
use cleave_cloud_wire::packet::Member;
use cleave_store::{Key, derive};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::{Body, Label};

const TAG: usize = 16;

/// It is random, and lasts as long as its end of a link remembers what it has done.
pub type Run = [u8; 16];

/// From the caller, with [`Asking`] after its body.
pub const REQUEST: u32 = 1;
/// From the caller, while it waits: the numbers of the requests without a reply, and [`Standing`].
pub const PROBE: u32 = 2;
/// From the callee, with [`Answering`] after its body.
pub const REPLY: u32 = 3;
/// From the callee, after a probe or any packet for another run: [`Standing`].
pub const REPORT: u32 = 4;

/// Whether this claims to be from a caller.
pub fn is_for_callee(packet: &[u8]) -> bool {
    packet.first().is_some_and(|&kind| u32::from(kind) <= PROBE)
}

/// Two members, and their key.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "as they are named")]
pub struct Link {
    pub caller: Member,
    pub callee: Member,
    pub key: Key,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    pub kind: u32,
    ends: [Member; 2],
    zeros: [u32; 3],
    /// It rises with each packet that an end sends.
    pub count: u64,
    /// The caller's, and the callee's.
    pub runs: [Run; 2],
}

const HEADER: usize = size_of::<Header>();

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Asking {
    pub number: u64,
    /// The caller needs no reply below this number.
    pub settled: u64,
    pub label: Label,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Answering {
    pub number: u64,
    pub status: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Standing {
    /// A caller's `settled`, or the number of the request that a callee takes next.
    pub number: u64,
    /// The highest count that has come. Anything before it that has not come, never will.
    pub heard: u64,
}

impl Header {
    pub fn of(packet: &[u8]) -> Result<Self, Count> {
        packet
            .get(..HEADER)
            .map(pod_read_unaligned)
            .ok_or(Count::Forged)
    }

    fn nonce(&self) -> Nonce {
        let mut nonce = [0; 12];
        nonce[..4].copy_from_slice(&self.kind.to_le_bytes());
        nonce[4..].copy_from_slice(&self.count.to_le_bytes());
        Nonce::assume_unique_for_key(nonce)
    }
}

/// A link between two particular runs.
pub struct Connection {
    pub runs: [Run; 2],
    pub heard: u64,
    ends: [Member; 2],
    key: LessSafeKey,
}

impl Connection {
    pub fn new(link: &Link, runs: [Run; 2]) -> Self {
        let ends = [link.caller, link.callee];
        let key = derive(
            &link.key,
            &[b"Cleave link, form 1", bytes_of(&ends), runs.as_flattened()],
        );
        let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).expect("it has 256 bits"));
        Self {
            runs,
            heard: 0,
            ends,
            key,
        }
    }

    /// `count` is the sender's for all its connections with this run.
    pub fn seal(&self, kind: u32, count: &mut u64, body: &[u8], trailer: &impl Pod) -> Vec<u8> {
        *count += 1;
        let [caller, callee] = self.ends;
        let header = Header {
            kind,
            ends: if kind <= PROBE {
                [caller, callee]
            } else {
                [callee, caller]
            },
            zeros: [0; 3],
            count: *count,
            runs: self.runs,
        };
        let parts = [bytes_of(&header), body, bytes_of(trailer), &[0; TAG]];
        let mut packet = parts.concat();
        let (text, place) = packet[HEADER..]
            .split_last_chunk_mut::<TAG>()
            .expect("it is there");
        let tag = self
            .key
            .seal_in_place_separate_tag(header.nonce(), Aad::from(parts[0]), text);
        place.copy_from_slice(tag.expect("the text is short enough").as_ref());
        packet
    }

    /// Takes each packet once, and none after a later one.
    pub fn open<T: Pod>(
        &mut self,
        header: &Header,
        mut packet: Vec<u8>,
    ) -> Result<(Body, T), Count> {
        let associated = Aad::from(bytes_of(header));
        let text = self
            .key
            .open_in_place(header.nonce(), associated, &mut packet[HEADER..]);
        let text = text.map_err(|_| Count::Forged)?;
        let size = text
            .len()
            .checked_sub(size_of::<T>())
            .ok_or(Count::Forged)?;
        if header.count <= self.heard {
            return Err(Count::Replayed);
        }
        self.heard = header.count;
        let trailer = pod_read_unaligned(&text[size..]);
        packet.truncate(HEADER + size);
        Ok((Body::within(packet, HEADER), trailer))
    }
}
