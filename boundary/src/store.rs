//! The file of an enclave's sealed store, which its process maps. Nothing in it is trusted.

use core::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
use core::ptr::NonNull;

use bytemuck::{Pod, Zeroable};

use crate::PAGE;
use crate::image::text_of;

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
    /// Sets disk space aside up to a size, and gives the address of that many bytes, plus their
    /// [`Backing`]. Earlier addresses are no longer valid.
    Map,
    /// Gives the address of the outbox: [`OUTBOX_PAGES`] pages, and then one with the place of each.
    Outbox,
    /// Writes that many pages from the outbox to the file.
    Write,
    /// Waits until all that the file holds is on the disk.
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
        [Lock, Map, Outbox, Write, Sync, Erase, Unlock]
            .get(code)
            .copied()
    }
}

/// What a mapping really is.
#[repr(usize)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    /// The kernel's cache of a disk. Pages go by the outbox, since writing each through the mapping would
    /// cost a fault, and could not report a full disk.
    Disk,
    /// Memory that is never durable, or persistent memory. It needs no call of the kernel.
    Memory,
}

/// See [`Ask::Outbox`].
pub const OUTBOX_PAGES: usize = 64;

/// Pages that the host can change at any moment, and so are only ever copied.
pub struct Mapping(NonNull<[[__m128i; VECTORS]]>);

const VECTORS: usize = PAGE / size_of::<__m128i>();

impl Mapping {
    /// One without pages.
    pub const EMPTY: Self = Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));

    /// # Safety
    /// The pages are aligned, and hold nothing of the caller's for as long as this is used.
    pub unsafe fn new(start: NonNull<u8>, pages: usize) -> Self {
        Self(NonNull::slice_from_raw_parts(start.cast(), pages))
    }

    fn page(&self, number: usize) -> *mut __m128i {
        assert!(number < self.0.len());
        self.0
            .as_ptr()
            .cast::<__m128i>()
            .wrapping_add(number * VECTORS)
    }

    /// Copies a page in. Unlike `rep movs`, plain loads have the processor fetch the next one meanwhile.
    pub fn read(&self, number: usize, bytes: &mut [u8; PAGE]) {
        let (from, to) = (self.page(number), bytes.as_mut_ptr().cast::<__m128i>());
        // SAFETY: both are whole pages. A concurrent writer can change the values read and nothing else.
        (0..VECTORS)
            .for_each(|at| unsafe { to.add(at).write_unaligned(from.add(at).read_volatile()) });
    }

    /// Copies a page out.
    pub fn write(&self, number: usize, bytes: &[u8; PAGE]) {
        let (from, to) = (bytes.as_ptr().cast::<__m128i>(), self.page(number));
        // SAFETY: both are whole pages.
        (0..VECTORS)
            .for_each(|at| unsafe { to.add(at).write_volatile(from.add(at).read_unaligned()) });
    }

    /// The same, but each line is written back to memory at once, and stays in no cache. Call
    /// [`Self::fence`] before another thread may use the page.
    pub fn write_through(&self, number: usize, bytes: &[u8; PAGE]) {
        let (from, to) = (bytes.as_ptr().cast::<__m128i>(), self.page(number));
        // SAFETY: both are whole pages, and no reference to this one exists.
        (0..VECTORS)
            .for_each(|at| unsafe { _mm_stream_si128(to.add(at), from.add(at).read_unaligned()) });
    }

    /// Waits until those lines have arrived. In persistent memory, they are then durable.
    pub fn fence(&self) {
        // SAFETY: it only orders stores.
        unsafe { _mm_sfence() };
    }
}
