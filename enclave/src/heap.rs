//! `malloc` and its family, on dlmalloc. Every allocation starts zeroed.
//!
//! The bytes between the size that was asked for and the end of the chunk are kept zero too, so
//! `realloc` need not remember that size.

use core::cell::{Cell, UnsafeCell};
use core::ptr::{NonNull, null_mut};

use cleave_boundary::{PAGE, WORD};
use dlmalloc::{Allocator, Dlmalloc};

use crate::libc::{EINVAL, ENOMEM, errno};
use crate::{Local, start};

const MALLOC_ALIGNMENT: usize = 16;

/// dlmalloc writes a header or two beyond the last allocation; this covers them.
const BOOKKEEPING: usize = 128;

static HEAP: Local<UnsafeCell<Dlmalloc<Region>>> =
    Local(UnsafeCell::new(Dlmalloc::new_with_allocator(Region {
        given: Cell::new(false),
    })));

/// Nothing has been written from this address on, so it needs no zeroing and stays uncommitted.
static UNTOUCHED: Local<Cell<usize>> = Local(Cell::new(0));

/// Freed chunks of up to 128 bytes wait in a list for each size, since merging them with their
/// neighbours and splitting them again costs more than the rest of a short life.
static SMALL: Local<[Cell<*mut u8>; 9]> = Local([const { Cell::new(null_mut()) }; 9]);
static SMALL_COUNT: Local<Cell<usize>> = Local(Cell::new(0));

/// More than this many go back to dlmalloc before it is asked for a large block.
const MOST_SMALL: usize = 4096;
const LARGE: usize = 1024;

/// The enclave's heap, which dlmalloc gets in one piece and never gives back.
struct Region {
    given: Cell<bool>,
}

// SAFETY: the back end has mapped the region, nothing else uses it, and it is handed out once.
unsafe impl Allocator for Region {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let heap = start::config().heap;
        if size > heap.size || self.given.replace(true) {
            return (null_mut(), 0, 0);
        }
        (
            core::ptr::with_exposed_provenance_mut(start::address(heap.start)),
            heap.size,
            0,
        )
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

fn with_heap<T>(action: impl FnOnce(&mut Dlmalloc<Region>) -> T) -> T {
    // SAFETY: there is one thread, and dlmalloc neither switches fibers nor calls back here.
    action(unsafe { &mut *HEAP.get() })
}

/// The list for the chunk that dlmalloc would make for this size.
fn small_list(size: usize) -> Option<&'static Cell<*mut u8>> {
    SMALL.0.get(
        (size
            .max(3 * WORD)
            .checked_add(WORD + MALLOC_ALIGNMENT - 1)?)
            / MALLOC_ALIGNMENT,
    )
}

fn take_small(list: &Cell<*mut u8>) -> Option<*mut u8> {
    let block = NonNull::new(list.get())?;
    // SAFETY: the first word of a block in a list is the next one.
    list.set(unsafe { block.cast().read() });
    SMALL_COUNT.set(SMALL_COUNT.get() - 1);
    Some(block.as_ptr())
}

#[cold]
fn give_back_small() {
    for list in SMALL.iter() {
        while let Some(block) = take_small(list) {
            // SAFETY: to dlmalloc it is still live.
            with_heap(|heap| unsafe { heap.c_free(block) });
        }
    }
}

fn from_dlmalloc(size: usize, allocate: impl Fn(&mut Dlmalloc<Region>) -> *mut u8) -> *mut u8 {
    if size >= LARGE && SMALL_COUNT.get() > MOST_SMALL {
        give_back_small();
    }
    loop {
        let block = with_heap(&allocate);
        if !block.is_null() || SMALL_COUNT.get() == 0 {
            return block;
        }
        give_back_small();
    }
}

/// # Safety
/// `block` is a live allocation. The word before it holds its chunk's size and three flags.
unsafe fn usable_size(block: *mut u8) -> usize {
    // SAFETY: the caller's promise.
    (unsafe { block.cast::<usize>().sub(1).read() } & !7) - WORD
}

/// Finishes an allocation, of which the first `kept` bytes hold data.
///
/// # Safety
/// `block` is null, or has just been allocated for this alignment.
unsafe fn zero_from(block: *mut u8, kept: usize, alignment: usize) -> *mut u8 {
    if block.is_null() {
        errno().set(ENOMEM);
        return block;
    }
    // SAFETY: the block is live, and only bytes within it are written.
    unsafe {
        let size = usable_size(block);
        let used = size.min(UNTOUCHED.get().saturating_sub(block.addr()));
        block.add(kept).write_bytes(0, used.saturating_sub(kept));
        // To align a block, dlmalloc takes that much more and gives back the excess.
        UNTOUCHED.set(
            UNTOUCHED
                .get()
                .max(block.addr() + size + alignment + BOOKKEEPING),
        );
    }
    block
}

#[unsafe(no_mangle)]
pub extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: any size may be asked for, and the result is fresh.
    unsafe {
        let reused = small_list(size).and_then(take_small);
        let block = reused.unwrap_or_else(|| from_dlmalloc(size, |heap| heap.c_malloc(size)));
        zero_from(block, 0, MALLOC_ALIGNMENT)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    malloc(count.saturating_mul(size))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn free(block: *mut u8) {
    if block.is_null() {
        return;
    }
    // SAFETY: C requires a live allocation, which has room for a word.
    unsafe {
        let Some(list) = small_list(usable_size(block)) else {
            return with_heap(|heap| heap.c_free(block));
        };
        block.cast::<*mut u8>().write(list.replace(block));
        SMALL_COUNT.set(SMALL_COUNT.get() + 1);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        return malloc(size);
    }
    // SAFETY: C requires a live allocation.
    unsafe {
        if size == 0 {
            // Not null, as glibc gives: the null test of the result is public, and would then
            // tell whether the secret `block` was null.
            free(block);
            return malloc(0);
        }
        let kept = usable_size(block).min(size);
        zero_from(
            from_dlmalloc(size, |heap| heap.c_realloc(block, size)),
            kept,
            MALLOC_ALIGNMENT,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn reallocarray(block: *mut u8, count: usize, size: usize) -> *mut u8 {
    // SAFETY: the same requirements.
    unsafe { realloc(block, count.saturating_mul(size)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn malloc_usable_size(block: *mut u8) -> usize {
    if block.is_null() {
        return 0;
    }
    // SAFETY: C requires a live allocation.
    unsafe { usable_size(block) }
}

#[unsafe(no_mangle)]
pub extern "C" fn memalign(alignment: usize, size: usize) -> *mut u8 {
    let Some(alignment) = alignment.checked_next_power_of_two() else {
        errno().set(EINVAL);
        return null_mut();
    };
    if alignment.max(size) > start::config().heap.size {
        errno().set(ENOMEM);
        return null_mut();
    }
    // SAFETY: the alignment is a power of two, and the result is fresh.
    unsafe {
        zero_from(
            from_dlmalloc(size, |heap| heap.c_memalign(alignment, size)),
            0,
            alignment,
        )
    }
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut u8 {
    memalign(alignment, size)
}

#[unsafe(no_mangle)]
extern "C" fn posix_memalign(result: &mut *mut u8, alignment: usize, size: usize) -> i32 {
    if !alignment.is_power_of_two() || alignment < WORD {
        return EINVAL;
    }
    let block = memalign(alignment, size);
    if block.is_null() {
        return ENOMEM;
    }
    *result = block;
    0
}
