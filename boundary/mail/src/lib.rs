//! `<cleave/message.h>`, as both the host and the enclaves that are written by hand carry it out.
//!
//! Each sending thread has a ring of its own to each party, so senders never wait for each other. A
//! message is an envelope and then its bytes. Between two enclaves, each part is sealed.
//!
//! ```text
//! envelope:  id | is a buffer << 32,  the word or the size,  [tag]
//! bytes:     all of them,  or:  up to CHUNK bytes, tag, up to CHUNK bytes, tag, ...
//! ```
#![no_std]

extern crate alloc;

mod inbox;
mod outlet;

use core::alloc::{GlobalAlloc, Layout};
use core::convert::Infallible;
use core::ffi::{c_int, c_void};

use cleave_boundary::channel::{Commons, Lane};
use cleave_boundary::post::Source;
use linux_raw_sys::errno::EINVAL;
use spin::RelaxStrategy;

pub use self::inbox::{Filter, Inbox};
pub use self::outlet::Outlet;

/// The bytes that are sealed at once.
const CHUNK: usize = 4096 - 2 * TAG;
const TAG: usize = 16;

/// A result, or an `errno`.
pub type Outcome<T = ()> = Result<T, u32>;

/// `struct cleave_message`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Envelope {
    /// The party that sent it.
    pub sender: u32,
    /// What the sender calls it, below 2^31.
    pub id: u32,
    /// Zero for a buffer.
    pub word: usize,
    /// Zero for a word.
    pub size: usize,
}

impl Envelope {
    const IS_BUFFER: u128 = 1 << 32;

    fn encode(self) -> u128 {
        let kind = if self.size == 0 { 0 } else { Self::IS_BUFFER };
        ((self.word | self.size) as u128) << 64 | kind | u128::from(self.id)
    }

    fn decode(sender: usize, block: u128) -> Self {
        let (value, is_buffer) = (words(block)[1], block & Self::IS_BUFFER != 0);
        Self {
            sender: sender.try_into().unwrap_or_default(),
            id: (block % (1 << 31)).try_into().unwrap_or_default(),
            word: if is_buffer { 0 } else { value },
            size: if is_buffer { value } else { 0 },
        }
    }
}

/// The two halves of a block, lowest first.
#[inline]
pub fn words(block: u128) -> [usize; 2] {
    [block % (1 << 64), block >> 64].map(|half| half.try_into().unwrap_or_default())
}

/// The reverse of [`words`].
#[inline]
pub fn block(low: usize, high: usize) -> u128 {
    (high as u128) << 64 | low as u128
}

/// One end of a stream between two enclaves. It stops the enclave if a message is not authentic.
pub trait Seal: Copy {
    /// Makes the next envelope quicker.
    fn prepare(self);
    /// The ciphertext and tag of an envelope.
    fn seal(self, envelope: u128) -> [u128; 2];
    /// The reverse.
    fn open(self, sealed: [u128; 2]) -> u128;
    /// Encrypts in place, and returns the tag.
    fn seal_bytes(self, text: &mut [u8]) -> [u8; TAG];
    /// The reverse.
    fn open_bytes(self, text: &mut [u8], tag: [u8; TAG]);
}

/// The host has no seals.
impl Seal for Infallible {
    fn prepare(self) {}
    fn seal(self, _: u128) -> [u128; 2] {
        match self {}
    }
    fn open(self, _: [u128; 2]) -> u128 {
        match self {}
    }
    fn seal_bytes(self, _: &mut [u8]) -> [u8; TAG] {
        match self {}
    }
    fn open_bytes(self, _: &mut [u8], _: [u8; TAG]) {}
}

/// What differs between the host and an enclave.
pub trait Office: 'static {
    /// What to do while another thread of this party has the inbox.
    type Relax: RelaxStrategy;
    /// What one end of a stream keeps for its [`Seal`].
    type Progress: Default;

    /// This party's number.
    fn party() -> usize;
    /// The part of the channel that all lanes share.
    fn commons() -> Commons;
    /// A lane that a sender has named.
    fn lane(number: usize) -> Lane;
    /// The seal on a stream, unless the host is at one end of it.
    fn seal(from: Source, to: usize, progress: &Self::Progress) -> Option<impl Seal>;
    /// Wakes a party, to see all that has been written.
    fn ring(party: usize);
    /// Returns once `ready`.
    fn wait(ready: &dyn Fn() -> bool);
    /// Ends the program, since another party has broken the protocol.
    fn broken() -> !;
    /// Ends the program, since there is no memory to keep track of a sender.
    fn exhausted() -> !;
}

/// A party's number as C has passed it.
fn party_from<O: Office>(number: c_int) -> Outcome<usize> {
    let party = usize::try_from(number).ok();
    (party.filter(|&party| party < O::commons().posts.len())).ok_or(EINVAL)
}

/// Each side's `malloc`, as Rust's allocator.
pub struct Malloc;

unsafe extern "C" {
    fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn free(block: *mut c_void);
}

// SAFETY: the C library keeps the same promises.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the alignment is a power of two.
        unsafe { memalign(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: it came from `alloc`.
        unsafe { free(block.cast()) }
    }
}
