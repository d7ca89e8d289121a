//! The file of an enclave's sealed store, which its process maps. Nothing in it is trusted.

use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch, _mm_sfence};
use core::ptr::NonNull;

use bytemuck::{Pod, Zeroable};

use crate::image::text_of;
use crate::{PAGE, WORD};

const LINE: usize = 64;

/// What `cleave.toml` says of an enclave's store. Texts are filled with zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Settings {
    /// One of the constants below.
    pub kind: usize,
    /// The most bytes of the heap that it keeps pages in.
    pub cache: usize,
    /// 1 if only this exact build may have its keys.
    pub is_exact: usize,
    /// 1 if it may do without a witness.
    pub allows_rollback: usize,
    /// 1 if `file` counts from the user's data folder.
    pub is_in_data_folder: usize,
    /// Its path, which is also its name to a witness.
    pub file: [u8; 256],
    /// Where its own witness listens, if it has one.
    pub witness: [u8; 128],
    /// The hash of that witness's key.
    pub witness_key: [u8; 32],
    /// The owner's public key, or zeros.
    pub recovery_key: [u8; 32],
}

impl Settings {
    /// The enclave has no store.
    pub const NONE: usize = 0;
    /// It is in a file.
    pub const ON_DISK: usize = 1;
    /// It is in the host's memory, under a key that lasts for one run.
    pub const IN_MEMORY: usize = 2;

    /// The text of that field.
    pub fn file(&self) -> &[u8] {
        text_of(&self.file)
    }

    /// Whether a service takes the place of the platform as its witness.
    pub fn has_own_witness(&self) -> bool {
        self.witness[0] != 0
    }
}

/// What an enclave asks its back end to do with the file. The answer is a negated `errno`, or as below.
#[repr(usize)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ask {
    /// Keeps other processes out, and gives the file's size.
    Lock,
    /// Sets disk space aside up to a size, and gives the address of that many bytes. It has 1 added if
    /// they are the persistent memory itself. Earlier addresses are no longer valid.
    Map,
    /// Waits until all that has been written to the mapping is on the disk.
    Sync,
    /// Cuts the file to nothing.
    Erase,
    /// Lets other processes in.
    Unlock,
}

impl Ask {
    /// The one with this number.
    pub fn from_code(code: usize) -> Option<Self> {
        use Ask::*;
        [Lock, Map, Sync, Erase, Unlock].get(code).copied()
    }
}

/// How bytes in a mapping become durable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Persistence {
    /// By [`Ask::Sync`].
    Kernel,
    /// By `clwb`.
    WriteBack,
    /// By `clflush`, where there is no `clwb`.
    Flush,
}

/// Pages that the host can change at any moment, and so are only ever copied.
pub struct Mapping {
    pages: NonNull<[[u8; PAGE]]>,
    persistence: Persistence,
}

impl Mapping {
    /// One without pages.
    pub const EMPTY: Self = Self {
        pages: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        persistence: Persistence::Kernel,
    };

    /// # Safety
    /// The pages are aligned, and hold nothing of the caller's for as long as this is used.
    pub unsafe fn new(start: NonNull<u8>, pages: usize, persistence: Persistence) -> Self {
        let pages = NonNull::slice_from_raw_parts(start.cast(), pages);
        Self { pages, persistence }
    }

    fn page(&self, number: usize) -> *mut u8 {
        assert!(number < self.pages.len());
        self.pages.as_ptr().cast::<u8>().wrapping_add(number * PAGE)
    }

    /// Copies a page in.
    pub fn read(&self, number: usize, bytes: &mut [u8; PAGE]) {
        // SAFETY: both are whole pages.
        unsafe { copy_page(bytes.as_mut_ptr(), self.page(number)) }
    }

    /// Starts to fetch a page that is about to be read.
    pub fn expect(&self, number: usize) {
        if number < self.pages.len() {
            for offset in (0..PAGE).step_by(LINE) {
                // SAFETY: a prefetch has no effect but on timing.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(self.page(number).add(offset).cast()) };
            }
        }
    }

    /// Copies a page out.
    pub fn write(&self, number: usize, bytes: &[u8; PAGE]) {
        let page = self.page(number);
        let lines = (0..PAGE)
            .step_by(LINE)
            .map(|offset| page.wrapping_add(offset));
        // SAFETY: both are whole pages, and writing a line back changes none of its bytes.
        unsafe {
            copy_page(page, bytes.as_ptr());
            match self.persistence {
                Persistence::Kernel => {}
                Persistence::WriteBack => lines.for_each(|line| {
                    core::arch::asm!("clwb [{}]", in(reg) line, options(nostack, preserves_flags));
                }),
                Persistence::Flush => lines.for_each(|line| core::arch::x86_64::_mm_clflush(line)),
            }
        }
    }

    /// Returns whether all that has been written is now durable, without the kernel.
    pub fn fence(&self) -> bool {
        // SAFETY: it only orders stores.

        unsafe { _mm_sfence() };
        self.persistence != Persistence::Kernel
    }
}

/// In whole words, each of which is read once.
///
/// # Safety
/// Each has a page of bytes.
unsafe fn copy_page(to: *mut u8, from: *const u8) {
    // SAFETY: the caller's promise.
    unsafe {
        core::arch::asm!(
            "rep movsq",
            inout("rdi") to => _, inout("rsi") from => _, inout("rcx") PAGE / WORD => _,
            options(nostack, preserves_flags),
        );
    }
}
