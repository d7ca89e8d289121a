//! `realloc` in two steps, for structs with colored fields. Between them the enclaves are told to
//! move the twins, so no other thread can be given the old address first.

use core::ffi::c_void;

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn malloc_usable_size(block: *mut c_void) -> usize;
    fn free(block: *mut c_void);
}

/// Returns `block` or a copy of it, with room for `count` times `size` bytes. It frees nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_regrow(
    block: *mut c_void,
    count: usize,
    size: usize,
) -> *mut c_void {
    let size = count.saturating_mul(size);
    if block.is_null() {
        return malloc(size);
    }
    // SAFETY: C requires a live allocation.
    let old_size = unsafe { malloc_usable_size(block) };
    if (old_size / 2..=old_size).contains(&size) {
        return block;
    }
    // Half as much again, so that growing by one element at a time stays linear.
    let grown = malloc(if size > old_size {
        size.max(old_size / 2 * 3)
    } else {
        size
    });
    if !grown.is_null() {
        // SAFETY: both blocks hold that many bytes.
        unsafe { grown.copy_from_nonoverlapping(block, old_size.min(size)) };
    }
    grown
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_retire(block: *mut c_void, grown: *mut c_void) {
    if !grown.is_null() && grown != block {
        // SAFETY: `cleave_host_regrow` has replaced it.
        unsafe { free(block) };
    }
}
