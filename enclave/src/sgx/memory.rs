//! Heap and stacks. Under SGX2 each grows from one end as it is touched. A mark says how far, since
//! no page may be accepted twice. Under SGX1 they are there from the start, but were not measured, so
//! the host chose what they hold.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_boundary::image::FIBER_STATE;
use cleave_boundary::{PAGE, WORD};
use cleave_sgx::pages::Form;
use spin::mutex::SpinMutex;

use super::instructions::accept;
use crate::fiber::Fiber;
use crate::start::{address, config};

/// Bytes that are accepted beyond a fault, which costs far more than a page does.
const AHEAD: usize = 16 * PAGE;

/// The heap's mark. Only the handler of exceptions takes the lock, which is for stacks too.
static HEAP_END: SpinMutex<usize> = SpinMutex::new(0);

const _: () = assert!(size_of::<Fiber>() <= FIBER_STATE - WORD);

/// The allocator ends the heap with a record, so the last page does not wait for the others.
fn growing_heap() -> core::ops::Range<usize> {
    let start = address(config().heap.start);
    start..start + config().heap.size - PAGE
}

/// # Safety
/// The memory is the enclave's, and not in use.
unsafe fn clear(start: usize, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { core::ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0, size) };
}

/// # Safety
/// Call it once, before the heap is used.
pub unsafe fn prepare_heap() -> bool {
    let heap = growing_heap();
    // SAFETY: the caller's promise.
    unsafe {
        if Form::of(config()) == Form::Committed {
            clear(heap.start, config().heap.size);
            return true;
        }
        *HEAP_END.lock() = heap.start;
        accept(heap.end..heap.end + PAGE)
    }
}

fn lane_at(place: usize) -> Option<usize> {
    let first = config().first_stack.start;
    let lane = place.checked_sub(address(first))? / (config().stack(1).start - first);
    (lane < Form::of(config()).stacks(config())).then_some(lane)
}

/// The lowest page of a stack that has been accepted. It is the last word of the fiber's state.
fn mark_of(top: usize) -> &'static AtomicUsize {
    // SAFETY: callers name a stack that has been committed.
    unsafe { &*core::ptr::with_exposed_provenance(top + FIBER_STATE - WORD) }
}

/// See [`cleave_boundary::platform::Platform::commit`]. A fiber's stack is committed only once.
pub extern "C" fn commit(start: usize, size: usize) -> bool {
    if lane_at(start).is_none() {
        return false;
    }
    let top = start + size - FIBER_STATE;
    // SAFETY: nothing has used this stack.
    unsafe {
        if Form::of(config()) == Form::Committed {
            clear(start, size);
            return true;
        }
        let is_accepted = accept(top - PAGE..start + size);
        if is_accepted {
            mark_of(top).store(top - PAGE, Relaxed);
        }
        is_accepted
    }
}

/// Returns whether data may be at this address now. Another executor may have seen to that.
pub fn grow_to(place: usize) -> bool {
    let (mut heap_end, page, heap) = (HEAP_END.lock(), place / PAGE * PAGE, growing_heap());
    if heap.contains(&place) {
        let end = (page + AHEAD).clamp(*heap_end, heap.end);
        // SAFETY: they lie beyond the mark.
        return unsafe { accept(core::mem::replace(&mut *heap_end, end)..end) };
    }
    let Some(stack) = lane_at(place)
        .filter(|&lane| Fiber::exists(lane))
        .map(|it| config().stack(it))
    else {
        return false;
    };
    let (bottom, top) = (address(stack.start), address(stack.start) + stack.size);
    let start = (page - AHEAD).clamp(bottom, mark_of(top).load(Relaxed).max(bottom));
    // SAFETY: likewise.
    place < top && unsafe { accept(start..mark_of(top).swap(start, Relaxed)) }
}
