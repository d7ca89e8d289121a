//! Keeps the host from using a freed block through a pointer that a twin still holds.
//!
//! An enclave with such twins frees through this module. A freed block is marked, and waits. A
//! pointer to a marked block is made unusable when its twin is next looked up; and all twins are
//! looked through before any marked block is handed out again.

use core::cell::Cell;
use core::ptr::null_mut;

use cleave_boundary::platform::Stop;

use crate::{Local, heap, lock, start, stop, twins};

/// Every block starts on such a boundary, so no two share a mark.
const GRANULE: usize = 16;

/// With this bit an address is not canonical: using it faults.
const REVOKED: usize = 1 << 63;

/// Blocks wait until there are this many bytes of them, which keeps the searches cheap.
const LEAST_WAITING: usize = 256 << 10;
const WAITING_PER_TWIN: usize = 128;

struct Freed {
    /// A bit for each granule of the heap.
    marks: Cell<&'static [Cell<u64>]>,
    /// The blocks are chained through their first words.
    last: Cell<*mut u8>,
    bytes: Cell<usize>,
    limit: Cell<usize>,
}

static FREED: Local<Freed> = Local(Freed {
    marks: Cell::new(&[]),
    last: Cell::new(null_mut()),
    bytes: Cell::new(0),
    limit: Cell::new(LEAST_WAITING),
});

fn granule_of(address: usize) -> usize {
    address.wrapping_sub(start::address(start::config().heap.start)) / GRANULE
}

impl Freed {
    fn holds(&self, address: usize) -> bool {
        let granule = granule_of(address);
        let word = self.marks.get().get(granule / 64);
        word.is_some_and(|word| word.get() >> (granule % 64) & 1 == 1)
    }

    /// The marks include the block's end, at which a pointer may rest.
    fn toggle_marks(&self, block: *mut u8, size: usize) {
        let (mut next, end) = (
            granule_of(block.addr()),
            granule_of(block.addr() + size) + 1,
        );
        while next < end {
            let count = (end - next).min(64 - next % 64);
            let word = &self.marks.get()[next / 64];
            word.set(word.get() ^ (u64::MAX >> (64 - count) << (next % 64)));
            next += count;
        }
    }

    /// Made before the first block is, while there is room for it.
    fn make_marks(&self) {
        if self.marks.get().is_empty() {
            let count = start::config().heap.size / GRANULE / 64 + 1;
            let words = heap::calloc(count, size_of::<u64>());
            if words.is_null() {
                stop(Stop::NoTwin);
            }
            // SAFETY: the block is zeroed, of that size, and never freed.
            self.marks
                .set(unsafe { core::slice::from_raw_parts(words.cast(), count) });
        }
    }

    /// Returns whether that made room.
    #[cold]
    fn release(&self) -> bool {
        if self.bytes.replace(0) == 0 {
            return false;
        }
        let twins = twins::revoke_stale_pointers();
        self.limit.set(LEAST_WAITING.max(twins * WAITING_PER_TWIN));
        while !self.last.get().is_null() {
            // SAFETY: each block in the chain is still allocated, and begins with the next.
            unsafe {
                let block = self.last.replace(self.last.get().cast::<*mut u8>().read());
                self.toggle_marks(block, heap::malloc_usable_size(block));
                heap::free(block);
            }
        }
        true
    }
}

/// # Safety
/// `slot` is a word of a twin.
pub unsafe fn revoke_if_freed(slot: *mut usize) {
    // SAFETY: the caller's promise. Fields of packed structs need not be aligned.
    unsafe {
        let pointer = slot.read_unaligned();
        if FREED.holds(pointer) {
            // Another executor may be storing a live pointer there.
            core::arch::asm!("lock cmpxchg [{}], {}", in(reg) slot, in(reg) pointer | REVOKED, inout("rax") pointer => _, options(nostack));
        }
    }
}

/// # Safety
/// `block` is an allocation, live or stale.
unsafe fn size_if_live(block: *mut u8) -> usize {
    if block.addr() & REVOKED != 0 || FREED.holds(block.addr()) {
        stop(Stop::StalePointer);
    }
    // SAFETY: it is live.
    unsafe { heap::malloc_usable_size(block) }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_watched_calloc(count: usize, size: usize) -> *mut u8 {
    lock::holding(|| {
        FREED.make_marks();
        match heap::calloc(count, size) {
            block if block.is_null() && FREED.release() => heap::calloc(count, size),
            block => block,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_watched_malloc(size: usize) -> *mut u8 {
    cleave_enclave_watched_calloc(1, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_watched_free(block: *mut u8) {
    lock::holding(|| {
        if block.is_null() {
            return;
        }
        FREED.make_marks();
        // SAFETY: C requires an allocation, and the smallest has room for a pointer.
        unsafe {
            let size = size_if_live(block);
            FREED.toggle_marks(block, size);
            block.cast::<*mut u8>().write(FREED.last.replace(block));
            FREED.bytes.set(FREED.bytes.get() + size);
        }
        if FREED.bytes.get() > FREED.limit.get() {
            FREED.release();
        }
    })
}

/// A block that outgrows its place always moves, so it takes half as much again.
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_watched_realloc(block: *mut u8, size: usize) -> *mut u8 {
    lock::holding(|| {
        // SAFETY: C requires an allocation or null, and only bytes within both blocks are touched.
        unsafe {
            let old_size = size_if_live(block);
            if !block.is_null() && (old_size / 2..=old_size).contains(&size) {
                block.add(size).write_bytes(0, old_size - size);
                return block;
            }
            let roomy = if size > old_size { old_size / 2 * 3 } else { 0 };
            let grown = match heap::malloc(size.max(roomy)) {
                grown if grown.is_null() => cleave_enclave_watched_malloc(size),
                grown => grown,
            };
            if !grown.is_null() && !block.is_null() {
                grown.copy_from_nonoverlapping(block, old_size.min(size));
                cleave_enclave_watched_free(block);
            }
            grown
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_watched_reallocarray(
    block: *mut u8,
    count: usize,
    size: usize,
) -> *mut u8 {
    // SAFETY: the same requirements.
    unsafe { cleave_enclave_watched_realloc(block, count.saturating_mul(size)) }
}
