//! Text without an allocator.

use core::ffi::CStr;
use core::fmt::{self, Write};

use cleave_loader::linux::Errno;

/// A string of fewer than `N` bytes. What does not fit is dropped.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    length: usize,
}

impl<const N: usize> Text<N> {
    pub fn of(arguments: fmt::Arguments<'_>) -> Self {
        let mut text = Self {
            bytes: [0; N],
            length: 0,
        };
        let _ = text.write_fmt(arguments);
        text
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.len().min(N - 1 - self.length);
        self.bytes[self.length..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.length += kept;
        Ok(())
    }
}

/// Shows an error number as the C library words it.
pub struct Reason(pub Errno);

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        unsafe extern "C" {
            /// Unlike `strerror`, this looks up no translation and so takes no lock.
            safe fn strerrordesc_np(errno: i32) -> *const core::ffi::c_char;
        }
        let Errno(errno) = self.0;
        let words = strerrordesc_np(errno.try_into().unwrap_or(-1));
        if words.is_null() {
            return write!(formatter, "error {errno}");
        }
        // SAFETY: it is a constant C string.
        let words = unsafe { CStr::from_ptr(words) };
        write!(formatter, "{}", words.to_bytes().escape_ascii())
    }
}
