//! `mmap`, from the heap. Pages are always readable and writable, and never executable.

use core::cell::Cell;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use cleave_boundary::PAGE;
use cleave_boundary::calls::Numbers;
use cleave_boundary::calls::table::PREAD;
use linux_raw_sys::errno::{EINVAL, ENODEV, ENOMEM, EPERM};
use linux_raw_sys::general::*;

use super::{Outcome, at, inside, int};
use crate::{Local, heap};

type Link = Cell<Option<NonNull<Mapping>>>;

/// It lies in its block, after the pages.
struct Mapping {
    block: *mut u8,
    /// What is left of the pages. Unmapping at either end shortens them, and unmapping in the
    /// middle changes nothing.
    start: Cell<usize>,
    end: Cell<usize>,
    next: Link,
}

static MAPPINGS: Local<Link> = Local(Cell::new(None));

fn in_pages(size: usize) -> Outcome {
    let rounded = size.checked_next_multiple_of(PAGE).ok_or(ENOMEM)?;
    (rounded > 0).then_some(rounded).ok_or(EINVAL)
}

/// A private mapping of a sealed file is a copy.
pub fn map([_, size, protection, flags, file, offset]: Numbers) -> Outcome {
    if int(flags) & MAP_ANONYMOUS == 0 {
        if int(flags) & MAP_TYPE != MAP_PRIVATE || !inside::has(file) {
            return Err(ENODEV);
        }
        let server = inside::server()?;
        let start = map([0, size, protection, flags | MAP_ANONYMOUS as usize, 0, 0])?;
        // SAFETY: the pages are new.
        return unsafe {
            let read = (server.serve)(&PREAD, [file, start, in_pages(size)?, offset, 0, 0]);
            read.and(Ok(start)).inspect_err(|_| _ = unmap(start, size))
        };
    }
    if int(protection) & PROT_EXEC != 0 || int(flags) & (MAP_FIXED | MAP_FIXED_NOREPLACE) != 0 {
        return Err(EPERM);
    }
    let size = in_pages(size)?;
    let block = heap::memalign(PAGE, size.saturating_add(size_of::<Mapping>()));
    // SAFETY: the block has room for both.
    unsafe {
        let mapping = NonNull::new(block).ok_or(ENOMEM)?.add(size).cast();
        mapping.write(Mapping {
            block,
            start: Cell::new(block.addr()),
            end: Cell::new(block.addr() + size),
            next: Cell::new(MAPPINGS.replace(Some(mapping))),
        });
    }
    Ok(block.expose_provenance())
}

/// # Safety
/// The program no longer uses these addresses.
pub unsafe fn unmap(start: usize, size: usize) -> Outcome {
    let end = start.checked_add(in_pages(size)?).ok_or(EINVAL)?;
    let mut link = &*MAPPINGS;
    // SAFETY: a mapping is live until it is unlinked.
    while let Some(mapping) = link.get().map(|mapping| unsafe { mapping.as_ref() }) {
        if (start..end).contains(&mapping.start.get()) {
            mapping.start.set(end);
        } else if (start..end).contains(&(mapping.end.get() - 1)) {
            mapping.end.set(start);
        }
        if mapping.start.get() < mapping.end.get() {
            link = &mapping.next;
        } else {
            link.set(mapping.next.get());
            // SAFETY: the caller's promise.
            unsafe { heap::free(mapping.block) };
        }
    }
    Ok(0)
}

/// # Safety
/// The old range is mapped, and the program will use only the new one.
pub unsafe fn remap([start, old, new, flags, ..]: Numbers) -> Outcome {
    let (old, new) = (in_pages(old)?, in_pages(new)?);
    // SAFETY: the caller's promise.
    unsafe {
        match int(flags) {
            0 | MREMAP_MAYMOVE if new == old => Ok(start),
            0 | MREMAP_MAYMOVE if new < old => unmap(start + new, old - new).and(Ok(start)),
            MREMAP_MAYMOVE => {
                let moved = map([0, new, 0, MAP_ANONYMOUS as usize, 0, 0])?;
                at::<u8>(moved).copy_from_nonoverlapping(at(start), old);
                unmap(start, old).and(Ok(moved))
            }
            0 => Err(ENOMEM),
            _ => Err(EINVAL),
        }
    }
}

/// # Safety
/// The range is the program's.
pub unsafe fn advise(start: usize, size: usize, advice: u32) -> Outcome {
    if !start.is_multiple_of(PAGE) {
        return Err(EINVAL);
    }
    if advice == MADV_DONTNEED && size > 0 {
        // SAFETY: the caller's promise.
        unsafe { at::<u8>(start).write_bytes(0, in_pages(size)?) };
    }
    Ok(0)
}

/// Zeroed bytes for the time of one call. Short ones need no heap, so that a program can report
/// that its heap is full.
pub struct Scratch {
    short: [u8; Self::SHORT],
    long: *mut u8,
    size: usize,
}

impl Scratch {
    const SHORT: usize = 1280;

    #[inline(always)]
    pub fn new(size: usize) -> Outcome<Self> {
        let long = match size {
            ..=Self::SHORT => core::ptr::null_mut(),
            _ => NonNull::new(heap::malloc(size)).ok_or(ENOMEM)?.as_ptr(),
        };
        let short = [0; Self::SHORT];
        Ok(Self { short, long, size })
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: what does not fit has been allocated.
        let long = || unsafe { core::slice::from_raw_parts(self.long, self.size) };
        self.short.get(..self.size).unwrap_or_else(long)
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: what does not fit has been allocated.
        let long = || unsafe { core::slice::from_raw_parts_mut(self.long, self.size) };
        self.short.get_mut(..self.size).unwrap_or_else(long)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: it is null or this one's own.
        unsafe { heap::free(self.long) };
    }
}
