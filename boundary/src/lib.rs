//! The contract between a host and its enclaves, and the only code that touches their shared
//! memory.
//!
//! Each activation of the host has a *lane*: a [`ring`] of requests to each enclave, a ring of
//! replies from each, and rings for the links between them. The rings carry [`record`]s. One
//! multi-producer [`order`] ring per executor says which lane runs next, and whoever has nothing to
//! do sleeps on a [`bell`]. [`channel`] lays these out; [`image`] and [`platform`] say how an
//! enclave is loaded and entered, and [`calls`] what it may have the host do. [`store`] and
//! [`witness`] are the outside of its sealed store. Cloud functions also share a [`switchboard`].
//!
//! Shared memory is read and written in aligned multiples of 8 bytes only, and each word is read
//! once. Nothing read from it is trusted.
#![cfg_attr(not(test), no_std)]

pub mod bell;
pub mod calls;
pub mod channel;
pub mod desk;
pub mod evidence;
pub mod image;
pub mod order;
pub mod parcel;
pub mod patience;
pub mod platform;
pub mod post;
pub mod record;
pub mod ring;
mod shared;
pub mod store;
pub mod switchboard;
pub mod witness;

pub use shared::use_avx2;

/// Bytes in a word. A `usize` stands for a word throughout.
pub const WORD: usize = 8;

/// Bytes in a page.
pub const PAGE: usize = 4096;

const _: () = assert!(size_of::<usize>() == WORD);

/// The other side wrote something that the protocol does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Broken;

/// A buffer that C has passed, whose pointer may be null if it is empty.
///
/// # Safety
/// `size` bytes at `start` can be read for as long as the result is used.
#[inline]
pub unsafe fn c_buffer<'a>(start: *const u8, size: usize) -> &'a [u8] {
    if size == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(start, size) }
}

/// Like [`c_buffer`], for writing.
///
/// # Safety
/// `size` bytes at `start` can be written for as long as the result is used.
#[inline]
pub unsafe fn c_buffer_mut<'a>(start: *mut u8, size: usize) -> &'a mut [u8] {
    if size == 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts_mut(start, size) }
}
