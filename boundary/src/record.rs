//! The messages in a stream between host and enclave.
//!
//! ```text
//! 63     value     27 | wide | 25 kind 24 | 23   site   0
//! ```
//!
//! A value too large for its field sets `wide` and follows in a word of its own.

use crate::Broken;

const SITE_BITS: u32 = 24;
const WIDE: usize = 1 << 26;
const VALUE_SHIFT: u32 = 27;

/// The greatest site or entry number.
pub const MAX_SITE: u32 = (1 << SITE_BITS) - 1;

/// What a record carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A `longjmp`. The site is its `setjmp`, and the value names the frame. No site is 0, so
    /// zeroed memory is not a message.
    Jump = 0,
    /// A new activation. The site is its entry, and the value its serial number in the lane.
    Start = 1,
    /// A direction, token, input or release.
    Value = 2,
    /// As many bytes as the value says follow.
    Bytes = 3,
}

/// One message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// What it carries.
    pub kind: Kind,
    /// The place in the program that it belongs to, up to [`MAX_SITE`].
    pub site: u32,
    /// Its meaning depends on `kind`.
    pub value: usize,
}

impl Record {
    /// The most words that a record takes.
    pub const LONGEST: usize = 2;

    /// The record's words, and how many of them are used.
    #[inline(always)]
    pub fn encode(self) -> ([usize; Self::LONGEST], usize) {
        let head = (self.kind as usize) << SITE_BITS | (self.site & MAX_SITE) as usize;
        if self.value.leading_zeros() >= VALUE_SHIFT {
            ([self.value << VALUE_SHIFT | head, 0], 1)
        } else {
            ([WIDE | head, self.value], 2)
        }
    }

    /// Reads a record from a stream of words.
    #[inline(always)]
    pub fn decode(mut next_word: impl FnMut() -> usize) -> Self {
        let head = next_word();
        let kind = match head >> SITE_BITS & 3 {
            0 => Kind::Jump,
            1 => Kind::Start,
            2 => Kind::Value,
            _ => Kind::Bytes,
        };
        let site = u32::try_from(head % (1 << SITE_BITS)).unwrap_or_default();
        let value = if head & WIDE == 0 {
            head >> VALUE_SHIFT
        } else {
            next_word()
        };
        Self { kind, site, value }
    }

    /// The value, if this is the record that the reader's own control flow has come to.
    #[inline(always)]
    pub fn value_at(self, kind: Kind, site: u32) -> Result<usize, Broken> {
        (self.kind == kind && self.site == site)
            .then_some(self.value)
            .ok_or(Broken)
    }
}
