//! Text without an allocator.

use core::ffi::CStr;
use core::fmt::{self, Write};

/// A string of fewer than `N` bytes. What does not fit is dropped.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    length: usize,
}

impl<const N: usize> Text<N> {
    /// A new one.
    pub fn of(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self {
            bytes: [0; N],
            length: 0,
        };
        let _ = text.write_fmt(arguments);
        text
    }

    /// Adds to its end.
    pub fn push(&mut self, bytes: &[u8]) {
        let kept = bytes.len().min(N - 1 - self.length);
        self.bytes[self.length..][..kept].copy_from_slice(&bytes[..kept]);
        self.length += kept;
    }

    /// Without a null byte.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// With one.
    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}
