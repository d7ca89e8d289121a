//! What a function and its node tell each other, besides packets. Neither trusts the other.

use alloc::vec;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::packet::{Member, NOT_A_PACKET};

/// The most clients that are connected to one member.
pub const MAX_CONNECTIONS: usize = 256;

/// The pieces that a node gives of a client's bytes for each [`Notice::Wants`]. It starts with twice as many.
pub const PIECES: usize = 4;

/// The most alarms that one member has set.
pub const MAX_ALARMS: usize = 1 << 16;

/// The longest line of a log.
pub const MAX_LOG_LINE: usize = 4096;

/// From the node.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order<'a> {
    /// The first of each run.
    Begin {
        /// The peers that can be reached without the node.
        lines: Vec<Direct>,
        /// What an earlier run has left in [`Notice::Ready`].
        kept: Option<&'a [u8]>,
    },
    /// The root's answer to [`Notice::Offer`].
    Grant(&'a [u8]),
    /// The alarm with this number.
    Ring(u64),
    /// A client, by a new number.
    Connected(u64),
    /// Bytes from it; none at their end.
    Received(u64, &'a [u8]),
    /// To finish what it is doing, and end.
    Stop,
}

/// A line between two members of one node.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Direct {
    /// Who is at the other end.
    pub peer: Member,
    /// The slot of its mailbox.
    pub mailbox: usize,
    /// That of the line.
    pub line: usize,
}

/// From a function.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice<'a> {
    /// It has no keys. Here is a [`crate::grant::Offer`] for the root.
    Offer(&'a [u8]),
    /// It has keys. If they are new, here they are sealed, for its next run.
    Ready(Option<&'a [u8]>),
    /// Why it has not taken a grant.
    Refused(&'a str),
    /// Asks for [`Order::Ring`] after some milliseconds, or no longer.
    Alarm(u64, Option<u64>),
    /// For a client.
    Send(u64, &'a [u8]),
    /// It has taken [`PIECES`] more of what that client has sent.
    Wants(u64),
    /// It is done with that client.
    Close(u64),
    /// A line for its log.
    Log(&'a [u8]),
}

/// What a function counts, in its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Requests that a handler has had.
    Handled,
    /// Retries that were answered from a receipt.
    Repeated,
    /// Requests over a limit.
    OverLimit,
    /// Packets that were not authentic.
    Forged,
    /// Packets that came again, or after a later one.
    Replayed,
    /// Requests that came before an earlier one.
    Early,
    /// Packets of members that may not send them.
    Forbidden,
}

impl Count {
    /// How many there are.
    pub const KINDS: usize = Self::Forbidden as usize + 1;
}

/// An order or a notice, as it goes on a line.
pub fn frame(message: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(message, vec![NOT_A_PACKET]).expect("a vector takes any bytes")
}

/// The reverse.
pub fn unframe<'a, T: Deserialize<'a>>(message: &'a [u8]) -> Option<T> {
    crate::decode(message.strip_prefix(&[NOT_A_PACKET])?)
}
