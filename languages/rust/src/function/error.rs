//! Why a call to another function, or to the runtime, failed.

use std::{fmt, io};

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The handler has failed, with this explanation.
    Failed(Vec<u8>),
    /// The manifest does not allow the call.
    NotAllowed,
    /// Nothing handles the type.
    NoHandler,
    /// The request or its reply is over the limit on size.
    TooLarge,
    /// It is over a limit on rate. Try again later.
    Busy,
    /// This is a retry, but the first try had another body.
    Conflict,
    /// The session is lost.
    SessionLost,
    /// No reply came in time. The request may or may not take effect.
    TimedOut,
    /// A name is not valid.
    Invalid,
    /// This is a plain build, which has no runtime.
    NotDeployed,
    /// Any other `errno` of `<cleave/function.h>`.
    Other(i32),
}

impl Error {
    /// That of a call which has just failed.
    pub(super) fn last() -> Self {
        // The numbers are Linux's.
        match crate::runtime::errno() {
            _ if !crate::IS_PARTITIONED => Self::NotDeployed,
            1 => Self::NotAllowed,
            11 => Self::Busy,
            17 => Self::Conflict,
            22 => Self::Invalid,
            38 => Self::NoHandler,
            90 => Self::TooLarge,
            104 => Self::SessionLost,
            110 => Self::TimedOut,
            121 => Self::Failed(Vec::new()),
            number => Self::Other(number),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Failed(why) if why.is_empty() => "the handler has failed",
            Self::Failed(why) => return String::from_utf8_lossy(why).fmt(formatter),
            Self::NotAllowed => "the manifest does not allow the call",
            Self::NoHandler => "nothing handles that type",
            Self::TooLarge => "the message is over the limit on size",
            Self::Busy => "the call is over the limit on rate",
            Self::Conflict => "the first try of this request had another body",
            Self::SessionLost => "the session is lost",
            Self::TimedOut => "no reply came in time",
            Self::Invalid => "a name is not valid",
            Self::NotDeployed => "this is a plain build; `cleave up` runs a function",
            Self::Other(number) => return io::Error::from_raw_os_error(*number).fmt(formatter),
        })
    }
}

impl std::error::Error for Error {}
