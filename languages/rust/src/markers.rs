//! The calls that the splitter replaces, and their plain meanings.
//!
//! Everything that leads to one is always inlined, so that each use is judged at the user's line.

use crate::Color;

#[cfg(cleave)]
unsafe extern "C" {
    #[link_name = "__cleave_classify_word"]
    pub safe fn classify_word(word: u64) -> u64;
    #[link_name = "__cleave_declassify_word"]
    pub safe fn declassify_word(word: u64) -> u64;
    #[link_name = "cleave_classify_bytes"]
    pub fn classify_bytes(secret: *mut u8, capacity: usize, host: *const u8, n: usize) -> usize;
    #[link_name = "cleave_declassify_bytes"]
    pub fn declassify_bytes(host: *mut u8, secret: *const u8, n: usize);
    fn cleave_random(secret: *mut u8, n: usize);
    safe fn __cleave_place(object: *mut u8, name: *const u8, name_length: usize) -> *mut u8;
}

#[cfg(not(cleave))]
pub use unpartitioned::*;

#[cfg(not(cleave))]
mod unpartitioned {
    use std::ptr::copy_nonoverlapping;

    const MOST_ENTROPY_AT_ONCE: usize = 256;

    unsafe extern "C" {
        fn getentropy(buffer: *mut u8, n: usize) -> std::ffi::c_int;
    }

    #[inline(always)]
    pub fn classify_word(word: u64) -> u64 {
        word
    }

    pub use classify_word as declassify_word;

    #[inline(always)]
    pub unsafe fn classify_bytes(secret: *mut u8, capacity: usize, host: *const u8, n: usize) {
        super::require(n <= capacity);
        // SAFETY: the caller gives two separate ranges, and both have `n` bytes.
        unsafe { copy_nonoverlapping(host, secret, n) }
    }

    #[inline(always)]
    pub unsafe fn declassify_bytes(host: *mut u8, secret: *const u8, n: usize) {
        // SAFETY: the caller gives two separate ranges of `n` bytes.
        unsafe { copy_nonoverlapping(secret, host, n) }
    }

    pub unsafe fn cleave_random(secret: *mut u8, n: usize) {
        for start in (0..n).step_by(MOST_ENTROPY_AT_ONCE) {
            let size = MOST_ENTROPY_AT_ONCE.min(n - start);
            // SAFETY: this is part of the caller's `n` bytes.
            super::require(unsafe { getentropy(secret.add(start), size) } == 0);
        }
    }

    #[inline(always)]
    pub fn __cleave_place(object: *mut u8, _name: *const u8, _name_length: usize) -> *mut u8 {
        object
    }
}

unsafe extern "C" {
    safe fn abort() -> !;
}

/// Stops the program, or the enclave, unless `condition` holds. A panic could be caught.
#[inline(always)]
pub fn require(condition: bool) {
    if !condition {
        abort();
    }
}

/// Returns `object`, and says that it lives in the enclave `C`.
#[inline(always)]
pub fn place<T, C: Color>(object: *mut T) -> *mut T {
    if const { size_of::<T>() == 0 } {
        return object;
    }
    let (name, length) = (const { C::NAME.as_ptr() }, const { C::NAME.len() });
    __cleave_place(object.cast(), name, length).cast()
}

/// Fills secret memory with random bytes that the host never sees.
#[inline(always)]
pub fn fill_random(secret: &mut [u8]) {
    // SAFETY: these are the bounds of a slice that is ours to write.
    unsafe { cleave_random(secret.as_mut_ptr(), secret.len()) }
}

/// Random bytes that the host never sees. They are made in the enclave that uses them.
#[inline(always)]
pub fn random<const N: usize>() -> [u8; N] {
    let mut secret = [0; N];
    fill_random(&mut secret);
    secret
}
