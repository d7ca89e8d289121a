//! A cloud function's protocols, without any input or output. docs/function-design.md gives the reasons.
//!
//! A *link* carries one member's requests to another, and their replies, over a fabric that may lose,
//! repeat, reorder and forge packets. [`Outbound`] and [`Inbound`] are its ends.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod admission;
mod body;
pub mod http;
mod inbound;
mod outbound;
mod packet;
pub mod receipts;
pub mod signed;

use bytemuck::{Pod, Zeroable};
use cleave_cloud_wire::charter::is_name;
use linux_raw_sys::errno::*;

pub use self::body::Body;
pub use self::inbound::{Arrival, Inbound, Ticket};
pub use self::outbound::Outbound;
pub use self::packet::{Link, Run, is_for_callee};

/// What a request is known by, however often it is sent.
pub type Id = [u8; 16];

/// A type of request, with zeros after it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Name(pub [u8; 64]);

impl Name {
    /// That of a request which only ends its session.
    pub const NONE: Self = Self([0; 64]);

    /// Nothing, unless it is a valid name.
    pub fn new(text: &[u8]) -> Option<Self> {
        let mut name = Self::NONE;
        str::from_utf8(text).ok().filter(|it| is_name(it))?;
        name.0[..text.len()].copy_from_slice(text);
        Some(name)
    }
}

/// All of a request but its body.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Label {
    /// Its type.
    pub name: Name,
    /// See [`Id`].
    pub id: Id,
    /// The caller's number for its session, or 0.
    pub session: u64,
    /// Whether it is the first in that session.
    pub opens: u32,
    /// Whether an earlier run of the callee may have handled it.
    pub is_resent: u32,
}

/// How a request has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/functions.md has a table of them")]
pub enum Status {
    Done,
    Failed,
    UnknownType,
    TooLarge,
    TooFast,
    Busy,
    Conflict,
    SessionLost,
    TimedOut,
}

impl Status {
    /// Each with its `errno`, and its code and explanation in HTTP. Receipts store the position.
    const ALL: [(Self, u32, u16, &str); 9] = [
        (Self::Done, 0, 200, ""),
        (Self::Failed, EREMOTEIO, 400, ""),
        (
            Self::UnknownType,
            ENOSYS,
            404,
            "the function takes no such type of request",
        ),
        (
            Self::TooLarge,
            EMSGSIZE,
            413,
            "the request is over the function's `message` limit, or the reply over 1,000,000 bytes",
        ),
        (
            Self::TooFast,
            EAGAIN,
            429,
            "the function is over its `rate` limit",
        ),
        (
            Self::Busy,
            EBUSY,
            503,
            "the function has all the work that it takes, or is stopping",
        ),
        (
            Self::Conflict,
            EEXIST,
            422,
            "this Idempotency-Key has been used for another request",
        ),
        (Self::SessionLost, ECONNRESET, 500, ""),
        (Self::TimedOut, ETIMEDOUT, 504, ""),
    ];

    fn from_code(code: u64) -> Option<Self> {
        Some(Self::ALL.get(usize::try_from(code).ok()?)?.0)
    }

    /// It is 0 for success.
    pub fn errno(self) -> u32 {
        Self::ALL[self as usize].1
    }
}

/// What a request comes to.
#[derive(Clone, Debug)]
pub struct Reply {
    /// See above.
    pub status: Status,
    /// Empty unless a handler has run.
    pub body: Body,
}

impl From<Status> for Reply {
    fn from(status: Status) -> Self {
        let body = Body::default();
        Self { status, body }
    }
}
