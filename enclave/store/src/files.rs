//! Objects: their entries in the table, and their bytes.

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use linux_raw_sys::errno::{EFBIG, EISDIR, ENOSPC, ESTALE};
use linux_raw_sys::general::{S_IFDIR, S_IFMT};

use crate::tree::{self, MOST_PAGES, SLOT, TABLE};
use crate::{BLOCK, Key, Outcome, Store};

const PAGE_BYTES: u64 = BLOCK as u64;

/// The most bytes in a file.
pub const LARGEST_FILE: u64 = MOST_PAGES * PAGE_BYTES;

/// What the root knows of all objects. Lists run through [`Status::next`], and end with 0.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Catalog {
    /// It rises with each change.
    clock: u64,
    /// No higher number has been used.
    last: u32,
    unused: u32,
    /// Those that were open when they lost their names.
    orphans: u32,
    reserved: u32,
    /// Of the hashes of names.
    pub salt: [u8; 16],
}

impl Catalog {
    pub fn new(random: Key) -> Self {
        Self {
            // So that a handle into a store that has been destroyed fits nothing in the next.
            clock: u64::from_le_bytes(*random.last_chunk().expect("a key is longer")) >> 16,
            last: Handle::ROOT.number,
            salt: *random.first_chunk().expect("a key is longer"),
            ..Self::zeroed()
        }
    }

    /// The clock goes on, so that no later object can pass for one that has been undone.
    pub fn return_to(&mut self, earlier: &Self) {
        *self = Self {
            clock: self.clock,
            ..*earlier
        };
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}

/// A file or folder. Once that is gone, using it gives `ESTALE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    /// Its inode number.
    pub number: u32,
    born: u64,
}

impl Handle {
    /// The top folder.
    pub const ROOT: Self = Self { number: 1, born: 0 };
}

/// The second half of an object's entry.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Status {
    /// In bytes.
    pub size: u64,
    /// In nanoseconds. An enclave has no clock, so each change only adds to the store's latest.
    pub modified: u64,
    born: u64,
    /// As in `struct stat`. It is 0 if the number is unused.
    pub mode: u32,
    /// 1 if it has lost its name.
    pub is_orphan: u32,
    /// How many names a folder holds.
    pub(crate) entries: u64,
    next: u32,
    reserved: [u32; 5],
}

const _: () = assert!(size_of::<Status>() == SLOT);

impl Status {
    /// Otherwise it is a file.
    pub fn is_folder(&self) -> bool {
        self.mode & S_IFMT == S_IFDIR
    }
}

/// The page that has a byte, and where in it.
fn locate(offset: u64) -> (u64, usize) {
    (
        offset / PAGE_BYTES,
        (offset % PAGE_BYTES)
            .try_into()
            .expect("it is within a page"),
    )
}

impl Store {
    fn entry(&mut self, number: u32) -> Outcome<Status> {
        self.require_health()?;
        let (page, slot) = tree::entry_of(number);
        let page = self.tree.page(TABLE, page)?;
        let mut status = page.map_or_else(Status::zeroed, |it| {
            pod_read_unaligned(&it[tree::bytes_of_slot(slot + 1)])
        });
        if number == Handle::ROOT.number && status.mode == 0 {
            status.mode = S_IFDIR | 0o755;
        }
        Ok(status)
    }

    fn set_entry(&mut self, number: u32, status: &Status) -> Outcome {
        let (page, slot) = tree::entry_of(number);
        self.tree.page_mut(TABLE, page)?[tree::bytes_of_slot(slot + 1)]
            .copy_from_slice(bytes_of(status));
        Ok(())
    }

    pub(crate) fn handle(&mut self, number: u32) -> Outcome<Handle> {
        let born = self.entry(number)?.born;
        Ok(Handle { number, born })
    }

    /// What is known of it.
    pub fn status(&mut self, handle: Handle) -> Outcome<Status> {
        let status = self.entry(handle.number)?;
        (status.mode != 0 && status.born == handle.born)
            .then_some(status)
            .ok_or(ESTALE)
    }

    /// Changes its entry, and marks it as modified.
    pub(crate) fn touch(&mut self, handle: Handle, change: impl FnOnce(&mut Status)) -> Outcome {
        let mut status = self.status(handle)?;
        status.modified = self.catalog.tick().max(status.modified.saturating_add(1));
        change(&mut status);
        self.set_entry(handle.number, &status)
    }

    /// Sets its permissions, which nothing enforces, or its time.
    pub fn describe(
        &mut self,
        handle: Handle,
        mode: Option<u32>,
        modified: Option<u64>,
    ) -> Outcome {
        let mut status = self.status(handle)?;
        self.prepare(None)?;
        status.mode = mode.map_or(status.mode, |mode| status.mode & S_IFMT | mode & !S_IFMT);
        status.modified = modified.unwrap_or(status.modified);
        self.set_entry(handle.number, &status)
    }

    pub(crate) fn new_object(&mut self, mode: u32) -> Outcome<Handle> {
        let mut number = self.catalog.unused;
        if number == 0 {
            number = self.catalog.last.checked_add(1).ok_or(ENOSPC)?;
            self.catalog.last = number;
        } else {
            self.catalog.unused = self.entry(number)?.next;
        }
        let born = self.catalog.tick();
        self.set_entry(
            number,
            &Status {
                mode,
                born,
                modified: born,
                ..Status::zeroed()
            },
        )?;
        Ok(Handle { number, born })
    }

    /// The object has lost its name.
    pub(crate) fn discard(&mut self, handle: Handle, is_open: bool) -> Outcome {
        let mut status = Status::zeroed();
        let list = if is_open {
            status = Status {
                is_orphan: 1,
                ..self.status(handle)?
            };
            &mut self.catalog.orphans
        } else {
            self.tree.clear(handle.number, 0..MOST_PAGES)?;
            &mut self.catalog.unused
        };
        status.next = core::mem::replace(list, handle.number);
        self.set_entry(handle.number, &status)
    }

    /// Its last descriptor has been closed.
    pub fn let_go(&mut self, handle: Handle) -> Outcome {
        let status = self.status(handle)?;
        if status.is_orphan == 0 {
            return Ok(());
        }
        self.prepare(Some(status.size / PAGE_BYTES))?;
        let mut number = self.catalog.orphans;
        if number == handle.number {
            self.catalog.orphans = status.next;
        }
        while number != handle.number {
            let before = self.entry(number)?;
            if before.next == handle.number {
                self.set_entry(
                    number,
                    &Status {
                        next: status.next,
                        ..before
                    },
                )?;
            }
            number = before.next;
        }
        self.discard(handle, false)
    }

    pub(crate) fn forget_orphans(&mut self) -> Outcome {
        while self.catalog.orphans != 0 {
            let first = self.handle(self.catalog.orphans)?;
            self.let_go(first)?;
        }
        Ok(())
    }

    fn file(&mut self, handle: Handle) -> Outcome<Status> {
        Some(self.status(handle)?)
            .filter(|it| !it.is_folder())
            .ok_or(EISDIR)
    }

    /// Returns how many bytes there were, up to the file's end.
    pub fn read(&mut self, handle: Handle, mut offset: u64, bytes: &mut [u8]) -> Outcome<usize> {
        let left = self.file(handle)?.size.saturating_sub(offset);
        let size = bytes.len().min(left.try_into().unwrap_or(usize::MAX));

        let mut rest = &mut bytes[..size];
        while !rest.is_empty() {
            let ((page, start), part);
            (page, start) = locate(offset);
            (part, rest) = rest.split_at_mut(rest.len().min(BLOCK - start));
            offset += part.len() as u64;
            if let Ok(whole) = part.try_into() {
                self.tree.read_page(handle.number, page, whole)?;
            } else if let Some(page) = self.tree.page(handle.number, page)? {
                part.copy_from_slice(&page[start..][..part.len()]);
            } else {
                part.fill(0);
            }
        }
        Ok(size)
    }

    /// Returns how many bytes were written, which is fewer only if the disk is full.
    pub fn write(&mut self, handle: Handle, offset: u64, bytes: &[u8]) -> Outcome<usize> {
        /// So many pages take fewer blocks than one step may.
        const STRETCH: usize = 16 * BLOCK;
        self.file(handle)?;
        offset
            .checked_add(bytes.len() as u64)
            .filter(|&end| end <= LARGEST_FILE)
            .ok_or(EFBIG)?;
        let mut done = 0;
        while done < bytes.len() {
            match self.prepare(None) {
                Err(_) if done > 0 && self.fault().is_none() && !self.is_in_transaction() => break,
                prepared => prepared?,
            }
            let end = bytes
                .len()
                .min(done + STRETCH - locate(offset + done as u64).1);
            while done < end {
                let (page, start) = locate(offset + done as u64);
                let part = &bytes[done..end.min(done + BLOCK - start)];
                match part.try_into() {
                    Ok(whole) => self.tree.write_page(handle.number, page, whole)?,
                    Err(_) => self.tree.page_mut(handle.number, page)?[start..][..part.len()]
                        .copy_from_slice(part),
                }
                done += part.len();
            }
            self.touch(handle, |it| it.size = it.size.max(offset + done as u64))?;
        }
        Ok(done)
    }

    /// Fails unless all are written.
    pub fn write_all(&mut self, handle: Handle, offset: u64, bytes: &[u8]) -> Outcome {
        (self.write(handle, offset, bytes)? == bytes.len())
            .then_some(())
            .ok_or(ENOSPC)
    }

    /// Makes it longer, with zeros that take no room, or shorter.
    pub fn resize(&mut self, handle: Handle, size: u64) -> Outcome {
        let before = self.file(handle)?.size;
        if size > LARGEST_FILE {
            return Err(EFBIG);
        }
        if size < before {
            // Whole levels go only if the range reaches their end.
            self.zero(handle, size..LARGEST_FILE, before - size)?;
        } else {
            self.prepare(None)?;
        }
        self.touch(handle, |it| it.size = size)
    }

    /// `bytes` of the range may be in use. It is one step.
    pub(crate) fn zero(
        &mut self,
        handle: Handle,
        range: core::ops::Range<u64>,
        bytes: u64,
    ) -> Outcome {
        self.prepare(Some(bytes / PAGE_BYTES))?;
        let ((first, start), (last, end)) = (locate(range.start), locate(range.end));
        let mut wipe = |page, part: core::ops::Range<usize>| {
            if (1..BLOCK).contains(&part.len()) && self.tree.page(handle.number, page)?.is_some() {
                self.tree.page_mut(handle.number, page)?[part].fill(0);
            }
            Outcome::Ok(())
        };
        if first == last {
            return wipe(first, start..end);
        }
        wipe(first, start..BLOCK)?;
        wipe(last, 0..end)?;
        self.tree
            .clear(handle.number, range.start.div_ceil(PAGE_BYTES)..last)
    }
}
