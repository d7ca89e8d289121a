//! The first blocks of the file: three slots, each with the root of a commit, and room for papers.

use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};
use cleave_boundary::witness::Mark;
use sha2::{Digest, Sha256};

use crate::blocks::{Blocks, Pointer};
use crate::cipher::{self, Tag};
use crate::files::Catalog;
use crate::identity::{FORMAT, Origin};
use crate::space::Space;
use crate::transfer::Wrapped;
use crate::{BLOCK, Block, Fault, Key, Medium, derive, tree};

pub const MAGIC: [u8; 16] = *b"Cleave store\n\0\0\0";

/// One for the last durable commit, one for the last commit, and one to write the next in.
pub const SLOTS: u32 = 3;

/// The first block of the tree.
pub const FRONT: u32 = 20;

/// What changes only when the store is resealed. It is not encrypted.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Header {
    pub origin: Origin,
    /// 1 if a witness has a share of the key.
    pub is_witnessed: u32,
    /// Which of two papers vouches for this header.
    pub paper: u32,
    /// The hash of its name in `cleave.toml`.
    pub name: [u8; 32],
    /// It tells a wrong key from a damaged root.
    pub key_check: [u8; 32],
    /// The owner's public key, and the store's key wrapped to that; or zeros.
    pub recovery_key: [u8; 32],
    pub escrow: Wrapped<32>,
    /// SHA-256 of the rest.
    pub digest: [u8; 32],
}

impl Header {
    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&bytes_of(self)[..core::mem::offset_of!(Self, digest)]).into()
    }
}

pub fn key_check(key: &Key) -> [u8; 32] {
    derive(key, &[b"Cleave store key check"])
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Root {
    /// It counts commits.
    pub generation: u64,
    /// The last commit that was durable when this one was made.
    pub base: Mark,
    pub base_generation: u64,
    /// The size of the file.
    pub blocks: u32,
    /// 1 if no commit may follow on this machine.
    pub is_exported: u32,
    pub top: Pointer,
    pub catalog: Catalog,
    pub space: Space,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Slot {
    pub header: Header,
    /// It is random. The root's key follows from it and the store's.
    pub id: [u8; 32],
    tag: Tag,
    pub root: Root,
}

const _: () = assert!(size_of::<Slot>() <= BLOCK);

impl Slot {
    pub fn new(header: Header, id: [u8; 32], root: Root) -> Self {
        let tag = Tag::default();
        Self {
            header,
            id,
            tag,
            root,
        }
    }

    pub fn mark(&self) -> Mark {
        let (count, id) = (self.root.base.count + 1, self.id);
        Mark { count, id }
    }

    fn root_key(&self, key: &Key) -> Key {
        derive(key, &[b"Cleave store root", &self.header.digest, &self.id])
    }

    pub fn sealed(&self, key: &Key) -> Block {
        let (mut sealed, mut block) = (*self, [0; BLOCK]);
        sealed.tag = cipher::seal(&self.root_key(key), &[], bytes_of_mut(&mut sealed.root));
        block[..size_of::<Self>()].copy_from_slice(bytes_of(&sealed));
        block
    }

    /// Decrypts the root. If that fails, it is zeros.
    pub fn open(&mut self, key: &Key) -> bool {
        cipher::open(
            &self.root_key(key),
            &[],
            bytes_of_mut(&mut self.root),
            &self.tag,
        )
    }

    /// Whether it is the commit that a witness has seen, or a later one. The third case is that of a
    /// witness that has lost its latest marks in a power cut.
    pub fn is_no_older_than(&self, seen: &Mark) -> bool {
        self.id == seen.id || self.root.base.id == seen.id || self.root.base.count > seen.count
    }

    /// Whether all that came with it has reached the file. A witness sees a commit only after that.
    pub fn is_whole(&self, seen: &Mark, blocks: &mut Blocks) -> bool {
        let Root {
            top,
            space,
            base_generation: since,
            ..
        } = &self.root;
        self.root.blocks <= blocks.count()
            && (self.id == seen.id
                || tree::confirm(top, true, *since, blocks) && space.confirm(*since, blocks))
    }
}

/// The slots whose headers are whole, each with its number. Their roots are still encrypted.
pub fn read_slots(medium: &mut dyn Medium) -> Result<Vec<(u32, Slot)>, Fault> {
    let (mut slots, mut block) = (Vec::new(), [0; BLOCK]);
    let mut is_foreign = !medium.size().is_multiple_of(BLOCK as u64);
    let count = medium.size() / BLOCK as u64;
    for place in (0..SLOTS).take_while(|&it| u64::from(it) < count) {
        medium.read(place, &mut block);
        let slot: Slot = bytemuck::pod_read_unaligned(&block[..size_of::<Slot>()]);
        let Origin { magic, format, .. } = slot.header.origin;
        is_foreign |= magic != MAGIC && magic != [0; 16];
        if magic == MAGIC && format > FORMAT {
            return Err(Fault::Format(format));
        } else if magic == MAGIC && slot.header.digest == slot.header.digest() {
            slots.push((place, slot));
        }
    }
    match slots.is_empty() && is_foreign {
        true => Err(Fault::NotSealed),
        false => Ok(slots),
    }
}

/// The latest of some open slots that is whole, and no older than what has been `seen`.
pub fn choose(
    mut slots: Vec<(u32, Slot)>,
    seen: &Mark,
    blocks: &mut Blocks,
) -> Result<(u32, Slot), Fault> {
    slots.sort_unstable_by_key(|(_, it)| !it.root.generation);
    let found = slots.first().ok_or(Fault::Damaged)?.1.mark().count;
    slots.retain(|(_, it)| it.is_no_older_than(seen));
    if slots.is_empty() {
        return Err(Fault::RolledBack {
            found,
            witnessed: seen.count,
        });
    }
    (slots.into_iter().find(|(_, it)| it.is_whole(seen, blocks))).ok_or(Fault::Damaged)
}
