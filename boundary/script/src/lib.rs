//! The wire between a script and its enclave. languages/script/script.h describes its functions.
#![no_std]

extern crate alloc;

pub mod frame;
mod reader;
mod writer;

use cleave_boundary::c_buffer;

pub use self::writer::{Failure, Writer};

core::arch::global_asm!(
    ".hidden cleave_put_integer, cleave_put_float, cleave_put_text, cleave_put_bytes",
    ".hidden cleave_put_array, cleave_put_map, cleave_put_tag, cleave_put_simple",
    ".hidden cleave_clear_writer, cleave_take",
);

/// In bytes.
pub const LONGEST_MESSAGE: usize = 1 << 30;

/// `struct cleave_bytes`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    start: *const u8,
    size: usize,
}

impl Bytes {
    /// No bytes.
    pub const EMPTY: Self = Self::of(&[]);

    /// It is valid for as long as the slice is.
    #[inline]
    pub const fn of(bytes: &[u8]) -> Self {
        let (start, size) = (bytes.as_ptr(), bytes.len());
        Self { start, size }
    }

    /// # Safety
    /// The bytes can be read for as long as the result is used.
    #[inline]
    pub unsafe fn get<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { c_buffer(self.start, self.size) }
    }
}

/// `struct cleave_stop`. The cause is a number that only the host has words for.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ending {
    /// An `enum cleave_cause`.
    pub cause: u32,
    /// An index into the script's files.
    pub file: u32,
    /// From 1, or 0 if no place is known.
    pub line: u32,
}

impl Ending {
    /// `CLEAVE_DIVERGED`.
    pub const DIVERGED: u32 = 9;
    /// `CLEAVE_OUT_OF_MEMORY`.
    pub const OUT_OF_MEMORY: u32 = 11;
    /// `CLEAVE_RUNTIME_FAILED`, the last cause.
    pub const RUNTIME_FAILED: u32 = 12;

    /// One without a place.
    pub const fn nowhere(cause: u32) -> Self {
        let (file, line) = (0, 0);
        Self { cause, file, line }
    }

    /// As it crosses.
    pub fn to_bytes(self) -> [[u8; 4]; 3] {
        [self.cause, self.file, self.line].map(u32::to_le_bytes)
    }

    /// The reverse.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let words: [[u8; 4]; 3] = bytes.as_chunks().0.try_into().ok()?;
        let [cause, file, line] = words.map(u32::from_le_bytes);
        Some(Self { cause, file, line })
    }
}
