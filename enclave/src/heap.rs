//! `malloc` and its family, on dlmalloc. Every allocation starts zeroed.
//!
//! The bytes between the size that was asked for and the end of the chunk are kept zero too, so
//! `realloc` need not remember that size.

use core::cell::{Cell, UnsafeCell};
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use cleave_boundary::{PAGE, WORD};
use dlmalloc::{Allocator, Dlmalloc};
use spin::mutex::SpinMutex;

use crate::libc::{EINVAL, ENOMEM, errno};
use crate::lock::{Relax, is_parallel};
use crate::station::station;
use crate::{Local, start};

const MALLOC_ALIGNMENT: usize = 16;

/// dlmalloc writes a header or two beyond the last allocation; this covers them.
const BOOKKEEPING: usize = 128;

struct Heap {
    dlmalloc: Dlmalloc<Region>,
    /// Nothing has been written from this address on, so it needs no zeroing and stays uncommitted.
    untouched: usize,
}

static HEAP: Local<UnsafeCell<Heap>> = Local(UnsafeCell::new(Heap {
    dlmalloc: Dlmalloc::new_with_allocator(Region {
        given: Cell::new(false),
    }),
    untouched: 0,
}));

/// Taken only if there are several executors.
static LOCK: SpinMutex<(), Relax> = SpinMutex::new(());

/// Whether dlmalloc refused the last request.
static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);
/// Whether it has refused one that an empty heap might have met.
static WAS_CROWDED: AtomicBool = AtomicBool::new(false);

/// An executor's freed chunks of up to 128 bytes wait in a list for each size, since merging them
/// with their neighbours and splitting them again costs more than the rest of a short life.
pub struct SmallChunks {
    lists: [Cell<*mut u8>; 9],
    count: Cell<usize>,
}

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

pub fn has_run_out() -> bool {
    HAS_RUN_OUT.load(Relaxed)
}

/// Whether, since the last call, a request has failed because of what else is in the heap.
pub fn take_crowding() -> bool {
    WAS_CROWDED.load(Relaxed) && WAS_CROWDED.swap(false, Relaxed)
}

fn with_heap<T>(action: impl FnOnce(&mut Heap) -> T) -> T {
    let _held = is_parallel().then(|| LOCK.lock());
    // SAFETY: no other executor is here, and dlmalloc neither switches fibers nor calls back.
    action(unsafe { &mut *HEAP.get() })
}

fn small() -> &'static SmallChunks {
    &station().small_chunks
}

/// The list for the chunk that dlmalloc would make for this size.
fn small_list(size: usize) -> Option<&'static Cell<*mut u8>> {
    small().lists.get(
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
    small().count.set(small().count.get() - 1);
    Some(block.as_ptr())
}

#[cold]
fn give_back_small() {
    for list in &small().lists {
        while let Some(block) = take_small(list) {
            // SAFETY: to dlmalloc it is still live.
            with_heap(|heap| unsafe { heap.dlmalloc.c_free(block) });
        }
    }
}

/// A block for this alignment that is zero but for its first `kept` bytes, or null.
///
/// # Safety
/// `allocate` returns null, or a block of its own that has at least `kept` bytes.
unsafe fn from_dlmalloc(
    size: usize,
    (alignment, kept): (usize, usize),
    allocate: impl Fn(&mut Heap) -> *mut u8,
) -> *mut u8 {
    if size >= LARGE && small().count.get() > MOST_SMALL {
        give_back_small();
    }
    let attempt = |heap: &mut Heap| {
        let block = NonNull::new(allocate(heap))?.as_ptr();
        // SAFETY: the block is live.
        let size = unsafe { usable_size(block) };
        let used = size.min(heap.untouched.saturating_sub(block.addr()));
        // To align a block, dlmalloc takes that much more and gives back the excess.
        heap.untouched = (heap.untouched).max(block.addr() + size + alignment + BOOKKEEPING);
        Some((block, used))
    };
    loop {
        let found = with_heap(attempt);
        HAS_RUN_OUT.store(found.is_none(), Relaxed);
        if let Some((block, used)) = found {
            // SAFETY: only bytes within the block are written.
            unsafe { block.add(kept).write_bytes(0, used.saturating_sub(kept)) };
            return block;
        }
        if small().count.get() == 0 {
            WAS_CROWDED.fetch_or(size <= start::config().heap.size, Relaxed);
            errno().set(ENOMEM);
            return null_mut();
        }
        give_back_small();
    }
}

/// # Safety
/// `block` is a live allocation. The word before it holds its chunk's size and three flags.
unsafe fn usable_size(block: *mut u8) -> usize {
    // SAFETY: the caller's promise. Another executor may be changing a flag.
    (unsafe { AtomicUsize::from_ptr(block.cast::<usize>().sub(1)) }.load(Relaxed) & !7) - WORD
}

#[unsafe(no_mangle)]
pub extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: any size may be asked for, and the result is fresh.
    unsafe {
        let Some(block) = small_list(size).and_then(take_small) else {
            return from_dlmalloc(size, (MALLOC_ALIGNMENT, 0), |heap| {
                heap.dlmalloc.c_malloc(size)
            });
        };
        block.write_bytes(0, usable_size(block));
        block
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
            return with_heap(|heap| heap.dlmalloc.c_free(block));
        };
        block.cast::<*mut u8>().write(list.replace(block));
        small().count.set(small().count.get() + 1);
    }
    // Another executor may be the one that needs them.
    if is_parallel() && small().count.get() > MOST_SMALL {
        give_back_small();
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
        from_dlmalloc(size, (MALLOC_ALIGNMENT, kept), |heap| {
            heap.dlmalloc.c_realloc(block, size)
        })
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
        HAS_RUN_OUT.store(true, Relaxed);
        errno().set(ENOMEM);
        return null_mut();
    }
    // SAFETY: the alignment is a power of two, and the result is fresh.
    unsafe {
        from_dlmalloc(size, (alignment, 0), |heap| {
            heap.dlmalloc.c_memalign(alignment, size)
        })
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
