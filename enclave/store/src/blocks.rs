//! Pages in the host's file. Whoever has a page's pointer can read it, and knows if it has been changed.

use alloc::boxed::Box;

use bytemuck::{Pod, Zeroable};
use linux_raw_sys::errno::EIO;

use crate::cipher::{self, Key, Keys, Tag};
use crate::{BLOCK, Block, Fault, Medium, Outcome};

/// Where a page is, and what opens it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pointer {
    /// 0 stands for a hole: a page of zeros that takes no block.
    pub place: u32,
    /// 0 for data, and else the height of a page of pointers.
    pub level: u32,
    /// That of the commit that it came with.
    pub generation: u64,
    key: Key,
    tag: Tag,
}

impl Pointer {
    pub fn hole(level: u32) -> Self {
        Self {
            level,
            ..Self::zeroed()
        }
    }

    pub fn is_hole(&self) -> bool {
        self.place == 0
    }
}

pub struct Blocks {
    pub medium: Box<dyn Medium>,
    pub keys: Keys,
    /// That of the next commit. No commit has a block of this generation yet.
    pub generation: u64,
    /// Once there is one, the cache may hold half of a change, and must never be committed.
    pub fault: Option<Fault>,
    /// The medium's size.
    count: u32,
}

impl Blocks {
    pub fn new(medium: Box<dyn Medium>, seed: Key) -> Self {
        Self {
            count: (medium.size() / BLOCK as u64)
                .try_into()
                .unwrap_or(u32::MAX),
            medium,
            keys: Keys::new(seed),
            generation: 1,
            fault: None,
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn grow(&mut self, count: u32) -> Outcome {
        if count > self.count {
            self.medium.grow(count)?;
            self.count = count;
        }
        Ok(())
    }

    /// Ends the use of the store.
    pub fn fail(&mut self, fault: Fault) -> u32 {
        self.fault.get_or_insert(fault);
        EIO
    }

    pub fn read(&mut self, pointer: &Pointer, page: &mut Block) -> Outcome {
        if pointer.is_hole() {
            page.fill(0);
            return Ok(());
        }
        if pointer.place < self.count {
            self.medium.read(pointer.place, page);

            if cipher::open(&pointer.key, &[], page, &pointer.tag) {
                return Ok(());
            }
        }
        // A block that could not be written is not one that has been tampered with.
        let fault = self
            .medium
            .flush()
            .map_or_else(Fault::File, |()| Fault::Damaged);
        Err(self.fail(fault))
    }

    /// Whether a page is whole. Its block is written again, since Linux does not retry a sync that has
    /// failed, but still shows what it could not write.
    pub fn confirm(&mut self, pointer: &Pointer, page: &mut Block) -> bool {
        pointer.place < self.count && {
            self.medium.read(pointer.place, page);
            self.medium.write(pointer.place, page);
            cipher::open(&pointer.key, &[], page, &pointer.tag)
        }
    }

    /// It leaves the page encrypted. That is done in private memory, or the host could choose the
    /// ciphertext that gets a tag.
    pub fn write(&mut self, place: u32, level: u32, page: &mut Block) -> Pointer {
        let key = self.keys.next();
        let tag = cipher::seal(&key, &[], page);
        self.medium.write(place, page);
        Pointer {
            place,
            level,
            generation: self.generation,
            key,
            tag,
        }
    }
}
