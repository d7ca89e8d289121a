//! The bundle, held so that what is measured is what is loaded.

use cleave_boundary::PAGE;
use cleave_loader::control::{CONTROL_FILE, LOADER_FILE, Request, SEALS};
use cleave_loader::linux::errno::{EINVAL, EPERM};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

use crate::image::prefer_huge_pages;

const LARGEST: usize = 4 << 30;

/// The seal that stops no more than further seals, and so can serve as a mark.
const MEASURED: u32 = F_SEAL_SEAL;

/// Nobody else can change its bytes.
pub struct HeldBundle {
    bytes: &'static [u8],
    /// Where they are in [`LOADER_FILE`], unless they are a copy.
    pub offset: Option<usize>,
}

impl HeldBundle {
    /// For the platform service, whose enclaves share no page of their images with what a host can map.
    pub fn copy(request: &Request) -> Outcome<Self> {
        let size = request.bundle_size.min(LARGEST);
        // SAFETY: the pages are new, and seeking takes no pointer.
        let bytes = unsafe {
            syscall!(__NR_lseek, CONTROL_FILE, PAGE, SEEK_SET)?;
            let pages = map(None, size, None)?.as_ptr();
            prefer_huge_pages(pages.addr(), size);
            core::slice::from_raw_parts_mut(pages, size)
        };
        read_fully(CONTROL_FILE, bytes)?;
        plain_syscall!(__NR_ftruncate, CONTROL_FILE, PAGE)?;
        Ok(Self {
            bytes,
            offset: None,
        })
    }

    /// In place, in the file that this loader was executed from.
    pub fn map(request: &Request) -> Outcome<Self> {
        if !is_sealed(LOADER_FILE, SEALS) {
            return Err(Errno(EPERM as usize));
        }
        let size = request.bundle_size;
        let offset = plain_syscall!(__NR_lseek, LOADER_FILE, 0, SEEK_END)?.checked_sub(size);
        let offset = offset.ok_or(Errno(EINVAL as usize))?;
        // SAFETY: the mapping replaces nothing, and the file cannot change.
        let bytes = unsafe {
            let pages = syscall!(
                __NR_mmap,
                0,
                size,
                PROT_READ,
                MAP_PRIVATE,
                LOADER_FILE,
                offset
            );
            core::slice::from_raw_parts(mapping(pages)?.as_ptr(), size)
        };
        Ok(Self {
            bytes,
            offset: Some(offset),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// Whether an earlier loader has found these very bytes to be as they were signed. Whoever could
    /// claim so falsely has also supplied this loader.
    pub fn is_measured(&self) -> bool {
        self.offset.is_some() && is_sealed(LOADER_FILE, MEASURED)
    }

    /// Saves other instances of a cloud function that work.
    pub fn note_measured(&self) {
        if self.offset.is_some() {
            // SAFETY: this command takes no pointer.
            let _ = unsafe { syscall!(__NR_fcntl, LOADER_FILE, F_ADD_SEALS, MEASURED) };
        }
    }

    /// # Safety
    /// Nothing uses it, or its bytes, again.
    pub unsafe fn release(&self) -> Outcome {
        if self.offset.is_some() {
            close(LOADER_FILE);
        }
        // SAFETY: the caller's promise.
        unsafe { syscall!(__NR_munmap, self.bytes.as_ptr(), self.bytes.len()) }
    }
}
