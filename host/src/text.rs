//! Words for messages.

use core::ffi::CStr;
use core::fmt;

use cleave_loader::linux::Errno;
pub use cleave_loader::text::Text;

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
