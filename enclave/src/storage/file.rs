//! The store's file. It is read through a mapping, and written as its [`Backing`] allows.

use alloc::vec::Vec;
use core::ptr::NonNull;

use cleave_boundary::PAGE;
use cleave_boundary::store::{Ask, Backing, Mapping, OUTBOX_PAGES};
use cleave_store::{Block, Fault, Medium};
use linux_raw_sys::errno::{EAGAIN, EDQUOT, EFBIG, EIO, ENOMEM, ENOSPC};

use crate::sgx;
use crate::start::platform;
use crate::system::{self, Outcome, from_register};

/// It is locked until it is dropped.
pub struct File {
    size: usize,
    mapping: Mapping,
    backing: Backing,
    outbox: Mapping,
    /// The place of each page in the outbox.
    unsent: Vec<u32>,
    /// Whether every write so far has worked.
    written: Outcome<()>,
}

fn ask(ask: Ask, size: usize) -> Outcome {
    from_register((platform().store)(ask, size))
}

fn mapping(address: usize, pages: usize) -> Outcome<Mapping> {
    system::require(!sgx::is_active() || sgx::outside::<sgx::Page>(address, pages).is_some());
    let start = NonNull::new(core::ptr::with_exposed_provenance_mut(address)).ok_or(EIO)?;
    // SAFETY: it is the back end's, or on SGX has been checked.
    Ok(unsafe { Mapping::new(start, pages) })
}

impl File {
    pub fn lock() -> Result<Self, Fault> {
        let outbox = ask(Ask::Outbox, 0).and_then(|it| mapping(it, OUTBOX_PAGES + 1));
        let outbox = outbox.map_err(Fault::File)?;
        let size = ask(Ask::Lock, 0).map_err(|errno| match errno {
            EAGAIN => Fault::Busy,
            _ => Fault::File(errno),
        })?;
        let mut file = Self {
            size,
            mapping: Mapping::EMPTY,
            backing: Backing::Memory,
            outbox,
            unsent: Vec::with_capacity(OUTBOX_PAGES),
            written: Ok(()),
        };
        if size > 0 {
            file.map(size).map_err(Fault::File)?;
        }
        Ok(file)
    }

    fn map(&mut self, size: usize) -> Outcome<()> {
        let answer = ask(Ask::Map, size)?;
        let is_memory = answer % PAGE == Backing::Memory as usize;
        self.backing = if is_memory {
            Backing::Memory
        } else {
            Backing::Disk
        };
        (self.mapping, self.size) = (mapping(answer - answer % PAGE, size / PAGE)?, size);
        Ok(())
    }

    fn send(&mut self) {
        if !self.unsent.is_empty() {
            let (places, mut page) = (bytemuck::cast_slice(&self.unsent), [0; PAGE]);
            page[..places.len()].copy_from_slice(places);
            self.outbox.write(OUTBOX_PAGES, &page);
            self.written = self
                .written
                .and_then(|()| ask(Ask::Write, self.unsent.len()).map(drop));
            self.unsent.clear();
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.mapping.fence();
        let _ = ask(Ask::Unlock, 0);
    }
}

impl Medium for File {
    fn size(&self) -> u64 {
        self.size as u64
    }

    fn grow(&mut self, blocks: u32) -> Outcome<()> {
        // With any other error the host could steer the program, as by saying that a file is not there.
        self.map(blocks as usize * PAGE)
            .map_err(|errno| match errno {
                ENOSPC | EDQUOT | EFBIG | ENOMEM => errno,
                _ => EIO,
            })
    }

    fn read(&mut self, place: u32, block: &mut Block) {
        if self.unsent.contains(&place) {
            self.send();
        }
        self.mapping.read(place as usize, block);
    }

    fn write(&mut self, place: u32, block: &Block) {
        if self.backing == Backing::Memory {
            // Before another executor has its turn, this one takes a lock, which is a fence too.
            return self.mapping.write_through(place as usize, block);
        }
        self.outbox.write(self.unsent.len(), block);
        self.unsent.push(place);
        if self.unsent.len() == OUTBOX_PAGES {
            self.send();
        }
    }

    fn flush(&mut self) -> Outcome<()> {
        self.mapping.fence();
        self.send();
        self.written
    }

    fn sync(&mut self) -> Outcome<()> {
        self.flush()?;
        match self.backing {
            Backing::Disk => ask(Ask::Sync, 0).map(drop),
            Backing::Memory => Ok(()),
        }
    }

    fn erase(&mut self) -> Outcome<()> {
        self.unsent.clear();
        (self.mapping, self.size) = (Mapping::EMPTY, 0);
        ask(Ask::Erase, 0).map(drop)
    }
}
