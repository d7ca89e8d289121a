//! Data that the host keeps, and can neither read, change nor roll back. docs/store-format.md has the
//! formats, and the reasons why a crash loses no commit.
//!
//! ```text
//! heap, mirror     allocations and saved buffers, in a file
//! folders, files   names and contents, as objects
//! tree             one tree of pages for all objects, of which some are in a cache
//! blocks, space    each page in a block of the host's file, under a key that its parent holds
//! store, root      commits, each of which writes the top of the tree to a slot
//! custody          the key of the slots, and the witness
//! ```
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod blob;
mod blocks;
mod cipher;
mod circuit;
mod custody;
mod fault;
mod files;
mod folders;
mod heap;
mod identity;
mod mirror;
mod root;
mod space;
mod store;
pub mod transfer;
mod tree;

use alloc::vec::Vec;

use cleave_boundary::witness::{Record, Reply};

pub use self::cipher::{Key, derive};
pub use self::custody::Policy;
pub use self::fault::Fault;
pub use self::files::{Handle, LARGEST_FILE, Status};
pub use self::folders::{Entry, Path};
pub use self::heap::Heap;
pub use self::identity::{Identity, KeyId};
pub use self::store::Store;

/// Bytes in a page of an object, and in the block that holds it.
pub const BLOCK: usize = cleave_boundary::PAGE;

/// That many bytes.
pub type Block = [u8; BLOCK];

/// A result, or an `errno`.
pub type Outcome<T = ()> = Result<T, u32>;

/// The host's file. It may do anything but reveal the enclave's memory.
pub trait Medium {
    /// In bytes.
    fn size(&self) -> u64;
    /// Makes it this long, and sets the room aside.
    fn grow(&mut self, blocks: u32) -> Outcome;
    /// `place` is within it.
    fn read(&mut self, place: u32, block: &mut Block);
    /// Likewise. Until the next sync, a crash may keep any part of this, or none.
    fn write(&mut self, place: u32, block: &Block);
    /// Makes all that has been written outlast this process. It fails if any write has.
    fn flush(&mut self) -> Outcome;
    /// Makes it durable too.
    fn sync(&mut self) -> Outcome;
    /// Cuts it to nothing.
    fn erase(&mut self) -> Outcome;
}

/// What the enclave has of its processor and its witness. It is trusted.
pub trait Machine {
    /// Fills a buffer with bytes that the host cannot learn.
    fn random(&self, bytes: &mut [u8]);
    /// Nothing, if it has no keys.
    fn identity(&self) -> Option<Identity>;
    /// Nothing, if this enclave may not have it.
    fn sealing_key(&self, id: &KeyId) -> Option<Key>;
    /// Tells the user. The caller then fails with [`Fault::errno`].
    fn explain(&self, fault: &Fault);
}

/// See [`cleave_boundary::witness::answer`].
pub trait Witness {
    /// It fails if there is no authentic reply.
    fn ask(&mut self, proposed: &Record) -> Outcome<Reply>;
}

/// Makes evidence for some data.
pub type Attest = fn([u8; 64]) -> Outcome<Vec<u8>>;
