//! Why a call to Cleave's runtime failed.

use std::num::NonZero;
use std::{fmt, io};

/// Why sealing, attestation or a message failed. It is never secret. Match it against the constants.
// One word, so that a `Result<(), Error>` is a value that an enclave can branch on by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error(NonZero<i32>);

macro_rules! causes {
    ($($name:ident = $number:literal: $text:literal,)*) => {
        impl Error {
            $(
                #[doc = concat!("Means that ", $text, ".")]
                pub const $name: Self = Self::from_number($number);
            )*
        }

        impl fmt::Display for Error {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$name => formatter.write_str($text),)*
                    _ => io::Error::from_raw_os_error(self.0.get()).fmt(formatter),
                }
            }
        }
    };
}

// The numbers are Linux's.
causes! {
    NOT_FOUND = 2: "the program has no such enclave",
    DENIED = 13: "this enclave may not have that key",
    INVALID = 22: "an argument is not valid",
    NOT_PARTITIONED = 38: "the program has no enclaves, since `cargo cleave` did not build it",
    NOT_AUTHENTIC = 74: "the blob is not authentic, or has another label",
    TOO_LARGE = 90: "the data is too large",
    TIMED_OUT = 110: "no message came in time",
    NO_KEY = 126: "the blob is under none of these keys",
}

impl Error {
    /// The `errno` that the C function of the same job would set.
    pub fn number(self) -> i32 {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) const fn from_number(number: i32) -> Self {
        match NonZero::new(number) {
            Some(number) => Self(number),
            None => Self(NonZero::<i32>::MAX),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Error({}: {self})", self.0)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
